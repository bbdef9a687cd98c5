"""Two classes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _doubts, _native
from ._batch import Batch
from ._evaluator import GroupingEvaluator
from ._memory import Array, Column, DeviceArray, Values, on_host
from ._options import ignored_text
from ._reading import first_labels
from ._reports import BinaryReport
from ._rows import Argument, By, RowValues

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from ._keywords import BinaryOptions


def _column_of(values: Values, index: int) -> Values:
    return values.column(index) if isinstance(values, DeviceArray) else values[:, index]


def _one_label_a_row(batch: Batch, are_images: bool) -> None:
    """Takes class 1's side of N x 2 one-hot labels, and doubts other arrays of more than one axis."""
    labels = batch.columns.get("labels")
    if labels is None or len(labels.shape) < 2 or sum(size > 1 for size in labels.shape) < 2:
        return
    if labels.shape[1:] == (2,) and labels.shape[0] > 2 and not labels.chunks[0].names and not are_images:
        cells = labels.to_numpy()
        if ((cells == 1).sum(axis=1) == 1).all() and ((cells == 0).sum(axis=1) == 1).all():
            for field in [field for field, column in batch.columns.items() if column.shape == labels.shape]:
                if not field.startswith("scores"):
                    batch.columns[field] = Column(
                        [Array(_column_of(one.values, 1)) for one in batch.columns[field].chunks]
                    )
            return
    if "clusters" not in batch.columns:
        batch.warnings.append(_doubts.PIXELS)


def _one_score_a_row(batch: Batch, field: str, options: Mapping[str, Any]) -> None:
    """Takes the positive class's side of N x 2 scores for N labels."""
    scores, labels = batch.columns.get(field), batch.columns.get("labels")
    if scores is None or labels is None or scores.shape[1:] != (2,) or labels.shape[1:] not in ((), (1,)):
        return
    stated = options.get("positive", options.get("negative"))
    seen = first_labels(labels) if scores.headings or stated is not None else []  # looking may wait for a GPU
    index = _native.positive_column(scores.headings, seen, stated, ignored_text(options))
    if "negative" in options:
        index = 1 - index
    if not options.get("logits"):
        batch.warnings += _doubts.of_two_scores(scores)

    def side(values: Values) -> Values:
        if options.get("logits"):
            host = on_host(values)
            with np.errstate(invalid="ignore"):  # equal infinities are equal logits
                difference = np.subtract(host[:, index], host[:, 1 - index], dtype=np.float64)
            return np.where(host[:, 0] == host[:, 1], 0.0, difference)
        return _column_of(values, index)

    batch.columns[field] = Column([Array(side(chunk.values)) for chunk in scores.chunks])


def fit_two_classes(batch: Batch, options: Mapping[str, Any]) -> None:
    """Leaves one label a row, and one score from each model."""
    _one_label_a_row(batch, "aupro" in options)
    for field in batch.fields_of("scores"):
        _one_score_a_row(batch, field, options)


class BinaryEvaluator(GroupingEvaluator[BinaryReport]):
    """Evaluates two classes, on a test set that arrives in batches or is shared among processes.

    Without weights, the counts, thresholds and AUC are the same to the bit however the rows are ordered, batched or
    merged. docs/python.md lists the options.
    """

    _task = "binary"
    _native_type = _native.Binary
    _report_type = BinaryReport

    def __init__(self, **options: Unpack[BinaryOptions]) -> None:
        self._start(options)

    def update(
        self,
        labels: Argument | None = None,
        scores: Argument | None = None,
        *,
        predicted: Argument | None = None,
        weights: RowValues | None = None,
        positives: Argument | None = None,
        negatives: Argument | None = None,
        groups: RowValues | None = None,
        clusters: RowValues | None = None,
        by: By | None = None,
        data: object = None,
    ) -> Self:
        """Adds rows, as `binary` takes them, and returns this evaluator. The arrays may be reused at once."""
        counts = {"positives": positives, "negatives": negatives}
        ids = {"groups": groups, "clusters": clusters}
        arrays = {"labels": labels, "scores": scores, "predicted": predicted, "weights": weights, **counts, **ids}
        return self._take(self._rows(data, by, arrays))

    def _add_rows(self, batch: Batch, class_axis: int | None) -> None:
        fit_two_classes(batch, self._options)
        self._add(batch)


def binary(
    labels: Argument | None = None,
    scores: Argument | None = None,
    *,
    predicted: Argument | None = None,
    weights: RowValues | None = None,
    positives: Argument | None = None,
    negatives: Argument | None = None,
    groups: RowValues | None = None,
    clusters: RowValues | None = None,
    by: By | None = None,
    data: object = None,
    **options: Unpack[BinaryOptions],
) -> BinaryReport:
    """Exact metrics for two classes.

    Give `labels` with `scores` or with hard `predicted` labels; or for rows that are already counted, `scores` with
    `positives` and `negatives`. Arrays of one shape pair element by element, and N x 2 scores give the positive
    class's column. `groups` are ids to rank within, `clusters` ids of rows that are not independent, and `by` maps a
    name to each array to slice by; for N x H x W, these and `weights` may have one value for each image. With a table
    or its path as `data`, they all name its columns; without, each may be a path. docs/python.md lists the options.

    >>> binary([1, 0, 1, 0], [0.9, 0.9, 0.4, 0.1]).roc_auc
    0.625
    """
    counts = {"positives": positives, "negatives": negatives}
    ids = {"groups": groups, "clusters": clusters}
    arrays = {"labels": labels, "scores": scores, "predicted": predicted, "weights": weights, **counts, **ids}
    return BinaryEvaluator._evaluate(options, data, by, arrays)
