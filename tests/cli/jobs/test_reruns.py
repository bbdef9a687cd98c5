"""Jobs that are submitted again, and what launchers say of a process."""

import os

from support import FOUR_ROWS, ProgramTest, figures, sample


def array_task(task, first=None, last=None):
    first, last = (task if end is None else end for end in (first, last))
    values = {"ID": task, "MIN": first, "MAX": last, "COUNT": last - first + 1}
    return os.environ | {f"SLURM_ARRAY_TASK_{key}": str(value) for key, value in values.items()}


class Reuse(ProgramTest):
    def setUp(self):
        super().setUp()
        self.scores, self.labels = sample(6000)
        self.data = (
            "binary",
            "--score",
            self.npy("p.npy", self.scores),
            "--label",
            self.npy("y.npy", self.labels, "|u1"),
        )
        self.shard = *self.data, "--shard", "1/3"
        self.saved = self.folder / "out.sweep"

    def reuses(self, *words, **options):
        """Whether the run left the summary alone, which it must then say."""
        before = self.saved.exists() and self.saved.stat().st_ino
        done = self.run_program(*words, "--save", self.saved.name, "--reuse", **options)
        kept = before == self.saved.stat().st_ino
        self.assertEqual("reused" in done.stderr, kept)
        return kept

    def test_the_same_job_is_done_once(self):
        self.run_program(*self.shard, "--save", self.saved.name)
        self.assertTrue(self.reuses(*self.shard))
        self.assertTrue(self.reuses("binary", *self.shard[3:], *self.data[1:3], "--threads", 1, "--memory", "64M"))
        self.assertTrue(self.reuses(*self.data, "--shard", "slurm/3", env=array_task(1)))

    def test_another_shard_or_option_is_done_again(self):
        others = [(*self.data, "--shard", shard) for shard in ("2/3", "1/4")] + [self.data]
        for option in ("--missing", "drop"), ("--bootstrap", 9), ("--positive", 0), ("--weight", "p.npy"):
            others.append((*self.shard, *option))
        for other in others:
            with self.subTest(other):
                self.assertEqual([self.reuses(*words) for words in (self.shard, other, other)], [False, False, True])

    def test_a_damaged_summary_is_made_again(self):
        self.assertFalse(self.reuses(*self.shard))
        good = self.saved.read_bytes()
        for place in 0, 9, 40, len(good) // 2, len(good) - 30, len(good) - 1:
            for damaged in good[:place], good[:place] + bytes([good[place] ^ 4]) + good[place + 1 :]:
                self.saved.write_bytes(damaged)
                self.assertFalse(self.reuses(*self.shard))
                self.assertEqual(self.saved.read_bytes(), good)

    def test_a_change_in_the_middle_of_an_input_is_noticed(self):
        self.assertFalse(self.reuses(*self.shard))
        self.scores[3000] = 0.999
        self.npy("p.npy", self.scores)
        self.assertFalse(self.reuses(*self.shard))

    def test_a_merge_is_not_taken_for_one_of_its_shards(self):
        for index in range(3):
            self.run_program(*self.data, "--shard", f"{index}/3", "--save", f"{index}.sweep")
        merge = "merge", "1.sweep", "2.sweep", "--allow-partial"
        self.assertEqual([self.reuses(*words) for words in (merge, merge, self.shard)], [False, True, False])
        self.assertEqual(self.report("merge", "0.sweep", self.saved.name, "2.sweep")["rows"], 6000)

    def test_reports_and_gates_come_from_the_summary(self):
        words = *self.data, "--by", "p.npy", "--buckets", "p.npy=q3", "--at", "best-mcc"
        want = self.report(*words, "--save", self.saved.name)
        self.assertTrue(self.reuses(*words, "--require", "roc_auc>0.99", status=1))
        self.assertEqual(figures(self.report(*words, "--save", self.saved.name, "--reuse")), figures(want))

    def test_it_needs_a_summary_and_files(self):
        self.refuses(*self.data, "--reuse", naming=["--reuse", "--save"])
        self.refuses("binary", "-", "--save", "a.sweep", "--reuse", stdin=FOUR_ROWS, naming=["--reuse", "pipe"])


class Launchers(ProgramTest):
    def setUp(self):
        super().setUp()
        scores, labels = sample(100)
        self.data = "binary", self.table(score=scores, label=labels)

    def messages(self, *words, **variables):
        return self.run_program(*self.data, *words, env=os.environ | variables).stderr

    def test_a_task_that_is_submitted_again_reads_its_own_share(self):
        want = figures(self.report(*self.data, "--shard", "2/4"))
        for array in array_task(2, 0, 3), array_task(2), array_task(2, 2, 3):
            self.assertEqual(figures(self.report(*self.data, "--shard", "slurm/4", env=array)), want)
        self.refuses(*self.data, "--shard", "slurm/4", env=array_task(4, 1, 4), naming=["task 4", "--array=0-3"])
        self.refuses(*self.data, "--shard", "slurm/4", naming=["SLURM_ARRAY_TASK_ID"])
        for bad in "slurm/", "slurm/0", "slurm/x":
            self.refuses(*self.data, "--shard", bad, env=array_task(0), naming=["slurm/N"])

    def test_without_a_count_a_part_of_an_array_is_doubted(self):
        for array in array_task(0), array_task(1), array_task(5, 5, 6):
            self.assertIn("slurm/N", self.messages("--shard", "slurm", **array))
        self.assertNotIn("slurm/N", self.messages("--shard", "slurm", **array_task(1, 1, 2)))
        self.refuses(*self.data, "--shard", "slurm", env=array_task(2), naming=["Task 2", "slurm/N"])

    def test_ranks_that_each_do_the_whole_job_say_so(self):
        for name in "OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS", "PMIX_RANK":
            with self.subTest(name):
                self.assertRegex(self.messages(**{name: "3"}), "each does the whole job\n.*--mpi.*--shard")
                self.assertNotIn("launcher", self.messages("--shard", "0/3", **{name: "3"}))
        self.assertIn("same share", self.messages("--shard", "slurm/2", **array_task(0), SLURM_STEP_NUM_TASKS="2"))

    def test_a_lone_process_is_not_doubted(self):
        for variables in (
            {"OMPI_COMM_WORLD_SIZE": "1", "SLURM_STEP_NUM_TASKS": "2"},
            {"SLURM_NTASKS": "8", "SLURM_PROCID": "0"},
            {"PMIX_RANK": "0"},
        ):
            self.assertNotIn("launcher", self.messages(**variables))
