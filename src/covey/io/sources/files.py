"""Files: unpack them, and choose a reader by what they hold."""

import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tokenize import TokenError
from typing import Any

import numpy as np
import polars as pl

from covey.errors import CoveyError
from covey.io import limits
from covey.io.sources.columnar import ARROW_STREAM, PARQUET, read_columnar
from covey.io.sources.compression import opener_of, unpacking
from covey.io.sources.database import read_database, sqlite_url
from covey.io.sources.delimited import as_utf8, read_delimited
from covey.io.sources.frames import read_object
from covey.io.sources.paths import TABLE_FILE, find_files, with_partition
from covey.io.sources.records import LOOKS_LIKE_JSON, read_json
from covey.io.sources.spss_stata import read_spss_stata
from covey.io.sources.workbook import read_workbook
from covey.table.messages import all_quoted, counted, first_line, listed, quoted
from covey.table.read_options import ReadOptions
from covey.table.table import Cells

SQLITE = b"SQLite format 3\0"
_DEFLATE_64 = 9
"""How Windows packs large files, and zipfile cannot unpack them."""
_COMPRESSION_ERRORS = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_DAMAGE = (*_COMPRESSION_ERRORS, OSError, UnicodeError, RuntimeError, pl.exceptions.PolarsError)


def read_files(patterns: Sequence[str | Path], options: ReadOptions) -> Cells:
    """Read files, folders and globs as one table."""
    parts = [
        with_partition(_read_file(path, options), partition)
        for path, partition in find_files(patterns).items()
    ]
    return parts[0] if len(parts) == 1 else stacked(parts, [len(part.frame) for part in parts])


@contextmanager
def damage_reported(name: str | None = None) -> Iterator[None]:
    """Turn what libraries raise on a broken file into one message."""
    prefix = f"{name}: " if name else ""
    try:
        yield
    except (FileNotFoundError, PermissionError) as error:
        raise CoveyError(
            f"{prefix}The file cannot be opened ({first_line(error)}). Check that it is there and "
            "readable; on a cluster, at the same path for every worker."
        ) from error
    except (*_DAMAGE, pl.exceptions.PanicException) as error:
        why = "" if isinstance(error, pl.exceptions.PanicException) else f" ({first_line(error)})"
        raise CoveyError(
            f"{prefix}The file is damaged or cut off{why}. Export or download it again."
        ) from error


def read_bytes(data: bytes, name: str, options: ReadOptions) -> Cells:
    """Read the contents of a file. Its name is only a hint, for many are misnamed."""
    try:
        cells = _read_unpacked(data, name, options)
    except CoveyError as error:
        raise CoveyError(f"{name}: {error}") from error.__cause__
    cells.name = name
    return cells


def _read_file(path: Path, options: ReadOptions) -> Cells:
    try:
        with path.open("rb", buffering=0) as file:
            # A pipe can be read only once, and a database is better opened than loaded.
            is_database = path.is_file() and file.read(16) == SQLITE
            if file.seekable():
                file.seek(0)
            data = b"" if is_database else file.readall()
    except OSError as error:
        raise CoveyError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    if is_database:
        return read_database(sqlite_url(path), options)
    cells = read_bytes(data, path.name, options)
    cells.paths = (path.resolve(),)
    return cells


def _read_unpacked(data: bytes, name: str, options: ReadOptions) -> Cells:
    notes: list[str] = []
    with damage_reported():
        data, name = _decompressed(data, name)
        if data.startswith(b"PK\3\4"):
            member, name, notes = _from_zip(data, name)
            data, name = _decompressed(member, name, len(data))
        cells = _read_by_contents(data, PurePosixPath(name).suffix.lower(), options)
    cells.notes[:0] = notes
    return cells


def _decompressed(data: bytes, name: str, size: int = 0) -> tuple[bytes, str]:
    """The decompressed data and its name. `size` is that of the enclosing archive, if any."""
    if opener := opener_of(data):
        data = unpacking(opener, io.BytesIO(data), size or len(data)).read()
        name = re.sub(r"(?i)\.(?:gz|bz2|xz)$", "", name)
    return data, name


