"""The decorators that compile and cache every kernel.

This is the only module that uses Numba's private names.
"""

import functools
import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys

from covey import progress

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered and fused. NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "nsz"}


@functools.cache
def _source_digest(file: Path) -> str:
    """A digest of a kernel module and of every kernel module that it imports.

    Imports are found by text. So the folder must stay flat, and its modules must import each other
    as `from covey.kernels.NAME import ...` at the top level. A test checks both.
    """
    source = file.read_text(encoding="utf-8")
    digest = hashlib.sha256(source.encode())
    for line in source.splitlines():
        if line.startswith("from covey.kernels."):
            imported = line.split()[1].removeprefix("covey.kernels.")
            digest.update(_source_digest(Path(__file__).with_name(f"{imported}.py")).encode())
    return digest.hexdigest()


@functools.cache
def _folder_digest() -> str:
    """A digest of every kernel module, since CUDA kernels take constants from the CPU's."""
    files = sorted(Path(__file__).parent.rglob("*.py"))
    return hashlib.sha256(b"".join(file.read_bytes() for file in files)).hexdigest()


class _SourceKeyedCache:
    """Amends Numba's caches, which miss a change to a callee in another file, or to a flag."""

    _py_func: Callable[..., Any]

    def digest(self) -> str:
        """A digest of all the source that the kernel is compiled from."""
        return _source_digest(Path(self._py_func.__code__.co_filename))

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return (*super()._index_key(sig, codegen), self.digest())  # type: ignore[misc]

    def _load_overload(self, sig: Any, target_context: Any) -> Any:
        compiled = super()._load_overload(sig, target_context)  # type: ignore[misc]
        if compiled is None:
            progress.notice("Compiling for this machine. This happens once.")
        return compiled

    def save_overload(self, sig: Any, data: Any) -> None:
        # A full disk, or a Ctrl-C as LLVM hands over the code, only means compiling again.
        with suppress(OSError, RuntimeError):
            super().save_overload(sig, data)  # type: ignore[misc]


class _CpuCache(_SourceKeyedCache, FunctionCache):
    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Numba would first load its whole compiler, which takes longer than a small job.
        # Code that is compiled already needs only the runtime.
        rtsys.initialize(target_context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def _jit(function: Callable[..., Any], **options: Any) -> Any:
    options["no_cfunc_wrapper"] = True  # Nothing calls a kernel from C, and it compiles sooner.
    # Counting references to arrays costs an atomic operation for each view, in the inner loops too.
    options["_nrt"] = bool({"empty", "zeros"} & set(function.__code__.co_names))
    return numba.njit(nogil=True, fastmath=_FAST_MATH, error_model="numpy", **options)(function)


def kernel(function: Function) -> Function:
    """Compile `function` on its first call, to run without the GIL, and keep the result on disk."""
    dispatcher = _jit(function)
    with suppress(RuntimeError):  # No folder is writable: each process compiles for itself.
        dispatcher._cache = _CpuCache(function)
    return cast(Function, dispatcher)


def cuda_kernel(function: Callable[..., None]) -> Any:
    """Compile `function` for the GPU at its first launch, and keep the result on disk."""
    from numba import cuda

    dispatcher = cuda.jit(function)
    if not numba.config.ENABLE_CUDASIM:  # type: ignore[attr-defined]

        class Cache(_SourceKeyedCache, cuda.dispatcher.CUDACache):  # type: ignore[misc,name-defined]
            def digest(self) -> str:
                return _folder_digest()

        with suppress(RuntimeError):  # No folder is writable.
            dispatcher._cache = Cache(function)
    return dispatcher


def inline(function: Function) -> Function:
    """A part of a kernel. Only kernels can call it, and it is compiled into them."""
    return cast(Function, _jit(function, forceinline=True, no_cpython_wrapper=True))
