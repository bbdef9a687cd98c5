"""Spark, through DataFrames alone, since Spark Connect has no RDDs."""

from __future__ import annotations

import itertools
import os
import pickle
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from ..._reading import is_from
from ._engine import FAN_IN, EngineTable, Frames, Grant, Map, Merge, Result

# A result is a pickle, in as many rows as it takes. Its place is the number of its first partition.
_RESULTS = "place long, piece int, bytes binary"
_PIECE_BYTES = 1 << 24
_LEVELS = 3  # a DataFrame does not tell how many partitions it has

Piece = tuple[int, bytes]


def _grant() -> Grant:
    from pyspark import TaskContext

    task = TaskContext.get()
    gpus = task.resources().get("gpu")
    mebibytes = int(os.environ.get("PYSPARK_EXECUTOR_MEMORY_MB", 0))  # this worker's part of the executor's
    return Grant(task.cpus(), (mebibytes << 20) // 4 or None, [int(gpu) for gpu in gpus.addresses] if gpus else ())


def _batches_of(place: int, pickled: bytes) -> Iterator[Any]:
    import pyarrow

    schema = pyarrow.schema([("place", "int64"), ("piece", "int32"), ("bytes", "binary")])
    for piece, start in enumerate(range(0, len(pickled), _PIECE_BYTES)):
        yield pyarrow.record_batch([[place], [piece], [pickled[start : start + _PIECE_BYTES]]], schema=schema)


def _pickles_in(pieces: Iterable[Piece]) -> Iterator[Piece]:
    for place, own in itertools.groupby(pieces, lambda piece: piece[0]):
        yield place, b"".join(piece[1] for piece in own)


def _merged(results: Any, span: int, merge: Merge[Result]) -> Any:
    """One level of the tree, after which each result covers `span` partitions."""

    def task(batches: Iterator[Any]) -> Iterator[Any]:
        pieces = ((row["place"], row["bytes"]) for batch in batches for row in batch.to_pylist())
        for number, group in itertools.groupby(_pickles_in(pieces), lambda result: result[0] // span):
            pickles = (pickled for _, pickled in group)
            first = list(itertools.islice(pickles, 2))
            if len(first) > 1:
                first = [pickle.dumps(merge(map(pickle.loads, itertools.chain(first, pickles)), _grant()))]
            yield from _batches_of(number * span, first[0])

    together = results.repartition(results.place - results.place % span)
    return together.sortWithinPartitions("place", "piece").mapInArrow(task, _RESULTS)


class SparkFrame(EngineTable):
    def __init__(self, data: Any, options: Mapping[str, Any]) -> None:
        super().__init__(data.to_spark() if is_from("pyspark.pandas", data, "DataFrame") else data, options)
        self.names = self.data.columns

    @staticmethod
    def takes(data: object) -> bool:
        libraries = ("pyspark.sql", "pyspark.sql.connect.dataframe", "pyspark.pandas")
        return any(is_from(library, data, "DataFrame") for library in libraries)

    def _select(self, names: list[str]) -> Any:
        """Under their numbers, since `mapInArrow` takes a dot in a name for a field's."""
        columns: list[Any] = []
        for name in names:
            column = self.data["`{}`".format(name.replace("`", "``"))]
            if self.data.schema[name].dataType.simpleString() == "vector":  # as Spark's own models give their scores
                from pyspark.ml.functions import vector_to_array

                column = vector_to_array(column)
            columns.append(column.alias(str(len(columns))))
        return self.data.select(columns)

    def reduce(self, names: list[str], map_: Map[Result], merge: Merge[Result]) -> list[Result]:
        def task(batches: Iterator[Any]) -> Iterator[Any]:  # Spark broadcasts a function that is large
            from pyspark import TaskContext

            result = map_((batch.rename_columns(names) for batch in batches), _grant())
            return _batches_of(TaskContext.get().partitionId(), pickle.dumps(result))

        results = self._select(names).mapInArrow(task, _RESULTS)
        for level in range(1, _LEVELS + 1):
            results = _merged(results, FAN_IN**level, merge)
        rows = sorted(results.collect(), key=lambda row: (row.place, row.piece))
        return [pickle.loads(pickled) for _, pickled in _pickles_in((row.place, row.bytes) for row in rows)]

    def frames(self, names: list[str]) -> Frames:
        return [self._select(names).toArrow().rename_columns(names)]
