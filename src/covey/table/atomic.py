"""Write a file so that it appears whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from covey.errors import CoveyError


@contextmanager
def atomic_path(target: str | Path) -> Iterator[Path]:
    """Give a temporary path that replaces `target` once the block has ended without error.

    The temporary file lies beside the target, because a rename is atomic only within one file
    system, and keeps its suffix, because some writers choose their format by it.
    """
    path = Path(target).expanduser().resolve()
    if path.exists() and not path.is_file():
        raise CoveyError(f"{target} is a folder or a device. Give the name of a file to write.")
    temporary = path.with_name(f".covey-{secrets.token_hex(6)}{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            with temporary.open("rb+") as written:
                os.fsync(written.fileno())
            if path.exists():
                temporary.chmod(path.stat().st_mode)
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)
    except OSError as error:
        raise CoveyError(
            f"Cannot write {target}: {error.strerror or error}. "
            "Close the file if it is open, free some space, or choose another place with --out."
        ) from error
