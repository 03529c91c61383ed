"""A table's runs. The server owns their state, and any tab that holds the table can ask for it."""

import itertools
import logging
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from covey.errors import CoveyError
from covey.progress import Listener, listening
from covey.web.form_fields import Filled
from covey.web.wording import plain, worded

if TYPE_CHECKING:
    from covey import Result

MAX_AT_WORK = 3
_CHOOSE_ROWS = ("sheet", "table", "rows", "transpose")

State = Literal["running", "done", "failed", "cancelled"]


class Forgotten(CoveyError):
    """The table or run that a request names is no longer held."""


def message_for(error: BaseException) -> str:
    """The message for an error. One that the user cannot fix is logged as a bug."""
    if isinstance(error, CoveyError):
        return error.message
    if isinstance(error, MemoryError):
        return "The table does not fit in memory. Use fewer rows or columns."
    logging.getLogger(__name__).error("Covey failed", exc_info=error)
    return (
        f"Covey ran into a bug ({type(error).__name__}). "
        "The window where it was started has the details. Other settings may work."
    )


class Recipe(NamedTuple):
    """How a run was asked for. Equal recipes give equal results."""

    job: str
    options: Filled
    """As the form holds them."""
    revisions: tuple[str, ...] = ()
    """What was then done to the result, in words, if this run derives from another."""


class _Cancelled(BaseException):
    """Unwinds a job. Like KeyboardInterrupt, it passes every `except Exception`."""


class Run(Listener):
    """A job's state, progress and result."""

    def __init__(self, number: int, recipe: Recipe) -> None:
        self.number, self.recipe = number, recipe
        self.state: State = "running"
        self.names: dict[int, str] = {}
        """Those that the user gave, here or in an earlier run. One that was cleared is empty."""
        self._lock = threading.Lock()
        self._started = time.monotonic()
        self._step = ("Starting", 0, 1)
        self._notices: list[str] = []
        self._error = ""
        self._found: Result | None = None
        self._colours: list[str] = []

    def start(self, work: Callable[[], "Result"], earlier: Callable[[], list["Run"]]) -> None:
        """Do `work` on a thread. The `earlier` runs hand on their names and colours."""
        arguments = [work, earlier]
        threading.Thread(
            target=self._execute, args=arguments, name="covey-run", daemon=True
        ).start()

    def advance(self, task: str, done: int, total: int) -> None:
        if self.state == "cancelled":
            raise _Cancelled
        self._step = (task, done, total)

    def notice(self, message: str) -> None:
        self._notices.append(message)

    def cancel(self) -> None:
        """Mark the run as cancelled. Its thread stops when it next reports progress."""
        self._end("cancelled")

    @property
    def found(self) -> "Result":
        """What the job returned, under Covey's names and in the colours that it took over."""
        if self.state != "done" or self._found is None:
            raise CoveyError("This run has no result. Wait for it, or find the groups again.")
        return self._found

    @property
    def result(self) -> "Result":
        """The same under the user's names."""
        return self._named(self.names)

    @property
    def is_edited(self) -> bool:
        """Whether clusters were merged or split to make the result."""
        return bool(self.found.model.provenance.edits)

    def rename(self, names: dict[int, str]) -> None:
        """Name some clusters, by number. A blank brings back the name that Covey gave."""
        with self._lock:
            wanted = self.names | {cluster: name.strip() for cluster, name in names.items()}
            self._named(wanted)  # It refuses a repeated name.
            self.names = wanted

    def has_rows_of(self, other: "Run") -> bool:
        """Whether a position means the same row in the labels of both runs."""
        if self._found is None or other._found is None:
            return False
        mine, theirs = self.recipe.options, other.recipe.options
        is_read_alike = all(mine.get(name) == theirs.get(name) for name in _CHOOSE_ROWS)
        return is_read_alike and len(self._found.labels) == len(other._found.labels)

    def status(self) -> dict[str, Any]:
        """The run's recipe and state, with its progress, its error or its clusters."""
        state, (task, done, total) = self.state, self._step
        status = {"number": self.number, "state": state, **self.recipe._asdict()}
        if state == "done":
            return status | {
                "verdict": self.found.verdict,
                "groups": self._clusters(),
                "is_edited": self.is_edited,
            }
        return status | {
            "task": plain(task),
            "share": done / total if total > 1 else None,
            "seconds": int(time.monotonic() - self._started),
            "notices": list(map(plain, dict.fromkeys(self._notices))),
            "fault": worded(self._error),
        }

    def _named(self, names: dict[int, str]) -> "Result":
        return self.found.rename({cluster: name for cluster, name in names.items() if name})

    def _clusters(self) -> list[dict[str, Any]]:
        sizes = self.found.outcome.explanation.sizes
        return [
            {
                "name": self.names.get(cluster) or name,
                "found_name": name,
                "rows": int(sizes[cluster]),
                "colour": self._colours[cluster],
            }
            for cluster, name in enumerate(self.found.names)
        ]

    def _execute(self, work: Callable[[], "Result"], earlier: Callable[[], list["Run"]]) -> None:
        try:
            with listening(self):
                self._found = work()
            self._inherit(self._found, list(filter(self.has_rows_of, earlier())))
            self._end("done")
        except _Cancelled:
            pass
        except BaseException as error:  # A panic in Polars is no Exception, and must be shown too.
            self._error = message_for(error)
            self._end("failed")

    def _inherit(self, found: "Result", runs: list["Run"]) -> None:
        """Take colours from the first of `runs`, and the user's names from the first to have them.

        A revision has its parent's colours already. Covey's own names describe a run's columns, so
        they are not handed on.
        """
        from covey.pipeline.inheritance import persisting

        if runs and not self.recipe.revisions:
            self._found = found = found.following(runs[0].found).rename(found.names)
        self._colours = found.colours
        for run in filter(lambda run: run.names, runs):
            for cluster, old in persisting(found.labels, run.found.labels, None).items():
                name = run.names.get(old)
                if name == "" or (name and name not in (*self.names.values(), *found.names)):
                    self.names.setdefault(cluster, name)

    def _end(self, state: State) -> None:
        with self._lock:
            if self.state == "running":
                self.state = state


