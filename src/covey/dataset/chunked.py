"""The dataset whose chunks lie in scratch files or with Dask's workers, and writing its labels."""

import dataclasses
import io
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, NoReturn

import numpy as np
import polars as pl

from covey.arrays import Ints
from covey.dataset.base import Dataset, TypedChunk
from covey.engines.executor import Distributed, PerChunk, reported
from covey.errors import CoveyError
from covey.io import write
from covey.io.atomic import staging_folder
from covey.io.chunks import Chunk
from covey.io.sources.connection import is_url
from covey.io.sources.files import common_schema
from covey.table.table import Table


class _Writing(NamedTuple):
    """What a worker needs to write a chunk's part of the labels."""

    outline: Table
    """The table without its rows."""
    separator: str | None
    """None for typed values, which are passed on as Arrow."""
    folder: Path | None


@dataclass(frozen=True)
class ChunkedDataset(Dataset):
    """A table that is never whole in memory."""

    in_memory = False

    sources: Distributed[Chunk]
    """Where each chunk's cells can be read again, as the source holds them."""

    def __reduce__(self) -> NoReturn:
        raise TypeError(
            "A result of the disk or dask engine cannot be pickled, since its rows lie in scratch "
            "files or with workers. Pickle its `model`, or call `save`."
        )

    def take(self, positions: Ints) -> pl.DataFrame:
        return self._from_chunks(_take, self.chunks, positions)

    def take_original(self, positions: Ints) -> pl.DataFrame:
        schema = self.schema_sample.original.schema
        return self._from_chunks(partial(_take_original, schema), self.sources, positions)

    def concatenate(self, parts: Iterator[Any]) -> Any:
        """The array lies in a nameless file, and takes memory only as far as it is read."""
        with tempfile.TemporaryFile(prefix="covey-") as file:
            for part in parts:
                file.write(part.tobytes())
            file.flush()
            return np.asarray(np.memmap(file, part.dtype, "c"))

    def write(
        self, added: tuple[Any, ...], target: str | Path, database_table: str | None, replace: bool
    ) -> None:
        """Each part is made where its chunk is, and then all are joined."""
        table, separator = self.schema_sample, write.separator_of(target)
        write.check_target(table, target, database_table)
        write.check_height(target, self.height)
        outline = dataclasses.replace(
            table, data=table.data.clear(), original=table.original.clear(), row_numbers=None
        )
        with staging_folder(_beside(target)) as folder:
            # Text that is made in this process is best appended at once.
            how = _Writing(
                outline, separator, None if separator and self.engine == "disk" else folder
            )
            numbers = PerChunk(range(len(self.chunks)))
            made = self.executor.map(_part, self.sources, self.chunks, numbers, how, *added)
            with closing(made):  # No part may still be in the making when the folder goes.
                parts = reported("Writing the labels", made, len(self.chunks))
                if separator is None:
                    frames = partial(_frames, _saved(parts, folder))
                    write.write_typed(table, frames, target, database_table, replace)
                else:
                    _join(parts, target)

    def _from_chunks(
        self, step: Callable[..., pl.DataFrame], chunks: Distributed[Any], positions: Ints
    ) -> pl.DataFrame:
        own = self.within(positions).items
        holding = [at for at, rows in enumerate(own) if len(rows)] or [0]
        parts = self.executor.map(step, chunks.only(holding), PerChunk([own[at] for at in holding]))
        return pl.concat(list(parts), how="vertical_relaxed", rechunk=True)


def conformed(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """With the columns and types of the whole table. A column that a file lacks is blank."""
    if frame.schema == schema:
        return frame
    blank = pl.Series([None]).new_from_index(0, len(frame))
    columns = (frame.get_column(name, default=blank.alias(name)) for name in schema)
    return pl.DataFrame([column.cast(schema[column.name]) for column in columns])


def detached(rows: pl.DataFrame) -> pl.DataFrame:
    """A few texts would otherwise keep the buffers of their whole block alive."""
    names = [name for name, dtype in rows.schema.items() if dtype == pl.String]
    return (
        rows.with_columns(pl.Series(n, rows[n].to_list(), pl.String) for n in names)
        if names
        else rows
    )


def _take(chunk: TypedChunk, rows: Ints) -> pl.DataFrame:
    return detached(chunk.frame[rows])


def _take_original(schema: pl.Schema, source: Chunk, rows: Ints) -> pl.DataFrame:
    return detached(conformed(source.read().frame[rows], schema))


def _part(
    source: Chunk,
    chunk: TypedChunk,
    at: int,
    how: _Writing,
    add: Callable[..., Any],
    *arguments: Any,
) -> Path | bytes:
    """A worker that cannot see the folder sends its part instead."""
    cells = conformed(source.read().frame, how.outline.original.schema)
    if len(cells) != len(chunk.frame):
        raise CoveyError(f"{how.outline.name} has changed since it was read. Run again.")
    rows = dataclasses.replace(how.outline, data=chunk.frame, original=cells)
    added, content = add(*arguments), io.BytesIO()
    if how.separator is None:
        write.labelled_rows(rows, added).write_ipc(content, compression="lz4")
    else:
        write.write_text(rows, added, content, how.separator, header=at == 0)
    if how.folder is None or not how.folder.is_dir():
        return content.getvalue()
    path = how.folder / str(at)
    path.write_bytes(content.getbuffer())
    return path


def _join(parts: Iterator[Path | bytes], target: str | Path) -> None:
    with write.opened(target) as file:
        for part in parts:
            if isinstance(part, bytes):
                file.write(part)
                continue
            with part.open("rb") as content:
                shutil.copyfileobj(content, file, 2**22)
            part.unlink()


def _saved(parts: Iterator[Path | bytes], folder: Path) -> list[Path]:
    """Every part as a file, to be read more than once."""
    paths = []
    for at, part in enumerate(parts):
        paths.append(folder / str(at))
        if isinstance(part, bytes):
            paths[-1].write_bytes(part)
    return paths


def _frames(paths: list[Path]) -> Iterator[pl.DataFrame]:
    schema = common_schema([pl.read_ipc_schema(path) for path in paths])
    return (conformed(pl.read_ipc(path.read_bytes()), schema) for path in paths)


def _beside(target: str | Path) -> Path | None:
    """The target's own folder, which a cluster's workers are the likeliest to share."""
    if is_url(target) or target == "-":
        return None
    folder = Path(target).expanduser().resolve().parent
    with suppress(OSError):  # Writing the target will say what is wrong.
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
        return folder
    return None
