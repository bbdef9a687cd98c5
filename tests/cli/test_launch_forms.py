"""What each form of a report says about a launch, and the slice table."""

import html
import json
import re

from pages import ANIMALS, MARKUP, PageTest

BY = "--by", "country"


class Forms(PageTest):
    def forms_of(self, *words, status=0):
        """The JSON report, and the words of the text, the Markdown and the page."""
        self.run_program(*words, *(f"-or.{kind}" for kind in ("json", "txt", "md", "html", "csv")), status=status)
        page = re.sub(r"<(style|script).*?</\1>|<[^>]*>", " ", self.text_of("r.html"), flags=re.DOTALL)
        texts = self.text_of("r.txt"), html.unescape(self.text_of("r.md").replace("\\", "")), html.unescape(page)
        return json.loads(self.text_of("r.json")), [" ".join(text.split()) for text in texts]

    def test_every_form_has_the_title_and_the_gates(self):
        gates = "--require", "per_class[*].support<1", "--require", "accuracy>0.1"
        report, forms = self.forms_of("multiclass", *ANIMALS, *gates, "--title", "Pets, v2", status=1)
        self.assertEqual(report["title"], "Pets, v2")
        for text in forms:
            self.assertRegex(text, r"Pets, v2.*1 of 2 gates failed.*failed\W* per_class\[\*\].*passed\W* accuracy>0.1")
            for one in report["per_class"]:
                self.assertIn(f"per_class[{one['class']}].support is {one['support']}, against a bound of 1", text)
        cells = {row["key"]: row["value"] for row in self.read_csv("r.csv")}
        keys = "title", "gates.0.passed", "gates.0.failures.1.path", "gates.1.passed"
        self.assertEqual([cells[key] for key in keys], ["Pets, v2", "false", "per_class[dog].support", "true"])

    def test_with_a_baseline_only_changes_are_spoken_of(self):
        report, forms = self.forms_of(*self.launch(), *BY)
        for text in forms:
            self.assertRegex(text, r"worse\W* country=FR: ROC AUC -0\.\d+ \(200 rows, p ")
            self.assertNotRegex(text, "[Dd]ifference in|AUC difference|first minus second")
            for figures in report, *report["slices"]:
                change = figures["changes"][0]["roc_auc_change"]
                self.assertIn(f"{change:+.4f}", text)
                self.assertNotIn(f"{-change:+.4f}", text)
            table = text[text.index("Changes by slice") :]
            by_change = sorted(report["slices"], key=lambda one: one["changes"][0]["roc_auc_change"])
            self.assertEqual(re.findall(r"\b(BR|DE|FR|JP|US)\b", table)[:5], [one["value"] for one in by_change])
            self.assertGreaterEqual(table[: table.index("Changes in ranking")].count("better"), 4)

    def test_a_better_model_is_fit_to_ship_and_a_worse_one_is_not(self):
        words = *self.launch(), *BY, "--where", "country!=FR"
        for text in self.forms_of(*words)[1]:
            self.assertRegex(text, "Fit to ship.*Nothing is shown to be worse")
            self.assertIn("where country!=FR (200 rows filtered out)", text)
        for text in self.forms_of(*words[:9], "new", *words[10:])[1]:
            self.assertRegex(text, r"Do not ship\W* old is worse overall.*the whole set: ROC AUC -0\.\d+, log loss \+")

    def test_gaps_hidden_slices_and_ranking_by_k_are_shown(self):
        compare = self.launch(["BR", "DE", "FR", "BR", "FR"], rows_each=40)
        more = *BY, "--min-slice-rows", 50, "--group", "user", "--top-k", 1, "--top-k", 3
        for words in compare, compare[:8], ["binary", *compare[1:4], "--score", "new"]:
            report, forms = self.forms_of(*words, *more)
            model = report.get("models", [report])[-1]
            figures = [model["group_mrr"], model["group_ndcg"]["3"], model["group_hit_rate"]["1"]]
            figures += [gap[key] for gap in report["gaps"] for key in ("predicted_positive_rate", "recall", "fpr")]
            if words[0] == "compare":
                kind, key = ("changes", "{}_change") if "changes" in report else ("pairs", "{}_difference")
                figures += [report[kind][0][key.format(name)] for name in ("normalized_entropy", "group_roc_auc")]
            for text in forms:
                self.assertIn("1 small slice hidden", text)
                for figure in figures:
                    self.assertIn(f"{figure:.4f}", text)

    def test_a_slice_that_cannot_be_tested_is_counted(self):
        words = *self.launch(), "--score", "user", *BY
        self.write("launch.csv", self.text_of("launch.csv") + "IT,1,1,0.5,0.5\n")
        for text in self.forms_of(*words)[1]:
            self.assertIn("1 slice could not be tested", text)
            self.assertRegex(text, r"country\W+FR\W+new\W+200 ")

    def test_a_cut_table_keeps_the_worst(self):
        words = self.launch([f"c{99 - number}" for number in range(40)], rows_each=40)
        self.assertRegex(self.forms_of(*words, *BY)[1][1], r"Changes by slice.*?\| country \| c97 .*worst 12 of 40")
        self.assertRegex(self.forms_of(*words[:8], *BY)[1][1], r"Slices.*?--:\| \| country \| c97 .*Of 40, these 12")

    def test_a_carried_threshold_is_not_called_tuned(self):
        words = "binary", *self.launch()[1:6]
        self.run_program(*words, "--at", "best-f1", "-o", "validation.json")
        text = self.run_program(*words, "--at-from", "validation.json").stdout
        self.assertIn("carried over", text)
        self.assertNotIn("tuned", text)


