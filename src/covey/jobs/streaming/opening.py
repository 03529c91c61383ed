"""From the options to a pool, and from a source to the pieces that it holds."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from covey.engines.pool import Kept, Pool
from covey.engines.threads import thread_count
from covey.jobs.engine import LIBRARY_BYTES, is_dask_collection
from covey.jobs.options import EngineOptions
from covey.table.options import ReadOptions
from covey.table.pieces import ObjectPiece, Piece, cut

DEFAULT_MEMORY = 10**9
_LARGEST_PIECE = 16 * 2**20
_SMALLEST_PIECE = 2**14
_COPIES = 12  # Of a piece of text, at the worst moment of parsing and typing it.
_PIECES_IN_BUDGET = 64


@contextmanager
def opened(engine: str, options: EngineOptions) -> Iterator[Pool]:
    """A pool that outlasts the block, for the result's sake, unless the block fails."""
    pool: Pool
    if engine == "disk":
        from covey.engines.disk import DiskPool

        pool = DiskPool(_threads(options))
    else:
        from covey.engines.dask import DaskPool

        threads = thread_count() if options.memory is None else _threads(options)
        pool = DaskPool(options.scheduler, threads, options.memory_bytes())
    try:
        yield pool
    except BaseException:
        pool.close()
        raise


def hold_pieces(pool: Pool, source: Any, reading: ReadOptions, budget: int | None) -> Kept[Piece]:
    """Cut the source. A Dask collection's partitions are its pieces."""
    if not is_dask_collection(source):
        return pool.hold(cut(source, reading, _piece_bytes(budget)))
    from dask import delayed

    if hasattr(source, "chunks"):
        whole_rows = source.rechunk(dict.fromkeys(range(1, source.ndim), -1))
        partitions = whole_rows.to_delayed().ravel()
    else:
        partitions = source.to_delayed()
    pieces = map(delayed(ObjectPiece), partitions)
    return pool.hold(pieces if pool.name == "dask" else (piece.compute() for piece in pieces))


def _piece_bytes(budget: int | None) -> int:
    return min(
        max((budget or DEFAULT_MEMORY) // _PIECES_IN_BUDGET, _SMALLEST_PIECE), _LARGEST_PIECE
    )


def _threads(options: EngineOptions) -> int:
    """As many as the budget has room for, each with a piece in hand."""
    budget = options.memory_bytes() or DEFAULT_MEMORY
    room = (budget - LIBRARY_BYTES) // (_COPIES * _piece_bytes(budget))
    return min(max(room, 1), thread_count())
