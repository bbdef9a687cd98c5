"""torchmetrics' contract, met by an evaluator in place of tensor states."""

from __future__ import annotations

import copy
import functools
from collections.abc import Callable, Mapping
from typing import Any, Generic, TypeVar

import torch
from torchmetrics import Metric
from torchmetrics.utilities import rank_zero_warn
from torchmetrics.utilities.exceptions import TorchMetricsUserError

from .._errors import InputError
from .._evaluator import Evaluator, TaskReport
from .._options import reusable
from ._flat import Flat
from ._ranks import Ranks, bytes_of, tensor_of

Result = TypeVar("Result")
State = dict[str, Any]  # an evaluator, as it is pickled

_METRIC_KEYWORDS = {
    "compute_on_cpu",
    "compute_with_cache",
    "dist_sync_fn",
    "dist_sync_on_step",
    "distributed_available_fn",
    "process_group",
    "sync_on_compute",
}
_KEY = "summary"  # in `metric_state` and `state_dict`
_TOO_FEW_ROWS = ("no_rows", "unclear_positive")  # the codes of errors that other batches may cure


def _state_of(summary: torch.Tensor) -> State:
    return {"summary": bytes_of(summary), "headings": {}, "warnings": []}


class EvaluatorMetric(Metric, Generic[TaskReport]):
    """It registers no state with `add_state`, and so a `MetricCollection` never finds it equal to another metric.

    Each method of `Metric` that would walk those states is therefore replaced here.
    """

    is_differentiable = False
    full_state_update = False

    _evaluator_type: type[Evaluator[TaskReport]]
    _is_synced: bool

    def __init__(self, options: Mapping[str, Any]) -> None:
        super().__init__(**{name: value for name, value in options.items() if name in _METRIC_KEYWORDS})
        self._options = reusable({name: value for name, value in options.items() if name not in _METRIC_KEYWORDS})
        self._made(on_host=True)  # which refuses bad options
        self._persistent[_KEY] = False
        self._evaluator: Evaluator[TaskReport] | None = None  # made with the first rows, where they lie
        self._unsynced: Evaluator[TaskReport] | None = None  # this rank's, between `sync` and `unsync`
        self._updates_received = 0
        self._flat: Flat | None = None  # the cache, in place of `_computed`, which `to` would cast
        self._is_one_batch = False

    def _made(self, on_host: bool | None = None) -> Evaluator[TaskReport]:
        """An empty evaluator. Unless the options say where, it is with the rows, or else with the metric."""
        on_host = self.device.type != "cuda" if on_host is None else on_host
        takes_cpu = (on_host or self.compute_on_cpu) and "devices" not in self._options
        return self._evaluator_type._made({"backend": "cpu" if takes_cpu else "auto", **self._options})

    def _own(self) -> Evaluator[TaskReport]:
        """This rank's rows, to read."""
        if self._updates_received != self._update_count:
            raise TorchMetricsUserError(
                f"this {type(self).__name__} was to take its state from another metric, which it cannot\n"
                "Leave it out of `compute_groups`, and of wrappers that copy states, such as `Running`."
            )
        return self._evaluator or self._made(on_host=True)

    def _changed(self, on_host: bool | None = None) -> Evaluator[TaskReport]:
        """This rank's rows, to add to."""
        if self._is_synced:
            raise TorchMetricsUserError("rows that are added to a synced metric would be lost\nCall unsync() first.")
        self._flat = None
        self._evaluator = self._evaluator or self._made(on_host)
        return self._evaluator

    def _evaluator_for(self, preds: object) -> Any:
        return self._changed(on_host=isinstance(preds, torch.Tensor) and not preds.is_cuda)

    def _merged(self, states: list[State], name: str = "a rank's summary") -> Evaluator[TaskReport]:
        evaluator = self._made()
        for state in states:
            evaluator._merge_state(state, name)
        return evaluator

    def _ranks(
        self,
        wanted: bool,
        gather: Callable[..., Any] | None = None,
        group: object = None,
        is_distributed: Callable[[], bool] | None = None,
    ) -> Ranks | None:
        """None if this process is to work alone."""
        if not wanted or self._is_synced or not (is_distributed or self.distributed_available_fn)():
            return None
        ranks = Ranks(group or self.process_group, gather or self.dist_sync_fn, self.device)
        return ranks if ranks.gather is not None or torch.distributed.get_world_size(ranks.group) > 1 else None

    def _of_all_rows(self, read: Callable[[Evaluator[TaskReport]], Result], ranks: Ranks | None) -> Result:
        if ranks is None:
            return read(self._own())
        return ranks.reduce(
            own=lambda: self._own().__getstate__(),
            merge=lambda states: self._merged(states).__getstate__(),
            finish=lambda states: read(self._merged(states)),
        )

    @torch.compiler.disable
    def compute(self) -> dict[str, torch.Tensor]:
        """The flat report of all ranks' rows, as float64 scalars. Every rank must call it."""
        ranks = self._ranks(self._to_sync)
        # A rank that has had no rows since the last call cannot know whether the others have.
        if ranks is not None and any(ranks.each(lambda: self._flat is None)):
            self._flat = None
        if (flat := self._flat) is None:
            flatten = Flat.of_batch if self._is_one_batch else Flat.of_test_set
            flat = self._of_all_rows(lambda evaluator: flatten(evaluator.compute()), ranks)
            self._flat = flat if self.compute_with_cache else None
            for warning in flat.warnings:
                rank_zero_warn(warning)
        return flat.on(self.device)

    def report(self) -> TaskReport:
        """The whole report of all ranks' rows, with its curves, gates and page. Every rank must call it."""
        return self._of_all_rows(Evaluator.compute, self._ranks(self._to_sync))

    @torch.compiler.disable
    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Does `update`, and returns the figures of this batch alone: none, if it has no rows that count."""
        batch = copy.copy(self)
        batch.reset()
        batch._to_sync, batch._is_one_batch = self.dist_sync_on_step, True

        def update_both() -> None:
            self.update(*args, **kwargs)
            batch.update(*args, **kwargs)

        if (ranks := self._ranks(self.dist_sync_on_step)) is None:
            update_both()
        else:
            ranks.each(update_both)
        try:
            self._forward_cache = batch.compute()
        except InputError as error:
            if error.code not in _TOO_FEW_ROWS:
                raise
            self._forward_cache = Flat({}).on(self.device)
        finally:
            batch.reset()  # a metric refers to itself, so its rows would wait for the garbage collector
        return self._forward_cache

    def reset(self) -> None:
        """Forgets all rows and keeps the options."""
        super().reset()
        self._evaluator = self._unsynced = self._flat = None
        self._updates_received = 0

    def sync(
        self,
        dist_sync_fn: Callable[..., Any] | None = None,
        process_group: object = None,
        should_sync: bool = True,
        distributed_available: Callable[[], bool] | None = None,
    ) -> None:
        """Gives every rank all the rows until `unsync`, as for a checkpoint. `compute` does not need it."""
        if self._is_synced and should_sync:
            raise TorchMetricsUserError("The Metric has already been synced.")
        if not should_sync or not (distributed_available or self.distributed_available_fn)():
            return
        whole = self._evaluator
        if (ranks := self._ranks(True, dist_sync_fn, process_group, distributed_available)) is not None:
            state = self._of_all_rows(Evaluator.__getstate__, ranks)
            whole = self._made()
            ranks.each(functools.partial(whole._merge_state, state, "the ranks' summary"))
        self._evaluator, self._unsynced = whole, self._evaluator
        self._is_synced, self._flat = True, None

    def unsync(self, should_unsync: bool = True) -> None:
        """Goes back to this rank's rows."""
        if not should_unsync:
            return
        if not self._is_synced:
            raise TorchMetricsUserError("The Metric has already been un-synced.")
        self._evaluator, self._unsynced = self._unsynced, None
        self._is_synced, self._flat = False, None

    @property
    def metric_state(self) -> dict[str, torch.Tensor]:
        """The bytes of a summary of this rank's rows."""
        return {_KEY: tensor_of(self._own().__getstate__()["summary"])}

    def merge_state(self, incoming_state: Mapping[str, Any] | Metric) -> None:
        """Adds the rows of another metric of this task, or of its `metric_state`."""
        if isinstance(incoming_state, EvaluatorMetric) and incoming_state._evaluator_type is self._evaluator_type:
            self._changed().merge(incoming_state._own())
        elif isinstance(incoming_state, Mapping) and _KEY in incoming_state:
            self._changed()._merge_state(_state_of(incoming_state[_KEY]), "the state")
        else:
            raise ValueError(
                f"cannot merge this {type(incoming_state).__name__} into a {type(self).__name__}\n"
                "Give a metric of the same task, or its `metric_state`."
            )

    def add_state(self, name: str, *_args: Any, **_kwargs: Any) -> None:
        raise TorchMetricsUserError(f"the state {name!r} would not be synced\nKeep it in a metric of its own.")

    def _save_to_state_dict(self, destination: dict[str, Any], prefix: str, keep_vars: bool) -> None:
        super()._save_to_state_dict(destination, prefix, keep_vars)
        if self._persistent[_KEY]:
            destination[prefix + _KEY] = self.metric_state[_KEY]

    def _load_from_state_dict(self, state_dict: dict[str, Any], prefix: str, *args: Any) -> None:
        if (key := prefix + _KEY) in state_dict:
            loaded = self._merged([_state_of(state_dict.pop(key))], f"the state {key!r}")
            self.reset()
            self._evaluator = loaded
        super()._load_from_state_dict(state_dict, prefix, *args)

    def _wrap_update(self, update: Callable[..., None]) -> Any:
        """A compute group sets its members' `_update_count` without updating them, which `_own` notices."""

        @functools.wraps(update)
        @torch.compiler.disable
        def counted(*args: Any, **kwargs: Any) -> None:
            self._updates_received += 1
            update(*args, **kwargs)

        return super()._wrap_update(counted)

    def _wrap_compute(self, compute: Callable[[], Any]) -> Any:
        """`Metric` would give every rank all the rows first, and trust each rank's cache alone."""
        return compute
