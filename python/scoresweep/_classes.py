"""The options `classes` and `class_names` in their other forms, such as a model's id2label or label2id."""

from __future__ import annotations

import numbers
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _native
from ._errors import input_error
from ._memory import Array, Column, on_host
from ._values import label_text, named

_MOST_CLASS_NAMES = 1 << 24


def names_by_number(classes: Mapping[Any, Any], option: str = "classes") -> dict[str, str]:
    """Each class's name by its number's text, in the order of the numbers. The mapping may go either way."""

    def number(value: Any) -> int | None:
        is_whole = isinstance(value, numbers.Integral) or (isinstance(value, str) and value.isdecimal())
        return int(value) if is_whole else None

    for pairs in (classes.items(), [(value, key) for key, value in classes.items()]):
        numbered = {number(key): name for key, name in pairs}
        if None not in numbered and len(numbered) == len(classes):
            return {str(key): label_text(numbered[key]) for key in sorted(numbered, key=lambda key: key or 0)}
    raise input_error(f"`{option}` must map numbers to names, or names to numbers\nGive it as a list.", option)


def listed_names(given: Any) -> list[str]:
    """`class_names` as a list from class 0, in which a class that has no name has an empty one."""
    if isinstance(given, (str, os.PathLike)):
        return _native.class_names_in(os.fsencode(os.path.expanduser(given)))
    if not isinstance(given, Mapping):
        return [label_text(name) for name in given]
    names = names_by_number(given, "class_names")
    classes = [int(number) for number in names]
    if not all(0 <= number < _MOST_CLASS_NAMES for number in classes):
        problem = (
            f"`class_names` takes classes from 0 to {_MOST_CLASS_NAMES - 1}, and not {classes[0]} to {classes[-1]}"
        )
        raise input_error(f"{problem}\nLeave the others out, or give the mapping as `classes`.", "class_names")
    return [names.get(str(number), "") for number in range(max(classes, default=-1) + 1)]


def with_names(labels: Column, names: Mapping[str, str]) -> Column:
    """Labels that are numbers, as the names that those stand for. Other numbers stay, so that they can be ignored."""

    def renamed(chunk: Array) -> Array:
        if chunk.names:
            return chunk
        distinct, codes = np.unique(on_host(chunk.values), return_inverse=True)
        texts = [label_text(value).removesuffix(".0") for value in distinct]
        array = named(codes.reshape(chunk.values.shape), [names.get(text, text) for text in texts])
        return Array(array.values, array.names, chunk.offsets)

    return Column([renamed(chunk) for chunk in labels.chunks])
