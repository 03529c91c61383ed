"""Everything public has a numpydoc docstring that covers it, and every example in `src` runs."""

import ast
import dataclasses
import doctest
import importlib
import inspect
import pkgutil
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import covey
from covey import api
from covey.pipeline.compare import Comparison
from covey.pipeline.predict import Prediction
from covey.pipeline.tracking import Tracking

PACKAGE = Path(covey.__file__).parent
WITH_EXAMPLES = sorted(
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in PACKAGE.rglob("*.py")
    if ">>> " in path.read_text(encoding="utf-8")
)
PUBLIC = [
    *(getattr(covey, name) for name in covey.__all__ if name != "metrics"),
    *(getattr(covey.metrics, name) for name in covey.metrics.__all__),
    *(Comparison, Prediction, Tracking),
]
CLASSES = [each for each in PUBLIC if inspect.isclass(each)]
METHODS = {
    method: None
    for owner in CLASSES
    for name, method in inspect.getmembers(owner, inspect.isfunction)
    if not name.startswith("_") and method.__module__.startswith("covey.")
}
OPTIONS = {
    covey.cluster: api.Options,
    covey.compare: api.CompareOptions,
    covey.inspect: api.InspectOptions,
    covey.predict: api.PredictOptions,
    covey.read: api.ReadOptions,
    covey.revise: api.ReviseOptions,
    covey.track: api.TrackOptions,
    covey.update: api.UpdateOptions,
}


def each_of(things):
    return pytest.mark.parametrize("thing", list(things), ids=lambda thing: thing.__qualname__)


def section(thing, heading):
    _, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(thing), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True)).get(heading, "")


def entries(thing, heading):
    """The names that a section describes."""
    lines = re.findall(r"^\**(\w[\w, ]*?)(?: : .*)?\n {4}\S", section(thing, heading), re.MULTILINE)
    return {name for line in lines for name in line.split(", ")}


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_examples_run(module, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    failed, attempted = doctest.testmod(importlib.import_module(module), verbose=False)
    assert attempted and not failed


@each_of(PUBLIC)
def test_every_public_name_has_an_example(thing):
    assert ">>> " in section(thing, "Examples")


@each_of([*filter(inspect.isfunction, PUBLIC), *METHODS])
def test_parameters_and_return_values_are_documented(thing):
    signature = inspect.signature(thing)
    expected = set(signature.parameters) - {"self"}
    if thing in OPTIONS:
        expected = expected - {"options"} | {f.name for f in dataclasses.fields(OPTIONS[thing])}
    assert entries(thing, "Parameters") == expected
    returns = section(thing, "Returns") or section(thing, "Yields")
    assert bool(returns) == (signature.return_annotation is not None)


@each_of(each for each in CLASSES if hasattr(each, "fit"))
def test_an_estimator_documents_its_parameters_and_fitted_attributes(thing):
    X = np.random.default_rng(0).normal(size=(40, 2))
    estimator = thing().fit(X.astype(str) if thing is covey.BuddyClustering else X)
    for name, default in estimator.get_params().items():
        written = re.search(rf"^{name} : .*default=(.*)", section(thing, "Parameters"), re.M)
        assert ast.literal_eval(written[1]) == default
    fitted = {name for name in dir(estimator) if re.fullmatch(r"[a-z]\w*_", name)}
    assert entries(thing, "Attributes") - {"feature_names_in_"} == fitted


@each_of(filter(dataclasses.is_dataclass, CLASSES))
def test_a_result_documents_its_attributes(thing):
    documented = set().union(*(entries(base, "Attributes") for base in thing.__mro__))
    assert {field.name for field in dataclasses.fields(thing)} <= documented
    assert all(each.__doc__ for each in vars(thing).values() if isinstance(each, property))


def test_an_option_is_listed_with_its_type_and_default():
    assert "\nseed : int, default=0\n    Seed of every random choice.\n" in covey.cluster.__doc__
    assert "\nout : str | Path | None, default=None\n" in covey.cluster.__doc__


@pytest.mark.parametrize("flags", [[], ["-OO"]], ids=str)
def test_the_functions_load_no_numeric_library_with_or_without_docstrings(flags):
    code = "import covey, sys; covey.cluster; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, *flags, "-c", code], text=True).split()
    assert "covey.api" in loaded
    assert not set(loaded) & {"numpy", "numba", "polars", "sklearn"}


def test_no_submodule_shadows_a_public_name():
    """Importing `covey.NAME` would bind the module in place of the function."""
    submodules = {module.name for module in pkgutil.iter_modules(covey.__path__)}
    assert submodules & set(covey.__all__) == {"metrics"}
