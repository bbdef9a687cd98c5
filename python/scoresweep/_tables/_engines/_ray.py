"""Ray Data."""

from __future__ import annotations

import pickle
from collections.abc import Mapping
from typing import Any

from ..._reading import is_from
from ._engine import EngineTable, Frames, Grant, Map, Merge, Result, in_a_tree

_GPU_BATCH_ROWS = 1 << 24  # Ray gives no GPU to a task that takes whole blocks


def _grant() -> Grant:
    import ray

    assigned = ray.get_runtime_context().get_assigned_resources()
    gpus = range(len(ray.get_gpu_ids()))  # Ray hides the others
    return Grant(max(int(assigned.get("CPU", 1)), 1), int(assigned.get("memory", 0)) or None, list(gpus))


def _block_of(result: Any) -> Any:
    import pyarrow

    return pyarrow.table({"result": pyarrow.array([pickle.dumps(result)], pyarrow.large_binary())})


def _results_in(*blocks: Any) -> Any:
    return (pickle.loads(cell.as_buffer()) for block in blocks if len(block) > 0 for cell in block["result"])


def scoresweep_partition(block: Any, shared: list[Any]) -> Any:
    import ray

    return _block_of(ray.get(shared[0])([block], _grant()))


def scoresweep_merge(merge: Merge[Result], *blocks: Any) -> Any:
    return _block_of(merge(_results_in(*blocks), _grant()))


class RayDataset(EngineTable):
    def __init__(self, data: Any, options: Mapping[str, Any]) -> None:
        super().__init__(data, options)
        self.names = data.columns() or []

    @staticmethod
    def takes(data: object) -> bool:
        return is_from("ray.data", data, "Dataset")

    def _select(self, names: list[str]) -> Any:
        selected = self.data.select_columns(names)
        selected.context.execution_options.preserve_order = True  # in this dataset's own copy of the context
        return selected

    def reduce(self, names: list[str], map_: Map[Result], merge: Merge[Result]) -> list[Result]:
        import ray

        # Ray gives a task what it asks for, and by default one core.
        wanted = {"num_cpus": self.options["threads"]} if self.options.get("threads") else {}
        on_gpu = {"num_gpus": 1} if self.options.get("backend") == "cuda" else {}
        blocks = self._select(names).map_batches(
            scoresweep_partition,
            fn_args=[[ray.put(map_)]],
            batch_size=_GPU_BATCH_ROWS if on_gpu else None,
            batch_format="pyarrow",
            zero_copy_batch=True,
            **wanted,
            **on_gpu,
        )
        merging = ray.remote(scoresweep_merge).options(**wanted)
        left = in_a_tree(blocks.to_arrow_refs(), lambda some: merging.remote(merge, *some))
        return list(_results_in(*ray.get(list(left))))

    def frames(self, names: list[str]) -> Frames:
        batches: Frames = self._select(names).iter_batches(batch_size=None, batch_format="pyarrow")
        return batches
