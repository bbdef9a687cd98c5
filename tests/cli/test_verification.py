"""Verification trials: the rules dcf and min-specificity, and the interval of the equal error rate."""

from doc_pages import run_page
from support import FOUR_ROWS, ProgramTest, figures, sample


class Verification(ProgramTest):
    def rows(self):
        scores, labels = sample(600)
        columns = {"half": [row % 2 for row in range(600)], "speaker": [row // 10 for row in range(600)]}
        return self.table(score=scores, label=labels, **columns), "--score", "score", "--label", "label"

    def test_the_page_of_the_docs(self):
        run_page(self, "verification.md")

    def test_slices_give_the_cost_at_the_whole_sets_threshold(self):
        report = self.report("binary", *self.rows(), "--at", "dcf=0.2:2:1", "--at", "best-f1", "--by", "half")
        self.assertEqual(len(report["slices"]), 2)
        for part in (report, *report["slices"]):
            point, other = part["operating_points"]
            self.assertEqual(point["threshold"], report["operating_points"][0]["threshold"])
            self.assertAlmostEqual(point["dcf"], point["fnr"] + 2 * point["fpr"], places=12)
            self.assertNotIn("dcf", other)
            self.assertTrue(part["eer_ci"][0] < part["eer"] < part["eer_ci"][1])

    def test_shards_give_the_same_figures(self):
        rules = "--at", "dcf=0.01:10:1", "--at", "min-specificity=0.9"
        for shard in 0, 1:
            self.run_program("binary", *self.rows(), "--shard", f"{shard}/2", "--save", f"{shard}.sweep")
        merged = figures(self.report("merge", "0.sweep", "1.sweep", *rules))
        whole = figures(self.report("binary", *self.rows(), *rules))
        for key in "eer_ci", "operating_points":
            self.assertEqual(merged[key], whole[key])

    def test_clusters_need_the_bootstrap_whatever_the_budget(self):
        clustered = "binary", *self.rows(), "--cluster", "speaker"
        self.assertIsNone(self.report(*clustered)["eer_ci"])
        drawn = self.report(*clustered, "--bootstrap", 40)
        self.assertTrue(drawn["eer_ci"][0] < drawn["eer"] < drawn["eer_ci"][1])
        self.assertEqual(self.report(*clustered, "--bootstrap", 40, "--memory", "64M")["eer_ci"], drawn["eer_ci"])

    def test_one_class_has_no_cost_and_no_interval(self):
        report = self.report("binary", self.table(score=[0.1, 0.2], label=[1, 1]), "--at", "dcf=0.01:1:1")
        point = report["operating_points"][0]
        self.assertEqual((point["threshold"], point["dcf"], report["eer_ci"]), (None, None, None))

    def test_bad_rules_are_refused(self):
        rows = self.write("rows.csv", FOUR_ROWS)
        for argument in "", "0.01", "0.01:1", "0.01:1:1:1", "0:1:1", "1:1:1", "0.1:0:1", "0.1:1:inf", "0.1:x:1", "::":
            self.refuses("binary", rows, "--at", f"dcf={argument}", naming=[f"dcf={argument}", "as in dcf=0.01:1:1"])
        self.refuses("binary", rows, "--at", "min-specificity=99", naming=["from 0 to 1"])
        self.refuses("binary", rows, "--at", "mindcf", naming=["min-specificity=X", "dcf=P:MISS:FALSE"])
