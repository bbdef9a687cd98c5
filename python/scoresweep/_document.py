"""A report's JSON document as attributes. The build writes a subclass for each part of a report, in `_figures`."""

from __future__ import annotations

import copy
import functools
import inspect
import json
import math
import re
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, SupportsIndex, TypeVar, overload

import numpy as np

from . import _native

Item = TypeVar("Item", bound="Figures")

_MOST_LISTED = 20


@functools.cache
def _types_of(cls: type) -> dict[str, str]:
    """Each key's annotation, as text."""
    annotations = (inspect.get_annotations(base).items() for base in reversed(cls.__mro__))
    return {name.removesuffix("_"): str(kind) for items in annotations for name, kind in items}


def _converted(value: Any, kind: str) -> Any:
    """A JSON value as the type `kind`, which is empty for a key that has no annotation."""
    if kind.endswith("Interval"):
        return tuple(_converted(end, "float") for end in value or (None, None))
    if value is None:
        return None if kind.endswith("None") else math.nan
    if kind.startswith("NDArray"):
        return np.array(value)
    if kind.startswith("dict[int"):
        return {
            int(k): _converted(item, kind.removeprefix("dict[int, ").removesuffix("]")) for k, item in value.items()
        }
    if isinstance(value, list):
        return [_converted(item, kind) for item in value]
    if isinstance(value, dict):
        from . import _figures  # which imports this module

        name = re.search(r"[A-Z]\w+", kind.removeprefix("NamedList"))
        return getattr(_figures, name[0] if name else "Figures")(value)
    return float(value) if "str" not in kind and value in ("inf", "-inf") else value


class Figures:
    """Has each JSON key as an attribute and as an item. The key `class` is the attribute `class_`.

    An undefined figure is NaN, an interval is a tuple, and a table that does not apply is None.
    """

    def __init__(self, document: dict[str, Any]) -> None:
        self._document = document

    def to_dict(self) -> dict[str, Any]:
        """The figures as `--json` gives them: None where undefined, and "inf" and "-inf" as text."""
        return copy.deepcopy(self._document)

    def __getitem__(self, key: str) -> Any:
        kind: type = type(self)
        annotation = _types_of(kind).get(key, "")
        value = _converted(self._document[key], annotation)
        return NamedList(value, key) if annotation.startswith("NamedList") and value is not None else value

    def __contains__(self, key: str) -> bool:
        return key in self._document

    __iter__ = None  # or Python would iterate by asking for item 0

    if not TYPE_CHECKING:  # so that they still catch a misspelt figure

        def __getattr__(self, name: str) -> Any:
            key = name.removesuffix("_")
            if name.startswith("_") or key not in self._document:
                raise AttributeError(f"{type(self).__name__} has no {name!r}: dir() lists what this one has")
            self.__dict__[name] = value = self[key]
            return value

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *("class_" if key == "class" else key for key in self._document)})

    def __repr__(self) -> str:
        def shown(value: Any) -> str:
            return f"{value:.6g}" if isinstance(value, float) else repr(value)

        plain = (key for key, value in self._document.items() if not isinstance(value, (list, dict)))
        return f"{type(self).__name__}({', '.join(f'{key}={shown(self[key])}' for key in plain)})"


class NamedList(list[Item]):
    """A list whose items are also found by the names that paths give them, as in `report.models["new"]`."""

    def __init__(self, items: Iterable[Item] = (), key: str = "") -> None:
        super().__init__(items)
        self._key = key
        self._items = tuple(self)  # in the report's order, which sorting the list does not change

    @functools.cached_property
    def _by_name(self) -> dict[str, Item]:
        texts = [{k: v for k, v in item._document.items() if isinstance(v, str)} for item in self._items]
        by_name: dict[str, Item] = {}
        for name, item in zip(_native.names_of_items(json.dumps(texts), self._key), self._items, strict=True):
            by_name.setdefault(name, item)
        return by_name

    @property
    def names(self) -> list[str]:
        """In the report's order. The items of a list that has no names go by their places."""
        return list(self._by_name)

    @overload
    def __getitem__(self, index: SupportsIndex | str, /) -> Item: ...
    @overload
    def __getitem__(self, index: slice, /) -> list[Item]: ...
    def __getitem__(self, index: SupportsIndex | str | slice, /) -> Item | list[Item]:
        if not isinstance(index, str):
            return super().__getitem__(index)
        if index not in self._by_name:
            more = f" and {len(self._by_name) - _MOST_LISTED} more" * (len(self._by_name) > _MOST_LISTED)
            raise KeyError(f"{self._key} has no {index!r}: it has {self.names[:_MOST_LISTED]}{more}")
        return self._by_name[index]

    def __contains__(self, item: object) -> bool:
        return item in self._by_name if isinstance(item, str) else super().__contains__(item)
