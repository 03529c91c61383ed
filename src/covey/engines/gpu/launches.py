"""Run a kernel on a table. Calls that threads make at the same time share a launch."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from covey.arrays import Floats
from covey.engines.gpu.storage import Stored, device_lock, resident, scratch
from covey.kernels.cuda.tasks import ACROSS, SIMULATED, THREADS, Task, add_parts

Request = TypeVar("Request")
Answer = TypeVar("Answer")

_MOST_TEAMS = 2048
_MOST_PART_CELLS = 7 * 2**20  # With the results, they fit in the scratch memory that is reused.
_BUSY_TEAMS = 132  # The multiprocessors of an H100.
_MOST_BATCH_CELLS = 2**25
_FEWEST_TEAMS = 1 if SIMULATED else 128  # Numba warns of a smaller grid. Spare teams end at once.


class Gatherer(Generic[Request, Answer]):
    """Serves one batch at a time. Requests that arrive meanwhile form the next.

    No caller waits for others: one that finds the server idle serves its own request, with
    every waiting one that `joins` it. So a lone caller loses no time, and none can be left behind.
    """

    def __init__(
        self,
        serve: Callable[[list[Request]], Sequence[Answer]],
        joins: Callable[[list[Request], Request], bool],
    ) -> None:
        self._serve, self._joins = serve, joins
        self._changed = threading.Condition()
        self._waiting: dict[Future[Answer], Request] = {}
        self._busy = False

    def ask(self, request: Request) -> Answer:
        """The answer to `request`. If its batch fails, every caller in it gets the error."""
        own: Future[Answer] = Future()
        with self._changed:
            self._waiting[own] = request
            try:
                self._changed.wait_for(lambda: own.done() or not self._busy)
            finally:
                self._waiting.pop(own, None)
            if own.done():
                return own.result()
            futures, batch = self._gather(own, request)
            self._busy = True
        try:
            for future, answer in zip(futures, self._serve(batch), strict=True):
                future.set_result(answer)
        except BaseException as error:
            for future in futures:
                if not future.done():
                    future.set_exception(error)
        finally:
            with self._changed:
                self._busy = False
                self._changed.notify_all()
        return own.result()

    def _gather(
        self, own: Future[Answer], request: Request
    ) -> tuple[list[Future[Answer]], list[Request]]:
        futures, batch = [own], [request]
        for future, other in list(self._waiting.items()):
            if self._joins(batch, other):
                futures.append(future)
                batch.append(self._waiting.pop(future))
        return futures, batch


class Table(NamedTuple):
    """Stored rows, as the kernels take them."""

    points: Stored
    rows: int
    origin: Floats
    weights: Stored | None = None


class _Call(NamedTuple):
    kernel: Any
    table: Table
    given: Floats
    k: int
    teams: int
    cells: int
    parts: int
    """The cells in which all its teams work."""
    summed: bool = False
    """Whether those are partial sums."""


def compute(kernel: Any, table: Table, given: Floats, k: int, cells: int, items: int) -> Floats:
    """The `cells` values that `kernel` writes, with a thread for each of `items` where it can."""
    teams = min(-(-items // THREADS), _MOST_TEAMS)
    return _gatherer.ask(_Call(kernel, table, given, k, teams, cells, 0))


def total(kernel: Any, table: Table, given: Floats, cells: int, span: int = THREADS) -> Floats:
    """The `cells` sums of a kernel whose teams take `span` rows at a time.

    The shapes alone decide the number of teams, and with it the order of the additions.
    """
    teams = max(1, min(-(-table.rows // span), _MOST_TEAMS, _MOST_PART_CELLS // cells))
    return _gatherer.ask(_Call(kernel, table, given, len(given), teams, cells, teams * cells, True))


def starves(cells: int) -> bool:
    """Whether so many sums leave `total` room for too few teams to fill the device."""
    return _MOST_PART_CELLS // cells < _BUSY_TEAMS


def per_team(kernel: Any, table: Table, given: Floats, k: int, cells: int, room: int) -> Floats:
    """`cells` values for each row of `given`, from a team with `room` cells to work in."""
    teams = len(given)
    call = _Call(kernel, table, given, k, teams, teams * cells, teams * room)
    return _gatherer.ask(call).reshape(teams, cells)


def _joins(batch: list[_Call], call: _Call) -> bool:
    weights = [each.table.weights.buffer for each in (*batch, call) if each.table.weights]
    return (
        call.kernel is batch[0].kernel
        and call.table.points.buffer is batch[0].table.points.buffer
        and all(buffer is weights[0] for buffer in weights)
        and sum(each.cells + each.parts for each in (*batch, call)) <= _MOST_BATCH_CELLS
    )


def _lay_out(batch: list[_Call]) -> list[Task]:
    """All results come first in `out`, so that one copy fetches them."""
    tasks = []
    values_at, out_at, parts_at = 0, 0, sum(call.cells for call in batch)
    for _, (points, rows, origin, weights), given, k, teams, cells, parts, _ in batch:
        offsets = points.at, weights.at if weights else -1, values_at, out_at, parts_at
        tasks.append(Task(rows, len(origin), k, teams, cells, *offsets))
        values_at += len(origin) + given.size
        out_at += cells
        parts_at += parts
    return tasks


def _launch(batch: list[_Call]) -> list[Floats]:
    tasks = _lay_out(batch)
    chunks = [chunk.ravel() for call in batch for chunk in (call.table.origin, call.given)]
    weights = next((call.table.weights.buffer for call in batch if call.table.weights), None)
    with device_lock(), _short_switch_interval():
        values = _send("values", np.concatenate(chunks, dtype=np.float64))
        out = scratch("out", tasks[-1].parts_at + batch[-1].parts, np.float64)
        arguments = (
            resident(batch[0].table.points.buffer),
            values if weights is None else resident(weights),  # Without weights it is never read.
            _send("tasks", np.array(tasks, np.int64).ravel()),
            values,
            out,
        )
        _start(batch[0].kernel, [task.teams for task in tasks], arguments)
        if batch[0].summed:
            _start(add_parts, [-(-task.cells // ACROSS) for task in tasks], arguments)
        results = out[: tasks[0].parts_at].copy_to_host()  # This waits for the kernels.
    return [results[task.out_at : task.out_at + task.cells] for task in tasks]


def _send(purpose: str, flat: Any) -> Any:
    sent = scratch(purpose, flat.size, flat.dtype)
    sent.copy_to_device(flat)
    return sent


def _start(kernel: Any, teams: list[int], arguments: tuple[Any, ...]) -> None:
    kernel[(max(*teams, _FEWEST_TEAMS), len(teams)), THREADS](*arguments)


@contextmanager
def _short_switch_interval() -> Iterator[None]:
    """The simulator polls its threads in a loop, so each barrier costs a switch interval."""
    interval = sys.getswitchinterval()
    if SIMULATED:
        sys.setswitchinterval(1e-4)
    try:
        yield
    finally:
        if SIMULATED:
            sys.setswitchinterval(interval)


_gatherer = Gatherer(_launch, _joins)
