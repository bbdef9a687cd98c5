"""Simulates how often each 95% interval holds the true value, and prints the tables of docs/coverage.md.

Run it from the project's root, with scoresweep installed: python -m benchmarks.coverage
"""

from __future__ import annotations

import argparse
import math
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

import scoresweep

Report = Mapping[str, Any]
#: For each interval's name: its ends, and the figure that it is for.
Intervals = dict[str, tuple[list[float], float]]

GROUP_ROWS = 10
REPLICATES = 400
RULES = ["threshold=0.3", "max-fpr=0.02", "min-recall=0.8"]


@dataclass(frozen=True)
class Rows:
    """A kind of test set. A positive's score is normal, and `distance` standard deviations above a negative's."""

    count: int = 2_000
    positive_share: float = 0.3
    distance: float = 1.5
    tied: bool = False
    weighted: bool = False
    cluster_rows: int = 0
    classes: int = 5
    negative_rate: float | None = None
    counted: bool = False
    population: int = 10_000_000


def arrays_beside(rows: Rows, random: np.random.Generator, noise: Any) -> dict[str, Any]:
    """Weights, which are heavier for some scores than for others, and clusters."""
    arrays: dict[str, Any] = {}
    if rows.weighted:
        arrays["weights"] = np.exp(0.6 * random.standard_normal(rows.count) + 0.3 * noise)
    if rows.cluster_rows:
        arrays["clusters"] = np.arange(rows.count) // rows.cluster_rows
    return arrays


