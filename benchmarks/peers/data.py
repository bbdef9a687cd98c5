"""Seeded imitations of a classifier's float32 scores, and their exact AUC."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
BLOCK_ROWS = 1 << 22


def sigmoid(logits: Array) -> Array:
    return np.asarray(0.5 + 0.5 * np.tanh(logits / 2))


KINDS: dict[str, Callable[[Array], Array]] = {
    "probabilities": sigmoid,
    "logits": lambda logits: logits,
    "heavy ties": lambda logits: sigmoid(logits).round(3),
    "saturated": lambda logits: 1 / (1 + np.exp(-12 * (logits + 1.5))),
    "sorted": sigmoid,
}


def make(kind: str, share: float, rows: int) -> tuple[Array, Array]:
    """Labels of which about `share` are 1, and their scores. There is a row of each class."""
    random = np.random.default_rng(rows)
    labels, scores = np.empty(rows, np.uint8), np.empty(rows, np.float32)
    for first in range(0, rows, BLOCK_ROWS):
        block = slice(first, min(first + BLOCK_ROWS, rows))
        labels[block] = random.random(block.stop - first, np.float32) < share
        labels[:2] = 0, 1
        scores[block] = KINDS[kind](1.5 * random.standard_normal(block.stop - first) + 2.0 * labels[block] - 2.5)
    if kind == "sorted":
        order = np.argsort(scores)
        return labels[order], scores[order]
    return labels, scores


def exact_auc(labels: Array, scores: Array) -> float:
    positives, negatives = scores[labels == 1], scores[labels == 0]
    positives.sort()
    negatives.sort()
    twice = int(negatives.searchsorted(positives, "left").sum()) + int(negatives.searchsorted(positives, "right").sum())
    return twice / (2 * len(positives) * len(negatives))
