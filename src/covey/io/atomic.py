"""Write files so that they appear whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

from covey.engines.scratch import LockedFolder, Scratch
from covey.errors import CoveyError

SIGNATURES = {
    ".html": b'name="generator" content="Covey',
    ".png": b"tEXtSoftware\0Covey",
    ".svg": b'data-generator="Covey"',
}
"""By suffix, the bytes that mark a file as written by Covey, so that a later run may replace it."""


class _Batch(NamedTuple):
    """Finished temporary files with their targets, and the folders that hold them."""

    targets: dict[Path, Path]
    folders: ExitStack


_batch: ContextVar[_Batch | None] = ContextVar("batch", default=None)


def require_file(target: str | Path) -> Path:
    """The full path of a target, which must not be anything but a file."""
    path = Path(target).expanduser().resolve()
    if path.exists() and not path.is_file():
        raise CoveyError(f"{target} is a folder or a device. Give the name of a file to write.")
    return path


@contextmanager
def staging_folder(parent: Path | None) -> Iterator[Path]:
    """Give a hidden folder in `parent`, or with None a scratch folder, for the length of the block.

    If the process is killed, the next run that writes in the same place removes the folder.
    """
    staging = Scratch() if parent is None else LockedFolder(parent, ".covey-")
    try:
        yield staging.folder
    finally:
        staging.remove()


@contextmanager
def atomic_path(target: str | Path) -> Iterator[Path]:
    """Give a temporary path that replaces `target` once the block has ended without error.

    Its folder lies beside the target, because a rename is atomic only within one file system.
    It keeps the target's suffix, because some writers choose their format by it.
    """
    path = require_file(target)
    with all_or_none() as batch, _failure_reported(target):
        path.parent.mkdir(parents=True, exist_ok=True)
        folder = batch.folders.enter_context(staging_folder(path.parent))
        temporary = folder / f"partial{path.suffix}"
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if path.exists():
            temporary.chmod(path.stat().st_mode)
        batch.targets[temporary] = path


def write_whole(target: str | Path, content: bytes) -> None:
    """Replace `target` by a file with this content."""
    with atomic_path(target) as temporary:
        temporary.write_bytes(content)


@contextmanager
def all_or_none() -> Iterator[_Batch]:
    """Defer the rename of every `atomic_path` until the outermost such block has succeeded."""
    if (batch := _batch.get()) is not None:
        yield batch
        return
    with ExitStack() as folders:
        batch = _Batch({}, folders)
        folders.callback(_batch.reset, _batch.set(batch))
        yield batch
        for path in filter(Path.exists, batch.targets.values() if os.name == "nt" else ()):
            with _failure_reported(path):  # Windows will not replace a file that Excel has open.
                path.open("ab").close()
        for temporary, path in batch.targets.items():
            with _failure_reported(path):
                temporary.replace(path)


@contextmanager
def _failure_reported(target: str | Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise CoveyError(
            f"Cannot write {target}: {error.strerror or error}. "
            "Close the file if it is open, free some space, or choose another place with --out."
        ) from error
