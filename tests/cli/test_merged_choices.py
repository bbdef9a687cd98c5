"""Options that a summary keeps, and that a merge may choose anew."""

from support import FOUR_ROWS, ProgramTest, figures

GROUPS = "binary", "--score", "p_1", "--group", "user"
CLASSES = "multiclass", "--score", "p_*"


class MergedChoices(ProgramTest):
    def test_no_figure_depends_on_the_order_of_the_summaries(self):
        flag = "--trained-negative-rate"
        for name, rate in ("a", 0.2), ("b", 0.5):
            self.run_program("binary", self.write(f"{name}.csv", FOUR_ROWS), flag, rate, "--save", f"{name}.sweep")
        want = self.report("binary", "a.csv", "b.csv", flag, 0.3)["log_loss"]
        for names in ("a.sweep", "b.sweep"), ("b.sweep", "a.sweep"):
            self.refuses("merge", *names, naming=[*names, flag])
            self.assertAlmostEqual(self.report("merge", *names, flag, 0.3)["log_loss"], want, 12)

    def save_both(self, words, a, b):
        columns = {"p_0": [0.2, 0.6, 0.7], "p_1": [0.8, 0.4, 0.3], "label": [1, 0, 1], "other": [0, 1, 1]}
        for name, own in ("a", a), ("b", b):
            rows = self.table(f"{name}.csv", **columns, user=[1, 1, name])
            self.run_program(words[0], rows, *words[1:], *own, "--save", f"{name}.sweep")
        return ("a.sweep", "b.sweep"), ("b.sweep", "a.sweep")

    def test_a_merge_must_choose_where_the_summaries_differ(self):
        for words, flag, a, b in (
            (GROUPS, "--top-k", 1, 2),
            (GROUPS, "--group-score", "max", "none"),
            (CLASSES, "--top-k", 1, "1,2"),
            (CLASSES, "--class-names", "x,y", "y,x"),
            (CLASSES, "--binning", "width", "mass"),
            (CLASSES, "--only", "confusion", "confusion,ranking"),
            ((*CLASSES, "--only", "ranking"), "--bins", 5, 7),
            (("multilabel", "--score", "p_*", "--label", "label,other"), "--at", "best-f1", "best-mcc"),
            (("compare", "--score", "p_0", "--score", "p_1"), "--baseline", "p_0", "p_1"),
        ):
            with self.subTest((words, flag)):
                orders = self.save_both(words, (flag, a), (flag, b))
                want = figures(self.report(words[0], "a.csv", "b.csv", *words[1:], flag, a))
                for names in orders:
                    self.refuses("merge", *names, naming=[*names, flag])
                    self.assertEqual(figures(self.report("merge", *names, flag, a)), want)

    def test_figures_that_only_some_were_asked_for_are_left_out(self):
        for option, key in (["--ovo"], "ovo"), (["--top-k", 1], "top_k_accuracy"):
            for a, b, lacking in (option, [], "b"), ([], option, "a"):
                for names in self.save_both(CLASSES, a, b):
                    report = self.report("merge", *names)
                    self.assertFalse(report.get(key))
                    self.assertIn(f"{lacking}.sweep was saved without {option[0]}", report["warnings"][0])
