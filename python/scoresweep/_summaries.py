"""Summaries that are in memory, and not in files."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator

from . import _native
from ._errors import InputError, reworded


@contextlib.contextmanager
def path_of(summary: bytes, name: str) -> Iterator[bytes]:
    """A path from which the engine reads it. Errors call it by `name`."""
    descriptor = _native.file_holding(summary)
    path = f"/proc/self/fd/{descriptor}"
    try:
        yield path.encode()
    except InputError as error:
        raise reworded(error, str(error).replace(path, name)) from None
    finally:
        os.close(descriptor)
