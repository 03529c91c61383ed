"""A table to upload, and a job that waits to be cancelled."""

import threading
import time

import numpy as np
import pytest

from covey import api, progress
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
