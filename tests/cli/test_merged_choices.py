"""Options that a summary keeps, and that a merge may choose anew."""

from support import FOUR_ROWS, ProgramTest


class MergedChoices(ProgramTest):
    def test_no_figure_depends_on_the_order_of_the_summaries(self):
        flag = "--trained-negative-rate"
        for name, rate in ("a", 0.2), ("b", 0.5):
            self.run_program("binary", self.write(f"{name}.csv", FOUR_ROWS), flag, rate, "--save", f"{name}.sweep")
        want = self.report("binary", "a.csv", "b.csv", flag, 0.3)["log_loss"]
        for names in ("a.sweep", "b.sweep"), ("b.sweep", "a.sweep"):
            self.refuses("merge", *names, naming=[*names, flag])
            self.assertAlmostEqual(self.report("merge", *names, flag, 0.3)["log_loss"], want, 12)
