"""The calls that read no rows."""

from __future__ import annotations

import operator
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import input_error
from ._figures import Device
from ._keywords import Label, RateOptions
from ._memory import ArrayLike
from ._options import plain
from ._reading import read
from ._reports import BinomialReport, ConfusionReport, MulticlassReport
from ._values import label_text

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _with_run(document: dict[str, Any]) -> dict[str, Any]:
    return {**document, "run": {"version": _native.version, "backend": "cpu"}}


def _has_default_index(frame: Any) -> bool:
    return type(frame.index).__name__ == "RangeIndex"


def _aligned(cells: NDArray[Any], frame: Any, warnings: list[str]) -> tuple[NDArray[Any], list[str]]:
    """A square matrix and its classes, from a cross-tabulation whose rows and columns may list different ones."""
    rows, columns = ([label_text(name) for name in axis] for axis in (frame.index, frame.columns))
    kept_rows, kept_columns, said = _native.without_margins(rows, columns, cells.astype(np.float64).ravel().tolist())
    cells = cells.reshape(frame.shape)[np.ix_(np.isin(rows, kept_rows), np.isin(columns, kept_columns))]
    rows, columns = kept_rows, kept_columns
    warnings += said
    side, top = (
        _native.names_predictions(str(axis.name)) or all(map(_native.names_predictions, names))
        for axis, names in ((frame.index, rows), (frame.columns, columns))
    )
    if side and not top:
        cells, rows, columns = cells.T, columns, rows
        warnings.append("The rows are named as predictions, so the columns are taken for the actual classes.")
    ours, theirs = (_native.class_namings([name.lower() for name in names]) for names in (rows, columns))
    if rows == columns or (set(rows).isdisjoint(columns) and any(naming in theirs for naming in ours)):
        return cells, columns
    if set(rows).isdisjoint(columns) or len(set(rows)) < len(rows) or len(set(columns)) < len(columns):
        raise input_error(
            f"the matrix has the rows {rows} and the columns {columns}\nName both after the classes, each once.",
            "matrix",
        )
    classes = list(dict.fromkeys(rows + columns))
    square = np.zeros((len(classes), len(classes)), cells.dtype)
    square[: len(rows), [classes.index(name) for name in columns]] = cells
    return square, classes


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
    names = list(column.headings or map(str, range(len(cells))))
    warnings: list[str] = []
    if hasattr(matrix, "iloc") and hasattr(matrix, "columns") and not _has_default_index(matrix):
        cells, names = _aligned(cells, matrix, warnings)
    classes = options.setdefault("classes", names)
    if cells.shape != (len(classes), len(classes)):
        raise input_error(f"the matrix has shape {cells.shape}\nGive a row and a column for each class.", "matrix")
    actual, predicted = np.nonzero(cells)
    document = _native.report_of_cells(actual.tolist(), predicted.tolist(), cells[actual, predicted].tolist(), options)
    return MulticlassReport(_with_run({**document, "warnings": warnings + document["warnings"]}))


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


def devices() -> list[Device]:
    """The CPU, then each GPU; or the CPU, and one entry whose `reason` says why there is no GPU."""
    return [Device(device) for device in _native.devices()["devices"]]


def release_device_memory() -> None:
    """Gives back the GPU and pinned memory that is kept for later calls. Evaluators keep their rows."""
    _native.release_device_memory()