class Runs:
    """The runs on one table, numbered from 1. A result stays until the user removes it."""

    def __init__(self, most: int) -> None:
        self._most = most
        self._runs: dict[int, Run] = {}
        self._numbers = itertools.count(1)
        self._lock = threading.RLock()

    def start(self, recipe: Recipe, work: Callable[[], "Result"], after: int | None = None) -> Run:
        """The run of this recipe, which starts unless it is at work or done.

        So a request may safely be repeated. Names and colours come first from the run `after`.
        """
        with self._lock:
            kept = self.listed("running", "done")
            if same := next((run for run in kept if run.recipe == recipe), None):
                return same
            if len(kept) >= self._most:
                raise CoveyError(f"This table has room for {self._most} runs. Remove one first.")
            if len(self.listed("running")) >= MAX_AT_WORK:
                raise CoveyError(f"{MAX_AT_WORK} runs are at work. Wait for one, or cancel it.")
            run = Run(next(self._numbers), recipe)
            self._runs = {each.number: each for each in [*kept, run]}
            run.start(work, lambda: self._latest_first(after))
            return run

    def listed(self, *states: State) -> list[Run]:
        """The runs in these states, or all of them, oldest first."""
        with self._lock:
            return [run for run in self._runs.values() if not states or run.state in states]

    def get(self, number: int) -> Run:
        """The run with this number."""
        if (run := self._runs.get(number)) is None:
            raise Forgotten("This run has been removed. Find the groups again.")
        return run

    def remove(self, number: int) -> None:
        """Drop a run, if it is still held."""
        with self._lock:
            if run := self._runs.pop(number, None):
                run.cancel()

    def cancel(self) -> None:
        """Cancel whatever is still at work."""
        for run in self.listed():
            run.cancel()

    def _latest_first(self, first: int | None) -> list[Run]:
        return sorted(self.listed("done"), key=lambda run: (run.number != first, -run.number))
