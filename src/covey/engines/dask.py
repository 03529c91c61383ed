"""The engine for a Dask cluster: blocks stay with the workers that made them."""

import logging
import warnings
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from operator import itemgetter
from typing import Any

from covey.engines.executor import (
    BoundStep,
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
from covey.errors import CoveyError, import_extra

_SECONDS_TO_CONNECT = 4
_SECONDS_FOR_A_WORKER = 60
_LOOPBACK = "127.0.0.1"


class DaskExecutor(Executor):
    """Keeps each item as the result of a task, so that Dask can recompute a lost one.

    It uses the scheduler at `address`, else the program's current client, else a local cluster.
    """

    name = "dask"

    def __init__(self, address: str | None, threads: int, memory: int | None) -> None:
        self._dask = import_extra("distributed", "dask", "The dask engine")
        stack = ExitStack()
        self._close = weakref.finalize(self, stack.close)
        if address is not None:
            self._client = stack.enter_context(self._connect(address))
        else:
            self._client = self._current() or self._start(stack, threads, memory)
        try:
            self._client.wait_for_workers(1, timeout=_SECONDS_FOR_A_WORKER)
        except TimeoutError as error:
            self.close()
            raise CoveyError(
                "The Dask scheduler has no workers. Start some with `dask worker ADDRESS`."
            ) from error

    def _connect(self, address: str) -> Any:
        try:
            return self._dask.Client(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
        except (OSError, ValueError) as error:
            raise CoveyError(
                f"No Dask scheduler answers at {address}. Check that it runs and that the address "
                "is like tcp://host:8786, or leave --scheduler out for a local cluster."
            ) from error

    def _current(self) -> Any:
        try:
            return self._dask.default_client()
        except ValueError:
            return None

    def _start(self, stack: ExitStack, threads: int, memory: int | None) -> Any:
        """Start one worker in this process: steps release the GIL, and no script is run twice."""
        scratch = Scratch()
        stack.callback(lambda: scratch.remove())  # The closure keeps the folder alive.
        import dask

        # A paused worker would wait for ever on memory that the rest of this process holds.
        settings = {
            "temporary-directory": str(scratch.folder),
            "distributed.worker.memory.pause": False,
        }
        with dask.config.set(settings):
            cluster = self._dask.LocalCluster(
                n_workers=1,
                threads_per_worker=threads,
                processes=False,
                host=_LOOPBACK,
                protocol="tcp://",
                dashboard_address=None,
                scheduler_kwargs={"dashboard": False, "dashboard_address": f"{_LOOPBACK}:0"},
                memory_limit=memory or "auto",
                silence_logs=logging.CRITICAL,
            )
        stack.enter_context(cluster)
        return stack.enter_context(self._dask.Client(cluster, set_as_default=False))

    def hold(self, items: Iterable[Item]) -> Distributed[Item]:
        """An item may be a `dask.delayed`, which a worker then computes."""
        from dask import delayed
        from dask.delayed import Delayed

        # Dask looks for tasks inside its arguments, unless they are wrapped as plain data.
        tasks = (i if isinstance(i, Delayed) else delayed(i, traverse=False) for i in items)
        with _quietly():
            return Distributed(
                self._client.compute([delayed(_beside_none)(task) for task in tasks])
            )

    def map(self, step: Callable[..., Part], *arguments: Any) -> Generator[Part, None, None]:
        return self._results(self._submit(step, arguments))

    def keep(
        self, task: str, step: Callable[..., tuple[Item, Part]], *arguments: Any
    ) -> tuple[Distributed[Item], list[Part]]:
        pairs = self._submit(step, arguments)
        parts = self._results(self._client.map(itemgetter(1), pairs, pure=False))
        return Distributed(pairs), list(reported(task, parts, len(pairs)))

    def close(self) -> None:
        self._close()

    def _submit(self, step: Callable[..., Any], arguments: tuple[Any, ...]) -> list[Any]:
        bound, own, count = bind_shared(step, arguments)
        columns = [
            [_Plain(item) for item in a.items] if isinstance(a, PerChunk) else a.handles
            for a in own
        ]
        with _quietly():
            # What the blocks share is sent once, as a task of its own.
            shared = self._client.submit(_Plain.open, _Plain(bound), pure=False)
            name = getattr(step, "__name__", "step").strip("_")
            return self._client.map(_run, [shared] * count, *columns, key=name, pure=False)

    def _results(self, futures: list[Any]) -> Generator[Any, None, None]:
        waiting = deque(futures)
        futures.clear()
        try:
            while waiting:  # Gathered in batches, since each costs a round trip.
                yield from self._client.gather(
                    [waiting.popleft() for _ in range(min(8, len(waiting)))]
                )
        except self._dask.KilledWorker as error:
            raise CoveyError(
                "Dask workers died again and again on one block, most likely for lack of memory. "
                "Give them more, or lower --memory for smaller blocks."
            ) from error
        except (CancelledError, self._dask.comm.CommClosedError) as error:
            raise CoveyError("The Dask scheduler was lost. Check it, and run again.") from error


class _Plain:
    """A value in which Dask does not look for tasks."""

    def __init__(self, value: Any) -> None:
        self.value = value

    def open(self) -> Any:
        return self.value


def _beside_none(item: Item) -> tuple[Item, None]:
    return item, None


def _run(bound: BoundStep, *own: Any) -> Any:
    with thread_limit(1), serial_blas:
        return bound(*(each.value if isinstance(each, _Plain) else each[0] for each in own))


@contextmanager
def _quietly() -> Iterator[None]:
    """Silence Dask's warning about large graphs.

    Rows that only this process can read must travel inside tasks, to be there for a retry.
    """
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sending large graph")
        yield
