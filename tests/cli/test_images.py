"""Anomaly maps and segmentation masks, from folders of images to their figures."""

import random

from doc_pages import run_page
from format_support import need_module
from image_files import png, tiff
from support import ProgramTest, figures

MAPS = "--score", "maps", "--label", "ground_truth", "--pair-by", "name", "--absent-mask", "negative"
BY_IMAGE = "--group", "@file", "--group-score", "max"
SIDE = 8


def put(test, name, content):
    (test.folder / name).parent.mkdir(parents=True, exist_ok=True)
    test.write(name, content)


def write_anomaly_maps(test):
    """Four images have a stain of six pixels that outranks every negative, and a speck that outranks none.

    So half of the defects are found at every rate. Two good images each have a false alarm, below the stains.
    """
    need_module("images")
    generator = random.Random(1)
    for number, top in enumerate([5, 6, 7, 8, 2, 4]):
        scores = [[generator.uniform(0.1, 0.9) for _ in range(SIDE + number)] for _ in range(SIDE)]
        mask = [[0] * len(row) for row in scores]
        kind = "crack" if number < 4 else "good"
        if kind == "good":
            scores[0][0] = top
        else:
            for place in range(6):
                mask[place][place], scores[place][place] = 255, top
            mask[7][0], scores[7][0] = 255, 0
            put(test, f"ground_truth/crack/{number:03}_mask.png", png(mask))
        put(test, f"maps/{kind}/{number:03}.tiff", tiff(scores))


def write_street_scenes(test):
    generator = random.Random(2)
    for number in range(4):
        truth = [generator.choices([0, 7, 8, 26], k=SIDE) for _ in range(SIDE)]
        said = [[label if generator.random() < 0.8 else 7 for label in row] for row in truth]
        city = "bonn" if number < 2 else "ulm"
        put(test, f"gtFine/val/{city}/{city}_{number:06}_000019_gtFine_labelIds.png", png(truth))
        put(test, f"results/{city}_{number:06}_000019_leftImg8bit.png", png(said))


class AnomalyMaps(ProgramTest):
    def setUp(self):
        super().setUp()
        write_anomaly_maps(self)

    def test_each_defect_counts_once(self):
        report = self.report("binary", *MAPS, "--aupro", 0.3, *BY_IMAGE)
        self.assertAlmostEqual(report["roc_auc"], 6 / 7, places=12)
        self.assertAlmostEqual(report["aupro"], 0.5, places=12)
        self.assertEqual((report["group_score_roc_auc"], report["group_count"]), (1, 6))

    def test_shards_merge_at_another_rate(self):
        for shard in range(3):
            self.run_program(
                "binary", *MAPS, "--aupro", 0.3, "--group", "@file", "--shard", f"{shard}/3", "--save", f"{shard}.sweep"
            )
        merged = self.report("merge", "0.sweep", "1.sweep", "2.sweep", "--aupro", 1, "--group-score", "max")
        plain = self.report("binary", *MAPS, "--aupro", 1, *BY_IMAGE)
        del merged["warnings"], plain["warnings"]  # only a run that reads the files knows that they are pixels
        self.assertEqual(figures(merged), figures(plain))

    def test_what_aupro_cannot_go_with(self):
        self.run_program("binary", *MAPS, "--save", "plain.sweep")
        self.refuses("merge", "plain.sweep", "--aupro", 0.3, naming=["plain.sweep", "--aupro"])
        rows = self.table(score=[0.1, 0.9], label=[0, 1])
        self.refuses("binary", rows, "--aupro", 0.3, naming=["--aupro"])
        self.refuses("binary", *MAPS, "--group-score", "max", naming=["--group-score", "--group."])

    def test_the_page_of_the_docs(self):
        write_street_scenes(self)
        of_maps, _, merged, of_masks = run_page(self, "images.md")
        self.assertRegex(of_maps, r"AUPRO +0\.5000")
        self.assertRegex(merged, r"AUPRO +0\.5000")
        self.assertIn("mIoU", of_masks)
        self.assertEqual(len(self.read_csv("images.csv")), 4)
