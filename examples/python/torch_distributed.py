"""Exact metrics of a test set that a DistributedSampler shares among ranks.

torchrun --standalone --nproc-per-node 2 torch_distributed.py
"""

import os

import torch
import torch.distributed
from torch.utils.data import DataLoader, DistributedSampler, TensorDataset

from scoresweep.torch import MulticlassMetrics

CLASSES = 3


def make_model_and_data(rows: int = 3001) -> tuple[torch.nn.Module, TensorDataset]:
    """Stands for a trained model and its test set: noisy points around the corners of a triangle."""
    torch.manual_seed(0)
    labels = torch.randint(CLASSES, (rows,))
    features = 2 * torch.eye(CLASSES)[labels] + torch.randn(rows, CLASSES)
    model = torch.nn.Linear(CLASSES, CLASSES, bias=False)
    torch.nn.init.eye_(model.weight)
    return model, TensorDataset(features, labels)


def evaluate(model: torch.nn.Module, data: TensorDataset, device: str) -> MulticlassMetrics:
    metrics = MulticlassMetrics(logits=True, top_k=2)
    sampler = DistributedSampler(data, shuffle=False)
    # The sampler repeats rows to make the shares equal, and those come last on each rank.
    rows_left = len(range(sampler.rank, len(data), sampler.num_replicas))
    for features, labels in DataLoader(data, batch_size=256, sampler=sampler):
        with torch.inference_mode():
            logits = model(features.to(device))
        metrics.update(logits[:rows_left], labels[:rows_left])
        rows_left = max(rows_left - len(labels), 0)
    return metrics


if __name__ == "__main__":
    device = "cuda" if torch.cuda.is_available() else "cpu"
    if device == "cuda":
        torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
    torch.distributed.init_process_group("nccl" if device == "cuda" else "gloo")
    model, data = make_model_and_data()
    report = evaluate(model.to(device).eval(), data, device).report()
    if torch.distributed.get_rank() == 0:
        print(report)
    torch.distributed.destroy_process_group()
