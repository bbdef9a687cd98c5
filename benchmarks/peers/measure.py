"""Times one contender, in a process of its own on one core."""

from __future__ import annotations

import ctypes
import os
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from .contenders import CONTENDERS

MOST_TURNS = 200


@dataclass(frozen=True)
class Outcome:
    seconds: float
    peak_bytes: int  # beyond what the process held before, which includes the input
    auc: float


def settle_on_one_core() -> None:
    os.environ.update(OMP_NUM_THREADS="1", POLARS_MAX_THREADS="1", RAYON_NUM_THREADS="1", CUDA_VISIBLE_DEVICES="")
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


def status_bytes(path: str, key: str) -> int:
    line = next(line for line in Path(path).read_text().splitlines() if line.startswith(f"{key}:"))
    return int(line.split()[1]) << 10


def measure(place: int, folder: Path, patience: float) -> Outcome:
    """The best of as many turns as fit in `patience` seconds, after one on a few rows to load what is needed."""
    labels, scores = np.load(folder / "labels.npy"), np.load(folder / "scores.npy")
    prepare = CONTENDERS[place].prepare
    prepare(np.array([0, 1] * 50, np.uint8), scores[:100].copy())()
    work = prepare(labels, scores)
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # the peak starts again from here
    before = status_bytes("/proc/self/status", "VmRSS")
    times: list[float] = []
    while not times or (sum(times) < patience and len(times) < MOST_TURNS):
        start = time.perf_counter()
        auc = work()
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            peak = status_bytes("/proc/self/status", "VmHWM") - before
    return Outcome(min(times), max(peak, 0), auc)
