"""Exact metrics across Dask partitions: an evaluator for each, merged in a tree.

python dask_partitions.py ../fraud.csv
"""

import sys

import dask
import dask.dataframe
import pandas

import scoresweep


def evaluate_partition(rows: pandas.DataFrame) -> scoresweep.BinaryEvaluator:
    return scoresweep.BinaryEvaluator(at="max-fpr=0.01", threads=1).update(rows["is_fraud"], rows["p_fraud"])


def evaluate(table: dask.dataframe.DataFrame, scheduler: str | None = None) -> scoresweep.BinaryReport:
    parts = [dask.delayed(evaluate_partition)(partition) for partition in table.to_delayed()]
    while len(parts) > 1:
        parts = [*parts[2:], dask.delayed(merged)(*parts[:2])]
    whole: scoresweep.BinaryEvaluator = parts[0].compute(scheduler=scheduler)
    return whole.compute()


def merged(one: scoresweep.BinaryEvaluator, other: scoresweep.BinaryEvaluator) -> scoresweep.BinaryEvaluator:
    # Into a new evaluator: Dask may run a task twice, so a task must not change its inputs.
    return scoresweep.BinaryEvaluator(at="max-fpr=0.01", threads=1).merge(one).merge(other)


if __name__ == "__main__":
    print(evaluate(dask.dataframe.read_csv(sys.argv[1], blocksize="8KB"), "processes"))
