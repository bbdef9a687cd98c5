"""One call's rows: its arrays, or the columns of a table that they name."""

from __future__ import annotations

import contextlib
import itertools
import os
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from . import _doubts, _native
from ._batch import NO_MODELS, OF_IMAGES, Batch, Models
from ._errors import InputError, input_error, moved, with_hint
from ._memory import ArrayLike
from ._options import PAIRING
from ._reading import named_columns, read_argument
from ._tables import EngineTable, OwnFiles, Request, Scan, Table, names_no_table, table_of
from ._values import SpelledValues

# An array; or with `data`, the name of a column, or the names of a matrix's columns; or without, a path.
Argument = ArrayLike | str | os.PathLike[str]
# The same, with a value for each row or for each image; or for one image, that value.
RowValues = Argument | float
# Each array to slice by under its name; or with `data`, the columns to slice by, such as "country" or "country,device".
By = Mapping[str, RowValues] | Sequence[str] | str

# An argument, and which of its arrays: a model's name, a slicing column, a condition's number, or None if it has one.
Key = tuple[str, str | None]


class Arguments(NamedTuple):
    """What a call gives beside its table and its options."""

    by: By | None
    arrays: Mapping[str, Any]
    models: Models
    class_axis: int | None


def resources_for_quantiles(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: options[name] for name in ("threads", "memory", "scratch") if name in options}


def are_names(value: object) -> bool:
    """Whether an argument that stands beside `data` names columns."""
    names = [value] if isinstance(value, str) else value
    return isinstance(names, (list, tuple)) and bool(names) and all(isinstance(name, str) for name in names)


def _beside_one_image(given: Mapping[Key, Any]) -> dict[Key, Any]:
    """The single values beside H x W labels, as arrays."""
    if len(getattr(given.get(("labels", None)), "shape", ())) < 2:
        return {}
    return {
        key: [one]
        for key, one in given.items()
        if key[0] in (*OF_IMAGES, "buckets", "where") and isinstance(one, (str, int, float))
    }


def _names_or_arrays(table: Table | None, by: By | None) -> tuple[list[str], list[str], dict[str, Any]]:
    """The names of the slicings, those of them that cross columns, and each column."""
    if by is None:
        return [], [], {}
    if (named := named_columns(by, "by")) is not None:
        return list(named), [], named
    if table is None or not (are_names(by) or by == []):
        raise TypeError("`by` maps a name to each array, as in by={'country': countries}, or names columns of `data`")
    names = [by] if isinstance(by, str) else list(by)
    crosses = [name for name in names if "," in name and not table.has(name)]
    return names, crosses, {column: column for column in _native.columns_of(names, crosses)}


