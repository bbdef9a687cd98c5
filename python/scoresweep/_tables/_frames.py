"""Other libraries' tables."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from .. import _native
from .._arrow import ArrowColumn
from .._reading import is_from
from ._named import NamedTable


class Columns(NamedTable):
    """A mapping from names to arrays."""

    in_memory = holds_arrays = True

    def __init__(self, data: Any, options: Mapping[str, Any]) -> None:
        super().__init__({str(name): column for name, column in data.items()}, options)
        self.names = list(map(str, data))

    @staticmethod
    def takes(data: object) -> bool:
        return isinstance(data, Mapping)

    def pieces(self, names: list[str], most_rows: int) -> Iterator[Sequence[Any]]:
        yield [self.data[name] for name in names]


class Frame(NamedTable):
    """A pandas or Polars frame, or a pyarrow table."""

    in_memory = True

    def __init__(self, data: Any, options: Mapping[str, Any]) -> None:
        super().__init__(data, options)
        self._keys = list(data.schema.names if is_from("pyarrow", data, "Table", "RecordBatch") else data.columns)
        self.names = list(map(str, self._keys))
        self.rows = len(data)

    @staticmethod
    def takes(data: object) -> bool:
        is_frame = is_from("pandas", data, "DataFrame") or is_from("polars", data, "DataFrame")
        return is_frame or is_from("pyarrow", data, "Table", "RecordBatch")

    def column(self, name: str) -> Any:
        return self.data[self._keys[self.names.index(name)]]

    def pieces(self, names: list[str], most_rows: int) -> Iterator[Sequence[Any]]:
        columns = [getattr(column, "iloc", column) for column in map(self.column, names)]
        for start in range(0, len(self.data) or 1, most_rows):
            yield [column[start : start + most_rows] for column in columns]

    def may_have_nulls(self, name: str) -> bool:
        column = self.column(name)
        nulls = column.hasnans if hasattr(column, "iloc") else column.null_count
        return bool(nulls() if callable(nulls) else nulls)


class LazyFrame(NamedTable):
    """A query of Polars'."""

    def __init__(self, data: Any, options: Mapping[str, Any]) -> None:
        super().__init__(data, options)
        self.names = data.collect_schema().names()

    @staticmethod
    def takes(data: object) -> bool:
        return is_from("polars", data, "LazyFrame")

    def pieces(self, names: list[str], most_rows: int) -> Iterator[Sequence[Any]]:
        query = self.data.select(names)
        streams = hasattr(query, "collect_batches")  # since Polars 1.34
        for frame in query.collect_batches(chunk_size=most_rows) if streams else query.collect().iter_slices(most_rows):
            yield frame.get_columns()


def _pieces_of(stream: _native.ArrowStream, names: list[str], most_rows: int) -> Iterator[Sequence[ArrowColumn]]:
    all_names = stream.names()
    places = [all_names.index(name) for name in names]
    while (batch := stream.next()) is not None:
        for start in range(0, batch["length"], most_rows):
            yield [ArrowColumn(batch, place, start, min(most_rows, batch["length"] - start)) for place in places]


class DuckDBRelation(NamedTable):
    def __init__(self, data: Any, options: Mapping[str, Any]) -> None:
        super().__init__(data, options)
        self.names = data.columns

    @staticmethod
    def takes(data: object) -> bool:
        return is_from("duckdb", data, "DuckDBPyRelation")

    def pieces(self, names: list[str], most_rows: int) -> Iterator[Sequence[Any]]:
        query = self.data.project(", ".join('"{}"'.format(name.replace('"', '""')) for name in names))
        return _pieces_of(_native.ArrowStream(query.__arrow_c_stream__()), names, most_rows)


class ArrowDataset(NamedTable):
    """A dataset of pyarrow's, which may lie in a cloud's storage."""

    def __init__(self, data: Any, options: Mapping[str, Any]) -> None:
        super().__init__(data, options)
        self.names = data.schema.names

    @staticmethod
    def takes(data: object) -> bool:
        return is_from("pyarrow.dataset", data, "Dataset")

    def pieces(self, names: list[str], most_rows: int) -> Iterator[Sequence[Any]]:
        return (batch.columns for batch in self.data.to_batches(columns=names, batch_size=most_rows))


class ArrowStream(NamedTable):
    """Anything else that speaks Arrow's C stream interface. It is asked for its rows only once."""

    def __init__(self, data: Any, options: Mapping[str, Any]) -> None:
        super().__init__(_native.ArrowStream(data.__arrow_c_stream__()), options)
        self.names = self.data.names()

    @staticmethod
    def takes(data: object) -> bool:
        return hasattr(type(data), "__arrow_c_stream__")

    def pieces(self, names: list[str], most_rows: int) -> Iterator[Sequence[Any]]:
        return _pieces_of(self.data, names, most_rows)

    def can_rescan(self) -> bool:
        return False
