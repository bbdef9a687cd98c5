"""Runs the program in a scratch folder, as a user's script would."""

import csv
import json
import os
import random
import struct
import subprocess
import tempfile
import unittest
from pathlib import Path

PROGRAM = os.environ["SCORESWEEP"]
BACKEND = os.environ["SCORESWEEP_TEST_BACKEND"]
ROOT = Path(__file__).resolve().parents[2]
STRUCT_CODES = {"f2": "e", "f4": "f", "f8": "d", "u1": "B", "b1": "B", "i2": "h", "i4": "i", "i8": "q"}
FOUR_ROWS = "score,label\n0.9,1\n0.9,0\n0.4,1\n0.1,0\n"  # its AUC is 0.625


def sample(rows, seed=1):
    """Scores that every float type holds exactly, and their labels."""
    generator = random.Random(seed)
    labels = [int(generator.random() < 0.3) for _ in range(rows)]
    return [(generator.randrange(700) + 300 * label) / 1024 for label in labels], labels


def figures(report):
    """A report without what varies between runs, with sums rounded past their last reliable digit."""
    if isinstance(report, dict):
        return {key: figures(value) for key, value in report.items() if key != "run"}
    if isinstance(report, list):
        return [figures(item) for item in report]
    return float(f"{report:.9g}") if isinstance(report, float) else report


class ProgramTest(unittest.TestCase):
    launcher = ()

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return name

    def table(self, name="rows.csv", **columns):
        lines = [columns, *zip(*columns.values())]
        return self.write(name, "".join(",".join(map(str, line)) + "\n" for line in lines))

    def npy(self, name, values, dtype="<f4", shape=None, fortran=False, version=1):
        header = repr({"descr": dtype, "fortran_order": fortran, "shape": shape or (len(values),)}).encode()
        if not isinstance(values, bytes):
            values = struct.pack(f"{dtype[0].replace('|', '<')}{len(values)}{STRUCT_CODES[dtype[1:]]}", *values)
        header = header.ljust(115 if version > 1 else 117) + b"\n"
        length = struct.pack("<I" if version > 1 else "<H", len(header))
        return self.write(name, b"\x93NUMPY" + bytes([version, 0]) + length + header + values)

    def read_csv(self, name):
        with open(self.folder / name, newline="") as file:
            return list(csv.DictReader(file))

    def command(self, *words):
        evaluates = words[0] in ("binary", "multiclass", "multilabel", "compare", "merge", "logistic")
        return [*self.launcher, PROGRAM, *map(str, words), *(["--backend", BACKEND] if evaluates else [])]

    def run_program(self, *words, status=0, stdin="", **options):
        done = subprocess.run(
            self.command(*words),
            cwd=self.folder,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=300,
            check=False,
            **options,
        )
        self.assertEqual(done.returncode, status, done.stderr)
        return done

    def report(self, *words, **options):
        return json.loads(self.run_program(*words, "--json", **options).stdout)

    def refuses(self, *words, naming, status=2, **options):
        """The run fails with all of `naming` in its message, and leaves no file."""
        before = set(self.folder.rglob("*"))
        message = self.run_program(*words, "-o", "refused.json", status=status, **options).stderr
        for word in naming:
            self.assertIn(word, message)
        self.assertEqual(set(self.folder.rglob("*")), before)
        return message
