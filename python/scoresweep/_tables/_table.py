"""What an evaluator asks of a table."""

from __future__ import annotations

import abc
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from .._errors import InputError
from .._memory import Column


@dataclass(frozen=True)
class Request:
    """The columns that one argument names."""

    argument: str  # such as "labels" or "by"
    columns: str | Sequence[str]  # a name or a pattern, or a list of names


class Scan(abc.ABC):
    """One pass over a table's rows. Its columns have been found, and no row has yet been read."""

    rows = 0  # how many will come, if that is known
    cells = math.inf  # about how many scores, to tell a small job from a large one
    warnings: Sequence[str] = ()

    @abc.abstractmethod
    def __iter__(self) -> Iterator[list[Column]]:
        """For each batch, a column for each request. They are valid until the next batch."""

    @abc.abstractmethod
    def located(self, error: InputError, request: int | None, row: int) -> InputError:
        """The error, with the place of a `row` that this has given, counted from 0."""

    def image_shape(self) -> tuple[int, int]:
        """The height and width, if the last batch is whole images whose columns have lost their shape."""
        return 0, 0

    def will_forget_rows(self) -> bool:
        """Whether `located` will not know the rows so far, once the next batch has been read."""
        return False

    def rows_filtered(self) -> int:
        """How many rows have been left out so far, by a table that `filters`."""
        return 0


class Table(abc.ABC):
    filters = False  # whether its scans give only the rows that meet `where`
    in_memory = False  # whether its whole columns are at hand, so that arrays may stand beside them
    finds_class_axis = False  # whether it applies `class_axis` itself, and gives N x K
    holds_arrays = False  # whether those are any library's arrays, which cannot be cut and may be on a GPU

    @abc.abstractmethod
    def __init__(self, data: Any, options: Mapping[str, Any]) -> None: ...

    @staticmethod
    @abc.abstractmethod
    def takes(data: object) -> bool:
        """It must not import the library that it looks for."""

    @abc.abstractmethod
    def has(self, name: str) -> bool:
        """Whether a column has this very name."""

    @abc.abstractmethod
    def scan(self, requests: Sequence[Request], whole: bool = False) -> Scan:
        """Raises InputError for an unknown column. `whole` asks a table in memory for a single batch."""

    def can_rescan(self) -> bool:
        return True
