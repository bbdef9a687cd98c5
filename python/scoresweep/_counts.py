"""The calls that read no rows."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal, overload

import numpy as np

from . import _native
from ._errors import input_error
from ._figures import Device
from ._memory import ArrayLike
from ._options import Label, RateOptions, plain
from ._reading import read
from ._reports import ConfusionReport, MulticlassReport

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


def devices() -> list[Device]:
    """The CPU, then each GPU; or the CPU, and one entry whose `reason` says why there is no GPU."""
    return [Device(device) for device in _native.devices()["devices"]]
