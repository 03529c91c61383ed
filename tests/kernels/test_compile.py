import importlib.util

from numba.core.caching import CacheImpl

from covey.kernels.compile import _source_digest
from covey.progress import Listener, listening

SOURCE = "from covey.kernels.compile import kernel\n\n@kernel\ndef double(x):\n    return 2 * x\n"


class Notices(Listener):
    def __init__(self):
        self.heard = []

    def notice(self, message):
        self.heard.append(message)


def compiles(file):
    """Whether a fresh import of the file has to compile its kernel."""
    spec = importlib.util.spec_from_file_location("sample_kernel", file)
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    with listening(listener := Notices()):
        assert module.double(21) == 42
    return bool(listener.heard)


def test_a_kernel_compiles_once_and_again_when_a_module_it_uses_changes(tmp_path, monkeypatch):
    monkeypatch.setitem(importlib.sys.modules, "sample_kernel", importlib.util)
    (file := tmp_path / "sample_kernel.py").write_text(SOURCE)
    assert [compiles(file), compiles(file)] == [True, False]
    monkeypatch.setattr("covey.kernels.compile._source_digest", lambda f: _source_digest(f) + "new")
    assert compiles(file)


def test_a_kernel_runs_where_no_folder_is_writable(tmp_path, monkeypatch):
    monkeypatch.setattr(CacheImpl, "_locator_classes", [])
    (file := tmp_path / "sample_kernel.py").write_text(SOURCE)
    compiles(file)
    assert not list(tmp_path.rglob("*.nbi"))
