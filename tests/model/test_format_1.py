"""Models saved in format 1 must open, and predict the same, in every later release.

Never write the files in format_1/ again. expected.json gives each model's input and labels.
"""

import io
import json
import re
import zipfile
from pathlib import Path

import pytest

import covey
from covey.algorithms.base import Predictor
from covey.algorithms.constrained import Priced
from covey.algorithms.distance_matrix import NearestByDistances
from covey.algorithms.edited import Edited
from covey.model.saved_names import SAVED
from covey.model.serialise import pack

FOLDER = Path(__file__).with_name("format_1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("kind", EXPECTED)
def test_it_predicts_the_same_and_survives_another_save(kind, tmp_path):
    expected, model = EXPECTED[kind], covey.load(FOLDER / f"{kind}.covey")
    (tmp_path / "again.covey").write_bytes(pack(model))
    for each in (model, covey.load(tmp_path / "again.covey")):
        assert each.names == expected["names"]
        assert each.predict(FOLDER / expected["input"]).tolist() == expected["labels"]


def test_every_kind_of_predictor_is_among_them():
    found = [covey.load(FOLDER / f"{kind}.covey").predictor for kind in EXPECTED]
    found += [each.inner for each in found if hasattr(each, "inner")]
    later = Edited | Priced | NearestByDistances
    first = {kind for kind in SAVED if issubclass(kind, Predictor) and not issubclass(kind, later)}
    assert set(map(type, found)) == first


@pytest.mark.parametrize("kind", EXPECTED)
def test_it_is_saved_again_under_the_same_names(kind):
    def names(file):
        with zipfile.ZipFile(file) as archive:
            return set(re.findall(r'"class": "\w+"|"\w+":', archive.read("model.json").decode()))

    path = FOLDER / f"{kind}.covey"
    assert names(io.BytesIO(pack(covey.load(path)))) >= names(path)
