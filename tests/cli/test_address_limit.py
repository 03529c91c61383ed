"""The command under `ulimit -v`, as on shared servers."""

import os
import subprocess
import sys

import pytest
from households import EXAMPLE

from covey.pipeline.output import FOLDER_FILES
from covey.report.html import vega_bundle

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit.")


def limited(folder, *options):
    """Cluster with 6 GB of address space and an empty cache."""
    shell = "sh", "-c", 'ulimit -c 0; ulimit -v 6000000; exec "$@"', "sh"
    command = sys.executable, "-m", "covey", "cluster", EXAMPLE, "-k", "4", "--out", folder / "out"
    # Each thread reserves address space, so the number of cores must not decide the outcome.
    threads = {f"{name}_THREADS": "2" for name in ("POLARS_MAX", "NUMBA_NUM", "OMP_NUM")}
    environment = os.environ | threads | {"XDG_CACHE_HOME": str(folder / "cache")}
    return subprocess.run(
        [*shell, *command, *options], capture_output=True, text=True, env=environment
    )


def test_the_first_report_is_written_with_its_charts(tmp_path):
    done = limited(tmp_path)
    assert done.returncode == 0, done.stderr
    assert {file.name for file in (tmp_path / "out").iterdir()} == set(FOLDER_FILES)
    page = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert vega_bundle() in page and "window.vegaEmbed=" in page


def test_pictures_are_refused_with_the_cause_and_a_remedy(tmp_path):
    done = limited(tmp_path, "--export", "png")
    message = done.stderr.splitlines()[-1]
    assert done.returncode == 2
    assert "ulimit -v" in message and "Save buttons" in message
    assert not list(tmp_path.rglob(".covey-*"))
