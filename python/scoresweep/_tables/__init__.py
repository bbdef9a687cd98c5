"""What `data` may be. Each kind of table is a subclass of `Table`, and a row of `_KINDS`."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ._engines import DaskFrame, RayDataset, SparkFrame
from ._engines import EngineTable as EngineTable
from ._engines import Frames as Frames
from ._engines import Grant as Grant
from ._engines import Partition as Partition
from ._files import Files as Files
from ._files import FileTable
from ._files import find_files as find_files
from ._files import is_path as is_path
from ._frames import ArrowDataset, ArrowStream, Columns, DuckDBRelation, Frame, LazyFrame
from ._named import read_slicer as read_slicer
from ._own_files import OwnFiles as OwnFiles
from ._own_files import names_no_table as names_no_table
from ._table import Request as Request
from ._table import Scan as Scan
from ._table import Table as Table

# The first that takes the data reads it. Most tables are also Arrow streams, but of all their columns.
_KINDS: list[type[Table]] = [
    FileTable,
    Frame,
    Columns,
    LazyFrame,
    DuckDBRelation,
    ArrowDataset,
    SparkFrame,
    DaskFrame,
    RayDataset,
    Partition,
    ArrowStream,
]


def table_of(data: object, options: Mapping[str, Any]) -> Table:
    """`options` are the evaluator's."""
    for kind in _KINDS:
        if kind.takes(data):
            return kind(data, options)
    raise TypeError(
        f"`data` cannot be a {type(data).__name__}: give paths, a pandas or Polars frame, a DuckDB relation, a table "
        "of Spark, Dask or Ray, an Arrow stream, or a mapping from names to arrays"
    )
