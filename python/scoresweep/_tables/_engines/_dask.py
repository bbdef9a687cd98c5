"""Dask, on any of its schedulers."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Mapping
from typing import Any

from ..._reading import is_from
from ._engine import EngineTable, Frames, Grant, Map, Merge, Result, in_a_tree


def _grant() -> Grant:
    """A task has one of its worker's threads. Of that thread's memory, half is left for the partition itself."""
    if (distributed := sys.modules.get("distributed")) is not None:
        with contextlib.suppress(ValueError):  # which says that this is no worker
            worker = distributed.get_worker()
            memory = (worker.memory_manager.memory_limit or 0) // worker.state.nthreads // 2
            has_gpu = "GPU" in worker.state.total_resources or os.environ.get("CUDA_VISIBLE_DEVICES")
            return Grant(1, memory or None, [0] if has_gpu else ())
    return Grant()


def scoresweep_partition(map_: Map[Result], frame: Any) -> Result:
    return map_([frame], _grant())


def scoresweep_merge(merge: Merge[Result], *results: Result) -> Result:
    return merge(results, _grant())


class DaskFrame(EngineTable):
    def __init__(self, data: Any, options: Mapping[str, Any]) -> None:
        super().__init__(data, options)
        self.names = list(map(str, data.columns))

    @staticmethod
    def takes(data: object) -> bool:
        return is_from("dask.dataframe", data, "DataFrame")

    def _select(self, names: list[str]) -> Any:
        return self.data[[self.data.columns[self.names.index(name)] for name in names]]

    def reduce(self, names: list[str], map_: Map[Result], merge: Merge[Result]) -> list[Result]:
        import dask

        mapping, merging = (dask.delayed(one, traverse=False, pure=False) for one in (map_, merge))
        results = [dask.delayed(scoresweep_partition)(mapping, part) for part in self._select(names).to_delayed()]
        return list(dask.compute(*in_a_tree(results, lambda some: dask.delayed(scoresweep_merge)(merging, *some))))

    def frames(self, names: list[str]) -> Frames:
        return [self._select(names).compute()]
