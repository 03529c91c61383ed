"""Sentence vectors, kept between runs in a SQLite file that only the user can read.

It holds no text: a vector is filed under a hash of its text and its encoder.
"""

import functools
import hashlib
import os
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path

from covey.errors import CoveyError

_MEGABYTES = 256

_lock = threading.Lock()


def cache_key(digest: str, text: str) -> bytes:
    """The key of a text's vector under the encoder with this digest."""
    return hashlib.sha256((digest + text).encode()).digest()[:16]


def cache_path() -> Path:
    """Where the vectors are kept."""
    return user_cache_path("covey", appauthor=False) / "vectors" / "vectors.sqlite"


def look_up(keys: Sequence[bytes], size: int) -> dict[bytes, bytes]:
    """The vectors of `size` bytes that the cache holds, of up to 998 keys."""
    marks = ",".join("?" * len(keys))
    query = f"SELECT key, vector FROM vectors WHERE length(vector) = ? AND key IN ({marks})"
    with _guarded():
        return dict(_database().execute(query, [size, *keys]))
    return {}


def store(vectors: dict[bytes, bytes]) -> None:
    """Add vectors, and drop the oldest ones while the cache is over its limit."""
    limit = (_megabytes() or _MEGABYTES) * 2**20
    size = (
        "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
    )
    oldest = (
        "DELETE FROM vectors WHERE rowid IN "
        "(SELECT rowid FROM vectors ORDER BY rowid LIMIT (SELECT count(*) / 8 + 1 FROM vectors))"
    )
    with _guarded(), _database() as database:
        database.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", vectors.items())
        while database.execute(size).fetchone()[0] > limit and database.execute(oldest).rowcount:
            pass


@contextmanager
def _guarded() -> Iterator[None]:
    """One thread at a time. An error only loses vectors, and a damaged file is begun anew."""
    with _lock:
        try:
            yield
        except sqlite3.Error as error:
            if _is_damage(error):
                _database().close()
                _open.cache_clear()
                with suppress(OSError):
                    cache_path().unlink()


def _is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB"))


def _megabytes() -> int:
    setting = os.environ.get("COVEY_TEXT_CACHE_MB") or str(_MEGABYTES)
    if not setting.isdecimal():
        raise CoveyError(f"COVEY_TEXT_CACHE_MB is {setting!r}. Set it to a whole number from 0.")
    return int(setting)


def _database() -> sqlite3.Connection:
    return _open(cache_path() if _megabytes() else None, os.getpid())


@functools.lru_cache(maxsize=1)
def _open(path: Path | None, process: int) -> sqlite3.Connection:
    """A connection for each process. Where the file cannot be used, the cache is in memory."""
    if path is not None:
        with suppress(OSError, sqlite3.Error):
            path.parent.mkdir(0o700, parents=True, exist_ok=True)
            path.touch(0o600)
            try:
                return _connect(path)
            except sqlite3.DatabaseError as error:
                if _is_damage(error):
                    path.write_bytes(b"")
                return _connect(path)
    return _connect(":memory:")


def _connect(path: Path | str) -> sqlite3.Connection:
    database = sqlite3.connect(path, check_same_thread=False)
    database.execute("PRAGMA auto_vacuum = FULL")
    database.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB UNIQUE, vector BLOB)")
    return database
