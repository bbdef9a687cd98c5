"""The programs in examples/python, against figures that are worked out another way."""

import importlib
from pathlib import Path

import numpy as np
import pytest
from support import auc_by_pairs

EXAMPLES = Path(__file__).parents[2] / "examples"


@pytest.fixture
def recipe(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES / "python")

    def load(name, *needs):
        for library in needs:
            pytest.importorskip(library)
        return importlib.import_module(name)

    return load


def test_pretrained_model(recipe):
    model = recipe("pretrained_model", "torch", "transformers")
    try:
        logits = np.concatenate([batch.detach().double() for _, _, batch in model.model_outputs()])
    except OSError as error:
        pytest.skip(f"{model.MODEL} could not be downloaded: {error}")
    labels, margins = np.array([row[1] == "positive" for row in model.SENTENCES]), logits[:, 1] - logits[:, 0]
    report = model.evaluate()
    assert report.roc_auc == auc_by_pairs(labels, margins)
    assert report.log_loss == pytest.approx(np.logaddexp(0, np.where(labels, -margins, margins)).mean(), rel=1e-9)
    assert [(one.value, one.rows) for one in report.slices] == [("plain", 12), ("twisted", 12)]
    assert report.slices[0].roc_auc > 0.9
