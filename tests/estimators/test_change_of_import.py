"""scikit-learn's own tests, run from its installed package with Covey in its place."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import sklearn

MODULES = [
    "cluster/tests/test_k_means.py",
    "metrics/cluster/tests/test_common.py",
    "metrics/cluster/tests/test_supervised.py",
    "metrics/cluster/tests/test_unsupervised.py",
]


@pytest.mark.skipif(
    not sklearn.__version__.startswith("1.9."), reason="other versions have other tests"
)
def test_scikit_learns_tests_pass(tmp_path):
    package = Path(sklearn.__file__).parent
    if not all((package / module).exists() for module in MODULES):
        pytest.skip("this scikit-learn is installed without its tests")
    (tmp_path / "pytest.ini").touch()
    paths = filter(None, [str(Path(__file__).parent), os.environ.get("PYTHONPATH")])
    options = [
        "-q",
        "--disable-warnings",
        "-c",
        "pytest.ini",
        "-p",
        "swap_sklearn",
        "-p",
        "no:cacheprovider",
    ]
    run = subprocess.run(
        [sys.executable, "-m", "pytest", *options, "--confcutdir", package]
        + [package / module for module in MODULES],
        cwd=tmp_path,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(paths)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout[-5000:] + run.stderr[-2000:]
    assert int(re.search(r"(\d+) passed", run.stdout)[1]) > 400
