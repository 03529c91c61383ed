"""Every row of a streamed table with its group: as arrays on disk, or written out."""

import io
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats, Ints
from covey.engines.pool import Each, Kept, reported
from covey.errors import CoveyError
from covey.jobs.outputs import added_columns
from covey.jobs.preparation import weights_of
from covey.jobs.streaming.frames import Typed
from covey.jobs.streaming.reading import conformed
from covey.jobs.streaming.selection import Selection
from covey.model.model import Assignment, Model
from covey.table import write
from covey.table.atomic import staging_folder
from covey.table.excel import check_height
from covey.table.pieces import Piece
from covey.table.sources.files import common_schema
from covey.table.sources.urls import is_url
from covey.table.table import Table

MoreColumns = Callable[[pl.DataFrame, Ints], pl.DataFrame]
"""From a block's typed rows and their labels, the columns that a method adds to the usual ones."""


class _Writing(NamedTuple):
    """What a worker needs to write a block's part of the labels."""

    outline: Table
    """The table without its rows."""
    numbers: Ints
    names: list[str]
    more: MoreColumns | None
    separator: str | None = None
    """None for typed values, which are passed on as Arrow."""
    folder: Path | None = None


@dataclass(frozen=True)
class Labelled:
    """The placed blocks, and the numbers by which users know their groups."""

    selection: Selection
    placed: Kept[Assignment]
    numbers: Ints
    more: MoreColumns | None = None

    def column(self, field: str) -> Any:
        """A field of `Assignment` for every row."""
        pool, masks = self.selection.table.pool, self.selection.masks
        numbers = self.numbers.astype(np.int32)  # Half the pages for whoever reads every label.
        return self._mapped(pool.map(_field, masks, self.placed, numbers, field))

    def weights(self, column: str) -> Any:
        """The weight of every row; 0 for one set aside."""
        table = self.selection.table
        return self._mapped(table.pool.map(_weights, table.blocks, self.selection.masks, column))

    def added_columns(self, names: list[str]) -> pl.DataFrame:
        """The columns that follow the user's own, in memory."""
        table, how = self.selection.table, self._writing(names)
        return pl.concat(
            table.pool.map(_added, table.blocks, self.selection.masks, self.placed, how)
        )

    def write(
        self, names: list[str], target: str | Path, database_table: str | None, overwrite: bool
    ) -> None:
        """As `write_labels` does. Each part is made where its block is, then all are joined."""
        table = self.selection.table
        write.check_target(table.survey, target, database_table)
        check_height(target, table.height)
        separator = write.separator_of(target)
        with staging_folder(_beside(target)) as folder:
            # Text that is made in this process is best appended at once.
            shared = None if separator and table.pool.name == "disk" else folder
            how = self._writing(names)._replace(separator=separator, folder=shared)
            blocks = table.pieces, table.blocks, self.selection.masks, self.placed
            made = table.pool.map(_part, *blocks, Each(range(len(table.blocks))), how)
            with closing(made):  # No part may still be in the making when the folder goes.
                parts = reported("Writing the labels", made, len(table.blocks))
                if separator is None:
                    frames = partial(_frames, _saved(parts, folder))
                    write.write_typed(table.survey, frames, target, database_table, overwrite)
                else:
                    _join(parts, target)

    def _writing(self, names: list[str]) -> _Writing:
        survey = self.selection.table.survey
        empty = replace(survey, data=survey.data.clear(), original=survey.original.clear())
        return _Writing(replace(empty, row_numbers=None), self.numbers, names, self.more)

    def _mapped(self, parts: Iterator[Any]) -> Any:
        """One array in a nameless file, which takes memory only as far as it is read."""
        with tempfile.TemporaryFile(prefix="covey-") as file:
            for part in parts:
                file.write(part.tobytes())
            file.flush()
            return np.asarray(np.memmap(file, part.dtype, "c"))


class LazyRows:
    """A result's arrays for every row, which are fetched when first asked for.

    The blocks stay in their scratch files, or with their workers, until the result is dropped.
    """

    model: Model
    _rows: Labelled

    @cached_property
    def labels(self) -> Ints:
        return self._rows.column("labels")

    @cached_property
    def confidence(self) -> Floats:
        return self._rows.column("confidence")

    @cached_property
    def outlier(self) -> Bools:
        return self._rows.column("outlier")

    def added_columns(self) -> pl.DataFrame:
        """The columns that follow the user's own. They are in memory, unlike the arrays."""
        return self._rows.added_columns(self.model.names)

    def write_labels(
        self, target: str | Path, database_table: str | None = None, overwrite: bool = False
    ) -> None:
        """Write the rows with their groups, block by block."""
        self._rows.write(self.model.names, target, database_table, overwrite)


def _spread(mask: Bools, placed: Assignment, numbers: Ints) -> Assignment:
    return placed._replace(labels=numbers[placed.labels]).spread(mask)


def _field(mask: Bools, placed: Assignment, numbers: Ints, field: str) -> Any:
    return getattr(_spread(mask, placed, numbers), field)


def _weights(block: Typed, mask: Bools, column: str) -> Any:
    return np.where(mask, weights_of(block.frame, column), 0.0)  # type: ignore[arg-type]


def _added(block: Typed, mask: Bools, placed: Assignment, how: _Writing) -> pl.DataFrame:
    labels, confidence, _, outlier = _spread(mask, placed, how.numbers)
    added = added_columns(labels, how.names, confidence, outlier)
    return added if how.more is None else added.hstack(how.more(block.frame, labels))


def _part(
    piece: Piece, block: Typed, mask: Bools, placed: Assignment, at: int, how: _Writing
) -> Path | bytes:
    """A worker that cannot see the folder sends its part instead."""
    cells = conformed(piece.read().frame, how.outline.original.schema)
    if len(cells) != len(mask):
        raise CoveyError(f"{how.outline.name} has changed since it was read. Run again.")
    rows = replace(how.outline, data=block.frame, original=cells)
    added, content = _added(block, mask, placed, how), io.BytesIO()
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
