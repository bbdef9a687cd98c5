"""What `compute` returns: the figures, the curves, and the ways to show them."""

from __future__ import annotations

import html
import itertools
import json
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _figures, _native
from ._document import NamedList
from ._errors import input_error
from ._turns import Turns

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True, eq=False, repr=False)
class Curve:
    """The ROC and precision-recall curves: the origin, then one point for each distinct score, most positive first.

    `tp` and `fp` are int64 unless rows have weights. `threshold` is float64, or `np.longdouble` for integer scores
    that need it.
    """

    threshold: NDArray[np.floating[Any]]
    tp: NDArray[Any]
    fp: NDArray[Any]
    recall: NDArray[np.float64]
    fpr: NDArray[np.float64]
    precision: NDArray[np.float64]

    def __len__(self) -> int:
        return len(self.threshold)

    def __repr__(self) -> str:
        return f"<Curve of {len(self):,} points: {', '.join(vars(self))}>"


def thresholds_in(columns: dict[str, Any]) -> NDArray[np.floating[Any]]:
    thresholds: NDArray[np.floating[Any]] = columns["threshold"]
    if len(rest := columns["threshold_rest"]):
        thresholds = thresholds.astype(np.longdouble)
        thresholds[: len(rest)] += rest
    return thresholds


def _trace(evaluator: _native.Evaluator, points: int | None) -> list[Curve]:
    columns = evaluator.curve(points or 0, True)
    counts = (columns[key] if columns["weighted"] else columns[key].astype(np.int64) for key in ("tp", "fp"))
    arrays: list[Any] = [thresholds_in(columns), *counts, columns["recall"], columns["fpr"], columns["precision"]]
    spans = itertools.pairwise([*columns["starts"], None])
    return [Curve(*(array[start:stop] for array in arrays)) for start, stop in spans]


def _column_of(cells: list[Any], is_text: bool) -> NDArray[Any] | list[str | None]:
    if is_text:
        return cells
    if all(isinstance(cell, int) for cell in cells):
        return np.array(cells)
    return np.array([np.nan if cell is None else float(cell) for cell in cells])


class Report(_figures.Figures):
    """The figures of one evaluation, under their JSON names. `print` gives the text report, and a notebook the page."""

    schema: int
    task: str
    title: str
    confidence: float
    warnings: list[str]
    gates: NamedList[_figures.Gate]
    run: _figures.Run

    def __init__(
        self,
        document: dict[str, Any],
        source: _native.Evaluator | None = None,
        curve_points: int | None = 0,
        turn: Turns | None = None,
    ) -> None:
        super().__init__(document)
        self._source = source if curve_points != 0 else None  # until the curves are traced
        self._turn = turn or Turns()  # the evaluator's, while this reads its rows
        self._curve_points = curve_points
        self._curves: list[Curve] = []
        self._page_curves: object = None
        self._page = ""
        self._plots: dict[str, str] = {}

    def _traced(self) -> list[Curve]:
        """Traces the curves, if there are any, and lets go of the rows."""
        if self._source is None:
            return self._curves
        with self._turn:
            if (source := self._source) is not None:
                self._curves = _trace(source, self._curve_points)
                self._page_curves = source.page_curves()
                self._source = None
        return self._curves

    def _require_curves(self) -> list[Curve]:
        if not self._traced():
            raise input_error(
                "this report has no curves\nGive `scores`, keep ranking in `only`, and leave `curve_points` above 0."
            )
        return self._curves

    def _named_curves(self) -> dict[str, Curve]:
        curves = self._require_curves()
        return dict(zip(self["classes"], curves, strict=True))

    @property
    def passed(self) -> bool:
        """Whether every condition of `require` holds. `gates` says where any failed."""
        return all(gate["passed"] for gate in self._document.get("gates", []))

    def flat(self) -> dict[str, int | float]:
        """Each defined figure under its path, such as "slices[country=BR].roc_auc", for a logger."""
        return _native.flat_of(json.dumps(self._document))

    def table(self, name: str) -> dict[str, NDArray[Any] | list[str | None]]:
        """A list, such as "slices" or "models[new].calibration", as columns that pandas and Polars take."""
        columns = _native.table_of(json.dumps(self._document), name)
        return {heading: _column_of(*column) for heading, column in columns.items()}

    def plots(self) -> dict[str, str]:
        """Each plot of the page by its name, as the SVG file that `--plots` writes."""
        self._traced()
        self._plots = self._plots or _native.plots_of(json.dumps(self._document), self._page_curves)
        return dict(self._plots)

    def plot(self, kind: str | None = None, ax: Axes | None = None, **style: Any) -> Axes:
        """Draws on Matplotlib axes, by default new ones, and returns them.

        "roc", "pr", "calibration" and "confusion" are drawn in the data's units, and `style` goes to `ax.plot`, or for
        the matrix to `ax.imshow`. Any other name in `plots()` is drawn as on the page. The default is the ROC curve,
        or else the confusion matrix, or else the page's first plot.
        """
        from ._plots import draw  # Matplotlib is optional, and slow to import

        return draw(self, kind, ax, style)

    def to_html(self) -> str:
        """The page that `-o report.html` writes: one file, which needs no network."""
        self._traced()
        self._page = self._page or _native.html_of(json.dumps(self._document), self._page_curves)
        return self._page

    def _repr_html_(self) -> str:
        # A frame keeps the page's style and script apart from the notebook's.
        frame = 'title="scoresweep report" sandbox="allow-scripts" style="width: 100%; height: 48em; border: 0"'
        return f'<iframe {frame} srcdoc="{html.escape(self.to_html())}"></iframe>'

    def __repr__(self) -> str:
        return _native.text_of(json.dumps(self._document)).rstrip("\n")

    def __getstate__(self) -> dict[str, Any]:
        curves = [vars(curve) for curve in self._traced()]
        drawn = {"page": self.to_html(), "plots": self.plots()} if curves else {"page": ""}
        return {"document": self._document, "curves": curves, **drawn}

    def __setstate__(self, state: dict[str, Any]) -> None:
        Report.__init__(self, state["document"])
        self._curves = [Curve(**arrays) for arrays in state["curves"]]
        self._page = state["page"]
        self._plots = state.get("plots", {})


