"""Checks that need a GPU or the simulator. `test_checks.py` runs them in a process of their own."""

import numpy as np
import pytest

from covey.engines import dispatch


@pytest.fixture(autouse=True)
def every_size_on_the_device(monkeypatch):
    monkeypatch.setattr(dispatch, "FEWEST_GPU_CELLS", 0)


@pytest.fixture
def launches(monkeypatch):
    """The kernel of each launch, and how many tasks it carried."""
    from covey.engines.gpu import launches as module

    seen, start = [], module._start

    def record(kernel, teams, arguments):
        seen.append((kernel.py_func.__name__, len(teams)))
        start(kernel, teams, arguments)

    monkeypatch.setattr(module, "_start", record)
    return seen


class _HostBacked:
    """What CuPy or PyTorch shows of an array. The simulator's device memory is the host's."""

    def __init__(self, array):
        self.array = array
        self.__cuda_array_interface__ = array.__array_interface__


@pytest.fixture
def to_device(monkeypatch):
    """Makes an array with the CUDA array interface, which the simulator lacks."""
    from numba import config, cuda

    if not config.ENABLE_CUDASIM:
        return cuda.to_device

    def view(interface, owner):
        assert interface["data"][0] == owner.array.ctypes.data
        flat = np.ndarray(interface["shape"], interface["typestr"], owner.array)
        return cuda.devicearray.FakeCUDAArray(flat)

    monkeypatch.setattr(cuda, "from_cuda_array_interface", view, raising=False)
    return _HostBacked