class Rows:
    """Making it finds the columns. Iterating gives the batches, each valid until the next."""

    def __init__(
        self,
        options: Mapping[str, Any],
        data: object,
        by: By | None,
        arrays: Mapping[str, Any],
        models: Models = NO_MODELS,
        class_axis: int | None = None,
    ) -> None:
        self._options = options
        self.arguments = Arguments(by, arrays, models, class_axis)
        self._of_models = models.argument
        self._given: dict[Key, Any] = {(name, None): one for name, one in arrays.items() if one is not None}
        for name, one in models.by_name.items():
            self._given[models.argument, name] = one
        arguments = [(key[0], one) for key, one in self._given.items()]
        if by is not None:
            arguments += [("by", one) for one in (named_columns(by, "by") or {}).values()]
        reading = {**options, "class_axis": class_axis}
        self._table = table = OwnFiles.of(data, reading, arguments) if names_no_table(data) else table_of(data, reading)
        self.engine = table if isinstance(table, EngineTable) else None  # whose workers are to read the rows
        if not isinstance(table, OwnFiles):
            for name in PAIRING.keys() & options.keys():
                problem = (
                    f"`{name}` pairs the files of different arguments\nGive a path for each, and no table as `data`."
                )
                raise input_error(problem, name, code="bad_option", option=name)
        self.class_axis = None if table is not None and table.finds_class_axis else class_axis
        self.by, self._crosses, slicers = _names_or_arrays(table, by)
        self._bucketed = [_native.bucketing_of(text)[0] for text in options.get("buckets", ())]
        for name, one in slicers.items():
            self._given["buckets" if name in self._bucketed else "by", name] = one
        if "where" in options:
            self._given |= self._conditions(slicers)
        if table is None:
            self._given |= _beside_one_image(self._given)
        elif isinstance(table, OwnFiles):
            self._given = {key: table.name_for(key[0], one) for key, one in self._given.items()}
        self._keys, self.scan = self._scan_of(self._given)
        self._by_order: list[str] = []  # which the evaluator sets, through a batch
        self.only_batch: Batch | None = None  # if the rows are all at hand
        if self.scan is None or self._is_whole():
            try:
                self.only_batch = next(self._batches())
            except InputError as error:
                raise self.explained(error) from None

    def _conditions(self, slicers: Mapping[str, Any]) -> dict[Key, Any]:
        """The column of each condition, unless the table applies them."""
        columns: dict[Key, Any] = {}
        if self._table is not None and self._table.filters:
            return columns
        for number, text in enumerate(self._options["where"]):
            name = _native.condition_of(text)[0]
            if self._table is None and name not in slicers:
                raise input_error(
                    f"there is no column {name!r} for `where`\nGive it too, as in data={{{name!r}: ...}}.",
                    "where",
                )
            in_table = self._table is not None and (self._table.has(name) or name not in slicers)
            columns["where", str(number)] = name if in_table else slicers[name]
        return columns

    def _is_whole(self) -> bool:
        """Whether arrays stand beside the table, or in it."""
        return self._table is not None and (self._table.holds_arrays or not all(map(are_names, self._given.values())))

    def _scan_of(self, given: Mapping[Key, Any]) -> tuple[list[Key], Scan | None]:
        """The arguments that name columns, and a pass over those."""
        if self._table is None:
            for (argument, _), value in given.items():
                if isinstance(value, str):
                    raise input_error(
                        f"{argument} must be an array, a list or a pathlib.Path, or name a column of `data`", argument
                    )
            return [], None
        # What the readers take the labels' columns and files for depends on the scores', so those come first.
        keys = [key for key, value in given.items() if are_names(value)]
        keys.sort(key=lambda key: (key[0] != "scores", key[0] != "predicted"))
        if not any(argument in ("labels", "scores", "predicted") for argument, _ in self._given):
            raise input_error("there is nothing to evaluate\nName the columns of `labels` and `scores`.")
        if self._is_whole() and not self._table.in_memory:
            argument = next(key[0] for key, value in self._given.items() if not are_names(value))
            raise TypeError(f"`data` is read in batches, so `{argument}` must name its columns, and not be an array")
        return keys, self._table.scan([Request(key[0], given[key]) for key in keys], self._is_whole())

    @staticmethod
    def _pass(given: Mapping[Key, Any], keys: list[Key], scan: Scan | None) -> Iterator[dict[Key, Any]]:
        if scan is None:
            return iter([dict(given)])
        return ({**given, **dict(zip(keys, columns, strict=True))} for columns in scan)

    def _batches(self) -> Iterator[Batch]:
        return map(self._batch_of, self._pass(self._given, self._keys, self.scan))

    def _batch_of(self, values: Mapping[Key, Any]) -> Batch:
        arrays, by, models, where = {}, {}, {}, []
        for (argument, name), one in values.items():
            if name is None:
                arrays[argument] = one
            elif argument == "where":
                where.append(one)
            elif argument == self._of_models:
                models[name] = one
            else:
                by[name] = one
        batch = Batch(by, Models(self._of_models, models), where, self._bucketed, **arrays)
        batch.slicings, batch.crosses, batch.by_order = self.by, self._crosses, self._by_order
        batch.is_filtered = self._table is not None and self._table.filters
        if self.scan is not None:
            batch.image_shape = self.scan.image_shape()
        if where:
            self._require_order(batch)
        return batch

    def _require_order(self, batch: Batch) -> None:
        for number, text in enumerate(self._options["where"]):
            spelled = any(isinstance(chunk.names, SpelledValues) for chunk in batch.columns[f"where.{number}"].chunks)
            if spelled and _native.condition_of(text)[1]:
                raise input_error(
                    f"{text!r} cannot put its column in order: that holds durations, mixed objects, or integers past "
                    "2^53 beside nulls\nCast the column, or fill in its nulls.",
                    "where",
                )

    def __iter__(self) -> Iterator[Batch]:
        return self._batches() if self.only_batch is None else iter([self.only_batch])

    def columns(self) -> dict[Key, list[str]]:
        """Of an engine's table, those that each argument names."""
        return {key: self.engine.find(Request(key[0], self._given[key])) for key in self._keys} if self.engine else {}

    def require_bucketed(self, bucketing: str) -> None:
        if ("buckets", column := _native.bucketing_of(bucketing)[0]) not in self._given:
            raise input_error(
                f"no slice is by {column!r}, which `buckets` cuts\nAdd it to `by`.", "buckets", -1, "bad_option", "by"
            )

    def with_edges(self, bucketing: str) -> str:
        """A bucketing such as "age=q10" as the edges of these rows, which takes a pass over that column."""
        column, quantiles = _native.bucketing_of(bucketing)
        if quantiles == 0:
            return bucketing
        if self._table is not None and not self._table.can_rescan():
            raise input_error(
                f"{bucketing} reads the column twice, but `data` can be read only once\n"
                f"Give the edges, as in buckets={{{column!r}: [18, 30, 50]}}.",
                "buckets",
                code="bad_option",
                option="buckets",
            )
        return self.quantiles(bucketing).with_edges()

    def quantiles(self, bucketing: str) -> _native.QuantileEdges:
        column = _native.bucketing_of(bucketing)[0]
        given = {key: one for key, one in self._given.items() if key == ("buckets", column) or key[0] == "where"}
        where = [self._options["where"][int(number or 0)] for argument, number in given if argument == "where"]
        edges = _native.QuantileEdges(bucketing, where, resources_for_quantiles(self._options))
        for values in self._pass(given, *self._scan_of(given)):
            batch = Batch(buckets=values.pop(("buckets", column)), where=list(values.values()))
            for piece in batch.pieces() if batch.count_rows() > 0 else ():
                views, _copies = batch.views({field: array.on_host() for field, array in piece.items()}, 0)
                try:
                    edges.add(views)
                except InputError as error:  # whose row is among those that were kept
                    raise moved(error, f"column {column!r}", -1) from None
        return edges

    def explained(self, error: InputError, rows_before: int = 0) -> InputError:
        """An evaluator's error, saying where in the table it is. It had been given `rows_before` other rows."""
        located = self._located(error, rows_before)
        is_swapped = error.field in ("labels", "scores") and self._seem_swapped()
        return with_hint(located, _doubts.SWAPPED) if is_swapped else located

    def _located(self, error: InputError, rows_before: int) -> InputError:
        if self.scan is None or error.row is None or error.row < rows_before or not error._place:
            return error
        argument, _, number = (error.field or "").rstrip("]").partition("[")
        keys = [key for key in self._given if key[0] == argument]
        if argument == "by":
            keys = [("buckets" if name in self._bucketed else "by", name) for name in self._by_order]
        key = keys[int(number or 0)] if int(number or 0) < len(keys) and argument != "where" else None
        return self.scan.located(error, self._keys.index(key) if key in self._keys else None, error.row - rows_before)

    def _seem_swapped(self) -> bool:
        pair = [self._given.get((argument, None)) for argument in ("labels", "scores")]
        if (
            any(one is None for one in pair)
            or self.engine
            or (self._table is not None and not self._table.can_rescan())
        ):
            return False
        given = {("labels", None): pair[0], ("labels", "swapped"): pair[1]}  # as labels, either may be text
        with contextlib.suppress(InputError):
            for values in itertools.islice(self._pass(given, *self._scan_of(given)), 1):
                return _doubts.seem_swapped(*(read_argument(one, "labels") for one in values.values()))
        return False