class SliceTable(PageTest):
    def test_it_has_a_row_for_each_slice_and_model(self):
        report = self.report(*self.launch(MARKUP, rows_each=20), *BY, "--slice-table", "slices.csv")
        rows = self.read_csv("slices.csv")
        self.assertEqual(list(rows[0])[:3], ["by", "value", "model"])
        self.assertEqual([row["model"] for row in rows], ["old", "new"] * len(MARKUP))
        for one, old, new in zip(report["slices"], rows[::2], rows[1::2]):
            model, change = one["models"][1], one["changes"][0]
            self.assertEqual(new["value"], "'=1+2" if one["value"] == "=1+2" else one["value"])
            self.assertEqual((old["rows"], old["roc_auc_change"]), ("20", ""))
            for column, figure in {
                "roc_auc": model["roc_auc"],
                "roc_auc_ci_high": model["roc_auc_ci"][1],
                "recall": model["operating_points"][0]["recall"],
                "operating_points[best-f1].fp": model["operating_points"][1]["fp"],
                "roc_auc_change": change["roc_auc_change"],
                "p_value_holm": change["p_value_holm"],
            }.items():
                self.assertEqual(float(new[column]) if new[column] else None, figure, column)

    def test_any_task_and_a_merge_write_one(self):
        rows = self.table(label=["a", "b", "c", "a"], guess=["a", "b", "a", "a"], country=["x", "x", "y", "y"])
        self.run_program("multiclass", rows, *BY, "--save", "all.sweep")
        report = self.report("merge", "all.sweep", "--slice-table", "slices.csv")
        self.assertEqual(
            [(row["value"], float(row["accuracy"]), float(row["macro.f1"])) for row in self.read_csv("slices.csv")],
            [(one["value"], one["accuracy"], one["macro"]["f1"]) for one in report["slices"]],
        )

    def test_with_no_slice_left_it_has_only_its_head(self):
        self.run_program(*self.launch(), *BY, "--min-slice-rows", 999, "--slice-table", "slices.csv")
        self.assertRegex(self.text_of("slices.csv"), r"\Aby,value,[^\n]*rows[^\n]*\n\Z")

    def test_it_needs_slices_and_a_known_format(self):
        self.refuses(*self.launch(), "--slice-table", "slices.csv", naming=["--slice-table", "--by"])
        self.refuses(*self.launch(), *BY, "--slice-table", "slices.xlsx", naming=[".csv", ".parquet"])
