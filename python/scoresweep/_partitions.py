"""Evaluating a table on its engine's workers: what each task does, whichever engine runs it."""

from __future__ import annotations

import dataclasses
import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import InputError, MachineError, rows_later
from ._reading import first_labels
from ._reports import Report
from ._review import KEYWORDS
from ._rows import Arguments, Rows, resources_for_quantiles
from ._summaries import path_of
from ._tables import EngineTable, Frames, Grant, Partition, Request

if TYPE_CHECKING:
    from ._evaluator import Evaluator

Value = TypeVar("Value")
TaskReport = TypeVar("TaskReport", bound=Report)
Options = Mapping[str, Any]
State = dict[str, Any]  # an evaluator, as it is pickled, and the back end that it was on
Sums = tuple[int, NDArray[np.int64], NDArray[np.float64]]  # src/tasks/binary/rounds.hpp defines them

_SOURCE = "a partition's summary"


@dataclasses.dataclass(frozen=True)
class Outcome(Generic[Value]):
    """Of some neighbouring partitions. A bad row is an outcome too, so that the engine does not try it again."""

    rows: int = 0
    value: Value | None = None
    error: InputError | None = None


@dataclasses.dataclass(frozen=True)
class Call:
    """What the caller asked for. The workers are sent this, and so it must not hold the table."""

    kind: type[Evaluator[Any]]
    options: Options
    arguments: Arguments
    names: Sequence[str]
    labels: Sequence[str] = ()
    round: int = 0
    version: str = _native.version

    def evaluator(self, options: Options) -> Evaluator[Any]:
        evaluator = self.kind._made(options)
        evaluator._engine.enter(self.round)
        return evaluator

    def rows(self, frames: Frames) -> Rows:
        partition = Partition.Of(frames, self.names, self.labels)
        return Rows({**self.options, "task": self.kind._task}, partition, *self.arguments)


def _mapped(read: Callable[[Call, Frames, Options], Value], call: Call, frames: Frames, grant: Grant) -> Outcome[Value]:
    if call.version != _native.version:
        raise MachineError(
            f"the driver has scoresweep {call.version}, and a worker has {_native.version}\nInstall the same on all."
        )
    rows = 0

    def counted() -> Iterator[Any]:
        nonlocal rows
        for frame in filter(len, frames):
            rows += len(frame)
            yield frame

    own = counted()
    if (first := next(own, None)) is None:
        return Outcome()
    try:
        value = read(call, itertools.chain([first], own), grant.resources(call.options))
    except InputError as error:
        return Outcome(error=error)
    return Outcome(rows, value)


class _Values(Generic[Value]):
    """The values of some outcomes. Going through them raises the first error, with its row counted from the first's."""

    def __init__(self, outcomes: Iterable[Outcome[Value]]) -> None:
        self._outcomes = outcomes
        self.rows = 0

    def __iter__(self) -> Iterator[Value]:
        for outcome in self._outcomes:
            if outcome.error is not None:
                raise rows_later(outcome.error, self.rows)
            self.rows += outcome.rows
            if outcome.value is not None:
                yield outcome.value


def _merged(
    add: Callable[[Call, Iterable[Value], Options], Value], call: Call, outcomes: Iterable[Outcome[Value]], grant: Grant
) -> Outcome[Value]:
    values = _Values(outcomes)
    try:
        some = iter(values)
        first = list(itertools.islice(some, 2))
        if len(first) > 1:
            first = [add(call, itertools.chain(first, some), _on_the_cpu(grant.resources(call.options)))]
    except InputError as error:
        return Outcome(error=error)
    return Outcome(values.rows, first[0] if first else None)


def _for_workers(options: Options) -> dict[str, Any]:
    """Without those that speak of the whole table or of its report."""
    return {name: value for name, value in options.items() if name not in (*KEYWORDS, "expected_rows")}


def _on_the_cpu(options: Options) -> dict[str, Any]:
    return {name: value for name, value in options.items() if name != "devices"} | {"backend": "cpu"}


# Each pass over the table is two functions: one reads a partition, and the other adds up what some of them gave.


def _read_labels(argument: str, call: Call, frames: Frames, options: Options) -> set[str]:
    request = Request(argument, call.arguments.arrays[argument])
    scan = Partition(Partition.Of(frames, call.names), options).scan([request])
    return set(first_labels(next(iter(scan))[0]))


def _add_labels(call: Call, some: Iterable[set[str]], options: Options) -> set[str]:
    return set().union(*some)


def _read_quantiles(bucketing: str, call: Call, frames: Frames, options: Options) -> bytes:
    return dataclasses.replace(call, options=options).rows(frames).quantiles(bucketing).to_bytes()


def _merged_quantiles(bucketing: str, summaries: Iterable[bytes], options: Options) -> _native.QuantileEdges:
    edges = _native.QuantileEdges(bucketing, [], resources_for_quantiles(options))
    for summary in summaries:
        with path_of(summary, _SOURCE) as path:
            edges.merge_file(path)
    return edges


def _add_quantiles(bucketing: str, call: Call, summaries: Iterable[bytes], options: Options) -> bytes:
    return _merged_quantiles(bucketing, summaries, options).to_bytes()


