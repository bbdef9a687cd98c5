"""Parameter checks and warnings. Messages match scikit-learn's, since programs filter and test by their text."""

from __future__ import annotations

import functools
import inspect
import math
import numbers
import os
import sys
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, ParamSpec, TypeVar

import numpy as np

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")


class UndefinedMetricWarning(UserWarning):
    """A metric divides by zero. If scikit-learn has been imported, the warning is of its class of this name too."""


class InvalidParameterError(ValueError, TypeError):
    """A parameter has the wrong type or is out of range."""


@functools.cache
def _of_both_classes(theirs: type) -> type[Warning]:
    members = {"__module__": __package__, "__reduce__": lambda self: (UndefinedMetricWarning, self.args)}
    return type("UndefinedMetricWarning", (UndefinedMetricWarning, theirs), members)


def warn(message: str, category: type[Warning] = UndefinedMetricWarning) -> None:
    """Warns from the line that called the metric."""
    if category is UndefinedMetricWarning and "sklearn.exceptions" in sys.modules:
        category = _of_both_classes(sys.modules["sklearn.exceptions"].UndefinedMetricWarning)
    frame, level = sys._getframe(), 1
    while frame.f_back and os.path.dirname(frame.f_code.co_filename) == os.path.dirname(__file__):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def is_sparse(data: object) -> bool:
    return "scipy.sparse" in sys.modules and bool(sys.modules["scipy.sparse"].issparse(data))


class Allowed(NamedTuple):
    description: str
    holds: Callable[[Any], bool]


def _is_array(value: object) -> bool:
    marks = ("__len__", "shape", "__array__", "__dlpack__", "__cuda_array_interface__", "__arrow_c_stream__")
    return isinstance(value, np.ndarray) or (any(hasattr(value, mark) for mark in marks) and not is_sparse(value))


def instance(kind: type, name: str = "") -> Allowed:
    return Allowed(f"an instance of '{name or kind.__name__}'", lambda value: isinstance(value, kind))


def among(*words: str) -> Allowed:
    listed = ", ".join(map(repr, words))
    return Allowed(f"a str among {{{listed}}}", lambda value: isinstance(value, str) and value in words)


def real(description: str, holds: Callable[[Any], bool]) -> Allowed:
    return Allowed(description, lambda value: isinstance(value, numbers.Real) and holds(value))


def at_least(least: int) -> Allowed:
    return real(f"an int in the range [{least}, inf)", lambda n: n >= least and isinstance(n, numbers.Integral))


ARRAY = Allowed("an array-like", _is_array)
NONE = Allowed("None", lambda value: value is None)
BOOLEAN = Allowed("an instance of 'bool' or an instance of 'numpy.bool'", lambda v: isinstance(v, (bool, np.bool_)))
NAN = real("numpy.nan", math.isnan)
LABEL = [instance(numbers.Real, "float"), instance(str), BOOLEAN]
ARRAY_OR_SPARSE = [ARRAY, Allowed("a sparse array or matrix", is_sparse)]

_USUAL: dict[str, list[Allowed]] = {
    **{name: [ARRAY] for name in ("x", "y", "y1", "y2", "y_true", "y_pred", "y_score", "y_proba")},
    **{name: [ARRAY, NONE] for name in ("sample_weight", "labels", "target_names")},
    **{name: [BOOLEAN] for name in ("normalize", "drop_intermediate", "samplewise", "adjusted", "output_dict")},
    "pos_label": [*LABEL, NONE],
    "beta": [real("a float in the range [0.0, inf]", lambda beta: beta >= 0)],
    "zero_division": [real("a float among {0.0, 1.0}", lambda value: value in (0, 1)), NAN, among("warn")],
}


def checked(**allowed: list[Allowed]) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Checks each argument against `allowed`, or against what a parameter of its name usually takes."""

    def decorate(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        rules = {name: allowed.get(name) or _USUAL[name] for name in inspect.signature(function).parameters}

        def check(name: str, value: object) -> None:
            if name not in rules or any(one.holds(value) for one in rules[name]):
                return
            *others, last = (one.description for one in rules[name])
            wanted = f"{', '.join(others)} or {last}" if others else last
            raise InvalidParameterError(
                f"The {name!r} parameter of {function.__name__} must be {wanted}. Got {value!r} instead."
            )

        @functools.wraps(function)
        def checking(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
            for name, value in (*zip(positional, args, strict=False), *kwargs.items()):
                check(name, value)
            return function(*args, **kwargs)

        positional = list(rules)[: function.__code__.co_argcount]
        return checking

    return decorate
