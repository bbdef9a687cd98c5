"""Crosses, buckets and carried thresholds, from files and through summaries."""

import json
from collections import Counter

from support import FOUR_ROWS, ProgramTest, figures, sample

MODELS = "--score", "score", "--score", "other"
LABELS = "--label", "y_a,y_b", "--score", "p_a,p_b"
SLICES = "--by", "country,age", "--by", "seen", "--buckets", "age=9,30", "--buckets", "seen=month"


def review_table(test, name="rows.csv", rows=600, seed=1):
    scores, labels = sample(rows, seed)
    others, truths = sample(rows, seed + 10)
    return test.table(
        name,
        score=scores,
        label=labels,
        other=[score / 2 for score in others],
        country=["US" if row % 3 else "BR" for row in range(rows)],
        age=[row % 50 if row % 100 else "" for row in range(rows)],
        seen=[f"2026-0{1 + 2 * row // rows}-{1 + row % 28:02} 10:00:00" for row in range(rows)],
        p_a=scores,
        p_b=[score / 2 for score in others],
        y_a=labels,
        y_b=truths,
    )


def thresholds(report):
    return [(point["rule"], point["threshold"]) for point in report["operating_points"]]


class Slices(ProgramTest):
    def test_crosses_and_buckets_are_in_order_and_survive_shards(self):
        words = "binary", review_table(self), "--score", "score", "--label", "label", *SLICES
        report = self.report(*words)
        ranges = "<9", "[9, 30)", ">=30", "(missing)"
        sizes = Counter(
            (row["country"], sum(int(row["age"]) >= edge for edge in (9, 30)) if row["age"] else 3)
            for row in self.read_csv("rows.csv")
        )
        want = [([country, ranges[bucket]], rows) for (country, bucket), rows in sorted(sizes.items())]
        want += [(["2026-01"], 300), (["2026-02"], 300)]
        self.assertEqual([(one["values"], one["rows"]) for one in report["slices"]], want)
        for shard in range(3):
            self.run_program(*words, "--shard", f"{shard}/3", "--save", f"{shard}.sweep")
        merged = self.report("merge", "2.sweep", "0.sweep", "1.sweep")
        self.assertEqual(figures(merged), figures(report))
        large = self.report("merge", "*.sweep", "--min-slice-rows", 10)
        self.assertEqual((len(large["slices"]), large["slices_hidden"]), (8, 2))

    def test_quantiles_make_equal_ranges(self):
        scores, labels = sample(100)
        rows = self.table(score=scores, label=labels, x=[row * 37 % 100 / 4 for row in range(100)])
        report = self.report("binary", rows, "--by", "x", "--buckets", "x=q4")
        want = [(name, 25) for name in ("<6.25", "[6.25, 12.5)", "[12.5, 18.75)", ">=18.75")]
        self.assertEqual([(one["value"], one["rows"]) for one in report["slices"]], want)

    def test_curves_stay_with_their_slices_when_some_are_hidden(self):
        scores, labels = sample(210)
        by = ["a"] * 10 + ["b"] * 100 + ["c"] * 100
        for name, first in ("hidden", 0), ("absent", 10):
            rows = self.table(score=scores[first:], label=labels[first:], x=by[first:])
            self.run_program("binary", rows, "--by", "x", "--min-slice-rows", 20, "--plots", name)
        hidden, absent = ((self.folder / name / "slices-roc.svg").read_text() for name in ("hidden", "absent"))
        paths = [{part.split('"')[0] for part in svg.split(' d="')[1:]} for svg in (hidden, absent)]
        curves = sorted(paths[1], key=len)[-3:]  # those of b and c, and the whole set's
        self.assertGreaterEqual(len(paths[0].intersection(curves)), 2)

    def test_bad_buckets_are_named(self):
        words = "binary", review_table(self), "--score", "score", "--label", "label", "--by", "age"
        self.refuses(*words, "--buckets", "seen=day", naming=["--by seen", "age"])
        self.refuses(*words, "--buckets", "age=30,18", naming=["--buckets age=30,18", "rising"])
        self.refuses(*words, "--by", "country", "--buckets", "country=1", naming=["rows.csv", "country", "'BR'"])


