"""Keyword options as the extension module takes them."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from . import _native
from ._classes import listed_names, names_by_number
from ._document import Figures
from ._errors import input_error
from ._keywords import LABELS, LISTS, PATHS, SIZES
from ._values import label_text

# The keywords that say how the files of different arguments pair, each with its choices, if it has any.
PAIRING = {"id": (), "pair_by": ("order", "name"), "absent_mask": ("error", "negative")}


def _one(name: str, value: Any) -> Any:
    if name in LABELS:
        return label_text(value)
    if name in PATHS:
        return os.fspath(value)
    if name in SIZES and isinstance(value, float):
        return int(value)
    return value.item() if isinstance(value, np.generic) else value


def _items(value: Any) -> Iterable[Any]:
    several = isinstance(value, Iterable) and not isinstance(value, (str, bytes)) and getattr(value, "ndim", 1) > 0
    return value if several else [value]


def _pairing(name: str, value: Any) -> str:
    text, choices = ",".join(map(str, _items(value))), PAIRING[name]
    if choices and text not in choices:
        raise input_error(f"`{name}` cannot be {value!r}\nGive one of {choices}.", name, code="bad_option", option=name)
    return text


def _report_text(name: str, report: Any) -> bytes:
    """A report, its dict or the path of its JSON, as JSON. Text would be taken for a path."""
    if isinstance(report, bytes):
        return report
    if isinstance(report, (str, os.PathLike)):
        return _native.read_report(os.fsencode(report))
    if not isinstance(report, (Figures, Mapping)):
        raise TypeError(f"`{name}` must be a report, its to_dict() or the path of its JSON")
    return json.dumps(report._document if isinstance(report, Figures) else dict(report), allow_nan=False).encode()


def plain(options: Mapping[str, Any]) -> dict[str, Any]:
    """Plain values, which is also how pickles keep them. None is the default."""
    converted: dict[str, Any] = {}
    for name, value in options.items():
        if value is None and name != "curve_points":
            continue
        if name in ("at_from", "against"):
            converted[name] = _report_text(name, value)
        elif name in PAIRING:
            converted[name] = _pairing(name, value)
        elif name == "class_names":
            converted[name] = listed_names(value)
        elif name == "classes" and isinstance(value, Mapping):
            converted[name] = list(names_by_number(value).values())
        elif name in ("buckets", "trained_negative_rate") and isinstance(value, Mapping):
            converted[name] = [f"{key}={','.join(map(label_text, _items(how)))}" for key, how in value.items()]
        elif name in ("where", "require"):
            converted[name] = list(_items(value))
            if isinstance(value, Mapping) or not all(isinstance(text, str) for text in converted[name]):
                example = "age>=30" if name == "where" else "roc_auc>=0.8"
                raise TypeError(f"`{name}` takes conditions as text, such as {example!r}")
        else:
            converted[name] = [_one(name, item) for item in _items(value)] if name in LISTS else _one(name, value)
    return converted


def maps_classes(options: Mapping[str, Any]) -> bool:
    """Whether `classes` is a mapping, which also names the labels."""
    return "classes" in options and isinstance(options["classes"], Mapping)


def reusable(options: Mapping[str, Any]) -> dict[str, Any]:
    """Plain values to make several evaluators from, in which a mapping of classes stays one."""
    return {**plain(options), "classes": dict(options["classes"])} if maps_classes(options) else plain(options)


def ignored_text(options: Mapping[str, Any]) -> str | None:
    """The labels of `ignore_label`, as the engine takes them."""
    labels = options.get("ignore_label")
    return labels if isinstance(labels, str) else ",".join(labels) if labels else None
