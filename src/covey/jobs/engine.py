"""Which engine a job runs on."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from covey.errors import CoveyError
from covey.jobs.options import EngineOptions
from covey.table.read import source_files

STREAMING = ("disk", "dask")
LIBRARY_BYTES = 400 * 10**6
"""What the interpreter, the libraries and the samples take before any block is read."""
_COPIES = 6  # The memory engine holds a table as text, as cells, typed, and encoded.
_MOST_PACKING = 100
_USUAL_MEMORY = 8 * 10**9


def choose_engine(source: Any, options: EngineOptions, reshapes: bool) -> str:
    """The engine asked for or, under `auto`, memory if the table fits there.

    A job that `reshapes` the table needs all of it in memory.
    """
    if not reshapes:
        return _preferred(source, options)
    if options.engine in STREAMING or options.scheduler or options.memory:
        raise CoveyError(
            "A pivot, or a model of relative levels, needs the whole table in memory. Leave out "
            "--engine, --memory and --scheduler, or reshape the table first, as with --query."
        )
    return options.engine


def _preferred(source: Any, options: EngineOptions) -> str:
    if options.engine != "auto":
        return options.engine
    if options.scheduler is not None or is_dask_collection(source):
        return "dask"
    budget = options.memory_bytes()
    paths = source_files(source)
    if budget is not None and isinstance(source, str) and not paths:
        return "disk"  # A database or a pipe cannot be measured first.
    room = (budget or _machine_memory() // 2) - LIBRARY_BYTES
    paths = [path for path in paths if path.is_file()]
    if not paths or sum(path.stat().st_size for path in paths) * _COPIES * _MOST_PACKING < room:
        return "memory"

    from covey.table.pieces import unpacked_size

    return "memory" if sum(map(unpacked_size, paths)) * _COPIES < room else "disk"


def is_dask_collection(source: Any) -> bool:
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


def in_memory(source: Any) -> Any:
    """A Dask collection's rows, brought together. Any other source comes back as it is."""
    return source.compute() if is_dask_collection(source) else source
