"""A bootstrap of shards is that of one run, however the rows were shared out and the summaries merged."""

import random

import test_batch_jobs
from support import ProgramTest, figures, sample

ROWS = 18_000  # more than four turns of shards that cannot split their input
BOOTSTRAP = "--bootstrap", 8, "--seed", 5


def write_rows(test, rows=ROWS):
    """Returns the data options of a weighted test set that shards divide in each of their ways."""
    (scores, labels), (others, truths), draw = sample(rows, 1), sample(rows, 2), random.Random(3)
    columns = {"id": range(rows), "p_0": others, "p_1": scores, "label": labels, "other": truths}
    columns |= {"weight": [draw.randrange(1, 9) / 4 for _ in scores], "region": [draw.randrange(2) for _ in scores]}
    columns |= {"user": [f"u{draw.randrange(50)}" for _ in scores], "guess": [draw.choice("zyx") for _ in scores]}
    test.table(**columns)
    test.table("shuffled.csv", **{name: list(columns[name])[::-1] for name in ("id", "label")})
    named = "--score", "p_1", "--weight", "weight", "--by", "region"
    paired = "--score", "rows.csv:p_1", "--weight", "rows.csv:weight"
    return {
        "ranges": ("rows.csv", *named),
        "turns": (*paired, "--label", test.npy("y.npy", labels, "|u1"), "--by", "rows.csv:region"),
        "filtered turns": (*paired, "--label", "y.npy", "--where", "rows.csv:region==1"),
        "ids": (*paired, "--label", "shuffled.csv:label", "--id", "id"),
    }


class MergedBootstraps(ProgramTest):
    save = test_batch_jobs.Shards.save

    def expect_one_run(self, *words):
        want = figures(self.report(*words, *BOOTSTRAP))
        parts = self.save(4, *words, *BOOTSTRAP)
        self.assertEqual(figures(self.report("merge", *reversed(parts), *BOOTSTRAP)), want)
        for name, some in ("a.sweep", parts[1::2]), ("b.sweep", parts[::2]):
            self.run_program("merge", *some, *BOOTSTRAP, "--allow-partial", "--save", name)
        self.assertEqual(figures(self.report("merge", "a.sweep", "b.sweep", *BOOTSTRAP)), want)

    def test_every_way_of_sharing_rows(self):
        for name, data in write_rows(self).items():
            with self.subTest(name):
                self.expect_one_run("binary", *data)

    def test_every_task(self):
        write_rows(self, 800)
        classes = "multiclass", "rows.csv", "--label", "label"
        for words in (
            ("binary", "rows.csv", "--score", "p_1"),
            ("binary", "rows.csv", "--score", "p_1", "--cluster", "user", "--group", "user"),
            ("compare", "rows.csv", "--score", "p_0", "--score", "p_1", "--by", "region"),
            (*classes, "--score", "p_*"),
            (*classes, "--predicted", "guess", "--weight", "weight"),
            (*classes, "--predicted", "guess", "--cluster", "user"),
            ("multilabel", "rows.csv", "--score", "p_*", "--label", "other,label", "--at", "best-f1"),
            ("compare", "--task", *classes, "--predicted", "guess", "--predicted", "other"),
        ):
            with self.subTest(words):
                self.expect_one_run(*words)

    def test_summaries_of_whole_files_count_in_the_order_of_their_names(self):
        for part in 2, 10:
            scores, labels = sample(300, part)
            words = "binary", self.table(f"{part}.csv", score=scores, label=labels), "--weight", "score", *BOOTSTRAP
            self.run_program(*words, "--save", f"{part}.sweep")
        want = figures(self.report("binary", "*.csv", *words[2:]))
        self.assertEqual(figures(self.report("merge", "10.sweep", "2.sweep", *BOOTSTRAP)), want)
