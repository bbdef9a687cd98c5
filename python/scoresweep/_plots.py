"""Reports on Matplotlib axes."""

from __future__ import annotations

import importlib.util
from typing import TYPE_CHECKING, Any

import numpy as np

from ._errors import input_error

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from ._figures import Figures
    from ._reports import Report

_MOST_IN_LEGEND = 12
_MOST_NAMED_CLASSES = 40
_MOST_NUMBERED_CLASSES = 15
_GUIDE: dict[str, Any] = {"color": "0.6", "linestyle": ":", "linewidth": 1, "zorder": 0}


def _axes(ax: Axes | None, inches: tuple[float, float] | None = None) -> Axes:
    """With `inches`, new axes fill a figure of that size."""
    if ax is not None:
        return ax
    from matplotlib import pyplot

    figure = pyplot.figure(figsize=inches, layout=None if inches else "constrained")
    axes: Axes = figure.add_axes((0, 0, 1, 1)) if inches else figure.add_subplot()
    return axes


def _default_kind(report: Report) -> str:
    if report._traced():
        return "roc"
    has_matrix = any(key in report for key in ("operating_points", "tp", "confusion_matrix"))
    return "confusion" if has_matrix else next(iter(report.plots()), "confusion")


def draw(report: Report, kind: str | None, ax: Axes | None, style: dict[str, Any]) -> Axes:
    if importlib.util.find_spec("matplotlib") is None:
        raise ImportError("plot() needs Matplotlib: pip install matplotlib")
    from . import _page_plots

    painters = {"roc": _roc, "pr": _precision_recall, "calibration": _calibration, "confusion": _confusion}
    kind = kind or _default_kind(report)
    if kind in painters:
        ax = _axes(ax)
        painters[kind](report, ax, style)
        return ax
    if kind not in (plots := report.plots()):
        kinds = ", ".join({**painters, **plots})
        raise input_error(f"this report has no plot of kind {kind!r}\nGive one of {kinds}.", "kind")
    if style:
        raise TypeError(f"{kind!r} is drawn as on the page, and takes no style; {', '.join(painters)} do")
    ax = _axes(ax, _page_plots.size_of(plots[kind]))
    _page_plots.paint(plots[kind], ax)
    return ax


def _series(report: Report) -> dict[str, Figures]:
    """The figures that go with each curve."""
    if "models" in report:
        return {model["name"]: model for model in report["models"]}
    return {one["class"]: one for one in report["per_class"]} if "per_class" in report else {"": report}


def _literal(name: str) -> str:
    """Matplotlib takes dollars for mathematics, and hides a label that starts with an underscore."""
    return (" " if name.startswith("_") else "") + name.replace("$", r"\$")


def _styled(style: dict[str, Any], name: str, figure: str, value: float) -> dict[str, Any]:
    title = " ".join(filter(None, [style.get("label"), _literal(name)]))
    return {**style, "label": f"{title} ({figure} {value:.4f})" if title else f"{figure} {value:.4f}"}


def _finish(ax: Axes, x: str, y: str, corner: Any) -> None:
    ax.set(xlabel=x, ylabel=y, xlim=(-0.01, 1.01), ylim=(-0.01, 1.01))
    if len(ax.get_legend_handles_labels()[0]) <= _MOST_IN_LEGEND:
        ax.legend(loc=corner)


def _roc(report: Report, ax: Axes, style: dict[str, Any]) -> None:
    series = _series(report)
    for name, curve in report._named_curves().items():
        ax.plot(curve.fpr, curve.recall, **_styled(style, name, "AUC", series[name]["roc_auc"]))
    ax.plot([0, 1], [0, 1], **_GUIDE)
    _finish(ax, "False positive rate", "Recall", "lower right")


def _precision_recall(report: Report, ax: Axes, style: dict[str, Any]) -> None:
    series = _series(report)
    for name, curve in report._named_curves().items():
        steps = {"drawstyle": "steps-pre", **style}  # the area under these is the average precision
        ax.plot(curve.recall, curve.precision, **_styled(steps, name, "AP", series[name]["average_precision"]))
    _finish(ax, "Recall", "Precision", "lower left")


def _calibration(report: Report, ax: Axes, style: dict[str, Any]) -> None:
    series = {name: one for name, one in _series(report).items() if "calibration" in one and one["calibration"]}
    if not series:
        raise input_error("this report has no calibration table\nIt needs two classes, and probabilities or `logits`.")
    for name, figures in series.items():
        points = [(bin.mean_score, bin.positive_rate) for bin in figures["calibration"] if bin.count > 0]
        ax.plot(*np.transpose(points), **_styled({"marker": "o", **style}, name, "ECE", figures["ece"]))
    ax.plot([0, 1], [0, 1], **_GUIDE)
    _finish(ax, "Mean probability", "Share positive", "upper left")


def _confusion(report: Report, ax: Axes, style: dict[str, Any]) -> None:
    tables: list[Any] = report["operating_points"] if "operating_points" in report else [report] * ("tp" in report)
    if tables:
        names, matrix = ["positive", "negative"], np.array([[tables[0].tp, tables[0].fn], [tables[0].fp, tables[0].tn]])
        ax.set_title(tables[0].rule if "rule" in tables[0] else "")
    elif "confusion_matrix" in report and report["confusion_matrix"] is not None:
        names, matrix = [_literal(name) for name in report["classes"]], report["confusion_matrix"]
    else:
        raise input_error("this report has no single confusion matrix\nPlot its curves, with kind='roc' or 'pr'.")
    shares = matrix / np.maximum(matrix.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    image = ax.imshow(shares, **{"cmap": "Blues", "vmin": 0, "vmax": 1, **style})
    ax.figure.colorbar(image, ax=ax, label="Share of the actual class")
    ax.set(xlabel="Predicted", ylabel="Actual")
    if len(names) <= _MOST_NAMED_CLASSES:
        ax.set_xticks(range(len(names)), names, rotation=45, ha="right")
        ax.set_yticks(range(len(names)), names)
    if len(names) <= _MOST_NUMBERED_CLASSES:
        for (row, column), count in np.ndenumerate(matrix):
            text = f"{round(count):,}" if matrix.dtype.kind in "iu" or 1e3 <= count < 1e15 else f"{count:.4g}"
            ax.text(column, row, text, ha="center", va="center", color="w" if shares[row, column] > 0.5 else "k")
