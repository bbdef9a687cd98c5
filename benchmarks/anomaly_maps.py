"""Times pixel AUC, average precision and AUPRO of a folder of anomaly maps, within 1 GiB.

The yardstick decodes the same images with Pillow and sorts their pixels with np.sort. anomalib's AUPRO, which holds
every pixel, runs beside ours on the first few images, and the two must agree.

Run it from the project's root on an idle machine, with anomalib installed: python -m benchmarks.anomaly_maps
"""

from __future__ import annotations

import argparse
import importlib
import json
import os
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .yardsticks import in_a_scratch_folder, seconds_of

MAX_FPR = 0.3
BUDGET = 1 << 30
PEER_TOLERANCE = 1e-4  # it sums in float32
EVALUATION = f"--pair-by name --aupro {MAX_FPR} --only ranking --memory {BUDGET} --backend cpu --json"


def defects(random: np.random.Generator, side: int) -> NDArray[np.bool_]:
    """Up to three ellipses, of very different sizes. A quarter of the images have none."""
    y, x = np.ogrid[:side, :side]
    mask = np.zeros((side, side), np.bool_)
    for _ in range(random.integers(4)):
        centre, radii = random.uniform(0, side, 2), 1 + side * 0.2 * random.random(2) ** 1.5
        mask |= ((y - centre[0]) / radii[0]) ** 2 + ((x - centre[1]) / radii[1]) ** 2 < 1
    return mask


def write_images(count: int, few: int, side: int) -> None:
    """Maps are float32 TIFF and masks are PNG, as MVTec's evaluation takes them. The first `few` lie apart."""
    pillow = importlib.import_module("PIL.Image")
    random = np.random.default_rng(1)
    for number in range(count):
        mask = defects(random, side)
        scores = random.standard_normal(mask.shape, np.float32) + np.float32(random.uniform(1, 3)) * mask
        stem = Path("few" if number < few else "others", f"{number:05}")
        for path, pixels in (f"maps/{stem}.tiff", scores), (f"masks/{stem}_mask.png", mask.astype(np.uint8) * 255):
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            pillow.fromarray(pixels).save(path)
    os.sync()


def decoded(folder: str) -> NDArray[Any]:
    pillow = importlib.import_module("PIL.Image")
    paths = sorted(Path(folder).rglob("*.*"))
    first = np.asarray(pillow.open(paths[0]))
    images = np.empty((len(paths), *first.shape), first.dtype)
    for image, path in zip(images, paths):
        image[:] = pillow.open(path)
    return images


def decode_and_sort() -> None:
    decoded("masks")
    decoded("maps").ravel().sort()


def ours(program: Path, part: str, threads: int) -> tuple[dict[str, Any], float]:
    command = [str(program), "binary", f"--score=maps/{part}", f"--label=masks/{part}", f"--threads={threads}"]
    start = time.perf_counter()
    done = subprocess.run(command + EVALUATION.split(), capture_output=True, check=True)
    return json.loads(done.stdout), time.perf_counter() - start


def anomalib(threads: int) -> tuple[float, float]:
    """Its AUPRO of the first few images, and the seconds that took once it was imported."""
    torch, metrics = (importlib.import_module(name) for name in ("torch", "anomalib.metrics"))
    torch.set_num_threads(threads)
    start = time.perf_counter()
    metric = metrics.AUPRO(fields=["maps", "masks"], fpr_limit=MAX_FPR)
    maps, masks = torch.from_numpy(decoded("maps/few")), torch.from_numpy(decoded("masks/few") > 0)
    metric.update(SimpleNamespace(maps=maps, masks=masks))
    return float(metric.compute()), time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.anomaly_maps", description=__doc__)
    parser.add_argument("--images", type=int, default=1000)
    parser.add_argument("--side", type=int, default=512)
    parser.add_argument("--peer-images", type=int, default=200, help="anomalib takes about 70 bytes a pixel")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--turns", type=int, default=3, help="ours and the yardstick take the best of so many")
    parser.add_argument("--program", type=Path, default=Path("build/scoresweep"))
    arguments = parser.parse_args()
    program, threads = arguments.program.resolve(), arguments.threads
    few = min(arguments.peer_images, arguments.images)
    with in_a_scratch_folder():
        write_images(arguments.images, few, arguments.side)
        report, our_time = min((ours(program, "", threads) for _ in range(arguments.turns)), key=lambda turn: turn[1])
        of_few, time_of_few = ours(program, "few", threads)
        yardstick = min(seconds_of(decode_and_sort) for _ in range(arguments.turns))
        expected, their_time = anomalib(threads)
    peak, gap = report["run"]["peak_memory_bytes"], abs(of_few["aupro"] - expected)
    print(", ".join(f"{key} {report[key]:.6f}" for key in ("roc_auc", "average_precision", "aupro")))
    print(f"{arguments.images} images: scoresweep {our_time:.2f} s and {peak >> 20} MiB,", end=" ")
    print(f"decoding and np.sort {yardstick:.2f} s, ratio {our_time / yardstick:.2f}")
    print(f"{few} images: scoresweep {time_of_few:.2f} s, anomalib {their_time:.2f} s,", end=" ")
    print(f"ratio {time_of_few / their_time:.3f}; the AUPROs differ by {gap:.0e}")
    if not gap <= PEER_TOLERANCE or peak > BUDGET:
        raise SystemExit("the AUPROs disagree, or the budget was exceeded")


if __name__ == "__main__":
    main()
