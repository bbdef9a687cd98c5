"""The two exceptions."""

from __future__ import annotations

import warnings


class InputError(ValueError):
    """The data or the options are at fault.

    `code` names the kind of fault; scoresweep/error.hpp lists them. `field` is the argument or option at fault, `row`
    the row, counted from 0 over all batches, and `option` the option that would settle it. Each of those three is None
    if there is no single one.
    """

    code = "bad_input"
    option: str | None = None
    _place = ""  # what the message starts with

    def __init__(self, message: str, field: str | None = None, row: int | None = None) -> None:
        super().__init__(message)
        self.field = field
        self.row = row


class MachineError(RuntimeError):
    """The machine failed: a device, memory or a disk."""


def input_error(problem: str, field: str = "", row: int = -1, code: str = "bad_input", option: str = "") -> InputError:
    place = f"{field or 'the data'}, row {row} (from 0): " if row >= 0 else ""
    error = InputError(place + problem, field or None, row if row >= 0 else None)
    error.code, error.option, error._place = code, option or None, place
    return error


def reworded(error: InputError, message: str, **changes: object) -> InputError:
    """`copy.copy` would not serve: once Dask has loaded tblib, its copy shares the attributes of the original."""
    other = InputError(message)
    vars(other).update(vars(error), **changes)
    return other


def moved(error: InputError, place: str, row: int) -> InputError:
    """The same error at a place in a table, such as a file and its row."""
    message = f"{place}: {str(error).removeprefix(error._place)}"
    return reworded(error, message, row=row if row >= 0 else None, _place="")


def rows_later(error: InputError, rows: int) -> InputError:
    """The same error, in a table that has so many more rows before it."""
    if error.row is None:
        return error
    row = error.row + rows
    return reworded(error, str(error).replace(f"row {error.row} (from 0)", f"row {row} (from 0)", 1), row=row)


def with_hint(error: InputError, hint: str) -> InputError:
    return reworded(error, f"{error}\n{hint}")


def warn(remark: str) -> None:
    """Says something about the machine. All come from this line, so by default Python shows each once."""
    warnings.warn(remark, RuntimeWarning, stacklevel=1)
