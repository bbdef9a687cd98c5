"""The statistical commands, as a user runs them."""

import json
import math

from support import ProgramTest, figures, sample


class Models(ProgramTest):
    def rows(self, count=600):
        (old, labels), (noise, _) = sample(count, 1), sample(count, 2)
        new = [(score + label + other) / 3 for score, label, other in zip(old, labels, noise)]
        return self.table(old=old, new=new, label=labels, user=[f"u{row % 40}" for row in range(count)])

    def test_compare_ranks_named_models_and_holds_their_own_reports(self):
        words = "compare", self.rows(), "--score", "was=old", "--score", "new"
        report = self.report(*words, "--curve", "curves.csv")
        alone = figures(self.report("binary", "rows.csv", "--score", "old"))
        model = figures(report["models"][0])
        self.assertEqual(model.pop("name"), "was")
        self.assertEqual(model, {key: alone[key] for key in model})
        self.assertEqual({row["class"] for row in self.read_csv("curves.csv")}, {"was", "new"})
        self.assertRegex(
            self.run_program(*words).stdout, r"(?s)The ROC AUC of new is 0\.\d+ higher.*Leaderboard.*\n  new .*\n  was "
        )

    def test_compare_writes_each_models_groups(self):
        rows = self.rows()
        self.run_program(
            "compare", rows, "--score", "old", "--score", "new", "--group", "user", "--group-table", "a.csv"
        )
        both = self.read_csv("a.csv")
        self.assertEqual([row.pop("model") for row in both], ["old"] * 40 + ["new"] * 40)
        for name, own in ("old", both[:40]), ("new", both[40:]):
            self.run_program("binary", rows, "--score", name, "--group", "user", "--group-table", "one.csv")
            self.assertEqual(own, self.read_csv("one.csv"))

    def test_compare_names_what_is_wrong(self):
        rows = self.table(a=[0.1, 0.2, 0.3], b=[0.1, "", 0.3], label=[0, 1, 1])
        for words, named in [
            (["--score", "a"], "two or more"),
            (["--score", "a", "--score", "a"], "NAME="),
            (["--score", "a", "--score", "b"], "row 2, column 'b'"),
            (["--score", "a", "--score", "b", "--baseline", "c"], "a, b"),
            (["--score", "a", "--score", "b", "--confidence", "95"], "percentage"),
        ]:
            with self.subTest(named):
                self.assertIn(named, self.run_program("compare", rows, *words, status=2).stderr)

    def test_clusters_and_their_bootstrap_survive_summaries(self):
        data = "binary", self.rows(), "--score", "old", "--cluster", "user"
        for index in range(3):
            self.run_program(*data, "--shard", f"{index}/3", "--save", f"{index}.sweep")
        asked = "--bootstrap", 50, "--seed", 3, "--binning", "mass"
        whole = self.report(*data, *asked)
        self.assertEqual((whole["ci_method"], whole["cluster_count"]), ("clustered", 40))
        self.assertEqual(figures(self.report("merge", "2.sweep", "0.sweep", "1.sweep", *asked)), figures(whole))

    def test_weighted_summaries_need_their_rows_for_a_bootstrap(self):
        data = "binary", self.rows(), "--score", "old", "--weight", "new", "--save", "all.sweep"
        self.run_program(*data)
        self.assertIn("--bootstrap", self.run_program("merge", "all.sweep", "--bootstrap", 20, status=2).stderr)
        whole = self.report(*data, "--bootstrap", 20)
        self.assertEqual(figures(self.report("merge", "all.sweep", "--bootstrap", 20)), figures(whole))

    def test_the_text_says_when_accuracy_is_no_better_than_the_largest_class(self):
        counts = "confusion", "--tp", 99, "--fp", 1, "--fn", 0, "--tn", 0
        self.assertIn("no better than the 99%", self.run_program(*counts).stdout)
        report = self.report(*counts, "--confidence", 0.9, "--bootstrap", 99)
        self.assertEqual((report["confidence"], report["f1_ci"][1]), (0.9, 1))
        self.assertAlmostEqual(report["recall_ci"][0], 0.05 ** (1 / 99))

    def test_binomial_explains_itself(self):
        self.assertAlmostEqual(self.report("binomial", 8, 10)["p_value"], 112 / 1024)
        text = self.run_program("binomial", 8, 10).stdout
        for words in "does not rule out", "not a p-value", "alpha", "Type I error", "Type II error":
            self.assertIn(words, text)

    def test_logistic_takes_words_as_categories(self):
        scores, labels = sample(300)
        columns = dict(x=scores, label=labels, pet=["dog", "cat", "eel"] * 100, code=[2, 1, 3] * 100)
        rows = self.table(**columns)
        words = self.report("logistic", rows, "--features", "x,pet")["coefficients"]
        codes = self.report("logistic", rows, "--features", "x,code", "--categorical", "code")["coefficients"]
        self.assertEqual([one["name"] for one in words], ["intercept", "x", "pet=dog", "pet=eel"])
        self.assertEqual(*(figures([one["z"] for one in fit]) for fit in (words, codes)))
        self.assertIn("Std. error", self.run_program("logistic", rows, "--features", "x").stdout)
        columns["x"][7] = "0.3x"
        message = self.run_program("logistic", self.table(**columns), "--features", "x", status=2).stderr
        self.assertRegex(message, r"(?s)row 8.*--categorical x")


