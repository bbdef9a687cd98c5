"""Runs the program's tests: run.py PROGRAM cpu|cuda|mpi. Status 77 means that they were all skipped."""

import json
import os
import shutil
import subprocess
import sys
import unittest
from pathlib import Path

SKIPPED = 77


def why_not(program, suite):
    if suite == "mpi" and not (shutil.which("mpirun") and program.with_name("libscoresweep_mpi.so").exists()):
        return "this build or machine has no MPI"
    if suite == "cuda":
        found = json.loads(subprocess.check_output([program, "devices", "--json"]))["devices"]
        if not any(device["usable"] for device in found[1:]):
            return found[-1]["reason"]
    return None


def main():
    program, suite = Path(sys.argv[1]).resolve(), sys.argv[2]
    if reason := why_not(program, suite):
        print(f"skipped the program's {suite} tests: {reason}")
        return SKIPPED
    os.environ.update(SCORESWEEP=str(program), SCORESWEEP_TEST_BACKEND="cuda" if suite == "cuda" else "cpu")
    folder = Path(__file__).parent
    folder, pattern = (folder / "mpi", "mpi_*.py") if suite == "mpi" else (folder, "test_*.py")
    tests = unittest.defaultTestLoader.discover(str(folder), pattern)
    result = unittest.TextTestRunner(verbosity=2).run(tests)
    return 0 if result.wasSuccessful() and result.testsRun > 0 else 1


if __name__ == "__main__":
    sys.exit(main())
