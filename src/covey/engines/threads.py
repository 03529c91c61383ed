"""The one thread pool, on which kernels run without the GIL."""

import contextvars
import functools
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import Any, TypeVar

from covey.errors import CoveyError

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

_STRIP_WORK, _STRIP_ROWS = 2**24, 128  # Multiplications, and rows: the least worth a thread.

_limit: contextvars.ContextVar[int | None] = contextvars.ContextVar("threads", default=None)


def thread_count() -> int:
    """The innermost `thread_limit`, else COVEY_THREADS, else the cores this process may use."""
    if limit := _limit.get():
        return limit
    if setting := os.environ.get("COVEY_THREADS"):
        if not setting.isdecimal() or int(setting) < 1:
            raise CoveyError(f"COVEY_THREADS is {setting!r}. Set it to a whole number from 1.")
        return int(setting)
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


@contextmanager
def thread_limit(threads: int | None) -> Iterator[None]:
    """Use this many threads for the work started in the block. None changes nothing."""
    token = _limit.set(threads or _limit.get())
    try:
        yield
    finally:
        _limit.reset(token)


@functools.cache
def _pool(process: int) -> ThreadPoolExecutor:
    """One pool for each process id, because threads do not survive a fork."""
    return ThreadPoolExecutor(max_workers=256, thread_name_prefix="covey")


def parallel_map(function: Callable[[Item], Outcome], items: Sequence[Item]) -> list[Outcome]:
    """`[function(item) for item in items]`, shared between the caller's thread and the pool.

    A call made from inside `function` runs serially, so nested work never oversubscribes.
    """
    threads = min(thread_count(), len(items)) if len(items) > 1 else 1
    if threads == 1:
        return [function(item) for item in items]
    results: list[Any] = [None] * len(items)
    waiting = list(reversed(range(len(items))))

    def work() -> None:
        _limit.set(1)
        while True:
            try:
                index = waiting.pop()
            except IndexError:
                return
            try:
                results[index] = function(items[index])
            except BaseException:
                waiting.clear()
                raise

    pool = _pool(os.getpid())
    helpers = [pool.submit(contextvars.copy_context().run, work) for _ in range(threads - 1)]
    try:
        contextvars.copy_context().run(work)
    finally:
        waiting.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return results


def parallel_product(left: Any, right: Any) -> Any:
    """`left @ right`. Threads share a large dense one, in strips that follow from its shape."""
    import numpy as np

    dense = isinstance(left, np.ndarray) and isinstance(right, np.ndarray)
    strips = min(left.size * right.shape[1] // _STRIP_WORK, left.shape[0] // _STRIP_ROWS)
    if not dense or strips < 2:
        return left @ right
    product = np.empty((len(left), right.shape[1]), np.result_type(left, right))
    pairs = zip(np.array_split(left, strips), np.array_split(product, strips), strict=True)
    parallel_map(lambda pair: np.matmul(pair[0], right, out=pair[1]), list(pairs))
    return product


@functools.lru_cache(1)
def _blas_libraries(modules: int) -> Any:
    """Finding them takes milliseconds, so it is done again only once more modules are imported."""
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas")


class _SerialBlas:
    """Holds BLAS to one thread for as long as any caller is inside the block.

    Its threads would fight the pool's, and its sums would depend on how many there are.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._callers = 0

    def __enter__(self) -> None:
        with self._lock:
            if self._callers == 0:
                self._limits = _blas_libraries(len(sys.modules)).limit(limits=1)
            self._callers += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._callers -= 1
            if self._callers == 0:
                self._limits.restore_original_limits()


serial_blas = _SerialBlas()
