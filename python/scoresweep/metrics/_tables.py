"""Confusion matrices, and the figures of a whole one."""

from __future__ import annotations

import math
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._memory import ArrayLike
from ._checks import ARRAY_OR_SPARSE, NAN, NONE, among, checked, real, warn
from ._inputs import MULTILABEL, as_numpy
from ._predictions import Predictions

_ONE_LABEL = (
    "A single label was found in 'y_true' and 'y_pred'. For the confusion matrix to have the correct shape, use the "
    "'labels' parameter to pass all known labels."
)


def _chosen_cells(
    predictions: Predictions, labels: ArrayLike | None, if_none_is_true: str = ""
) -> tuple[int, NDArray[Any], NDArray[Any], NDArray[np.float64]]:
    """The size of the matrix of `labels`, and its cells that are not zero."""
    predictions.require_one_label_a_row()
    wanted = predictions.classes if labels is None else as_numpy(labels, "labels")
    if wanted.size == 0:
        raise ValueError("'labels' should contain at least one label.")
    if set(wanted.tolist()).isdisjoint(predictions.truth.classes.tolist()):
        raise ValueError(if_none_is_true)
    if wanted.size == 1:
        warn(_ONE_LABEL, UserWarning)
    positions = np.full(len(predictions.classes) + 1, -1)  # the last is for labels that never occur
    positions[predictions.places_of(wanted)] = np.arange(wanted.size)
    actual, predicted = (positions[predictions.cells[side]] for side in ("actual", "predicted"))
    kept = (actual >= 0) & (predicted >= 0)
    return wanted.size, actual[kept], predicted[kept], predictions.cells["count"][kept]


@checked(normalize=[among("true", "pred", "all"), NONE])
def confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    normalize: Literal["true", "pred", "all"] | None = None,
) -> NDArray[Any]:
    """Counts with a row for each true class and a column for each predicted one, sorted or in the order of `labels`."""
    predictions = Predictions(y_true, y_pred, sample_weight)
    size, actual, predicted, counts = _chosen_cells(
        predictions, labels, "At least one label specified must be in y_true"
    )
    fractional = predictions.weights is not None and predictions.weights.dtype.kind == "f"
    matrix = np.zeros((size, size), np.float64 if fractional else np.int64)
    matrix[actual, predicted] = counts
    if normalize is None:
        return matrix
    totals = matrix.sum(axis={"true": 1, "pred": 0, "all": None}[normalize], keepdims=True)
    return np.asarray(matrix / np.where(totals == 0, 1, totals))


@checked(y_true=ARRAY_OR_SPARSE, y_pred=ARRAY_OR_SPARSE)
def multilabel_confusion_matrix(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    labels: ArrayLike | None = None,
    samplewise: bool = False,
) -> NDArray[Any]:
    """`[[tn, fp], [fn, tp]]` for each class or label, or with `samplewise` for each row."""
    return Predictions(y_true, y_pred, sample_weight).tables(labels, samplewise)


@checked(y_true=ARRAY_OR_SPARSE, y_pred=ARRAY_OR_SPARSE)
def accuracy_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, normalize: bool = True, sample_weight: ArrayLike | None = None
) -> float:
    """The share of rows that are wholly right, or with `normalize=False` their number."""
    predictions = Predictions(y_true, y_pred, sample_weight)
    if predictions.kind != MULTILABEL:
        right, wrong = predictions.right_and_wrong()
        return right / (right + wrong) if normalize else right
    share = float(predictions.agreement()["subset_accuracy"])
    return share if normalize else count_of(share, predictions.total, predictions.weights)


def count_of(share: float, total: float, weights: NDArray[Any] | None) -> float:
    return share * total if weights is not None and weights.dtype.kind == "f" else float(round(share * total))


@checked(y_true=ARRAY_OR_SPARSE, y_pred=ARRAY_OR_SPARSE)
def hamming_loss(y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """The share of labels that are wrong."""
    predictions = Predictions(y_true, y_pred, sample_weight)
    if predictions.kind == MULTILABEL:
        return float(predictions.agreement()["hamming_loss"])
    right, wrong = predictions.right_and_wrong()
    return wrong / (right + wrong)


@checked()
def balanced_accuracy_score(
    y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None, adjusted: bool = False
) -> float:
    """The mean recall of the classes that occur. `adjusted` rescales it so that chance is 0."""
    predictions = Predictions(y_true, y_pred, sample_weight)
    predictions.require_one_label_a_row()
    if len(predictions.classes) == 1:
        warn(_ONE_LABEL, UserWarning)
    missed, found = predictions.tables()[:, 1].T
    occurs = missed + found > 0
    if not occurs.all():
        warn("y_pred contains classes not in y_true", UserWarning)
    mean = np.mean(found[occurs] / (missed + found)[occurs])
    chance = 1 / np.count_nonzero(occurs) if adjusted else 0
    return float((mean - chance) / (1 - chance))


@checked()
def matthews_corrcoef(y_true: ArrayLike, y_pred: ArrayLike, *, sample_weight: ArrayLike | None = None) -> float:
    """Matthews' correlation, or for more than two classes Gorodkin's. It is 0 if either side has only one class."""
    predictions = Predictions(y_true, y_pred, sample_weight)
    predictions.require_one_label_a_row()
    if len(predictions.classes) == 1:
        warn(_ONE_LABEL, UserWarning)
    correlation = float(predictions.cells["mcc"])
    return 0.0 if math.isnan(correlation) else correlation


@checked(
    weights=[among("linear", "quadratic"), NONE],
    replace_undefined_by=[real("a float in the range [-1.0, 1.0]", lambda value: -1 <= value <= 1), NAN],
)
def cohen_kappa_score(
    y1: ArrayLike,
    y2: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    weights: Literal["linear", "quadratic"] | None = None,
    sample_weight: ArrayLike | None = None,
    replace_undefined_by: float = np.nan,
) -> float:
    """Two raters' agreement beyond chance. `weights` counts a disagreement by how far apart its classes are."""
    predictions = Predictions(y1, y2, sample_weight)
    size, actual, predicted, counts = _chosen_cells(
        predictions,
        labels,
        "At least one label in `labels` must be present in `y1` (even though `cohen_kappa_score` is otherwise agnostic "
        "to the order of `y1` and `y2`).",
    )
    outcome = "`cohen_kappa_score` is undefined and set to the value defined by the"
    setting = f"`replace_undefined_by` param, which is set to {replace_undefined_by}."
    if not counts.any():
        warn(f"`y2` contains no labels that are present in both `y1` and `labels`.{outcome} {setting}")
        return replace_undefined_by
    figures = predictions.cells
    if labels is not None:
        options = {"classes": list(map(str, range(size)))}
        figures = _native.report_of_cells(actual.tolist(), predicted.tolist(), counts.tolist(), options)
    kappa = figures[f"kappa_{weights}" if weights else "kappa"]
    if kappa is None or math.isnan(kappa):
        warn(f"`y1`, `y2` and `labels` have only one label in common. {outcome} the {setting}")
        return replace_undefined_by
    return float(kappa)
