"""examples/python/all_pairs.py, against the whole matrix at once."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from support import auc_by_pairs

import scoresweep

EXAMPLE = Path(__file__).parents[2] / "examples" / "python" / "all_pairs.py"


@pytest.mark.parametrize("block", [7, 16, 64, 100])  # 64 leaves a last block of one row, which has no pair of its own
def test_blocks_give_the_whole_matrix(block):
    example = runpy.run_path(str(EXAMPLE))
    embeddings, identities = example["made_up_embeddings"](people=13, each=5, dimensions=8)
    embeddings = np.round(embeddings * 64) / 64  # so that dot products are exact, in whatever order they are summed
    rows, columns = np.triu_indices(65, k=1)
    same, scores = identities[rows] == identities[columns], (embeddings @ embeddings.T)[rows, columns]

    report = example["evaluate"](embeddings, identities, block)
    assert (report.rows, report.positives) == (65 * 64 // 2, 13 * 10)
    assert report.roc_auc == auc_by_pairs(same, scores)
    whole = scoresweep.binary(same, scores, at=[point.rule for point in report.operating_points])
    assert (report.eer, report.eer_ci) == (whole.eer, whole.eer_ci)
    for got, want in zip(report.operating_points, whole.operating_points, strict=True):
        assert (got.threshold, got.tp, got.fp) == (want.threshold, want.tp, want.fp)
    costs = [np.mean(scores[same] < at) + 99 * np.mean(scores[~same] >= at) for at in (np.inf, *scores)]
    assert report.operating_points[1].dcf == pytest.approx(min(costs), rel=1e-12)
