"""NumPy arrays of any type, as the numbers or the numbered text that the engine reads."""

from __future__ import annotations

import contextlib
import datetime
import decimal
import itertools
import numbers
import re
import sys
import uuid
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _native
from ._errors import input_error
from ._memory import BFLOAT16, TYPE_NUMBERS, Array, address_of

COMPARED = ("where", "buckets")  # these need numbers and times as such, where text would serve other arguments
_TICKS_PER_DAY = {"D": 1, "s": 86_400, "ms": 86_400_000, "us": 86_400 * 10**6, "ns": 86_400 * 10**9}
_NOT_A_TIME = np.iinfo(np.int64).min


def is_missing(value: object) -> bool:
    pandas = sys.modules.get("pandas")
    return value is None or (pandas is not None and value is pandas.NA) or bool(value != value)


def _time_text(time: datetime.date | np.datetime64) -> str:
    """Without the zeros that depend on its unit, so that one instant has one spelling."""
    if isinstance(time, np.datetime64) and np.datetime_data(time.dtype)[0] in ("h", "m"):
        time = time.astype("M8[s]")
    return re.sub(r"\.0+(?!\d)|(\.\d*[1-9])0+(?!\d)", r"\1", str(time).replace("T", " ")).removesuffix(" 00:00:00")


def label_text(value: object) -> str:
    """A label as the engine names it. Booleans are 0 and 1, as in an array."""
    if isinstance(value, bytes):
        text = value.decode(errors="replace")
        is_uuid = len(value) == 16 and ("\ufffd" in text or not text.isprintable())
        return str(uuid.UUID(bytes=bytes(value))) if is_uuid else value.decode(errors="backslashreplace")
    if isinstance(value, (datetime.date, np.datetime64)) and not is_missing(value):
        return _time_text(value)
    if isinstance(value, (bool, np.bool_)):
        return str(int(value))
    if getattr(value, "shape", None) == () and not isinstance(value, np.generic):  # an element of a tensor
        return label_text(value.item())  # type: ignore[attr-defined]
    return "" if is_missing(value) else str(value)


def numbers_among(texts: Sequence[str]) -> NDArray[np.float64]:
    """Those of the texts that spell finite numbers."""
    found = []
    for text in texts:
        with contextlib.suppress(ValueError):
            found.append(float(text))
    return np.array([number for number in found if np.isfinite(number)])


def named(codes: NDArray[Any], names: Sequence[str]) -> Array:
    return Array(codes, names or [""])  # with no names at all, the engine would take the codes for the labels


def fits_float64(values: NDArray[Any]) -> bool:
    return values.dtype.kind not in "iu" or not values.size or (values.min() >= -(2**53) and values.max() <= 2**53)


def as_float64(values: NDArray[Any], field: str) -> NDArray[np.float64]:
    if not fits_float64(values):
        raise input_error(
            f"{field} has integers past 2^53 beside missing values or floats, and no one type holds them all exactly\n"
            "Drop those rows, or cast the column yourself.",
            field,
        )
    return values.astype(np.float64)


def with_missing(array: Array, missing: NDArray[np.bool_], field: str, text: bool) -> Array:
    """A copy in which the places marked are missing."""
    values = np.asarray(array.values)
    if array.names:
        return Array(np.where(missing, -1, values.astype(np.int32)), array.names)
    if array.ticks_per_day:
        return Array(np.where(missing, _NOT_A_TIME, values), ticks_per_day=array.ticks_per_day)
    if values.dtype.kind == "f":
        return Array(np.where(missing, values.dtype.type("nan"), values))
    values = np.where(missing, values.dtype.type(0), values)
    if text and not fits_float64(values):
        return with_missing(_by_distinct_value(values), missing, field, text)
    return Array(np.where(missing, np.nan, as_float64(values, field)))


class SpelledValues(list[str]):
    """Names that stand for numbers or durations, which as text are not in their order."""


def _by_distinct_value(values: NDArray[Any]) -> Array:
    distinct, codes = np.unique(values, return_inverse=True)
    return named(codes.reshape(values.shape), SpelledValues(map(label_text, distinct)))


def _ticks(times: NDArray[np.datetime64]) -> Array:
    unit = np.datetime_data(times.dtype)[0]
    unit = unit if unit in _TICKS_PER_DAY else "D" if unit in "YMW" else "s" if unit in "hm" else "ns"
    return Array(times.astype(f"M8[{unit}]", copy=False).view(np.int64), ticks_per_day=_TICKS_PER_DAY[unit])


def decoded(codes: NDArray[Any], entries: Array, field: str) -> Array:
    """The entry that each code indexes. A negative code is missing."""
    if entries.shape == (0,):
        return named(np.full(codes.shape, -1), [])
    array = replace(entries, values=np.asarray(entries.values).take(codes, mode="clip"))
    return with_missing(array, codes < 0, field, text=True) if (codes < 0).any() else array


def _fixed_texts(values: NDArray[Any]) -> Array:
    packed = np.ascontiguousarray(values)
    codes, texts = _native.number_fixed_texts(address_of(packed), packed.size, packed.itemsize)
    distinct = np.frombuffer(b"".join(texts), packed.dtype).tolist() if packed.itemsize else []
    return named(codes.reshape(values.shape), [label_text(text) for text in distinct])


