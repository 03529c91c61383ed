"""Scratch files, which outlive neither their owner nor the process."""

import itertools
import mmap
import pickle
import shutil
import signal
import tempfile
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any

from covey.errors import CoveyError

_ALIGNMENT = 64


class Scratch:
    """A private folder under the system's temporary one, which TMPDIR moves."""

    def __init__(self) -> None:
        _unwind_on_termination()
        self.folder = Path(tempfile.mkdtemp(prefix="covey-"))
        self.remove = weakref.finalize(self, shutil.rmtree, self.folder, ignore_errors=True)
        self._numbers = itertools.count()

    def store(self, item: Any) -> "Stored":
        """Write `item` to a new file."""
        try:
            return Stored(item, self.folder / str(next(self._numbers)))
        except OSError as error:
            raise CoveyError(
                f"Cannot write scratch files in {self.folder.parent}: {error.strerror}. "
                "Free some space, or set TMPDIR to another disk."
            ) from error


class Stored:
    """An object in a file that only this process wrote. Its arrays are mapped, not read.

    So a step pays only for the pages that it touches, and they stop counting as resident as soon
    as it lets go of the object.
    """

    def __init__(self, item: Any, path: Path) -> None:
        self._path = path
        weakref.finalize(self, _delete, path)
        arrays: list[pickle.PickleBuffer] = []
        outline = pickle.dumps(item, protocol=5, buffer_callback=arrays.append)
        self._spans = []
        with path.open("wb") as file:
            for part in (memoryview(outline), *(array.raw() for array in arrays)):
                start = file.tell()
                self._spans.append(slice(start, start + file.write(part)))
                file.write(bytes(-file.tell() % _ALIGNMENT))

    def load(self) -> Any:
        """The object again, with read-only arrays."""
        with self._path.open("rb") as file:
            content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
        outline, *arrays = (content[span] for span in self._spans)
        return pickle.loads(outline, buffers=arrays)


def _delete(path: Path) -> None:
    with suppress(OSError):  # Windows keeps a file that is still mapped. It goes with its folder.
        path.unlink()


def _unwind_on_termination() -> None:
    """By default these signals end Python with no cleaning up. A program's own handler stays."""
    if threading.current_thread() is not threading.main_thread():
        return
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, _exit)


def _exit(number: int, _: object) -> None:
    raise SystemExit(128 + number)
