"""Cut a source into pieces that can each be read alone, in any process and more than once."""

import io
import re
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO, Any, NamedTuple

import polars as pl

from covey.table import limits
from covey.table.cells import Cells
from covey.table.options import ReadOptions
from covey.table.read import read_cells, source_files
from covey.table.sources.database import is_url, read_batches
from covey.table.sources.files import SQLITE, UNPACKERS, damage_reported, read_bytes
from covey.table.sources.frames import from_polars, read_object
from covey.table.sources.records import LOOKS_LIKE_JSON

_LEAD_BYTES = 160_000
"""More than the part of a text from which its dialect and header are found."""
_BYTES_PER_OBJECT = 32
# Columns take less room to read than text, and a row group is decoded for each piece that it meets.
_COLUMNAR_SIZES = 3
_UTF_16 = re.compile(rb"\xfe\xff|\xff\xfe(?!\0\0)")
_COLUMNAR = (b"PAR1\x15", b"ARROW1\0")
_SCANS = {b"PAR1": pl.scan_parquet, b"ARRO": pl.scan_ipc}


class Piece(ABC):
    """Consecutive rows of a source."""

    @abstractmethod
    def read(self) -> Cells:
        """Its cells. Row numbers count from the start of the piece."""


@dataclass(frozen=True)
class HeldPiece(Piece):
    """Rows that had to be read to be found."""

    cells: Cells

    def read(self) -> Cells:
        return replace(self.cells, notes=list(self.cells.notes), caveats=list(self.cells.caveats))


@dataclass(frozen=True)
class ObjectPiece(Piece):
    """A partition of a Dask array or frame."""

    rows: Any

    def read(self) -> Cells:
        return read_object(self.rows)


@dataclass(frozen=True)
class ColumnarPiece(Piece):
    """A run of rows in a Parquet or Arrow file."""

    path: Path
    magic: bytes
    start: int
    count: int

    def read(self) -> Cells:
        with damage_reported(self.path.name):
            rows = _scan(self.path, self.magic).slice(self.start, self.count).collect()
        return replace(from_polars(rows), name=self.path.name, paths=(self.path,))


class _Span(NamedTuple):
    start: int
    stop: int


class _Lead(NamedTuple):
    """The first lines of a text, and what reading them alone gives."""

    text: bytes | _Span
    rows: int
    lines: int
    said: frozenset[str]


@dataclass(frozen=True)
class TextPiece(Piece):
    """Whole lines of a text. A later piece is read behind the text's first lines, which are then
    dropped, so it gets the same dialect, header and treatment as if the text were read at once.
    """

    path: Path | None
    name: str
    options: ReadOptions
    text: bytes | _Span
    lead: _Lead | None = None

    def read(self) -> Cells:
        lead = self.lead
        text = self._bytes(self.text) if lead is None else self._bytes(lead.text, self.text)
        cells = read_bytes(text, self.name, self.options)
        cells.paths = () if self.path is None else (self.path,)
        if lead is not None:
            cells.frame = cells.frame[lead.rows :]
            cells.notes = [note for note in cells.notes if note not in lead.said]
            cells.caveats = [caveat for caveat in cells.caveats if caveat not in lead.said]
            if cells.row_numbers is not None:
                cells.row_numbers = cells.row_numbers[lead.rows :] - lead.lines
        return cells

    def _bytes(self, *texts: bytes | _Span) -> bytes:
        return b"".join(text if isinstance(text, bytes) else self._span(text) for text in texts)

    def _span(self, span: _Span) -> bytes:
        assert self.path is not None
        with damage_reported(self.name), self.path.open("rb") as file:
            file.seek(span.start)
            return file.read(span.stop - span.start)


