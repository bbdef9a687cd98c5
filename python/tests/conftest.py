"""Tests that take `backend` run on each; those that need a GPU have `cuda` in their names, for `pytest -k cuda`."""

import numpy as np
import pytest

import scoresweep


def require_gpus(count=1):
    found = scoresweep.devices()[1:]
    if sum(device.usable for device in found) < count:
        pytest.skip(f"needs {count} GPU: {found[-1].reason or 'there are too few'}")


@pytest.fixture(params=["cpu", "cuda"])
def backend(request):
    if request.param == "cuda":
        require_gpus()
    return request.param


@pytest.fixture
def rng():
    return np.random.default_rng(8)


@pytest.fixture
def sample(rng):
    """Labels, and float64 scores with ties that float16 and bfloat16 hold exactly."""
    labels = rng.integers(0, 2, 300)
    return labels, (rng.integers(0, 48, 300) + 16 * labels) / 64
