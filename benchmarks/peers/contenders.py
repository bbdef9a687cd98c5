"""Each contender's quickest way to a ROC AUC on one thread. Putting the arrays in its own containers is not timed."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from .data import Array

Work = Callable[[], float]


def whole_report(labels: Array, scores: Array) -> Work:
    import scoresweep

    return lambda: scoresweep.binary(labels, scores, backend="cpu", threads=1, curve_points=0).roc_auc


def auc_alone(labels: Array, scores: Array) -> Work:
    from scoresweep.metrics import roc_auc_score

    return lambda: float(roc_auc_score(labels, scores))


def numpy_sort(labels: Array, scores: Array) -> Work:
    def sort() -> float:
        np.sort(scores)
        return math.nan

    return sort


def scikit_learn(labels: Array, scores: Array) -> Work:
    from sklearn.metrics import roc_auc_score

    return lambda: float(roc_auc_score(labels, scores))


def torchmetrics(labels: Array, scores: Array) -> Work:
    import torch
    from torchmetrics.functional.classification import binary_auroc

    truths, values = torch.from_numpy(labels), torch.from_numpy(scores)
    return lambda: float(binary_auroc(values, truths, validate_args=False))


def torcheval(labels: Array, scores: Array) -> Work:
    import torch
    from torcheval.metrics.functional import binary_auroc

    truths, values = torch.from_numpy(labels), torch.from_numpy(scores)
    return lambda: float(binary_auroc(values, truths))


def scors(labels: Array, scores: Array) -> Work:
    from scors import roc_auc

    return lambda: float(roc_auc(labels, scores))


def rapidstats(labels: Array, scores: Array) -> Work:
    import polars
    from rapidstats.metrics import roc_auc

    truths, values = polars.Series(labels.astype(bool)), polars.Series(scores)
    return lambda: float(roc_auc(truths, values))


def polars_ds(labels: Array, scores: Array) -> Work:
    import polars
    from polars_ds import query_roc_auc

    frame = polars.DataFrame({"label": labels.astype(np.uint32), "score": scores})
    return lambda: float(frame.select(query_roc_auc("label", "score")).item())


@dataclass(frozen=True)
class Contender:
    title: str
    package: str
    prepare: Callable[[Array, Array], Work]

    @property
    def is_ours(self) -> bool:
        return self.package == "scoresweep"

    @property
    def is_peer(self) -> bool:
        return self.package not in ("scoresweep", "numpy")


CONTENDERS = [
    Contender("whole report", "scoresweep", whole_report),
    Contender("our AUC", "scoresweep", auc_alone),
    Contender("np.sort", "numpy", numpy_sort),
    Contender("scors", "scors", scors),
    Contender("rapidstats", "rapidstats", rapidstats),
    Contender("polars-ds", "polars-ds", polars_ds),
    Contender("torcheval", "torcheval", torcheval),
    Contender("torchmetrics", "torchmetrics", torchmetrics),
    Contender("scikit-learn", "scikit-learn", scikit_learn),
]
