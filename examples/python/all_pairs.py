"""Exact verification metrics over all pairs of a set of embeddings, without ever holding their matrix.

python all_pairs.py
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

import scoresweep

Floats = NDArray[np.float32]
Identities = NDArray[np.int64]


def pairs_in_blocks(
    embeddings: Floats, identities: Identities, block: int
) -> Iterator[tuple[NDArray[np.bool_], Floats]]:
    """Whether each pair is of one identity, and its dot product. Each pair comes once, and no row meets itself."""
    for first in range(0, len(embeddings), block):
        rows = slice(first, first + block)
        for second in range(first, len(embeddings), block):
            columns = slice(second, second + block)
            same = identities[rows, np.newaxis] == identities[columns]
            scores = embeddings[rows] @ embeddings[columns].T
            if first == second:
                above_diagonal = np.triu_indices(len(scores), k=1)
                yield same[above_diagonal], scores[above_diagonal]
            else:
                yield same.ravel(), scores.ravel()


def evaluate(embeddings: Floats, identities: Identities, block: int = 2048) -> scoresweep.BinaryReport:
    """The embeddings must have length 1, for their dot products to be cosines."""
    evaluator = scoresweep.BinaryEvaluator(at=["max-fpr=1e-4", "dcf=0.01:1:1"], only=["ranking", "confusion"])
    for same, scores in pairs_in_blocks(embeddings, identities, block):
        evaluator.update(same, scores)
    return evaluator.compute()


def made_up_embeddings(people: int, each: int, dimensions: int = 64) -> tuple[Floats, Identities]:
    random = np.random.default_rng(0)
    identities = np.repeat(np.arange(people, dtype=np.int64), each)
    points = random.standard_normal((people, dimensions))[identities]
    points += random.standard_normal(points.shape)
    return (points / np.linalg.norm(points, axis=1, keepdims=True)).astype(np.float32), identities


if __name__ == "__main__":
    print(evaluate(*made_up_embeddings(people=500, each=10)))
