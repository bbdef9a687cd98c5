"""One call's arrays, checked against one another and given to the engine where they lie."""

from __future__ import annotations

import bisect
import itertools
import math
from collections.abc import Container, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _doubts, _native
from ._errors import input_error
from ._memory import (
    LEGACY_STREAM,
    TYPE_NUMBERS,
    Array,
    Column,
    DeviceArray,
    OrderedNames,
    Values,
    address_of,
    is_packed,
)
from ._reading import read_argument

if TYPE_CHECKING:
    from ._native import View

_COPIED_CELLS = 1 << 22  # a strided array is packed this much at a time
OF_IMAGES = ("weights", "groups", "clusters", "by")  # these may have one value for each image


def _is_in_fortran_order(values: Values, class_axis: int | None) -> bool:
    return class_axis == 1 and len(values.shape) == 2 and is_packed(values.transpose((1, 0)))


class Models(NamedTuple):
    """The arrays of a comparison."""

    argument: str  # "scores" or "predicted"
    by_name: Mapping[str, Any]


NO_MODELS = Models("scores", {})


class Batch:
    """Columns by the name of the C++ batch's member. Those of a list, such as `by`, are `by.0`, `by.1` and so on."""

    def __init__(
        self,
        by: Mapping[str, Any] | None = None,
        models: Models = NO_MODELS,
        where: Sequence[Any] = (),
        bucketed: Container[str] = (),
        **arrays: Any,
    ) -> None:
        self.columns: dict[str, Column] = {}
        self.models: dict[str, str] = {}  # the name of each model's field
        self.by: dict[str, Column] = {}
        given = dict(arrays)  # by the names that the caller knows
        for field, data in arrays.items():
            if data is not None:
                self.columns[field] = read_argument(data, field)
        # An empty array is XGBoost's way to say that there are none.
        if "weights" in self.columns and self.columns["weights"].shape == (0,):
            del self.columns["weights"]
        for index, data in enumerate(where):
            self.columns[f"where.{index}"] = read_argument(data, "where")
        for index, (name, data) in enumerate(models.by_name.items()):
            self.models[field := f"{models.argument}.{index}"] = name
            self.columns[field] = read_argument(data, models.argument)
            given[self._name_of(field)] = data
        for name, data in (by or {}).items():
            self.by[name] = read_argument(data, "buckets" if name in bucketed else "by")
            given[name] = data
        for index, data in enumerate(where):
            given[f"where[{index}]"] = data
        self.warnings = _doubts.of_indexes(given)
        self.class_axes: dict[str, int] = {}
        self.slicings = list(self.by)  # each a column of `by`, or one of `crosses`
        self.crosses: list[str] = []
        self.by_order: list[str] = []  # the columns of `by.0`, `by.1` and so on
        self.is_filtered = False  # whether `where` has been applied
        self.image_shape = (0, 0)  # the height and width, if the engine is to see the rows as whole images

    def fields_of(self, *arguments: str) -> list[str]:
        return [field for field in self.columns if field.partition(".")[0] in arguments]

    def restore_one_row(self) -> None:
        """A last batch of one row, after squeeze(), has K scores and no axis of rows."""
        for field in self.fields_of("scores", "labels"):
            column = self.columns[field]
            if len(column.shape) == 1 and column.shape[0] > 1 and len(column.chunks) == 1:
                self.columns[field] = Column([column.chunks[0].as_one_row()])

    def set_class_axis(self, field: str, axis: int) -> None:
        column = self.columns[field]
        count = len(column.shape)
        if not -count <= axis < count:
            raise input_error(f"class_axis is {axis}, but {field} has shape {column.shape}", "class_axis")
        if axis % count == 0:  # rows are cut along the first axis
            whole = column.chunks[0].values if len(column.chunks) == 1 else column.to_numpy()
            self.columns[field] = Column([Array(whole.transpose([*range(1, count), 0]), column.chunks[0].names)])
        self.class_axes[field] = axis % count or count - 1

    def order_by(self, slicings: list[str], crosses: list[str]) -> None:
        if (sorted(slicings), sorted(crosses)) != (sorted(self.slicings), sorted(self.crosses)):
            raise input_error(f"this batch is sliced by {self.slicings}, but earlier ones by {slicings}", "by")
        self.by_order[:] = _native.columns_of(slicings, crosses) if crosses else slicings
        for index, name in enumerate(self.by_order):
            self.columns[f"by.{index}"] = self.by[name]

    def without_classes(self, field: str, column: Column) -> tuple[int, ...]:
        shape, axis = column.shape, self.class_axes.get(field)
        return shape if axis is None else shape[:axis] + shape[axis + 1 :]

    def row_shape(self, field: str, column: Column) -> tuple[int, ...]:
        """Without the classes, or any axis of length 1 but the first."""
        shape = self.without_classes(field, column)
        return shape if 1 not in shape[1:] else (shape[0], *(size for size in shape[1:] if size != 1))

    def _name_of(self, field: str) -> str:
        argument = field.partition(".")[0]
        return f"{argument}[{self.models[field]!r}]" if field in self.models else argument

    def count_rows(self) -> int:
        """Raises InputError unless all the arrays have the same shape, leaving aside classes and axes of length 1.

        In a batch of images, some may have one value for each image.
        """
        arrays = [*self.columns.items(), *zip(itertools.repeat("by"), self.by.values())]
        if not arrays:
            raise input_error("there is nothing to evaluate\nGive `labels` and `scores`.")
        arrays.sort(key=lambda array: array[0] in OF_IMAGES)
        first, shape = arrays[0], self.row_shape(*arrays[0])
        rows = math.prod(shape)
        for field, column in arrays[1:]:
            other = self.row_shape(field, column)
            may_be_by_image = field in OF_IMAGES and len(shape) > 1
            is_by_image = may_be_by_image and any(self.image_shape) and other == shape[:1]
            if other != shape and not is_by_image and (rows > 0 or 0 not in other):
                raise input_error(
                    f"{self._name_of(first[0])} has shape {first[1].shape}, but {self._name_of(field)} has "
                    f"{column.shape}\nGive one of each for every row{', or for every image' * may_be_by_image}.",
                    field.partition(".")[0],
                )
        for field, axis in self.class_axes.items():
            if rows > 0 and self.columns[field].shape[axis] == 0:
                raise input_error("there are no columns of scores\nGive one for each class.", "scores")
        return rows

    def device(self) -> int | None:
        """The GPU that any of the arrays are on."""
        devices = {column.device for column in (*self.columns.values(), *self.by.values())} - {None}
        if len(devices) > 1:
            raise input_error(f"the arrays are on different GPUs ({devices})\nMove them to one.")
        return devices.pop() if devices else None

    def cells(self) -> int:
        """The size of the largest array, for each model."""
        return max([math.prod(column.shape) for column in self.columns.values()], default=0) * (len(self.models) or 1)

    def pieces(self) -> Iterator[dict[str, Array]]:
        """The rows, cut wherever a chunk ends, and so that little is copied at once."""
        whole = {
            field: column.chunks[0]
            for field, column in self.columns.items()
            if len(column.chunks) == 1 and is_packed(column.chunks[0].values)
        }
        if len(whole) == len(self.columns):
            yield whole
            return
        starts = {
            field: [0, *itertools.accumulate(chunk.shape[0] for chunk in column.chunks)]
            for field, column in self.columns.items()
        }
        cuts = set().union(*starts.values())
        cells = _COPIED_CELLS // (len(self.models) or 1)
        for field, column in self.columns.items():
            values = column.chunks[0].values
            if not is_packed(values) and not _is_in_fortran_order(values, self.class_axes.get(field)):
                cuts.update(range(0, column.shape[0], max(cells // math.prod(column.shape[1:]), 1)))
        for start, stop in itertools.pairwise(sorted(cuts)):
            piece = {}
            for field, column in self.columns.items():
                index = bisect.bisect_right(starts[field], start) - 1
                piece[field] = column.chunks[index].rows(start - starts[field][index], stop - starts[field][index])
            yield piece

    def give(self, piece: dict[str, Array], evaluator: _native.Evaluator) -> None:
        on_device = [array.values for array in piece.values() if isinstance(array.values, DeviceArray)]
        if not on_device:
            views, _copies = self.views(piece, 0)
            return evaluator.update(views, -1, 0, self.is_filtered, self.image_shape)
        device = on_device[0].device
        streams = {values.stream for values in on_device}
        stream = on_device[0].stream or LEGACY_STREAM
        others = {other or LEGACY_STREAM for other in streams} - {stream}
        for other in others:
            _native.order_streams(device, other, stream)
        views, _copies = self.views(piece, stream)
        evaluator.update(views, device, stream, self.is_filtered, self.image_shape)
        for other in others:
            _native.order_streams(device, stream, other)
        if None in streams:  # the producer may reuse the memory on a stream that cannot be made to wait
            _native.wait_for(device, stream)

    def views(self, piece: dict[str, Array], stream: int) -> tuple[dict[str, View], list[Values]]:
        """The views are valid while the list lives."""
        views: dict[str, View] = {}
        held = []
        arrays = dict(piece)
        if "label_lists" in piece and piece["label_lists"].offsets is not None:
            arrays["label_offsets"] = Array(piece["label_lists"].offsets)
        for field, array in arrays.items():
            values, axis = array.values, self.class_axes.get(field)
            columns, inner = (1, 1) if axis is None else (values.shape[axis], math.prod(values.shape[axis + 1 :]))
            if is_packed(values):
                pass
            elif _is_in_fortran_order(values, axis):
                inner = values.shape[0]
            else:
                values = values.packed(stream) if isinstance(values, DeviceArray) else np.array(values, order="C")
            held.append(values)
            size, number = math.prod(values.shape), TYPE_NUMBERS[values.dtype]
            on_device = isinstance(values, DeviceArray)
            views[field] = (
                address_of(values),
                size,
                number,
                on_device,
                array.names,
                columns,
                inner,
                isinstance(array.names, OrderedNames),
                array.ticks_per_day,
            )
        return views, held
