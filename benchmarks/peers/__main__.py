"""Runs scoresweep and its CPU peers on the same rows, checks their answers, and rewrites the tables and the chart.

Run it from the project's root on an idle machine, with the package and benchmarks/peers/requirements.txt installed:
python -m benchmarks.peers
"""

from __future__ import annotations

import argparse
import math
import multiprocessing
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from .contenders import CONTENDERS
from .data import KINDS, exact_auc, make
from .measure import Outcome, measure, settle_on_one_core, status_bytes
from .publish import Case, Line, publish, time_text

PEER_TOLERANCE = 1e-4  # some peers count in float32
OUR_TOLERANCE = 1e-15
INPUT_ROW_BYTES = 5


def cases_up_to(most_rows: int) -> list[Case]:
    """A ladder of sizes for one kind of scores, and a small and a large size for each other kind and balance.

    Sorted scores, on which the race is closest, also get the sizes between.
    """
    ladder = [Case("probabilities", 0.1, 10**power) for power in range(3, 10)]
    others = [(kind, 0.1) for kind in list(KINDS)[1:]] + [("probabilities", 0.001), ("probabilities", 0.5)]
    cases = ladder + [Case(kind, share, rows) for rows in (10**4, 10**7) for kind, share in others]
    cases += [Case("sorted", 0.1, rows) for rows in (10**5, 10**6)]
    return [case for case in cases if case.rows <= most_rows]


def fits(place: int, case: Case, lines: list[Line], longest: float) -> bool:
    """Whether the contender's largest case so far, scaled to this one, fits the free memory and `longest` seconds."""
    known = [(line.case.rows, one.peak_bytes, one.seconds) for line in lines if (one := line.outcomes[place])]
    rows, peak, seconds = max(known, default=(1, 0, 0))
    free = 0.8 * status_bytes("/proc/meminfo", "MemAvailable")
    return case.rows * (INPUT_ROW_BYTES + peak / rows) < free and seconds * case.rows / rows < longest


def save_rows(case: Case, folder: Path) -> float:
    labels, scores = make(case.kind, case.share, case.rows)
    np.save(folder / "labels.npy", labels)
    np.save(folder / "scores.npy", scores)
    return exact_auc(labels, scores)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.peers", description=__doc__)
    parser.add_argument("--most-rows", type=float, default=1e9)
    parser.add_argument("--patience", type=float, default=1, help="seconds of turns for each contender and case")
    parser.add_argument("--longest", type=float, default=180, help="skip a turn that would take more seconds")
    parser.add_argument("--page", type=Path, default=Path("docs/performance.md"))
    arguments = parser.parse_args()
    lines: list[Line] = []
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="scoresweep-peers-")))
        context = multiprocessing.get_context("spawn")
        pools = [stack.enter_context(ProcessPoolExecutor(1, context, settle_on_one_core)) for _ in CONTENDERS]
        for case in cases_up_to(int(arguments.most_rows)):
            line = Line(case, save_rows(case, folder), [])
            for place, (one, pool) in enumerate(zip(CONTENDERS, pools)):
                outcome: Outcome | None = None
                if fits(place, case, lines, arguments.longest):
                    outcome = pool.submit(measure, place, folder, arguments.patience).result()
                    tolerance = OUR_TOLERANCE if one.is_ours else PEER_TOLERANCE
                    if one.package != "numpy" and not math.isclose(outcome.auc, line.auc, rel_tol=0, abs_tol=tolerance):
                        print(f"{one.title} gives {outcome.auc} for {case}, not {line.auc}", file=sys.stderr)
                        return 1
                line.outcomes.append(outcome)
            print(f"{case}:", ", ".join(time_text(one) if one else "-" for one in line.outcomes), flush=True)
            lines.append(line)
    publish(lines, arguments.page)
    return 0


if __name__ == "__main__":
    sys.exit(main())
