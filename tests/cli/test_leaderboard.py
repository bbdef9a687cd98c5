"""Leaderboards from the command, and the options of benchmarks of K classes."""

import re
import struct
import unittest
from pathlib import Path
from xml.etree import ElementTree

from boards import CLASSES, BoardTest
from doc_pages import run_page
from support import BACKEND, PROGRAM, figures, sample

K_CLASSES = "compare", "--task", "multiclass"
LABELS = "--label", "labels.npy"


def names_in(report):
    return [model["name"] for model in report["models"]]


class Leaderboards(BoardTest):
    def expect_grid_of(self, text, report):
        """A row's losses and wins in the text's grid are what its rank range counts."""
        count = len(report["leaderboard"])
        rows = text.split("Who beats whom\n")[1].splitlines()[1 : count + 1]
        self.assertLessEqual(max(map(len, rows)), 100)
        for place, (row, standing) in enumerate(zip(rows, report["leaderboard"], strict=True)):
            _, name, *blocks = row.split()
            cells = "".join(blocks)
            self.assertEqual((len(cells), cells.index("=")), (count, place))
            self.assertEqual(
                {"name": name, "best_rank": 1 + cells.count("L"), "worst_rank": count - cells.count("W")}, standing
            )

    def test_the_docs_commands_run(self):
        self.four_runs()
        self.write("classes.txt", "cat\ndog\nfox\nhen\nowl\nyak\n")
        run_page(self, "leaderboards.md")

    def test_scores_and_predictions_give_one_board(self):
        right = self.four_runs()
        report = self.report(*self.board("--top-k", 2))
        self.assertEqual(
            {(model["confusion_matrix"], "per_class" in model) for model in report["models"]}, {(None, False)}
        )
        accuracies = {model["name"]: model["accuracy"] for model in report["models"]}
        self.assertEqual(accuracies, {name: sum(rows) / len(rows) for name, rows in right.items()})
        self.assertEqual(
            report["leaderboard"][2:],
            [
                {"name": "resnet50", "best_rank": 3, "worst_rank": 3},
                {"name": "resnet18", "best_rank": 4, "worst_rank": 4},
            ],
        )
        named = [f"--score={name}=runs/{name}.npy" for name in names_in(report)]
        self.assertEqual(figures(self.report(*K_CLASSES, *named, *LABELS, "--logits", "--top-k", 2)), figures(report))
        hard = self.report(*K_CLASSES, "--predicted-each", "guesses", *LABELS)
        self.assertEqual(hard["leaderboard"], report["leaderboard"])

    def test_every_form_leads_with_the_board(self):
        for write in self.four_runs, self.fifty_runs:
            write()
            text = self.run_program(*self.board("-o", "board.md", "-o", "board.html", "--plots", "plots")).stdout
            report = self.report(*self.board())
            self.expect_grid_of(text, report)
            self.assertTrue(text.split("\n\n")[1].startswith("Leaderboard\n"))
            markdown = self.text_of("board.md")
            self.assertEqual(re.findall("### (.*)", markdown)[:2], ["Leaderboard", "Who beats whom"])
            self.assertIn("| " + report["leaderboard"][-1]["name"].replace("_", r"\_"), markdown)
            self.assertRegex(self.text_of("board.html"), '(?s)<header>.*Leaderboard.*data-name="wins".*</header>')
            paths = ElementTree.parse(self.folder / "plots/wins.svg").findall(".//{*}path[@class='fill green']")
            self.assertEqual(paths[0].get("d").count("z"), sum(one["best_rank"] - 1 for one in report["leaderboard"]))

    def test_two_classes_have_a_board_too(self):
        scores, labels = sample(300)
        noise = sample(300, seed=2)[0]
        models = {"a": noise, "b": scores, "c": [p + q / 8 for p, q in zip(scores, noise)]}
        guesses = {name: [int(p > 0.6) for p in column] for name, column in models.items()}
        for option, columns in ("--score", models), ("--predicted", guesses):
            words = "compare", self.table(y=labels, **columns), *(f"{option}={name}" for name in columns)
            text, report = self.run_program(*words).stdout, self.report(*words)
            self.assertEqual(report["leaderboard"][-1], {"name": "a", "best_rank": 3, "worst_rank": 3})
            self.assertTrue(text.split("\n\n")[1].startswith("Leaderboard\n"))
            self.expect_grid_of(text, report)
            text = self.run_program(*words, "--baseline", "a").stdout
            self.assertTrue(
                text.split("\n\n")[1].startswith("What got worse" if option == "--score" else "Leaderboard")
            )

    def test_models_are_named_by_what_differs(self):
        self.npy("labels.npy", [0, 1, 2], "<i8")
        for folder, files, names in (
            ("a", ("val_vit_top1.npy", "val_resnet_top1.npy"), ["resnet", "vit"]),
            ("b", ("lr_0.1.npy", "lr_0.2.npy"), ["lr_0.1", "lr_0.2"]),
            ("c", ("vit.npy", "vit_tuned.npy"), ["vit", "vit_tuned"]),
        ):
            for file in files:
                self.npy(f"{folder}/{file}", [0, 1, 1], "<i8")
            self.assertEqual(names_in(self.report(*K_CLASSES, "--predicted-each", f"{folder}/*.npy", *LABELS)), names)
        for folder in "lr=1", "lr=2":
            self.table(f"{folder}/val.csv", guess=[0, 1, 1], other=[0, 0, 0])
        report = self.report(*K_CLASSES, "--predicted-each", "lr*/val.csv:guess", *LABELS)
        self.assertEqual(
            [(one["name"], one["accuracy"]) for one in report["models"]], [("lr=1", 2 / 3), ("lr=2", 2 / 3)]
        )
        done = self.run_program(*K_CLASSES, "--predicted-each", "*.npy", "--predicted-each", "a", *LABELS)
        self.assertIn("leaves out labels.npy", done.stderr)
        self.assertIn("2 models", done.stdout)

    def test_columns_of_one_table_must_be_in_one_order(self):
        rows = self.table(y=["cat", "dog", "cat"], a_cat=[3, 1, 1], a_dog=[1, 2, 2], b_dog=[1, 2, 1], b_cat=[2, 1, 2])
        words = *K_CLASSES, rows, "--score", "a=a_*"
        report = self.report(*words, "--score", "b=b_cat,b_dog")
        self.assertEqual([model["accuracy"] for model in report["models"]], [2 / 3, 1])
        self.refuses(*words, "--score", "b=b_*", naming=["dog, cat", "one order"])

    def test_bad_usage_is_refused_by_name(self):
        self.four_runs()
        for option in ("--at", "best-f1"), ("--positive", 1), ("--curve", "c.csv"), ("--group", "labels.npy"):
            self.refuses(*self.board(*option), naming=[option[0], "--task multiclass"])
        self.refuses("compare", "--score-each", "runs", *LABELS, "--class-names", "a,b", naming=["--class-names"])
        self.refuses(*self.board("--predicted", "guesses/vit.npy"), naming=["--score", "--predicted"])
        self.refuses(*K_CLASSES, "--score-each", "none/*.npy", *LABELS, naming=["none/*.npy"])
        self.refuses(*self.board("--require", "leaderboard[bert].best_rank==1"), naming=["bert", "vit"])
        self.refuses(*self.board("--require", "pairs[*].delong_z>0"), naming=["delong_z", "accuracy_difference"])
        self.npy("runs/wide.npy", [0.0] * 2800, shape=(400, 7))
        self.refuses(*self.board(), naming=["wide", "7 columns"])

    def test_plain_compare_leads_to_the_task(self):
        self.four_runs()
        for data in (
            ("--score-each", "runs"),
            ("--score-each", "guesses"),
            ("--predicted-each", "guesses"),
            ("--score-each", "guesses", "--positive", 3),
        ):
            self.refuses("compare", *data, *LABELS, naming=["--task multiclass"])
        ordered = self.report("compare", "--score-each", "guesses", *LABELS, "--positive", CLASSES - 1)
        self.assertIn("--task multiclass", ordered["warnings"][0])
        rows = self.table(y=[0, 1, 2], a=[1, 0, 0], b=[0, 1, 0], c=[0, 0, 1])
        self.refuses("compare", rows, "--score", "a,b,c", "--score", "c,b,a", naming=["--task multiclass"])

    def test_gates_and_slice_tables_reach_the_new_figures(self):
        self.four_runs()
        self.npy("half.npy", [row % 2 for row in range(400)], "<i8")
        words = self.board("--top-k", 2, "--by", "half.npy", "--slice-table", "slices.csv")
        passing = "leaderboard[vit].best_rank==1", "models[*].top_k_accuracy_ci.2.0>0.3"
        report = self.report(*words, *(f"--require={gate}" for gate in passing))
        self.assertEqual([gate["checked"] for gate in report["gates"]], [1, 4])
        first = self.read_csv("slices.csv")[0]
        ends = [float(first[f"top_k_accuracy_ci.2_{end}"]) for end in ("low", "high")]
        self.assertEqual(ends, report["slices"][0]["models"][0]["top_k_accuracy_ci"]["2"])
        self.run_program(*words, "--require", "leaderboard[resnet18].best_rank==1", status=1)

    def test_shards_merge_to_the_whole(self):
        self.four_runs()
        for shard in range(3):
            self.run_program(*self.board("--top-k", 2, "--shard", f"{shard}/3", "--save", f"parts{shard}.sweep"))
        for more in (), ("--baseline", "vit"):
            whole = self.report(*self.board("--top-k", 2, *more))
            self.assertEqual(figures(self.report("merge", "parts*.sweep", *more)), figures(whole))

    @unittest.skipUnless(BACKEND == "cpu", "a GPU's driver counts as the process's memory")
    def test_fifty_matrices_stream(self):
        rows, classes = 4000, 250
        self.npy("labels.npy", [row % 2 for row in range(rows)], "<i8")
        self.npy("runs/0.npy", struct.pack(f"<{classes}d", *range(classes, 0, -1)) * rows, "<f8", (rows, classes))
        for model in range(1, 50):
            (self.folder / f"runs/{model}.npy").hardlink_to(self.folder / "runs/0.npy")
        report = self.report(*self.board("--memory", "128M", "--only", "confusion"))
        self.assertEqual([model["accuracy"] for model in report["models"]], [0.5] * 50)
        if b"__asan_init" in Path(PROGRAM).read_bytes():
            self.skipTest("AddressSanitizer's own memory counts as the process's")
        self.assertLess(report["run"]["peak_memory_bytes"], 128 << 20)  # the files are 400 MB


