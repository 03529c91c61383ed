"""While a job runs: progress and notices on standard error, and a Ctrl-C that works."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from covey.progress import Listener, listening

if TYPE_CHECKING:
    from rich.progress import Progress


class _NoticePrinter(Listener):
    """Prints each notice once."""

    def __init__(self) -> None:
        self._printed: set[str] = set()

    def notice(self, message: str) -> None:
        if message not in self._printed:
            self._printed.add(message)
            print(message, file=sys.stderr, flush=True)


class _ProgressBar(_NoticePrinter):
    """Also shows a progress bar."""

    def __init__(self, display: "Progress") -> None:
        super().__init__()
        self._display = display
        self._bar = display.add_task("Starting", total=None)

    def advance(self, task: str, done: int, total: int) -> None:
        self._display.tasks[0].total = total if total > 1 else None  # None makes the bar pulse.
        self._display.update(self._bar, description=task, completed=done)


def _let_ctrl_c_interrupt() -> None:
    """Have Ctrl-C end a blocked system call, such as a read of a pipe or of a database's socket.

    Importing Polars installs a SIGINT handler with SA_RESTART, under which such a call resumes and
    Python never sees the signal. This keeps the handler, which stops queries, and clears the flag.
    """
    import polars  # noqa: F401

    if sys.platform != "win32":
        signal.siginterrupt(signal.SIGINT, True)


def _repeat_lost_signal(lost: "sys.UnraisableHookArgs") -> None:
    """Send a signal again if Python dropped its exception, as it does in the compiler's callbacks.

    It comes a moment later, or this hook would be interrupted and lose it too.
    """
    match lost.exc_value:
        case KeyboardInterrupt():
            number: int = signal.SIGINT
        case SystemExit(code=int(code)) if code > 128:  # From `unwind_on_termination`.
            number = code - 128
        case _:
            sys.__unraisablehook__(lost)
            return
    threading.Timer(0.02, _thread.interrupt_main, [number]).start()


@contextmanager
def waiting() -> Iterator[None]:
    """Show how the work in the block is going: with a bar on a terminal, else notices alone."""
    _let_ctrl_c_interrupt()
    if sys.unraisablehook is sys.__unraisablehook__:
        sys.unraisablehook = _repeat_lost_signal
    if not sys.stderr.isatty():
        with listening(_NoticePrinter()):
            yield
        return

    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    columns = TextColumn("{task.description}", markup=False), BarColumn(), TimeElapsedColumn()
    display = Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    with display, listening(_ProgressBar(display)):
        yield
