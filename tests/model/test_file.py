import importlib
import io
import json
import pkgutil
import random
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from households import households

import covey
import covey.algorithms
from covey.algorithms.base import Predictor
from covey.model.saved_names import SAVED
from covey.model.serialise import pack

TABLE, _ = households(120)
METHODS = ["auto", "kmeans", "minibatch", "crow", "mixture", "density", "graph", "medoids"]


@pytest.fixture(scope="module")
def members():
    with zipfile.ZipFile(io.BytesIO(pack(covey.cluster(TABLE, method="kmeans").model))) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def load(members, folder):
    with zipfile.ZipFile(folder / "m.covey", "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return covey.load(folder / "m.covey")


def npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


@pytest.mark.parametrize("method", METHODS)
def test_a_saved_model_opens_whole_and_repeats_the_labels(method, tmp_path):
    result = covey.cluster(TABLE, method=method)
    result.save(tmp_path / "m.covey")
    model = covey.load(tmp_path / "m.covey")
    assert pack(model) == (tmp_path / "m.covey").read_bytes()
    assert model.names == result.names
    assert np.array_equal(model.predict(TABLE), result.labels)


def test_every_predictor_can_be_saved():
    for module in pkgutil.iter_modules(covey.algorithms.__path__):
        importlib.import_module(f"covey.algorithms.{module.name}")
    ours = [each for each in Predictor.__subclasses__() if each.__module__.startswith("covey.")]
    assert set(ours) == {kind for kind in SAVED if issubclass(kind, Predictor)}


@pytest.mark.parametrize("method", [*METHODS, "ratio"])
def test_a_model_holds_no_identifier_and_nothing_of_a_described_column(method):
    model = covey.cluster(TABLE, k=3, method=method, describe="zone").model
    with zipfile.ZipFile(io.BytesIO(pack(model))) as archive:
        text = archive.read("model.json").decode()
    assert not [cell for cell in {*TABLE["id"], *TABLE["zone"]} if cell in text]


def test_a_newer_format_asks_for_an_upgrade(members, tmp_path):
    with pytest.raises(covey.CoveyError, match="Upgrade Covey"):
        load(members | {"model.json": '{"covey_format": 2}'}, tmp_path)


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n", b"PK\x03\x04 cut short"])
def test_another_file_is_refused(content, tmp_path):
    (tmp_path / "m.covey").write_bytes(content)
    with pytest.raises(covey.CoveyError, match="not a Covey model"):
        covey.load(tmp_path / "m.covey")


@pytest.mark.parametrize("bad", [np.array([{}]), np.zeros((3, 999, 2)), np.full(3, np.nan)])
def test_any_array_of_the_wrong_kind_or_shape_is_refused(members, bad, tmp_path):
    for name in members.keys() - {"model.json"}:
        with pytest.raises(covey.CoveyError, match="damaged"):
            load(members | {name: npy(bad)}, tmp_path)


@pytest.mark.parametrize("dtype", [np.float16, np.uint64, np.int8, np.complex128])
def test_an_array_of_a_type_that_no_kernel_takes_is_refused(members, dtype, tmp_path):
    for name in members.keys() - {"model.json"}:
        array = np.zeros_like(np.load(io.BytesIO(members[name])), dtype)
        with pytest.raises(covey.CoveyError, match="damaged"):
            load(members | {name: npy(array)}, tmp_path)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("value", [-1, 10**9, 1e30, 1e308, np.inf])
def test_no_value_in_an_array_leads_outside_the_groups(members, value, tmp_path):
    for name in members.keys() - {"model.json"}:
        array = np.asfortranarray(np.load(io.BytesIO(members[name])))
        array.flat[-1:] = value if array.dtype.kind == "f" else min(value, 2**62)
        with suppress(covey.CoveyError):
            model = load(members | {name: npy(array)}, tmp_path)
            assert set(model.predict(TABLE[:40])) <= {0, 1, 2}


def places_in(node):
    for key in node if isinstance(node, dict) else range(len(node)):
        yield node, key
        if isinstance(node[key], dict | list):
            yield from places_in(node[key])


@pytest.mark.filterwarnings("ignore")
def test_a_damaged_model_is_refused_or_still_places_rows_in_its_groups(members, tmp_path):
    draw = random.Random(0)
    for _ in range(300):
        document = json.loads(members["model.json"])
        node, key = draw.choice(list(places_in(document)))
        node[key] = draw.choice([None, -1, 0, 10**9, 1e308, "", "inf", "os", [], {}, {"array": 1}])
        with suppress(covey.CoveyError):
            model = load(members | {"model.json": json.dumps(document)}, tmp_path)
            assert set(model.predict(TABLE[:5])) <= {0, 1, 2}
