"""scikit-learn's private names stay in one module."""

import re
from pathlib import Path

import covey

PRIVATE = r"sklearn[\w.]*(\._| import .*\b_)[a-z]|_parameter_constraints|_validate_params"


def test_one_module_uses_private_names_of_scikit_learn():
    files = Path(covey.__file__).parent.rglob("*.py")
    users = [path.name for path in files if re.search(PRIVATE, path.read_text(encoding="utf-8"))]
    assert users == ["sklearn_private.py"]
