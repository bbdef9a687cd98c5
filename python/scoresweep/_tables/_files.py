"""Files, which the command's own readers read."""

from __future__ import annotations

import os
import pathlib
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Any, TypeGuard

import numpy as np

from .. import _doubts, _native
from .._errors import InputError, moved
from .._memory import TYPES, Array, Column, OrderedNames, host_view
from .._options import PAIRING
from .._values import numbers_among
from ._table import Request, Scan, Table

if TYPE_CHECKING:
    from .._native import View

Path = str | os.PathLike[str]

_READING = ("where", "classes", "threads", "memory", "scratch")


def _module_folders() -> list[pathlib.Path]:
    """The formats' modules are in a build tree's package, or in a wheel's prefix, which may be pip's --target."""
    package = pathlib.Path(_native.__file__).absolute().parent
    is_in_prefix = package.parent.name in ("site-packages", "dist-packages")
    prefixes = [package.parent, *([package.parent.parent.parent.parent] if is_in_prefix else [])]
    return [package, *(prefix / "libexec" / "scoresweep" for prefix in prefixes)]


_native.find_modules_in([os.fsencode(folder) for folder in _module_folders()])


@dataclass(frozen=True)
class Files:
    """Paths, folders or patterns, with what their first lines do not show of how to read them as text.

    Without paths, it says how to read the files that the arguments themselves name.
    """

    paths: Path | Sequence[Path] | None = None
    _: KW_ONLY
    separator: str | None = None
    decimal: str | None = None
    header: bool | None = None
    skip_lines: int = 0
    encoding: str = ""


def is_path(value: object) -> TypeGuard[Path]:
    return isinstance(value, (str, os.PathLike))


def find_files(paths: Path | Sequence[Path]) -> list[str]:
    """The files of paths, folders and patterns, in the readers' order."""
    patterns = [paths] if isinstance(paths, (str, os.PathLike)) else paths
    return list(map(os.fsdecode, _native.find_files([os.fsencode(os.path.expanduser(one)) for one in patterns])))


def _spec_of(columns: str | Sequence[str]) -> str:
    """The readers take a list with commas, so one within a name becomes a pattern's wildcard."""
    if isinstance(columns, str):
        return columns
    return columns[0] if len(columns) == 1 else ",".join(name.replace(",", "?") for name in columns)


class FileTable(Table):
    filters = finds_class_axis = True

    def __init__(self, data: Any, options: Mapping[str, Any]) -> None:
        self.files = data if isinstance(data, Files) else Files(data)
        self.paths = list(map(os.fsencode, find_files(self.files.paths or [])))
        self.options = options

    @staticmethod
    def takes(data: object) -> bool:
        if isinstance(data, (list, tuple)):
            return bool(data) and all(map(is_path, data))
        return isinstance(data, (str, os.PathLike, Files))

    def open(self, paths: list[bytes], requests: Sequence[Request], options: Mapping[str, Any]) -> _native.Dataset:
        columns = [(request.argument, os.fsencode(_spec_of(request.columns))) for request in requests]
        how = {name: options.get(name, "") for name in (*PAIRING, "negative", "positive")} | vars(self.files)
        how["whole_images"] = "aupro" in options and any(one.argument == "scores" for one in requests)
        how["class_axis"] = -1 if options.get("class_axis") is None else options["class_axis"]
        reading = {name: options[name] for name in _READING if name in options}
        return _native.Dataset(paths, columns, how, options["task"], reading)

    def has(self, name: str) -> bool:
        try:
            return self.can_rescan() and self.open(self.paths[:1], [Request("by", name)], {"task": ""}).column_names(
                0
            ) == [name]
        except InputError:
            return False

    def _holds_words(self, request: Request) -> bool:
        """Whether a feature's first rows cannot be read as numbers, and none of them is one."""
        if request.argument != "features" or not self.can_rescan():
            return False
        as_numbers = self.open(self.paths, [request], self.options)
        try:
            as_numbers.next()
            as_numbers.next()  # a reader gives the rows before a bad one first
        except InputError:
            (column,) = next(iter(self.scan([Request("by", request.columns)])))
            return numbers_among(column.chunks[0].names).size == 0
        return False

    def scan(self, requests: Sequence[Request], whole: bool = False) -> Scan:
        requests = [Request("by", one.columns) if self._holds_words(one) else one for one in requests]
        dataset = self.open(self.paths, requests, self.options)
        arguments = [request.argument for request in requests]
        may_be_pixels = self.options["task"] in ("binary", "compare") and "clusters" not in arguments
        has_pixels = may_be_pixels and "labels" in arguments and dataset.row_axes(arguments.index("labels")) > 1
        return _FileScan(dataset, requests, [_doubts.PIXELS] * has_pixels)

    def can_rescan(self) -> bool:
        return all(map(_native.can_reread, self.paths))


class _FileScan(Scan):
    def __init__(self, dataset: _native.Dataset, requests: Sequence[Request], warnings: list[str]) -> None:
        self.warnings = warnings
        self._dataset = dataset
        self._requests = requests
        self.rows, self.cells = dataset.expected_rows(), dataset.likely_cells()

    def __iter__(self) -> Iterator[list[Column]]:
        headings = [self._dataset.column_names(index) for index in range(len(self._requests))]
        headings = [names if len(names) > 1 and all(names) else [] for names in headings]
        while batch := self._dataset.next():
            yield [Column([self._array(*one)], names) for one, names in zip(batch, headings, strict=True)]
        self.warnings = [*self._dataset.warnings(), *self.warnings]

    def _array(self, view: View, offsets: Any) -> Array:
        address, size, number, _, names, columns, inner, ordered, ticks_per_day = view
        values = host_view(address, TYPES[number], [size], self._dataset)
        if columns > 1:
            values = np.swapaxes(values.reshape(-1, columns, inner), 1, 2).reshape(-1, columns)
        return Array(values, OrderedNames(names) if ordered else names, offsets, ticks_per_day)

    def located(self, error: InputError, request: int | None, row: int) -> InputError:
        place = self._dataset.locate(request or 0, row)
        return moved(error, place.partition(", column '")[0] if request is None else place, -1)

    def image_shape(self) -> tuple[int, int]:
        return self._dataset.image_shape()

    def will_forget_rows(self) -> bool:
        return self._dataset.will_forget_rows()

    def rows_filtered(self) -> int:
        return self._dataset.rows_filtered()
