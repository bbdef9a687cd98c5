"""The way from the metrics to the engine, without the reports that they have no use for."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._batch import Batch
from .._memory import TYPE_NUMBERS, Values, is_packed
from .._values import from_numpy


def _host_resources(cells: int) -> dict[str, Any]:
    return {"backend": "cpu" if _native.cpu_is_sooner(cells, 0, 0) else "auto"}


def _resources(batch: Batch) -> dict[str, Any]:
    device = batch.device()
    return _host_resources(batch.cells()) if device is None else {"devices": [device]}


def evaluate(
    task: type[_native.Evaluator], batches: Iterable[dict[str, Any]], matrices: Iterable[str] = (), **options: Any
) -> _native.Evaluator:
    """An evaluator that has been given the batches. `matrices` names the arrays with a column for each class."""
    evaluator = None
    for arrays in batches:
        batch = Batch(**arrays)
        for field in matrices:
            batch.set_class_axis(field, 1)
        batch.count_rows()
        evaluator = evaluator or task({**_resources(batch), **options}, b"")
        for piece in batch.pieces():
            batch.give(piece, evaluator)
    assert evaluator is not None
    return evaluator


def two_classes(truth: NDArray[Any], scores: Values, weights: NDArray[Any] | None, **options: Any) -> _native.Evaluator:
    return evaluate(_native.Binary, [{"labels": truth, "scores": scores, "weights": weights}], **options)


def _is_plain(array: Any) -> bool:
    return type(array) is np.ndarray and array.ndim == 1 and array.dtype in TYPE_NUMBERS and is_packed(array)


def plain_area(name: str, labels: Any, scores: Any) -> float:
    """`roc_auc` or `average_precision` of packed NumPy vectors of integer 0s and 1s, and of finite scores.

    It is NaN for anything else, so it needs no earlier check. Its sweep finds nothing but the areas.
    """
    if not (_is_plain(labels) and _is_plain(scores) and labels.dtype.kind in "biu" and labels.size == scores.size):
        return math.nan
    label_type, score_type = TYPE_NUMBERS[labels.dtype], TYPE_NUMBERS[scores.dtype]
    return _native.areas_of(labels, label_type, scores, score_type, _host_resources(scores.size))[name]


def area(name: str, truth: NDArray[np.bool_], scores: Values, weights: NDArray[Any] | None) -> float:
    """`roc_auc` or `average_precision`, or NaN. The arrays have one shape, and scores on the host are finite."""
    if weights is None and isinstance(scores, np.ndarray):
        values = np.asarray(from_numpy(scores, "scores", text=False).values).ravel()
        return plain_area(name, truth.ravel(), values if is_packed(values) else values.copy())
    found = two_classes(truth, scores, weights, only=["ranking"]).compute()[name]
    return math.nan if found is None else float(found)


def many_classes(
    places: NDArray[Any], scores: Values, weights: NDArray[Any] | None = None, **options: Any
) -> dict[str, Any]:
    batch = {"labels": places, "scores": scores, "weights": weights}
    return evaluate(_native.Multiclass, [batch], ["scores"], **options).compute()


def each_row(blocks: Iterable[tuple[NDArray[Any], Values]], **options: Any) -> dict[str, NDArray[np.float64]]:
    """The figures of each row of a matrix of truths and one of scores, which come a block of rows at a time."""

    def batches() -> Iterable[dict[str, Any]]:
        first = 0
        for truth, scores in blocks:
            rows = np.arange(first, first := first + len(truth))
            yield {"labels": truth, "scores": scores, "groups": np.broadcast_to(rows[:, None], truth.shape)}

    return evaluate(_native.Binary, batches(), **options).group_table(False)


def total(weights: NDArray[Any] | None, rows: int) -> float:
    return rows if weights is None else float(weights.sum(dtype=np.float64))
