"""Progress reports and notices, sent to the listener of the current context."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar


class Listener:
    """Receives progress. This one ignores it; a subclass may raise to cancel the job."""

    def advance(self, task: str, done: int, total: int) -> None:
        """Receive the news that `done` of the `total` parts of `task` are finished."""

    def notice(self, message: str) -> None:
        """Receive a message for the user."""


_listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


@contextmanager
def listening(listener: Listener) -> Iterator[None]:
    """Send the progress of all work started in this block to `listener`."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def has_listener() -> bool:
    """Whether anything receives the progress and the notices."""
    return _listener.get() is not None


def advance(task: str, done: int = 0, total: int = 1) -> None:
    """Report progress. This is also where a cancelled job stops."""
    if listener := _listener.get():
        listener.advance(task, done, total)


def notice(message: str) -> None:
    """Tell the user something that is not part of the result."""
    if listener := _listener.get():
        listener.notice(message)
