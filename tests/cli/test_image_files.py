"""PNG and TIFF: every pixel is read as it was stored, and what cannot be is refused by name."""

import gzip
import random
import unittest
import zlib

from format_support import need_decoder, need_module, need_package
from image_files import GREY_ALPHA, PALETTE, RGB, RGBA, chunk, png, tiff
from support import BACKEND, ProgramTest


def pixels(levels, height=9, width=11, seed=1):
    generator = random.Random(seed)
    return [[generator.choice(levels) for _ in range(width)] for _ in range(height)]


def each(rows, change):
    return [[change(pixel) for pixel in row] for row in rows]


class ImageTest(ProgramTest):
    def setUp(self):
        need_module("images")
        super().setUp()

    def holds(self, name, *pages, options=()):
        """The image has the shape and the values of `pages`."""
        values = [float(pixel) for rows in pages for row in rows for pixel in row]
        truth = self.npy("truth.npy", values, "<f8", (len(pages), len(pages[0]), len(pages[0][0])))
        report = self.report("multiclass", "--label", truth, "--predicted", name, *options)
        self.assertEqual((report["rows"], report["accuracy"]), (len(values), 1))
        return report

    def refuses_image(self, name, *naming, options=()):
        self.refuses("multiclass", "--label", name, "--predicted", name, *options, naming=[name, *naming])


class Png(ImageTest):
    def test_every_depth_plain_and_interlaced(self):
        for bits in 1, 2, 4, 8, 16:
            rows = pixels([0, 1, 2**bits - 1])
            self.holds(self.write("a.png", png(rows, bits, interlaced=bits in (1, 16))), rows)

    def test_a_palette_is_its_indexes_and_gamma_is_ignored(self):
        rows = pixels([0, 1, 9])
        self.holds(self.write("a.png", png(rows, 4, PALETTE, extra=chunk(b"gAMA", b"\0\0\x40\0"))), rows)

    def test_grey_may_be_stored_with_more_channels(self):
        rows = pixels([0, 7, 258])
        for colour, pixel in (RGB, lambda v: (v, v, v)), (RGBA, lambda v: (v, v, v, 9)), (GREY_ALPHA, lambda v: (v, v)):
            self.holds(self.write("a.png", png(each(rows, pixel), 16, colour, interlaced=colour == RGB)), rows)

    def test_what_is_not_one_number_a_pixel_is_refused(self):
        rows = each(pixels([5]), lambda v: (v, v, v))
        rows[2][3] = 5, 5, 6
        self.refuses_image(self.write("a.png", png(rows, colour=RGB)), "pixel x=3 y=2", "colour")
        self.refuses_image(self.write("b.png", png([[(0, 0), (0, 255)]], colour=GREY_ALPHA)), "transparency")
        self.refuses_image(self.write("c.png", png([[0, 1]], extra=chunk(b"acTL", bytes(8)))), "animation")
        self.refuses_image(self.write("d.jpg", b"\xff\xd8\xff\xe0"), "JPEG")

    def test_damage_is_refused(self):
        rows = pixels([0, 1, 2])
        whole = png(rows)
        flipped = whole[:50] + bytes([whole[50] ^ 1]) + whole[51:]
        bad_sum = png(rows, compress=lambda data: zlib.compress(data)[:-4] + bytes(4))
        for content in (
            b"",
            whole[:20],
            whole[:-12],
            flipped,
            bad_sum,
            png(rows, size=(11, 10)),
            png(rows, size=(11, 8)),
        ):
            self.refuses_image(self.write("a.png", content), "damaged PNG")

    def test_a_size_past_the_limit_or_the_budget_is_refused_from_the_header(self):
        self.refuses_image(self.write("a.png", png([[0]], size=(2**31 - 1, 2**31 - 1))), "2^30")
        self.refuses_image(self.write("a.png", png([[0]], size=(9000, 9000))), "--memory", options=["--memory", "256M"])

    def test_inside_gzip(self):
        need_decoder("zlib", gzip.compress(b""))
        rows = pixels([0, 3])
        self.holds(self.write("a.png.gz", gzip.compress(png(rows))), rows)


