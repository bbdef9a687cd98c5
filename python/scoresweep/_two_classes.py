"""Two classes."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._batch import Batch
from ._errors import input_error
from ._evaluator import SavingEvaluator
from ._memory import Array, ArrayLike, Column, DeviceArray, Values, on_host
from ._reading import first_labels
from ._reports import BinaryReport

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from ._options import BinaryOptions


def _positive_column(scores: Column, labels: Column, options: Mapping[str, Any]) -> int:
    """Of two columns. Unnamed ones are in the order of the sorted classes, which puts an evident positive last."""
    positive = options.get("positive")
    if not scores.headings and positive is None:
        return 1
    wanted = None if positive is None else _native.canonical_label(positive).lower()
    if not scores.headings and wanted is not None and len(wanted) > wanted.isalpha():  # a letter may be any class
        seen = first_labels(labels) - {"", _native.canonical_label(options.get("ignore_label", ""))}
        if all(_native.evident_side(label) >= 0 for label in {wanted, *seen}):
            return _native.evident_side(wanted)
    for naming in _native.class_namings(scores.headings):
        found = [_native.evident_side(name) == 1 if wanted is None else name.lower() == wanted for name in naming]
        if sum(found) == 1:
            return found.index(True)
    raise input_error(
        "it is not evident which of the two score columns is the positive class's\nGive that one alone.", "scores"
    )


def one_score_a_row(batch: Batch, field: str, options: Mapping[str, Any]) -> None:
    """Takes the positive class's side of N x 2 scores for N labels."""
    scores, labels = batch.columns.get(field), batch.columns.get("labels")
    if scores is None or labels is None or scores.shape[1:] != (2,) or labels.shape[1:] not in ((), (1,)):
        return
    index = _positive_column(scores, labels, options)

    def side(values: Values) -> Values:
        if options.get("logits"):
            host = on_host(values)
            with np.errstate(invalid="ignore"):  # equal infinities are equal logits
                difference = np.subtract(host[:, index], host[:, 1 - index], dtype=np.float64)
            return np.where(host[:, 0] == host[:, 1], 0.0, difference)
        return values.column(index) if isinstance(values, DeviceArray) else values[:, index]

    batch.columns[field] = Column([Array(side(chunk.values)) for chunk in scores.chunks])


class BinaryEvaluator(SavingEvaluator[BinaryReport]):
    """Evaluates two classes, on a test set that arrives in batches or is shared among processes.

    Without weights, the counts, thresholds and AUC are the same to the bit however the rows are ordered, batched or
    merged. docs/python.md lists the options.
    """

    _native_type = _native.Binary
    _report_type = BinaryReport

    def __init__(self, **options: Unpack[BinaryOptions]) -> None:
        self._start(options)

    def update(
        self,
        labels: ArrayLike | None = None,
        scores: ArrayLike | None = None,
        *,
        predicted: ArrayLike | None = None,
        weights: ArrayLike | None = None,
        positives: ArrayLike | None = None,
        negatives: ArrayLike | None = None,
        groups: ArrayLike | None = None,
        clusters: ArrayLike | None = None,
        by: Mapping[str, ArrayLike] | None = None,
    ) -> Self:
        """Adds rows, as `binary` takes them, and returns this evaluator. The arrays may be reused at once."""
        counts = {"positives": positives, "negatives": negatives}
        ids = {"groups": groups, "clusters": clusters}
        self._add_rows(Batch(by, labels=labels, scores=scores, predicted=predicted, weights=weights, **counts, **ids))
        return self

    def _add_rows(self, batch: Batch) -> None:
        one_score_a_row(batch, "scores", self._options)
        self._add(batch)

    def group_table(self) -> dict[str, NDArray[Any]]:
        """Each group's figures, as the columns of `--group-table`. `pandas.DataFrame` takes the result."""
        table = self._intact().group_table(True)
        return {**table, "group": np.array(table["group"], object)}


def binary(
    labels: ArrayLike | None = None,
    scores: ArrayLike | None = None,
    *,
    predicted: ArrayLike | None = None,
    weights: ArrayLike | None = None,
    positives: ArrayLike | None = None,
    negatives: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    clusters: ArrayLike | None = None,
    by: Mapping[str, ArrayLike] | None = None,
    **options: Unpack[BinaryOptions],
) -> BinaryReport:
    """Exact metrics for two classes.

    Give `labels` with `scores` or with hard `predicted` labels; or for rows that are already counted, `scores` with
    `positives` and `negatives`. Arrays of one shape pair element by element, and N x 2 scores give the positive
    class's column. `groups` are ids to rank within, `clusters` ids of rows that are not independent, and `by` maps a
    name to each array to slice by. docs/python.md lists the options.

    >>> binary([1, 0, 1, 0], [0.9, 0.9, 0.4, 0.1]).roc_auc
    0.625
    """
    counts = {"positives": positives, "negatives": negatives}
    ids = {"groups": groups, "clusters": clusters}
    batch = Batch(by, labels=labels, scores=scores, predicted=predicted, weights=weights, **counts, **ids)
    evaluator = BinaryEvaluator._for(batch, options)
    evaluator._add_rows(batch)
    return evaluator._conclude()
