"""The page, Markdown and plots as files, and users' text in every form."""

import csv
import json
import os
import random
import re
from xml.etree import ElementTree

from pages import ANIMALS, FRAUD, MARKUP, PageTest
from support import FOUR_ROWS, sample

SVG = "{http://www.w3.org/2000/svg}"
CONTROLS = "[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]"


class Pages(PageTest):
    def plots_of(self, *words):
        """Writes the page and the plots, checks what holds for them all, and returns the plots by name."""
        self.run_program(*words, "-o", "report.html", "-o", "report.md", "--plots", "out/plots")
        page = self.text_of("report.html")
        self.assertLess(len(page.encode()), 2e6)
        self.assertLess(len(self.text_of("report.md")), 65_536)  # the most that a comment on GitHub holds
        plots = {}
        for path in (self.folder / "out/plots").iterdir():
            plots[path.stem] = ElementTree.parse(path).getroot()
            self.assertNotRegex(path.read_text(encoding="utf-8"), r' (d|c?[xy])="[^"]*(nan|inf)')
            path.unlink()
        self.assertEqual(sorted(re.findall(r'data-name="(.*?)"', page)), sorted(plots))
        return plots

    @staticmethod
    def labels_of(plot):
        return [text.text for text in plot.iter(SVG + "text")]

    def test_each_task_has_its_plots(self):
        for words, names in self.each_task():
            with self.subTest(words[0]):
                self.assertLessEqual(names, set(self.plots_of(*words)))
                marks = 'class="verdict"', 'class="value"', "<svg", "<article", "How it was made"
                places = [self.text_of("report.html").index(mark) for mark in marks]
                self.assertEqual(places, sorted(places))

    def test_the_roc_curve_is_drawn_through_its_points(self):
        plot = self.plots_of("binary", self.write("rows.csv", FOUR_ROWS))["roc"]
        path = next(one.get("d") for one in plot.iter(SVG + "path") if one.get("class") == "stroke blue")
        points = [tuple(map(float, pair.split())) for pair in path[1:].split("L")]
        (left, bottom), (right, top) = points[0], points[-1]
        shares = [((x - left) / (right - left), (y - bottom) / (top - bottom)) for x, y in points]
        self.assertEqual(shares, [(0, 0), (0.5, 0.5), (0.5, 1), (1, 1)])
        self.assertLessEqual({"AUC 0.6250", "chance", "best-f1, best-youden"}, set(self.labels_of(plot)))

    def test_the_heat_map_has_counts_and_shares(self):
        plots = self.plots_of("confusion", "--tp", 30, "--fn", 10, "--fp", 20, "--tn", 40)
        for name, cells in (
            ("confusion", ["30", "10", "20", "40"]),
            ("confusion-by-row", ["75%", "25%", "33.3%", "66.7%"]),
            ("confusion-by-column", ["60%", "20%", "40%", "80%"]),
        ):
            self.assertEqual(self.labels_of(plots[name])[6:10], cells)

    def test_the_legends_carry_the_results(self):
        by_country = self.report("binary", *FRAUD, "--by", "country")["slices"]
        self.assertLessEqual(
            {f"{one['value']} (AUC {one['roc_auc']:.4f})" for one in by_country},
            set(self.labels_of(self.plots_of("binary", *FRAUD, "--by", "country")["slices-roc"])),
        )
        self.assertIn("best epoch (12)", self.labels_of(self.plots_of("history", self.training_log())["loss"]))
        models = "compare", *FRAUD, "--score", "amount"
        difference = self.report(*models)["pairs"][0]["roc_auc_difference"]
        self.assertIn(f"{difference:.4f}", self.labels_of(self.plots_of(*models)["differences"]))

    def test_the_largest_groups_have_the_curves_that_they_have_as_slices(self):
        sizes = [4 + 3 * group for group in range(12)]
        users = [f"u{group}" for group, size in enumerate(sizes) for _ in range(size)] + ["one class"] * 99
        generator = random.Random(3)  # no area is halfway between two printed values
        labels = [row % 2 for row in range(sum(sizes))] + [0] * 99
        columns = dict(score=[round(generator.random() + label / 3, 1) for label in labels], label=labels, user=users)
        grouped = self.plots_of("binary", self.table(**columns), "--group", "user")
        self.assertIn("the 10 largest of the 12 groups", self.text_of("report.html"))
        largest = {name: values[sum(sizes[:2]) : -99] for name, values in columns.items()}
        sliced = self.plots_of("binary", self.table(**largest), "--by", "user")

        def drawn(plot):
            lines = [one.get("d") for one in plot.iter(SVG + "path") if one.get("class", "").startswith("stroke")]
            names = {label for label in self.labels_of(plot) if label.startswith("u")}
            return names, {line for line in lines if line.count("L") > 1}

        for kind in "roc", "precision-recall":
            self.assertEqual(len(drawn(grouped[f"groups-{kind}"])[0]), 10)
            self.assertEqual(drawn(grouped[f"groups-{kind}"]), drawn(sliced[f"slices-{kind}"]))

    def test_the_reliability_of_labels_is_that_of_their_cells_pooled(self):
        scores, labels = sample(400)
        cells = self.plots_of("binary", self.table(score=scores, label=labels))["reliability"]
        rows = self.table(p=scores[:200], q=scores[200:], y=labels[:200], z=labels[200:])
        matrix = self.plots_of("multilabel", rows, "--score", "p,q", "--label", "y,z")["reliability"]
        self.assertIn("all labels, pooled", self.labels_of(matrix))
        dots = [[one.attrib for one in plot.iter(SVG + "circle")] for plot in (cells, matrix)]
        self.assertEqual(len({dot["cx"] for dot in dots[0]}), 10)
        self.assertEqual(*dots)

    def test_the_binomial_tail_is_both_ends(self):
        plot = self.plots_of("binomial", 8, 10)["binomial"]
        self.assertIn("the tail (p-value 0.1094)", self.labels_of(plot))
        heights = {}
        for ink in "blue", "red":
            path = next(one.get("d") for one in plot.iter(SVG + "path") if one.get("class") == "fill " + ink)
            levels = [float(pair.split()[1]) for pair in path[1:-1].split("L")]
            heights[ink] = sum(levels[0] - level for level in levels) / 2
        self.assertAlmostEqual(heights["red"] / (heights["red"] + heights["blue"]), 112 / 1024, delta=0.001)

    def test_long_names_that_differ_in_the_middle_stay_apart(self):
        names = ["very " * 9 + word + " and longer" * 5 for word in ("one", "two", "six")]
        plots = self.plots_of("multiclass", self.table(label=names * 2, predicted=names + names[::-1]))
        for plot in "confusion", "classes", "classes-recall":
            starts = {label[:4] for label in self.labels_of(plots[plot]) if label.startswith("\u2026")}
            self.assertEqual(starts, {"\u2026one", "\u2026two", "\u2026six"}, plot)

    def test_pages_stay_small(self):
        self.assertIn("confusion-overview", self.plots_of(*self.many_classes(1000, "&<>" * 50 + "{}")))
        self.assertIn("classes", self.plots_of(*self.many_classes(1500)))
        self.assertIn("precision-recall-log", self.plots_of(*self.rare_positives()))
        generator = random.Random(1)
        scores = self.npy("p.npy", [generator.random() for _ in range(150 * 300)], shape=(300, 150))
        labels = self.npy("y.npy", [row % 150 for row in range(300)], "<i4")
        plot = self.plots_of("multiclass", "--score", scores, "--label", labels)["roc"]
        areas = sorted(
            one["roc_auc"] for one in self.report("multiclass", "--score", scores, "--label", labels)["per_class"]
        )
        named = [float(text.split()[-1][:-1]) for text in self.labels_of(plot) if "AUC" in text]
        self.assertEqual(named, [round(area, 4) for area in areas[:6]])

    def test_odd_scores_draw_finite_points(self):
        for scores, labels in (
            (["-inf", 0.5, 0.5, "inf"], [0, 1, 0, 1]),
            (["-inf", "-inf", "inf", "inf"], [0, 0, 1, 1]),
            ([1.7e308, -1.7e308, 5e-324, 0], [1, 0, 1, 0]),
            ([5e-324, 1e-323, 0, 0], [1, 0, 1, 0]),
            ([0.3] * 4, [0, 1, 0, 1]),
            ([0.1, 0.2, 0.3, 0.4], [0] * 4),
            ([0.1, 0.2, 0.3, 0.4], [1] * 4),
        ):
            with self.subTest(scores):
                plots = self.plots_of("binary", self.table(score=scores, label=labels), "--plot")
                self.assertIn("score-distributions", plots)
                self.assertEqual("roc" in plots, len(set(labels)) == 2)

    def test_parts_that_were_not_asked_for_are_left_out(self):
        self.assertNotIn("roc", self.plots_of("multiclass", *ANIMALS, "--only", "confusion"))
        self.assertNotIn("reliability", self.plots_of("binary", *FRAUD, "--only", "ranking"))
        self.assertNotIn(
            "confusion", self.plots_of("binary", self.write("rows.csv", FOUR_ROWS), "--at", "min-precision=1")
        )

    def test_markdown_has_the_figures(self):
        self.run_program("binary", *FRAUD, "--at", "max-fpr=0.001", "-o", "report.md")
        text = self.text_of("report.md")
        self.assertIn("A positive outranks a negative in 95.2% of pairs", text)
        self.assertIn("| ROC AUC | 0.9522 |", text)
        self.assertIn("| max-fpr=0.001 | 0.90673 | 18 | 1 | 89 | 1,892 |", text)

    def test_a_failed_run_leaves_no_plots(self):
        rows = self.write("rows.csv", FOUR_ROWS)
        self.refuses("binary", self.write("bad.csv", FOUR_ROWS + "x,1\n"), "--plots", "a/b", naming=["row 5"])
        self.refuses("binary", rows, "--plots", "a/b", "--require", "auc>0", naming=["'auc'"])
        self.refuses("binary", rows, "--plots", rows, naming=["--plots", "not a folder"])
        self.refuses("binary", rows, "--plots", rows + "/a", naming=["--plots", "not a folder"])
        self.refuses("binary", rows, "--plots", "refused.json", naming=["two outputs"])
        (self.folder / "plots/det.svg").mkdir(parents=True)
        self.refuses("binary", rows, "--plots", "plots", naming=["det.svg"])

    def test_curves_in_the_terminal(self):
        def drawn(*words, **settings):
            return self.run_program(*words, "--plot", env={**os.environ, "COLUMNS": "80", "LC_ALL": "C", **settings})

        perfect = self.table(score=[0.9, 0.1], label=[1, 0])
        lines = drawn("binary", perfect, "--quiet", "-o", "r.json").stdout.splitlines()
        self.assertRegex(lines[1], r"^    1\|\*{33}     1\|\*{33}$")
        self.assertTrue(all(line[6] == "*" for line in lines[1:-4]))
        self.assertIn("ROC AUC 1.0000", lines[-2])

        done = drawn("binary", *FRAUD, "--json", LC_ALL="C.UTF-8", COLUMNS="50")
        self.assertEqual(json.loads(done.stdout)["rows"], 2000)
        self.assertRegex(done.stderr, "[\u2801-\u28ff]")
        self.assertLessEqual(max(len(line) for line in done.stderr.splitlines() if "|" in line), 50)
        self.assertRegex(drawn("multiclass", *ANIMALS).stdout, r"\* cat: ROC AUC .*\n  o dog: ")
        self.assertIn("no curve for --plot", drawn("multiclass", *ANIMALS, "--only", "confusion").stderr)


