"""K scores a row: one of K classes, or K labels."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from ._batch import Batch
from ._errors import input_error
from ._evaluator import Evaluator, GroupingEvaluator
from ._memory import Column
from ._options import ignored_text
from ._reading import first_labels
from ._reports import MulticlassReport, MultilabelReport
from ._rows import Argument, By, RowValues

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from ._keywords import MulticlassOptions, MultilabelOptions


def _find_class_axis(scores: Column, labels: Column | None) -> int:
    """The one axis that the scores have and the labels lack."""
    shape = scores.shape
    if len(shape) == 2:
        return 1
    if len(shape) == 1:
        raise input_error(
            "there must be a score for each class, and there is one a row\n"
            "Use `binary` for one score, or `predicted` for hard predictions of many classes.",
            "scores",
        )
    fitting = [axis for axis in range(len(shape)) if labels and shape[:axis] + shape[axis + 1 :] == labels.shape]
    if len(fitting) == 1:
        return fitting[0]
    raise input_error(f"it is not evident which axis of scores {shape} has the classes\nGive `class_axis`.", "scores")


def set_class_axes(batch: Batch, labels: Column, class_axis: int | None) -> None:
    """Of each model's scores, beside one label a row."""
    if labels.shape == (1,):
        batch.restore_one_row()
    for field in batch.fields_of("scores"):
        batch.set_class_axis(
            field, _find_class_axis(batch.columns[field], labels) if class_axis is None else class_axis
        )


def classes_by_labels(headings: Sequence[str], labels: Column | None, ignored: str | None) -> list[str]:
    return _native.classes_by_labels(headings, first_labels(labels), ignored) if headings and labels else []


def _names_of(column: Column) -> Sequence[str]:
    return list(map(str, range(column.shape[1]))) if column.numbered and len(column.shape) == 2 else column.headings


def require_one_order(headings: Sequence[str], classes: Sequence[str], field: str = "scores") -> None:
    """Refuses columns that are evidently the classes in another order."""
    if _native.are_in_two_orders(headings, classes):
        raise input_error(
            f"the {field[:-1]} columns {list(headings)} and the classes {list(classes)} are in different orders\n"
            "Put the columns in the classes' order.",
            field,
            code="unclear_classes",
        )


class MulticlassEvaluator(GroupingEvaluator[MulticlassReport]):
    """Evaluates one of K classes, on a test set that arrives in batches. docs/python.md lists the options."""

    _task = "multiclass"
    _native_type = _native.Multiclass
    _report_type = MulticlassReport

    def __init__(self, **options: Unpack[MulticlassOptions]) -> None:
        self._start(options)

    def update(
        self,
        labels: Argument,
        scores: Argument | None = None,
        *,
        predicted: Argument | None = None,
        weights: RowValues | None = None,
        groups: RowValues | None = None,
        clusters: RowValues | None = None,
        by: By | None = None,
        data: object = None,
        class_axis: int | None = None,
    ) -> Self:
        """Adds rows, as `multiclass` takes them, and returns this evaluator. The arrays may be reused at once."""
        ids = {"groups": groups, "clusters": clusters}
        arrays = {"labels": labels, "scores": scores, "predicted": predicted, "weights": weights, **ids}
        return self._take(self._rows(data, by, arrays, class_axis=class_axis))

    def _add_rows(self, batch: Batch, class_axis: int | None) -> None:
        scores, labels = batch.columns.get("scores"), batch.columns.get("labels")
        classes: list[str] = []
        if scores is None or scores.shape == (0,) or labels is None:
            return self._add(batch, classes=classes)
        if scores.shape == labels.shape and len(scores.shape) > 1 and scores.shape[1:] != (1,):
            batch.columns["one_hot"] = batch.columns.pop("labels")
            for field in "scores", "one_hot":
                batch.set_class_axis(field, _find_class_axis(scores, None) if class_axis is None else class_axis)
            named = _native.classes_by_truths(scores.headings, labels.headings)
            classes = _native.class_namings(named)[0] if named else []
        elif "predicted" not in batch.columns or math.prod(scores.shape) != math.prod(labels.shape):  # else confidences
            set_class_axes(batch, labels, class_axis)
            if self._empty:
                classes = classes_by_labels(scores.headings, labels, ignored_text(self._options))
        return self._add(batch, classes=classes)

    def _arrange(self, batch: Batch, names: dict[str, list[str]]) -> None:
        if "scores" in batch.columns:
            require_one_order(batch.columns["scores"].headings, names["classes"])


