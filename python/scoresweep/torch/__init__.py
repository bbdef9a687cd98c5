"""The evaluators as torchmetrics `Metric`s, whose figures are those of all ranks' rows. See docs/pytorch.md."""

try:
    import torchmetrics  # noqa: F401
except ModuleNotFoundError as error:
    raise ModuleNotFoundError(
        f"scoresweep.torch needs PyTorch and torchmetrics ({error})\nInstall them: pip install 'scoresweep[torch]'",
        name=error.name,
    ) from error

from ._tasks import BinaryMetrics, MulticlassMetrics, MultilabelMetrics

__all__ = ["BinaryMetrics", "MulticlassMetrics", "MultilabelMetrics"]

# Pickles name a class by its module, and this is the one that will never change.
for _name in __all__:
    globals()[_name].__module__ = __name__