def _read_tallies(call: Call, frames: Frames, options: Options) -> State:
    evaluator = call.evaluator(options)._take(call.rows(frames))
    return {**evaluator.__getstate__(), "on_gpu": evaluator._engine.gpu() >= 0}


def _merge_states(evaluator: Evaluator[Any], states: Iterable[State]) -> bool:
    """Returns whether a GPU made any of them."""
    on_gpu = False
    for state in states:
        evaluator._merge_state(state, _SOURCE)
        on_gpu = on_gpu or state["on_gpu"]
    return on_gpu


def _add_tallies(call: Call, states: Iterable[State], options: Options) -> State:
    evaluator = call.evaluator(options)
    on_gpu = _merge_states(evaluator, states)
    return {**evaluator.__getstate__(), "on_gpu": on_gpu}


def _read_sums(whole: State, call: Call, frames: Frames, options: Options) -> list[Sums]:
    evaluator = call.evaluator(options)
    evaluator._merge_state(whole, _SOURCE)
    return evaluator._take(call.rows(frames))._engine.sum_own_rows()


def _sum_of(some: Sequence[Sums]) -> Sums:
    digests, all_keys, all_values = zip(*some, strict=True)
    keys, places = np.unique(np.concatenate(all_keys), return_inverse=True)
    columns = np.concatenate(all_values).reshape(len(places), -1).T if len(places) else np.empty((1, 0))
    values = np.stack([np.bincount(places, column, len(keys)) for column in columns], axis=1, dtype=np.float64)
    return sum(digests) % 2**64, keys, values.ravel()


def _add_sums(call: Call, some: Iterable[list[Sums]], options: Options) -> list[Sums]:
    return [_sum_of(of_part) for of_part in zip(*some, strict=True)]


class Job(Generic[TaskReport]):
    """One call's passes over an engine's table."""

    def __init__(self, kind: type[Evaluator[TaskReport]], options: Options, table: EngineTable, rows: Rows) -> None:
        self._table, self._rows, self._columns = table, rows, rows.columns()
        self._call = Call(kind, _for_workers(options), rows.arguments, list(table.names))

    def _pass(
        self,
        columns: Iterable[str],
        read: Callable[[Call, Frames, Options], Value],
        add: Callable[[Call, Iterable[Value], Options], Value],
    ) -> list[Value]:
        steps = functools.partial(_mapped, read, self._call), functools.partial(_merged, add, self._call)
        return list(_Values(self._table.reduce(list(dict.fromkeys(columns)), *steps)))

    def _all_columns(self) -> Iterator[str]:
        return itertools.chain.from_iterable(self._columns.values())

    def with_edges(self, bucketing: str) -> str:
        """As `Rows.with_edges`."""
        column, quantiles = _native.bucketing_of(bucketing)
        if quantiles == 0:
            return bucketing
        of_conditions = (names[0] for (argument, _), names in self._columns.items() if argument == "where")
        steps = functools.partial(_read_quantiles, bucketing), functools.partial(_add_quantiles, bucketing)
        summaries = self._pass([*self._columns["buckets", column], *of_conditions], *steps)
        return _merged_quantiles(bucketing, summaries, self._call.options).with_edges()

    def _find_labels(self) -> None:
        """The labels tell which class each named column of scores is for, and all partitions must read them alike."""
        truths = "label_lists" if ("label_lists", None) in self._columns else "labels"
        labels = self._columns.get((truths, None), [])
        are_named = any(len(names) > 1 for (argument, _), names in self._columns.items() if argument == "scores")
        if are_named and len(labels) == 1 and "classes" not in self._call.options:
            found = set[str]().union(*self._pass(labels, functools.partial(_read_labels, truths), _add_labels))
            self._call = dataclasses.replace(self._call, labels=sorted(found))

    def add_to(self, evaluator: Evaluator[Any]) -> bool:
        """Merges the summaries of all partitions into `evaluator`. Returns whether a GPU made any."""
        self._find_labels()
        return _merge_states(evaluator, self._pass(self._all_columns(), _read_tallies, _add_tallies))

    def report(self, settled: Options) -> TaskReport:
        """`settled` are the call's options, with the edges of its quantiles."""
        redraws_rows = settled.get("bootstrap", 0) > 0  # which takes far more sums than there are rows
        options = _for_workers(settled)
        self._call = dataclasses.replace(self._call, options=options, round=0 if redraws_rows else 1)
        evaluator = self._call.evaluator(_on_the_cpu(settled))
        evaluator._expect(self._rows)
        on_gpu = self.add_to(evaluator)
        if evaluator._engine.needs_second_round():
            evaluator._engine.enter(2)
            self._call = dataclasses.replace(self._call, round=2)
            sums = self._pass(self._all_columns(), functools.partial(_read_sums, evaluator.__getstate__()), _add_sums)
            evaluator._engine.take_sums(_add_sums(self._call, sums, options))
        report: TaskReport = evaluator.compute()
        if on_gpu:
            report._document["run"]["backend"] = "cuda"
        return report
