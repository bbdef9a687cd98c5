"""Names, groups and clusters of K classes, from the command."""

import random

from support import ProgramTest, figures


def photos(test, images=30, rows=600):
    """Rows of three classes, whose images are scattered through the file."""
    generator = random.Random(1)
    image = [generator.randrange(images) for _ in range(rows)]
    label = [generator.randrange(3) for _ in range(rows)]
    scores = {
        f"p{column}": [round(generator.random() + (own == column) * one / images, 3) for own, one in zip(label, image)]
        for column in range(3)
    }
    guess = [own if generator.random() < one / images else generator.randrange(3) for own, one in zip(label, image)]
    return test.table(
        image=[f"i{one}" for one in image],
        label=label,
        guess=guess,
        w=[generator.randrange(1, 9) / 4 for _ in range(rows)],
        half=[row % 2 for row in range(rows)],
        **scores,
    )


BY_IMAGE = "--label", "label", "--cluster", "image", "--group", "image", "--bootstrap", 30
MODELS = ("--predicted", "guess"), ("--score", "p0,p1,p2", "--top-k", 2, "--weight", "w")


class Classes(ProgramTest):
    def test_shards_merge_in_any_order_and_take_names(self):
        data = photos(self)
        for model in MODELS:
            words = "multiclass", data, *BY_IMAGE, *model
            want = self.report(*words, "--class-names", "cat,dog,fox", "--group-table", "want.csv")
            self.assertEqual((want["classes"], want["cluster_count"]), (["cat", "dog", "fox"], 30))
            self.assertLess(want["macro"]["jaccard_ci"][0], want["macro"]["jaccard"])
            for shard in range(3):
                self.run_program(*words, "--shard", f"{shard}/3", "--save", f"{shard}.sweep")
            for order in "012", "201":
                summaries = [f"{shard}.sweep" for shard in order]
                extra = "--bootstrap", 30, "--class-names", "cat,dog,fox", "--group-table", "got.csv"
                self.assertEqual(figures(self.report("merge", *summaries, *extra)), figures(want))
                got, table = ({line["group"]: line for line in self.read_csv(name)} for name in ("got.csv", "want.csv"))
                self.assertEqual(got, table)

    def test_names_reach_the_curves_and_the_matrix(self):
        words = "multiclass", photos(self), "--label", "label", "--score", "p0,p1,p2", "--class-names", "cat,dog,fox"
        self.run_program(*words, "--curve", "curve.csv", "--matrix", "matrix.csv")
        self.assertEqual({point["class"] for point in self.read_csv("curve.csv")}, {"cat", "dog", "fox"})
        self.assertEqual(list(self.read_csv("matrix.csv")[0])[1:], ["cat", "dog", "fox"])