class Tiff(ImageTest):
    def test_types_in_both_byte_orders(self):
        for bits, code, levels in (2, "B", [0, 1, 3]), (16, "h", [-2, 258]), (16, "e", [0.5, 3]), (64, "d", [0.1, -1]):
            rows = pixels(levels)
            for order in "<>":
                self.holds(self.write("a.tif", tiff(rows, bits=bits, code=code, order=order)), rows)

    def test_pages_are_a_stack(self):
        pages = [pixels([0, 1, 2], seed=seed) for seed in range(3)]
        self.holds(self.write("a.tif", tiff(*pages)), *pages)
        self.refuses_image(self.write("b.tif", tiff(pages[0], pages[1][1:])), "pages of different sizes")

    @unittest.skipUnless(
        BACKEND == "cpu", "reading is the same on each back end, and a million rows are slow to simulate"
    )
    def test_a_stack_larger_than_the_budget_for_images_is_read_by_pages(self):
        pages = [[[(page + row) % 3] * 300 for row in range(300)] for page in range(12)]
        self.holds(self.write("a.tif", tiff(*pages, bits=64, code="d")), *pages, options=["--memory", "32M"])

    def test_pages_may_be_the_scores_of_classes(self):
        scores = self.write("a.tif", tiff([[0.75, 0.25], [0.25, 0.25]], [[0.25, 0.75], [0.75, 0.75]]))
        labels = self.write("a.png", png([[0, 1], [1, 0]]))
        report = self.report("multiclass", "--score", scores, "--label", labels, "--class-axis", 0)
        self.assertEqual(report["accuracy"], 0.75)

    def test_zero_as_white_is_read_as_stored_with_a_warning(self):
        rows = pixels([0, 1])
        report = self.holds(self.write("a.tif", tiff(rows, bits=1, code="B", tags={262: 0})), rows)
        self.assertIn("a.tif shows 0 as white", " ".join(report["warnings"]))

    def test_damage_is_refused(self):
        rows = pixels([0, 1])
        two = tiff(rows, rows)
        for content in b"", two[:30], two[:-40], tiff(rows, tags={257: 900}), tiff(rows, tags={259: 5}):
            self.refuses_image(self.write("a.tif", content), "TIFF")

    def test_an_error_names_the_pixel(self):
        rows = pixels([0.5])
        rows[4][7] = float("nan")
        scores = self.write("a.tif", tiff(pixels([0.5]), rows))
        labels = self.write("b.tif", tiff(pixels([0, 1]), pixels([0, 1])))
        self.refuses("binary", "--score", scores, "--label", labels, naming=["a.tif, page 2, pixel x=7 y=4"])


class AsPillowWrites(ImageTest):
    def setUp(self):
        super().setUp()
        self.np, self.image = need_package("numpy"), need_package("PIL.Image")

    def test_modes_and_compressions(self):
        levels = self.np.array(pixels([0, 1, 200], 40, 37))
        grey = self.image.fromarray(levels.astype("u1"))
        palette = grey.copy()
        palette.putpalette([255 - value % 256 for value in range(768)])
        images = [(grey.convert(mode), levels) for mode in ("L", "LA", "RGB", "RGBA")] + [(palette, levels)]
        images += [(self.image.fromarray(array), array) for array in (levels > 0, (levels * 300).astype("u2"))]
        for image, expected in images:
            for name, options in ("a.png", {"optimize": image.mode != "P"}), ("a.tif", {"compression": "tiff_lzw"}):
                with self.subTest(mode=image.mode, name=name):
                    image.save(self.folder / name, **options)
                    self.holds(name, expected.tolist())
        for array, compression in (levels > 0, "group4"), (levels.astype("f4") / 8, "tiff_adobe_deflate"):
            self.image.fromarray(array).save(self.folder / "a.tif", compression=compression)
            self.holds("a.tif", array.tolist())

    def test_each_orientation_is_shown_as_pillow_shows_it(self):
        rows = pixels([0, 1, 2, 3])
        for orientation in range(1, 9):
            image = self.image.fromarray(self.np.uint8(rows))
            image.getexif()[274] = orientation
            shown = self.np.array(need_package("PIL.ImageOps").exif_transpose(image))
            self.holds(self.write("a.tif", tiff(rows, bits=8, code="B", tags={274: orientation})), shown.tolist())


class AsTifffileWrites(ImageTest):
    def setUp(self):
        super().setUp()
        self.np, self.tifffile = need_package("numpy"), need_package("tifffile")
        self.levels = self.np.array(pixels([0, 1, 100], 40, 37))
        self.path = self.folder / "a.tif"

    def test_layouts(self):
        for dtype, options in (
            ("?", {"tile": (16, 16)}),
            ("?", {"rowsperstrip": 7}),
            ("i1", {"rowsperstrip": 7, "compression": "zlib"}),
            ("u2", {"tile": (16, 32), "compression": "zlib", "predictor": True, "byteorder": ">"}),
            ("u8", {"bigtiff": True}),
            ("f4", {"tile": (32, 16), "bigtiff": True, "byteorder": ">"}),
        ):
            with self.subTest(dtype=dtype, **options):
                self.tifffile.imwrite(self.path, self.levels.astype(dtype), **options)
                self.holds("a.tif", self.levels.astype(dtype).tolist())

    def test_planes_of_grey_are_read_and_other_channels_are_not(self):
        planes = self.np.stack([self.levels] * 3).astype("u2")
        self.tifffile.imwrite(self.path, planes, photometric="rgb", planarconfig="separate", tile=(16, 16))
        self.holds("a.tif", self.levels.tolist())
        self.tifffile.imwrite(self.path, planes, photometric="minisblack", planarconfig="separate")
        self.refuses_image("a.tif", "channels")

    def test_the_smaller_levels_of_a_pyramid_are_left_out(self):
        with self.tifffile.TiffWriter(self.path) as file:
            file.write(self.levels.astype("u1"))
            file.write(self.levels[::2, ::2].astype("u1"), subfiletype=1)
        self.holds("a.tif", self.levels.tolist())

    def test_a_stack_with_one_directory_is_refused(self):
        for options in {"imagej": True}, {}:
            self.tifffile.imwrite(self.path, self.np.stack([self.levels] * 5).astype("u1"), truncate=True, **options)
            self.refuses_image("a.tif", "missing")
