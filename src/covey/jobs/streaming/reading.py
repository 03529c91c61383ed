"""Read and type a table block by block.

Numbers are typed at once, by the formats of the first piece, so text is parsed a single time. The
formats are then decided again from rows of every piece, and only a change makes a second reading.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial, reduce
from itertools import groupby
from operator import add
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from covey.arrays import Ints
from covey.engines.pool import Each, Kept, Pool
from covey.errors import CoveyError
from covey.jobs.streaming.frames import Typed
from covey.table.cells import Cells
from covey.table.deciding.columns import MAX_LEVELS, decide_formats
from covey.table.formats import CellFormat, apply_format
from covey.table.losses import Losses, find_losses, report_losses
from covey.table.options import ReadOptions
from covey.table.pieces import Piece, TextPiece
from covey.table.read import type_cells
from covey.table.sources.files import common_schema, stacked
from covey.table.table import Table

Formats = dict[str, CellFormat]
_FORMAT_ROWS = 20_000
_MOST_REMARKS = 10
_ROW = re.compile(r"\brows? \d")


def survey_size(width: int) -> int:
    """How many rows stand in for a table. One that has no more is looked at whole."""
    return min(max(2_000_000 // width, 5_000), 50_000)


class Counted:
    """Rows in blocks, with `counts` of them in each."""

    counts: Ints

    @property
    def height(self) -> int:
        return int(self.counts.sum())

    @property
    def starts(self) -> Each[int]:
        """How many of the rows come before each block."""
        return Each((np.cumsum(self.counts) - self.counts).tolist())


@dataclass(frozen=True)
class StreamedTable(Counted):
    """A table whose typed blocks a pool keeps. None of them is empty."""

    pool: Pool
    pieces: Kept[Piece]
    blocks: Kept[Typed]
    counts: Ints
    survey: Table
    """Some of the rows, with all that is known of the whole: formats, notes, caveats."""

    @property
    def is_small(self) -> bool:
        """Whether the survey holds every row."""
        return self.height <= survey_size(self.survey.data.width)

    def take(self, positions: Ints) -> pl.DataFrame:
        """The typed rows at these rising positions."""
        own = by_block(positions, self.counts).items
        holding = [at for at, rows in enumerate(own) if len(rows)] or [0]
        parts = self.pool.map(_take, self.blocks.only(holding), Each([own[at] for at in holding]))
        return pl.concat(list(parts), how="vertical_relaxed", rechunk=True)


def by_block(numbers: Ints, counts: Ints) -> Each[Ints]:
    """Rising numbers among all rows, as numbers within blocks of these sizes."""
    stops = np.cumsum(counts)
    parts = np.split(numbers, np.searchsorted(numbers, stops[:-1]))
    return Each([part - start for part, start in zip(parts, stops - counts, strict=True)])


def conformed(frame: pl.DataFrame, schema: pl.Schema) -> pl.DataFrame:
    """With the columns and types of the whole table. A column that a file lacks is blank."""
    if frame.schema == schema:
        return frame
    blank = pl.Series([None]).new_from_index(0, len(frame))
    columns = (frame.get_column(name, default=blank.alias(name)) for name in schema)
    return pl.DataFrame([column.cast(schema[column.name]) for column in columns])


class _Seen(NamedTuple):
    """What the first reading of a piece shows."""

    rows: int
    sample: Cells
    schema: pl.Schema
    """Of the columns that have a value."""
    typed: pl.Schema
    rare: dict[str, pl.Series]
    """Cells that a sample might miss, though they bear on their column's format."""
    losses: Losses
    lines: int
    lead: int


