"""Exact ROC and precision-recall curves and confusion matrices for test sets of any size, on a GPU or a CPU.

`binary`, `multiclass`, `multilabel` and `compare` evaluate arrays where they lie, or the columns of a table or of
files. Each has an evaluator for test sets that come in batches. `scoresweep.metrics` has scikit-learn's
classification metrics.
"""

from . import _native, metrics
from ._calls import binomial, confusion, devices, release_device_memory
from ._compare import CompareEvaluator, MulticlassCompareEvaluator, compare
from ._errors import InputError, MachineError
from ._logistic import logistic
from ._many_classes import MulticlassEvaluator, MultilabelEvaluator, multiclass, multilabel
from ._reports import (
    BinaryReport,
    BinomialReport,
    CompareReport,
    ConfusionReport,
    Curve,
    LogisticReport,
    MulticlassCompareReport,
    MulticlassReport,
    MultilabelReport,
)
from ._selftest import SelftestReport, selftest
from ._tables import Files
from ._two_classes import BinaryEvaluator, binary

__version__: str = _native.version

__all__ = [
    "BinaryEvaluator",
    "BinaryReport",
    "BinomialReport",
    "CompareEvaluator",
    "CompareReport",
    "ConfusionReport",
    "Curve",
    "Files",
    "InputError",
    "LogisticReport",
    "MachineError",
    "MulticlassCompareEvaluator",
    "MulticlassCompareReport",
    "MulticlassEvaluator",
    "MulticlassReport",
    "MultilabelEvaluator",
    "MultilabelReport",
    "SelftestReport",
    "binary",
    "binomial",
    "compare",
    "confusion",
    "devices",
    "logistic",
    "metrics",
    "multiclass",
    "multilabel",
    "release_device_memory",
    "selftest",
]

# Pickles name a class by its module, and this is the one that will never change.
for _name in __all__:
    if isinstance(globals()[_name], type):
        globals()[_name].__module__ = __name__
