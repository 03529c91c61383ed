"""Parquet and Arrow files.

Polars reads them. It fails on some valid types, such as a zone of +05:30 or a 256-bit decimal, and
files that hold those are left to PyArrow.
"""

import json
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import polars as pl

from covey.errors import CoveyError
from covey.io import limits
from covey.io.sources.arrow import from_pyarrow, without_extensions
from covey.io.sources.frames import from_polars
from covey.table.log_columns import columns_to_read
from covey.table.messages import first_line
from covey.table.read_options import ReadOptions
from covey.table.table import Cells

PARQUET, ARROW, ARROW_STREAM = b"PAR1", b"ARRO", b"\xff\xff\xff\xff"
_FAILURES = (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError)
_PLAIN = (pl.Float64, pl.Float32, pl.Int64, pl.Int32, pl.Boolean, pl.String)
_BATCH_CELLS = 1_000_000


def read_columnar(data: bytes, options: ReadOptions) -> Cells:
    """Read the whole of a file's contents."""
    magic = data[:4]
    index = _pandas_index(data, magic)
    with suppress(*_FAILURES), _PANICS.hidden():
        scan = pl.read_ipc_stream(data).lazy() if magic == ARROW_STREAM else _scan(data, magic)
        return _cells(columns_to_read(scan, options).collect(), index)
    return _cells(pl.concat(_pyarrow_frames(data, magic), how="vertical_relaxed"), index)


def scanned_schema(path: Path, magic: bytes) -> tuple[int, pl.Schema] | None:
    """A file's number of rows, and its schema. None, if it is one for `read_batches`."""
    with suppress(*_FAILURES), _PANICS.hidden():
        scan = _scan(path, magic)
        schema = scan.collect_schema()
        # Only reading shows whether Polars can, and one row costs a page of every column.
        if others := [n for n, dtype in schema.items() if dtype not in _PLAIN]:
            scan.select(pl.selectors.by_name(others)).head(1).collect()
        return scan.select(pl.len()).collect().item(), schema
    return None


def read_rows(path: Path, magic: bytes, start: int, count: int) -> Cells:
    """Read a run of rows from a file that has a `scanned_schema`."""
    index = _pandas_index(path, magic)
    with suppress(*_FAILURES), _PANICS.hidden():
        return _cells(_scan(path, magic).slice(start, count).collect(), index)
    parts, at = [], 0
    for frame in _pyarrow_frames(path, magic):
        if at + len(frame) > start:
            parts.append(frame[max(start - at, 0) : start + count - at])
        if (at := at + len(frame)) >= start + count:
            break
    return _cells(pl.concat(parts or [frame.clear()], how="vertical_relaxed"), index)


def read_batches(path: Path, magic: bytes) -> Iterator[Cells]:
    """Read any file from start to end, some rows at a time."""
    index = _pandas_index(path, magic)
    return (_cells(frame, index) for frame in _pyarrow_frames(path, magic))


def _pandas_index(source: Path | bytes, magic: bytes) -> list[Any]:
    """The columns in which pandas saved its index. Polars reads only Parquet's metadata."""
    if magic == PARQUET:
        with suppress(*_FAILURES, LookupError, TypeError, ValueError), _PANICS.hidden():
            return list(json.loads(pl.read_parquet_metadata(source)["pandas"])["index_columns"])
    return []


def _cells(frame: pl.DataFrame, index: list[Any]) -> Cells:
    limits.check_columns(frame.width)
    frame = pl.DataFrame(list(map(without_extensions, frame)))
    limits.check_cells(frame)
    cells = from_polars(frame)
    cells.declared |= {name: "identifier" for name in cells.frame.columns if name in index}
    return cells


def _scan(source: Path | bytes, magic: bytes) -> pl.LazyFrame:
    reader: Any = pl.scan_parquet if magic == PARQUET else pl.scan_ipc
    scan: pl.LazyFrame = reader(source, glob=False, hive_partitioning=False)
    limits.check_columns(len(scan.collect_schema()))
    return scan


def _pyarrow_frames(source: Path | bytes, magic: bytes) -> Iterator[pl.DataFrame]:
    try:
        import pyarrow as pa
    except ImportError:
        raise CoveyError(
            "The file is damaged or cut off, or has a type of column that only PyArrow reads. "
            "Export or download it again, or run: pip install pyarrow"
        ) from None
    try:
        with (
            pa.OSFile(str(source)) if isinstance(source, Path) else pa.BufferReader(source) as file
        ):
            schema, batches = _pyarrow_batches(file, magic)
            limits.check_columns(len(schema))
            yield from_pyarrow(next(batches, None) or schema.empty_table())
            yield from map(from_pyarrow, batches)
    except CoveyError:
        raise
    except (TypeError, NotImplementedError, pl.exceptions.PolarsError) as error:
        raise CoveyError(
            f"A column is of a type that cannot be read ({first_line(error)}). "
            "Turn it into text or numbers, or save the table as CSV."
        ) from error
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise CoveyError(
            f"The file is damaged or cut off ({first_line(error)}). Export or download it again."
        ) from error


def _pyarrow_batches(file: Any, magic: bytes) -> tuple[Any, Iterator[Any]]:
    from pyarrow import ipc, parquet

    if magic == PARQUET:
        reader = parquet.ParquetFile(file)
        rows = _BATCH_CELLS // (len(reader.schema) + 1) + 1
        return reader.schema_arrow, map(_validated, reader.iter_batches(rows))
    if magic == ARROW:
        reader = ipc.open_file(file)
        batches = map(reader.get_batch, range(reader.num_record_batches))
    else:
        batches = reader = ipc.open_stream(file)
    return reader.schema, map(_validated, batches)


def _validated(batch: Any) -> Any:
    """Validate a record batch.

    PyArrow trusts a file's offsets, and that its text is UTF-8, unless it is asked to check them.
    """
    batch.validate(full=True)
    return batch


class _Panics:
    """Keeps the messages of Rust panics off standard error.

    Rust prints a panic straight to the process's standard error, before Python sees it.
    """

    def __init__(self) -> None:
        self._lock, self._readers, self._undo = threading.Lock(), 0, ExitStack()

    @contextmanager
    def hidden(self) -> Iterator[None]:
        """Hold standard error back while any thread reads, and drop it if it tells of a panic."""
        with self._lock:
            if not self._readers:
                with suppress(OSError):  # There may be no standard error, or no temporary folder.
                    self._undo.enter_context(_held_stderr())
            self._readers += 1
        try:
            yield
        finally:
            with self._lock:
                self._readers -= 1
                if not self._readers:
                    self._undo.close()


@contextmanager
def _held_stderr() -> Iterator[None]:
    with os.fdopen(os.dup(2), "wb") as stderr, tempfile.TemporaryFile() as held:
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(stderr.fileno(), 2)
            held.seek(0)
            if b" panicked at " not in (said := held.read()):
                stderr.write(said)


_PANICS = _Panics()
