"""Cut a source into chunks that can each be read alone, in any process and more than once."""

import io
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import IO, Any, NamedTuple

import polars as pl

from covey.errors import CoveyError
from covey.io import limits
from covey.io.read import is_download, partitioned_files, read_cells
from covey.io.sources import columnar
from covey.io.sources.compression import opener_of, unpacking
from covey.io.sources.connection import is_url
from covey.io.sources.csv_rows import Dialect, ends_in_quotes
from covey.io.sources.database import read_batches, sqlite_url
from covey.io.sources.delimited import encoding_decision, find_dialect
from covey.io.sources.files import SQLITE, damage_reported, read_bytes
from covey.io.sources.frames import read_object
from covey.io.sources.paths import Partition, with_partition
from covey.io.sources.records import LOOKS_LIKE_JSON
from covey.table.read_options import ReadOptions
from covey.table.table import Cells, Decision

_HEAD_BYTES = 160_000
"""More than the part of a text from which its dialect and header are found."""
_BYTES_PER_OBJECT = 32
# Columnar chunks are larger: they take less memory to read, and each decodes whole row groups.
_COLUMNAR_FACTOR = 2
_UTF_16 = re.compile(rb"\xfe\xff|\xff\xfe(?!\0\0)")
_COLUMNAR = (b"PAR1\x15", b"ARROW1\0")


@dataclass(frozen=True)
class Chunk(ABC):
    """Consecutive rows of a source."""

    partition: Partition = field(default=(), kw_only=True)

    def read(self) -> Cells:
        """Read the chunk's cells. Row numbers count from the start of the chunk."""
        return with_partition(self._read(), self.partition)

    @abstractmethod
    def _read(self) -> Cells: ...


@dataclass(frozen=True)
class InMemoryChunk(Chunk):
    """Rows in memory, from a source that cannot be read again by position."""

    cells: Cells

    def _read(self) -> Cells:
        return replace(self.cells, notes=list(self.cells.notes), caveats=list(self.cells.caveats))


@dataclass(frozen=True)
class ObjectChunk(Chunk):
    """A partition of a Dask array or frame."""

    rows: Any

    def _read(self) -> Cells:
        return read_object(self.rows)


@dataclass(frozen=True)
class ColumnarChunk(Chunk):
    """A run of rows in a Parquet or Arrow file."""

    path: Path
    magic: bytes
    start: int
    count: int

    def _read(self) -> Cells:
        with damage_reported(self.path.name):
            cells = columnar.read_rows(self.path, self.magic, self.start, self.count)
        return replace(cells, name=self.path.name, paths=(self.path,))


class _Span(NamedTuple):
    start: int
    stop: int


class _Head(NamedTuple):
    """The first lines of a text, and what reading them alone gives."""

    text: bytes | _Span
    rows: int
    lines: int
    messages: frozenset[str]


@dataclass(frozen=True)
class TextChunk(Chunk):
    """Whole rows of a text file, as bytes or as a byte range.

    A later chunk is parsed after the file's head, whose rows are then dropped. So it gets the same
    dialect and header as if the file were read at once.
    """

    path: Path | None
    name: str
    options: ReadOptions
    text: bytes | _Span
    head: _Head | None = None
    """The head of the file; None for the first chunk, which holds it."""
    decisions: tuple[Decision, ...] = ()
    """Those made in cutting the file."""

    def _read(self) -> Cells:
        head = self.head
        text = self._bytes(self.text) if head is None else self._bytes(head.text, self.text)
        cells = read_bytes(text, self.name, self.options)
        cells.paths = () if self.path is None else (self.path,)
        cells.decisions[:0] = self.decisions
        if head is not None:
            cells.frame = cells.frame[head.rows :]
            cells.notes = [note for note in cells.notes if note not in head.messages]
            cells.caveats = [caveat for caveat in cells.caveats if caveat not in head.messages]
            if cells.row_numbers is not None:
                cells.row_numbers = cells.row_numbers[head.rows :] - head.lines
        return cells

    def _bytes(self, *texts: bytes | _Span) -> bytes:
        return b"".join(text if isinstance(text, bytes) else self._span(text) for text in texts)

    def _span(self, span: _Span) -> bytes:
        assert self.path is not None
        with damage_reported(self.name), self.path.open("rb") as file:
            file.seek(span.start)
            return file.read(span.stop - span.start)


