"""Calls a metric of ours and scikit-learn's, and requires the same result, warnings and error."""

import itertools
import re
import warnings

import numpy as np
import pytest

from scoresweep import metrics

theirs = pytest.importorskip("sklearn.metrics")


@pytest.fixture(autouse=True)
def on_backend(backend, monkeypatch):
    """Large host arrays go to a GPU. This makes every array large, or none."""
    monkeypatch.setattr(metrics._engine._native, "cpu_is_sooner", lambda *_: backend == "cpu")


def _plain(message):
    """scikit-learn lists sets in no fixed order, and shows NumPy's scalars with their types."""
    message = re.sub(r"np\.\w+\(([^()]*)\)", r"\1", str(message))
    message = re.sub(r"(samples: \[(\d+), \d+), \2\]", r"\1]", message)  # it may count weights of its own
    return re.sub(r"\{([^{}]*)\}", lambda found: str(sorted(found[1].split(", "))), message)


def _outcome(function, arguments, options):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            result = function(*arguments, **options)
        except (ValueError, TypeError, NotImplementedError) as error:
            return None, (isinstance(error, ValueError), isinstance(error, TypeError), _plain(error)), set()
    said = {(one.category.__name__, _plain(one.message)) for one in caught if one.category is not RuntimeWarning}
    return result, None, said


def _require_same(ours, wanted, tolerance):
    if isinstance(wanted, dict):
        assert list(ours) == list(wanted)
        ours, wanted = tuple(ours.values()), tuple(wanted.values())
    if isinstance(wanted, tuple):
        assert isinstance(ours, tuple)
        for one, other in zip(ours, wanted, strict=True):
            _require_same(one, other, tolerance)
    elif wanted is None or isinstance(wanted, str):
        assert ours == wanted
    else:
        assert isinstance(ours, np.ndarray) == isinstance(wanted, np.ndarray)
        assert np.shape(ours) == np.shape(wanted)
        assert np.asarray(ours).dtype == np.asarray(wanted).dtype
        np.testing.assert_allclose(np.asarray(ours, float), np.asarray(wanted, float), rtol=tolerance, atol=tolerance)


def same(name, *arguments, tolerance=1e-12, **options):
    """Returns whether there was a result."""
    ours, error, said = _outcome(getattr(metrics, name), arguments, options)
    wanted, their_error, they_said = _outcome(getattr(theirs, name), arguments, options)
    try:
        assert error == their_error
        assert said == they_said
        _require_same(ours, wanted, tolerance)
    except AssertionError as failure:
        raise AssertionError(
            f"{name}{arguments} with {options}:\n{failure}\n{error or said}\n{their_error or they_said}"
        ) from None
    return error is None


def same_for_all(name, *arguments, most=None, **choices):
    """Every combination of the choices, or a seeded `most` of them. At least one must have a result."""
    cases = list(itertools.product(*choices.values()))
    if most and len(cases) > most:
        cases = [cases[index] for index in np.random.default_rng(len(cases)).choice(len(cases), most, replace=False)]
    assert sum(same(name, *arguments, **dict(zip(choices, case, strict=True))) for case in cases) > 0


def refused(name, *arguments, **options):
    assert not same(name, *arguments, **options)


def weight_choices(rng, rows):
    """None, whole numbers (with zeros, if enough rows are left), and fractions."""
    return [None, rng.integers(rows < 10, 4, rows), rng.random(rows)]


SPELLINGS = {
    "int": lambda codes: codes,
    "shifted": lambda codes: (5 * codes - 3).astype(np.int8),
    "float": lambda codes: codes.astype(np.float32),
    "text": lambda codes: np.array(["NA", "b", "B ", "1.0", "1", "é"])[codes],
    "object": lambda codes: np.array(["x", "", "z", "w", "nan", "u"], object)[codes],
    "list": lambda codes: (codes + 1).tolist(),
}