def normal_noise(rows: Rows, random: np.random.Generator) -> Any:
    """The rows of a cluster share half of its variance."""
    own = random.standard_normal(rows.count)
    if not rows.cluster_rows:
        return own
    return (own + np.repeat(random.standard_normal(rows.count // rows.cluster_rows), rows.cluster_rows)) / math.sqrt(2)


def intervals_in(figures: Report, *names: str) -> Intervals:
    """Those of the figures that `names` gives, or else all."""
    keys = [key for key, value in figures.items() if key.endswith("_ci") and value]
    found = {key: (figures[key], figures[key.removesuffix("_ci").removesuffix("_at_cap")]) for key in keys}
    return {f"`{key}`": found[key] for key in found if not names or key in names}


def scored_rows(rows: Rows, random: np.random.Generator) -> dict[str, Any]:
    """The labels, the probabilities of two correlated models, a and b, and the arrays beside them."""
    labels = random.random(rows.count) < rows.positive_share
    noise = normal_noise(rows, random)
    scores = {}
    for name, own in {"a": noise, "b": noise + 0.5 * random.standard_normal(rows.count)}.items():
        logits = rows.distance * (own + rows.distance * (labels - 0.5)) - 0.85
        scores[name] = 1 / (1 + np.exp(-(logits.round() if rows.tied else logits)))
    return {"labels": labels, **scores, **arrays_beside(rows, random, noise)}


def compared(columns: dict[str, Any], **options: Any) -> Report:
    scores = {name: columns.pop(name) for name in "ab"}
    report: Report = scoresweep.compare(columns.pop("labels", None), scores, **columns, **options).to_dict()
    return report


def two_models(rows: Rows, seed: int, bootstrap: int) -> Intervals:
    report = compared(scored_rows(rows, np.random.default_rng(seed)), at=RULES, bootstrap=bootstrap, seed=seed)
    del report["pairs"][0]["normalized_entropy_difference_ci"]  # the table of changes has it
    model = report["models"][0]
    del model["eer_ci"]  # which has a table of its own
    fixed, at_fpr, at_recall = model["operating_points"]
    return (
        intervals_in(model)
        | intervals_in(fixed)
        | intervals_in(at_fpr, "recall_at_cap_ci")
        | intervals_in(at_recall, "specificity_at_cap_ci")
        | intervals_in(report["pairs"][0])
    )


def equal_errors(rows: Rows, seed: int, bootstrap: int) -> Intervals:
    columns = scored_rows(rows, np.random.default_rng(seed))
    del columns["b"]
    replicates = bootstrap if rows.cluster_rows else 0
    report = scoresweep.binary(scores=columns.pop("a"), **columns, bootstrap=replicates, seed=seed, only=["ranking"])
    return intervals_in(report.to_dict(), "eer_ci")


def counted_rows(columns: dict[str, Any]) -> dict[str, Any]:
    """Rows that differ only in their labels become one row, with a count of each class."""
    labels = columns.pop("labels")
    cells, places = np.unique(np.column_stack(list(columns.values())), axis=0, return_inverse=True)
    counts = {
        name: np.bincount(places.ravel()[labels == label], minlength=len(cells))
        for name, label in (("positives", True), ("negatives", False))
    }
    return {name: cell.astype(columns[name].dtype) for name, cell in zip(columns, cells.T)} | counts


def changes(rows: Rows, seed: int, _bootstrap: int) -> Intervals:
    random = np.random.default_rng(seed)
    columns = scored_rows(rows, random) | {"groups": np.arange(rows.count) // GROUP_ROWS}
    if rows.negative_rate:
        kept = columns["labels"] | (random.random(rows.count) < rows.negative_rate)
        columns = {name: column[kept] for name, column in columns.items()}
    if rows.counted:
        columns = counted_rows(columns)
    report = compared(columns, baseline="a", negative_rate=rows.negative_rate, only=["ranking", "calibration"])
    return intervals_in(report["changes"][0])


def many_classes(rows: Rows, seed: int, bootstrap: int) -> Intervals:
    random = np.random.default_rng(seed)
    shares = 1 / np.sqrt(np.arange(1, rows.classes + 1))
    labels = random.choice(rows.classes, rows.count, p=shares / shares.sum())
    noise = normal_noise(rows, random)
    guesses = np.where(noise < 0.6, labels, random.integers(0, rows.classes, rows.count))
    arrays = arrays_beside(rows, random, noise)
    report = scoresweep.multiclass(labels, predicted=guesses, bootstrap=bootstrap, seed=seed, **arrays).to_dict()
    macro = {f"{key[0]}macro.{key[1:]}": value for key, value in intervals_in(report["macro"]).items()}
    first = intervals_in(report["per_class"][0], "recall_ci", "precision_ci", "f1_ci", "mcc_ci")
    return intervals_in(report) | macro | {f"a class's {key}": value for key, value in first.items()}


def one_parameter(rows: Rows, seed: int, _bootstrap: int) -> Intervals:
    random = np.random.default_rng(seed)
    feature = random.standard_normal(rows.count)
    labels = random.logistic(size=rows.count) < feature + math.log(rows.positive_share / (1 - rows.positive_share))
    slope = scoresweep.logistic(labels, {"x": feature}).to_dict()["coefficients"][1]
    share = scoresweep.binomial(int(labels.sum()), rows.count).to_dict()
    return {
        "`logistic`: `ci`": (slope["ci"], slope["estimate"]),
        "`logistic`: `odds_ratio_ci`": (slope["odds_ratio_ci"], slope["odds_ratio"]),
        "`binomial`: `ci`": (share["ci"], share["estimate"]),
    }


Job = Callable[[Rows, int, int], Intervals]
RARE = Rows(5_000, positive_share=0.01)
SAMPLED = Rows(population=1_000_000)
SMALL_EER = replace(SAMPLED, count=5_000, distance=4.6)
TABLES: dict[Job, dict[str, Rows]] = {
    two_models: {
        "plain": Rows(),
        "rare": RARE,
        "rare, near 1": replace(RARE, distance=3.3),
        "ties": Rows(tied=True),
        "weights": Rows(weighted=True),
        "clusters": Rows(cluster_rows=20),
        "both": Rows(weighted=True, cluster_rows=20),
    },
    equal_errors: {
        "plain": SAMPLED,
        "rare": replace(RARE, population=SAMPLED.population),
        "small": SMALL_EER,
        "rare, small": replace(SMALL_EER, positive_share=0.01),
        "ties": replace(SAMPLED, tied=True),
        "weights": replace(SAMPLED, weighted=True),
        "weights, small": replace(SMALL_EER, weighted=True),
        "clusters": replace(SAMPLED, cluster_rows=20),
        "both": replace(SAMPLED, weighted=True, cluster_rows=20),
    },
    changes: {
        "plain": SAMPLED,
        "weights": replace(SAMPLED, weighted=True),
        "fewer negatives": replace(SAMPLED, negative_rate=0.25),
        "counts": replace(SAMPLED, tied=True, counted=True),
        "clusters": replace(SAMPLED, cluster_rows=20),
        "all": replace(SAMPLED, weighted=True, negative_rate=0.25, cluster_rows=20),
    },
    many_classes: {"5 classes": Rows(), "200 classes": Rows(4_000, classes=200), "weights": Rows(weighted=True)},
    one_parameter: {"plain": Rows(), "rare": RARE},
}


def coverage(job: Job, rows: Rows, runs: int) -> dict[str, float]:
    """The true values are those of a far larger test set. An interval that the bootstrap replaces counts twice."""
    truths = {key: figure for key, (_, figure) in job(replace(rows, count=rows.population), 0, 3).items()}
    held = defaultdict(list)
    for seed in range(1, runs + 1):
        by_formula = job(rows, seed, 0)
        drawn = job(rows, seed, REPLICATES) if job in (two_models, equal_errors, many_classes) else {}
        for key, ((low, high), _) in by_formula.items():
            held[key].append(low <= truths[key] <= high)
        for key, ((low, high), _) in drawn.items():
            if by_formula.get(key) != drawn[key]:
                held[f"{key}, bootstrap"].append(low <= truths[key] <= high)
    return {key: float(np.mean(results)) for key, results in held.items()}


def table(job: Job, runs: int) -> Iterator[str]:
    columns = {name: coverage(job, rows, runs) for name, rows in TABLES[job].items()}
    yield f"| interval | {' | '.join(columns)} |\n|{'---|' * (len(columns) + 1)}"
    for key in sorted({key for column in columns.values() for key in column}):
        shares = [column.get(key) for column in columns.values()]
        cells = ["" if share is None else f"**{share:.1%}**" if share < 0.92 else f"{share:.1%}" for share in shares]
        yield f"| {key} | {' | '.join(cells).replace('%', '')} |"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.coverage", description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--table", choices=[job.__name__ for job in TABLES], help="print only this one")
    arguments = parser.parse_args()
    for job in TABLES:
        if arguments.table in (None, job.__name__):
            print(*table(job, arguments.runs), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
