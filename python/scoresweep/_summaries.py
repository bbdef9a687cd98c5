"""Summaries that are in memory, and not in files."""

from __future__ import annotations

import contextlib
import copy
import os
from collections.abc import Iterator

from . import _native
from ._errors import InputError


@contextlib.contextmanager
def path_of(summary: bytes, name: str) -> Iterator[bytes]:
    """A path from which the engine reads it. Errors call it by `name`."""
    descriptor = _native.file_holding(summary)
    path = f"/proc/self/fd/{descriptor}"
    try:
        yield path.encode()
    except InputError as error:
        renamed = copy.copy(error)
        renamed.args = (str(error).replace(path, name),)
        raise renamed from None
    finally:
        os.close(descriptor)
