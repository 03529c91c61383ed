"""Models saved in format 1 must open, and predict the same, in every later release.

Never write the files in format_1/ again. expected.json gives each model's input and labels.
"""

import json
from pathlib import Path

import pytest

import covey
from covey.model.codec import PLACERS
from covey.model.file import pack

FOLDER = Path(__file__).with_name("format_1")
EXPECTED = json.loads((FOLDER / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("kind", EXPECTED)
def test_it_predicts_the_same_and_survives_another_save(kind, tmp_path):
    expected, model = EXPECTED[kind], covey.load(FOLDER / f"{kind}.covey")
    (tmp_path / "again.covey").write_bytes(pack(model))
    for each in (model, covey.load(tmp_path / "again.covey")):
        assert each.names == expected["names"]
        assert each.predict(FOLDER / expected["input"]).tolist() == expected["labels"]


def test_every_kind_of_placer_is_among_them():
    placers = [covey.load(FOLDER / f"{kind}.covey").placer for kind in EXPECTED]
    placers += [placer.inner for placer in placers if hasattr(placer, "inner")]
    assert {type(placer).__name__ for placer in placers} == set(PLACERS)