def _from_zip(data: bytes, name: str) -> tuple[bytes, str, list[str]]:
    """The largest table in an archive; the others are most often its documentation."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if {"[Content_Types].xml", "content.xml", "xl/workbook.xml"} & set(archive.namelist()):
            return data, name, []
        tables = [m for m in archive.infolist() if TABLE_FILE.fullmatch(Path(m.filename).name)]
        if not tables:
            raise CoveyError("The archive holds no table. Unpack it, and give one of its files.")
        largest = max(tables, key=lambda member: member.file_size)
        limits.check_unpacked(largest.file_size, len(data))
        others = all_quoted(member.filename for member in tables if member is not largest)
        note = f"Read {quoted(largest.filename)} from the archive, and not {others}."
        if largest.header_offset < 0:
            raise zipfile.BadZipFile("its start is missing")
        if largest.flag_bits & 1:
            raise CoveyError("The archive has a password. Unpack it, and give one of its files.")
        if largest.compress_type == _DEFLATE_64:
            raise CoveyError("It is packed in a way that Covey cannot undo. Unpack it first.")
        return archive.read(largest), largest.filename, [note] if others else []


def _read_by_contents(data: bytes, suffix: str, options: ReadOptions) -> Cells:
    if not data or data.isspace():
        raise CoveyError("It is empty. Give a table with a header and some rows.")
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        return read_workbook(data, options)
    if options.sheet is not None or options.query:
        kind = "--query is for databases" if options.query else "--sheet is for workbooks"
        raise CoveyError(f"{kind}, and this is not one. Leave the option out.")
    is_parquet = data.startswith(PARQUET) and b"\0" in data[:1000]
    if is_parquet or data.startswith((b"ARROW1\0", ARROW_STREAM)):
        return read_columnar(data, options)
    if data.startswith(b"\x93NUMPY"):
        return _read_npy(data)
    if data.startswith((b"$FL2", b"$FL3", b"<stata_dta>")) or suffix == ".dta":
        return read_spss_stata(data, options)
    text, decisions = as_utf8(data, options.encoding)
    if re.match(
        rb"(?i)\s*(?:<(?:!doctype|html|\?xml|table)\b|%PDF-|version https://git-lfs)", text
    ):
        raise CoveyError(
            "It is a web page, a document or a link, not a table. Download the data itself, "
            "or open it in a spreadsheet and save it as CSV."
        )
    is_json = suffix in (".json", ".jsonl", ".ndjson") or LOOKS_LIKE_JSON.match(text)
    cells = read_json(text, options) if is_json else read_delimited(text, options)
    cells.decisions[:0] = decisions
    return cells


def _read_npy(data: bytes) -> Cells:
    try:
        array = np.load(io.BytesIO(data), allow_pickle=False)
    except (ValueError, SyntaxError, TokenError) as error:
        raise CoveyError(f"It is no plain array ({first_line(error)}). Save it again.") from error
    return read_object(array)


def stacked(parts: list[Cells], heights: list[int]) -> Cells:
    """Concatenate the parts by column name. `heights` are the full row counts, for the notes."""
    first = parts[0]
    names = list(dict.fromkeys(name for part in parts for name in part.frame.columns))
    limits.check_columns(len(names))
    for part in parts:
        if 2 * len(set(part.frame.columns) & set(first.frame.columns)) < first.frame.width:
            raise CoveyError(
                f"{first.name} and {part.name} have different columns, so they are not one table. "
                "Give only files that belong together."
            )
    clashing = [
        name
        for name in names
        if len({_family(part.frame[name].dtype) for part in parts if name in part.frame}) > 1
    ]
    frames = [
        part.frame.cast({n: pl.String for n in clashing if n in part.frame}) for part in parts
    ]
    sizes = (f"{part.name} ({counted(n, 'row')})" for part, n in zip(parts, heights, strict=True))
    cells = Cells(
        pl.concat(frames, how="diagonal_relaxed"),
        f"{first.name} and {counted(len(parts) - 1, 'more file')}",
        notes=[f"Rows are counted through {listed(sizes)}."],
        paths=tuple(path for part in parts for path in part.paths),
        relations=frozenset(each for part in parts for each in part.relations),
        continental=all(part.continental for part in parts),
        decisions=list(dict.fromkeys(each for part in parts for each in part.decisions)),
        dash_is_zero=any(part.dash_is_zero for part in parts),
    )
    for part in parts:
        cells.notes += [f"{part.name}: {note}" for note in part.notes]
        cells.caveats += [f"{part.name}: {caveat}" for caveat in part.caveats]
        cells.titles |= part.titles
        cells.declared |= part.declared
        cells.missing |= {n: [*cells.missing.get(n, []), *own] for n, own in part.missing.items()}
        if lacking := [name for name in names if name not in part.frame]:
            cells.caveats.append(
                f"{part.name} lacks {all_quoted(lacking)}, left empty in its rows."
            )
    return cells


def common_schema(schemas: Iterable[Mapping[str, pl.DataType]]) -> pl.Schema:
    """For each column, a type that holds its values in every part: text, if they clash."""
    types: dict[str, set[pl.DataType]] = {}
    for schema in schemas:
        for name, dtype in schema.items():
            types.setdefault(name, set()).add(dtype)

    def common(own: set[pl.DataType]) -> Any:
        if len(set(map(_family, own))) > 1:
            return pl.String
        empties = [pl.DataFrame(schema={"": dtype}) for dtype in own]
        return pl.concat(empties, how="vertical_relaxed").dtypes[0]

    return pl.Schema({name: common(own) for name, own in types.items()})


def _family(dtype: pl.DataType) -> object:
    return "number" if dtype.is_numeric() else dtype
