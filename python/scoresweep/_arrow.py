"""Columns and tables that come through Arrow's C data interface."""

from __future__ import annotations

import decimal
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import input_error
from ._memory import Array, Column, OrderedNames, host_view
from ._values import COMPARED, decoded, from_numpy, label_text, named, side_by_side, with_missing

if TYPE_CHECKING:
    from ._native import ArrowArray

_NUMBERS = dict(zip("cCsSiIlLefg", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8"], strict=True))
_TIMES = {"tdm": "M8[ms]", "tss": "M8[s]", "tsm": "M8[ms]", "tsu": "M8[us]", "tsn": "M8[ns]"}
_TEXTS = ("u", "U", "vu", "z", "Z", "vz")


@dataclass(frozen=True)
class ArrowColumn:
    """Some rows of one column of a stream's batch."""

    batch: ArrowArray
    column: int
    start: int
    length: int


def is_arrow(data: object) -> bool:
    kind = type(data)
    return kind is ArrowColumn or hasattr(kind, "__arrow_c_array__") or hasattr(kind, "__arrow_c_stream__")


def from_arrow(data: Any, field: str, text: bool, lists: bool = False) -> Column:
    """With `lists`, each row is a list of any length; without, lists are the rows of a matrix."""
    permutation = getattr(getattr(data, "type", None), "permutation", None) or []
    if permutation != sorted(permutation):
        raise input_error(f"{field} holds tensors with a permutation of their axes\nGive a NumPy array.", field)
    if isinstance(data, ArrowColumn):
        chunks = [_part(data.batch["children"][data.column], data.batch["offset"] + data.start, data.length)]
    elif hasattr(type(data), "__arrow_c_array__"):
        chunks = [_native.read_arrow_array(*data.__arrow_c_array__())]
    else:
        chunks = list(iter(_native.ArrowStream(data.__arrow_c_stream__()).next, None))
    chunks = [_without_index(chunk, data) for chunk in chunks if chunk["length"]]
    if not chunks:
        return Column([Array(np.empty(0))])
    reader = _Reader(field, text, any(map(_has_nulls, chunks)))
    arrays = [reader.lists(chunk) if lists else reader.array(chunk) for chunk in chunks]
    if len({array.shape[1:] for array in arrays}) > 1:
        raise reader.ragged()
    return Column(arrays, [child["name"] for child in chunks[0]["children"] if chunks[0]["format"] == "+s"])


def _without_index(node: ArrowArray, data: Any) -> ArrowArray:
    """A table without the columns in which pandas stored its row index, unless it has no others."""
    if node["format"] != "+s":
        return node
    is_table = type(data).__module__.startswith("pyarrow") and hasattr(data, "schema")
    index = (data.schema.pandas_metadata or {}).get("index_columns", []) if is_table else []
    kept = [
        one for one in node["children"] if one["name"] not in index and not one["name"].startswith("__index_level_")
    ]
    return {**node, "children": kept or node["children"]}


def _decimals(node: ArrowArray) -> NDArray[np.float64]:
    """Each correctly rounded. The format is d:PRECISION,SCALE and perhaps the bits."""
    _, scale, bits, *_ = [*map(int, node["format"][2:].split(",")), 128]
    size = bits // 8
    stored = host_view(
        node["buffers"][1] + node["offset"] * size, np.dtype("u1"), [node["length"], size], node["owner"]
    )
    words = stored.view(f"i{min(size, 8)}").astype(np.int64)
    low = words[:, 0]
    # Where both terms are exact, their quotient is rounded once.
    exact = (words[:, 1:] == low[:, None] >> 63).all(axis=1) & (low > -(2**53)) & (low < 2**53) & (0 <= scale <= 22)
    values: NDArray[np.float64] = low / 10.0**scale
    for row in np.flatnonzero(~exact):
        values[row] = float(decimal.Decimal(f"{int.from_bytes(stored[row].tobytes(), 'little', signed=True)}e{-scale}"))
    return values


def _buffer(node: ArrowArray, index: int, dtype: str, extra: int = 0) -> NDArray[Any]:
    element = np.dtype(dtype)
    start = node["buffers"][index] + node["offset"] * element.itemsize
    return host_view(start, element, [node["length"] + extra], node["owner"])


def _bits(node: ArrowArray, index: int) -> NDArray[np.bool_]:
    first, skipped = divmod(node["offset"], 8)
    end = skipped + node["length"]
    packed = host_view(node["buffers"][index] + first, np.dtype("u1"), [(end + 7) // 8], node["owner"])
    return np.unpackbits(packed, bitorder="little")[skipped:end].view(np.bool_)


def _may_have_nulls(node: ArrowArray) -> bool:
    return node["null_count"] != 0 and bool(node["buffers"]) and node["buffers"][0] != 0


def _nulls(node: ArrowArray) -> NDArray[np.bool_]:
    return ~_bits(node, 0) if _may_have_nulls(node) else np.zeros(node["length"], bool)


def _has_nulls(node: ArrowArray) -> bool:
    return (_may_have_nulls(node) and bool(_nulls(node).any())) or any(map(_has_nulls, node["children"]))


def _part(node: ArrowArray, start: int, length: int) -> ArrowArray:
    return {**node, "offset": node["offset"] + start, "length": length}


class _Reader:
    def __init__(self, field: str, text: bool, nullable: bool) -> None:
        self.field = field
        self.text = text
        self.nullable = nullable  # in any chunk, since all must get the same type

    def ragged(self) -> Exception:
        return input_error(
            f"the lists of {self.field} differ in length\nFor lists of classes, use `label_lists`.", self.field
        )

    def array(self, node: ArrowArray) -> Array:
        array = self._without_nulls(node)
        if not self.nullable:
            return array
        missing = _nulls(node).reshape([-1] + [1] * (len(array.shape) - 1))
        return with_missing(array, missing, self.field, self.text)

    def lists(self, node: ArrowArray) -> Array:
        offsets = self._offsets(node)
        items = self.array(_part(node["children"][0], int(offsets[0]), int(offsets[-1] - offsets[0])))
        nulls = _nulls(node)
        offsets = offsets - offsets[0]
        if nulls.any():  # a missing list is one with a missing class
            padded = np.insert(np.asarray(items.values), offsets[:-1][nulls], -1 if items.names else np.nan)
            return Array(padded, items.names, offsets + np.concatenate([[0], nulls.cumsum()]))
        return Array(items.values, items.names, offsets)

    def _offsets(self, node: ArrowArray) -> NDArray[np.int64]:
        form = node["format"]
        if form.startswith("+w:"):
            return (node["offset"] + np.arange(node["length"] + 1, dtype=np.int64)) * int(form[3:])
        if form not in ("+l", "+L"):
            raise input_error(f"{self.field} must be a column of lists", self.field)
        return _buffer(node, 1, "i4" if form == "+l" else "i8", 1).astype(np.int64, copy=False)

    def _matrix(self, node: ArrowArray) -> Array:
        offsets = self._offsets(node)
        items = self.array(_part(node["children"][0], int(offsets[0]), int(offsets[-1] - offsets[0])))
        values, lengths = np.asarray(items.values), np.diff(offsets)
        width = int(lengths.max())
        if ((lengths != width) & ~_nulls(node)).any():
            raise self.ragged()
        if (lengths == width).all():
            return Array(values.reshape(len(lengths), width, *values.shape[1:]), items.names)
        places = np.minimum(offsets[:-1, None] - offsets[0] + np.arange(width), len(values) - 1)
        return Array(values[places], items.names)  # the null rows hold anything, until they are marked

    def _decoded(self, node: ArrowArray, dictionary: ArrowArray) -> Array:
        indices = _buffer(node, 1, _NUMBERS[node["format"]])
        own = _Reader(self.field, self.text, _has_nulls(dictionary)).array(dictionary)
        if self.field in COMPARED and not (node["ordered"] and own.names):
            return decoded(indices, own, self.field)
        entries = Column([own]).to_numpy()
        if self.text:
            names = [label_text(entry) for entry in entries]
            return named(indices, OrderedNames(names) if node["ordered"] else names)
        return Array(entries.take(indices, mode="clip") if entries.size else np.full(len(indices), np.nan))

    def _without_nulls(self, node: ArrowArray) -> Array:
        form = node["format"]
        if node["dictionary"] is not None:
            return self._decoded(node, node["dictionary"])
        if form in _NUMBERS:
            return Array(_buffer(node, 1, _NUMBERS[form]))
        if form == "b":
            return Array(_bits(node, 1))
        if form == "n":
            return Array(np.full(node["length"], np.nan))
        if form == "+s":
            columns = [self.array(_part(child, node["offset"], node["length"])) for child in node["children"]]
            return side_by_side(columns, self.field)
        if form in ("+l", "+L") or form.startswith("+w:"):
            return self._matrix(node)
        if form.startswith("d:"):
            return Array(_decimals(node))
        if form.startswith("w:") and self.text:
            width = int(form[2:])
            codes, texts = _native.number_fixed_texts(
                node["buffers"][1] + node["offset"] * width, node["length"], width
            )
            return named(codes, [label_text(text) for text in texts])
        if form == "tdD":
            return from_numpy(_buffer(node, 1, "i4").astype("M8[D]"), self.field, self.text)
        if form[:3] in _TIMES:
            return from_numpy(_buffer(node, 1, _TIMES[form[:3]]), self.field, self.text)
        if form in _TEXTS and self.text:
            codes, texts = _native.number_arrow_texts(form, node["buffers"], node["offset"], node["length"])
            return named(codes, [label_text(text) for text in texts])
        found = "text" if form in _TEXTS else f"of Arrow format '{form}'"
        raise input_error(f"{self.field} cannot be {found}\nCast the column to integers or floats.", self.field)
