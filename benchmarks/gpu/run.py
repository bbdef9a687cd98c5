#!/usr/bin/env python3
"""Runs the tests, compute-sanitizer and the timings on a GPU machine, and writes one results file.

It needs no network: only a build with -DSCORESWEEP_TESTS=ON -DSCORESWEEP_BENCHMARKS=ON, or what pack.sh made of one.
Whatever the machine lacks is recorded as skipped. The exit status is 1 if a step failed.
"""

from __future__ import annotations

import argparse
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
SANITIZERS = "memcheck", "racecheck", "initcheck", "synccheck"
# Tests that repeat a job hundreds of times, or fill a budget, take hours under a sanitizer and reach no other kernel.
SANITIZED_TESTS = "*cuda:-*CoverTheTruth*:*AreUniform*:*Budget.*"
TARGETS = {
    "device data, against SortKeys": ("device_report_from_device", "device_sort_keys", 1.5),
    "host data, against a pinned copy": ("device_report_from_host", "device_pinned_copy", 1.25),
}
Step = dict[str, Any]


class Visit:
    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.launcher = shlex.split(arguments.launcher)
        self.results: dict[str, Any] = {"simulated": bool(self.launcher), "rows": arguments.rows, "steps": {}}
        self.environment = dict(os.environ)
        if (carried := arguments.build / "carried").is_dir():
            self.environment["LD_LIBRARY_PATH"] = f"{carried}:{os.environ.get('LD_LIBRARY_PATH', '')}".rstrip(":")

    def record(self, name: str, step: Step) -> None:
        """The file is written after each step, so that a machine that is taken away leaves what was done."""
        self.results["steps"][name] = step
        self.arguments.output.write_text(json.dumps(self.results, indent=2) + "\n")
        print(f"{step['status']:8} {name}  {step.get('reason', '')}".rstrip(), flush=True)

    def run(self, name: str, *command: object, gives_json: bool = False, rows: int | None = None) -> Any:
        words = [*self.launcher, *map(str, command)]
        environment = self.environment | {"SCORESWEEP_BENCHMARK_ROWS": str(rows or self.arguments.rows)}
        start = time.monotonic()
        try:
            done = subprocess.run(words, capture_output=True, text=True, env=environment, timeout=self.arguments.limit)
        except (OSError, subprocess.TimeoutExpired) as error:
            self.record(name, {"status": "failed", "reason": str(error)})
            return None
        status = {0: "passed", 77: "skipped"}.get(done.returncode, "failed")
        step: Step = {"status": status, "seconds": time.monotonic() - start, "command": shlex.join(words)}
        if gives_json and status == "passed":
            step["output"] = json.loads(done.stdout)
        else:
            step["reason" if status == "skipped" else "tail"] = (done.stdout + done.stderr).strip()[-4000:]
        self.record(name, step)
        return step.get("output")

    def test(self) -> None:
        tests = self.arguments.build / "tests/scoresweep_tests"
        self.run("library tests", tests, f"--gtest_filter={self.arguments.tests}", "--gtest_brief=1")
        self.run(
            "program tests",
            sys.executable,
            "-B",
            ROOT / "tests/cli/run.py",
            self.arguments.build / "scoresweep",
            "cuda",
        )

    def sanitize(self) -> None:
        sanitizer = shutil.which("compute-sanitizer") or shutil.which("/usr/local/cuda/bin/compute-sanitizer")
        for tool in SANITIZERS:
            if self.launcher or not sanitizer:
                self.record(tool, {"status": "skipped", "reason": "it needs a real GPU and the CUDA Toolkit"})
                continue
            tests = self.arguments.build / "tests/scoresweep_tests", f"--gtest_filter={SANITIZED_TESTS}"
            self.run(tool, sanitizer, "--tool", tool, "--error-exitcode", 1, *tests, "--gtest_brief=1")

    def time(self) -> None:
        program = self.arguments.build / "benchmarks/scoresweep_benchmarks", "--benchmark_format=json"
        repeats = [] if self.launcher else ["--benchmark_repetitions=3"]
        timed = self.run("timings", *program, "--benchmark_filter=^device_", *repeats, gives_json=True)
        best: dict[str, float] = {}
        for case in timed["benchmarks"] if timed else []:
            name = case["name"].split("/")[0]
            if case.get("error_occurred"):
                self.record(name, {"status": "failed", "reason": case["error_message"]})
            elif case["run_type"] == "iteration":
                best[name] = min(case["real_time"], best.get(name, case["real_time"]))
        for title, (ours, floor, most) in TARGETS.items():
            if self.launcher or ours not in best or floor not in best:
                self.record(title, {"status": "skipped", "reason": "there is no real timing"})
            else:
                ratio = best[ours] / best[floor]
                reason = f"{ratio:.2f}x ({best[ours]:.4g} ms against {best[floor]:.4g} ms; the target is {most}x)"
                self.record(title, {"status": "met" if ratio <= most else "missed", "ratio": ratio, "reason": reason})
        stage_rows = min(self.arguments.rows, 10**7)
        self.run("stages", *program, "--benchmark_filter=/cuda/", gives_json=True, rows=stage_rows)
        for peer in "torchmetrics", "cupy":
            self.run(
                peer,
                sys.executable,
                "-B",
                Path(__file__).with_name("peer.py"),
                peer,
                self.arguments.peer_rows,
                gives_json=True,
            )


def main() -> int:
    def count(text: str) -> int:
        return int(float(text))

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, default=ROOT / "build")
    parser.add_argument("-o", "--output", type=Path, default=Path("gpu-results.json"))
    parser.add_argument("--rows", type=count, default=10**9, help="of the timings; 1e9 takes 20 GB of device memory")
    parser.add_argument("--peer-rows", type=count, default=10**8, help="of torchmetrics and CuPy, which need more")
    parser.add_argument("--parts", default="test,time,sanitize", help="which to run, in order")
    parser.add_argument("--tests", default="*cuda", help="a GoogleTest filter")
    parser.add_argument("--limit", type=float, default=3600, help="seconds for each step")
    parser.add_argument("--launcher", default="", help="a simulator to rehearse under; its times mean nothing")
    arguments = parser.parse_args()
    visit = Visit(arguments)
    parts = {"test": visit.test, "time": visit.time, "sanitize": visit.sanitize}
    if unknown := set(arguments.parts.split(",")) - set(parts):
        parser.error(f"--parts takes {', '.join(parts)}, not {', '.join(unknown)}")
    found = visit.run("devices", arguments.build / "scoresweep", "devices", "--json", gives_json=True)
    if not found or not any(device["usable"] for device in found["devices"][1:]):
        print(f"no GPU is usable; see {arguments.output}", file=sys.stderr)
        return 1
    for part in arguments.parts.split(","):
        parts[part]()
    return int(any(step["status"] == "failed" for step in visit.results["steps"].values()))


if __name__ == "__main__":
    sys.exit(main())