def read_streamed(
    pool: Pool,
    pieces: Kept[Piece],
    options: ReadOptions,
    saved: Formats | None = None,
    verbatim: Callable[[Table], list[str]] | None = None,
) -> StreamedTable:
    """Type every piece. Columns named in `saved` are read as it says.

    `verbatim` chooses, from the survey, columns that the blocks are to hold as written.
    """
    saved = saved or {}
    guesses = (pool.map(_guess, pieces.only([at]), options, saved) for at in range(len(pieces)))
    guess = next((each for (each,) in guesses if each is not None), None)
    if guess is None:
        raise CoveyError("There are no rows in the table. Give a table that has some.")
    quota = -(-_FORMAT_ROWS // len(pieces))
    blocks, seen = pool.keep("Reading the table", _read, pieces, guess, quota)
    filled = [at for at, each in enumerate(seen) if each.rows]
    pieces, blocks, seen = pieces.only(filled), blocks.only(filled), [seen[at] for at in filled]
    counts = np.array([each.rows for each in seen])
    is_small = counts.sum() <= survey_size(len(guess))

    samples = [each.sample for each in seen]
    cells = _joined(list(pool.map(_cells, pieces)) if is_small else samples, seen)
    survey = type_cells(cells if is_small else _with_rare(cells, seen), options, saved)
    as_written = dict.fromkeys(verbatim(survey) if verbatim else (), CellFormat("verbatim"))
    formats = survey.formats | as_written
    if any(_is_number(format) and formats[name] != format for name, format in guess.items()):
        del blocks
        guess = formats
        blocks, seen = pool.keep("Reading again, with other formats", _read, pieces, guess, 1)

    losses = [each.losses for each in seen]
    rest = {name: f for name, f in formats.items() if not _is_number(guess.get(name))}
    numbers = common_schema([each.typed for each in seen])
    schema = pl.Schema({n: t if n in rest else numbers[n] for n, t in survey.data.schema.items()})
    if rest or any(each.typed != schema for each in seen):
        raw = survey.original.schema
        blocks, later = pool.keep("Typing the cells", _finish, blocks, rest, raw, schema)
        losses = list(map(Losses.merge, losses, later))
    report_losses(survey, None if is_small else _all_losses(losses, seen, survey))
    return StreamedTable(pool, pieces, blocks, counts, survey)


def _is_number(format: CellFormat | None) -> bool:
    return format is not None and format.type in ("number", "integer")


def _guess(piece: Piece, options: ReadOptions, saved: Formats) -> Formats | None:
    cells = piece.read()
    if cells.frame.is_empty():
        return None
    return {name: each.format for name, each in decide_formats(cells, options, saved).items()}


def _cells(piece: Piece) -> Cells:
    return piece.read()


def _read(piece: Piece, formats: Formats, quota: int) -> tuple[Typed, _Seen]:
    cells = piece.read()
    frame = cells.frame
    numbers = {name: formats[name] for name in frame.columns if _is_number(formats.get(name))}
    typed, losses = _typed(frame, numbers)
    rare = {name: pl.Series(strays.cells) for name, strays in losses.strays.items()}
    for column in frame:
        is_word = column.dtype == pl.String and column.name not in numbers
        if is_word and column.head(2 * MAX_LEVELS).n_unique() <= MAX_LEVELS:
            words = column.drop_nulls().unique().sort().head(MAX_LEVELS + 1)
            rare[column.name] = _detached(words.to_frame()).to_series()
    some = np.sort(np.random.default_rng(0).choice(len(frame), min(quota, len(frame)), False))
    sample = _detached(frame[some])
    schema = pl.Schema({column.name: column.dtype for column in frame if column.count()})
    lines = len(frame) if cells.row_numbers is None else int(cells.row_numbers.max(initial=0))
    lead = piece.lead.lines if isinstance(piece, TextPiece) and piece.lead else 0
    sampled = replace(cells, frame=sample, row_numbers=None)
    return Typed(typed), _Seen(len(frame), sampled, schema, typed.schema, rare, losses, lines, lead)


def _finish(
    block: Typed, formats: Formats, raw: pl.Schema, schema: pl.Schema
) -> tuple[Typed, Losses]:
    """Type the columns that are no numbers, whose formats depend on all of their values."""
    waiting = pl.Schema({name: raw[name] if name in formats else schema[name] for name in schema})
    typed, losses = _typed(conformed(block.frame, waiting), formats)
    return Typed(typed), losses


def _typed(frame: pl.DataFrame, formats: Formats) -> tuple[pl.DataFrame, Losses]:
    typed = pl.DataFrame(
        [apply_format(c, formats[c.name]) if c.name in formats else c for c in frame]
    )
    return typed, find_losses(frame, typed, formats)


def _take(block: Typed, rows: Ints) -> pl.DataFrame:
    return _detached(block.frame[rows])


def _detached(rows: pl.DataFrame) -> pl.DataFrame:
    """A few texts would otherwise keep the buffers of their whole block alive."""
    names = [name for name, dtype in rows.schema.items() if dtype == pl.String]
    return (
        rows.with_columns(pl.Series(n, rows[n].to_list(), pl.String) for n in names)
        if names
        else rows
    )


def _joined(parts: list[Cells], seen: list[_Seen]) -> Cells:
    """The cells of all pieces as those of one table."""
    files, sizes = [], []
    for _, group in groupby(zip(parts, seen, strict=True), lambda pair: pair[0].paths):
        own, facts = (list(each) for each in zip(*group, strict=True))
        files.append(_one_file(own, facts))
        sizes.append(sum(each.rows for each in facts))
    return files[0] if len(files) == 1 else stacked(files, sizes)


def _one_file(parts: list[Cells], seen: list[_Seen]) -> Cells:
    types = common_schema([each.schema for each in seen])
    blank = {name: dtype for part in parts for name, dtype in part.frame.schema.items()}
    schema = pl.Schema({name: types.get(name, dtype) for name, dtype in blank.items()})
    whole = replace(parts[0], frame=pl.concat(conformed(part.frame, schema) for part in parts))
    before = np.cumsum([0, *(each.lines for each in seen)])
    numbers = [
        p.row_numbers + before[at] for at, p in enumerate(parts) if p.row_numbers is not None
    ]
    whole.row_numbers = np.concatenate(numbers) if len(numbers) == len(parts) else None
    offsets = [int(lines) - each.lead for lines, each in zip(before, seen, strict=False)]
    whole.notes = _remarks([part.notes for part in parts], offsets)
    whole.caveats = _remarks([part.caveats for part in parts], offsets)
    return whole


def _remarks(said: list[list[str]], offsets: list[int]) -> list[str]:
    """A later piece knows only its own row numbers."""
    found = (
        f"{remark} (Add {offset:,} to these row numbers.)" if _ROW.search(remark) else remark
        for remarks, offset in zip(said[1:], offsets[1:], strict=True)
        for remark in remarks
        if remark not in said[0]
    )
    later = list(dict.fromkeys(found))
    if len(later) > _MOST_REMARKS:
        later[_MOST_REMARKS:] = [f"{len(later) - _MOST_REMARKS:,} more remarks like these follow."]
    return [*said[0], *later]


def _with_rare(cells: Cells, seen: list[_Seen]) -> Cells:
    """The sample, and below it every word that it missed, so that one odd word counts as it would
    in the whole table. Cells that are no numbers count only where the sample has nothing else.
    """
    frame, found = cells.frame, defaultdict(list)
    for each in seen:
        for name, values in each.rare.items():
            if name not in each.losses.strays or not frame[name].count():
                found[name].append(values)
    missed: dict[str, Any] = {}
    for name, parts in found.items():
        if frame[name].dtype == pl.String:
            words = pl.concat(parts).unique().sort().alias(name)
            words = words.filter(~words.is_in(frame[name].drop_nulls().implode()))
            missed[name] = words.head(MAX_LEVELS + 1)
    if not (count := max(map(len, missed.values()), default=0)):
        return cells
    rows = frame[np.arange(count) % len(frame)]
    rows = rows.with_columns(pl.concat([w, rows[name][len(w) :]]) for name, w in missed.items())
    return replace(cells, frame=pl.concat([frame, rows]))


def _all_losses(losses: list[Losses], seen: list[_Seen], survey: Table) -> Losses:
    """Renumbered as the source numbers its rows. Lines that are no rows precede a piece's rows."""
    one_file = len(survey.paths) <= 1
    stops = np.cumsum([each.lines if one_file else each.rows for each in seen])
    moved = (
        each.numbered(partial(add, int(stop) - facts.rows + 1))
        for each, facts, stop in zip(losses, seen, stops, strict=True)
    )
    return reduce(Losses.merge, moved)
