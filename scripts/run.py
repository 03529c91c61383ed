"""Run the example, the tests or the linters in .venv, which is made on first use.

Usage: python scripts/run.py example | test [PYTEST OPTIONS] | lint | floors | newest

`floors` and `newest` run a short set of tests in a temporary environment: on the lowest versions
that pyproject.toml allows, and on the newest Python, which micromamba fetches from conda-forge.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
BIN = "Scripts" if os.name == "nt" else "bin"
PROGRAMS = ENVIRONMENT / BIN
EXAMPLE = "examples/generated_households.csv", "--regions", "examples/generated_regions.geojson"

# What each task installs, and its commands.
TASKS = {
    "example": (".", [["covey", "cluster", *EXAMPLE, "--out", "out"]]),
    "test": (".[test]", [["pytest", "-n", "auto", "--maxprocesses", "4"]]),
    "lint": (
        ".[test,lint]",
        [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], ["lint-imports"]],
    ),
}

# What `floors` and `newest` run: the command, saved models, pictures and the optional extras.
SHORT_SET = [
    "tests/cli/test_command.py",
    "tests/cli/test_flags.py",
    "tests/model/test_format_1.py",
    "tests/report/test_export.py",
    "tests/scale/test_dask.py::test_the_local_cluster_listens_on_loopback_only",
    "tests/table/test_database.py",
    "tests/table/test_sources.py",
    "tests/texts",
    "tests/web/test_form.py",
]
SHORT_SET_NEEDS = ["duckdb", "httpx", "openpyxl", "pandas", "pyarrow", "pytest", "pytest-xdist"]


def run(*command: str | Path) -> None:
    """Run a program, and stop if it fails."""
    if status := subprocess.call(command, cwd=ROOT):
        sys.exit(status)


def install(requirement: str) -> None:
    """Install Covey, unless that was done since pyproject.toml last changed."""
    digest = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + requirement.encode())
    stamp = ENVIRONMENT / f"installed-{digest.hexdigest()[:12]}"
    if stamp.exists():
        return
    print("Installing Covey into .venv. This happens once.", file=sys.stderr)
    if not PROGRAMS.exists():
        venv.create(ENVIRONMENT, with_pip=True)
    run(PROGRAMS / "python", "-m", "pip", "install", "--quiet", "--editable", requirement)
    stamp.touch()


def newest_python(folder: Path) -> Path:
    """Install conda-forge's newest Python in `folder`."""
    if not shutil.which("micromamba"):
        sys.exit("The newest Python was not tested: micromamba is not on PATH. Install it first.")
    run("micromamba", "create", "--quiet", "--yes", "-p", folder, "-c", "conda-forge", "python")
    return folder / ("python.exe" if os.name == "nt" else "bin/python")


def run_short_set(task: str, options: list[str]) -> None:
    """Test a built copy of Covey in a temporary environment."""
    with tempfile.TemporaryDirectory() as temporary:
        base, tools, tested = (Path(temporary, name) for name in ("python", "tools", "tested"))
        python = newest_python(base) if task == "newest" else sys.executable
        resolution = "highest" if task == "newest" else "lowest-direct"
        venv.create(tools, with_pip=True)
        run(tools / BIN / "python", "-m", "pip", "install", "--quiet", "uv")
        run(tools / BIN / "uv", "venv", "--python", python, tested)
        uv_install = tools / BIN / "uv", "pip", "install", "--quiet", "--python", tested
        run(*uv_install, "--resolution", resolution, "--refresh-package", "covey", ".[all]")
        run(*uv_install, *SHORT_SET_NEEDS)
        run(tested / BIN / "pytest", "-n", "2", *SHORT_SET, *options)


def main() -> None:
    task, *options = sys.argv[1:] or [""]
    if task in ("floors", "newest"):
        run_short_set(task, options)
    elif task in TASKS:
        requirement, commands = TASKS[task]
        install(requirement)
        for program, *arguments in commands:
            run(PROGRAMS / program, *arguments, *options)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main()
