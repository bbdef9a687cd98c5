"""What the engines have in common."""

from __future__ import annotations

import abc
import dataclasses
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, TypeVar

from ... import _native
from ..._reading import is_from
from .._frames import Frame
from .._named import NamedTable

Result = TypeVar("Result")
Handle = TypeVar("Handle")

# Some rows of a table, as pandas frames or as pyarrow's tables or batches.
Frames = Iterable[Any]

FAN_IN = 32  # the results that one task merges
_GATHERED_BYTES = 1 << 23


def _has_usable_gpu() -> bool:
    return any(device["usable"] for device in _native.devices()["devices"][1:])


@dataclasses.dataclass(frozen=True)
class Grant:
    """What an engine has given one task."""

    threads: int = 1
    memory: int | None = None  # if the engine does not say, the task has its threads' share of the machine's
    gpus: Sequence[int] = ()

    def resources(self, options: Mapping[str, Any]) -> dict[str, Any]:
        """The options for this task. Those that the caller chose stand."""
        threads, budget, least = _native.default_resources()
        memory = budget * min(self.threads, threads) // threads if self.memory is None else self.memory
        granted: dict[str, Any] = {"threads": self.threads, "memory": max(memory, least)}
        backend = options.get("backend", "auto")
        if backend == "auto" and not self.gpus and "devices" not in options:
            return {**granted, **options, "backend": "cpu"}
        if self.gpus and (backend == "cuda" or (backend == "auto" and _has_usable_gpu())):  # or "auto" says why not
            granted["devices"] = list(self.gpus)
        return {**granted, **options}


# Both give the same result if they are run again, and change nothing that they are given.
Map = Callable[[Frames, Grant], Result]
Merge = Callable[[Iterable[Result], Grant], Result]


def in_a_tree(handles: Sequence[Handle], merge: Callable[[Sequence[Handle]], Handle]) -> Sequence[Handle]:
    """Merges neighbours until at most one is left."""
    while len(handles) > 1:
        groups = (handles[first : first + FAN_IN] for first in range(0, len(handles), FAN_IN))
        handles = [merge(group) if len(group) > 1 else group[0] for group in groups]
    return handles


def _as_one(batches: Sequence[Any]) -> Any:
    import pyarrow

    return pyarrow.Table.from_batches(batches).combine_chunks()


def _gathered(frames: Frames) -> Iterator[Any]:
    """Engines give small batches, and each costs a call."""
    waiting: list[Any] = []
    size = 0
    for frame in frames:
        if not is_from("pyarrow", frame, "RecordBatch"):
            yield frame
            continue
        waiting.append(frame)
        size += frame.nbytes
        if size >= _GATHERED_BYTES:
            yield _as_one(waiting)
            waiting, size = [], 0
    if waiting:
        yield _as_one(waiting)


def _pieces_of(frames: Frames, names: list[str], most_rows: int) -> Iterator[Sequence[Any]]:
    for frame in _gathered(frames):
        if len(frame) > 0:
            yield from Frame(frame, {}).pieces(names, most_rows)


class Partition(NamedTable):
    """One task's rows. `data` is a `Partition.Of`."""

    @dataclasses.dataclass(frozen=True)
    class Of:
        frames: Frames
        names: Sequence[str]  # all of the table's, so that a name or a pattern means what it does there
        labels: Sequence[str] = ()  # some that other partitions have

    def __init__(self, data: Any, options: Mapping[str, Any]) -> None:
        super().__init__(data, options)
        self.names, self.known_labels = data.names, data.labels

    @staticmethod
    def takes(data: object) -> bool:
        return isinstance(data, Partition.Of)

    def pieces(self, names: list[str], most_rows: int) -> Iterator[Sequence[Any]]:
        return _pieces_of(self.data.frames, names, most_rows)

    def can_rescan(self) -> bool:
        return False


class EngineTable(NamedTable):
    """A subclass sets `names`, and gives `reduce` and `frames`."""

    def __init__(self, data: Any, options: Mapping[str, Any]) -> None:
        super().__init__(data, options)
        self.options = options

    @abc.abstractmethod
    def reduce(self, names: list[str], map_: Map[Result], merge: Merge[Result]) -> list[Result]:
        """Has the workers map these columns of each partition, and merge neighbouring results, in order.

        Returns the few that are left. `map_` may be large, and is sent to each worker once.
        """

    @abc.abstractmethod
    def frames(self, names: list[str]) -> Frames:
        """Brings these columns to the driver, a part at a time."""

    def pieces(self, names: list[str], most_rows: int) -> Iterator[Sequence[Any]]:
        return _pieces_of(self.frames(names), names, most_rows)
