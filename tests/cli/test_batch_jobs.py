"""Shards, summaries, signals and a failing machine."""

import json
import os
import random
import resource
import signal
import subprocess

from support import BACKEND, ROOT, ProgramTest, figures, sample


class Shards(ProgramTest):
    def save(self, count, *words):
        for index in range(count):
            self.run_program(*words, "--shard", f"{index}/{count}", "--save", f"{index}.sweep")
        return [f"{index}.sweep" for index in range(count)]

    def test_every_way_of_cutting_gives_the_whole(self):
        scores, labels = sample(9000)
        rows = self.table(
            score=scores,
            label=labels,
            user=[f"u{row % 70}" for row in range(9000)],
            odd=[row % 2 for row in range(9000)],
        )
        arrays = "--score", self.npy("p.npy", scores), "--label", self.npy("y.npy", labels, "|u1")
        for data in (rows, "--group", "user", "--by", "odd"), arrays, (*arrays[:2], "--label", "rows.csv:label"):
            with self.subTest(data):
                self.assertEqual(
                    figures(self.report("merge", *self.save(4, "binary", *data))), figures(self.report("binary", *data))
                )

    def test_a_lone_row_saves_its_weight_without_its_square(self):
        rows, draw = 100_000, random.Random(1).random
        scores = self.npy("p.npy", [0.5 + 4 * row / 2**24 for row in range(rows)])
        labels = self.npy("y.npy", [row % 2 for row in range(rows)], "|u1")
        weights = self.npy("w.npy", [draw() for _ in range(rows)], "<f8")
        (saved,) = self.save(1, "binary", "--score", scores, "--label", labels, "--weight", weights)
        self.assertLess((self.folder / saved).stat().st_size, 9.5 * rows)

    def test_shards_may_be_empty_or_see_other_classes(self):
        rows = self.table(label=["b", "c", "a"], guess=["b", "b", "c"])
        self.assertEqual(
            figures(self.report("merge", *self.save(7, "multiclass", rows))), figures(self.report("multiclass", rows))
        )

    def test_a_bad_row_keeps_its_number(self):
        for bad in "x", "":
            rows = self.table(score=[0.5] * 90 + [bad] + [0.5] * 9, label=[0, 1] * 50)
            self.refuses("binary", rows, "--shard", "2/3", naming=["row 91"])

    def test_missing_and_repeated_shards_are_refused(self):
        scores, labels = sample(100)
        parts = self.save(3, "binary", self.table(score=scores, label=labels))
        self.refuses("merge", parts[0], parts[2], naming=["missing: 1", "--allow-partial"])
        self.write("copy.sweep", (self.folder / parts[1]).read_bytes())
        self.refuses("merge", *parts, "copy.sweep", naming=["copy.sweep", parts[1]])
        self.assertIn(
            "not one whole", self.report("merge", *parts[:2], "--allow-partial", "--save", "two.sweep")["warnings"][0]
        )
        self.assertEqual(self.report("merge", "two.sweep", parts[2])["rows"], 100)

    def test_shards_know_their_test_set(self):
        a, b = (self.table(f"{seed}.csv", **dict(zip(["score", "label"], sample(50, seed)))) for seed in (1, 2))
        parts = self.save(2, "binary", a, b)
        self.run_program("merge", *parts, "--save", "all.sweep")
        self.refuses("merge", "all.sweep", *parts, naming=["all.sweep", "0.sweep"])
        self.run_program("binary", b, a, "--shard", "1/2", "--save", parts[1])
        self.refuses("merge", *parts, naming=["different inputs"])

    def test_shards_of_different_counts_are_refused_for_that(self):
        data = "binary", self.table(**dict(zip(["score", "label"], sample(50))))
        parts = self.save(3, *data)
        self.run_program(*data, "--shard", "0/1", "--save", "whole.sweep")
        self.run_program(*data, "--shard", "3/4", "--save", "other.sweep")
        for names in (*parts[:2], "other.sweep"), ("whole.sweep", *parts[1:]):
            self.assertNotIn("different inputs", self.refuses("merge", *names, naming=["different ways", "same N"]))

    def test_slurm_names_the_shard(self):
        scores, labels = sample(100)
        data = "--score", self.npy("p.npy", scores), "--label", self.npy("y.npy", labels, "|u1")
        array = {
            f"SLURM_ARRAY_TASK_{key}": str(value) for key, value in {"ID": 4, "MIN": 1, "MAX": 4, "COUNT": 4}.items()
        }
        report = self.report("binary", *data, "--shard", "slurm", env=os.environ | array)
        self.assertEqual(figures(report), figures(self.report("binary", *data, "--shard", "3/4")))

    def test_summaries_of_every_released_version_open(self):
        summaries = sorted((ROOT / "tests/summaries").rglob("*.sweep"))
        self.assertEqual({summary.read_bytes()[8] for summary in summaries}, {1, 2, 3})
        for summary in summaries:
            bootstrap = ("--bootstrap", 50, "--seed", 3) if summary.stem.endswith("-bootstrap") else ()
            with self.subTest(summary.name):
                want, got = (
                    figures(json.loads(summary.with_suffix(".json").read_text())),
                    figures(self.report("merge", summary, *bootstrap)),
                )
                self.assertLessEqual(set(want.pop("warnings")), set(got["warnings"]))
                self.assertEqual(within(got, want), want)


def within(got, want):
    """`got` without the keys that later releases added."""
    if isinstance(want, dict):
        return {key: within(got[key], value) for key, value in want.items()}
    return [within(*pair) for pair in zip(got, want)] if isinstance(want, list) else got


class Faults(ProgramTest):
    def test_a_full_disk_has_status_3(self):
        self.run_program("generate", "--rows", 20_000, "-o", "rows.npy")

        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (9000, 9000))

        for flag, name in ("--curve", "c.csv"), ("--save", "s.sweep"):
            self.refuses("binary", "rows.npy", flag, name, naming=[name], status=3, preexec_fn=limit)

    def test_a_report_that_cannot_fit_the_budget_is_refused(self):
        rows = self.table(score=[0.5] * 5000, label=[0, 1] * 2500, shop=range(5000))
        self.refuses("binary", rows, "--by", "shop", "--memory", "32M", naming=["slices", "--memory"], status=3)

    def test_signals_leave_nothing(self):
        rows = "".join(f"0.{row},{row % 2}\n" for row in range(200_000 if BACKEND == "cuda" else 1_500_000))
        for number in signal.SIGTERM, signal.SIGKILL:
            command = self.command("binary", "-", "--memory", "32M", "--scratch", ".", "-o", "r.json", "--quiet")
            with subprocess.Popen(command, cwd=self.folder, stdin=subprocess.PIPE) as job:
                job.stdin.write(f"score,label\n{rows}".encode())
                job.stdin.flush()
                job.send_signal(number)
                self.assertEqual(job.wait(timeout=30), -number)
            self.assertEqual(list(self.folder.iterdir()), [])

    def test_device_faults_have_status_3(self):
        if "simulated" not in self.report("devices")["devices"][-1]["name"]:
            self.skipTest("only the simulator can inject faults")
        self.run_program("generate", "--rows", 3000, "-o", "rows.npy")
        for fault in [f"{call}:{count}" for call in ("malloc", "memcpy", "launch") for count in (1, 2, 5, 7)]:
            with self.subTest(fault):
                self.refuses("binary", "rows.npy", naming=["GPU"], status=3, env=os.environ | {"CUDASIM_FAIL": fault})
