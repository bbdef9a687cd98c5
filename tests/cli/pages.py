"""The runs whose pages and plots the tests look at."""

import csv
import math
import random

from support import ROOT, ProgramTest, sample

FRAUD = ROOT / "examples/fraud.csv", "--score", "p_fraud", "--label", "is_fraud"
ANIMALS = ROOT / "examples/animals.csv", "--score", "p_*"
MARKUP = ["</script><i id=x>", "a&b \"c\" 'd'", "=1+2", "\x1b[31mred\x9b0m", "[a](b)|*c* @you", "-1", "\u202eright"]


class PageTest(ProgramTest):
    def quoted_table(self, name, **columns):
        with open(self.folder / name, "w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows([columns, *zip(*columns.values())])
        return name

    def text_of(self, name):
        return (self.folder / name).read_text(encoding="utf-8")

    def each_task(self):
        """The words of a run of each task, and some of the plots that it must have."""
        scores, labels = sample(300)
        others, more_labels = sample(300, seed=2)
        rows = self.table(p=scores, q=others, y=labels, z=more_labels, guess=[int(p > 0.5) for p in scores])
        curves = {"roc", "roc-log", "precision-recall", "precision-recall-fm"}
        two_classes = curves | {"specificity-recall", "det", "gain", "lift", "reliability"}
        heat_maps = {"confusion", "confusion-by-row", "confusion-by-column"}
        self.run_program("binary", *FRAUD, "--save", "fraud.sweep")
        return [
            (["binary", *FRAUD, "--by", "country"], two_classes | heat_maps | {"slices", "slices-roc"}),
            (["merge", "fraud.sweep"], two_classes | {"rates-by-threshold", "score-distributions"}),
            (["binary", rows, "--predicted", "guess", "--label", "y"], heat_maps | {"rates"}),
            (["binary", *FRAUD, "--group", "country"], {"groups-roc", "groups-precision-recall"}),
            (["multiclass", *ANIMALS], curves | heat_maps | {"classes", "reliability"}),
            (["multilabel", rows, "--score", "p,q", "--label", "y,z"], curves | {"classes-recall", "reliability"}),
            (
                ["compare", rows, "--score", "p", "--score", "q", "--label", "y"],
                two_classes | {"differences", "models"},
            ),
            ([*self.launch(), "--by", "country"], two_classes | {"slice-changes", "differences-log-loss"}),
            (["confusion", "--tp", 99, "--fp", 1, "--fn", 0, "--tn", 0], heat_maps | {"rates"}),
            (["binomial", 8, 10], {"binomial"}),
            (["logistic", rows, "--label", "y", "--features", "p,q"], {"coefficients", "odds-ratios"}),
            (["history", self.training_log()], {"loss"}),
        ]

    def launch(self, countries=("BR", "DE", "FR", "JP", "US"), rows_each=200):
        """A comparison by country. `new` is better than `old`, except in the third, where it ranks backwards."""
        generator, rows = random.Random(1), []
        for country in countries:
            for row in range(rows_each):
                click = row % 2
                old, new = (click + generator.gauss(0, noise) for noise in (0.8, 0.4))
                if country == countries[2]:
                    new = 1 - new
                rows.append((country, row // 4, click, *(1 / (1 + math.exp(1.5 - 3 * x)) for x in (old, new))))
        table = self.quoted_table("launch.csv", **dict(zip(("country", "user", "click", "old", "new"), zip(*rows))))
        return ["compare", table, "--label", "click", "--score", "old", "--score", "new", "--baseline", "old"]

    def training_log(self):
        """Its best epoch is 12."""
        epochs = range(1, 31)
        return self.table(
            "log.csv",
            epoch=epochs,
            loss=[2 / epoch for epoch in epochs],
            val_loss=[0.5 + (epoch - 12) ** 2 / 100 for epoch in epochs],
        )

    def many_classes(self, count, name="a class with a name that is far too long for any plot, number {}"):
        generator = random.Random(1)
        labels = [row % count for row in range(8 * count)]
        guesses = [label if generator.random() < 0.6 else generator.randrange(count) for label in labels]
        rows = self.quoted_table("many.csv", label=map(name.format, labels), guess=map(name.format, guesses))
        return ["multiclass", rows, "--label", "label", "--predicted", "guess"]

    def rare_positives(self):
        """Counted rows: ten billion, with 1 positive in 100,000."""
        steps = range(3000)
        rows = self.table(
            "rare.csv",
            score=[0.9 * 0.994**step for step in steps],
            positives=[int(100 * 0.999**step) for step in steps],
            negatives=[int(8 * 1.0052**step) for step in steps],
        )
        return ["binary", rows, "--score", "score", "--positives", "positives", "--negatives", "negatives"]

    def marked_up(self):
        """Runs in which classes, columns, slices, groups and the file are named with markup."""
        scores, labels = sample(210)
        names = MARKUP * 30
        columns = {"<b>p": scores, "label": labels, "<u id=x>": names, "guess": names[1:] + names[:1]}
        rows = self.quoted_table("<img id=x src=x>\x1b[1m.csv", **columns)
        return [
            ["multiclass", rows, "--label", "<u id=x>", "--predicted", "guess"],
            ["binary", rows, "--score", "<b>p", "--label", "label", "--by", "<u id=x>", "--group", "guess"],
            ["binary", rows, "--score", "<b>p", "--label", "guess", "--positive", MARKUP[0]],
            [
                "compare",
                rows,
                "--score",
                "<i >m=1",
                "--score",
                "<b>p",
                "--label",
                "guess",
                "--positive",
                MARKUP[0],
            ],
            [
                *("compare", "--task", "multiclass", rows, "--label", "<u id=x>", "--title", MARKUP[0]),
                *(f"--predicted={name}=guess" for name in ("<i >m", "a&b", "\x1b[31m|*c*")),
            ],
            [
                *self.launch(MARKUP, rows_each=40),
                *("--by", "country", "--title", " ".join(MARKUP), "--where", "country!='<u id=x>'"),
                *("--require", "slices[country=</script><i id=x>].rows>0"),
            ],
            ["logistic", rows, "--label", "label", "--features", "<b>p,<u id=x>", "--categorical", "<u id=x>"],
        ]
