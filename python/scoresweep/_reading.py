"""Any library's array as a Column, without a copy where its protocol allows."""

from __future__ import annotations

import contextlib
import importlib.util
import itertools
import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._arrow import from_arrow, is_arrow
from ._errors import input_error
from ._memory import (
    BFLOAT16,
    LEGACY_STREAM,
    TYPE_NUMBERS,
    Array,
    Column,
    DeviceArray,
    OrderedNames,
    host_view,
    on_host,
    packed_strides,
)
from ._values import COMPARED, decoded, from_numpy, from_sequence, label_text, named, side_by_side

_NUMERIC = ("scores", "weights", "positives", "negatives")
_PEEKED_ROWS = 1 << 16
_HOST, _CUDA, _PINNED, _MANAGED = 1, 2, 3, 13  # DLPack's kinds of device
_DLPACK_TYPES = {
    **{(0, 8 * size, 1): np.dtype(f"i{size}") for size in (1, 2, 4, 8)},
    **{(1, 8 * size, 1): np.dtype(f"u{size}") for size in (1, 2, 4, 8)},
    **{(2, 8 * size, 1): np.dtype(f"f{size}") for size in (2, 4, 8)},
    (4, 16, 1): BFLOAT16,
    (6, 8, 1): np.dtype(bool),
}


def read(data: Any, field: str, text: bool) -> Column:
    """`field` names the argument in errors, and `text` says whether it may hold text."""
    column = _read(data, field, text)
    if column.chunks[0].shape != ():
        return column
    if not hasattr(data, "shape"):
        raise input_error(f"{field} must be an array or a list, not a single {type(data).__name__}", field)
    return Column([column.chunks[0].as_one_row()])  # a last batch of one row, after squeeze()


def read_argument(data: Any, field: str) -> Column:
    """An argument as the engine takes the one of that name. A table's column has been read already."""
    if isinstance(data, Column):
        return data
    return read_lists(data, field) if field == "label_lists" else read(data, field, text=field not in _NUMERIC)


def read_lists(data: Any, field: str) -> Column:
    """A list of classes for each row."""
    if is_arrow(data) and not is_from("pandas", data, "Series"):
        return from_arrow(data, field, text=True, lists=True)
    rows = []
    for row, classes in enumerate(data):
        if isinstance(classes, (str, bytes)) or not (hasattr(classes, "__iter__") or label_text(classes) == ""):
            raise input_error(f"{classes!r} is not a list of classes\nPut each row's classes in a list.", field, row)
        rows.append(list(classes) if hasattr(classes, "__iter__") else [None])
    items = from_numpy(np.fromiter(itertools.chain.from_iterable(rows), object), field, text=True)
    return Column([Array(items.values, items.names, np.cumsum([0, *map(len, rows)], dtype=np.int64))])


def named_columns(table: Any, field: str) -> dict[str, Any] | None:
    """The columns of a mapping, or of a pandas, Polars or Arrow table. None for anything else."""
    if hasattr(table, "items"):
        pairs = list(table.items())
    elif is_from("polars", table, "DataFrame"):
        pairs = [(column.name, column) for column in table.get_columns()]
    elif is_from("pyarrow", table, "Table", "RecordBatch"):
        pairs = list(zip(table.schema.names, table.columns, strict=True))
    else:
        return None
    columns = {str(name): column for name, column in pairs}
    if len(columns) < len(pairs):
        raise input_error(f"{field} has the names {[name for name, _ in pairs]}\nGive each its own name.", field)
    return columns


def first_labels(labels: Column) -> list[str]:
    """The canonical labels of the first rows, without missing ones."""
    if labels.known_labels:
        return list(labels.known_labels)
    first = labels.chunks[0]
    values = np.unique(on_host(first.values[:_PEEKED_ROWS]))
    texts = [first.names[code] for code in values if code >= 0] if first.names else map(label_text, values)
    return list({_native.canonical_label(text) for text in texts} - {""})


def is_from(library: str, data: object, *types: str) -> bool:
    module = sys.modules.get(library)
    return module is not None and isinstance(data, tuple(getattr(module, name) for name in types))


def _read(data: Any, field: str, text: bool) -> Column:
    if isinstance(data, np.ndarray):
        return Column([from_numpy(data, field, text)])
    if isinstance(data, DeviceArray):
        return Column([Array(data)])
    if "scipy.sparse" in sys.modules and sys.modules["scipy.sparse"].issparse(data):
        return Column([from_numpy(_dense(data), field, text)])
    if is_from("torch", data, "Tensor"):
        # It exports a tensor only from the current device, and its CUDA array interface tells of no stream.
        with sys.modules["torch"].cuda.device(data.device) if data.is_cuda else contextlib.nullcontext():
            return Column([_from_dlpack(data.detach().to_dense().resolve_neg(), field)])
    if is_from("pandas", data, "DataFrame"):
        return _from_frame(data, field, text)
    if is_from("pandas", data, "Series", "Index", "Categorical"):
        return _from_series(sys.modules["pandas"].Series(data, copy=False), field, text)
    if is_arrow(data):
        return from_arrow(data, field, text)
    interface = getattr(data, "__cuda_array_interface__", None)
    # Knowing the producer's stream lets `update` return without waiting, and DLPack does not tell it.
    if interface is not None and (interface.get("stream") is not None or not hasattr(data, "__dlpack__")):
        return Column([_from_cuda_interface(data, interface, field)])
    if hasattr(data, "__dlpack__"):
        try:
            return Column([_from_dlpack(data, field)])
        except (BufferError, RuntimeError):  # JAX cannot lend a sharded array, nor TensorFlow order one on a stream
            if not hasattr(data, "__array__"):
                raise
    return Column([from_sequence(data, field, text)])


