"""Times the exact report on a Spark DataFrame beside Spark's own AUC, binned and exact, and prints a table in Markdown.

Run it from the project's root on an idle machine, with scoresweep, pyspark and pyarrow installed:
scripts/on-loopback.sh python -m benchmarks.spark [--rows 10000000 100000000]
"""

from __future__ import annotations

import argparse
import math
import os
import pickle
import sys
import tempfile
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np
import pyarrow
import pyarrow.parquet
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.sql import SparkSession

import scoresweep
from scoresweep._tables._engines import SparkFrame

from .peers.data import exact_auc, make

FILE_ROWS = 5_000_000


def write_table(folder: Path, rows: int) -> float:
    """Returns the exact AUC of the first model."""
    labels, scores = make("probabilities", 0.1, rows)
    table = pyarrow.table({"y": labels.astype(np.int32), "a": scores})
    table = table.append_column("b", [scores * np.random.default_rng(1).random(rows, np.float32)])
    for start in range(0, rows, FILE_ROWS):
        pyarrow.parquet.write_table(table[start : start + FILE_ROWS], folder / f"{start}.parquet")
    return exact_auc(labels, scores)


def contenders(table: Any) -> dict[str, Callable[[], float]]:
    def of_spark(bins: int) -> float:
        evaluator = BinaryClassificationEvaluator(rawPredictionCol="a", labelCol="y", numBins=bins)
        return float(evaluator.evaluate(table.select("y", table.a.cast("double"))))  # it takes no float32

    def hand_over() -> float:
        def drop(batches: Iterable[Any]) -> list[Any]:
            return [batch for batch in batches if batch is None]

        table.select("y", "a").mapInArrow(drop, "y int").collect()
        return math.nan

    return {
        "Spark handing the rows to Python, and no more": hand_over,
        "`scoresweep.binary`, the whole report": lambda: scoresweep.binary("y", "a", data=table).roc_auc,
        "`scoresweep.compare`, two models": lambda: scoresweep.compare("y", ["a", "b"], data=table).models[0].roc_auc,
        "Spark's AUC, in its default 1,000 bins": lambda: of_spark(1000),
        "Spark's AUC, `numBins=0`": lambda: of_spark(0),
    }


def measure(contender: Callable[[], float]) -> tuple[float, float, int]:
    """The AUC, the seconds, and the bytes that our passes brought to the driver."""
    arrived: list[Any] = []
    reduce = SparkFrame.reduce

    def recording(*arguments: Any) -> Any:
        arrived.append(reduce(*arguments))
        return arrived[-1]

    with mock.patch.object(SparkFrame, "reduce", recording):
        start = time.perf_counter()
        auc = contender()
        seconds = time.perf_counter() - start
    return auc, seconds, sum(len(pickle.dumps(results)) for results in arrived)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[10**7, 10**8])
    parser.add_argument("--only", default="", metavar="WORD", help="time only the jobs with this in their names")
    parser.add_argument("--memory", default="12g", help="for Spark's one process")
    arguments = parser.parse_args()
    os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
    builder = SparkSession.builder.master("local[*]").config("spark.driver.memory", arguments.memory)
    with (
        builder.config("spark.ui.enabled", "false")
        .config("spark.ui.showConsoleProgress", "false")
        .getOrCreate() as spark
    ):
        print("| rows | job | seconds | error of the AUC | MB to the driver |\n|---|---|---|---|---|")
        for rows in FILE_ROWS // 5, *arguments.rows:
            with tempfile.TemporaryDirectory() as folder:
                exact = write_table(Path(folder), rows)
                for name, contender in contenders(spark.read.parquet(folder)).items():
                    if arguments.only not in name:
                        continue
                    auc, seconds, size = measure(contender)
                    if rows in arguments.rows:  # the first run warms the Java machine and starts Python's workers
                        error = "" if math.isnan(auc) else f"{abs(auc - exact):.0e}"
                        sent = f"{size / 1e6:.1f}" if size else ""
                        print(f"| {rows:.0e} | {name} | {seconds:.1f} | {error} | {sent} |", flush=True)


if __name__ == "__main__":
    main()