def multiclass(
    labels: Argument,
    scores: Argument | None = None,
    *,
    predicted: Argument | None = None,
    weights: RowValues | None = None,
    groups: RowValues | None = None,
    clusters: RowValues | None = None,
    by: By | None = None,
    data: object = None,
    class_axis: int | None = None,
    **options: Unpack[MulticlassOptions],
) -> MulticlassReport:
    """Exact metrics for one of K classes, from N x K `scores`, hard `predicted` labels or both.

    The score columns are the `classes`; else a table's column names, a common prefix aside; else integer labels index
    them. Scores of more axes, such as N x K x H x W, need `class_axis` unless the labels' shape shows which it is.
    `groups` get a row each in an evaluator's `group_table`, and `clusters` are ids of rows that are not independent.
    With `data`, the arguments name its columns, and `scores` may be a list of names or a pattern such as "p_*".

    >>> multiclass([0, 1, 2], [[0.8, 0.1, 0.1], [0.2, 0.3, 0.5], [0.1, 0.2, 0.7]], top_k=2).top_k_accuracy
    {2: 1.0}
    """
    ids = {"groups": groups, "clusters": clusters}
    arrays = {"labels": labels, "scores": scores, "predicted": predicted, "weights": weights, **ids}
    return MulticlassEvaluator._evaluate(options, data, by, arrays, class_axis=class_axis)


def _multilabel_arrays(**arrays: Any) -> dict[str, Any]:
    if (arrays["labels"] is None) == (arrays["label_lists"] is None) or arrays["scores"] is None:
        raise input_error("give `scores`, with either `labels` or `label_lists`")
    return arrays


class MultilabelEvaluator(Evaluator[MultilabelReport]):
    """Evaluates K labels a row, on a test set that arrives in batches. docs/python.md lists the options."""

    _task = "multilabel"
    _native_type = _native.Multilabel
    _report_type = MultilabelReport

    def __init__(self, **options: Unpack[MultilabelOptions]) -> None:
        self._start(options)

    def update(
        self,
        labels: Argument | None = None,
        scores: Argument | None = None,
        *,
        label_lists: Argument | None = None,
        weights: RowValues | None = None,
        by: By | None = None,
        data: object = None,
        class_axis: int | None = None,
    ) -> Self:
        """Adds rows, as `multilabel` takes them, and returns this evaluator. The arrays may be reused at once."""
        arrays = _multilabel_arrays(labels=labels, label_lists=label_lists, scores=scores, weights=weights)
        return self._take(self._rows(data, by, arrays, class_axis=class_axis))

    @staticmethod
    def _expected_rows(batch: Batch) -> int:
        return batch.columns["scores"].shape[0]

    def _add_rows(self, batch: Batch, class_axis: int | None) -> None:
        if not self._empty and "labels" in batch.columns:  # by itself, one axis may as well be the rows of one label
            batch.restore_one_row()
        scores, labels = batch.columns["scores"], batch.columns.get("labels")
        if scores.shape != (0,):
            axis = _find_class_axis(scores, None) if class_axis is None else class_axis
            for field in {"scores", "labels"}.intersection(batch.columns):
                batch.set_class_axis(field, axis)
        if labels is None:
            lists = batch.columns["label_lists"]
            classes = classes_by_labels(scores.headings, lists, None) if self._empty else []
        else:
            require_one_order(_names_of(scores), _names_of(labels))
            classes = _native.classes_by_truths(scores.headings, labels.headings)
        self._add(batch, classes=classes)

    def _arrange(self, batch: Batch, names: dict[str, list[str]]) -> None:
        for field in sorted({"scores", "labels"}.intersection(batch.columns), reverse=True):
            require_one_order(batch.columns[field].headings, names["classes"], field)


def multilabel(
    labels: Argument | None = None,
    scores: Argument | None = None,
    *,
    label_lists: Argument | None = None,
    weights: RowValues | None = None,
    by: By | None = None,
    data: object = None,
    class_axis: int | None = None,
    **options: Unpack[MultilabelOptions],
) -> MultilabelReport:
    """Exact metrics for each of K labels, their averages and the ranking measures.

    Give N x K `scores`, and the truths as N x K `labels` of 0 and 1 or as `label_lists`, a list of classes for each
    row. Arrays of more axes need `class_axis`. With `data`, the arguments name its columns, as for `multiclass`.

    >>> multilabel([[1, 0], [1, 1]], [[0.9, 0.2], [0.8, 0.4]]).hamming_loss
    0.25
    """
    arrays = _multilabel_arrays(labels=labels, label_lists=label_lists, scores=scores, weights=weights)
    return MultilabelEvaluator._evaluate(options, data, by, arrays, class_axis=class_axis)
