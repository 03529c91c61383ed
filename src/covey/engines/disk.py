"""The engine for a table larger than memory: blocks in scratch files, a few in memory at once."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from covey.engines.executor import (
    Distributed,
    Executor,
    Item,
    Part,
    PerChunk,
    bind_shared,
    reported,
)
from covey.engines.scratch import Scratch
from covey.engines.threads import serial_blas, thread_limit


class DiskExecutor(Executor):
    """Keeps chunks in scratch files. Each of `threads` threads works on one at a time."""

    name = "disk"

    def __init__(self, threads: int) -> None:
        self._threads = threads
        self._scratch = Scratch()
        self._executor = ThreadPoolExecutor(threads, "covey-disk")

    def hold(self, items: Iterable[Item]) -> Distributed[Item]:
        return Distributed([self._scratch.store(item) for item in items])

    def map(self, step: Callable[..., Part], *arguments: Any) -> Generator[Part, None, None]:
        bound, own, count = bind_shared(step, arguments)

        def run(at: int) -> Part:
            with thread_limit(1):
                return bound(
                    *(a.items[at] if isinstance(a, PerChunk) else a.handles[at].load() for a in own)
                )

        running: deque[Future[Part]] = deque()
        try:
            with serial_blas:
                for at in range(count):
                    running.append(self._executor.submit(run, at))
                    if len(running) > self._threads:  # Results must not pile up either.
                        yield running.popleft().result()
                while running:
                    yield running.popleft().result()
        finally:
            for future in running:
                if not future.cancel():
                    future.exception()  # Waits, so that nothing is written after a cleaning up.

    def keep(
        self, task: str, step: Callable[..., tuple[Item, Part]], *arguments: Any
    ) -> tuple[Distributed[Item], list[Part]]:
        def stored(*given: Any) -> tuple[Any, Part]:
            item, part = step(*given)
            return self._scratch.store(item), part

        count = bind_shared(step, arguments)[2]
        handles, parts = zip(*reported(task, self.map(stored, *arguments), count), strict=True)
        return Distributed(handles), list(parts)

    def close(self) -> None:
        self._executor.shutdown(cancel_futures=True)
        self._scratch.remove()
