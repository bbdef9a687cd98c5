"""Models of K classes, saved as a benchmark's runs are."""

import random

from pages import PageTest

CLASSES = 6


class BoardTest(PageTest):
    def runs(self, skills, rows=400):
        """Writes labels.npy, and for each name runs/NAME.npy with logits and guesses/NAME.npy with their classes.
        Returns whether each model is right on each row."""
        generator = random.Random(1)
        self.labels = [generator.randrange(CLASSES) for _ in range(rows)]
        self.npy("labels.npy", self.labels, "<i8")
        right = {}
        for name, skill in skills.items():
            logits = [[generator.gauss(skill * (k == label), 1) for k in range(CLASSES)] for label in self.labels]
            guesses = [row.index(max(row)) for row in logits]
            self.npy(f"runs/{name}.npy", [x for row in logits for x in row], "<f8", shape=(rows, CLASSES))
            self.npy(f"guesses/{name}.npy", guesses, "<i8")
            right[name] = [guess == label for guess, label in zip(guesses, self.labels)]
        return right

    def four_runs(self):
        return self.runs({"resnet18": 1, "resnet50": 1.9, "convnext": 2.9, "vit": 3})

    def fifty_runs(self):
        return self.runs({f"model_{number}": 0.5 + number / 16 for number in range(50)})

    def board(self, *more):
        return [
            "compare",
            "--task",
            "multiclass",
            "--score-each",
            "runs/*.npy",
            "--label",
            "labels.npy",
            "--logits",
            *more,
        ]
