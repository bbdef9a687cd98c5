"""torchmetrics' arguments, as each task's evaluator takes them."""

from __future__ import annotations

from typing import Any

import torch

from .._many_classes import MulticlassEvaluator, MultilabelEvaluator
from .._reports import BinaryReport, MulticlassReport, MultilabelReport
from .._rows import By, RowValues
from .._two_classes import BinaryEvaluator
from ._metric import EvaluatorMetric


def _with_option(options: dict[str, Any], name: str, value: object, keyword: str) -> dict[str, Any]:
    """The options with `name` set to `value`, which came by torchmetrics' `keyword`."""
    if value is not None and options.get(name) is not None:
        raise TypeError(f"`{keyword}` stands for `{name}`, so give only one of them")
    return options if value is None else {**options, name: value}


def _with_classes(options: dict[str, Any], count: int | None, keyword: str) -> dict[str, Any]:
    return _with_option(options, "classes", None if count is None else range(count), keyword)


def _are_whole(preds: object) -> bool:
    return isinstance(preds, torch.Tensor) and not preds.is_floating_point()


def _class_axis_in(preds: object, class_axis: int) -> int | None:
    """The evaluator knows best what to make of one axis."""
    return class_axis if len(getattr(preds, "shape", ())) > 1 else None


class BinaryMetrics(EvaluatorMetric[BinaryReport]):
    """Every figure of two classes. `options` are those of `BinaryEvaluator` and of `torchmetrics.Metric`.

    >>> BinaryMetrics()(torch.tensor([0.9, 0.9, 0.4, 0.1]), torch.tensor([1, 0, 1, 0]))["roc_auc"]
    tensor(0.6250, dtype=torch.float64)
    """

    _evaluator_type = BinaryEvaluator

    def __init__(self, *, ignore_index: int | None = None, **options: Any) -> None:
        super().__init__(_with_option(options, "ignore_label", ignore_index, "ignore_index"))

    def update(
        self,
        preds: torch.Tensor,
        target: torch.Tensor,
        *,
        weights: RowValues | None = None,
        groups: RowValues | None = None,
        clusters: RowValues | None = None,
        by: By | None = None,
    ) -> None:
        """Adds rows. `preds` are scores if they are floats, and otherwise hard predictions."""
        given = {"predicted" if _are_whole(preds) else "scores": preds}
        self._evaluator_for(preds).update(target, **given, weights=weights, groups=groups, clusters=clusters, by=by)


class MulticlassMetrics(EvaluatorMetric[MulticlassReport]):
    """Every figure of one of K classes. `options` are those of `MulticlassEvaluator` and of `torchmetrics.Metric`."""

    _evaluator_type = MulticlassEvaluator

    def __init__(
        self, num_classes: int | None = None, *, ignore_index: int | None = None, class_axis: int = 1, **options: Any
    ) -> None:
        options = _with_classes(options, num_classes, "num_classes")
        super().__init__(_with_option(options, "ignore_label", ignore_index, "ignore_index"))
        self._class_axis = class_axis

    def update(
        self,
        preds: torch.Tensor,
        target: torch.Tensor,
        *,
        weights: RowValues | None = None,
        groups: RowValues | None = None,
        clusters: RowValues | None = None,
        by: By | None = None,
    ) -> None:
        """Adds rows. `preds` are N x K x ... scores if they are floats, and otherwise hard predictions."""
        scores = {"scores": preds, "class_axis": _class_axis_in(preds, self._class_axis)}
        given = {"predicted": preds} if _are_whole(preds) else scores
        self._evaluator_for(preds).update(target, **given, weights=weights, groups=groups, clusters=clusters, by=by)


class MultilabelMetrics(EvaluatorMetric[MultilabelReport]):
    """Every figure of K labels. `options` are those of `MultilabelEvaluator` and of `torchmetrics.Metric`."""

    _evaluator_type = MultilabelEvaluator

    def __init__(
        self, num_labels: int | None = None, *, ignore_index: int | None = None, class_axis: int = 1, **options: Any
    ) -> None:
        options = _with_classes(options, num_labels, "num_labels")
        super().__init__(_with_option(options, "ignore_label", ignore_index, "ignore_index"))
        self._class_axis = class_axis

    def update(
        self, preds: torch.Tensor, target: torch.Tensor, *, weights: RowValues | None = None, by: By | None = None
    ) -> None:
        """Adds rows of N x K x ... scores, and truths of the same shape."""
        class_axis = _class_axis_in(preds, self._class_axis)
        self._evaluator_for(preds).update(target, preds, weights=weights, by=by, class_axis=class_axis)
