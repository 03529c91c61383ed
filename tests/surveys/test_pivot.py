"""Long tables: pivoting, noticing them, and replaying the pivot."""

import shlex

import numpy as np
import polars as pl
import pytest

import covey
from covey import CoveyError

PIVOT = {"rows": "shop", "items": "item", "values": "spend"}
SMALL = pl.DataFrame(
    {
        "shop": ["b", "b", "b", "a", "a", "c"],
        "town": ["x", "x", "x", "y", "y", "y"],
        "item": ["tea", "tea", "jam", "tea", "jam", "jam"],
        "spend": [1.0, 5.0, 2.0, 3.0, None, 4.0],
    }
)


def shops(count=60):
    draw = np.random.default_rng(0)
    lines = [
        (f"shop {number}", item, 10 + 30 * (number % 3 == at) + draw.normal())
        for number in range(count)
        for at, item in enumerate(["tea", "jam", "oil", "rye"])
    ]
    return pl.DataFrame(lines, ["shop", "item", "spend"], orient="row")


def test_amounts_add_up_absent_is_zero_and_blank_is_unknown():
    wide = covey.read(SMALL, **PIVOT)
    assert wide.columns == ["shop", "town", "jam", "tea"]
    assert wide.rows() == [("b", "x", 2, 6), ("a", "y", None, 3), ("c", "y", 4, 0)]


def test_under_a_mean_absent_is_unknown():
    assert covey.read(SMALL, **PIVOT, combine="mean")["tea"].to_list() == [3, 3, None]


@pytest.mark.parametrize(("combine", "cell"), [("min", 1), ("max", 5), ("median", 3), ("last", 5)])
def test_other_ways_to_combine(combine, cell):
    assert covey.read(SMALL, **PIVOT, combine=combine, absent="zero")["tea"].to_list() == [
        cell,
        3,
        0,
    ]


def test_several_item_columns_counting_and_chosen_lines():
    wide = covey.read(SMALL, rows="shop", items="item,town", lines="item = tea")
    assert wide.drop("shop").to_dict(as_series=False) == {"tea · x": [2, 0], "tea · y": [0, 1]}


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"rows": "shop"}, "both --rows"),
        (PIVOT | {"items": "shop"}, "Two of"),
        (PIVOT | {"values": "town"}, "no numbers"),
        (PIVOT | {"combine": "mode"}, "--combine"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(CoveyError, match=words):
        covey.read(SMALL, **options)


def test_the_printed_command_pivots(tmp_path):
    path = tmp_path / "my shops.csv"
    shops().write_csv(path)
    caveat = covey.cluster(path, k=2, method="kmeans").summary()["caveats"][0]
    assert caveat == covey.inspect(path)["caveats"][0]
    command = shlex.split(caveat[caveat.index("covey cluster") :])
    assert command[2:] == [str(path), "--rows", "shop", "--items", "item", "--values", "spend"]


def test_an_ordinary_table_is_not_called_long():
    draw = np.random.default_rng(0)
    levels = {"country": 12, "colour": 9, "size": 3}
    table = {name: [f"v{x}" for x in draw.integers(n, size=200)] for name, n in levels.items()}
    assert covey.inspect(pl.DataFrame(table | {"price": draw.random(200)}))["caveats"] == []


def test_the_model_replays_the_pivot_and_holds_no_entity(tmp_path):
    result = covey.cluster(shops(), k=3, method="kmeans", **PIVOT)
    result.save(tmp_path / "m.covey")
    model = covey.load(tmp_path / "m.covey")
    assert "shop 1" not in repr(model)
    new = shops(6).with_columns(pl.col("item").replace("rye", "figs"))
    prediction = covey.predict(model, new)
    assert prediction.labels.tolist() == result.labels[:6].tolist()
    assert "figs" in prediction.summary()["caveats"][0]
    assert model.predict(covey.read(shops(), **PIVOT)).tolist() == result.labels.tolist()
    with pytest.raises(CoveyError, match="pivots a long table"):
        covey.sql(model)


def basket(items):
    """Each item is bought by two customers in a row."""
    lines = np.arange(2 * items)
    return pl.DataFrame({"customer": lines % 40, "product": lines // 2, "spend": lines + 1})


@pytest.mark.parametrize("items", [1_001, 20_000])
def test_many_items_up_to_the_limit(items):
    wide = covey.read(basket(items), rows="customer", items="product", values="spend")
    assert wide.shape == (40, 1 + items)
    assert wide[str(items - 1)].sum() == 4 * items - 1


def test_too_many_items_are_refused():
    with pytest.raises(covey.CoveyError, match="20,001 columns is too large"):
        covey.read(basket(20_001), rows="customer", items="product", values="spend")
