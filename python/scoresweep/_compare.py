"""Several models of two classes, on the same rows."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from . import _native
from ._batch import Batch
from ._errors import input_error
from ._evaluator import Evaluator
from ._reading import named_columns
from ._reports import CompareReport
from ._rows import Argument, By, are_names
from ._two_classes import one_label_a_row, one_score_a_row

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

    from ._keywords import CompareOptions

Models = Mapping[str, Argument] | Sequence[Argument]


def _models(scores: Models, data: object, names: Sequence[str] = ()) -> dict[str, Any]:
    """Those of a list take `names` in turn, unless they are the columns of those names."""
    if (named := named_columns(scores, "scores")) is not None:
        return named
    if not isinstance(scores, (list, tuple)):
        raise TypeError("`scores` maps each model's name to its scores, as in {'old': old, 'new': new}")
    own = list(scores) if data is not None and are_names(scores) else [str(n + 1) for n in range(len(scores))]
    if len(set(own)) < len(own):
        raise input_error(f"scores has the names {own}\nName each model once.", "scores")
    takes_names = len(names) == len(scores) and not (are_names(scores) and sorted(own) == sorted(names))
    return dict(zip(names if takes_names else own, scores, strict=True))


class CompareEvaluator(Evaluator[CompareReport]):
    """Compares models on a test set that arrives in batches. `names` has a name for each.

    Pairing needs the rows themselves, so it cannot be saved or pickled.
    """

    _task = "compare"
    _native_type = _native.Compare
    _report_type = CompareReport

    def __init__(self, names: Sequence[str], **options: Unpack[CompareOptions]) -> None:
        self._start({**options, "names": list(names)})

    def update(
        self,
        labels: Argument | None,
        scores: Models,
        *,
        weights: Argument | None = None,
        positives: Argument | None = None,
        negatives: Argument | None = None,
        groups: Argument | None = None,
        clusters: Argument | None = None,
        by: By | None = None,
        data: object = None,
    ) -> Self:
        """Adds rows and returns this evaluator. `scores` is by name, or a list in the order of `names`."""
        names = self._options["names"]
        models = _models(scores, data, names)
        if sorted(models) != sorted(names):
            raise input_error(f"there are scores for {list(models)}, but the models are {names}", "scores")
        counts = {"positives": positives, "negatives": negatives}
        arrays = {"labels": labels, "weights": weights, **counts, "groups": groups, "clusters": clusters}
        return self._take(self._rows(data, by, arrays, {name: models[name] for name in names}))

    def _add_rows(self, batch: Batch, class_axis: int | None) -> None:
        one_label_a_row(batch)
        for index, scores in enumerate(batch.models.values()):
            batch.columns[f"scores.{index}"] = scores
            one_score_a_row(batch, f"scores.{index}", self._options)
        self._add(batch)

    def merge(self, other: Self) -> Self:
        """Adds the rows of another evaluator, which keeps them too. Returns this evaluator."""
        self._merge(other)
        return self

    def __reduce__(self) -> NoReturn:
        raise TypeError("a CompareEvaluator cannot be pickled, since pairing needs the rows: send the arrays instead")


def compare(
    labels: Argument | None,
    scores: Models,
    *,
    weights: Argument | None = None,
    positives: Argument | None = None,
    negatives: Argument | None = None,
    groups: Argument | None = None,
    clusters: Argument | None = None,
    by: By | None = None,
    data: object = None,
    **options: Unpack[CompareOptions],
) -> CompareReport:
    """Paired tests of whether two or more models differ on the same rows.

    `scores` maps each model's name to its scores, as a dict or a table does; the models of a list are
    numbered from 1. With `data`, a list of its columns names the models too. The rest is as for `binary`.
    """
    models = _models(scores, data)
    counts = {"positives": positives, "negatives": negatives}
    arrays = {"labels": labels, "weights": weights, **counts, "groups": groups, "clusters": clusters}
    return CompareEvaluator._evaluate({**options, "names": list(models)}, data, by, arrays, models)
