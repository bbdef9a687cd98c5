"""The page in headless Chromium."""

import json
import unittest

from boards import BoardTest
from browser import Browser, find_chromium
from pages import ANIMALS, FRAUD, MARKUP
from support import BACKEND, sample

COUNTS = "tp", "fp", "fn", "tn"
RATES = "recall", "precision", "specificity", "npv", "fpr", "accuracy", "f1", "mcc"

SHOWN = """Object.fromEntries([...document.querySelectorAll("[data-figure]")]
  .map((cell) => [cell.dataset.figure, cell.textContent]))"""

# Each label that leaves its plot or meets another, in every view.
MISPLACED = """[...document.querySelectorAll("svg")].flatMap((svg) => {
  svg.parentNode.style.display = "block";
  const frame = svg.getBoundingClientRect();
  const labels = [...svg.querySelectorAll("text")].map((text) => [text.textContent, text.getBoundingClientRect()]);
  const meet = (a, b) => Math.min(a.right, b.right) - Math.max(a.left, b.left) > 1.5
                      && Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top) > 1.5;
  return labels.filter(([, box], index) => box.left < frame.left || box.right > frame.right || box.top < frame.top
                       || box.bottom > frame.bottom || labels.slice(index + 1).some(([, other]) => meet(box, other)))
    .map(([text]) => `${svg.dataset.name}: ${text}`);
})"""

# Each table that must be scrolled sideways, and each cell that leaves its table's frame.
CUT_OFF = """[...document.querySelectorAll(".scroll")].filter((frame) => frame.scrollWidth > frame.clientWidth
  || [...frame.querySelectorAll("td")].some((cell) => !cell.checkVisibility()
       || cell.getBoundingClientRect().right > Math.min(frame.getBoundingClientRect().right + 1, innerWidth)))
  .map((frame) => frame.ariaLabel)"""


