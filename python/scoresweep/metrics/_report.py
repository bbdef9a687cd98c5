"""The table of precision, recall and F1 by class."""

from __future__ import annotations

from typing import Any

from .._memory import ArrayLike
from ._checks import ARRAY_OR_SPARSE, at_least, checked, warn
from ._inputs import MULTILABEL, as_numpy
from ._predictions import Predictions
from ._rates import Average, Rates, ZeroDivision

_HEADINGS = ("precision", "recall", "f1-score", "support")
_CELL_WIDTH = 9

Line = tuple[str, tuple[Any, ...]]


def _as_text(classes: list[Line], averages: list[Line], digits: int) -> str:
    width = max(digits, *(len(name) for name, _ in classes + averages))

    def line(name: str, cells: Any) -> str:
        return " ".join([name.rjust(width), "", *(cell.rjust(_CELL_WIDTH) for cell in cells)]) + "\n"

    def figures(name: str, values: tuple[Any, ...], blanks: int = 0) -> str:
        return line(name, [*[""] * blanks, *(f"{rate:.{digits}f}" for rate in values[blanks:3]), f"{values[3]}"])

    blocks = [
        line("", _HEADINGS),
        "".join(figures(*one) for one in classes),
        "".join(figures(name, values, 2 if name == "accuracy" else 0) for name, values in averages),
    ]
    return "\n".join(blocks)


def _names(target_names: Any, labels: Any, chosen: bool) -> list[str]:
    if target_names is None:
        return [str(label) for label in labels]
    if len(target_names) != len(labels):
        mismatch = f"{len(labels)}, does not match size of target_names, {len(target_names)}"
        if not chosen:
            raise ValueError(f"Number of classes, {mismatch}. Try specifying the labels parameter")
        warn(f"labels size, {mismatch}", UserWarning)
    return list(target_names)


@checked(y_true=ARRAY_OR_SPARSE, y_pred=ARRAY_OR_SPARSE, digits=[at_least(0)])
def classification_report(
    y_true: ArrayLike,
    y_pred: ArrayLike,
    *,
    labels: ArrayLike | None = None,
    target_names: ArrayLike | None = None,
    sample_weight: ArrayLike | None = None,
    digits: int = 2,
    output_dict: bool = False,
    zero_division: ZeroDivision = "warn",
) -> Any:
    """Each class's precision, recall, F1 and support, and their averages: as text, or with `output_dict` a dict."""
    predictions = Predictions(y_true, y_pred, sample_weight)
    wanted = predictions.classes if labels is None else as_numpy(labels, "labels")
    names = _names(target_names, wanted, chosen=labels is not None)
    tables = predictions.tables(labels)

    def figures(average: Average) -> tuple[Any, ...]:
        own = predictions.tables(labels, samplewise=True) if average == "samples" else tables
        rates = Rates(own, average, predictions.weights, zero_division)
        support = tables[:, 1].sum(axis=1)
        return rates.precision(), rates.recall(), rates.f_score(1), support.sum() if average else support

    classes = list(zip(names, zip(*figures(None), strict=True), strict=False))
    whole = predictions.kind != MULTILABEL and set(wanted.tolist()) >= set(predictions.classes.tolist())
    averages = [
        ("accuracy" if whole else "micro avg", figures("micro")),
        ("macro avg", figures("macro")),
        ("weighted avg", figures("weighted")),
    ]
    if predictions.kind == MULTILABEL:
        averages.append(("samples avg", figures("samples")))
    if not output_dict:
        return _as_text(classes, averages, digits)
    return {
        name: float(values[0]) if name == "accuracy" else dict(zip(_HEADINGS, map(float, values), strict=True))
        for name, values in classes + averages
    }
