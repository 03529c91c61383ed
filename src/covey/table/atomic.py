"""Write files so that they appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from covey.errors import CoveyError

SIGNATURES = {
    ".html": b'name="generator" content="Covey',
    ".png": b"tEXtSoftware\0Covey",
    ".svg": b'data-generator="Covey"',
}
"""What stands near the start of a file that Covey wrote, and that a later run may replace."""

_waiting: ContextVar[dict[Path, Path] | None] = ContextVar("waiting", default=None)


def require_file(target: str | Path) -> Path:
    """The full path of a target, which must not be anything but a file."""
    path = Path(target).expanduser().resolve()
    if path.exists() and not path.is_file():
        raise CoveyError(f"{target} is a folder or a device. Give the name of a file to write.")
    return path


@contextmanager
def atomic_path(target: str | Path) -> Iterator[Path]:
    """Give a temporary path that replaces `target` once the block has ended without error.

    The temporary file lies beside the target, because a rename is atomic only within one file
    system, and keeps its suffix, because some writers choose their format by it.
    """
    path = require_file(target)
    temporary = path.with_name(f".covey-{secrets.token_hex(6)}{path.suffix}")
    with all_or_none() as waiting, _failure_reported(target):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if path.exists():
                temporary.chmod(path.stat().st_mode)
            waiting[temporary] = path
        except BaseException:
            temporary.unlink(missing_ok=True)
            raise


def write_whole(target: str | Path, content: bytes) -> None:
    """Replace `target` by a file with this content."""
    with atomic_path(target) as temporary:
        temporary.write_bytes(content)


@contextmanager
def all_or_none() -> Iterator[dict[Path, Path]]:
    """Hold back every `atomic_path` in the block, until the outermost such block has ended."""
    if (waiting := _waiting.get()) is not None:
        yield waiting
        return
    waiting = {}
    token = _waiting.set(waiting)
    try:
        yield waiting
        for path in filter(Path.exists, waiting.values() if os.name == "nt" else ()):
            with _failure_reported(path):  # Windows will not replace a file that Excel has open.
                path.open("ab").close()
        for temporary, path in waiting.items():
            with _failure_reported(path):
                temporary.replace(path)
    finally:
        _waiting.reset(token)
        for temporary in waiting:
            with suppress(OSError):
                temporary.unlink()


@contextmanager
def _failure_reported(target: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CoveyError(
            f"Cannot write {target}: {error.strerror or error}. "
            "Close the file if it is open, free some space, or choose another place with --out."
        ) from error
