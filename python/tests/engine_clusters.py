"""Each engine on this machine, behind the few calls that the tests need."""

import contextlib
import fcntl
import functools
import os
import socket
import struct
import sys

import pytest


def require_loopback():
    if [name for _, name in socket.if_nameindex() if name != "lo" and is_up(name)]:
        pytest.skip("engines are started only under scripts/on-loopback.sh")


def is_up(interface):
    get_flags = 0x8913
    with socket.socket() as handle:
        flags = fcntl.ioctl(handle, get_flags, struct.pack("40s", interface.encode()))
    return flags[16] & 1


class Dask:
    """On threads, which need no network."""

    retries = False

    @contextlib.contextmanager
    def started(self):
        self.library = pytest.importorskip("dask.dataframe")
        with sys.modules["dask"].config.set({"dataframe.convert-string": False}):  # or lists would become text
            yield self

    def read(self, files):
        import pandas as pd

        return self.library.from_map(pd.read_parquet, files, enforce_metadata=False)

    def with_column(self, table, name, compute):
        """`compute` is given the values of a part of the column, each time that part is read."""
        return table.map_partitions(
            lambda part: part.assign(**{name: compute(part[name].to_numpy())}), meta=table._meta
        )


class DaskCluster(Dask):
    retries = True

    @contextlib.contextmanager
    def started(self):
        require_loopback()
        distributed = pytest.importorskip("distributed")
        cluster = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
        with distributed.Client(**cluster), super().started():
            yield self


class Spark:
    retries = True

    def builder(self, sessions):
        return sessions.builder.master("local[2,3]")

    @contextlib.contextmanager
    def started(self):
        require_loopback()
        sql = pytest.importorskip("pyspark.sql")
        os.environ.update(PYSPARK_PYTHON=sys.executable, SPARK_LOCAL_IP="127.0.0.1")
        builder = self.builder(sql.SparkSession).config("spark.ui.enabled", "false")
        self.session = builder.config("spark.sql.shuffle.partitions", "4").getOrCreate()
        try:
            yield self
        finally:
            self.session.stop()

    def read(self, files):
        """A union keeps the files' order, where one reader would start with the largest."""
        parts = [self.session.read.parquet(str(file)) for file in files]
        return functools.reduce(lambda first, second: first.union(second), parts)

    def with_column(self, table, name, compute):
        def change(batches):
            import pyarrow

            for batch in batches:
                values = pyarrow.array(compute(batch[name].to_numpy()))
                yield batch.set_column(batch.schema.names.index(name), name, values)

        return table.mapInArrow(change, table.schema)


class SparkConnect(Spark):
    def builder(self, sessions):
        pytest.importorskip("grpc_status")
        return sessions.builder.remote("local[2,3]")


class Ray:
    retries = True

    @contextlib.contextmanager
    def started(self):
        require_loopback()
        os.environ.update(RAY_USAGE_STATS_ENABLED="0", RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0")
        self.ray = pytest.importorskip("ray")
        with self.ray.init(address="local", num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1"):
            self.ray.data.DataContext.get_current().enable_progress_bars = False
            yield self

    def read(self, files):
        import pyarrow.parquet

        return self.ray.data.from_arrow([pyarrow.parquet.read_table(file) for file in files])

    def with_column(self, table, name, compute):
        return table.map_batches(lambda batch: {**batch, name: compute(batch[name])}, batch_size=None)


ENGINES = {"dask": Dask, "distributed": DaskCluster, "spark": Spark, "connect": SparkConnect, "ray": Ray}
