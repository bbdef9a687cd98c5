"""scikit-learn's classification metrics, computed by scoresweep's engine.

The signatures, results, warnings and errors are those of scikit-learn 1.9, which need not be installed.
docs/scikit-learn.md lists the differences.
"""

from ._areas import average_precision_score, roc_auc_score
from ._checks import UndefinedMetricWarning
from ._curves import auc, det_curve, precision_recall_curve, roc_curve
from ._probabilities import brier_score_loss, log_loss, top_k_accuracy_score
from ._rates import f1_score, fbeta_score, jaccard_score, precision_recall_fscore_support, precision_score, recall_score
from ._report import classification_report
from ._tables import (
    accuracy_score,
    balanced_accuracy_score,
    cohen_kappa_score,
    confusion_matrix,
    hamming_loss,
    matthews_corrcoef,
    multilabel_confusion_matrix,
)

__all__ = [
    "UndefinedMetricWarning",
    "accuracy_score",
    "auc",
    "average_precision_score",
    "balanced_accuracy_score",
    "brier_score_loss",
    "classification_report",
    "cohen_kappa_score",
    "confusion_matrix",
    "det_curve",
    "f1_score",
    "fbeta_score",
    "hamming_loss",
    "jaccard_score",
    "log_loss",
    "matthews_corrcoef",
    "multilabel_confusion_matrix",
    "precision_recall_curve",
    "precision_recall_fscore_support",
    "precision_score",
    "recall_score",
    "roc_auc_score",
    "roc_curve",
    "top_k_accuracy_score",
]

# A pickled scorer names its function by its module, and this is the one that will never change.
for _name in __all__:
    globals()[_name].__module__ = __name__
