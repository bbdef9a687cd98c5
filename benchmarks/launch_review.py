"""Times a whole launch review beside its AUCs alone from DuckDB's window functions, and checks that they agree.

Run it from the project's root on an idle machine, with numpy, pyarrow and duckdb installed:
python -m benchmarks.launch_review
"""

from __future__ import annotations

import argparse
import importlib
import json
import os
import subprocess
import time
from pathlib import Path

import numpy as np

from .yardsticks import in_a_scratch_folder

MODELS = "old", "new"
COUNTRIES = [f"country {number:02}" for number in range(25)]
DEVICES = ["android", "desktop", "ios", "tv"]
ROWS_IN_A_GROUP = 1 << 20
REVIEW = (
    "compare clicks.parquet --label click --score old --score new --baseline old --weight weight --cluster user "
    "--where bot==false --by country,device --backend cpu --json"
)
AUCS = """
with tally as (
  select {keys} {model} as score, sum(weight::double * click) as p, sum(weight::double * (1 - click)) as n
  from 'clicks.parquet' where not bot group by all
), swept as (
  select *, sum(n) over ({partition} order by score rows unbounded preceding) as through from tally
)
select {keys} sum(p * (through - n / 2)) / (sum(p) * sum(n)) from swept group by all
"""

Aucs = dict[tuple[str, ...], float]


def write_clicks(rows: int) -> None:
    """The new model is the better one, except in the first country on the first device."""
    arrow, files = (importlib.import_module(name) for name in ("pyarrow", "pyarrow.parquet"))
    random = np.random.default_rng(1)
    writer = None
    for first in range(0, rows, ROWS_IN_A_GROUP):
        count = min(ROWS_IN_A_GROUP, rows - first)
        click = (random.random(count) < 0.1).astype(np.int8)
        country, device = (random.integers(0, len(names), count, np.int8) for names in (COUNTRIES, DEVICES))
        logit = 1.5 * random.standard_normal(count) + 2 * click - 3
        noise = {"old": np.ones(count), "new": np.where((country == 0) & (device == 0), 1.5, 0.8)}
        odds = {model: np.exp(logit + noise[model] * random.standard_normal(count)) for model in MODELS}
        table = arrow.table(
            {model: (odds[model] / (1 + odds[model])).astype(np.float32) for model in MODELS}
            | {
                "click": click,
                "weight": random.random(count, np.float32) + np.float32(0.5),
                "user": random.integers(0, max(rows // 100, 1), count),
                "bot": random.random(count) < 0.1,
                "country": arrow.array(COUNTRIES).take(country),
                "device": arrow.array(DEVICES).take(device),
            }
        )
        writer = writer or files.ParquetWriter("clicks.parquet", table.schema)
        writer.write_table(table)
    if writer:
        writer.close()
    os.sync()


def ours(program: Path, threads: int, memory: int) -> Aucs:
    command = [str(program), *REVIEW.split(), "--threads", str(threads), "--memory", f"{memory}G"]
    report = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    parts = [report, *report["slices"]]
    return {(model["name"], *part.get("values", ())): model["roc_auc"] for part in parts for model in part["models"]}


def duckdb(threads: int, memory: int) -> Aucs:
    settings = {"threads": threads, "memory_limit": f"{memory}GiB", "temp_directory": "spilled"}
    forms = {"keys": "", "partition": ""}, {"keys": "country, device,", "partition": "partition by country, device"}
    with importlib.import_module("duckdb").connect(config=settings) as connection:
        return {
            (model, *keys): auc
            for model in MODELS
            for form in forms
            for *keys, auc in connection.sql(AUCS.format(model=model, **form)).fetchall()
        }


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.launch_review", description=__doc__)
    parser.add_argument("--rows", type=float, default=1e8)
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("--memory", type=int, default=16, help="each side's budget, in GiB")
    parser.add_argument("--program", type=Path, default=Path("build/scoresweep"))
    arguments = parser.parse_args()
    program = arguments.program.resolve()
    with in_a_scratch_folder():
        write_clicks(int(arguments.rows))
        start = time.perf_counter()
        found = ours(program, arguments.threads, arguments.memory)
        middle = time.perf_counter()
        expected = duckdb(arguments.threads, arguments.memory)
        our_time, their_time = middle - start, time.perf_counter() - middle
    gap = max(abs(found[key] - auc) for key, auc in expected.items())
    if found.keys() != expected.keys() or gap > 1e-9:
        raise SystemExit(f"the AUCs differ from DuckDB's, by up to {gap:.1e}")
    print(f"scoresweep {our_time:.1f} s, DuckDB {their_time:.1f} s, ratio {our_time / their_time:.2f}")
    print(f"{len(found)} AUCs agree to {gap:.0e}")


if __name__ == "__main__":
    main()
