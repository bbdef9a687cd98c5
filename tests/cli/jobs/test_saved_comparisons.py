"""A comparison of two-class models, in shards."""

import random

import test_batch_jobs
from support import ProgramTest, figures, sample

ROWS = 900
SCORES = "--score", "old=a", "--score", "new=b"


class SavedComparisons(ProgramTest):
    save = test_batch_jobs.Shards.save

    def setUp(self):
        super().setUp()
        (a, labels), (b, _), draw = sample(ROWS, 1), sample(ROWS, 2), random.Random(3)
        self.rows = self.table(
            a=a,
            b=b,
            label=labels,
            guess_a=[int(score > 0.5) for score in a],
            guess_b=[int(score > 0.4) for score in b],
            hits=[draw.randrange(4) for _ in a],
            misses=[draw.randrange(9) for _ in a],
            weight=[draw.randrange(1, 9) / 4 for _ in a],
            query=[f"q{row // 6}" for row in range(ROWS)],
            user=[f"u{row // 6 * 7 % 40}" for row in range(ROWS)],
            region=[row * row % 3 for row in range(ROWS)],
        )

    def test_shards_in_any_order_give_the_whole(self):
        for data in (
            SCORES,
            (*SCORES, "--weight", "weight", "--by", "region"),
            (*SCORES, "--group", "query", "--cluster", "user", "--top-k", 3, "--by", "region"),
            (*SCORES, "--positives", "hits", "--negatives", "misses"),
            (*SCORES, "--baseline", "new", "--trained-negative-rate", "new=0.5", "--where", "weight>0.5"),
            ("--predicted", "guess_a", "--predicted", "guess_b", "--cluster", "user"),
            ("--predicted", "guess_a", "--predicted", "guess_b", "--by", "region"),
        ):
            with self.subTest(data):
                first, second, third = self.save(3, "compare", self.rows, *data)
                self.assertEqual(
                    figures(self.report("merge", third, first, second, "--bootstrap", 24)),
                    figures(self.report("compare", self.rows, *data, "--bootstrap", 24)),
                )

    def test_a_merge_chooses_what_to_report(self):
        data = "compare", self.rows, *SCORES, "--group", "query"
        self.run_program(*data, "--at", "max-fpr=0.2", "-o", "tuned.json")
        asked = "--at-from", "tuned.json", "--baseline", "old", "--curve", "c.csv", "--group-table", "g.csv"
        want = figures(self.report(*data, *asked)), self.read_csv("c.csv"), self.read_csv("g.csv")
        merged = self.report("merge", *self.save(2, *data), *asked)
        self.assertEqual((figures(merged), self.read_csv("c.csv"), self.read_csv("g.csv")), want)

    def test_other_models_and_tasks_are_refused(self):
        self.run_program("compare", self.rows, *SCORES, "--save", "0.sweep")
        self.run_program("compare", self.rows, "--score", "new=b", "--score", "old=a", "--save", "1.sweep")
        self.run_program("binary", self.rows, "--score", "a", "--save", "2.sweep")
        self.refuses("merge", "0.sweep", "1.sweep", naming=["1.sweep", "new, old"])
        self.refuses("merge", "0.sweep", "2.sweep", naming=["2.sweep", "binary", "compare"])
        self.refuses("merge", "0.sweep", "--baseline", "other", naming=["other"])