@unittest.skipUnless(find_chromium(), "there is no Chromium here")
@unittest.skipUnless(BACKEND == "cpu", "the browser's tests run once, with the CPU's")
class InChromium(BoardTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, *words, **view):
        self.run_program(*words, "-o", "report.html")
        self.browser.open(self.folder / "report.html", **view)

    def of(self, selector, expression):
        """`expression`, of each element `e` that `selector` finds."""
        return self.browser.evaluate(f"[...document.querySelectorAll({json.dumps(selector)})].map((e) => {expression})")

    def box_of(self, selector):
        return self.of(selector, "(e.scrollIntoView({block: 'end'}), e.getBoundingClientRect().toJSON())")[0]

    def visible(self, selector):
        return sum(self.of(selector, "e.checkVisibility()"))

    def threshold(self):
        return self.browser.evaluate(SHOWN)["threshold"][2:]

    def expect_the_programs_figures(self, *words, within=("operating_points", 0)):
        """The explorer shows what the program reports at the threshold that it shows."""
        shown = self.browser.evaluate(SHOWN)
        table = self.report(*words, "--at", f"threshold={self.threshold()}")[within[0]][within[1]]
        for key in COUNTS:
            if isinstance(table[key], int):
                self.assertEqual(shown[key], f"{table[key]:,}")
            else:
                self.assertEqual(float(shown[key].replace(",", "")), table[key])
        for key in RATES:
            if table[key] is None:
                self.assertEqual(shown[key], "\u2013")
            else:
                self.assertAlmostEqual(float(shown[key]), table[key], delta=5.1e-5)
        self.assertEqual(self.browser.complaints(), [])

    def test_every_task_loads_quietly_and_fits_a_phone(self):
        for words, _ in self.each_task():
            with self.subTest(words[0]):
                self.open(*words, width=360)
                self.assertGreater(self.visible("svg"), 0)
                self.assertEqual(self.browser.evaluate("document.documentElement.scrollWidth - innerWidth <= 0"), True)
                self.assertEqual(self.browser.evaluate(MISPLACED), [])
                self.assertEqual(self.browser.evaluate(CUT_OFF), [])
                self.assertEqual(self.browser.complaints(), [])
                self.assertEqual(self.browser.requests(), [(self.folder / "report.html").as_uri()])

    def test_a_leaderboard_leads_and_its_grid_can_be_read(self):
        for write in self.four_runs, self.fifty_runs:
            write()
            board = self.report(*self.board("--top-k", 2, "-o", "report.html"))["leaderboard"]
            for width in 1280, 400:
                with self.subTest(models=len(board), width=width):
                    self.browser.open(self.folder / "report.html", width=width, height=800)
                    names = self.of(".lead td.name", "e.textContent")
                    self.assertEqual(names, [standing["name"] for standing in board])
                    self.assertLess(self.of(".lead tbody tr", "e.getBoundingClientRect().bottom")[0], 800)
                    self.assertGreaterEqual(min(self.of(".lead svg text", "e.getBoundingClientRect().height")), 8)
                    self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), width)
                    self.assertEqual(self.browser.evaluate(CUT_OFF), [])
                    self.assertEqual(self.browser.evaluate(MISPLACED), [])
                    self.assertEqual(self.browser.complaints(), [])

    def test_a_launch_is_judged_on_the_first_screen_and_no_column_is_cut_off(self):
        gates = "--require", "slices[country=*].models[new].roc_auc>0.6", "--require", "rows>0"
        for count in 5, 500:
            words = self.launch([f"country number {number}" for number in range(count)], rows_each=60)
            more = "--by", "country", "--group", "user", "--top-k", 2
            self.run_program(*words, *more, *gates, "-o", "report.html", status=1)
            for width in 1280, 800, 400:
                with self.subTest(slices=count, width=width):
                    self.browser.open(self.folder / "report.html", width=width, height=800)
                    in_view = "e.getBoundingClientRect().bottom <= innerHeight ? e.innerText : ''"
                    self.assertIn("Do not ship", self.of(".advice", in_view)[0])
                    self.assertRegex(self.of("#worse li", in_view)[0], r"worse\s+country=country number 2:")
                    self.assertIn("failed", self.of("#gates .mark", in_view)[0])
                    self.assertLessEqual(self.browser.evaluate("document.documentElement.scrollWidth"), width)
                    self.assertEqual(self.browser.evaluate(CUT_OFF), [])
                    self.assertEqual(self.of("[data-name=slice-changes] text", "e.textContent").count("worse"), 2)
                    self.assertEqual(self.browser.evaluate(MISPLACED), [])
                    # A wide screen keeps its columns, and a phone's card names each of its figures.
                    if width == 1280:
                        self.assertEqual(self.visible("thead"), self.visible("article"))
                    if width == 400:
                        heads = self.of("tbody tr:first-child td", "getComputedStyle(e, '::before').content")
                        self.assertIn('"AUC change"', heads)

    def test_labels_stay_apart_and_inside(self):
        for count in 2, 7, 24, 1000:
            self.open(*self.many_classes(count))
            self.assertEqual(self.browser.evaluate(CUT_OFF), [])
            self.assertEqual(self.browser.evaluate(MISPLACED), [])
        self.open(*self.rare_positives())
        self.assertEqual(self.browser.evaluate(MISPLACED), [])

    def test_the_keyboard_steps_through_the_curve(self):
        words = "binary", *FRAUD
        self.open(*words, "--curve", "curve.csv")
        self.assertEqual(self.threshold(), "0.5")
        self.expect_the_programs_figures(*words)
        self.browser.press("Tab")
        self.browser.press("ArrowLeft")
        curve = self.read_csv("curve.csv")
        self.assertEqual(self.threshold(), next(row["threshold"] for row in curve if float(row["threshold"]) < 0.5))
        self.expect_the_programs_figures(*words)
        self.browser.press("Home")
        self.assertEqual(self.threshold(), curve[-1]["threshold"])
        self.expect_the_programs_figures(*words)
        self.browser.press("End")
        self.assertEqual([self.browser.evaluate(SHOWN)[key] for key in COUNTS], ["0", "0", "107", "1,893"])

    def test_dragging_and_pointing_move_the_threshold(self):
        words = "binary", *FRAUD
        self.open(*words)
        box = self.box_of("#threshold")
        middle = box["y"] + box["height"] / 2
        self.browser.drag((box["right"] - 20, middle), (box["x"] + box["width"] / 2, middle))
        dragged = self.threshold()
        self.assertLess(float(dragged), 0.1)
        self.expect_the_programs_figures(*words)

        # A threshold's place on a curve is where its cursor is, so pointing there again must come back to it.
        self.of("button", "e.textContent === 'best-f1' && e.click()")
        best = self.browser.evaluate(SHOWN)
        self.assertEqual(float(self.threshold()), self.report(*words)["operating_points"][1]["threshold"])
        self.box_of("[data-name=precision-recall]")
        cursor = self.of("[data-name=precision-recall] .cursor", "e.getBoundingClientRect().toJSON()")[0]
        self.of("button", "e.textContent === 'best-youden' && e.click()")
        self.assertNotEqual(self.browser.evaluate(SHOWN), best)
        self.browser.point(cursor["x"] + cursor["width"] / 2, cursor["y"] + cursor["height"] / 2)
        self.assertEqual(self.browser.evaluate(SHOWN)["tp"], best["tp"])
        self.expect_the_programs_figures(*words)

        box = self.box_of("[data-name=score-distributions]")
        middle = box["y"] + box["height"] / 2
        self.browser.drag((box["x"] + 100, middle), (box["right"] - 30, middle))
        self.assertGreater(float(self.threshold()), 0.8)
        self.expect_the_programs_figures(*words)

    def test_counts_are_exact_on_any_curve(self):
        scores, labels = sample(5000)
        rows = self.table(score=scores, label=labels, weight=[1 + row % 3 / 4 for row in range(5000)])
        floats = "--score", self.npy("p.npy", [score / 3 for score in scores]), "--label", f"{rows}:label"
        up, down = self.npy("up.npy", [2**55 + 1, 3, 1, 5], "<i8"), self.npy("down.npy", [1, 7, 2**56 + 1, 9], "<i8")
        for words in (
            self.rare_positives(),
            ["binary", rows, "--weight", "weight"],
            ["binary", rows, "--lower-is-positive"],
            ["binary", *floats],
            ["binary", "--score", self.npy("q.npy", [0.9, 0.6, 0.4, 0.2]), "--positives", up, "--negatives", down],
        ):
            with self.subTest(words[1:]):
                self.open(*words)
                start = self.threshold()
                self.browser.press("Tab")
                self.browser.press("ArrowLeft")
                self.assertLess(float(self.threshold()), float(start))
                self.expect_the_programs_figures(*words)

    def test_each_label_can_be_explored(self):
        (p, y), (q, z) = sample(200), sample(200, seed=2)
        words = "multilabel", self.table(p=p, q=q, y=y, z=z), "--score", "p,q", "--label", "y,z"
        self.open(*words)
        for key in "Tab", "ArrowDown", "Tab", "ArrowRight", "ArrowRight":
            self.browser.press(key)
        self.assertGreater(float(self.threshold()), 0.5)
        self.expect_the_programs_figures(*words, within=("per_class", 1))

    def test_each_model_can_be_explored(self):
        self.open("compare", *FRAUD, "--score", "amount")
        for key in "Tab", "ArrowDown", "Tab", "ArrowRight":
            self.browser.press(key)
        self.assertGreater(float(self.threshold()), 1)
        self.expect_the_programs_figures("binary", FRAUD[0], "--score", "amount", "--label", "is_fraud")

    def test_without_a_script_all_else_shows(self):
        self.open("multiclass", *ANIMALS)
        with_script = [self.visible(kind) for kind in ("svg", "article", ".headlines div", ".facts")]
        self.assertEqual(self.visible("#explorer"), 1)
        self.browser.open(self.folder / "report.html", scripts=False)
        self.assertEqual([self.visible(kind) for kind in ("svg", "article", ".headlines div", ".facts")], with_script)
        self.assertEqual(self.visible("#explorer"), 0)
        self.assertEqual(self.visible("[data-name=confusion-by-row]"), 0)
        box = self.box_of("[for=view-confusion-by-row]")
        self.browser.drag(*[(box["x"] + 9, box["y"] + 9)] * 2)
        self.assertEqual([self.visible(f"[data-name={name}]") for name in ("confusion", "confusion-by-row")], [0, 1])

    def test_themes_reach_the_plots_and_paper_is_light(self):
        self.run_program("binary", *FRAUD, "-o", "report.html")
        inks = []
        for view in {}, {"scheme": "dark"}, {"scheme": "dark", "media": "print"}:
            self.browser.open(self.folder / "report.html", **view)
            inks.append(self.of("svg text.text", "getComputedStyle(e).fill")[0])
        self.assertEqual(inks, ["rgb(28, 33, 40)", "rgb(232, 236, 240)", "rgb(28, 33, 40)"])
        self.assertEqual(self.visible("#explorer"), 0)

    def test_names_are_not_markup(self):
        for words in self.marked_up():
            self.open(*words)
            self.assertEqual(self.of("#x, i, u, img", "e.tagName"), [])
            self.assertIn(MARKUP[0], self.browser.evaluate("document.body.innerText"))
            self.assertEqual(self.browser.complaints(), [])
