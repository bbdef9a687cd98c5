"""Batches of H x W or N x H x W, whose images the engine must tell apart."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ._batch import OF_IMAGES, Batch
from ._errors import input_error
from ._memory import Array, Column
from ._values import from_numpy


def _as_one_image(column: Column, field: str) -> Column:
    whole = column.chunks[0] if len(column.chunks) == 1 else from_numpy(column.to_numpy(), field, text=True)
    return replace(column, chunks=[whole.as_one_row()])


def _for_each_pixel(chunk: Array, pixel_axes: tuple[int, ...]) -> Array:
    values = np.asarray(chunk.on_host().values).reshape(-1, *[1] * len(pixel_axes))
    return replace(chunk, values=np.broadcast_to(values, (len(values), *pixel_axes)))


def _require_flat_images(shape: tuple[int, ...]) -> None:
    """H x W x 1 would pass for H images, and a volume for one tall image."""
    if len(shape) < 2 or shape[2:] == (1,) or sum(size > 1 for size in shape[1:]) > 2:
        raise input_error(
            f"`aupro` finds the regions of images, and the arrays have shape {shape}\nGive H x W or N x H x W.",
            "labels",
            option="aupro",
        )


def find_images(batch: Batch, finds_regions: bool) -> None:
    """Sets the batch's `image_shape` if regions are wanted, or if an array has one value for each image.

    The first axis then counts the images, so that they stay whole when the batch is cut.
    """
    of_pixels = batch.fields_of("labels", "one_hot", "scores", "predicted")
    if any(batch.image_shape) or not of_pixels:
        return
    shape = min([batch.without_classes(field, batch.columns[field]) for field in of_pixels], key=len)
    if 0 in shape:
        return
    if finds_regions:
        _require_flat_images(shape)
    elif math.prod(shape[1:]) == 1:
        return
    count, *axes = (1, *shape) if len(shape) == 2 else shape
    others = [(batch.columns, field) for field in batch.fields_of(*OF_IMAGES, "where")]
    others += [(batch.by, name) for name in batch.by]
    pixelwise = [(columns, key) for columns, key in others if math.prod(columns[key].shape) != count]
    if not finds_regions and len(pixelwise) == len(others):
        return

    sides = [size for size in axes if size > 1] or [1]
    batch.image_shape = math.prod(sides[:-1]), sides[-1]
    if len(shape) == 2:
        for columns, key in [(batch.columns, field) for field in of_pixels] + pixelwise:
            columns[key] = _as_one_image(columns[key], key)
        batch.class_axes = {field: axis + 1 for field, axis in batch.class_axes.items()}
    for field in batch.fields_of("where"):  # the engine filters pixel by pixel
        if math.prod((column := batch.columns[field]).shape) == count:
            batch.columns[field] = Column([_for_each_pixel(chunk, tuple(axes)) for chunk in column.chunks])
