"""Run the example, the tests or the linters in .venv, which is made on first use.

Usage: python scripts/run.py example | test [PYTEST OPTIONS] | lint
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
ENVIRONMENT = ROOT / ".venv"
PROGRAMS = ENVIRONMENT / ("Scripts" if os.name == "nt" else "bin")

# What each task installs, and its commands.
TASKS = {
    "example": (".", [["covey", "cluster", "examples/generated_households.csv", "--out", "out"]]),
    "test": (".[test]", [["pytest", "-n", "auto", "--maxprocesses", "4"]]),
    "lint": (
        ".[test,lint]",
        [["ruff", "check", "."], ["ruff", "format", "--check", "."], ["mypy"], ["lint-imports"]],
    ),
}


def run(program: str, *arguments: str) -> None:
    """Run one of the environment's programs, and stop if it fails."""
    if status := subprocess.call([PROGRAMS / program, *arguments], cwd=ROOT):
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
    run("python", "-m", "pip", "install", "--quiet", "--editable", requirement)
    stamp.touch()


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1] not in TASKS:
        sys.exit(__doc__)
    requirement, commands = TASKS[sys.argv[1]]
    install(requirement)
    for command in commands:
        run(*command, *sys.argv[2:])


if __name__ == "__main__":
    main()
