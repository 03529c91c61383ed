import os
import subprocess
import sys

import numpy as np
import pytest

import covey
from covey.engines.dispatch import open_rows
from covey.engines.memory import MemoryRows
from covey.errors import CoveyError


def run_python(*arguments):
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "NUMBA_ENABLE_CUDASIM": "0"}
    command = [sys.executable, *arguments]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def test_the_command_stops_with_status_2_before_it_reads(tmp_path):
    pytest.importorskip("typer")
    run = run_python("-m", "covey", "cluster", tmp_path / "unread.csv", "--engine", "gpu")
    assert (run.returncode, run.stdout) == (2, "")
    assert "NVIDIA" in run.stderr and "Traceback" not in run.stderr


def test_an_estimator_does_not_fall_back():
    pytest.importorskip("sklearn")
    run = run_python("-c", "import covey; covey.KMeans(1, engine='gpu').fit([[0.0], [1.0]])")
    assert "CoveyError: The gpu engine" in run.stderr


@pytest.mark.parametrize("name", ["AutoCluster", "CrowKMeans", "RatioKMeans"])
def test_a_searching_estimator_does_not_fall_back(name, monkeypatch):
    pytest.importorskip("sklearn")
    pytest.importorskip("polars")
    monkeypatch.setitem(sys.modules, "numba_cuda", None)
    with pytest.raises(CoveyError, match="NVIDIA GPU"):
        getattr(covey, name)(2, engine="gpu").fit(np.eye(4))


def test_auto_is_the_cpu_and_an_unknown_engine_is_refused():
    assert type(open_rows(np.ones((10_000, 2)), None, "auto")) is MemoryRows
    with pytest.raises(CoveyError, match="no engine 'cuda'"):
        open_rows(np.ones((2, 2)), None, "cuda")
