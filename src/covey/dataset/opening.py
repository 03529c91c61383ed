"""Open a source as a dataset, on the engine that suits it."""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from covey.dataset.base import Dataset
from covey.dataset.engine_options import EngineOptions
from covey.dataset.in_memory import InMemoryDataset
from covey.dataset.pivot import pivoted
from covey.dataset.rollup import rolled_up, with_saved_log
from covey.engines.dispatch import require
from covey.engines.executor import Distributed, Executor
from covey.engines.threads import thread_count
from covey.errors import CoveyError
from covey.io.chunks import Chunk, ObjectChunk, cut
from covey.io.read import as_written, read_table, source_files
from covey.io.sources.connection import hide_password
from covey.table.cell_format import CellFormat
from covey.table.command import Request
from covey.table.read_options import LOG_NEEDS, ReadOptions
from covey.table.reshape import SAMPLE_COLUMN, has_packed_key, is_transposed, with_key_parts
from covey.table.table import Cells, Pivot, Table

LIBRARY_BYTES = 400 * 10**6
"""What the interpreter, the libraries and the samples take before any chunk is read."""
_COPIES = 6  # The memory engine holds a table as text, as cells, typed, and encoded.
_MOST_PACKING = 100
_USUAL_MEMORY = 8 * 10**9

DEFAULT_MEMORY = 10**9
_LARGEST_CHUNK = 16 * 2**20
_SMALLEST_CHUNK = 2**14
_CHUNK_COPIES = 12  # Of a chunk of text, at the worst moment of parsing and typing it.
_CHUNKS_IN_BUDGET = 64


@contextmanager
def open_dataset(
    source: Any,
    options: ReadOptions,
    formats: dict[str, CellFormat] | None = None,
    pivot: Pivot | None = None,
    verbatim: Callable[[Table], list[str]] | None = None,
) -> Iterator[Dataset]:
    """Read and type a source, and pivot or roll it up. Without engine options, in memory.

    `formats` and `pivot` are a model's. `verbatim` chooses columns to hold as they are written.
    The dataset stays open after the `with` block, for the result's sake, unless the block raises.
    """
    options = with_saved_log(options, pivot)
    if options.as_of and not options.rolls_up:
        raise CoveyError(f"--as-of has no effect here. {LOG_NEEDS}")
    engine = choose_engine(source, options) if isinstance(options, EngineOptions) else "memory"
    with ExitStack() as on_failure:
        dataset: Dataset
        if isinstance(options, EngineOptions) and engine in ("disk", "dask"):
            from covey.dataset.chunked_reading import read_chunked

            executor = _executor(engine, options)
            on_failure.callback(executor.close)
            sources = _hold_chunks(executor, source, options, options.memory_bytes())
            # A pivot makes the columns to choose from.
            early = None if options.pivots else verbatim
            dataset = read_chunked(executor, sources, options, formats, pivot, early)
            if has_packed_key(dataset.schema_sample.original):
                sources, _ = executor.keep("Splitting the key", _with_split_key, sources)
                dataset = read_chunked(executor, sources, options, formats, pivot, early)
        else:
            require(engine)
            whole = source.compute() if _is_dask_collection(source) else source
            dataset = InMemoryDataset.of(read_table(whole, options, formats, pivot), engine)
        if hasattr(source, "iloc") and not _is_dask_collection(source):
            dataset = replace(dataset, pandas_index=_pandas_index(source, dataset.schema_sample))
        if options.rolls_up:
            dataset = rolled_up(dataset, options, formats or {}, pivot)
        else:
            dataset = pivoted(dataset, options, pivot)
        if verbatim is not None and dataset.in_memory:
            table = as_written(dataset.schema_sample, verbatim(dataset.schema_sample))
            dataset = InMemoryDataset.of(table, engine, dataset.pandas_index)
        typed = hide_password(str(source)) if isinstance(source, str | Path) else None
        yield replace(dataset, request=Request(typed, vars(options)))
        on_failure.pop_all()


