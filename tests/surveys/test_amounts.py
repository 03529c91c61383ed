"""The values, and not their name, decide how lines combine and what is part of a mix."""

import numpy as np
import polars as pl
import pytest

import covey

QUICK = {"k": 2, "method": "kmeans"}
DRAWS = {
    "spending": (lambda draw, n: draw.lognormal(3, 0.8, n), "sum"),
    "pieces": (lambda draw, n: draw.geometric(0.5, n), "sum"),
    "prices": (lambda draw, n: draw.normal(50, 3, n), "mean"),
    "ratings": (lambda draw, n: draw.integers(1, 6, n), "mean"),
    "temperatures": (lambda draw, n: draw.normal(5, 9, n), "mean"),
}


def lines(kind, name):
    draw = np.random.default_rng(0)
    keys = {"who": draw.integers(60, size=900), "what": draw.choice(list("abcdefgh"), 900)}
    return pl.DataFrame(keys | {name: DRAWS[kind][0](draw, 900)})


@pytest.mark.parametrize("name", ["arvo", "price", "spend"])
@pytest.mark.parametrize("kind", DRAWS)
def test_amounts_are_summed_and_levels_averaged_under_any_name(kind, name):
    table, pivot = lines(kind, name), {"rows": "who", "items": "what", "values": name}
    combine = DRAWS[kind][1]
    right = {"combine": combine, "absent": "zero" if combine == "sum" else "unknown"}
    assert covey.read(table, **pivot).equals(covey.read(table, **pivot, **right))
    undo = covey.inspect(table, **pivot)["decisions"][0]["undo"].split()
    assert undo[::2] == ["--combine", "--absent"]
    assert not set(undo) & set(right.values())


def test_a_mix_is_of_sums_with_zero_for_an_absent_pair():
    options = {"rows": "who", "items": "what", "values": "price", "by": "mix", **QUICK}
    (valued,) = covey.cluster(lines("prices", "price"), **options).model.pivot.values
    assert (valued.combine, valued.absent_is_zero) == ("sum", True)


def test_indicators_on_different_scales_are_unknown_where_absent():
    table = lines("spending", "x").unique(["who", "what"], keep="first", maintain_order=True)
    table = table.with_columns(pl.col("x") * (1 + 1e6 * (pl.col("what") == "a")))
    assert covey.read(table, rows="who", items="what", values="x")["b"].has_nulls()


def test_list_prices_are_averaged_though_they_vary_widely():
    draw = np.random.default_rng(0)
    goods = draw.integers(80, size=900)
    table = lines("spending", "x").with_columns(
        x=draw.lognormal(2, 1, 80)[goods], good=pl.Series([f"g{n}" for n in goods])
    )
    pivot = {"rows": "who", "items": "what", "values": "x"}
    assert covey.read(table, **pivot).equals(covey.read(table, **pivot, combine="mean"))


def test_a_wide_mix_takes_in_no_fact_about_the_row():
    draw = np.random.default_rng(0)
    parts = ["viini", "liha", "kala", "leipa"]
    spent = (draw.lognormal(4, 0.8, (400, 1)) * draw.lognormal(0, 0.6, (400, 4))).round()
    table = pl.DataFrame(spent, parts).with_columns(
        syntynyt=draw.integers(1940, 2000, 400),
        viimeksi=draw.integers(0, 90, 400),
        tulot=draw.lognormal(11, 0.4, 400),
        kaynnit=draw.poisson(2, 400),
    )
    result = covey.cluster(table, by="mix", **QUICK)
    assert result.columns == parts
    assert "--quantity viimeksi" in [each["undo"] for each in result.summary()["decisions"]]
    undone = covey.cluster(table, by="mix", quantity="viimeksi", **QUICK)
    assert undone.columns == [*parts, "viimeksi"]


def test_a_dominant_part_of_a_closed_mix_stays():
    traces = np.random.default_rng(0).lognormal(-1, 0.5, (200, 3))
    alloy = pl.DataFrame(traces, ["C", "Mn", "Cr"]).with_columns(Fe=100 - traces.sum(axis=1))
    assert covey.cluster(alloy, by="mix", **QUICK).columns == alloy.columns
