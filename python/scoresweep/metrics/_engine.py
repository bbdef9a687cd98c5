"""The way from the metrics to the engine, without the reports that they have no use for."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from .._batch import Batch
from .._memory import Values

_SMALL_CELLS = 1 << 15  # up to here, asking the system for its cores and memory would take longer than the work
_SMALL = {"threads": 1, "memory": 1 << 32}


def _resources(batch: Batch) -> dict[str, Any]:
    if (device := batch.device()) is not None:
        return {"devices": [device]}
    cells = batch.cells()
    backend = "cpu" if _native.cpu_is_sooner(cells, 0, 0) else "auto"
    return {"backend": backend, **(_SMALL if cells <= _SMALL_CELLS else {})}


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


def area(name: str, truth: NDArray[np.bool_], scores: Values, weights: NDArray[Any] | None) -> float:
    """`roc_auc` or `average_precision`, or NaN. Plain rows on the host take a sweep that finds nothing else."""
    if weights is None and isinstance(scores, np.ndarray):
        batch = Batch(labels=truth, scores=scores)
        views, _copies = batch.views({field: column.chunks[0] for field, column in batch.columns.items()}, 0)
        batch.count_rows()
        return _native.areas_of(views, _resources(batch))[name]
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
