"""Warnings about arrays that can be evaluated, but perhaps not as was meant."""

from __future__ import annotations

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _native
from ._memory import Column, on_host
from ._values import numbers_among

_PEEKED_ROWS = 2048
_COMPARED_ROWS = 2**17

PIXELS = (
    "The rows are the cells of arrays. If they are pixels, they are not independent, and the intervals are far too "
    "narrow: give each image's id as `clusters`, which for files is '@file'."
)
SWAPPED = "The labels look like scores, and the scores like labels. The labels come first."


def _are_equal(index: Any, other: Any) -> bool:
    """A part at a time, since pandas takes a byte a row to compare them."""
    parts = (slice(start, start + _COMPARED_ROWS) for start in range(0, len(index), _COMPARED_ROWS))
    return index is other or all(index[part].equals(other[part]) for part in parts)


def of_indexes(arrays: Mapping[str, Any]) -> list[str]:
    """Whether pandas would have paired the rows otherwise. A fresh index beside a part of a table is usual."""
    pandas = sys.modules.get("pandas")
    if pandas is None:
        return []
    indexed = [(name, one.index) for name, one in arrays.items() if isinstance(one, (pandas.Series, pandas.DataFrame))]
    for name, index in indexed[1:]:
        first_name, first = indexed[0]
        if len(index) == len(first) and not _are_equal(index, first) and index.isin(first).all():
            return [
                (
                    f"The indexes of {first_name} and {name} are in different orders, but rows pair by position. "
                    "To pair them by the index, reindex one."
                )
            ]
    return []


def of_two_scores(scores: Column) -> list[str]:
    """Arrays on a GPU are not looked at, since that would wait for it."""
    if scores.device is not None:
        return []
    first = on_host(scores.chunks[0].values[:_PEEKED_ROWS])
    warning = _native.warn_of_two_logits(first.astype(np.float64).ravel().tolist())
    return [warning] if warning else []


def _has_fractions(column: Column) -> bool:
    first = column.chunks[0]
    values = on_host(first.values[:_PEEKED_ROWS]).astype(np.float64)
    if first.names:  # text files give labels as text
        values = numbers_among(first.names[:_PEEKED_ROWS])
    return bool((values[np.isfinite(values)] % 1).any())


def seem_swapped(labels: Column, scores: Column) -> bool:
    """Whether the labels have fractions, and the scores are whole numbers or words."""
    return _has_fractions(labels) and not _has_fractions(scores)
