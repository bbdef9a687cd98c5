"""Gates: paths by name, stars, an earlier report, and what is refused before any row is read."""

import json

from pages import ANIMALS, PageTest
from support import FOUR_ROWS

BY = "--by", "country"


def gates(*conditions):
    return [f"--require={condition}" for condition in conditions]


class Gates(PageTest):
    def failures(self, *words, status=1):
        """The paths at which each gate fails."""
        found = self.report(*words, status=status)["gates"]
        self.assertEqual([gate["passed"] for gate in found], [not gate["failures"] for gate in found])
        return [[failure["path"] for failure in gate["failures"]] for gate in found]

    def test_each_list_is_reached_by_name(self):
        words = *self.launch(), *BY
        report = self.report(*words)
        wanted = {
            "models[new].roc_auc": report["models"][1]["roc_auc"],
            "models.1.roc_auc_ci.0": report["models"][1]["roc_auc_ci"][0],
            "models[old].operating_points[threshold=0.5].tp": report["models"][0]["operating_points"][0]["tp"],
            "models[old].operating_points[best-f1].f1": report["models"][0]["operating_points"][1]["f1"],
            "changes[new].log_loss_change": report["changes"][0]["log_loss_change"],
            "pairs[old,new].delong_z": report["pairs"][0]["delong_z"],
            "slices[country=JP].changes[new].roc_auc_change": report["slices"][3]["changes"][0]["roc_auc_change"],
            "gaps[country,new].recall": report["gaps"][1]["recall"],
            "regressions.0.rows": 200,
        }
        got = self.report(*words, *gates(*(f"{path} != {value}" for path, value in wanted.items())), status=1)
        failures = [failure for gate in got["gates"] for failure in gate["failures"]]
        self.assertEqual({failure["path"]: failure["value"] for failure in failures}, wanted)
        self.assertEqual(self.failures(*words, *gates("gaps[country].recall<0.5")), [["gaps[country,new].recall"]])
        self.assertEqual(
            self.failures("multiclass", *ANIMALS, *gates("per_class[cat].f1>1", "per_class[*].f1>0")),
            [["per_class[cat].f1"], []],
        )

    def test_a_star_must_hold_for_all(self):
        words = *self.launch(), *BY
        conditions = "slices[country=*].models[*].roc_auc>0.7", "slices[*].rows==200", "regressions[*].rows<1"
        self.assertEqual(
            self.failures(*words, *gates(*conditions)),
            [["slices[country=FR].models[new].roc_auc"], [], ["regressions.0.rows"]],
        )
        self.assertEqual(self.report(*words, *gates(conditions[1]))["gates"][0]["checked"], 5)
        self.assertEqual(self.failures(*self.launch(), *gates(conditions[2]), status=0), [[]])

    def test_a_star_that_matches_nothing_fails(self):
        words = *self.launch(), *BY, "--min-slice-rows", 999, *gates("slices[country=*].rows>0")
        self.assertEqual(self.failures(*words), [["slices[country=*].rows"]])
        self.assertIn("matches nothing", self.run_program(*words, status=1).stderr)

    def test_names_may_hold_anything(self):
        names = {
            "<18": "slices[country=<18]",
            ">=5.5": "slices[country=>=5.5]",
            "[18, 30)": "slices[country=[18, 30)]",
            "a]b": 'slices[country="a]b"]',
            '"c"]': 'slices["country=""c""]"]',
            "*": 'slices[country="*"]',
            '5" disk': 'slices[country=5" disk]',
        }
        words = *self.launch(list(names), rows_each=8), *BY
        printed = self.failures(*words, *gates(*(path + ".rows<8" for path in names.values())))
        self.assertEqual([len(paths) for paths in printed], [1] * len(names))
        self.assertCountEqual([path for (path,) in printed], self.failures(*words, *gates("slices[*].rows<8"))[0])
        self.assertEqual(self.failures(*words, *gates(*(path + "<8" for (path,) in printed))), printed)

    def test_before_is_the_same_path_in_the_earlier_report(self):
        words = *self.launch(), *BY
        before = self.report(*words)
        before["slices"] = before["slices"][:0:-1]  # BR is new, and the rest are in another order
        before["slices"][0]["models"][1]["roc_auc"] += 0.01
        words = *words, "--against", self.write("before.json", json.dumps(before))
        each = "slices[country=*].models[new].roc_auc"
        conditions = f"{each}>=before", f"{each} >= before - 0.02", "slices[country=BR].rows>=before", "rows<before+1"
        self.assertEqual(
            self.failures(*words, *gates(*conditions)),
            [["slices[country=US].models[new].roc_auc"], [], ["slices[country=BR].rows"], []],
        )
        report = self.report(*words, *gates(conditions[1]))
        self.assertEqual(report["gates"][0]["checked"], 4)
        self.assertRegex(report["warnings"][-1], r"skips .*slices\[country=BR\]")

        del before["slices"], before["models"][1]
        self.write("before.json", json.dumps(before))
        self.assertIn("checks nothing", self.report(*words, *gates(conditions[0]))["warnings"][-1])
        self.assertEqual(len(self.failures(*words, *gates("models[new].operating_points[*].tp>=before"))[0]), 3)
        self.assertIn("was not used", self.report(*words, *gates("rows>0"))["warnings"][-1])

    def test_mistakes_are_refused_before_a_row_is_read(self):
        words = self.launch()
        self.write("launch.csv", self.text_of("launch.csv") + "BR,1,1,not a score,0.5\n")
        self.refuses(*words, naming=["not a score"])
        for condition, naming in {
            "models[new.roc_auc>0": ["cannot use --require"],
            "rows>=before*2": ["before-0.002"],
            "rows>=before": ["--against"],
            "roc_auc>0": ["'roc_auc'", "models, pairs"],
            "models[newer].roc_auc>0": ["'newer'", "old, new"],
            "models.new.roc_auc>0": ["'new'", "[NAME]"],
            "slices[land=*].rows>0": ["'land=*'", "country=*"],
            "slices[country=BR].models[new].auc>0": ["'auc'", "roc_auc"],
            "gaps[land].recall>0": ["'land'", "country"],
            "models[new].roc_auc_ci>0": ["not a number", "0, 1"],
            "models[new].roc_auc.0>0": ["'0'"],
            "verdict>0": ["not a number"],
        }.items():
            with self.subTest(condition):
                self.refuses(*words, *BY, *gates(condition), naming=naming)
        self.refuses(*words, *gates("slices[*].rows>0"), naming=["--by"])
        self.run_program("binary", self.write("rows.csv", FOUR_ROWS), "-o", "binary.json")
        for name, naming in ("absent.json", "absent.json"), ("rows.csv", "rows.csv"), ("binary.json", "same task"):
            self.refuses(*words, "--against", name, *gates("rows>=before"), naming=[naming])
        self.refuses("binary", "rows.csv", "--against", "binary.json", naming=["--require"])
        again = "--against", "binary.json", *gates("rows>=before"), "-o", "binary.json"
        self.refuses("binary", "rows.csv", *again, naming=["overwrite"])

    def test_a_name_that_the_rows_lack_is_bad_usage(self):
        self.refuses(*self.launch(), *BY, *gates("slices[country=IT].rows>0"), naming=["'country=IT'", "country=BR"])

    def test_the_outline_has_every_figure_of_a_report(self):
        def paths_in(value, path):
            if isinstance(value, dict | list):
                items = value.items() if isinstance(value, dict) else enumerate(value[:1])
                return [found for key, item in items for found in paths_in(item, f"{path}.{key}")]
            return [path[1:]] if type(value) in (int, float) else []

        two = *self.launch(rows_each=16), *BY, "--where", "user>0", "--group", "user", "--top-k", 2, "--bootstrap", 20
        labels = self.table(p=[0.1, 0.8, 0.6], q=[0.7, 0.2, 0.4], y=[0, 1, 0], z=[1, 0, 1])
        for words in (
            two,
            ["binary", *two[1:6], *two[10:], "--partial-auc", 0.5, "--beta", 2],
            ["multiclass", *ANIMALS, "--by", "@file", "--ovo", "--top-k", 2, "--bootstrap", 20],
            ["multilabel", labels, "--score", "p,q", "--label", "y,z", "--by", "y"],
        ):
            with self.subTest(words[0]):
                paths = paths_in(self.report(*words), "")
                self.assertGreater(len(paths), 100)
                self.run_program(*words, *gates(*(path + "<inf" for path in paths)), "--quiet")
