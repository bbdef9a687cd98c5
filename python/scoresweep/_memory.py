"""Arrays in host or device memory, as views of what some other library owns."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from . import _native

LEGACY_STREAM = 1  # DLPack's and the CUDA array interface's number for the default stream, and its handle
BFLOAT16 = np.dtype([("bfloat16", "u2")])  # NumPy has no such type, so its bits travel in this one

# In the order of DataType in include/scoresweep/array.hpp.
TYPES = [np.dtype(name) for name in ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2"]] + [
    BFLOAT16,
    np.dtype("f4"),
    np.dtype("f8"),
]
TYPE_NUMBERS: dict[np.dtype[Any], int] = {dtype: number for number, dtype in enumerate(TYPES)} | {np.dtype(bool): 0}


@dataclass(frozen=True)
class DeviceArray:
    """Memory on a GPU, with as much of an ndarray's interface as a batch needs."""

    address: int
    dtype: np.dtype[Any]
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    device: int
    stream: int | None  # the producer's, if it tells; otherwise the data is ready on the legacy stream
    owner: object

    def __getitem__(self, rows: slice) -> DeviceArray:
        start, stop, _ = rows.indices(self.shape[0])
        return replace(self, address=self.address + start * self.strides[0], shape=(stop - start, *self.shape[1:]))

    def transpose(self, axes: Sequence[int]) -> DeviceArray:
        shape, strides = (tuple(sizes[axis] for axis in axes) for sizes in (self.shape, self.strides))
        return replace(self, shape=shape, strides=strides)

    def column(self, index: int) -> DeviceArray:
        address = self.address + index * self.strides[1]
        return replace(self, address=address, shape=self.shape[:1], strides=self.strides[:1])

    def packed(self, stream: int) -> DeviceArray:
        """The same values in C order: a copy, made on `stream`, unless they already are."""
        if is_packed(self):
            return self
        address, owner = _native.pack(self.device, stream, self.address, self.dtype.itemsize, self.shape, self.strides)
        return replace(self, address=address, strides=packed_strides(self.shape, self.dtype), owner=owner)

    def download(self) -> NDArray[Any]:
        host = np.empty(self.shape, self.dtype)
        stream = self.stream or LEGACY_STREAM
        source = self.packed(stream)
        _native.download(self.device, stream, source.address, address_of(host), host.nbytes)
        return host


Values = NDArray[Any] | DeviceArray


class _Sized(Protocol):
    def __len__(self) -> int: ...


class _Tensor(Protocol):
    def __dlpack_device__(self) -> Any: ...


class _CudaArray(Protocol):
    @property
    def __cuda_array_interface__(self) -> Any: ...


class _ArrowStream(Protocol):
    def __arrow_c_stream__(self) -> Any: ...


# What a caller may give: a list, or any library's array, column or table.
ArrayLike = _Sized | _Tensor | _CudaArray | _ArrowStream


class OrderedNames(list[str]):
    """Names in the order in which to report them, as an ordered categorical's are."""


@dataclass(frozen=True)
class Array:
    """Numbers; or text, as numbers that index `names`; or with `offsets`, a list of those for each row; or times."""

    values: Values
    names: Sequence[str] = ()
    offsets: NDArray[np.int64] | None = None
    ticks_per_day: int = 0  # if not 0, the integers are times since 1970

    @property
    def shape(self) -> tuple[int, ...]:
        return self.values.shape if self.offsets is None else (len(self.offsets) - 1,)

    def as_one_row(self) -> Array:
        """The same values under a new first axis."""
        values = self.values
        if isinstance(values, DeviceArray):
            strides = (values.dtype.itemsize, *values.strides)
            return Array(replace(values, shape=(1, *values.shape), strides=strides), self.names)
        return replace(self, values=values[None])

    def rows(self, start: int, stop: int) -> Array:
        if self.offsets is not None:
            return Array(self.values, self.names, self.offsets[start : stop + 1])
        return self if stop - start == self.shape[0] else replace(self, values=self.values[start:stop])

    def on_host(self) -> Array:
        return replace(self, values=self.values.download()) if isinstance(self.values, DeviceArray) else self


@dataclass(frozen=True)
class Column:
    """One argument: arrays that follow one another along the first axis, and a table's column names."""

    chunks: Sequence[Array]
    headings: Sequence[str] = ()
    numbered: bool = False  # a table whose columns are named 0, 1, 2 and so on, which counts as having no names
    known_labels: Sequence[str] = ()  # those that the other partitions of its table have

    @property
    def shape(self) -> tuple[int, ...]:
        if len(self.chunks) == 1:
            return self.chunks[0].shape
        return (sum(chunk.shape[0] for chunk in self.chunks), *self.chunks[0].shape[1:])

    @property
    def device(self) -> int | None:
        values = self.chunks[0].values
        return values.device if isinstance(values, DeviceArray) else None

    def rows(self, start: int, stop: int) -> Column:
        """At least one row."""
        chunks = []
        for chunk in self.chunks:
            count = chunk.shape[0]
            if start < count and stop > 0:
                chunks.append(chunk.rows(max(start, 0), min(stop, count)))
            start, stop = start - count, stop - count
        return replace(self, chunks=chunks)

    def to_numpy(self) -> NDArray[Any]:
        """All the values on the host, with bfloat16 widened, and text as objects."""
        parts = []
        for chunk in self.chunks:
            values = on_host(chunk.values)
            parts.append(np.array([*chunk.names, None], object)[values] if chunk.names else values)
        return parts[0] if len(parts) == 1 else np.concatenate(parts)


def on_host(values: Values) -> NDArray[Any]:
    host = values.download() if isinstance(values, DeviceArray) else values
    return (host["bfloat16"].astype(np.uint32) << 16).view(np.float32) if host.dtype == BFLOAT16 else host


def address_of(values: Values) -> int:
    return values.address if isinstance(values, DeviceArray) else values.ctypes.data


def packed_strides(shape: Sequence[int], dtype: np.dtype[Any]) -> tuple[int, ...]:
    return tuple(dtype.itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def is_packed(values: Values) -> bool:
    """Whether the engine can read it as a C array."""
    if not isinstance(values, DeviceArray):
        return values.flags.c_contiguous and values.flags.aligned
    axes = zip(values.shape, values.strides, packed_strides(values.shape, values.dtype), strict=True)
    in_order = all(size == 1 or stride == wanted for size, stride, wanted in axes)
    return 0 in values.shape or (in_order and values.address % values.dtype.itemsize == 0)


class _Lender:
    def __init__(self, interface: dict[str, Any], owner: object) -> None:
        self.__array_interface__ = interface
        self.owner = owner


def host_view(
    address: int, dtype: np.dtype[Any], shape: Sequence[int], owner: object, strides: Sequence[int] | None = None
) -> NDArray[Any]:
    """A read-only array over memory that lives as long as `owner`."""
    if 0 in shape:
        return np.empty(shape, dtype)
    interface = {
        "version": 3,
        "data": (address, True),
        "typestr": f"<u{dtype.itemsize}",
        "shape": tuple(shape),
        "strides": tuple(strides) if strides else None,
    }
    return np.asarray(_Lender(interface, owner)).view(dtype)