class SlicedReport(Report):
    """What `where` and `by` add to an evaluator's report."""

    where: list[str]
    rows_filtered: int
    slices_hidden: int


class BinaryReport(SlicedReport, _figures.BinaryFigures):
    """The report of `binary`."""

    slices: NamedList[_figures.BinarySlice]
    gaps: NamedList[_figures.Gap]

    @property
    def curve(self) -> Curve:
        """At most `curve_points` of the curve's exact points."""
        return self._require_curves()[0]

    def _named_curves(self) -> dict[str, Curve]:
        return {"": self.curve}


class MulticlassReport(SlicedReport, _figures.MulticlassFigures):
    """The report of `multiclass`, or of `confusion` on a matrix."""

    slices: NamedList[_figures.MulticlassSlice]

    @property
    def curves(self) -> dict[str, Curve]:
        """Each class's curve against the rest."""
        return self._named_curves()


class MultilabelReport(SlicedReport, _figures.MultilabelFigures):
    """The report of `multilabel`."""

    slices: NamedList[_figures.MultilabelSlice]

    @property
    def curves(self) -> dict[str, Curve]:
        """Each label's curve."""
        return self._named_curves()


class CompareReport(SlicedReport, _figures.CompareFigures):
    """The report of `compare`."""

    slices: NamedList[_figures.CompareSlice]
    gaps: NamedList[_figures.Gap]
    baseline: str
    regressions: NamedList[_figures.SliceRegression]

    @property
    def curves(self) -> dict[str, Curve]:
        """Each model's curve."""
        return self._named_curves()

    def _named_curves(self) -> dict[str, Curve]:
        return dict(zip((model.name for model in self.models), self._require_curves(), strict=True))


class MulticlassCompareReport(SlicedReport, _figures.MulticlassCompareFigures):
    """The report of `compare` with task="multiclass"."""

    compared_task: str
    slices: NamedList[_figures.MulticlassCompareSlice]
    baseline: str

    def _named_curves(self) -> dict[str, Curve]:
        raise input_error("a comparison of many classes keeps no scores, so it has no curves\nUse `multiclass`.")


class ConfusionReport(Report, _figures.Rates):
    """The report of `confusion` on four counts."""


class BinomialReport(Report, _figures.BinomialFigures):
    """The report of `binomial`."""


class LogisticReport(Report, _figures.LogisticFigures):
    """The report of `logistic`."""
