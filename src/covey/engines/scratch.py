"""Scratch files, which go with their owner or the process, or else when a later run finds them.

Each folder holds a lock file, which its process keeps locked. The system releases the lock however
the process ends, so a folder whose lock is free was left by a run that was killed.
"""

import itertools
import mmap
import os
import pickle
import secrets
import shutil
import signal
import sys
import tempfile
import threading
import weakref
from contextlib import suppress
from pathlib import Path
from typing import Any, BinaryIO

from covey.errors import CoveyError

if sys.platform != "win32":
    import fcntl

_ALIGNMENT = 64
_LOCK = "covey.lock"
_LOCK_TEXT = b"Covey's temporary files. Safe to delete when Covey is not running.\n"
# On Windows a file that is moved out of a private folder would stay private.
_FOLDER_MODE = 0o777 if sys.platform == "win32" else 0o700


class LockedFolder:
    """A new private folder in `parent`. Those that killed runs left there are removed first."""

    def __init__(self, parent: Path, prefix: str) -> None:
        for earlier in parent.glob(f"{prefix}*"):
            with suppress(OSError):  # In use, or not Covey's.
                _remove_if_abandoned(earlier)
        self.folder = parent / f"{prefix}{secrets.token_hex(8)}"
        self.folder.mkdir(_FOLDER_MODE)
        lock = (self.folder / _LOCK).open("xb", buffering=0)
        self.remove = weakref.finalize(self, _remove, self.folder, lock)
        with suppress(OSError):  # Where there are no locks, no other run will remove the folder.
            _acquire(lock)
            lock.write(_LOCK_TEXT)  # Only now may another run try the lock.


class Scratch(LockedFolder):
    """A private folder under the system's temporary one, which TMPDIR moves."""

    def __init__(self) -> None:
        unwind_on_termination()
        super().__init__(Path(tempfile.gettempdir()), "covey-")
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


def _acquire(lock: BinaryIO) -> None:
    """Lock an open file, or raise OSError. On Windows, having it open is the lock."""
    if sys.platform != "win32":
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)


def _remove_if_abandoned(folder: Path) -> None:
    """Remove this user's folder if its lock is free. Raises OSError if the lock is held."""
    path = folder / _LOCK
    if folder.is_symlink() or (sys.platform != "win32" and folder.stat().st_uid != os.geteuid()):
        return
    if not path.is_file() or path.read_bytes() != _LOCK_TEXT:
        return
    if sys.platform == "win32":
        path.rename(path.with_suffix(".free")).rename(path)  # Refused while the file is open.
    with path.open("rb+") as lock:
        _acquire(lock)
        _remove(folder, lock)


def _remove(folder: Path, lock: BinaryIO) -> None:
    """The lock file goes last, so that a later run can finish a removal that was cut short."""
    for path in folder.glob("*"):
        if path.name != _LOCK:
            _delete(path)
    lock.close()
    shutil.rmtree(folder, ignore_errors=True)


def unwind_on_termination() -> None:
    """Have SIGTERM and SIGHUP raise SystemExit, where they would end Python with no cleaning up.

    A signal that the program handles or ignores, as under nohup, is left as it is.
    """
    if threading.current_thread() is not threading.main_thread():
        return
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number is not None and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, _exit)


def _exit(number: int, _: object) -> None:
    raise SystemExit(128 + number)
