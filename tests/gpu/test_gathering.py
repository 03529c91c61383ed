import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from covey.engines.gpu.launches import Gatherer


def ask_while_busy(serve, joins, requests):
    """Ask for 0, then for `requests` while that is being served. Returns futures and batches."""
    batches, started, release = [], threading.Event(), threading.Event()

    def held(batch):
        batches.append(sorted(batch))
        started.set()
        release.wait(30)
        return serve(batch)

    gatherer = Gatherer(held, joins)
    with ThreadPoolExecutor(len(requests) + 1) as callers:
        callers.submit(gatherer.ask, 0)
        started.wait(30)
        futures = [callers.submit(gatherer.ask, request) for request in requests]
        while len(gatherer._waiting) < len(requests) and not any(f.done() for f in futures):
            time.sleep(0.001)
        release.set()
    return futures, sorted(batches)


def same_parity(batch, request):
    return request % 2 == batch[0] % 2


def test_waiting_requests_that_may_join_are_served_together():
    futures, batches = ask_while_busy(lambda b: [-r for r in b], same_parity, [1, 2, 3, 4, 5])
    assert [future.result() for future in futures] == [-1, -2, -3, -4, -5]
    assert batches == [[0], [1, 3, 5], [2, 4]]


def test_a_failure_reaches_its_whole_batch_and_no_other():
    futures, _ = ask_while_busy(lambda b: [6 // (r - 3) for r in b], same_parity, [1, 3, 4])
    for future in futures[:2]:
        with pytest.raises(ZeroDivisionError):
            future.result()
    assert futures[2].result() == 6


def test_many_callers_each_get_their_own_answers():
    gatherer = Gatherer(lambda batch: time.sleep(1e-4) or [r * r for r in batch], same_parity)
    with ThreadPoolExecutor(8) as callers:
        assert list(callers.map(gatherer.ask, range(500))) == [r * r for r in range(500)]
