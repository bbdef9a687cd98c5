"""Tables whose partitions lie on an engine's workers. An adapter holds only its engine's map, reduce and broadcast."""

from ._dask import DaskFrame as DaskFrame
from ._engine import EngineTable as EngineTable
from ._engine import Frames as Frames
from ._engine import Grant as Grant
from ._engine import Partition as Partition
from ._ray import RayDataset as RayDataset
from ._spark import SparkFrame as SparkFrame