class Names(PageTest):
    def test_no_control_or_markup_gets_through(self):
        for words in self.marked_up():
            outputs = ["--plots", ".", *(f"-or.{kind}" for kind in ("html", "md", "json", "txt"))]
            done = self.run_program(*words, *outputs, *([] if {"logistic", "--task"} & set(words) else ["--plot"]))
            files = [*self.folder.glob("r.*"), *self.folder.glob("*.svg")]
            self.assertGreater(len(files), 6)
            for text in done.stdout, done.stderr, *(self.text_of(path) for path in files):
                self.assertNotRegex(text, CONTROLS)
            for path in self.folder.glob("*.svg"):
                tags = {element.tag for element in ElementTree.parse(path).iter()}
                self.assertLessEqual(
                    tags, {SVG + tag for tag in ("svg", "title", "desc", "rect", "path", "circle", "text")}
                )
            self.assertNotRegex(self.text_of("r.html"), "<(i|u|img) |<b>p")
            self.assertNotRegex(self.text_of("r.md"), r"<|\[a\]|@you|[^\\]\*c")
        failed = self.run_program("binary", "\x1b[2J\x9b.csv", status=2)
        self.assertNotRegex(failed.stderr, CONTROLS)

    def test_json_keeps_names_whole(self):
        self.assertEqual(sorted(self.report(*self.marked_up()[0])["classes"]), sorted(MARKUP))

    def test_no_formula_reaches_a_spreadsheet(self):
        classes, groups, *_ = self.marked_up()
        self.run_program(*classes, "--matrix", "matrix.csv", "-o", "report.csv")
        self.run_program(*groups, "--group-table", "groups.csv")
        self.run_program(
            "multiclass",
            self.table(label=["=1+2", "-1"], p=[0.9, 0.2], q=[0.1, 0.8]),
            "--score",
            "p,q",
            "--classes",
            "=1+2,-1",
            "--curve",
            "curve.csv",
        )
        for name in "matrix.csv", "report.csv", "groups.csv", "curve.csv":
            with open(self.folder / name, newline="", encoding="utf-8") as file:
                cells = {cell for row in csv.reader(file) for cell in row}
            self.assertLessEqual({"'=1+2", "-1"}, cells, name)
            self.assertEqual([cell for cell in cells if re.match(r"[=+@]|-[^\d]", cell) and cell != "-inf"], [], name)
        self.assertEqual(sorted(self.report("confusion", "matrix.csv")["classes"]), sorted(MARKUP))
