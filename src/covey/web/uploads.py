"""The tables that pages have sent, and their runs. They are held in memory, never on disk."""

import io
import re
import secrets
import threading
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from covey.errors import CoveyError
from covey.web.runs import Run

if TYPE_CHECKING:
    from covey import Result

MAX_UPLOADS = 8
IDLE_SECONDS = 4 * 3600
_LONGEST_NAME = 200


class Forgotten(CoveyError):
    """The table or run that a request names is no longer held."""


class Upload:
    """A file's contents. Its name is only ever a label."""

    def __init__(self, name: str, contents: bytes) -> None:
        last = re.split(r"[/\\]", name)[-1]
        self.name = re.sub(r"[\x00-\x1f\x7f]", "", last)[-_LONGEST_NAME:].strip(". ") or "table"
        self.last_used = time.monotonic()
        self._contents = contents
        self._runs: dict[str, Run] = {}
        self._lock = threading.Lock()

    def open(self) -> io.BytesIO:
        """The contents as an open file, which no reader can take for a path, a glob or a URL."""
        file = io.BytesIO(self._contents)
        file.name = self.name
        return file

    def start(self, work: Callable[[], "Result"]) -> str:
        """Start a run, and return its key. The last result stays, in case this one fails."""
        key = _new_key()
        with self._lock:
            self.cancel_runs()
            finished = [(own, run) for own, run in self._runs.items() if run.state == "done"]
            self._runs = dict([*finished[-1:], (key, Run(work))])
        return key

    def run(self, key: str) -> Run:
        """The run with this key."""
        if (run := self._runs.get(key)) is None:
            raise Forgotten("A later run has replaced this one. Find the groups again.")
        return run

    def cancel_runs(self) -> None:
        """Cancel whatever is still at work."""
        for run in self._runs.values():
            run.cancel()


class Uploads:
    """The tables in use, each under a key that only the page that sent it knows."""

    def __init__(self) -> None:
        self._held: dict[str, Upload] = {}  # The one used longest ago comes first.
        self._lock = threading.RLock()

    def add(self, upload: Upload) -> str:
        """Hold an upload and return its key. Past the limit, the least recently used is dropped."""
        key = _new_key()
        with self._lock:
            self._held[key] = upload
            for stale in list(self._held)[:-MAX_UPLOADS]:
                self.forget(stale)
        return key

    def use(self, key: str) -> Upload:
        """The upload with this key, which becomes the most recently used."""
        with self._lock:
            if key not in self._held:
                raise Forgotten("Covey no longer holds this table. Choose the file again.")
            upload = self._held[key] = self._held.pop(key)
            upload.last_used = time.monotonic()
            return upload

    def forget(self, key: str) -> None:
        """Drop an upload and its runs, if it is still held."""
        with self._lock:
            if upload := self._held.pop(key, None):
                upload.cancel_runs()

    def forget_idle(self, seconds: float) -> None:
        """Drop every upload that has not been used for this long."""
        with self._lock:
            for key, upload in list(self._held.items()):
                if time.monotonic() - upload.last_used >= seconds:
                    self.forget(key)


def _new_key() -> str:
    return secrets.token_urlsafe(16)
