"""Ranking within requests, and differences in group AUC, from the command."""

from support import ProgramTest, figures, sample


def request_log(test, rows=3000):
    """Named requests of five scattered rows, of which each user has several."""
    (a, labels), (b, _) = sample(rows, 1), sample(rows, 2)
    requests = [row * 7 % (rows // 5) for row in range(rows)]
    return test.table(
        a=[round(score, 1) for score in a],
        b=b,
        label=labels,
        request=[f"r{request}" for request in requests],
        user=[f"u{request % 70}" for request in requests],
        half=[row * 2 // rows for row in range(rows)],
    )


class Groups(ProgramTest):
    def test_a_tie_at_the_top_counts_half(self):
        rows = self.table(score=[0.9, 0.9, 0.1, 0.5], label=[1, 0, 0, 0], request=["a", "a", "a", "b"])
        report = self.report("binary", rows, "--group", "request", "--top-k", 1, "--top-k", 4)
        self.assertEqual(report["group_hit_rate"], {"1": 0.5, "4": 1})
        self.assertEqual(report["group_precision"], {"1": 0.5, "4": 0.25})
        self.assertEqual(report["group_mrr"], 0.75)

    def test_shards_merge_to_the_same_ranks(self):
        words = "binary", request_log(self), "--score", "a", "--group", "request", "--by", "half"
        for index in range(3):
            self.run_program(*words, "--shard", f"{index}/3", "--save", f"{index}.sweep")
        want = self.report(*words, "--top-k", "1,3")
        self.assertEqual(list(want["slices"][0]["group_ndcg"]), ["1", "3"])
        self.assertEqual(figures(self.report("merge", "*.sweep", "--top-k", "1,3")), figures(want))

    def test_a_summary_remembers_its_top_k(self):
        want = self.report(
            "binary", request_log(self), "--score", "a", "--group", "request", "--top-k", 2, "--save", "s.sweep"
        )
        self.assertEqual(figures(self.report("merge", "s.sweep")["group_recall"]), figures(want["group_recall"]))