class ManyClasses(BoardTest):
    def setUp(self):
        super().setUp()
        rows = self.table(label=[0, 1, 2, 1], predicted=[0, 1, 2, 0], image=["a", "a", "=b", "=b"])
        self.words = "multiclass", rows

    def test_class_names_are_read_as_people_save_them(self):
        names = ["tench, Tinca tinca", "café", "red fox"]
        for content in (
            "\n".join(names).encode(),
            ("\r\n".join(names) + "\r\n\r\n").encode("utf-8-sig"),
            "\r\n".join(names).encode("utf-16"),
            '"tench, Tinca tinca"\rcafé\rred fox\r'.encode("cp1252"),
        ):
            file = self.write("names.txt", content)
            self.assertEqual(self.report(*self.words, "--class-names", file)["classes"], names)
        gate = "--require", "per_class[fox].recall==1"
        report = self.report(*self.words, "--classes", "0,1,2", "--class-names", "cat,,fox", *gate)
        self.assertEqual(report["classes"], ["cat", "1", "fox"])
        for file in "absent.txt", self.write("empty.txt", "\n"), self.write("names.json", '["a"]'):
            self.refuses(*self.words, "--class-names", file, naming=[file, "a name on each line"])
        self.refuses(*self.words, "--class-names", "names.txt", "-o", "names.txt", naming=["overwrite"])

    def test_groups_have_a_table_also_after_merge(self):
        self.run_program(*self.words, "--group", "image", "--group-table", "direct.csv", "--save", "all.sweep")
        self.run_program("merge", "all.sweep", "--group-table", "merged.csv")
        for file in "direct.csv", "merged.csv":
            self.assertEqual(self.text_of(file), f"group,rows,accuracy,macro_jaccard\na,2,1,1\n'=b,2,0.5,{1 / 3}\n")
        self.refuses(*self.words, "--group-table", "none.csv", naming=["--group"])

    def test_every_form_has_the_names_that_segmentation_uses(self):
        text = self.run_program(*self.words, "--bootstrap", 20, "-o", "r.md", "-o", "r.html").stdout
        self.assertRegex(text, r"mIoU\) +0\.6667 +\(")
        for form in text, self.text_of("r.md"), self.text_of("r.html"):
            self.assertIn("mIoU", form)
            self.assertIn("mean accuracy", form)

    def test_top_k_accuracy_shows_its_interval(self):
        self.four_runs()
        words = "multiclass", "--score", "runs/vit.npy", *LABELS, "--top-k", 2
        low, high = self.report(*words)["top_k_accuracy_ci"]["2"]
        shown = re.search(r"Top-2 accuracy .*\((.*) to (.*)\)", self.run_program(*words).stdout)
        self.assertEqual([round(float(end), 3) for end in shown.groups()], [round(low, 3), round(high, 3)])
