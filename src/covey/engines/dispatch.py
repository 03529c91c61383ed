"""Choose an engine by name, check that it can run, and move arrays off a GPU."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

import numpy as np

from covey.arrays import Floats, detached
from covey.engines import operations
from covey.engines.memory import MemoryRows, Source, SourcedRows
from covey.engines.rows import Rows
from covey.errors import CoveyError, import_extra

ARRAY_ENGINES = ("auto", "memory", "gpu")
FEWEST_GPU_CELLS = 2**13
"""A launch has a fixed cost, which a pass over a smaller array cannot earn back."""

_engine: ContextVar[str] = ContextVar("engine", default="auto")


def open_rows(
    points: Any,
    weights: Floats | None = None,
    engine: str | None = None,
    origin: Floats | None = None,
) -> MemoryRows:
    """`points` on the named engine. `auto` never means the GPU.

    With no name they follow `using`, which suits the samples and replicates of a larger job.
    """
    engine = _resolve(points, engine)
    require(engine)
    if engine == "gpu":
        from covey.engines.gpu.device_rows import GpuRows

        return GpuRows(points, weights, origin)
    return MemoryRows(points, weights, origin)


def open_source(source: Source, weights: Floats | None, engine: str) -> Rows:
    """As `open_rows`, for rows that may not have been made yet. The GPU needs them all."""
    if isinstance(source, np.ndarray) or engine == "gpu":
        return open_rows(source[:], weights, engine)
    return SourcedRows(source, weights)


@contextmanager
def using(engine: str | None) -> Iterator[None]:
    """Check the engine, and make it the default inside the block. None changes nothing."""
    if engine is not None:
        require(engine)
    token = _engine.set(engine or _engine.get())
    try:
        yield
    finally:
        _engine.reset(token)


def operations_for(points: Floats, engine: str | None = None) -> operations.Operations:
    """The whole-array operations of the engine that `open_rows` would choose for `points`."""
    if _resolve(points, engine) != "gpu":
        return operations
    from covey.engines.gpu import operations as gpu_operations

    return gpu_operations


def _resolve(points: Floats, engine: str | None) -> str:
    """The named engine. With no name, the GPU if it is in use and `points` are enough for it."""
    if engine is not None:
        return engine
    return "gpu" if _engine.get() == "gpu" and points.size >= FEWEST_GPU_CELLS else "memory"


def engine_notes(engine: str) -> list[str]:
    """The result's notes on which steps ran on the engine."""
    if engine != "gpu":
        return []
    return [
        "The GPU takes k-means, mixtures and silhouettes on arrays of "
        f"{FEWEST_GPU_CELLS:,} numbers or more. All other work was done on the CPU."
    ]


def is_device_array(array: Any) -> bool:
    """Whether `array` lies on a GPU, as CuPy's do and PyTorch's may."""
    return hasattr(detached(array), "__cuda_array_interface__")


def to_host(array: Any) -> Any:
    """A NumPy copy of an array on a GPU. Anything else is returned as it is."""
    if not is_device_array(array):
        return array
    require("gpu")
    from covey.engines.gpu.device_rows import to_numpy

    return to_numpy(array)


def require_for(array: Any, engine: str) -> None:
    """Raise if `array` lies on a GPU that `engine` does not use."""
    if engine != "gpu" and is_device_array(array):
        raise CoveyError('The array is on a GPU. Pass engine="gpu", or copy it to a NumPy array.')


def require(engine: str) -> None:
    """Raise unless `engine` can run here. There is no falling back to another."""
    if engine not in ARRAY_ENGINES:
        raise CoveyError(f"There is no engine {engine!r}. Choose from {', '.join(ARRAY_ENGINES)}.")
    if engine != "gpu":
        return
    # Numba's own CUDA target will not do: its simulator races when a kernel calls a function.
    import_extra("numba_cuda", "gpu", "The gpu engine, besides an NVIDIA GPU,")
    if not import_extra("numba.cuda", "gpu", "The gpu engine").is_available():
        raise CoveyError(
            "The gpu engine found no NVIDIA GPU that it can use. "
            "Check the driver with nvidia-smi, or choose the memory engine."
        )
