"""Exact metrics across torch.distributed ranks: each evaluates its share, and the evaluators are merged.

torchrun --standalone --nproc-per-node 2 torch_distributed.py
"""

import functools
import os
from typing import Any

import torch
import torch.distributed
from torch_loop import evaluate, make_model_and_data

import scoresweep


def evaluate_on_all_ranks(device: str) -> scoresweep.MulticlassReport:
    rank, ranks = torch.distributed.get_rank(), torch.distributed.get_world_size()
    model, data = make_model_and_data()
    # Not DistributedSampler, which repeats rows to make the shares equal.
    share = torch.utils.data.Subset(data, range(rank, len(data), ranks))
    evaluators: list[Any] = [None] * ranks
    torch.distributed.all_gather_object(evaluators, evaluate(model, share, device))
    whole: scoresweep.MulticlassEvaluator = functools.reduce(scoresweep.MulticlassEvaluator.merge, evaluators)
    return whole.compute()


if __name__ == "__main__":
    on_gpus = torch.cuda.is_available()
    if on_gpus:
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    torch.distributed.init_process_group("nccl" if on_gpus else "gloo")
    report = evaluate_on_all_ranks("cuda" if on_gpus else "cpu")
    if torch.distributed.get_rank() == 0:
        print(report)
    torch.distributed.destroy_process_group()