class CarriedThresholds(ProgramTest):
    def tune(self, *words):
        self.run_program(*words, "-o", "tuned.json")
        return json.loads((self.folder / "tuned.json").read_text())

    def test_they_read_back_exactly(self):
        labels = self.npy("y.npy", [0, 1, 0, 1], "|u1")
        for dtype, scores in (
            ("<f4", [0.1, 0.7, 0.6999999, 0.9]),
            ("<f8", [0.3, 0.1 + 0.2, 0.2, 0.9]),
            ("<i8", [2**62, 2**62 + 1, -5, 2**62 + 2]),
        ):
            words = "binary", "--score", self.npy("p.npy", scores, dtype), "--label", labels
            tuned = self.tune(*words, "--at", "best-f1", "--at", "top=0")
            got = self.report(*words, "--at-from", "tuned.json", "--at", "max-fpr=0.5")
            self.assertEqual(thresholds(got)[:2], [("from:best-f1", scores[1]), ("from:top=0", "inf")])
            self.assertEqual([(point["tp"], point["fp"]) for point in got["operating_points"][:2]], [(2, 0), (0, 0)])
            self.assertEqual(tuned["operating_points"][0]["threshold"], scores[1])
            capped = [point["recall_at_cap_ci"] is not None for point in got["operating_points"]]
            self.assertEqual(capped, [False, False, True])

    def test_each_model_takes_its_own(self):
        validation, test = review_table(self, "validation.csv"), review_table(self, seed=2)
        tuned = self.tune("compare", validation, "--label", "label", *MODELS, "--at", "max-fpr=0.1")
        want = {one["name"]: [("from:max-fpr=0.1", thresholds(one)[0][1])] for one in tuned["models"]}
        self.assertNotEqual(want["score"], want["other"])
        words = test, "--label", "label", "--at-from", "tuned.json"
        got = self.report("compare", *words, *MODELS[2:], *MODELS[:2], "--bootstrap", 5)
        self.assertEqual({one["name"]: thresholds(one) for one in got["models"]}, want)
        self.assertEqual(thresholds(self.report("binary", *words, "--score", "other")), want["other"])
        self.refuses("compare", *words, *MODELS, "--score", "p_a", naming=["--at-from", "'p_a'", "other, score"])
        self.refuses("binary", *words, "--score", "p_a", naming=["--at-from", "other, score"])
        one = "binary", *words, "--score", "other"
        self.assertIn("would overwrite an input", self.run_program(*one, "-o", "tuned.json", status=2).stderr)
        self.run_program(*one, "--save", "rows.sweep", "-o", "one.json")
        (self.folder / "one.json").replace(self.folder / "tuned.json")
        self.assertEqual(
            [thresholds(one) for one in self.report("compare", *words, *MODELS)["models"]], [want["other"]] * 2
        )
        self.assertEqual(thresholds(self.report("merge", "rows.sweep", "--at-from", "tuned.json")), want["other"])

    def test_summaries_of_labels_keep_them(self):
        tuned = self.tune("multilabel", review_table(self, "validation.csv"), *LABELS, "--at", "best-f1")
        words = "multilabel", review_table(self, seed=2), *LABELS
        want = self.report(*words, "--at-from", "tuned.json")
        self.assertEqual(*([label["threshold"] for label in report["per_class"]] for report in (want, tuned)))
        for shard in range(2):
            self.run_program(*words, "--at-from", "tuned.json", "--shard", f"{shard}/2", "--save", f"{shard}.sweep")
        self.assertEqual(figures(self.report("merge", "0.sweep", "1.sweep")), figures(want))
        self.refuses("merge", "0.sweep", "1.sweep", "--at", "best-mcc", naming=["--at best-mcc"])
        self.run_program(*words, "--at", "best-mcc", "--save", "kept.sweep")
        self.assertEqual(figures(self.report("merge", "kept.sweep", "--at-from", "tuned.json")), figures(want))
        self.run_program(*words, "--shard", "1/2", "--save", "1.sweep")
        self.refuses("merge", "0.sweep", "1.sweep", naming=["1.sweep", "--at-from"])
        self.refuses(*words, "--at-from", "tuned.json", "--at", "best-f1", naming=["--at or --at-from"])

    def test_a_report_that_cannot_serve_is_refused(self):
        words = "binary", self.write("four.csv", FOUR_ROWS)
        self.tune(*words, "--at", "min-precision=0.9")
        self.refuses(*words, "--at-from", "tuned.json", naming=["--at-from", "none met min-precision=0.9"])
        self.refuses("multilabel", review_table(self), *LABELS, "--at-from", "tuned.json", naming=["binary report"])
        self.refuses(*words, "--at-from", "absent.json", naming=["absent.json"])
        for text, problem in (
            ('{"task": "binary", "operating_points": [', "ends too soon"),
            ("[" * 100_000, "too deep"),
            (FOUR_ROWS, "not a JSON report"),
            ('{"task": "multiclass"}', "multiclass report"),
            ('{"task": "binary", "operating_points": []}', "no operating_points"),
            ('{"task": "binary", "operating_points": [{"rule": "top=1", "threshold": "x"}]}', "'threshold'"),
            ('{"task": "compare", "models": [1]}', "'name'"),
        ):
            self.refuses(*words, "--at-from", self.write("bad.json", text), naming=["bad.json", problem])
