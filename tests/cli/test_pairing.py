"""Files that pair by their names, and rows that pair by several columns."""

import random

from format_support import FormatTest, need_module
from image_files import png, tiff
from support import ProgramTest

BY_NAME = "--score", "maps", "--label", "truth", "--pair-by", "name"
ABSENT = *BY_NAME, "--absent-mask", "negative"


class Folders(FormatTest):
    """The plain rows, as ten images of 5 x 6."""

    def setUp(self):
        need_module("images")
        super().setUp()

    def put(self, name, content):
        (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        return self.write(name, content)

    def lay_out(self, map_name, mask_name, white=lambda number: (8, 255)):
        """The names are functions of an image's number. Where a mask's is None, its rows become negative."""
        for number in range(10):
            first = 30 * number
            if mask_name(number) is None:
                self.labels[first : first + 30] = [0] * 30
            starts = range(first, first + 30, 6)
            self.put(map_name(number), tiff([self.scores[at : at + 6] for at in starts]))
            bits, level = white(number)
            if mask_name(number):
                self.put(mask_name(number), png([[level * y for y in self.labels[at : at + 6]] for at in starts], bits))
        self.expected = self.essence(self.report("binary", self.table(score=self.scores, label=self.labels)))

    def lay_out_mvtec(self, kinds=("crack", "good", "hole")):
        def name(number):
            return f"{kinds[number % len(kinds)]}/{number // len(kinds):03}"

        self.lay_out(
            lambda n: f"maps/{name(n)}.tiff", lambda n: None if "good" in name(n) else f"truth/{name(n)}_mask.png"
        )

    def test_mvtec(self):
        self.lay_out_mvtec()
        for threads in 1, 3:
            self.agrees(*ABSENT, "--threads", threads)
        self.refuses("binary", *BY_NAME, naming=["maps/good/000.tiff has no partner", "3 such", "--absent-mask"])
        for option in "--positive", "--ignore-label":
            self.refuses("binary", *ABSENT, option, 0, naming=["--absent-mask", "--negative"])
        self.refuses("binary", *BY_NAME[:4], naming=["300 pixels", "--pair-by name"])
        self.refuses("binary", *BY_NAME[:4], *ABSENT[-2:], naming=["--pair-by name"])
        self.put("truth/hole/009_mask.png", png([[0]]))
        self.refuses("binary", *ABSENT, naming=["truth/hole/009_mask.png has no partner"])

    def test_one_kind_of_defect_after_the_good_images(self):
        self.lay_out_mvtec(kinds=("good", "scratch"))
        self.agrees(*ABSENT)
        self.agrees(*ABSENT, "--negative", 0)

    def test_several_categories_through_a_pattern(self):
        self.lay_out(
            lambda n: f"maps/{'nut' if n < 5 else 'tile'}/test/{'ab'[n % 2]}/{n % 5}.tif",
            lambda n: f"{'nut' if n < 5 else 'tile'}/ground_truth/{'ab'[n % 2]}/{n % 5}_mask.png",
        )
        self.agrees("--score", "maps", "--label", "*/ground_truth/*/*.png", *ABSENT[4:])

    def test_shards_take_whole_files(self):
        self.lay_out_mvtec()
        for shards in 3, 11:
            self.agrees_in_shards(*ABSENT, shards=shards)
            self.assertEqual(self.report("merge", "1.sweep", "--allow-partial")["rows"] % 30, 0)

    def test_a_file_is_told_from_its_namesake_in_another_folder(self):
        self.lay_out_mvtec()
        self.run_program("binary", *ABSENT, "--group", "@file", "--group-table", "groups.csv")
        rows = {row["group"]: row["rows"] for row in self.read_csv("groups.csv")}
        self.assertEqual((len(rows), rows["maps/crack/000.tiff"], rows["maps/hole/000.tiff"]), (10, "30", "30"))

    def test_cityscapes_against_a_flat_folder(self):
        def city(number):
            return "ulm" if number < 4 else "bonn"

        self.lay_out(
            lambda n: f"maps/{city(n)}_{n:06}_000019_leftImg8bit.tif",
            lambda n: f"gtFine/val/{city(n)}/{city(n)}_{n:06}_000019_gtFine_labelIds.png",
        )
        self.put("gtFine/val/ulm/ulm_000000_000019_gtFine_color.png", b"")
        self.agrees("--score", "maps", "--label", "gtFine/**/*_labelIds.png", "--pair-by", "name")

    def test_folders_on_both_sides_must_agree(self):
        self.lay_out(lambda n: f"maps/{'ab'[n % 2]}/{n}.tif", lambda n: f"truth/{'ba'[n % 2]}/{n}.png")
        self.refuses("binary", *BY_NAME, naming=["has no partner"])
        self.assertIn("--pair-by name", " ".join(self.report("binary", *BY_NAME[:4])["warnings"]))

    def test_another_shape_and_a_repeated_name_are_refused(self):
        self.lay_out(lambda n: f"maps/{n}.tif", lambda n: f"truth/{n}.png")
        self.put("truth/7.png", png([[0] * 5] * 6))
        for words in BY_NAME, BY_NAME[:4]:
            self.refuses("binary", *words, naming=["maps/7.tif has 5 x 6 pixels, but truth/7.png has 6 x 5"])
        self.put("truth/7.tif", b"")
        self.refuses("binary", *BY_NAME, naming=["truth/7.png and truth/7.tif have the same name"])

    def test_the_first_damaged_image_is_named_whatever_the_threads(self):
        self.lay_out(lambda n: f"maps/{n}.tif", lambda n: f"truth/{n}.png")
        for name in "truth/4.png", "truth/6.png":
            self.put(name, self.bytes_of(name)[:-14])
        self.refuses("binary", *BY_NAME, "--threads", 4, naming=["truth/4.png", "cut short"])

    def test_masks_of_mixed_depth_need_the_negative_label(self):
        self.lay_out(lambda n: f"maps/{n}.tif", lambda n: f"truth/{n}.png", lambda n: (1, 1) if n == 3 else (8, 255))
        self.refuses("binary", *BY_NAME, "--positive", 255, naming=["truth/3.png has 1-bit", "--negative 0"])
        self.agrees(*BY_NAME, "--negative", 0)

    def test_a_stack_pairs_with_a_folder_of_its_shape(self):
        self.lay_out(lambda n: f"maps/{n}.tif", lambda n: f"truth/{n}.png")
        self.agrees_in_shards("--score", self.npy("stack.npy", self.scores, shape=(10, 5, 6)), "--label", "truth")
        turned = self.npy("turned.npy", self.scores, shape=(10, 6, 5))
        self.refuses("binary", "--score", turned, "--label", "truth", naming=["truth/0.png has 5 x 6"])

    def test_aupro_needs_whole_images(self):
        self.lay_out_mvtec()
        self.refuses("binary", *ABSENT, "--aupro", 0.3, "--where", "maps>0.5", naming=["--where", "whole images"])
        self.refuses("binary", "plain.csv", "--aupro", 0.3, naming=["plain.csv is no image"])


class AnyFormat(ProgramTest):
    def test_each_option_is_paired_by_name(self):
        for folder, suffix in ("old", ""), ("new", "-x"), ("truth", "_y"):  # "a-x" sorts after "a-b-x"
            for name, scores, labels in ("a", [0.25, 0.5], [0, 1]), ("a-b", [0.75, 0.125], [1, 0]):
                self.table(f"{folder}/{name}{suffix}.csv", value=labels if folder == "truth" else scores)
        report = self.report("compare", "--score", "old", "--score", "new", "--label", "truth", "--pair-by", "name")
        self.assertEqual([model["roc_auc"] for model in report["models"]], [1, 1])


class SeveralIds(FormatTest):
    def trials(self, name, line, shuffled=False):
        lines = [line(f"e{row}/a.wav", f"t{row}", score, label) for row, (score, label) in enumerate(self.pairs)]
        if shuffled:
            random.Random(1).shuffle(lines)
        return self.write(name, "\n".join(lines) + "\n")

    def test_kaldi(self):
        self.trials("trials", lambda a, b, _, y: f"{a} {b} {'target' if y else 'nontarget'}")
        self.trials("scores", lambda a, b, score, _: f"{a} {b} {score}", shuffled=True)
        self.agrees_in_shards("--score", "scores:3", "--label", "trials:3", "--id", "1,2", "--positive", "target")
        self.agrees("--score", "scores", "--label", "trials", "--id", "1,2", "--positive", "target")

    def test_voxceleb_has_its_ids_in_other_columns(self):
        self.trials("list.txt", lambda a, b, _, y: f"{y} {a} {b}")
        self.trials("scores", lambda a, b, score, _: f"{a} {b} {score}", shuffled=True)
        data = "--score", "scores:3", "--label", "list.txt:1"
        self.agrees(*data, "--id", "1,2,list.txt:2,3")
        self.refuses("binary", *data, "--id", "list.txt:2,3", naming=["no column of scores"])

    def test_parts_do_not_run_together(self):
        first, second = ["a b", "a", '"""a"', "c"], ["c", "b c", '"b"" c"', "a b"]
        self.table("s.csv", a=first, b=second, score=[0.75, 0.25, 0.5, 0.125])
        self.table("y.csv", label=[0, 1, 0, 1], b=second[::-1], a=first[::-1])
        data = "binary", "--score", "s.csv", "--label", "y.csv", "--id", "a,b"
        self.assertEqual(self.report(*data)["roc_auc"], 1)
        self.table("y.csv", label=[1], a=["a b"], b=["c"])
        self.refuses(*data, naming=["s.csv, row 2: id 'a \"b c\"' is missing from y.csv"])
        self.table("y.csv", label=[1], a=["a"], b=[""])
        self.refuses(*data, naming=["y.csv, row 1", "the id is missing"])
