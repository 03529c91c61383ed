import gc
import os
import socket

import numpy as np
import polars as pl
import pytest
from large_tables import assert_same, customers

import covey
from covey import progress

pytest.importorskip("distributed")

KMEANS = {"k": 3, "method": "kmeans", "ignore": "w"}


def test_a_killed_worker_changes_nothing(cluster, large, expected, tmp_path):
    victim = cluster.add_worker()
    cluster.client.wait_for_workers(3, timeout=60)
    (address,) = (a for a, pid in cluster.client.run(os.getpid).items() if pid == victim.pid)

    class Killer(progress.Listener):
        def advance(self, task, done, total):
            if task == "Refining on all rows":
                assert cluster.client.has_what()[address]
                victim.kill()

    with progress.listening(Killer()):
        result = covey.cluster(
            large, scheduler=cluster.address, memory="16MB", out=tmp_path, **KMEANS
        )
    assert victim.wait(10) != 0
    assert_same(result, expected)
    assert pl.read_csv(tmp_path / "labels.csv")["cluster"].to_list() == expected.labels.tolist()
    assert not list(tmp_path.glob(".covey*"))


def test_an_array_with_empty_and_uneven_partitions(cluster):
    import dask.array as da

    points = customers(900).select("spend", "visits").to_numpy()
    array = da.from_array(points, chunks=((0, 5, 0, 700, 195), (1, 1)))
    result = covey.cluster(array, k=3, method="kmeans", scheduler=cluster.address)
    assert_same(result, covey.cluster(points, k=3, method="kmeans"))
    placed = covey.predict(result.model, array, scheduler=cluster.address)
    assert np.array_equal(placed.labels, result.labels)


@pytest.mark.parametrize("engine", ["auto", "disk", "memory"])
def test_a_frame_with_an_empty_partition(engine, scratch):
    import dask.dataframe as dd

    rows = customers(900).to_pandas()
    frame = dd.from_pandas(rows, npartitions=4)
    result = covey.cluster(frame[frame["first"] > 300], engine=engine, **KMEANS)
    assert result.outcome.engine == ("dask" if engine == "auto" else engine)
    assert_same(result, covey.cluster(rows[rows["first"] > 300], **KMEANS))
    del result
    gc.collect()
    assert not any(scratch.iterdir())


def test_the_local_cluster_listens_on_loopback_only():
    import psutil

    result = covey.cluster(customers(300), engine="dask", memory="50MB", **KMEANS)
    listening = [c.laddr.ip for c in psutil.Process().net_connections() if c.status == "LISTEN"]
    assert result.outcome.engine == "dask"
    assert set(listening) == {"127.0.0.1"}


def test_an_unreachable_scheduler():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(covey.CoveyError, match="No Dask scheduler answers"):
            covey.cluster(customers(50), scheduler=address)