def choose_engine(source: Any, options: EngineOptions) -> str:
    """The engine asked for or, under `auto`, memory if the table fits there."""
    if isinstance(options, ReadOptions) and options.transpose:
        return _engine_to_transpose(options)
    if options.engine != "auto":
        return options.engine
    if options.scheduler is not None or _is_dask_collection(source):
        return "dask"
    budget = options.memory_bytes()
    paths = source_files(source)
    if budget is not None and isinstance(source, str) and not paths:
        return "disk"  # A database or a pipe cannot be measured first.
    room = (budget or _machine_memory() // 2) - LIBRARY_BYTES
    paths = [path for path in paths if path.is_file()]
    if not paths or sum(path.stat().st_size for path in paths) * _COPIES * _MOST_PACKING < room:
        return "memory"

    from covey.io.chunks import unpacked_size

    return "memory" if sum(map(unpacked_size, paths)) * _COPIES < room else "disk"


def _engine_to_transpose(options: EngineOptions) -> str:
    if options.engine in ("disk", "dask") or options.memory or options.scheduler:
        raise CoveyError(
            "--transpose needs the whole table in memory. Leave out --engine, --memory and "
            "--scheduler, or transpose the file first."
        )
    return "memory" if options.engine == "auto" else options.engine


def _pandas_index(source: Any, table: Table) -> Any:
    """The index for the rows of a table that was read from a pandas object."""
    if not is_transposed(table):
        return source.index
    import pandas as pd

    return pd.Index(table.original[SAMPLE_COLUMN].to_list(), name=SAMPLE_COLUMN)


@dataclass(frozen=True)
class _SplitKeyChunk(Chunk):
    """A chunk whose packed key is split as it is read."""

    whole: Chunk

    def _read(self) -> Cells:
        return with_key_parts(self.whole.read())


def _with_split_key(chunk: Chunk) -> tuple[Chunk, None]:
    return _SplitKeyChunk(chunk), None


def _is_dask_collection(source: Any) -> bool:
    """Whether `source` is a Dask array or frame."""
    return hasattr(type(source), "__dask_graph__") and hasattr(source, "to_delayed")


def _machine_memory() -> int:
    """The machine's memory or, in a container, the container's."""
    sizes = []
    with suppress(AttributeError, OSError, ValueError):
        sizes.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    for limit in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            sizes.append(int(Path("/sys/fs/cgroup", limit).read_text()))
    return min(sizes, default=_USUAL_MEMORY)


def _executor(engine: str, options: EngineOptions) -> Executor:
    if engine == "disk":
        from covey.engines.disk import DiskExecutor

        return DiskExecutor(_threads(options))
    from covey.engines.dask import DaskExecutor

    threads = thread_count() if options.memory is None else _threads(options)
    return DaskExecutor(options.scheduler, threads, options.memory_bytes())


def _hold_chunks(
    executor: Executor, source: Any, reading: ReadOptions, budget: int | None
) -> Distributed[Chunk]:
    """Cut the source. A Dask collection's partitions are its chunks."""
    if not _is_dask_collection(source):
        return executor.hold(cut(source, reading, _chunk_bytes(budget)))
    from dask import delayed

    if hasattr(source, "chunks"):
        whole_rows = source.rechunk(dict.fromkeys(range(1, source.ndim), -1))
        partitions = whole_rows.to_delayed().ravel()
    else:
        partitions = source.to_delayed()
    chunks = map(delayed(ObjectChunk), partitions)
    return executor.hold(
        chunks if executor.name == "dask" else (chunk.compute() for chunk in chunks)
    )


def _chunk_bytes(budget: int | None) -> int:
    return min(
        max((budget or DEFAULT_MEMORY) // _CHUNKS_IN_BUDGET, _SMALLEST_CHUNK), _LARGEST_CHUNK
    )


def _threads(options: EngineOptions) -> int:
    """How many threads the budget has room for, each with a chunk in hand."""
    budget = options.memory_bytes() or DEFAULT_MEMORY
    room = (budget - LIBRARY_BYTES) // (_CHUNK_COPIES * _chunk_bytes(budget))
    return min(max(room, 1), thread_count())
