import math
import shutil
import subprocess

import numpy as np
import pytest


def auc_by_pairs(labels, scores):
    positives, negatives = (np.asarray(scores)[np.asarray(labels) == side] for side in (1, 0))
    wins = (positives[:, None] > negatives).sum() + (positives[:, None] >= negatives).sum()
    return wins / (2 * len(positives) * len(negatives))


def figures(report):
    """All of a report that must not depend on how the rows came."""

    def rounded(value):
        if isinstance(value, dict):
            return {key: rounded(one) for key, one in value.items() if key not in ("run", "warnings")}
        if isinstance(value, list):
            return [rounded(one) for one in value]
        return Near(value) if isinstance(value, float) else value

    return rounded(report if isinstance(report, dict) else report.to_dict())


class Near(float):
    def __eq__(self, other):
        return other is not None and math.isclose(self, other, rel_tol=1e-12, abs_tol=1e-12)

    __hash__ = None


def run_program(*words):
    program = shutil.which("scoresweep") or pytest.skip("the scoresweep command is not on the PATH")
    return subprocess.run([program, *map(str, words)], check=True, capture_output=True, text=True).stdout
