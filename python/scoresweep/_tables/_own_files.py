"""Arguments that name their own files, as the command's options do, and arrays that stand beside those."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .. import _native
from .._errors import InputError, input_error, moved
from .._memory import Column
from .._reading import read_argument
from ._files import Files, FileTable, is_path
from ._table import Request, Scan

_NEVER_SINGLE = ("labels", "label_lists", "scores", "predicted")  # other text may be the id of a single image


def names_no_table(data: object) -> bool:
    return data is None or (isinstance(data, Files) and data.paths is None)


def _file_in(spec: str) -> bytes:
    """The FILE of FILE or FILE:COLUMN, or nothing if there is no such file."""
    return _native.file_named_in(os.fsencode(os.path.expanduser(spec)))


class OwnFiles(FileTable):
    """Its columns are FILE, FILE:COLUMN and "@file", and the names that `name_for` gives to arrays."""

    def __init__(self, data: Any, options: Mapping[str, Any], has_arrays: bool = False) -> None:
        if has_arrays and ("id" in options or "aupro" in options):
            option = "id" if "id" in options else "aupro"
            problem = f"with `{option}`, arrays cannot stand beside files\nGive a path for every argument."
            raise input_error(problem, option, code="bad_option", option=option)
        self.filters = not has_arrays  # which pair with all of the files' rows
        super().__init__(
            data or Files(), {name: one for name, one in options.items() if self.filters or name != "where"}
        )
        self._arrays: dict[str, Column] = {}
        self._files: list[bytes] = []

    @classmethod
    def of(cls, data: object, options: Mapping[str, Any], arguments: Sequence[tuple[str, Any]]) -> OwnFiles | None:
        """None unless an argument is evidently a path."""
        paths = [(argument, one) for argument, one in arguments if is_path(one)]
        if data is None and all(isinstance(one, str) and argument not in _NEVER_SINGLE for argument, one in paths):
            return None
        return cls(data, options, len(paths) < len(arguments))

    def has(self, name: str) -> bool:
        return bool(_file_in(name))

    def name_for(self, argument: str, value: Any) -> str:
        """What a request calls a path or an array."""
        if not is_path(value):
            self._arrays[name := f"\0{len(self._arrays)}"] = read_argument(
                value, argument
            )  # no path has that character
            return name
        spec = os.path.expanduser(value)
        if file := _file_in(spec):
            self._files += _native.find_files([file])
        elif spec != "@file":
            remedy = f"`{argument}` must be an array, a list or a path, or name a column of `data`."
            raise input_error(f"there is no file at {spec!r}\n{remedy}", argument)
        return spec

    def scan(self, requests: Sequence[Request], whole: bool = False) -> Scan:
        arrays = [self._arrays.get(str(request.columns)) for request in requests]
        of_files = [request for request, array in zip(requests, arrays, strict=True) if array is None]
        files = super().scan(of_files) if of_files else None
        return files if files is not None and not any(arrays) else _MixedScan(files, requests, arrays)

    def can_rescan(self) -> bool:
        return all(map(_native.can_reread, self._files))


class _MixedScan(Scan):
    """Cuts the arrays where the files' batches end. `arrays` has None for each request that `files` reads."""

    def __init__(self, files: Scan | None, requests: Sequence[Request], arrays: Sequence[Column | None]) -> None:
        self._files = files
        self._requests = requests
        self._arrays = arrays
        if files is not None:
            self.rows, self.cells = files.rows, files.cells

    def _require_rows(self, rows: int, are_all: bool) -> None:
        for request, array in zip(self._requests, self._arrays, strict=True):
            if array is not None and (array.shape[0] < rows or (are_all and array.shape[0] > rows)):
                count = rows if are_all else f"at least {rows}"
                raise input_error(
                    f"{request.argument} has shape {array.shape}, but the files have {count} rows\n"
                    "Give one of each for every row, along the first axis.",
                    request.argument,
                )

    def __iter__(self) -> Iterator[list[Column]]:
        if self._files is None:
            yield [array for array in self._arrays if array is not None]
            return
        if self.rows > 0:
            self._require_rows(self.rows, are_all=True)
        stop = 0
        for columns in self._files:
            start, stop = stop, stop + columns[0].shape[0]
            self._require_rows(stop, are_all=False)
            if stop > start:
                yield [columns.pop(0) if array is None else array.rows(start, stop) for array in self._arrays]
        self._require_rows(stop, are_all=True)
        self.warnings = self._files.warnings

    def located(self, error: InputError, request: int | None, row: int) -> InputError:
        if self._files is None or request is None or self._arrays[request] is not None:
            return moved(error, f"{error.field or 'the data'}, row {row} (from 0)", row)
        return self._files.located(error, self._arrays[:request].count(None), row)
