"""Labels, scores and weights, under scikit-learn's conventions for what each may be."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._memory import DeviceArray, Values
from .._reading import read
from .._values import Numbering, from_numpy
from ._checks import is_sparse

BINARY, MULTICLASS, MULTILABEL = "binary", "multiclass", "multilabel-indicator"
_MOST_COUNTED = 1 << 20  # labels in a wider range than this are sorted instead


def as_values(data: Any, name: str) -> Values:
    """A NumPy array, or a view of device memory."""
    protocols = ("__dlpack__", "__cuda_array_interface__", "__arrow_c_array__", "__arrow_c_stream__")
    if isinstance(data, np.ndarray) or hasattr(data, "iloc") or not any(hasattr(data, one) for one in protocols):
        values = np.asarray(data)
        if values.dtype == object and hasattr(data, "columns") and all(one.kind in "biuf" for one in data.dtypes):
            values = data.to_numpy(np.float64, na_value=np.nan)  # pandas' nullable and Arrow-backed numbers
        if values.dtype.kind == "c":
            raise ValueError(f"Complex data not supported\n{values}\n")
        return values.astype(np.float32) if values.dtype.name == "bfloat16" else values
    column = read(data, name, text=True)
    return column.to_numpy() if column.device is None else column.chunks[0].values


def as_numpy(data: Any, name: str) -> NDArray[Any]:
    values = data if isinstance(data, DeviceArray) else as_values(data, name)
    return read(values, name, text=False).to_numpy() if isinstance(values, DeviceArray) else values


def require_finite(values: NDArray[Any], name: str = "") -> None:
    if values.dtype.kind != "f" or values.size == 0 or -np.inf < values.min() <= values.max() < np.inf:
        return
    found = "NaN" if np.isnan(values).any() else f"infinity or a value too large for {values.dtype!r}"
    raise ValueError(f"Input {name}{' ' if name else ''}contains {found}.")


def require_same_length(*arrays: Any) -> None:
    lengths = [array.shape[0] for array in arrays if array is not None]
    if len(set(lengths)) > 1:
        raise ValueError(f"Found input variables with inconsistent numbers of samples: {lengths}")


def require_rows(shape: tuple[int, ...]) -> None:
    if len(shape) > 2:
        raise ValueError(f"Found array with dim {len(shape)}, while dim <= 2 is required.")
    if shape == () or shape[0] == 0:
        raise ValueError(f"Found array with 0 sample(s) (shape={shape}) while a minimum of 1 is required.")


def column_of(values: Values, index: int) -> Values:
    return values.column(index) if isinstance(values, DeviceArray) else values[:, index]


def flat(values: Any) -> Any:
    """A vector, or a matrix's only column."""
    if len(values.shape) == 1:
        return values
    if values.shape[1:] == (1,):
        return column_of(values, 0)
    raise ValueError(f"y should be a 1d array, got an array of shape {values.shape} instead.")


def scores_of(data: Any, name: str = "y_score") -> Values:
    """Finite numbers. Those on a GPU stay there, and the engine finds any NaN among them."""
    scores = as_values(data, name)
    require_rows(scores.shape)
    if isinstance(scores, DeviceArray):
        return scores
    if scores.dtype.kind in "USV":
        raise ValueError(
            "dtype='numeric' is not compatible with arrays of bytes/strings."
            "Convert your data to numeric values explicitly instead."
        )
    scores = scores.astype(np.float64) if scores.dtype.kind == "O" else scores
    require_finite(scores)
    return scores


def weights_of(data: Any, *others: Any) -> NDArray[Any] | None:
    """Also checks that the weights and `others` are equally long."""
    weights = None if data is None else as_numpy(data, "sample_weight")
    require_same_length(*others, weights)
    if weights is None:
        return None
    if weights.ndim != 1:
        raise ValueError(
            f"Sample weights must be 1D array or scalar, got {weights.ndim}D array. "
            f"Expected either a scalar value or a 1D array of length {len(weights)}."
        )
    weights = weights.astype(np.float64) if weights.dtype.kind not in "biuf" else weights
    require_finite(weights, "sample_weight")
    if not weights.any():
        raise ValueError("Sample weights must contain at least one non-zero number.")
    return weights


def _distinct_numbers(values: NDArray[Any]) -> NDArray[Any]:
    if values.size == 0:
        return values.ravel()
    low, high = values.min(), values.max()
    if int(high) - int(low) <= 1:
        return np.array([low] if low == high else [low, high], values.dtype)
    if low >= 0 and high < min(_MOST_COUNTED, 16 * values.size):
        return np.flatnonzero(np.bincount(values.ravel().astype(np.intp, copy=False))).astype(values.dtype)
    return np.unique(values)


