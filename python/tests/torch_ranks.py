"""What each rank does for test_torch_distributed.py: torch_ranks.py FOLDER.

It forks the ranks once PyTorch is imported. Each leaves in the folder what every case returned or raised.
"""

import datetime
import pickle
import sys
import warnings
from pathlib import Path
from unittest import mock

import numpy as np
import torch
import torch.distributed as dist
from torchmetrics import MetricCollection
from torchmetrics.classification import BinaryAccuracy

from scoresweep.torch import BinaryMetrics, MulticlassMetrics, MultilabelMetrics

RANKS = 6
GROUPS = [[4], [1, 5], [0, 2, 3], [1, 2, 3, 4, 5]]

_rng = np.random.default_rng(19)
LABELS, SCORES = torch.tensor(_rng.integers(0, 2, 600)), torch.tensor(_rng.integers(1, 256, 600) / 256)
MATRIX, TRUTHS = torch.tensor(_rng.normal(size=(600, 3))), torch.tensor(_rng.integers(0, 2, (600, 3)))
USERS, WEIGHTS = torch.tensor(_rng.integers(0, 40, 600)), torch.tensor(_rng.random(600))
# The first and the fourth rank have no rows, and each of the others has one class.
OWNERS = torch.where(LABELS == 1, 1 + USERS % 2, 4 + (SCORES > 0.5))


def numbers(result):
    return {key: value.item() for key, value in result.items()}


def filled(rank, **options):
    metric = BinaryMetrics(**options)
    for rows in (rank == OWNERS).nonzero().flatten().split(64):
        if len(rows):
            metric.update(SCORES[rows], LABELS[rows])
    return metric


def error_of(work):
    try:
        work()
    except Exception as error:
        return error


def rows_on_one_rank_later(rank):
    metric = filled(rank)
    results = [metric.compute(), metric.compute()]
    if rank == 3:
        metric.update(SCORES[:50], LABELS[:50])
    return [numbers(result) for result in (*results, metric.compute())]


def messages(rank):
    metric = filled(rank)
    with mock.patch.object(dist, "send_object_list", wraps=dist.send_object_list) as send:
        metric.report()
    return [call.args[1] for call in send.call_args_list]


def report(rank):
    return filled(rank, require="roc_auc>0.99").report()


def other_tasks(rank):
    rows = rank == OWNERS
    metrics = BinaryMetrics(), MulticlassMetrics(logits=True), MulticlassMetrics(), MultilabelMetrics(logits=True)
    if rows.any():
        metrics[0].update(SCORES[rows], LABELS[rows], weights=WEIGHTS[rows], groups=USERS[rows], by={"r": OWNERS[rows]})
        metrics[1].update(MATRIX[rows], OWNERS[rows] % 3)
        metrics[2].update(OWNERS[rows] + LABELS[rows], OWNERS[rows])
        metrics[3].update(MATRIX[rows], TRUTHS[rows])
    return [numbers(metric.compute()) for metric in metrics]


def groups(rank):
    results = {}
    for members in GROUPS:
        metric = BinaryMetrics(process_group=dist.new_group(members))
        metric.update(SCORES[rank::RANKS], LABELS[rank::RANKS])
        if rank in members:
            results[tuple(members)] = numbers(metric.compute())
    return results


def collection(rank):
    metrics = MetricCollection([BinaryMetrics(), BinaryAccuracy()], prefix="val_")
    for rows in torch.arange(rank, 600, RANKS).split(40):
        metrics.update(SCORES[rows], LABELS[rows])
    return numbers(metrics.compute())


def steps(rank):
    alone, together = BinaryMetrics(sync_on_compute=False), BinaryMetrics(dist_sync_on_step=True)
    rows = rank == OWNERS
    results = [metric(SCORES[rows], LABELS[rows]) for metric in (alone, together, together)]
    alone.update(SCORES[:1], LABELS[:1])
    return [numbers(result).get("rows") for result in (*results, alone.compute(), together.compute())]


def sync_by_hand(rank):
    metric, restored = filled(rank, sync_on_compute=False), BinaryMetrics(sync_on_compute=False)
    metric.update(SCORES[:1], LABELS[:1])
    metric.persistent(True)
    rows = [metric.compute()["rows"]]
    with metric.sync_context():
        rows.append(metric.compute()["rows"])
        restored.load_state_dict(metric.state_dict())
        errors = [error_of(metric.sync), error_of(lambda: metric(SCORES, LABELS))]
    rows += [restored.compute()["rows"], metric.compute()["rows"]]
    return [int(count) for count in rows], [str(error) for error in (*errors, error_of(metric.unsync))]


def faults(rank):
    """The last shows that the ranks are still in step."""
    bad_row, scores = filled(rank), torch.full((3,), torch.nan if rank == 5 else 0.5, dtype=torch.float64)
    error_of(lambda: bad_row.update(scores, LABELS[:3]))
    other_type = BinaryMetrics()
    other_type.update(SCORES.float() if rank == 3 else SCORES, LABELS)
    no_memory = filled(rank)
    with mock.patch.object(no_memory, "_merged", side_effect=MemoryError if rank == 4 else no_memory._merged):
        in_merge = error_of(no_memory.compute)
    return {
        "bad row": error_of(bad_row.compute),
        "bad row in sync": error_of(bad_row.sync),
        "bad row in a step": error_of(lambda: BinaryMetrics(dist_sync_on_step=True)(scores, LABELS[:3])),
        "other type": error_of(other_type.compute),
        "other options": error_of(filled(rank, logits=rank == 2).compute),
        "no rows": error_of(BinaryMetrics().compute),
        "in a merge": in_merge,
        "afterwards": no_memory.compute()["rows"].item(),
    }


def recipe(rank):
    import torch_distributed as example

    with torch.inference_mode():
        return [numbers(example.evaluate(*example.make_model_and_data(n), "cpu").compute()) for n in (4, 1537, 3001)]


CASES = [rows_on_one_rank_later, messages, report, other_tasks, groups, collection, steps, sync_by_hand, faults, recipe]


def run(rank, folder):
    warnings.simplefilter("ignore")
    patience = datetime.timedelta(minutes=2)
    dist.init_process_group("gloo", f"file://{folder}/store", patience, world_size=RANKS, rank=rank)
    Path(folder, f"{rank}.pickle").write_bytes(pickle.dumps({case.__name__: case(rank) for case in CASES}))
    dist.barrier()
    dist.destroy_process_group()


if __name__ == "__main__":
    torch.multiprocessing.start_processes(run, (sys.argv[1],), RANKS, start_method="fork")
