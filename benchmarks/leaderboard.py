"""Times a leaderboard of ImageNet-sized models beside NumPy's argmax of the same files, and checks that they agree.

Run it from the project's root on an idle machine, with numpy installed and 10 GB of scratch space:
python -m benchmarks.leaderboard
"""

from __future__ import annotations

import argparse
import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np

from .yardsticks import in_a_scratch_folder

LEADERBOARD = "compare --task multiclass --score-each runs/*.npy --label labels.npy --backend cpu --json"
JOBS = {"accuracy and ranks": "--only confusion", "with top-5 and log loss": "--logits --top-k 5"}

Accuracies = dict[str, float]


def write_runs(models: int, rows: int, classes: int) -> None:
    """The models find the same rows hard, and each is a little better than the one before."""
    random = np.random.default_rng(1)
    labels = random.integers(0, classes, rows)
    ease = 4 + 2 * random.standard_normal(rows)
    np.save("labels.npy", labels)
    Path("runs").mkdir()
    for model in range(models):
        logits = random.standard_normal((rows, classes), np.float32)
        logits[np.arange(rows), labels] += ease + model / models
        np.save(f"runs/model{model:02}.npy", logits)
    os.sync()


def ours(program: Path, job: str, threads: int) -> Accuracies:
    command = [str(program), *LEADERBOARD.split(), *job.split(), "--threads", str(threads)]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    return {model["name"]: model["accuracy"] for model in report["models"]}


def argmax() -> Accuracies:
    labels = np.load("labels.npy")
    return {
        path.stem: float((np.load(path, mmap_mode="r").argmax(1) == labels).mean())
        for path in Path("runs").glob("*.npy")
    }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.leaderboard", description=__doc__)
    parser.add_argument("--models", type=int, default=50)
    parser.add_argument("--rows", type=float, default=5e4)
    parser.add_argument("--classes", type=int, default=1000)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--program", type=Path, default=Path("build/scoresweep"))
    arguments = parser.parse_args()
    program = arguments.program.resolve()
    with in_a_scratch_folder():
        write_runs(arguments.models, int(arguments.rows), arguments.classes)
        start = time.perf_counter()
        expected = argmax()
        their_time = time.perf_counter() - start
        print(f"NumPy's argmax, on one thread: {their_time:.1f} s")
        for name, job in JOBS.items():
            start = time.perf_counter()
            found = ours(program, job, arguments.threads)
            our_time = time.perf_counter() - start
            if found != expected:
                raise SystemExit("the accuracies differ from NumPy's")
            print(f"scoresweep, {name}: {our_time:.1f} s, ratio {our_time / their_time:.2f}")
    print(f"{len(expected)} accuracies agree")


if __name__ == "__main__":
    main()
