"""Logistic regression."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._batch import Batch
from ._errors import InputError
from ._keywords import LogisticOptions
from ._memory import Array, ArrayLike, Column
from ._options import plain
from ._reading import named_columns, read
from ._reports import LogisticReport
from ._review import KEYWORDS, Review
from ._rows import Argument, are_names
from ._tables import Request, Scan, read_slicer, table_of
from ._values import from_numpy

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _as_numbers_if_all_are(feature: Any) -> Any:
    """Numbers beside a None are Python objects, which would otherwise be read as text."""
    if not isinstance(feature, (list, tuple)) and str(getattr(feature, "dtype", "")) != "object":
        return feature
    try:
        return read(feature, "features", text=False).to_numpy()
    except InputError:
        return feature


def _in_one_piece(field: str, column: Column) -> Array:
    first = column.chunks[0]
    if len(column.chunks) == 1 and column.device is None:
        return first
    if first.names and all(chunk.names == first.names for chunk in column.chunks):  # which may have an order
        return replace(first, values=np.concatenate([np.asarray(chunk.values) for chunk in column.chunks]))
    return from_numpy(column.to_numpy(), field, text=True)


def _gathered(scan: Scan, count: int) -> list[Column]:
    """Copies of all the rows of each of a scan's `count` columns."""
    chunks: list[list[Array]] = [[] for _ in range(count)]
    for batch in scan:
        for own, column in zip(chunks, batch, strict=True):
            own += [replace(chunk, values=np.array(chunk.values)) for chunk in column.chunks]
    return [Column(own or [Array(np.empty(0))]) for own in chunks]


def _fit(labels: Any, features: Mapping[str, Any], options: Mapping[str, Any]) -> dict[str, Any]:
    arrays = {f"features.{index}": _as_numbers_if_all_are(column) for index, column in enumerate(features.values())}
    batch = Batch(labels=labels, **arrays)
    batch.count_rows()
    views, _copies = batch.views({field: _in_one_piece(field, column) for field, column in batch.columns.items()}, 0)
    document = _native.logistic(views, {**options, "features": list(features)})
    return {**document, "warnings": batch.warnings + document["warnings"]}


def _fit_table(data: object, labels: str, features: list[str], options: Mapping[str, Any]) -> dict[str, Any]:
    table = table_of(data, {**options, "task": "logistic"})
    kinds = ["by" if name in options.get("categorical", ()) else "features" for name in features]
    scan = table.scan([*map(Request, kinds, features), Request("labels", labels)])
    at_hand = named_columns(data, "data") if table.in_memory else None
    if at_hand:
        at_hand |= {
            name: read_slicer(at_hand[name]) for name, kind in zip(features, kinds, strict=True) if kind == "by"
        }
    *columns, truths = [at_hand[name] for name in (*features, labels)] if at_hand else _gathered(scan, len(kinds) + 1)
    try:
        document = _fit(truths, dict(zip(features, columns, strict=True)), options)
    except InputError as error:
        if error.row is None:
            raise
        number = (error.field or "").partition("[")[2].rstrip("]")
        raise scan.located(error, int(number or len(features)), error.row) from None
    return {**document, "warnings": [*scan.warnings, *document["warnings"]]}


def logistic(
    labels: Argument,
    features: Mapping[str, ArrayLike] | Sequence[str],
    *,
    data: object = None,
    **options: Unpack[LogisticOptions],
) -> LogisticReport:
    """Logistic regression with an intercept, and tests of its coefficients.

    `features` maps a name to each column, as a dict or a table does; or with `data`, it lists columns, and `labels`
    names one. Text is categorical, and so are the numbers that `categorical` names. The columns are first gathered on
    the host.
    """
    settled = plain(options)
    review = Review(settled)
    review.expect(lambda: '{"task": "logistic"}')
    settled = {name: value for name, value in settled.items() if name not in KEYWORDS}
    if data is None and (named := named_columns(features, "features")) is not None:
        return LogisticReport(review.finished(_fit(labels, named, settled)))
    if data is not None and isinstance(labels, str) and are_names(features):
        names = [features] if isinstance(features, str) else list(features)
        return LogisticReport(review.finished(_fit_table(data, labels, names, settled)))
    raise TypeError(
        "`features` maps a name to each column, as in {'age': ages}, or with `labels` names those of `data`"
    )