def cut(source: Any, options: ReadOptions, size: int) -> Iterator[Chunk]:
    """Chunks of about `size` bytes, in order. A format that cannot be cut is read whole first."""
    if is_url(source) and not is_download(source):
        yield from map(InMemoryChunk, read_batches(source, options, size // _BYTES_PER_OBJECT))
    elif isinstance(source, str) and source == "-":
        with damage_reported(name := "standard input"):
            yield from _cut_stream(sys.stdin.buffer, None, name, options, size)
    elif paths := partitioned_files(source):
        for path, partition in paths.items():
            chunks = _cut_file(path, options, size)
            yield from (replace(chunk, partition=partition) for chunk in chunks)
    else:
        yield from _slices(read_cells(source, options), size)


def unpacked_size(path: Path) -> int:
    """About how many bytes a file's cells take, as text or as numbers."""
    with damage_reported(path.name), path.open("rb") as file:
        start = file.read(16)
        is_columnar = start.startswith(_COLUMNAR)
        if is_columnar and (scanned := columnar.scanned_schema(path, start[:4])):
            return scanned[0] * _row_bytes(scanned[1])
    is_compressed = is_columnar or opener_of(start) or start.startswith(b"PK\3\4")
    return path.stat().st_size * (5 if is_compressed else 1)


def _cut_file(path: Path, options: ReadOptions, size: int) -> Iterator[Chunk]:
    with damage_reported(path.name), path.open("rb") as file:
        start = file.peek(16)[:16]
        is_file, whole = path.is_file(), path.resolve()
        if is_file and start == SQLITE:
            yield from cut(sqlite_url(path), options, size)
        elif is_file and start.startswith(_COLUMNAR):
            yield from _cut_columnar(whole, start[:4], size)
        else:
            yield from _cut_stream(file, whole, path.name, options, size)


def _cut_columnar(path: Path, magic: bytes, size: int) -> Iterator[Chunk]:
    if scanned := columnar.scanned_schema(path, magic):
        rows, schema = scanned
        step = -(-rows // (rows * _row_bytes(schema) // (_COLUMNAR_FACTOR * size) + 1)) or 1
        yield from (ColumnarChunk(path, magic, at, step) for at in range(0, rows, step))
    else:
        for cells in columnar.read_batches(path, magic):
            yield from _slices(replace(cells, name=path.name, paths=(path,)), size)


def _cut_stream(
    file: Any, path: Path | None, name: str, options: ReadOptions, size: int
) -> Iterator[Chunk]:
    """Cut text: into byte ranges if it is a plain file, and otherwise into bytes in memory."""
    stream = file
    if opener := opener_of(file.peek(16)):
        stream = unpacking(opener, file, path.stat().st_size if path else 0)
    decisions: tuple[Decision, ...] = ()
    if _UTF_16.match(stream.peek(4)):
        decisions = () if options.encoding else (encoding_decision("utf-16"),)
        stream, options = _Transcoded(stream, "utf-16", "utf-8"), replace(options, encoding=None)
    in_place = stream is file and path is not None and path.is_file()
    start = stream.read(min(size, _HEAD_BYTES))
    is_lines = bool(re.search(r"(?i)\.(?:jsonl|ndjson)\b", name))
    if b"\0" in start or (LOOKS_LIKE_JSON.match(start) and not is_lines):
        cells = read_bytes(start + stream.read(), name, options)
        cells.decisions[:0] = decisions
        yield from _slices(replace(cells, paths=(path,) if path else ()), size)
        return
    if start.count(b"\r") > start.count(b"\n") + 1 and not isinstance(stream, _Transcoded):
        stream = _Transcoded(stream, "latin-1", "latin-1")
    dialect = None if is_lines else _dialect(start, options)
    start = _to_row_end(start, stream, dialect)
    text, at, head = start + _to_row_end(stream.read(size), stream, dialect), 0, None
    while text or not at:
        if at and head is None:
            head = _read_head(start, _Span(0, len(start)) if in_place else start, name, options)
        rows = _Span(at, at + len(text)) if in_place else text
        yield TextChunk(path, name, options, rows, head, decisions)
        at += len(text) or 1
        text = _to_row_end(stream.read(size), stream, dialect)


class _Transcoded:
    """A transcoded stream in which CR, LF and CRLF each end a line."""

    def __init__(self, stream: IO[bytes], own: str, wanted: str) -> None:
        self._text, self._wanted = io.TextIOWrapper(stream, own, newline=""), wanted

    def read(self, size: int = -1) -> bytes:
        return self._text.read(size).encode(self._wanted)

    def readline(self) -> bytes:
        return self._text.readline().encode(self._wanted)


def _dialect(start: bytes, options: ReadOptions) -> Dialect:
    with suppress(CoveyError):  # Reading the first chunk will name the fault, and the file.
        return find_dialect(start.decode("utf-8-sig", "replace"), options.delimiter)
    return Dialect(",")


def _read_head(text: bytes, reference: bytes | _Span, name: str, options: ReadOptions) -> _Head:
    cells = read_bytes(text, name, options)
    lines = 0 if cells.row_numbers is None else int(cells.row_numbers[-1])
    return _Head(reference, len(cells.frame), lines, frozenset([*cells.notes, *cells.caveats]))


def _to_row_end(text: bytes, stream: IO[bytes], dialect: Dialect | None) -> bytes:
    """Extend `text` from the stream to the next line break that is outside quotes."""

    def is_open(lines: bytes, was_open: bool) -> bool:
        tail = lines[-limits.MAX_CELL_CHARACTERS :].decode("utf-8-sig", "replace")
        return dialect is not None and ends_in_quotes(tail, dialect, was_open)

    lines, extra = [text + stream.readline()], 0
    # A quote that stays open for longer than any cell is a stray one.
    while extra < limits.MAX_CELL_CHARACTERS and lines[-1] and is_open(lines[-1], extra > 0):
        lines.append(stream.readline())
        extra += len(lines[-1])
    return b"".join(lines)


def _slices(cells: Cells, size: int) -> Iterator[Chunk]:
    """Cut cells that are already in memory."""
    step = max(size // _row_bytes(cells.frame.schema), 1)
    for at in range(0, len(cells.frame), step):
        numbers = cells.row_numbers
        if numbers is not None:
            numbers = numbers[at : at + step] - (numbers[at - 1] if at else 0)
        yield InMemoryChunk(replace(cells, frame=cells.frame[at : at + step], row_numbers=numbers))


def _row_bytes(schema: pl.Schema) -> int:
    """Estimate the memory that one row takes."""
    return sum(8 if dtype.is_numeric() else 48 for dtype in schema.values()) or 1