def cut(source: Any, options: ReadOptions, size: int) -> Iterator[Piece]:
    """Pieces of about `size` bytes, in order. A format that cannot be cut is read whole first."""
    if is_url(source) and not source.strip().lower().startswith(("http", "ftp", "s3:", "gs:")):
        yield from map(HeldPiece, read_batches(source, options, size // _BYTES_PER_OBJECT))
    elif isinstance(source, str) and source == "-":
        with damage_reported(name := "standard input"):
            yield from _cut_stream(sys.stdin.buffer, None, name, options, size)
    elif paths := source_files(source):
        for path in paths:
            yield from _cut_file(path, options, size)
    else:
        yield from _slices(read_cells(source, options), size)


def unpacked_size(path: Path) -> int:
    """About how many bytes a file's cells take, as text or as numbers."""
    with damage_reported(path.name), path.open("rb") as file:
        start = file.read(16)
        if start.startswith(_COLUMNAR):
            rows, row_bytes = _shape(path, start[:4])
            return rows * row_bytes
    is_packed = _unpacker(start) or start.startswith(b"PK\3\4")
    return path.stat().st_size * (5 if is_packed else 1)


def _cut_file(path: Path, options: ReadOptions, size: int) -> Iterator[Piece]:
    with damage_reported(path.name), path.open("rb") as file:
        start = file.peek(16)[:16]
        is_file, whole = path.is_file(), path.resolve()
        if is_file and start == SQLITE:
            yield from cut(f"sqlite:///{whole.as_posix()}", options, size)
        elif is_file and start.startswith(_COLUMNAR):
            rows, row_bytes = _shape(path, start[:4])
            step = -(-rows // (rows * row_bytes // (_COLUMNAR_SIZES * size) + 1)) or 1
            yield from (ColumnarPiece(whole, start[:4], at, step) for at in range(0, rows, step))
        else:
            yield from _cut_stream(file, whole, path.name, options, size)


def _cut_stream(
    file: Any, path: Path | None, name: str, options: ReadOptions, size: int
) -> Iterator[Piece]:
    """Lines of a plain file are only pointed at. Those that had to be unpacked are held."""
    stream = unpack(file) if (unpack := _unpacker(file.peek(16)[:16])) else file
    if _UTF_16.match(stream.peek(4)):
        stream, options = _Recoded(stream), replace(options, encoding=None)
    in_place = stream is file and path is not None and path.is_file()
    start = stream.read(min(size, _LEAD_BYTES))
    is_lines = bool(re.search(r"(?i)\.(?:jsonl|ndjson)\b", name))
    if b"\0" in start or (LOOKS_LIKE_JSON.match(start) and not is_lines):
        cells = read_bytes(start + stream.read(), name, options)
        yield from _slices(replace(cells, paths=(path,) if path else ()), size)
        return
    start = _to_row_end(start, stream, quoted=not is_lines)
    text, at, lead = start + _rows(stream, size, not is_lines), 0, None
    while text or not at:
        if at and lead is None:
            lead = _lead(start, _Span(0, len(start)) if in_place else start, name, options)
        yield TextPiece(path, name, options, _Span(at, at + len(text)) if in_place else text, lead)
        at += len(text) or 1
        if path is not None and unpack:
            limits.check_unpacked(at, path.stat().st_size)
        text = _rows(stream, size, not is_lines)


class _Recoded:
    """UTF-16 as UTF-8, in which a line break is one byte."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._text = io.TextIOWrapper(stream, "utf-16", newline="")

    def read(self, size: int = -1) -> bytes:
        return self._text.read(size).encode()

    def readline(self) -> bytes:
        return self._text.readline().encode()


def _lead(text: bytes, reference: bytes | _Span, name: str, options: ReadOptions) -> _Lead:
    cells = read_bytes(text, name, options)
    lines = 0 if cells.row_numbers is None else int(cells.row_numbers[-1])
    return _Lead(reference, len(cells.frame), lines, frozenset([*cells.notes, *cells.caveats]))


def _rows(stream: IO[bytes], size: int, quoted: bool) -> bytes:
    return _to_row_end(stream.read(size), stream, quoted)


def _to_row_end(text: bytes, stream: IO[bytes], quoted: bool) -> bytes:
    """Read on to a line break outside quotes. A quote that no cell could close is a stray one."""
    lines = [text, stream.readline()]
    is_open = quoted and sum(line.count(b'"') for line in lines if b'"' in line) % 2 == 1
    extra = 0
    while is_open and extra < limits.MAX_CELL_CHARACTERS and (line := stream.readline()):
        lines.append(line)
        extra += len(line)
        is_open = line.count(b'"') % 2 == 0
    return b"".join(lines)


def _slices(cells: Cells, size: int) -> Iterator[Piece]:
    step = max(size // _row_bytes(cells.frame.schema), 1)
    for at in range(0, len(cells.frame), step):
        numbers = cells.row_numbers
        if numbers is not None:
            numbers = numbers[at : at + step] - (numbers[at - 1] if at else 0)
        yield HeldPiece(replace(cells, frame=cells.frame[at : at + step], row_numbers=numbers))


def _unpacker(start: bytes) -> Any:
    return next((opener for magic, opener in UNPACKERS.items() if re.match(magic, start)), None)


def _scan(path: Path, magic: bytes) -> pl.LazyFrame:
    return _SCANS[magic](path, glob=False)  # type: ignore[operator, no-any-return]


def _shape(path: Path, magic: bytes) -> tuple[int, int]:
    """The number of rows, and the bytes of one."""
    scan = _scan(path, magic)
    return scan.select(pl.len()).collect().item(), _row_bytes(scan.collect_schema())


def _row_bytes(schema: pl.Schema) -> int:
    return sum(8 if dtype.is_numeric() else 48 for dtype in schema.values()) or 1
