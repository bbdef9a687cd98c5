"""What the evaluators of all tasks share."""

from __future__ import annotations

import contextlib
import math
import operator
import os
import weakref
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._batch import NO_MODELS, OF_IMAGES, Batch, Models
from ._classes import names_by_number, with_names
from ._errors import InputError, input_error
from ._images import find_images
from ._options import PAIRING, maps_classes, plain, reusable
from ._partitions import Job
from ._reports import Report
from ._review import KEYWORDS, Review
from ._rows import By, Rows
from ._summaries import path_of
from ._tables import EngineTable
from ._turns import Turns

if TYPE_CHECKING:
    from typing_extensions import Self

TaskReport = TypeVar("TaskReport", bound=Report)
Path = str | os.PathLike[str]

_CURVE_POINTS = 1000
_PICKLE_VERSION = 1
_OWN_OPTIONS = {"curve_points", *KEYWORDS, *PAIRING}  # those that the engine is not given


def _count_of(value: object) -> int:
    """0 for a bad option, which is left for the engine to refuse."""
    return value if isinstance(value, int) and 0 <= value < 2**31 else 0


def _is_small(cells: float, options: Mapping[str, Any]) -> bool:
    """Whether the CPU would be done before a GPU had started."""
    return _native.cpu_is_sooner(cells, _count_of(options.get("threads")), _count_of(options.get("bootstrap")))


