"""scoresweep.metrics inside scikit-learn programs, and without scikit-learn."""

import inspect
import pickle
import subprocess
import sys
import warnings

import numpy as np
import pytest

from scoresweep import metrics

FUNCTIONS = [name for name in metrics.__all__ if name.islower()]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_signature(name):
    def parameters(module):
        found = inspect.signature(getattr(module, name)).parameters.values()
        return [(one.name, one.kind, repr(one.default)) for one in found]

    assert parameters(metrics) == parameters(pytest.importorskip("sklearn.metrics"))


@pytest.mark.parametrize(
    ("name", "classes", "options"),
    [
        ("roc_auc_score", 2, dict(response_method="decision_function")),
        ("roc_auc_score", 3, dict(response_method="predict_proba", multi_class="ovo")),
        ("average_precision_score", 2, dict(response_method="predict_proba", pos_label="a")),
        ("log_loss", 3, dict(response_method="predict_proba", greater_is_better=False)),
        ("fbeta_score", 3, dict(beta=2, average="macro")),
    ],
)
def test_make_scorer(rng, name, classes, options):
    theirs = pytest.importorskip("sklearn.metrics")
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import cross_val_score

    codes = rng.integers(0, classes, 120)
    features, labels = rng.normal(size=(120, 3)) + np.eye(3)[codes], np.array(["a", "b", "c"])[codes]
    scorers = (pickle.loads(pickle.dumps(theirs.make_scorer(getattr(m, name), **options))) for m in (metrics, theirs))
    ours, wanted = (
        cross_val_score(LogisticRegression(), features, labels, scoring=s, error_score="raise") for s in scorers
    )
    assert ours == pytest.approx(wanted, rel=1e-12)


def test_filters_of_either_class_apply_and_name_the_callers_line():
    exceptions = pytest.importorskip("sklearn.exceptions")
    for category in (exceptions.UndefinedMetricWarning, metrics.UndefinedMetricWarning):
        with warnings.catch_warnings():
            warnings.simplefilter("error")
            warnings.filterwarnings("ignore", category=category)
            assert metrics.precision_score([0, 1], [0, 0]) == 0
    with pytest.warns(metrics.UndefinedMetricWarning) as caught:
        metrics.precision_score([0, 1], [0, 0])
    assert caught[0].filename == __file__


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow", "torch", "jax.numpy"])
def test_other_libraries_arrays(library):
    module = pytest.importorskip(library)
    make = getattr(module, {"pandas": "Series", "polars": "Series", "torch": "tensor"}.get(library, "array"))
    labels, scores = make([1, 0, 1, 0]), make([0.75, 0.75, 0.5, 0.25])
    assert metrics.roc_auc_score(labels, scores, sample_weight=make([1, 1, 1, 1])) == 0.625
    assert metrics.confusion_matrix(labels, make([1, 1, 1, 0])).tolist() == [[1, 1], [0, 2]]


def test_nothing_but_numpy_is_imported():
    script = """
import sys, numpy
before = set(sys.modules)
from scoresweep import metrics
assert metrics.roc_auc_score([1, 0, 1, 0], [0.9, 0.9, 0.4, 0.1]) == 0.625
assert metrics.f1_score([0, 0], [0, 0]) == 0
print(*{name.partition(".")[0] for name in set(sys.modules) - before} - sys.stdlib_module_names - {"numpy"})
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert done.stdout.split() == ["scoresweep"]
    assert "UndefinedMetricWarning" in done.stderr
