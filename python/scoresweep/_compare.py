"""Several models on the same rows."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal, overload

from . import _native
from ._batch import Batch, Models
from ._errors import input_error
from ._evaluator import Evaluator, Path
from ._many_classes import classes_by_labels, require_one_order, set_class_axes
from ._options import ignored_text
from ._reading import named_columns
from ._reports import CompareReport, MulticlassCompareReport
from ._rows import Argument, By, RowValues, are_names
from ._tables import find_files, is_path, names_no_table
from ._two_classes import fit_two_classes

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from ._keywords import CompareOptions, MulticlassCompareOptions

# Each model under its name; or a list; or a folder or pattern that has a file for each.
EachModel = Mapping[str, Argument] | Sequence[Argument] | Path


def _by_name(given: Any, argument: str, labels: Any, data: object, names: Sequence[str]) -> dict[str, Any]:
    """Those of a list take `names` in turn, unless they are the columns or files of those names."""
    if (named := named_columns(given, argument)) is not None:
        return named
    if is_path(given) and names_no_table(data):
        of_labels = {os.path.realpath(os.path.expanduser(labels))} if is_path(labels) else set()
        given = [path for path in find_files(given) if os.path.realpath(path) not in of_labels]
    if not isinstance(given, (list, tuple)):
        raise TypeError(f"`{argument}` maps each model's name to its array, as in {{'old': old, 'new': new}}")
    if names_no_table(data) and given and all(map(is_path, given)):
        own = _native.names_by_difference([os.fsencode(path) for path in given])
    elif are_names(given):
        own = list(given)
    else:
        own = list(names) if len(names) == len(given) else [str(number + 1) for number in range(len(given))]
    if len(set(own)) < len(own):
        raise input_error(f"{argument} has the names {own}\nName each model once.", argument)
    takes_names = len(names) == len(given) and sorted(own) != sorted(names)
    return dict(zip(names if takes_names else own, given, strict=True))


def _models(
    labels: object, scores: EachModel | None, predicted: EachModel | None, data: object, names: Sequence[str] = ()
) -> Models:
    """In the order of `names`, if there are any."""
    if (scores is None) == (predicted is None):
        raise input_error("give each model's `scores`, or else each model's `predicted` labels")
    argument, given = ("scores", scores) if predicted is None else ("predicted", predicted)
    models = _by_name(given, argument, labels, data, names)
    if names and sorted(models) != sorted(names):
        raise input_error(f"there are {argument} for {list(models)}, but the models are {names}", argument)
    return Models(argument, {name: models[name] for name in names or models})


class CompareEvaluator(Evaluator[CompareReport]):
    """Compares models of two classes on a test set that arrives in batches. `names` has a name for each.

    Pairing needs the rows themselves, so its summaries and pickles hold them.
    """

    _task = "compare"
    _native_type = _native.Compare
    _report_type = CompareReport

    def __init__(self, names: Sequence[str], **options: Unpack[CompareOptions]) -> None:
        if "task" in set(options):
            raise TypeError("an evaluator takes no `task`: for many classes, use MulticlassCompareEvaluator")
        self._start({**options, "names": list(names)})

    def update(
        self,
        labels: Argument | None,
        scores: EachModel | None = None,
        *,
        predicted: EachModel | None = None,
        weights: RowValues | None = None,
        positives: Argument | None = None,
        negatives: Argument | None = None,
        groups: RowValues | None = None,
        clusters: RowValues | None = None,
        by: By | None = None,
        data: object = None,
    ) -> Self:
        """Adds rows and returns this evaluator. The models are by name, or a list in the order of `names`."""
        counts = {"positives": positives, "negatives": negatives}
        arrays = {"labels": labels, "weights": weights, **counts, "groups": groups, "clusters": clusters}
        return self._take(
            self._rows(data, by, arrays, _models(labels, scores, predicted, data, self._options["names"]))
        )

    def _add_rows(self, batch: Batch, class_axis: int | None) -> None:
        fit_two_classes(batch, self._options)
        self._add(batch)


class MulticlassCompareEvaluator(Evaluator[MulticlassCompareReport]):
    """Compares models of K classes on a test set that arrives in batches. It never keeps their scores."""

    _task = "multiclass_compare"
    _native_type = _native.MulticlassCompare
    _report_type = MulticlassCompareReport

    def __init__(self, names: Sequence[str], **options: Unpack[MulticlassCompareOptions]) -> None:
        self._start({**options, "names": list(names)})

    def update(
        self,
        labels: Argument,
        scores: EachModel | None = None,
        *,
        predicted: EachModel | None = None,
        weights: RowValues | None = None,
        clusters: RowValues | None = None,
        by: By | None = None,
        data: object = None,
        class_axis: int | None = None,
    ) -> Self:
        """Adds rows and returns this evaluator. The models are by name, or a list in the order of `names`."""
        models = _models(labels, scores, predicted, data, self._options["names"])
        arrays = {"labels": labels, "weights": weights, "clusters": clusters}
        return self._take(self._rows(data, by, arrays, models, class_axis))

    def _add_rows(self, batch: Batch, class_axis: int | None) -> None:
        labels, classes = batch.columns.get("labels"), []
        if labels is not None and 0 not in labels.shape and "scores.0" in batch.columns:
            set_class_axes(batch, labels, class_axis)
            headings = next(filter(None, (batch.columns[field].headings for field in batch.models)), [])
            for field in batch.models:
                require_one_order(batch.columns[field].headings, headings)
            if self._empty:
                classes = classes_by_labels(headings, labels, ignored_text(self._options))
        self._add(batch, classes=classes)

    def _arrange(self, batch: Batch, names: dict[str, list[str]]) -> None:
        for field in batch.fields_of("scores"):
            require_one_order(batch.columns[field].headings, names["classes"])


@overload
def compare(
    labels: Argument | None,
    scores: EachModel | None = None,
    *,
    task: Literal["binary"] = "binary",
    predicted: EachModel | None = None,
    weights: RowValues | None = None,
    positives: Argument | None = None,
    negatives: Argument | None = None,
    groups: RowValues | None = None,
    clusters: RowValues | None = None,
    by: By | None = None,
    data: object = None,
    **options: Unpack[CompareOptions],
) -> CompareReport: ...
@overload
def compare(
    labels: Argument,
    scores: EachModel | None = None,
    *,
    task: Literal["multiclass"],
    predicted: EachModel | None = None,
    weights: RowValues | None = None,
    clusters: RowValues | None = None,
    by: By | None = None,
    data: object = None,
    class_axis: int | None = None,
    **options: Unpack[MulticlassCompareOptions],
) -> MulticlassCompareReport: ...
def compare(
    labels: Argument | None,
    scores: EachModel | None = None,
    *,
    task: str = "binary",
    predicted: EachModel | None = None,
    by: By | None = None,
    data: object = None,
    **options: Any,
) -> CompareReport | MulticlassCompareReport:
    """Paired tests of whether two or more models differ on the same rows, and a leaderboard with ranges of ranks.

    `scores`, or hard `predicted` labels, maps each model's name to its array, as a dict or a table does; the models of
    a list are numbered from 1. Files name their models, and so do the columns of `data`; a pattern such as
    "runs/*.npy" has a file for each. The rest is as for `binary` or `multiclass`, which is the `task`.

    >>> compare([0, 1, 2], predicted={"a": [0, 1, 1], "b": [0, 1, 2]}, task="multiclass").leaderboard.names
    ['b', 'a']
    """
    if task not in ("binary", "multiclass"):
        problem = f"`task` cannot be {task!r}\nGive 'binary' or 'multiclass'."
        raise input_error(problem, "task", code="bad_option", option="task")
    models = _models(labels, scores, predicted, data)
    others = ("weights", *(("positives", "negatives", "groups") if task == "binary" else ()), "clusters")
    arrays = {"labels": labels, **{name: options.pop(name, None) for name in others}}
    options["names"] = list(models.by_name)
    if task == "binary":
        return CompareEvaluator._evaluate(options, data, by, arrays, models)
    class_axis = options.pop("class_axis", None)
    return MulticlassCompareEvaluator._evaluate(options, data, by, arrays, models, class_axis)
