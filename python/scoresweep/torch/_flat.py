"""A flat report as tensors."""

from __future__ import annotations

import collections
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch

from .._reports import Report


def _without_nulls(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_without_nulls(item) for item in value]
    return 0 if value is None else value


class Flat(NamedTuple):
    """What the rank that computes tells the others."""

    figures: dict[str, int | float]
    undefined: Sequence[str] | None = None  # the paths of the null figures, intervals and tables; None for any path
    warnings: Sequence[str] = ()

    @classmethod
    def of_batch(cls, report: Report) -> Flat:
        """A batch may lack any class or slice, and is too small to be warned about."""
        return cls(report.flat())

    @classmethod
    def of_test_set(cls, report: Report) -> Flat:
        figures, paths = report.flat(), Report(_without_nulls(report._document)).flat()
        return cls(figures, [path for path in paths if path not in figures], report.warnings)

    def on(self, device: torch.device) -> Scalars:
        values = torch.tensor(list(self.figures.values()), dtype=torch.float64, device=device)
        scalars = Scalars(zip(self.figures, values.unbind(), strict=True))
        scalars._undefined, scalars._device = self.undefined, device
        return scalars


class Scalars(dict[str, torch.Tensor]):
    """It lists only the defined figures, for a logger. To ask for an undefined one gives NaN, and stops no training."""

    _undefined: Sequence[str] | None = ()
    _device: torch.device

    def __missing__(self, path: str) -> torch.Tensor:
        if self._undefined is not None and not any(f"{path}.".startswith(f"{null}.") for null in self._undefined):
            raise KeyError(path)
        return torch.tensor(math.nan, dtype=torch.float64, device=self._device)

    def __reduce__(self) -> str | tuple[Any, ...]:
        """As a type that `torch.load` accepts in a checkpoint."""
        return collections.OrderedDict(self).__reduce__()