class Target:
    """True or predicted labels, and which `kind` of problem they are for."""

    def __init__(self, data: Any, name: str) -> None:
        self.name = name
        if isinstance(data, (str, set, frozenset, dict)):
            raise ValueError(f"Expected array-like (array or non-string sequence), got {data!r}")
        try:
            self.values: Any = data.tocsr() if is_sparse(data) else as_numpy(data, name)
        except ValueError as error:
            if "inhomogeneous" not in str(error):
                raise
            raise ValueError(
                "You appear to be using a legacy multi-label data representation. Sequence of sequences are no longer "
                "supported; use a binary array or sparse matrix instead - the MultiLabelBinarizer transformer can "
                "convert to this format."
            ) from None
        self.shape: tuple[int, ...] = self.values.shape
        self.is_text: bool = self.values.dtype.kind in "OUT"
        self.kind = self._find_kind()

    def _find_kind(self) -> str:
        values = self.values
        cells = values.data if is_sparse(values) else values
        first = cells.flat[0] if cells.size else None
        if isinstance(first, bytes):
            raise TypeError(
                "Support for labels represented as bytes is not supported. "
                "Convert the labels to a string or integer format."
            )
        if values.ndim not in (1, 2) or 0 in self.shape:
            return BINARY if self.shape == (0,) else "unknown"
        if values.dtype.kind not in "biuf" and not isinstance(first, str):
            return "unknown"
        wide = values.ndim == 2 and self.shape[1] > 1
        suffix = "-multioutput" if wide else ""
        if values.dtype.kind == "f":
            require_finite(cells, self.name)
            if (np.rint(cells) != cells).any():
                return "continuous" + suffix
        if wide:
            return MULTILABEL if not self.is_text and len(self.classes) <= 2 else MULTICLASS + suffix
        return BINARY if len(self.classes) <= 2 else MULTICLASS

    @functools.cached_property
    def _numbered(self) -> tuple[NDArray[Any], NDArray[Any]]:
        """Text, as its distinct values in any order, and each row's place among them."""
        if self.values.dtype.kind == "U":
            array = from_numpy(self.values, self.name, text=True)
            return np.array(array.names, self.values.dtype), np.asarray(array.values)
        numbering = Numbering()
        codes = numbering.codes(self.values)
        return np.fromiter(numbering, object), codes

    @functools.cached_property
    def classes(self) -> NDArray[Any]:
        """The distinct values, sorted."""
        if self.is_text:
            return np.sort(self._numbered[0])
        if is_sparse(self.values):
            return _distinct_numbers(np.append(self.values.data, self.values.dtype.type(0)))
        return _distinct_numbers(self.values)

    def equal_to(self, label: object) -> NDArray[np.bool_]:
        if self.is_text:
            distinct, codes = self._numbered
            return np.asarray(np.array([one == label for one in distinct.tolist()], bool)[codes])
        return np.zeros(self.shape, bool) if isinstance(label, str) else np.asarray(self.values == label)

    def places_in(self, classes: NDArray[Any]) -> NDArray[Any]:
        """Each row's place among sorted classes, which include all of its own."""
        if self.is_text:
            distinct, codes = self._numbered
            return np.asarray(np.searchsorted(classes, distinct).astype(np.int32)[codes])
        if self.values.dtype.kind in "iu" and np.array_equal(classes, np.arange(len(classes))):
            return np.asarray(self.values)
        return np.asarray(np.searchsorted(classes, self.values))

    def evident_positive(self) -> int:
        if not self.is_text and set(self.classes.tolist()) in ({0, 1}, {-1, 1}, {0}, {-1}, {1}):
            return 1
        found = ", ".join(map(repr, self.classes.tolist()))
        raise ValueError(
            f"y_true takes value in {{{found}}} and pos_label is not specified: "
            "either make y_true take value in {0, 1} or {-1, 1} or pass pos_label explicitly."
        )


def require_label(pos_label: object, classes: NDArray[Any]) -> None:
    if len(classes) >= 2 and pos_label not in classes.tolist():
        raise ValueError(f"pos_label={pos_label} is not a valid label. It should be one of {classes}")


def require_matrix(scores: Values) -> None:
    if len(scores.shape) != 2:
        raise wrong_shape(scores)


def wrong_shape(scores: Values) -> ValueError:
    return ValueError(
        "`y_score` needs to be of shape `(n_samples, n_classes)`, since `y_true` contains multiple classes. "
        f"Got `y_score.shape={scores.shape}`."
    )
