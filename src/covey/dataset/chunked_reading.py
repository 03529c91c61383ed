"""Read and type a table chunk by chunk.

Numbers are typed at once, by the formats of the first chunk, so text is parsed a single time. The
formats are then decided again from rows of every chunk, and only a change makes a second reading.
"""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from itertools import groupby
from operator import add
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from covey.dataset.base import TypedChunk
from covey.dataset.chunked import ChunkedDataset, conformed, detached
from covey.engines.executor import Distributed, Executor
from covey.errors import CoveyError
from covey.io.chunks import Chunk, TextChunk
from covey.io.read import as_written, type_cells, with_saved_keys
from covey.io.sources.files import common_schema, stacked
from covey.table.cell_format import CellFormat
from covey.table.infer_formats import MAX_LEVELS, infer_column_formats
from covey.table.parse import apply_format
from covey.table.parse_failures import ParseReport, find_parse_failures, report_parse_failures
from covey.table.read_options import ReadOptions
from covey.table.table import Cells, Pivot, Table

Formats = dict[str, CellFormat]
_FORMAT_ROWS = 20_000
_MOST_REMARKS = 10
_ROW = re.compile(r"\brows? \d")


def sample_size(width: int) -> int:
    """How many rows stand in for a table. One that has no more is looked at whole."""
    return min(max(2_000_000 // width, 5_000), 50_000)


class _Seen(NamedTuple):
    """What the first reading of a chunk shows."""

    rows: int
    sample: Cells
    schema: pl.Schema
    """Of the columns that have a value."""
    typed: pl.Schema
    rare: dict[str, pl.Series]
    """Cells that a sample might miss, though they bear on their column's format."""
    losses: ParseReport
    lines: int
    head: int


def read_chunked(
    executor: Executor,
    sources: Distributed[Chunk],
    options: ReadOptions,
    saved: Formats | None = None,
    pivot: Pivot | None = None,
    verbatim: Callable[[Table], list[str]] | None = None,
) -> ChunkedDataset:
    """Type every chunk. Columns named in `saved` are read as it says.

    `verbatim` chooses, from the schema sample, columns that the chunks are to hold as written.
    """
    saved = saved or {}
    guesses = (
        executor.map(_guess, sources.only([at]), options, saved, pivot)
        for at in range(len(sources))
    )
    guess = next((each for (each,) in guesses if each is not None), None)
    if guess is None:
        raise CoveyError("There are no rows in the table. Give a table that has some.")
    options = with_saved_keys(options, pivot, list(guess))
    quota = -(-_FORMAT_ROWS // len(sources))
    chunks, seen = executor.keep("Reading the table", _read, sources, guess, quota)
    filled = [at for at, each in enumerate(seen) if each.rows]
    sources, chunks, seen = sources.only(filled), chunks.only(filled), [seen[at] for at in filled]
    counts = np.array([each.rows for each in seen])
    holds_all_rows = counts.sum() <= sample_size(len(guess))

    samples = [each.sample for each in seen]
    cells = _joined(list(executor.map(_cells, sources)) if holds_all_rows else samples, seen)
    schema_sample = type_cells(cells if holds_all_rows else _with_rare(cells, seen), options, saved)
    if verbatim is not None:
        schema_sample = as_written(schema_sample, verbatim(schema_sample))
    formats = schema_sample.formats
    if any(_is_number(format) and formats[name] != format for name, format in guess.items()):
        del chunks
        guess = formats
        chunks, seen = executor.keep("Reading again, with other formats", _read, sources, guess, 1)

    losses = [each.losses for each in seen]
    rest = {name: f for name, f in formats.items() if not _is_number(guess.get(name))}
    numbers = common_schema([each.typed for each in seen])
    schema = pl.Schema(
        {n: t if n in rest else numbers[n] for n, t in schema_sample.data.schema.items()}
    )
    if rest or any(each.typed != schema for each in seen):
        raw = schema_sample.original.schema
        chunks, later = executor.keep("Typing the cells", _finish, chunks, rest, raw, schema)
        losses = list(map(ParseReport.merge, losses, later))
    report_parse_failures(
        schema_sample, None if holds_all_rows else _all_losses(losses, seen, schema_sample)
    )
    return ChunkedDataset(
        executor, chunks, counts, schema_sample, bool(holds_all_rows), executor.name, sources
    )


def _is_number(format: CellFormat | None) -> bool:
    return format is not None and format.type in ("number", "integer")


def _guess(
    source: Chunk, options: ReadOptions, saved: Formats, pivot: Pivot | None
) -> Formats | None:
    cells = source.read()
    if cells.frame.is_empty():
        return None
    options = with_saved_keys(options, pivot, cells.frame.columns)
    return {name: each.format for name, each in infer_column_formats(cells, options, saved).items()}


def _cells(source: Chunk) -> Cells:
    return source.read()


def _read(source: Chunk, formats: Formats, quota: int) -> tuple[TypedChunk, _Seen]:
    cells = source.read()
    frame = cells.frame
    numbers = {name: formats[name] for name in frame.columns if _is_number(formats.get(name))}
    typed, losses = _typed(frame, numbers)
    rare = {name: pl.Series(failures.cells) for name, failures in losses.failures.items()}
    for column in frame:
        is_word = column.dtype == pl.String and column.name not in numbers
        if is_word and column.head(2 * MAX_LEVELS).n_unique() <= MAX_LEVELS:
            words = column.drop_nulls().unique().sort().head(MAX_LEVELS + 1)
            rare[column.name] = detached(words.to_frame()).to_series()
    some = np.sort(np.random.default_rng(0).choice(len(frame), min(quota, len(frame)), False))
    sample = detached(frame[some])
    schema = pl.Schema({column.name: column.dtype for column in frame if column.count()})
    lines = len(frame) if cells.row_numbers is None else int(cells.row_numbers.max(initial=0))
    head = source.head.lines if isinstance(source, TextChunk) and source.head else 0
    sampled = replace(cells, frame=sample, row_numbers=None)
    return TypedChunk(typed), _Seen(
        len(frame), sampled, schema, typed.schema, rare, losses, lines, head
    )


def _finish(
    chunk: TypedChunk, formats: Formats, raw: pl.Schema, schema: pl.Schema
) -> tuple[TypedChunk, ParseReport]:
    """Type the columns that are no numbers, whose formats depend on all of their values."""
    waiting = pl.Schema({name: raw[name] if name in formats else schema[name] for name in schema})
    typed, losses = _typed(conformed(chunk.frame, waiting), formats)
    return TypedChunk(typed), losses


def _typed(frame: pl.DataFrame, formats: Formats) -> tuple[pl.DataFrame, ParseReport]:
    typed = pl.DataFrame(
        [apply_format(c, formats[c.name]) if c.name in formats else c for c in frame]
    )
    return typed, find_parse_failures(frame, typed, formats)


def _joined(parts: list[Cells], seen: list[_Seen]) -> Cells:
    """The cells of all chunks as those of one table."""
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
    offsets = [int(lines) - each.head for lines, each in zip(before, seen, strict=False)]
    whole.notes = _remarks([part.notes for part in parts], offsets)
    whole.caveats = _remarks([part.caveats for part in parts], offsets)
    whole.decisions = list(dict.fromkeys(each for part in parts for each in part.decisions))
    whole.dash_is_zero = any(part.dash_is_zero for part in parts)
    return whole


def _remarks(said: list[list[str]], offsets: list[int]) -> list[str]:
    """All chunks' remarks. A later chunk's row numbers count from its start, which is said."""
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
            if name not in each.losses.failures or not frame[name].count():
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


def _all_losses(losses: list[ParseReport], seen: list[_Seen], schema_sample: Table) -> ParseReport:
    """All chunks' parse failures, under the source's own row numbers."""
    one_file = len(schema_sample.paths) <= 1
    stops = np.cumsum([each.lines if one_file else each.rows for each in seen])
    moved = (
        each.numbered(partial(add, int(stop) - facts.rows + 1))
        for each, facts, stop in zip(losses, seen, stops, strict=True)
    )
    return reduce(ParseReport.merge, moved)