class Numbering(dict[Any, int]):
    """Numbers its keys in the order in which they are first asked for."""

    def __missing__(self, key: object) -> int:
        self[key] = number = len(self)
        return number

    def codes(self, values: NDArray[Any]) -> NDArray[np.int32]:
        return np.fromiter(map(self.__getitem__, values.flat), np.int32, values.size).reshape(values.shape)


def _in_utc(time: Any) -> Any:
    has_zone = getattr(time, "tzinfo", None) is not None
    return time.astimezone(datetime.timezone.utc).replace(tzinfo=None) if has_zone else time


def _in_their_own_type(objects: list[Any], field: str) -> Array:
    """Distinct objects, of which none is missing."""
    if all(isinstance(one, (datetime.date, np.datetime64)) for one in objects):
        return _ticks(np.array([np.datetime64(_in_utc(one)) for one in objects], "M8"))
    if all(isinstance(one, (numbers.Real, decimal.Decimal, np.bool_)) for one in objects):
        values = np.array(objects)
        return Array(values) if values.dtype.kind in "biu" else _object_numbers(np.array(objects, object), field)
    names = [label_text(one) for one in objects]
    return named(np.arange(len(names)), names if all(isinstance(one, str) for one in objects) else SpelledValues(names))


def _object_texts(values: NDArray[Any], field: str) -> Array:
    numbering = Numbering()
    try:
        codes = numbering.codes(values)
    except TypeError as error:
        raise input_error(
            f"{field} must hold one value in each place ({error})\nFor lists of classes, use `label_lists`.", field
        ) from None
    if field not in COMPARED:
        return named(codes, [label_text(value) for value in numbering])
    present = np.array([not is_missing(value) for value in numbering], bool)
    entries = _in_their_own_type(list(itertools.compress(numbering, present)), field)
    return decoded(np.where(present, present.cumsum() - 1, -1)[codes], entries, field)


def _object_numbers(values: NDArray[Any], field: str) -> Array:
    def number(place: int, value: Any) -> float:
        if is_missing(value):
            return np.nan
        rounds = isinstance(value, numbers.Integral) and int(value) != float(value)
        if isinstance(value, (numbers.Real, decimal.Decimal, np.bool_)) and not rounds:
            return float(value)
        row = place // (values.size // len(values))
        raise input_error(f"{value!r} is not a number that float64 holds\nGive an array of numbers.", field, row)

    return Array(np.fromiter(map(number, range(values.size), values.flat), np.float64).reshape(values.shape))


def from_numpy(values: NDArray[Any], field: str, text: bool) -> Array:
    """A view if the engine reads the type, and otherwise an exact copy. `text` says whether text is allowed."""
    if type(values) is not np.ndarray:
        array = from_numpy(np.asarray(values), field, text)
        masked = isinstance(values, np.ma.MaskedArray) and np.ma.is_masked(values)
        return with_missing(array, np.ma.getmaskarray(values), field, text) if masked else array
    dtype = values.dtype
    if dtype in TYPE_NUMBERS:
        return Array(values)
    if dtype.name == "bfloat16":  # of ml_dtypes, as JAX and TensorFlow give it
        return Array(values.view(BFLOAT16))
    if not dtype.isnative:
        return from_numpy(values.astype(dtype.newbyteorder("=")), field, text)
    if dtype.kind == "f" and np.array_equal(narrow := values.astype(np.float64), values, equal_nan=True):
        return Array(narrow)
    if dtype.kind == "O" and values.ndim == 1 and values.size and isinstance(values[0], (list, np.ndarray)):
        return from_sequence(values.tolist(), field, text)
    if dtype.kind == "O" and not text:
        return _object_numbers(values, field)
    if text and dtype.kind in "OT":
        return _object_texts(values, field)
    if text and dtype.kind in "US":
        return _fixed_texts(values)
    if dtype.kind == "M" and field in COMPARED:
        return _ticks(values)
    if dtype.kind == "m" and field in COMPARED:
        return with_missing(_by_distinct_value(values), np.isnat(values), field, text)
    if text and dtype.kind in "Mm":
        return _by_distinct_value(values)
    raise input_error(f"{field} cannot be of type {dtype}\nGive integers, or floats of up to 64 bits.", field)


def from_sequence(sequence: object, field: str, text: bool) -> Array:
    try:
        values = np.asarray(sequence)
    except ValueError as error:
        raise input_error(
            f"{field} is not a rectangular array ({error})\nFor lists of classes, use `label_lists`.", field
        ) from None
    # NumPy rounds large integers that stand beside a float, such as a NaN.
    rounded = isinstance(sequence, (list, tuple)) and values.dtype == np.float64 and (abs(values) >= 2**53).any()
    return from_numpy(np.array(sequence, object) if rounded else values, field, text)


def side_by_side(columns: Sequence[Array], field: str) -> Array:
    """A table's columns, copied into one matrix."""
    if len(columns) == 1:
        return columns[0]
    if not columns or any(column.names or len(column.shape) != 1 for column in columns):
        raise input_error(f"the columns of {field} must be numbers\nSelect the ones that are meant.", field)
    values = [np.asarray(column.values) for column in columns]
    if np.result_type(*values) == np.float64:
        values = [one if one.dtype.kind == "f" else as_float64(one, field) for one in values]
    return Array(np.stack(values).T)
