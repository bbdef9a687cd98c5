"""The keywords that act on a finished report: `title`, `require` and `against`."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from typing import Any

from . import _native

KEYWORDS = ("title", "require", "against")


class Review:
    """Making it raises InputError for a condition of bad syntax."""

    def __init__(self, options: Mapping[str, Any]) -> None:
        self._title = options.get("title")
        if not isinstance(self._title, (str, type(None))):
            raise TypeError(f"cannot use title={self._title!r}: it must be text")
        against, conditions = options.get("against"), options.get("require", [])
        self._gates = _native.Gates(conditions, against) if conditions or against is not None else None

    def expect(self, outline: Callable[[], str]) -> None:
        """Raises InputError for a condition that no report of this outline could meet."""
        if self._gates is not None:
            self._gates.expect(outline())

    def finished(self, document: dict[str, Any]) -> dict[str, Any]:
        if self._title:
            document["title"] = self._title
        return document if self._gates is None else self._gates.added_to(json.dumps(document))
