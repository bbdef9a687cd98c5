"""Under MPI, summaries are saved and reused, and a bootstrap draws as the plain run does."""

import mpi_jobs
from jobs.test_merged_bootstraps import BOOTSTRAP, write_rows
from support import ProgramTest, figures

RANKS = "mpirun", "-n", "3"


class Summaries(ProgramTest):
    expect_plain = mpi_jobs.Ranks.expect_plain

    def on_ranks(self, *words, **options):
        self.launcher = RANKS
        done = self.run_program(*words, "--mpi", **options)
        self.launcher = ()
        return done

    def test_the_ranks_save_one_summary_of_every_task(self):
        write_rows(self, 5000)
        ids = "--group", "user", "--cluster", "user", "--by", "region"
        classes = "multiclass", "rows.csv", "--label", "label"
        for words in (
            ("binary", "rows.csv", "--score", "p_1", "--weight", "weight", "--where", "id>9", "--by", "region"),
            ("compare", "rows.csv", "--score", "p_0", "--score", "p_1", *ids),
            (*classes, "--score", "p_*", "--ovo", "--top-k", 1, *ids),
            ("multilabel", "rows.csv", "--score", "p_*", "--label", "other,label", "--at", "best-f1"),
            ("compare", "--task", *classes, "--predicted", "guess", "--predicted", "other", "--cluster", "user"),
        ):
            with self.subTest(words):
                self.on_ranks(*words, *BOOTSTRAP, "--save", "all.sweep")
                want = figures(self.report(*words, *BOOTSTRAP))
                self.assertEqual(figures(self.report("merge", "all.sweep", *BOOTSTRAP)), want)

    def test_a_bootstrap_of_rows_that_the_ranks_take_in_turns_or_by_id(self):
        ways = write_rows(self)
        for name in "turns", "ids":
            self.expect_plain("binary", *ways[name], *BOOTSTRAP, ranks=[3])

    def test_a_merge_of_more_or_fewer_summaries_than_ranks(self):
        words = "binary", *write_rows(self, 900)["ranges"], *BOOTSTRAP
        want = figures(self.report(*words))
        for count in 2, 5:
            for index in range(count):
                self.run_program(*words, "--shard", f"{index}/{count}", "--save", f"{count}-{index}.sweep")
            self.on_ranks("merge", f"{count}-*.sweep", *BOOTSTRAP, "--save", "all.sweep")
            self.assertEqual(figures(self.report("merge", "all.sweep", *BOOTSTRAP)), want)

    def test_a_job_that_is_run_again_reuses_its_summary(self):
        words = "binary", *write_rows(self, 900)["ranges"], "--save", "all.sweep", "--reuse"
        self.assertNotIn("reused", self.on_ranks(*words).stderr)
        self.assertEqual(self.on_ranks(*words, "--curve", "ranks.csv").stderr.count("reused"), 1)
        self.run_program(*words[:-3], "--curve", "plain.csv")
        self.assertEqual(self.read_csv("ranks.csv"), self.read_csv("plain.csv"))

    def test_a_failure_leaves_no_summary(self):
        self.launcher = RANKS
        rows = self.table(score=[0.5] * 90 + ["nan"] + [0.5] * 9, label=[0, 1] * 50)
        self.refuses("binary", rows, "--mpi", "--save", "all.sweep", naming=["row 91"])
        self.refuses("binary", rows, "--mpi", "--shard", "0/2", naming=["--mpi", "--shard"])
