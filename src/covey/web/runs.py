"""A job that runs on a background thread, which the page can poll and cancel."""

import logging
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, Literal

from covey.errors import CoveyError
from covey.progress import Listener, listening

if TYPE_CHECKING:
    from covey import Result


State = Literal["running", "done", "failed", "cancelled"]


def message_for(error: BaseException) -> str:
    """The message for an error. One that the user cannot fix is logged as a bug."""
    if isinstance(error, CoveyError):
        return str(error)
    if isinstance(error, MemoryError):
        return "The table does not fit in memory. Use fewer rows or columns."
    logging.getLogger(__name__).error("Covey failed", exc_info=error)
    return (
        f"Covey ran into a bug ({type(error).__name__}). "
        "The window where it was started has the details. Other settings may work."
    )


class _Cancelled(BaseException):
    """Unwinds a job. Like KeyboardInterrupt, it passes every `except Exception`."""


class Run(Listener):
    """A job's state, progress and result. Creating one starts `work` on its own thread."""

    def __init__(self, work: Callable[[], "Result"]) -> None:
        self.state: State = "running"
        self._lock = threading.Lock()
        self._started = time.monotonic()
        self._step = ("Starting", 0, 1)
        self._notices: list[str] = []
        self._error: str | None = None
        self._result: Result | None = None
        self._found_names: list[str] = []
        threading.Thread(target=self._execute, args=[work], name="covey-run", daemon=True).start()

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
    def result(self) -> "Result":
        """What the job returned, under the latest names."""
        if self.state != "done" or self._result is None:
            raise CoveyError("This run has no result. Wait for it, or find the groups again.")
        return self._result

    def rename(self, names: list[str]) -> None:
        """Give each cluster a name. A blank brings back the one that Covey gave."""
        result = self.result
        if len(names) != len(self._found_names):
            raise CoveyError(f"There are {len(self._found_names)} groups. Give a name for each.")
        pairs = zip(names, self._found_names, strict=True)
        self._result = result.rename([name.strip() or found for name, found in pairs])

    def status(self) -> dict[str, Any]:
        """How far the run has come and, once it is done, its clusters."""
        state, (task, done, total) = self.state, self._step
        return {
            "state": state,
            "task": task,
            "share": done / total if total > 1 else None,
            "seconds": int(time.monotonic() - self._started),
            "notices": list(dict.fromkeys(self._notices)),
            "fault": self._error,
            "groups": self._clusters() if state == "done" else None,
        }

    def _clusters(self) -> list[dict[str, Any]]:
        pairs = zip(self.result.summary()["clusters"], self._found_names, strict=True)
        return [{"name": c["name"], "rows": c["size"], "found_name": found} for c, found in pairs]

    def _execute(self, work: Callable[[], "Result"]) -> None:
        try:
            with listening(self):
                result = work()
            self._result, self._found_names = result, list(result.names)
            self._end("done")
        except _Cancelled:
            pass
        except BaseException as error:  # A panic in Polars is no Exception, and must be shown too.
            self._error = message_for(error)
            self._end("failed")

    def _end(self, state: State) -> None:
        with self._lock:
            if self.state == "running":
                self.state = state
