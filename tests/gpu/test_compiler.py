"""Every kernel compiles for the H100. This needs the gpu extra, but no GPU."""

import importlib
import pkgutil
import re
import subprocess
from importlib import metadata
from types import SimpleNamespace

import pytest

pytest.importorskip("numba_cuda")

from numba import config, cuda, float32, float64, int64

import covey.kernels.cuda
from covey.kernels import compile as compiling

if config.ENABLE_CUDASIM:
    pytest.skip("The simulator replaces the compiler.", allow_module_level=True)

# The dtypes of the points and the weights that each kernel is launched with.
EITHER = [(float32, float64), (float64, float64)]
DTYPES = {
    "add_parts": EITHER,
    "take_rows": EITHER,
    "find_nearest": EITHER,
    "sum_clusters": EITHER,
    "sum_listed": EITHER,
    "fit_subsets": [(float32, float64)],
    "to_trials": [(float32, float64)],
    "to_clusters": [(float32, float32), (float64, float64)],
    "sum_shares": [(float64, float64)],
}
KERNELS = {
    name: value
    for module in pkgutil.iter_modules(covey.kernels.cuda.__path__, "covey.kernels.cuda.")
    for name, value in vars(importlib.import_module(module.name)).items()
    if isinstance(value, cuda.dispatcher.CUDADispatcher) and not value.targetoptions["device"]
}


@pytest.fixture(scope="module")
def ptxas():
    files = metadata.files("nvidia-cuda-nvcc-cu12")
    return next(file.locate() for file in files if file.stem == "ptxas")


@pytest.mark.parametrize("name", sorted(KERNELS))
def test_kernel_compiles_for_sm_90_and_keeps_to_its_registers(name, ptxas, tmp_path, monkeypatch):
    # Numba asks the device which chip to compile a kernel's callees for.
    h100 = SimpleNamespace(compute_capability=(9, 0))
    monkeypatch.setattr(cuda.dispatcher, "get_current_device", lambda: h100)
    for points, weights in DTYPES[name]:
        arrays = tuple(dtype[::1] for dtype in (points, weights, int64, float64, float64))
        ptx, _ = cuda.compile_ptx(KERNELS[name], arrays, cc=(9, 0))
        assert not re.search(r"\b(atom|red)\.\S*f(32|64)", ptx), "Its sums would vary between runs."
        assert not re.search(r"cvt\.rn\.f64\.u", ptx), "A signed and an unsigned number were mixed."
        if name == "to_clusters" and points == float32:
            assert not re.search(r"(fma|sqrt)\.rn\.f64", ptx), "Its distances were promoted."
        if name in ("find_nearest", "sum_clusters"):
            assert "fma.rn.f32" in ptx and "ld.shared.v4.f32" in ptx
        (tmp_path / "kernel.ptx").write_text(ptx)
        command = [ptxas, "-v", "-arch=sm_90", "kernel.ptx", "-o", "kernel.cubin"]
        report = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
        assert " 0 bytes stack frame, 0 bytes spill stores" in report.stderr


def test_the_cache_misses_when_a_callee_changes(tmp_path, monkeypatch):
    (tmp_path / "cuda").mkdir()
    monkeypatch.setattr(compiling, "__file__", str(tmp_path / "compile.py"))
    monkeypatch.setattr(compiling, "_folder_digest", compiling._folder_digest.__wrapped__)
    h100, keys = SimpleNamespace(magic_tuple=lambda: (9, 0)), []
    for file, size in [("cuda/a.py", 1), ("cuda/a.py", 1), ("cuda/a.py", 2), ("b.py", 1)]:
        (tmp_path / file).write_text(f"SIZE = {size}")
        keys.append(KERNELS["fit_subsets"]._cache._index_key((), h100))
    assert keys[0] == keys[1] and len(set(keys)) == 3
