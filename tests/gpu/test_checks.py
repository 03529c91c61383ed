"""Run the checks in the simulator, and on a GPU where there is one.

Numba chooses between the two when it is imported, so each run has a process of its own.
"""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from covey.engines.dispatch import require
from covey.errors import CoveyError

pytest.importorskip("numba_cuda")

CHECKS = Path(__file__).with_name("checks")


@pytest.mark.parametrize("checks", ["kernels", "engine", "interfaces"])
@pytest.mark.parametrize("where", ["simulator", "hardware"])
def test_checks(where, checks):
    if where == "hardware":
        try:
            require("gpu")
        except CoveyError as error:
            pytest.skip(str(error))
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": str(int(where == "simulator"))}
    command = [sys.executable, "-m", "pytest", "-q", CHECKS / f"{checks}.py"]
    run = subprocess.run(command, env=environment, capture_output=True, text=True)
    if run.returncode == pytest.ExitCode.NO_TESTS_COLLECTED:
        pytest.skip(f"The checks of the {checks} need a library that is missing.")
    assert run.returncode == 0, run.stdout + run.stderr
