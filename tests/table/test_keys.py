"""The keys of --rows, --items, --id and --where are compared as written."""

import io
from decimal import Decimal

import numpy as np
import polars as pl
import pytest

import covey
from covey.dataset.opening import open_dataset
from covey.dataset.row_filter import select_rows
from covey.pipeline.options import InspectOptions

KEYS = {
    "dotted": [f"{village}.{house}" for village in (1, 2) for house in range(1, 13)],
    "cased": [a + b + c for a in "aA" for b in "bB" for c in "xXyYzZ"],
    "long": [str(10**20 + n) for n in range(24)],
    "padded": [f"{n:0{width}}" for n in range(1, 9) for width in (1, 2, 3)],
}
LONG = {"rows": "hh", "items": "food", "values": "amount"}


def diary(keys):
    rng = np.random.default_rng(0)
    lines = [
        (key, food, 1 + 9 * ((at + place) % 2) + rng.random())
        for at, key in enumerate(keys)
        for place, food in enumerate(["rice", "yam", "fish"])
    ]
    return pl.DataFrame(lines, ["hh", "food", "amount"], orient="row")


def chosen(cells, where):
    options = InspectOptions(where=where)
    frame = pl.DataFrame({"v": cells, "price": cells, "x": np.arange(len(cells)) % 2})
    with open_dataset(frame, options) as dataset:
        return np.flatnonzero(select_rows(dataset, options)[0].mask()).tolist()


@pytest.mark.parametrize("keys", KEYS.values(), ids=KEYS)
def test_each_key_is_a_row_of_the_pivot(keys):
    assert covey.read(io.StringIO(diary(keys).write_csv()), **LONG)["hh"].to_list() == keys


def test_whole_decimals_keep_their_digits():
    lines = diary(KEYS["long"]).with_columns(pl.col("hh").cast(pl.Decimal(25, 0)))
    assert covey.read(lines, **LONG)["hh"].to_list() == KEYS["long"]


def test_plain_integers_stay_integers():
    assert covey.read(diary(["1", "2", "10"]), **LONG)["hh"].to_list() == [1, 2, 10]


@pytest.mark.parametrize("kind", ["dotted", "cased", "long"])
def test_each_code_is_an_item(kind):
    wide = covey.read(diary(KEYS[kind]), rows="food", items="hh", values="amount")
    assert set(wide.columns) == {"food", *KEYS[kind]}


@pytest.mark.parametrize("kind", ["dotted", "cased"])
def test_a_saved_pivot_keeps_keys_apart_under_headers_in_any_case(kind, tmp_path):
    lines = diary(KEYS[kind])
    result = covey.cluster(lines, k=2, method="kmeans", **LONG)
    covey.predict(result.model, lines.rename(str.upper), out=tmp_path / "out.csv")
    written = pl.read_csv(tmp_path / "out.csv", schema_overrides={"HH": pl.String})
    assert written["HH"].to_list() == KEYS[kind]
    assert written["cluster"].to_list() == result.labels.tolist()


@pytest.mark.parametrize("kind", ["dotted", "cased"])
def test_each_key_is_tracked(kind):
    panel = diary(KEYS[kind]).with_columns(
        food=pl.col("food").replace({"rice": "9", "yam": "10", "fish": "11"})
    )
    paths = covey.track(panel, id="hh", time="food", k=2, method="kmeans").paths()
    assert sorted(paths["hh"]) == sorted(KEYS[kind])
    assert paths.columns[1:4] == ["9", "10", "11"]


@pytest.mark.parametrize(
    ("cells", "where", "rows"),
    [
        (["1.1", "1.10", "1.2"], "v = 1.1", [0]),
        (["1.1", "1.10", "1.2"], "v not in (1.10)", [0, 2]),
        (["aB", "Ab", "ab"], "v = Ab", [1]),
        (["1234567890123456789", "1234567890123456790"], "v = 1234567890123456789", [0]),
        ([str(10**20), str(10**20 + 1)], f"v = {10**20}", [0]),
        ([2**62, 2**62 + 1], f"v > {2**62}", [1]),
        (pl.Series([2**64 - 1, 2**64 - 2], dtype=pl.UInt64), f"v = {2**64 - 1}", [0]),
        ([Decimal(10**19), Decimal(10**19 + 1)], f"v = {10**19 + 1}", [1]),
        (["2007.0", "2007", "2008"], "v = 2007", [0, 1]),
        (["2.50", "3.10", "2.05"], "v = 2.5", [0]),
        (["2.5", "2.50", "3.1"], "price = 2.5", [0, 1]),
        (["1.1", "1.10", "1.2"], "v > 1.15", [2]),
        (["North", "north", "South"], "v = NORTH", [0, 1]),
    ],
)
def test_conditions(cells, where, rows):
    assert chosen(cells, where) == rows


def test_a_code_does_not_match_in_another_case():
    with pytest.raises(covey.CoveyError, match='no row has "aB"'):
        chosen(["Ab", "cd"], "v = aB")


def test_keys_kept_as_text_order_by_size():
    lines = diary(["9.5", "10.5", "2.5"])
    assert covey.read(lines, **LONG, lines="hh > 9")["hh"].to_list() == ["9.5", "10.5"]


def test_a_condition_means_the_same_in_every_block(tmp_path):
    rng, count = np.random.default_rng(0), 30_000
    frame = pl.DataFrame({"x": rng.normal(size=2 * count), "y": rng.normal(size=2 * count)})
    model = covey.cluster(frame[:200], k=2, method="kmeans").model
    for at, code in enumerate(["ab", "aB"]):
        frame[at * count :][:count].with_columns(v=pl.lit(code)).write_csv(tmp_path / f"{at}.csv")
    labels = covey.predict(model, tmp_path, where="v = ab", engine="disk").labels
    assert np.array_equal(labels >= 0, np.arange(2 * count) < count)