class History(ProgramTest):
    EPOCHS = range(1, 21)
    TRAIN = [1 / epoch for epoch in EPOCHS]
    OVERFIT = [0.3 + math.log(epoch / 8) ** 2 / 5 for epoch in EPOCHS]

    def verdict(self, name, *words):
        report = self.report("history", name, *words)
        return report["verdict"], report["best_epoch"]

    def test_each_verdict(self):
        for want, losses in [
            (("overfitting", 8), self.OVERFIT),
            (("improving", 20), [1 - epoch / 30 for epoch in self.EPOCHS]),
            (("plateau", 20), [0.3 + math.exp(-epoch) for epoch in self.EPOCHS]),
            (("diverged", 8), [*self.OVERFIT[:-1], "nan"]),
            (("overfitting", 8), ["NA" if epoch % 2 else loss for epoch, loss in zip(self.EPOCHS, self.OVERFIT)]),
        ]:
            with self.subTest(want):
                self.assertEqual(self.verdict(self.table(epoch=self.EPOCHS, loss=self.TRAIN, val_loss=losses)), want)

    def test_the_curve_of_a_short_log_is_not_its_noise(self):
        log = self.table(loss=[0.9, 0.6, 0.4, 0.3, 0.2], val_loss=[0.8, 0.6, 0.5, 0.6, 0.75])
        self.assertEqual(self.verdict(log), ("overfitting", 3))

    def test_each_framework(self):
        log = list(zip(self.EPOCHS, self.TRAIN, self.OVERFIT))
        sparse = "".join(f"{e},{t},\n{e},{t},\n{e},,{v}\n" for e, t, v in log)
        parts = "".join(f"  {e},  {t},  {t},  {v - 0.1},  0.1\n" for e, t, v in log)
        entries = [
            one for e, t, v in log for one in (dict(epoch=e, loss=t, grad_norm=math.nan), dict(epoch=e, eval_loss=v))
        ]
        state = dict(log_history=[*entries, dict(epoch=20, train_loss=9, train_runtime=1)])
        for name, text in [
            ("metrics.csv", "epoch,train_loss_step,val_loss\n" + sparse),
            ("excel.csv", ("epoch,loss,val_loss\n" + sparse).replace(",", ";").replace(".", ",")),
            ("results.csv", "  epoch,  train/box_loss,  train/cls_loss,  val/box_loss,  val/cls_loss\n" + parts),
            ("log.jsonl", "".join(json.dumps(entry) + "\n" for entry in entries)),
            ("trainer_state.json", json.dumps(state, indent=2)),
        ]:
            with self.subTest(name):
                self.assertEqual(self.verdict(self.write(name, text)), ("overfitting", 8))

    def test_unusual_names_must_be_given(self):
        log = self.table(epoch=self.EPOCHS, fit=self.TRAIN, held=self.OVERFIT)
        self.assertIn("--validation", self.run_program("history", log, status=2).stderr)
        self.assertEqual(self.verdict(log, "--train", "fit", "--validation", "held"), ("overfitting", 8))
