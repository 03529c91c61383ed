import subprocess
import sys
import tempfile

import pytest
from large_tables import customers

import covey

ROWS = 60_000  # More than any of the samples.


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "customers.csv"
    customers(ROWS).write_csv(path)
    return path


@pytest.fixture(scope="session")
def expected(large):
    return covey.cluster(large, k=3, method="kmeans", ignore="w", engine="memory")


@pytest.fixture
def scratch(tmp_path, monkeypatch):
    """The folder in which scratch files are made."""
    folder = tmp_path / "scratch"
    folder.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(folder))
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


class Cluster:
    """A scheduler and workers, each a process of its own on loopback."""

    def __init__(self, folder):
        from distributed import Client

        self._folder, self.processes = folder, []
        file = folder / "scheduler.json"
        self._start("scheduler", "--port", "0", "--scheduler-file", str(file))
        self.client = Client(scheduler_file=str(file), timeout=60, set_as_default=False)
        self.address = self.client.scheduler.address

    def add_worker(self):
        options = "--no-nanny", "--nthreads", "1", "--local-directory", str(self._folder)
        return self._start("worker", self.address, *options)

    def _start(self, role, *arguments):
        local = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        command = [sys.executable, "-m", f"distributed.cli.dask_{role}", *arguments, *local]
        self.processes.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        return self.processes[-1]

    def stop(self):
        self.client.close()
        for process in self.processes:
            process.kill()
            process.wait()


@pytest.fixture(scope="session")
def cluster(tmp_path_factory):
    pytest.importorskip("distributed")
    started = Cluster(tmp_path_factory.mktemp("dask"))
    try:
        started.add_worker()
        started.add_worker()
        started.client.wait_for_workers(2, timeout=60)
        yield started
    finally:
        started.stop()
