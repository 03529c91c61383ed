"""Tables to upload, a server, and jobs that take as long as a test wants."""

import io
import socket
import threading
import time

import numpy as np
import pytest
import uvicorn

from covey import api, progress
from covey.web.app import create_app
from covey.web.form_fields import JOBS, Job


@pytest.fixture(scope="session")
def shops():
    """A CSV file of 90 shops in three clear groups."""
    random = np.random.default_rng(0)
    centres = np.repeat([[10, 10, 40], [40, 10, 10], [10, 40, 10]], [40, 30, 20], axis=0)
    lines = ["shop,bread,milk,fruit,side"]
    for number, row in enumerate(centres + random.normal(size=centres.shape)):
        cells = [f"S{number:03}", *(f"{x:.2f}" for x in row), random.choice(["east", "west"])]
        lines.append(",".join(cells))
    return "\n".join(lines).encode()


@pytest.fixture(scope="session")
def prices():
    """A long CSV file: two items in 20 shops, in three years."""
    lines = ["shop,year,item,price"] + [
        f"S{shop},{year},{item},{10 + 9 * (shop % 2 == at) + (7 * shop + year + at) % 5 / 9}"
        for shop in range(20)
        for year in (2020, 2021, 2022)
        for at, item in enumerate(["tea", "jam"])
    ]
    return "\n".join(lines).encode()


@pytest.fixture(scope="module")
def address(shops):
    """That of a server whose kernels are compiled, so that a test need not wait long for a run."""
    for method in ("auto", "kmeans"):
        api.cluster(io.BytesIO(shops), k=3, method=method).report()
    server = uvicorn.Server(uvicorn.Config(create_app(max_upload=1), log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server.should_exit = True
        thread.join()


@pytest.fixture
def held_job(monkeypatch):
    """Makes a run wait. Gives the event that lets it go on."""
    released = threading.Event()

    def work(source, **options):
        while not released.wait(0.01):
            progress.advance("Waiting")
        return api.cluster(source, **options)

    monkeypatch.setitem(JOBS, "cluster", Job("Find groups", work, api.Options))
    yield released
    released.set()


@pytest.fixture
def endless_job(monkeypatch):
    """Makes a run report progress until it is cancelled. Gives an event set when one stops."""
    stopped = threading.Event()

    def work(source, **options):
        try:
            progress.notice("This will take a while.")
            for _ in range(3000):
                progress.advance("Counting sheep", 1, 4)
                time.sleep(0.01)
        finally:
            stopped.set()

    monkeypatch.setitem(JOBS, "cluster", Job("Find groups", work, api.Options))
    return stopped
