"""The tables that pages have sent, and their runs. They are held in memory, never on disk."""

import hashlib
import io
import re
import secrets
import threading
import time
from contextlib import suppress
from typing import Any

from covey.errors import CoveyError
from covey.web.guard import MEGABYTE
from covey.web.runs import Forgotten, Runs

MAX_UPLOADS = 8
MAX_RUNS = 50
IDLE_SECONDS = 4 * 3600
_FEWEST_RUNS = 3
_MOST_ATTACHED = 3
_BYTES_IN_RUNS = 1000 * MEGABYTE  # Each result holds the table as that run read it.
_LONGEST_NAME = 200


class Upload:
    """A file's contents, and the runs on it. Its name is only ever a label."""

    def __init__(self, name: str, contents: bytes) -> None:
        self.name = _label(name)
        self.last_used = time.monotonic()
        self.runs = Runs(min(max(_BYTES_IN_RUNS // (len(contents) + 1), _FEWEST_RUNS), MAX_RUNS))
        self._contents = contents
        self._attached: dict[str, bytes] = {}

    def open(self) -> io.BytesIO:
        """The contents as an open file, which no reader can take for a path, a glob or a URL."""
        file = io.BytesIO(self._contents)
        file.name = self.name
        return file

    def attach(self, name: str, contents: bytes) -> str:
        """Hold a JSON file for an option, and return a label that tells its versions apart."""
        _json_object(name := _label(name), contents)
        label = f"{name} ({hashlib.sha256(contents).hexdigest()[:6]})"
        others = [each for each in self._attached.items() if each[0] != label]
        self._attached = dict([*others, (label, contents)][-_MOST_ATTACHED:])
        return label

    def attached(self, label: str) -> dict[str, Any]:
        """The contents of an attached file."""
        if (contents := self._attached.get(label)) is None:
            raise CoveyError(f"Covey no longer holds {label}. Choose that file again.")
        return _json_object(label, contents)


def _label(name: str) -> str:
    last = re.split(r"[/\\]", name)[-1]
    return re.sub(r"[\x00-\x1f\x7f]", "", last)[-_LONGEST_NAME:].strip(". ") or "table"


def _json_object(name: str, contents: bytes) -> dict[str, Any]:
    """Nothing else will do, since an option would take a JSON string for a path."""
    from covey.io.outlines import parse_json

    with suppress(RecursionError, ValueError):
        if isinstance(document := parse_json(contents), dict):
            return document
    raise CoveyError(f"{name} holds no JSON object. Choose a file such as GeoJSON or TopoJSON.")


class Uploads:
    """The tables in use, each under a key that only the page that sent it knows."""

    def __init__(self) -> None:
        self._held: dict[str, Upload] = {}  # The one used longest ago comes first.
        self._lock = threading.RLock()

    def add(self, upload: Upload) -> str:
        """Hold an upload and return its key.

        Past the limit, the least recently used is dropped. Tables with results and those without
        are counted apart, so a file that proves unreadable costs no result.
        """
        key = secrets.token_urlsafe(16)
        with self._lock:
            self._held[key] = upload
            worked = [k for k, each in self._held.items() if each.runs.listed("running", "done")]
            fresh = [k for k in self._held if k not in worked]
            for stale in [*worked[:-MAX_UPLOADS], *fresh[:-MAX_UPLOADS]]:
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
                upload.runs.cancel()

    def forget_idle(self, seconds: float) -> None:
        """Drop every upload that has not been used for this long."""
        with self._lock:
            for key, upload in list(self._held.items()):
                if time.monotonic() - upload.last_used >= seconds:
                    self.forget(key)
