"""Reductions over the ranks of a process group, in which one rank's error is raised on all."""

from __future__ import annotations

import copy
import itertools
import pickle
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

import torch
import torch.distributed

from .._errors import InputError, MachineError

Part = TypeVar("Part")
Result = TypeVar("Result")


def tensor_of(content: bytes) -> torch.Tensor:
    return torch.frombuffer(bytearray(content), dtype=torch.uint8)


def bytes_of(tensor: torch.Tensor) -> bytes:
    return bytes(tensor.cpu().numpy().tobytes())


def _outcome_of(work: Callable[[], object], place: str = "") -> bytes:
    """The pickle of what `work` returns or raises. A rank that raised at once would leave the others waiting."""
    try:
        return pickle.dumps(work())
    except (InputError, MachineError) as error:
        placed = copy.copy(error)
        placed.args = (f"{place}{error}",)
        return pickle.dumps(placed)
    except Exception as error:  # which may not survive pickling
        return pickle.dumps(RuntimeError(f"{place}{type(error).__name__}: {error}"))


def _value_of(outcome: bytes) -> Any:
    value = pickle.loads(outcome)
    if isinstance(value, Exception):
        raise value
    return value


def _joined(lists: Iterable[list[Part]]) -> list[Part]:
    return list(itertools.chain.from_iterable(lists))


@dataclass(frozen=True)
class Ranks:
    """A process group, or None for the world. All its ranks must make the same calls."""

    group: Any
    gather: Callable[..., list[torch.Tensor]] | None  # torchmetrics' `dist_sync_fn`, which replaces the tree
    device: torch.device  # of the tensors that `gather` is given

    def reduce(
        self, own: Callable[[], Part], merge: Callable[[list[Part]], Part], finish: Callable[[list[Part]], Result]
    ) -> Result:
        """`finish` of some parts that hold every rank's `own` once, in the order of the ranks."""
        result: Result
        if self.gather is None:
            result = _value_of(self._through_tree(own, merge, finish))
        else:
            tensors = self.gather(tensor_of(_outcome_of(own)).to(self.device), group=self.group)
            result = finish([_value_of(bytes_of(tensor)) for tensor in tensors])
        return result

    def each(self, work: Callable[[], Part]) -> list[Part]:
        """What `work` returns on each rank, which should be small."""
        return self.reduce(lambda: [work()], _joined, _joined)

    def _through_tree(
        self, own: Callable[[], Part], merge: Callable[[list[Part]], Part], finish: Callable[[list[Part]], object]
    ) -> bytes:
        """A binomial tree: in round k, each rank whose lowest set bit is bit k sends its part to the rank 2^k below.

        Only the first rank sees the whole, and it broadcasts the outcome.
        """
        ranks = torch.distributed.get_process_group_ranks(self.group or torch.distributed.group.WORLD)
        me = torch.distributed.get_rank(self.group)
        outcomes = [_outcome_of(own, f"rank {ranks[me]}: ")]
        distance = 1
        while me & distance == 0 and distance < len(ranks):
            if me + distance < len(ranks):
                received = [b""]
                torch.distributed.recv_object_list(received, ranks[me + distance], self.group)
                outcomes += received
            distance *= 2

        if me == 0 or len(outcomes) > 1:
            combine = finish if me == 0 else merge
            outcomes = [_outcome_of(lambda: combine([_value_of(outcome) for outcome in outcomes]))]
        if me > 0:
            torch.distributed.send_object_list(outcomes, ranks[me - distance], self.group)
        torch.distributed.broadcast_object_list(outcomes, ranks[0], self.group)
        return outcomes[0]
