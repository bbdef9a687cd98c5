"""The calls that have no evaluator."""

from __future__ import annotations

import operator
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from . import _native
from ._batch import Batch
from ._errors import input_error
from ._figures import Device
from ._memory import Array, ArrayLike, Column
from ._options import Label, LogisticOptions, RateOptions, plain
from ._reading import read
from ._reports import BinomialReport, ConfusionReport, LogisticReport, MulticlassReport
from ._values import from_numpy

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _with_run(document: dict[str, Any]) -> dict[str, Any]:
    return {**document, "run": {"version": _native.version, "backend": "cpu"}}


@overload
def confusion(*, tp: float, fp: float, fn: float, tn: float, **options: Unpack[RateOptions]) -> ConfusionReport: ...
@overload
def confusion(
    matrix: ArrayLike,
    *,
    classes: Iterable[Label] | None = None,
    zero_division: Literal[0, 1, "skip"] = 0,
    **options: Unpack[RateOptions],
) -> MulticlassReport: ...
def confusion(matrix: ArrayLike | None = None, **options: Any) -> ConfusionReport | MulticlassReport:
    """The rates of four counts, or the figures of a square matrix whose rows are the actual classes.

    >>> confusion(tp=5, fp=3, fn=7, tn=7).precision
    0.625
    """
    options = plain(options)
    counts = [options.pop(name) for name in ("tp", "fp", "fn", "tn") if name in options]
    if len(counts) != (4 if matrix is None else 0):
        raise TypeError("confusion takes all of tp, fp, fn and tn, or a matrix")
    if matrix is None:
        tp, fp, fn, tn = counts
        return ConfusionReport(_with_run(_native.rates_of_counts(tp, fp, fn, tn, options)))
    column = read(matrix, "matrix", text=False)
    cells = column.to_numpy()
    classes = options.setdefault("classes", list(column.headings or map(str, range(len(cells)))))
    if cells.shape != (len(classes), len(classes)):
        raise input_error(f"the matrix has shape {cells.shape}\nGive a row and a column for each class.", "matrix")
    actual, predicted = np.nonzero(cells)
    document = _native.report_of_cells(actual.tolist(), predicted.tolist(), cells[actual, predicted].tolist(), options)
    return MulticlassReport(_with_run(document))


def binomial(
    successes: int, trials: int, *, p: float = 0.5, alpha: float = 0.05, confidence: float | None = None
) -> BinomialReport:
    """The exact test of whether the chance of a success is `p`. `confidence` is by default 1 - `alpha`.

    >>> round(binomial(8, 10).p_value, 6)
    0.109375
    """
    if not 0 <= operator.index(successes) <= operator.index(trials):
        raise input_error(f"there cannot be {successes} successes in {trials} trials\nGive the successes first.")
    return BinomialReport(_with_run(_native.binomial(int(successes), int(trials), p, alpha, confidence)))


def logistic(
    labels: ArrayLike, features: Mapping[str, ArrayLike], **options: Unpack[LogisticOptions]
) -> LogisticReport:
    """Logistic regression with an intercept, and tests of its coefficients.

    `features` maps a name to each column, as a dict or a pandas DataFrame does. Text is categorical, and so are the
    numbers that `categorical` names. Device arrays and chunked columns are first copied to the host.
    """
    if not hasattr(features, "items"):
        raise TypeError("`features` maps a name to each column, as in {'age': ages}")
    named = {str(name): column for name, column in features.items()}
    batch = Batch(None, labels=labels, **{f"features.{index}": column for index, column in enumerate(named.values())})
    batch.count_rows()

    def whole(field: str, column: Column) -> Array:
        in_one_piece = len(column.chunks) == 1 and column.device is None
        return column.chunks[0] if in_one_piece else from_numpy(column.to_numpy(), field, text=True)

    views, _copies = batch.views({field: whole(field, column) for field, column in batch.columns.items()}, 0)
    return LogisticReport(_native.logistic(views, {**plain(options), "features": list(named)}))


def devices() -> list[Device]:
    """The CPU, then each GPU; or the CPU, and one entry whose `reason` says why there is no GPU."""
    return [Device(device) for device in _native.devices()["devices"]]
