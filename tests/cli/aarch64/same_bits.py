"""Holds the program for aarch64 to the bits of the one for x86-64 with AVX2. `.ci/aarch64` runs it."""

import functools
import json
import math
import os
import random
import re
import subprocess

from support import PROGRAM, ProgramTest

X86 = os.environ["SCORESWEEP_X86"]
ROWS = 3001

# What may differ in the last places. docs/architecture.md says why.
BY_LIBM = r"p_value|\.(accuracy|recall|specificity|precision|npv)_ci\."
BY_EIGEN = r"^\.coefficients\."

RULES = "--at max-fpr=0.1 --at min-recall=0.8 --at best-f1 --at best-mcc --partial-auc 0.2 --beta 2"
CLASSES = "--label class --score " + ",".join(f"c{index}" for index in range(11))
CLASS_LOGITS = CLASSES.replace(",c", ",z").replace(" c0", " z0") + " --logits"
LABELS = "--label y,y2,y3 --score a,b,c"

# Those that `merge` can finish, each as its input and its figures.
JOBS = {
    "binary": ("binary rows.csv --label y --score a", RULES + " --power-mean 0.5"),
    "weighted": ("binary rows.csv --label y --score a --weight w", RULES),
    "logits": ("binary rows.csv --label y --score z0 --logits", RULES),
    "corrected": ("binary rows.csv --label y --score a --negative-rate 0.1 --trained-negative-rate 0.3", RULES),
    "slices": ("binary rows.csv --label y --score a --by town --by x --buckets x=-1,0,1", RULES),
    "dense float32": ("binary --label labels.npy --score dense.npy", RULES),
    "dense areas": ("binary --label labels.npy --score dense.npy", "--only ranking"),
    "weighted float32": ("binary --label labels.npy --score dense.npy --weight weights.npy", ""),
    "float16": ("binary --label labels.npy --score halves.npy", RULES),
    "multiclass": (f"multiclass rows.csv {CLASSES} --top-k 3 --ovo", ""),
    "multiclass logits": (f"multiclass rows.csv {CLASS_LOGITS} --weight w", ""),
    "multilabel": (f"multilabel rows.csv {LABELS}", ""),
}
WHOLE_JOBS = {
    "bootstrap": f"binary rows.csv --label y --score a --bootstrap 40 {RULES}",
    "weighted bootstrap": f"binary rows.csv --label y --score a --weight w --bootstrap 40 {RULES}",
    "clusters": f"binary rows.csv --label y --score a --cluster user --bootstrap 40 {RULES}",
    "groups": "binary rows.csv --label y --score a --group user --top-k 3 --group-score max",
    "compare": "compare rows.csv --label y --score a --score b --at max-fpr=0.1",
    "compare clusters": "compare rows.csv --label y --score a --score b --cluster user --weight w",
    "multiclass clusters": f"multiclass rows.csv {CLASSES} --cluster user --weight w --bootstrap 40",
    "spilled": "binary --label labels.npy --score doubles.npy --weight weights.npy --memory 32M",
    "leaderboard": "compare rows.csv --label y " + " ".join(f"--score c{index}" for index in range(11)),
    "logistic": "logistic rows.csv --label y --features x,a,town",
    "wide logistic": "logistic rows.csv --label y --features x,a,b,c,z0,z1,z2,z3,town",
}


@functools.cache
def table_columns():
    draw = random.Random(1)
    rows = []
    for _ in range(ROWS):
        row = {name: int(draw.random() < 0.3) for name in ("y", "y2", "y3")}
        row |= {name: 1 / (1 + math.exp(1 - row["y"] - draw.gauss(0, 1))) for name in "abc"}
        row |= {"w": draw.expovariate(1), "x": draw.gauss(0, 1), "user": draw.randrange(200)}
        row |= {"town": draw.choice(["Århus", "Zug", "東京"]), "class": draw.randrange(11)}
        logits = [draw.gauss(2 * (index == row["class"]), 1) for index in range(11)]
        total = sum(map(math.exp, logits))
        row |= {f"z{index}": logit for index, logit in enumerate(logits)}
        rows.append(row | {f"c{index}": math.exp(logit) / total for index, logit in enumerate(logits)})
    return {name: [row[name] for row in rows] for name in rows[0]}


def leaves(value, path=""):
    if not isinstance(value, (dict, list)):
        yield path, value
        return
    for key, item in value.items() if isinstance(value, dict) else enumerate(value):
        if key != "run":
            yield from leaves(item, f"{path}.{key}")


class SameBits(ProgramTest):
    maxDiff = None

    def setUp(self):
        super().setUp()
        self.table(**table_columns())
        draw, rows = random.Random(2), 300_007
        scores = [0.3 + 0.02 * draw.random() for _ in range(rows)]  # so close that they are counted, not sorted
        self.npy("labels.npy", [draw.random() < score for score in scores], "|u1")
        self.npy("dense.npy", scores)
        self.npy("halves.npy", scores, "<f2")
        self.npy("doubles.npy", scores, "<f8")
        self.npy("weights.npy", [draw.expovariate(1) for _ in scores])

    def output(self, program, job):
        budget = [] if "--memory" in job else ["--memory", "1G"]
        command = [program, *job.split(), "--backend", "cpu", "--threads", "1", *budget]
        environment = os.environ | {"SCORESWEEP_NO_AVX512": "1"}
        done = subprocess.run(command, cwd=self.folder, env=environment, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def assert_same_report(self, on_x86, on_arm, inexact=BY_LIBM):
        x86, arm = (dict(leaves(json.loads(self.output(*run)))) for run in ((X86, on_x86), (PROGRAM, on_arm)))
        self.assertEqual(list(arm), list(x86))
        self.assertGreater(len(x86), 20)
        differing = {path: (x86[path], arm[path]) for path in x86 if repr(x86[path]) != repr(arm[path])}
        excused = {
            path for path, pair in differing.items() if re.search(inexact, path) and math.isclose(*pair, rel_tol=1e-12)
        }
        self.assertEqual({path: pair for path, pair in differing.items() if path not in excused}, {})

    def test_reports(self):
        for name, job in ({name: " ".join(parts) for name, parts in JOBS.items()} | WHOLE_JOBS).items():
            with self.subTest(name):
                inexact = BY_EIGEN if name == "wide logistic" else BY_LIBM
                self.assert_same_report(f"{job} --json", f"{job} --json", inexact)

    def test_curves(self):
        for name in "binary", "weighted", "dense float32", "multiclass":
            with self.subTest(name):
                self.output(X86, f"{JOBS[name][0]} --curve x86.csv")
                self.output(PROGRAM, f"{JOBS[name][0]} --curve arm.csv")
                self.assertTrue((self.folder / "arm.csv").read_bytes() == (self.folder / "x86.csv").read_bytes())

    def test_summaries_pass_both_ways(self):
        """Each program merges one shard of its own and one of the other's."""
        resampled = {"bootstrap": ("binary rows.csv --label y --score a --cluster user --bootstrap 40", "")}
        grouped = {"groups": ("binary rows.csv --label y --score a --group user", "")}
        for name, (job, figures) in (JOBS | resampled | grouped).items():
            with self.subTest(name):
                for shard in range(2):
                    self.output(X86, f"{job} {figures} --shard {shard}/2 --save x86-{shard}.sweep")
                    self.output(PROGRAM, f"{job} {figures} --shard {shard}/2 --save arm-{shard}.sweep")
                self.assert_same_report(
                    f"merge x86-0.sweep arm-1.sweep {figures} --json", f"merge arm-0.sweep x86-1.sweep {figures} --json"
                )