def _dense(sparse: Any) -> NDArray[Any]:
    """Truths take a byte each."""
    rows = sparse.tocsr()
    dense: NDArray[Any] = (rows.astype(np.uint8) if np.isin(rows.data, (0, 1)).all() else rows).toarray()
    return dense


def _from_series(series: Any, field: str, text: bool) -> Column:
    if isinstance(series.dtype, np.dtype):
        return Column([from_numpy(series.to_numpy(), field, text)])
    if text and series.dtype == "category":
        if field in COMPARED:
            entries = from_numpy(series.array.categories.to_numpy(), field, text)
            if not (series.array.ordered and entries.names):
                return Column([decoded(series.array.codes, entries, field)])
        names = [label_text(name) for name in series.array.categories]
        return Column([named(series.array.codes, OrderedNames(names) if series.array.ordered else names)])
    if is_arrow(series) and importlib.util.find_spec("pyarrow") and not series.dtype.name.startswith("Sparse"):
        return from_arrow(series, field, text)
    return Column([from_numpy(series.to_numpy(object), field, text)])


def _from_frame(frame: Any, field: str, text: bool) -> Column:
    types = set(frame.dtypes)
    if len(types) == 1 and all(isinstance(dtype, np.dtype) for dtype in types):
        array = from_numpy(frame.to_numpy(), field, text)
    else:
        columns = (_from_series(series, field, text).to_numpy() for _, series in frame.items())
        array = side_by_side([from_numpy(values, field, text and frame.shape[1] == 1) for values in columns], field)
    numbered = isinstance(frame.columns, sys.modules["pandas"].RangeIndex) and list(frame.columns) == list(
        range(frame.shape[1])
    )
    return Column([array], [] if numbered else [label_text(heading) for heading in frame.columns], numbered)


def _from_dlpack(data: Any, field: str) -> Array:
    kind, device = map(int, data.__dlpack_device__())
    if kind not in (_HOST, _CUDA, _PINNED, _MANAGED):
        raise input_error(f"{field} is on a device that is not a CUDA GPU\nMove it to the host.", field)
    ordering = {"stream": LEGACY_STREAM} if kind in (_CUDA, _MANAGED) else {}
    try:
        capsule = data.__dlpack__(**ordering, max_version=(1, 0))
    except TypeError:  # a producer from before version 1
        capsule = data.__dlpack__(**ordering)
    tensor = _native.read_dlpack(capsule)
    dtype = _DLPACK_TYPES.get(tensor["type"])
    if dtype is None:
        found = getattr(data, "dtype", tensor["type"])
        raise input_error(f"{field} cannot be of type {found}\nGive integers, or floats of 16 to 64 bits.", field)
    shape, strides = tuple(tensor["shape"]), tuple(stride * dtype.itemsize for stride in tensor["strides"])
    if kind in (_HOST, _PINNED) or 0 in shape:
        return Array(host_view(tensor["address"], dtype, shape, tensor["owner"], strides))
    if kind == _MANAGED:
        device = _native.device_of(tensor["address"])
    return Array(DeviceArray(tensor["address"], dtype, shape, strides, device, None, tensor["owner"]))


def _from_cuda_interface(data: Any, interface: dict[str, Any], field: str) -> Array:
    is_bfloat16 = str(getattr(data, "dtype", "")) == "bfloat16"  # which the interface has no name for
    dtype = BFLOAT16 if is_bfloat16 else np.dtype(interface["typestr"])
    if dtype not in TYPE_NUMBERS:
        raise input_error(f"{field} cannot be of type {dtype}\nGive integers, or floats of 16 to 64 bits.", field)
    if interface.get("mask") is not None:
        raise input_error(f"{field} is a device array with a mask\nFill the masked places with NaN.", field)
    shape, address, stream = tuple(interface["shape"]), interface["data"][0], interface.get("stream")
    if 0 in shape:
        return Array(np.empty(shape, dtype))
    strides = tuple(interface.get("strides") or packed_strides(shape, dtype))
    stream = LEGACY_STREAM if stream == 0 else stream
    device = _native.device_of(address)
    if device >= 0:
        return Array(DeviceArray(address, dtype, shape, strides, device, stream, data))
    if stream is not None:  # pinned memory, which a GPU may still be writing
        _native.wait_for(_native.current_device(), stream)
    return Array(host_view(address, dtype, shape, data, strides))
