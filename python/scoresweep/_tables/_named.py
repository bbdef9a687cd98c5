"""What other libraries' tables share: finding columns by name, and reading them alike in every batch."""

from __future__ import annotations

import abc
import fnmatch
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._arrow import ArrowColumn
from .._errors import InputError, input_error, moved
from .._memory import Array, Column
from .._reading import is_from, read_argument
from .._values import fits_float64, from_numpy, is_missing, named, side_by_side, with_missing
from ._table import Request, Scan, Table

_BATCH_CELLS = 1 << 23
_MOST_LISTED = 40
_ONE_TYPE = ("scores", "groups")  # an evaluator takes these in the same type from every batch
_MATRICES = ("scores", "labels")


class NamedTable(Table):
    """A subclass sets `names`, and gives `pieces`."""

    names: Sequence[str]
    rows: int | None = None
    known_labels: Sequence[str] = ()

    def __init__(self, data: Any, options: Mapping[str, Any]) -> None:
        self.data = data
        self.leaves_out_rows = options.get("missing") == "drop" or bool(options.get("where"))

    @abc.abstractmethod
    def pieces(self, names: list[str], most_rows: int) -> Iterator[Sequence[Any]]:
        """These columns, a run of rows at a time, each as anything that an array argument may be."""

    def may_have_nulls(self, name: str) -> bool:
        return True

    def has(self, name: str) -> bool:
        return name in self.names

    def scan(self, requests: Sequence[Request], whole: bool = False) -> Scan:
        return _NamedScan(self, requests, whole)

    def find(self, request: Request) -> list[str]:
        given = request.columns
        if not isinstance(given, str):
            found = list(given)
        elif given in self.names or request.argument not in _MATRICES:
            found = [given]
        else:
            patterns = [pattern.strip() for pattern in given.split(",")]
            found = [name for pattern in patterns for name in fnmatch.filter(self.names, pattern) or [pattern]]
        for name in found:
            if (count := self.names.count(name)) != 1:
                listed = ", ".join(self.names[:_MOST_LISTED]) + ", ..." * (len(self.names) > _MOST_LISTED)
                problem = f"{count} columns named {name!r}" if count else f"no column {name!r}"
                raise input_error(
                    f"`data` has {problem} for `{request.argument}`\nIts columns are: {listed}.", request.argument
                )
        if len(set(found)) < len(found) or (len(found) > 1 and request.argument not in _MATRICES):
            raise input_error(
                f"`{request.argument}` cannot be the columns {found}\nName each once, and several only for a matrix.",
                request.argument,
            )
        return found


def _are_integers(column: Column) -> bool:
    return not column.chunks[0].names and column.chunks[0].values.dtype.kind in "biu"


def _holds_booleans(data: Any) -> bool:
    if isinstance(data, ArrowColumn):
        node = data.batch["children"][data.column]
        return (node["dictionary"] or node)["format"] == "b"
    kind: Any = getattr(data, "dtype", getattr(data, "type", "object"))
    if getattr(kind, "categories", None) is not None and not is_from("polars", data, "Series"):
        return _holds_booleans(kind.categories)
    if str(kind) == "object":
        return all(isinstance(one, (bool, np.bool_)) or (np.ndim(one) == 0 and is_missing(one)) for one in data)
    return str(getattr(kind, "value_type", kind)).lower().removeprefix("torch.").startswith("bool")


def _as_words(chunk: Array) -> Array:
    """Booleans under the names that they have in a file."""
    words = {"0": "false", "1": "true"}
    if chunk.names:
        return Array(chunk.values, [words.get(name, name) for name in chunk.names])
    if chunk.values.dtype.kind == "f":  # beside nulls
        return named(np.nan_to_num(np.asarray(chunk.values), nan=-1).astype(np.int8), list(words.values()))
    return Array(chunk.values, list(words.values()))


def read_slicer(data: Any) -> Column:
    """A column to slice by, whose values have the names that the command would give them."""
    column = read_argument(data, "by")
    return Column([_as_words(chunk) for chunk in column.chunks]) if _holds_booleans(data) else column


def _as_if_with_nulls(chunk: Array, argument: str) -> Array:
    """The type that integers would take beside a null."""
    values = np.asarray(chunk.values)
    if argument == "scores" and not fits_float64(values):
        return chunk
    return with_missing(chunk, np.zeros(values.shape, bool), argument, text=argument != "scores")


class _NamedScan(Scan):
    def __init__(self, table: NamedTable, requests: Sequence[Request], whole: bool) -> None:
        self._table = table
        self._found = [(request.argument, table.find(request)) for request in requests]
        self._names = list(dict.fromkeys(name for _, names in self._found for name in names))
        self._most_rows = table.rows or 1 if whole else max(_BATCH_CELLS // max(len(self._names), 1), 1)
        self._whole = whole
        self._integers: set[int] = set()  # the requests that earlier batches gave as integers
        if table.rows is not None:
            self.rows = table.rows
            self.cells = table.rows * len(self._names)

    def __iter__(self) -> Iterator[list[Column]]:
        start = 0
        for piece in self._table.pieces(self._names, self._most_rows):
            by_name = dict(zip(self._names, piece, strict=True))
            columns = []
            for index, (argument, names) in enumerate(self._found):
                try:
                    columns.append(self._steady(index, self._read(argument, names, by_name)))
                except InputError as error:
                    raise self.located(error, index, -1 if error.row is None else start + error.row) from None
                if argument in ("labels", "label_lists") and self._table.known_labels:
                    columns[-1] = replace(columns[-1], known_labels=self._table.known_labels)
            yield columns
            start += columns[0].shape[0] if columns else 0

    @staticmethod
    def _read(argument: str, names: list[str], piece: Mapping[str, Any]) -> Column:
        if len(names) == 1:
            return read_slicer(piece[names[0]]) if argument == "by" else read_argument(piece[names[0]], argument)
        each = [from_numpy(read_argument(piece[name], argument).to_numpy(), argument, text=False) for name in names]
        return Column([side_by_side(each, argument)], names)

    def _steady(self, index: int, column: Column) -> Column:
        """A null turns a batch's integers into floats, and may come in any batch."""
        argument, names = self._found[index]
        if self._whole or argument not in _ONE_TYPE or column.device is not None or column.shape[0] == 0:
            return column
        if _are_integers(column):
            if self._table.leaves_out_rows and any(map(self._table.may_have_nulls, names)):
                return Column([_as_if_with_nulls(chunk, argument) for chunk in column.chunks], column.headings)
            self._integers.add(index)
        elif index in self._integers and not column.chunks[0].names:
            for row in np.nonzero(np.isnan(column.to_numpy()))[0][:1]:
                remedy = 'Fill it in, or pass `missing="drop"` to leave out and count such rows.'
                raise input_error(f"the value is missing\n{remedy}", argument, int(row), "missing_value", "missing")
        return column

    def located(self, error: InputError, request: int | None, row: int) -> InputError:
        place = error.field or "the data"
        if request is not None:
            names = self._found[request][1]
            place = f"column {names[0]!r}" if len(names) == 1 else f"columns {names[0]!r} to {names[-1]!r}"
        return moved(error, place + f", row {row} (from 0)" * (row >= 0), row)
