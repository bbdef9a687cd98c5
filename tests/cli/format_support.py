"""What the tests of file formats share."""

import importlib
import json
import os
import subprocess
import unittest
from pathlib import Path

from support import PROGRAM, ProgramTest, figures, sample

COLUMNS = "--score", "score", "--label", "label"


def lacking(reason):
    """Skips a test, unless SCORESWEEP_TEST_ALL_FORMATS says that nothing may be missing."""
    raise (AssertionError if os.environ.get("SCORESWEEP_TEST_ALL_FORMATS") else unittest.SkipTest)(reason)


def need_module(name):
    if not Path(PROGRAM).with_name(f"libscoresweep_{name}.so").exists():
        lacking(f"this build has no {name} module")


def need_package(name):
    try:
        return importlib.import_module(name)
    except ImportError:
        pass
    return lacking(f"Python has no {name}")


def need_decoder(name, start):
    done = subprocess.run([PROGRAM, "binary", "-"], input=start, capture_output=True, check=False)
    if b"this build lacks" in done.stderr:
        lacking(f"this build has no {name}")


class FormatTest(ProgramTest):
    """Has `scores` and `labels`, and compares a run with that on their plain CSV."""

    rows = 300

    def setUp(self):
        super().setUp()
        self.scores, self.labels = sample(self.rows)
        self.pairs = list(zip(self.scores, self.labels))
        self.expected = self.essence(
            self.report("binary", self.table("plain.csv", score=self.scores, label=self.labels))
        )

    @staticmethod
    def essence(report):
        keys = "rows", "positives", "distinct_scores", "roc_auc", "average_precision", "log_loss", "brier"
        return figures({key: report.get(key) for key in keys})

    def agrees(self, *words, **options):
        self.assertEqual(self.essence(self.report("binary", *words, **options)), self.expected)

    def agrees_in_shards(self, *words, shards=3):
        for shard in range(shards):
            self.run_program("binary", *words, "--shard", f"{shard}/{shards}", "--save", f"{shard}.sweep")
        self.assertEqual(
            self.essence(self.report("merge", *(f"{shard}.sweep" for shard in range(shards)))), self.expected
        )

    def agrees_piped(self, name, *words):
        with subprocess.Popen(["cat", name], cwd=self.folder, stdout=subprocess.PIPE) as cat:
            command = self.command("binary", *words, "-o", "piped.json")
            done = subprocess.run(
                command, cwd=self.folder, stdin=cat.stdout, capture_output=True, text=True, check=False
            )
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertEqual(self.essence(json.loads((self.folder / "piped.json").read_text())), self.expected)

    def bytes_of(self, name):
        return (self.folder / name).read_bytes()