class Evaluator(Generic[TaskReport]):
    """Holds a test set that arrives in batches. Calls from several threads take turns. It is pickled as its summary."""

    _native_type: ClassVar[type[_native.Evaluator]]
    _report_type: type[TaskReport]
    _task: ClassVar[str]

    def _start(self, options: Mapping[str, Any], summary: bytes = b"") -> None:
        self._options = plain(options)
        points = self._options.get("curve_points", _CURVE_POINTS)
        self._curve_points = None if points is None else operator.index(points)
        if self._curve_points and self._curve_points < 2:
            raise input_error("curve_points must be at least 2, or 0 for no curves, or None for all", "curve_points")
        self._turn = Turns()
        self._class_names = names_by_number(options["classes"]) if maps_classes(options) else {}
        self._warnings: list[str] = []
        self._reports: set[weakref.ref[Report]] = set()  # those that may yet trace their curves
        self._empty = True
        self._torn = False
        self._headings: dict[str, list[str]] = {}
        self._rows_given = 0
        self._review = Review(self._options)
        # The engine refuses `absent_mask` for the other tasks.
        own = _OWN_OPTIONS if self._task in ("binary", "compare") else _OWN_OPTIONS - {"absent_mask"}
        native = {name: value for name, value in self._options.items() if name not in own}
        if "buckets" in native and not summary:  # these stand in for `by` until the first rows settle it
            native.setdefault("by", list({_native.bucketing_of(text)[0] for text in native["buckets"]}))
        self._engine = self._native_type(native, summary)

    @classmethod
    def _made(cls, options: Mapping[str, Any]) -> Self:
        evaluator = cls.__new__(cls)
        evaluator._start(options)
        return evaluator

    @classmethod
    def _evaluate(
        cls,
        options: Mapping[str, Any],
        data: object,
        by: By | None,
        arrays: Mapping[str, Any],
        models: Models = NO_MODELS,
        class_axis: int | None = None,
    ) -> TaskReport:
        """The report of a single call, which must not keep its rows on a GPU."""
        settled = reusable(options)
        rows = Rows({**settled, "task": cls._task}, data, by, arrays, models, class_axis)
        job = None if rows.engine is None else Job(cls, settled, rows.engine, rows)
        if buckets := settled.get("buckets"):  # a fault in the other options must be found before any pass
            fixed = [text for text in buckets if _native.bucketing_of(text)[1] == 0]
            cls._made({**settled, "buckets": fixed})._expect(rows)
            for text in set(buckets).difference(fixed):
                rows.require_bucketed(text)
            settled["buckets"] = [(job or rows).with_edges(text) for text in buckets]
        if job is not None:
            return job.report(settled)
        evaluator = cls._made(cls._for(rows, settled))
        evaluator._take(rows)
        try:
            report = evaluator.compute()
        except InputError as error:
            raise rows.explained(error) from None
        if evaluator._engine.gpu() >= 0:
            report._traced()
        return report

    @classmethod
    def _for(cls, rows: Rows, options: Mapping[str, Any]) -> dict[str, Any]:
        """The options for these rows alone, which never touch another GPU than theirs."""
        hints: dict[str, Any] = {}
        if (batch := rows.only_batch) is not None:
            hints["expected_rows"], cells = cls._expected_rows(batch), float(batch.cells())
            if (device := batch.device()) is not None and options.get("backend") != "cpu":
                hints["devices"] = [device]
        elif rows.scan is not None:
            hints["expected_rows"], cells = rows.scan.rows, rows.scan.cells
        options = {**hints, **options}
        if options.get("backend", "auto") == "auto" and options.get("devices") is None and _is_small(cells, options):
            options["backend"] = "cpu"
        return options

    def _rows(
        self,
        data: object,
        by: By | None,
        arrays: Mapping[str, Any],
        models: Models = NO_MODELS,
        class_axis: int | None = None,
    ) -> Rows:
        return Rows({**self._options, "task": self._task}, data, by, arrays, models, class_axis)

    def _expect(self, rows: Rows) -> None:
        self._review.expect(lambda: self._engine.outline(rows.by))

    def _take(self, rows: Rows) -> Self:
        """Adds one call's rows."""
        with self._turn:
            before = self._rows_given
            try:
                self._intact()
                if self._empty:
                    self._expect(rows)
                return self._take_batches(rows) if rows.engine is None else self._take_partitions(rows.engine, rows)
            except InputError as error:
                raise rows.explained(error, before) from None

    def _take_batches(self, rows: Rows) -> Self:
        before = self._rows_given
        try:
            for batch in rows:
                self._add_rows(batch, rows.class_axis)
                if rows.scan is not None and rows.scan.will_forget_rows():
                    self._engine.synchronize()
            if rows.scan is not None:
                self._engine.synchronize()  # a GPU finds bad rows late, and only the table can place them
                self._engine.add_filtered(rows.scan.rows_filtered())
                self._note(list(rows.scan.warnings))
        except BaseException:
            self._torn = self._torn or self._rows_given > before
            raise
        return self

    def _take_partitions(self, table: EngineTable, rows: Rows) -> Self:
        classes = self._class_names or self._engine.names().get("classes")
        options = {name: value for name, value in self._options.items() if name != "devices"}
        Job(type(self), {**options, **({"classes": classes} if classes else {})}, table, rows).add_to(self)
        return self

    def _add_rows(self, batch: Batch, class_axis: int | None) -> None:
        """Fits a batch to the task, and adds it."""
        raise NotImplementedError

    @staticmethod
    def _expected_rows(batch: Batch) -> int:
        of_rows = batch.columns.keys() - batch.fields_of(*OF_IMAGES, "where")
        return min([math.prod(batch.columns[field].shape) for field in of_rows], default=0)

    def _intact(self) -> _native.Evaluator:
        if self._torn:
            raise RuntimeError("this evaluator was stopped partway through a batch\nCall reset().")
        return self._engine

    @contextlib.contextmanager
    def _change(self, proposed: Mapping[str, Any]) -> Iterator[_native.Evaluator]:
        """The first rows settle the options in `proposed` that the user left open. Earlier reports get their curves."""
        with self._turn:
            before = self._intact()
            self._release_reports()
            was_empty, self._empty = self._empty, False
            try:
                if was_empty:
                    current = {**before.names(), "devices": [before.gpu()]}
                    changes = {k: v for k, v in proposed.items() if k not in self._options and v != current.get(k)}
                    if changes:
                        self._engine = before.rebuilt(changes)
                        self._engine.add_filtered(before.rows_filtered())
                yield self._engine
            except InputError:
                with contextlib.suppress(InputError):  # which an engine that has failed partway raises again
                    if was_empty and self._engine.is_empty():
                        self._engine, self._empty = before, True
                raise

    def _release_reports(self) -> None:
        for reference in list(self._reports):
            if (report := reference()) is not None:
                try:
                    report._traced()
                except RuntimeError:  # the evaluator has failed since, which must not stop a reset
                    report._source = None
        self._reports.clear()

    def _add(self, batch: Batch, **proposed: Any) -> None:
        find_images(batch, "aupro" in self._options)
        if (rows := batch.count_rows()) == 0:
            return
        device = batch.device()
        if device is not None and self._engine.gpu() >= 0:
            proposed["devices"] = [device]
        for field in batch.fields_of("labels", "predicted", "label_lists") if self._class_names else ():
            if field not in batch.class_axes:
                batch.columns[field] = with_names(batch.columns[field], self._class_names)
        with self._change({**proposed, "by": batch.slicings, "crosses": batch.crosses}) as engine:
            self._give(batch, engine, device)
            self._rows_given += rows
            self._note(batch.warnings)

    def _note(self, warnings: list[str]) -> None:
        if warnings:
            self._warnings = list(dict.fromkeys(self._warnings + warnings))

    def _give(self, batch: Batch, engine: _native.Evaluator, device: int | None) -> None:
        engine.start(-1 if device is None else device)
        if device is not None and engine.gpu() not in (-1, device):
            raise input_error(
                f"the arrays are on GPU {device}, but the evaluator is on GPU {engine.gpu()}\n"
                f"Make it with devices={device}, or keep an evaluator on each GPU and merge them."
            )
        names = engine.names()
        batch.order_by(names["by"], names["crosses"])
        self._arrange(batch, names)
        for field in batch.class_axes:
            self._require_same_headings(field, list(batch.columns[field].headings))
        given = 0
        try:
            for piece in batch.pieces():
                batch.give(piece, engine)
                given += 1
        except BaseException as error:
            # The engine itself remembers a fault in the first piece, and can tell one that changed nothing.
            self._torn = self._torn or given > 0 or not isinstance(error, Exception)
            raise

    def _require_same_headings(self, field: str, headings: list[str]) -> None:
        if headings and headings != self._headings.setdefault(field, headings):
            raise input_error(
                f"{field} has the columns {headings}, but earlier batches have {self._headings[field]}\n"
                "Give every batch the same columns, in one order.",
                field,
            )

    def _arrange(self, batch: Batch, names: dict[str, list[str]]) -> None:
        """Fits a batch to the classes or models that earlier ones settled."""

    def _merge(self, other: Self) -> None:
        if not isinstance(other, type(self)) and not isinstance(self, type(other)):
            raise TypeError(f"cannot merge a {type(other).__name__} into a {type(self).__name__}")
        first, second = sorted((self, other), key=id)  # one order of turns, so no deadlock
        with first._turn, second._turn:
            theirs = other._intact()
            if other._empty:
                self._intact().add_filtered(theirs.rows_filtered() if "where" in other._options else 0)
                return
            with self._change(theirs.names()) as engine:
                engine.merge(theirs)
            self._headings = {**other._headings, **self._headings}
            self._note(other._warnings)

    def compute(self) -> TaskReport:
        """The report on all rows so far. More may be added afterwards."""
        with self._turn:
            engine = self._intact()
            document = engine.compute()
            document["warnings"][:0] = self._warnings
            document = self._review.finished(document)
            source = engine if engine.has_curves() else None
            report = self._report_type(document, source, self._curve_points, self._turn)
            self._reports.add(weakref.ref(report, self._reports.discard))
        return report

    def reset(self) -> None:
        """Forgets all rows and keeps the options."""
        with self._turn:
            self._release_reports()
            self._engine.reset()
            self._empty, self._torn, self._rows_given = True, False, 0
            self._headings.clear()
            self._warnings.clear()

    def merge(self, other: Self | Path) -> Self:
        """Adds the rows of another evaluator, which keeps them too, or of a summary file. Returns this evaluator."""
        if isinstance(other, (str, os.PathLike)):
            path = os.fsencode(other)
            saved = self._native_type({"backend": "cpu"}, path).names() if self._empty else {}
            with self._change(saved) as engine:
                engine.merge_file(path)
                self._empty = engine.is_empty()
        else:
            self._merge(other)
        return self

    def save(self, path: Path) -> None:
        """Writes a summary, which `load` and `scoresweep merge` read. The file appears whole or not at all."""
        with self._turn:
            self._intact().save(os.fsencode(path))

    @classmethod
    def load(cls, path: Path, **options: Any) -> Self:
        """An evaluator with a summary's rows and the options that shaped them. `options` add to those."""
        evaluator = cls.__new__(cls)
        evaluator._load(os.fsencode(path), options)
        return evaluator

    def _load(self, path: bytes, options: Mapping[str, Any]) -> None:
        self._start(options, path)
        self._options.update(self._engine.reading_options())
        self._engine.merge_file(path)
        self._empty = self._engine.is_empty()

    def __getstate__(self) -> dict[str, Any]:
        # Where it is unpickled there may be other GPUs, or none, and other disks.
        local = ("devices", "scratch", "expected_rows", *["backend"] * (self._options.get("backend") == "cuda"))
        options = {name: value for name, value in self._options.items() if name not in local}
        with self._turn:
            summary = self._intact().to_bytes()
            own = {"headings": dict(self._headings), "class_names": self._class_names, "warnings": list(self._warnings)}
        return {"version": _PICKLE_VERSION, "options": options, "summary": summary, **own}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] != _PICKLE_VERSION:
            raise InputError(f"this pickle has version {state['version']}\nUse a newer scoresweep.")
        with path_of(state["summary"], "the pickle") as path:
            self._load(path, state["options"])
        self._headings = state.get("headings", {})
        self._class_names = state.get("class_names", {})
        self._warnings = state.get("warnings", [])

    def _merge_state(self, state: Mapping[str, Any], name: str) -> None:
        """Merges an evaluator that is still as `__getstate__` gave it. Errors call it by `name`."""
        with self._turn, path_of(state["summary"], name) as path:
            self.merge(os.fsdecode(path))
            self._headings = {**state["headings"], **self._headings}
            self._note(state["warnings"])


class GroupingEvaluator(Evaluator[TaskReport]):
    """An evaluator that has figures for each group."""

    def group_table(self) -> dict[str, NDArray[Any]]:
        """Each group's figures, as the columns of `--group-table`. `pandas.DataFrame` takes the result."""
        with self._turn:
            table = self._intact().group_table(True)
        return {**table, "group": np.array(table["group"], object)}
