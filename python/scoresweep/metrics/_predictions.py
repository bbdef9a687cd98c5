"""Hard predictions beside the truth, and what the engine counts of them."""

from __future__ import annotations

import functools
from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from . import _engine
from ._checks import is_sparse
from ._inputs import BINARY, MULTICLASS, MULTILABEL, Target, as_numpy, flat, require_same_length, weights_of

_BLOCK_CELLS = 1 << 24  # a sparse matrix is made dense this much at a time
_CELLS = ("tn", "fp", "fn", "tp")


class Predictions:
    def __init__(self, y_true: Any, y_pred: Any, sample_weight: Any = None) -> None:
        self.truth, self.guess = Target(y_true, "y_true"), Target(y_pred, "y_pred")
        require_same_length(self.truth, self.guess, None if sample_weight is None else as_numpy(sample_weight, ""))
        self.rows = self.truth.shape[0]
        if self.rows == 0:
            raise ValueError(
                "Found empty input array (e.g., `y_true` or `y_pred`) while a minimum of 1 sample is required."
            )
        self.weights = weights_of(sample_weight)
        self.total = _engine.total(self.weights, self.rows)
        kinds = {self.truth.kind, self.guess.kind}
        if len(kinds) > 1 and kinds != {BINARY, MULTICLASS}:
            raise ValueError(
                f"Classification metrics can't handle a mix of {self.truth.kind} and {self.guess.kind} targets"
            )
        if not kinds <= {BINARY, MULTICLASS, MULTILABEL}:
            raise ValueError(f"{self.truth.kind} is not supported")
        self.classes = self._find_classes()
        self.kind = MULTILABEL if MULTILABEL in kinds else BINARY if len(self.classes) <= 2 else MULTICLASS

    def _find_classes(self) -> NDArray[Any]:
        truth, guess = self.truth, self.guess
        if truth.kind == MULTILABEL:
            if truth.shape != guess.shape:
                raise ValueError("Multi-label binary indicator input with different numbers of labels")
            return np.arange(truth.shape[1])
        if is_sparse(truth.values) or is_sparse(guess.values):
            raise TypeError("Sparse input is only supported when targets are of multilabel type")
        if truth.is_text != guess.is_text:
            raise ValueError(f"Mix of label input types (string and number); Got {truth.classes} and {guess.classes}.")
        if truth.is_text:
            return np.array(sorted({*truth.classes.tolist(), *guess.classes.tolist()}))
        return np.union1d(truth.classes, guess.classes)

    def require_one_label_a_row(self) -> None:
        if self.kind == MULTILABEL:
            raise ValueError(f"{MULTILABEL} is not supported")

    @functools.cached_property
    def cells(self) -> dict[str, Any]:
        """The confusion matrix's cells that are not zero, by their places in `classes`, with MCC and the kappas."""
        if self.truth.is_text:
            truth, guess = self.truth.places_in(self.classes), self.guess.places_in(self.classes)
            names = list(map(str, range(len(self.classes))))
        else:
            truth, guess = self.truth.values, self.guess.values
            names = [str(int(label)) for label in self.classes.tolist()]
        batch = {"labels": flat(truth), "predicted": flat(guess), "weights": self.weights}
        return _engine.evaluate(_native.Multiclass, [batch], classes=names).cells()

    def places_of(self, labels: NDArray[Any]) -> NDArray[np.intp]:
        """Where each label is in `classes`, or -1."""
        places = {label: place for place, label in enumerate(self.classes.tolist())}
        return np.array([places.get(label, -1) for label in labels.tolist()], np.intp)

    def right_and_wrong(self) -> tuple[float, float]:
        counts, diagonal = self.cells["count"], self.cells["actual"] == self.cells["predicted"]
        return float(counts[diagonal].sum()), float(counts[~diagonal].sum())

    def _blocks(self, columns: NDArray[Any] | None = None) -> Iterator[tuple[Any, Any, NDArray[Any] | None]]:
        step = max(_BLOCK_CELLS // len(self.classes), 1)
        for start in range(0, self.rows, step):
            rows = slice(start, start + step)
            blocks = (side.values[rows] for side in (self.truth, self.guess))
            chosen = (block if columns is None else block[:, columns] for block in blocks)
            truth, guess = (block.toarray() if is_sparse(block) else block for block in chosen)
            yield truth, guess, None if self.weights is None else self.weights[rows]

    def _multilabel_report(self, pairs: Iterator[tuple[Any, Any, Any]]) -> dict[str, Any]:
        batches = ({"labels": truth, "scores": guess, "weights": weights} for truth, guess, weights in pairs)
        options: dict[str, Any] = {"at": ["threshold=1"], "only": ["confusion"]}
        return _engine.evaluate(_native.Multilabel, batches, ["labels", "scores"], **options).compute()

    def agreement(self) -> dict[str, Any]:
        """A multilabel report whose subset accuracy and Hamming loss hold, whichever two values the cells take."""
        high = self.truth.classes[-1]
        if len(np.union1d(self.truth.classes, self.guess.classes)) <= 2:
            return self._multilabel_report((t == high, g == high, weights) for t, g, weights in self._blocks())
        return self._multilabel_report((t != g, np.zeros(t.shape, bool), weights) for t, g, weights in self._blocks())

    def tables(self, labels: Any = None, samplewise: bool = False) -> NDArray[Any]:
        """[[tn, fp], [fn, tp]] for each label, or with `samplewise` for each row."""
        wanted = None if labels is None else as_numpy(labels, "labels")
        if self.kind != MULTILABEL:
            if samplewise:
                raise ValueError("Samplewise metrics are not available outside of multilabel classification.")
            return self._class_tables(wanted)
        if wanted is not None and wanted.size:
            rule = "All labels must be in [0, n labels) for multilabel targets."
            if wanted.max() > self.classes[-1]:
                raise ValueError(f"{rule} Got {wanted.max()} > {self.classes[-1]}")
            if wanted.min() < 0:
                raise ValueError(f"{rule} Got {wanted.min()} < 0")
        if wanted is not None:
            wanted = wanted.astype(np.intp)
            if wanted.size == 0 and not samplewise:
                return np.zeros((0, 2, 2), np.int64)
        pairs = ((truth != 0, guess != 0, weights) for truth, guess, weights in self._blocks(wanted))
        if samplewise:
            rows = _engine.each_row((pair[:2] for pair in pairs), at=["threshold=1"], only=["confusion"])
            tables = np.stack([rows[cell] for cell in _CELLS], axis=1).astype(np.int64).reshape(-1, 2, 2)
            return tables if self.weights is None else tables * self.weights[:, None, None]
        per_class = self._multilabel_report(pairs)["per_class"]
        counts = [[one[cell] for cell in _CELLS] for one in per_class]
        return np.array(counts, np.int64 if self.weights is None else np.float64).reshape(-1, 2, 2)

    def _class_tables(self, wanted: NDArray[Any] | None) -> NDArray[Any]:
        actual, predicted, counts = (self.cells[key] for key in ("actual", "predicted", "count"))
        right = actual == predicted
        size = len(self.classes) + 1  # the last place is for labels that never occur
        tp = np.bincount(actual[right], counts[right], size)
        fn = np.bincount(actual[~right], counts[~right], size)
        fp = np.bincount(predicted[~right], counts[~right], size)
        tables = np.stack([counts.sum() - tp - fp - fn, fp, fn, tp], axis=1).reshape(-1, 2, 2)
        if wanted is not None and (wanted.dtype.kind in "UT") != self.truth.is_text and wanted.dtype.kind != "O":
            places = {str(label): place for place, label in enumerate(self.classes)}  # scikit-learn makes both text
            tables = tables[[places.get(str(label), -1) for label in wanted]]
        else:
            tables = tables[:-1] if wanted is None else tables[self.places_of(wanted)]
        # When nothing is right, scikit-learn's counts are floats, and its report prints them so.
        return tables.astype(np.int64 if self.weights is None and right.any() else np.float64)
