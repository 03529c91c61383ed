import ast
import importlib.util
import shutil
from pathlib import Path

import pytest
from numba.core.caching import CacheImpl

import covey.kernels
from covey.kernels.compile import _source_digest
from covey.progress import Listener, listening

KERNELS = Path(covey.kernels.__file__).parent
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


def test_a_kernel_runs_if_a_signal_kept_its_code_from_the_cache(tmp_path, monkeypatch):
    monkeypatch.setitem(importlib.sys.modules, "sample_kernel", importlib.util)
    (file := tmp_path / "sample_kernel.py").write_text(SOURCE)
    with monkeypatch.context() as patch:
        lost = property(lambda _: None, lambda *_: None)
        patch.setattr("numba.core.codegen.CPUCodeLibrary._compiled_object", lost, raising=False)
        assert compiles(file)
    assert [compiles(file), compiles(file)] == [True, False]


def test_the_folder_is_flat_but_for_cuda():
    """`_source_digest` looks for each module beside itself. CUDA kernels digest every file."""
    assert {file.parent for file in KERNELS.rglob("*.py")} == {KERNELS, KERNELS / "cuda"}


@pytest.mark.parametrize("file", sorted(KERNELS.glob("*.py")), ids=lambda file: file.stem)
def test_kernels_import_each_other_in_the_form_that_the_digest_finds(file):
    siblings = {f"covey.kernels.{each.stem}" for each in KERNELS.glob("*.py")}
    for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            assert not any(alias.name.startswith("covey") for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert node.level == 0, "A relative import is not found."
            if any(f"{node.module}.{a.name}".startswith("covey.kernels") for a in node.names):
                assert node.module in siblings and node.col_offset == 0


@pytest.mark.parametrize(
    ("edited", "changes"),
    [("kmeans_assign", True), ("kmeans_search", True), ("int16_pairs", True), ("knn", False)],
)
def test_the_digest_follows_direct_and_indirect_callees(edited, changes, tmp_path, monkeypatch):
    for file in KERNELS.glob("*.py"):
        shutil.copy(file, tmp_path)
    monkeypatch.setattr("covey.kernels.compile.__file__", str(tmp_path / "compile.py"))
    before = _source_digest(tmp_path / "kmeans_assign.py")
    with (tmp_path / f"{edited}.py").open("a") as source:
        source.write("EDITED = True\n")
    _source_digest.cache_clear()
    assert (_source_digest(tmp_path / "kmeans_assign.py") != before) is changes


def test_only_one_module_imports_from_numba_core():
    files = KERNELS.parent.rglob("*.py")
    using = [file for file in files if "numba.core" in file.read_text(encoding="utf-8")]
    assert using == [KERNELS / "compile.py"]
