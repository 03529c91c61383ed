import numpy as np
import polars as pl
import pytest

import covey


def places(names, spread=0.2, header="area", seed=0):
    """A table with three amounts that grow together and a rate."""
    rng = np.random.default_rng(seed)
    size = rng.lognormal(12, spread, len(names))
    amounts = {name: (size * rng.uniform(0.3, 0.6, len(names))).round() for name in "abc"}
    return pl.DataFrame({header: names, **amounts, "rate": rng.uniform(30, 40, len(names))})


def towns(count=30):
    return [f"Town {chr(65 + at // 26)}{chr(97 + at % 26)}" for at in range(count)]


def summed(rows, name, times=1.0):
    """A row that holds a multiple of the sum of `rows`."""
    label = pl.lit(name).alias(rows.columns[0])
    return rows.select(label, (pl.col("a", "b", "c").sum() * times).round(), pl.col("rate").mean())


def stacked(*parts):
    return pl.concat(parts, how="diagonal")


def set_aside(table, **options):
    rows = covey.inspect(table, **options)["rows_set_aside"]
    return [table[each["row"] - 1, 0] for each in rows]


def levels(seed, is_sum, top=50):
    """A long table whose `sex` has the level "Total", which is the sum of the others or random."""
    rng = np.random.default_rng(seed)
    values = rng.integers(5, top, (3, 4, 30))
    if is_sum:
        values[0] = values[1] + values[2]
    rows = [
        (("Total", "Women", "Men")[sex], f"item {'wxyz'[item]}", towns()[town], value / 10)
        for (sex, item, town), value in np.ndenumerate(values)
    ]
    return pl.DataFrame(rows, ["sex", "item", "town", "value"], orient="row")


@pytest.mark.parametrize("top", [20, 50, 500, 50_000])
@pytest.mark.parametrize("seed", range(3))
def test_a_level_called_total_is_set_aside_only_if_it_adds_up(seed, top):
    assert set_aside(levels(seed, False, top)) == []
    assert set_aside(levels(seed, True, top)) == ["Total"] * 120


def test_totals_of_categories_and_the_wider_areas_after_them():
    boroughs = places(towns()).with_columns(zone=pl.Series(["In", "Out", "Out"] * 10))
    inner, outer = boroughs.partition_by("zone")
    wider = [summed(boroughs, "Norland", 7.3), summed(boroughs, "The Realm", 8.1)]
    table = stacked(
        boroughs, summed(inner, "Core"), summed(outer, "Ring"), summed(boroughs, "City"), *wider
    )
    assert set_aside(table) == ["Core", "Ring", "City", "Norland", "The Realm"]


@pytest.mark.parametrize("name", ["England", "España", "Deutschland", "全国", "Total (estimate)"])
@pytest.mark.parametrize("first", [False, True])
def test_a_nation_among_its_towns(name, first):
    parts = [places(towns()), summed(places(towns()), name, 6.2)]
    assert set_aside(stacked(*parts[:: -1 if first else 1])) == [name]


@pytest.mark.parametrize("name", ["EU28", "EU27_2020", "Euro area (19 countries)", "Zone euro"])
def test_a_bloc_among_countries_that_it_does_not_sum(name):
    countries = places(towns(), spread=1.2)
    table = stacked(summed(countries[:20], name, 0.93), countries, summed(countries, "China", 2))
    assert set_aside(table) == [name]


def test_regions_in_a_panel_of_countries():
    countries = places(towns(40), spread=1.2, header="country")
    shares = {"South Asia": 0.3, "High income": 0.7, "Amérique du Nord": 0.4, "Small states": 0.01}
    regions = [summed(countries, name, share) for name, share in shares.items()]
    year = stacked(countries, *regions, summed(countries, "South Africa", 0.2))
    table = stacked(*(year.with_columns(pl.col("a") + at, year=2000 + at) for at in range(3)))
    assert set_aside(table) == list(shares) * 3


@pytest.mark.parametrize(
    ("others", "header", "name", "times"),
    [
        (["Nepal", "Laos", "Bhutan", "Mongolia", "Cambodia", "Brunei"], "name", "China", 20),
        (towns(), "country", "China", 3),
        (towns(), "city", "London", 3),
        (towns(), "song", "Africa", 3),
        (towns(), "song", "America on my mind", 3),
        (towns(), "film", "Total Recall", 0.4),
        (towns(), "person", "Chad", 0.2),
    ],
)
def test_a_large_real_row_stays(others, header, name, times):
    rows = places(others, header=header)
    table = stacked(summed(rows, name, times), rows)
    assert set_aside(table) == []
    assert set_aside(stacked(table, summed(table, "Total"))) == ["Total"]


def test_the_decision_is_listed_undone_and_replayed():
    rows = places(towns())
    table = stacked(rows, summed(rows, "Total"), summed(rows, "England", 6))
    result = covey.cluster(table, k=2)
    totals, aggregates = result.summary()["decisions"][:2]
    assert '"Total"' in totals["decision"] and '"England"' in aggregates["decision"]
    assert totals["undo"] == aggregates["undo"] == "--keep-totals"
    assert np.flatnonzero(result.labels < 0).tolist() == [30, 31]
    assert np.array_equal(result.predict(table), result.labels)
    assert np.array_equal(covey.cluster(table, k=2, engine="disk").labels, result.labels)
    assert set_aside(table, keep_totals=True) == []
    assert set_aside(table, keep_totals=True, skip_aggregates=True) == ["England"]


def test_rows_without_weight_are_a_decision():
    table = places(towns()).with_columns(w=pl.Series([0, *range(1, 30)]) * 1.5)
    [decision] = covey.inspect(table, weight="w")["decisions"]
    assert '"Town Aa"' in decision["decision"] and decision["undo"] == "omit --weight"


def rates(names):
    rng = np.random.default_rng(0)
    return pl.DataFrame({"key": names, **{n: rng.normal(2, 3, len(names)) for n in "abc"}})


@pytest.mark.parametrize(
    "countries",
    [
        [first + second for first in "QXZ" for second in "ABCDEFGH"],
        ["France", "Italy", "Spain", "Poland", "Malta", "Latvia", *towns(12)],
    ],
)
def test_blocs_among_countries_in_a_table_of_rates(countries):
    table = rates([*countries, "EU28", "EA19"])
    assert set_aside(table) == ["EU28", "EA19"]
    assert set_aside(table, keep_totals=True) == []


def test_a_product_code_that_spells_a_bloc_stays():
    assert set_aside(rates([f"E{letter}19" for letter in "ABCDFGHIJKLMNOPQRST"])) == []


def test_regions_by_their_codes_among_amounts_and_rates_of_growth():
    codes = [f"Q{first}{second}" for first in "ABCDE" for second in "ABCDEFGH"]
    countries = places(codes, spread=1.2, header="country")
    shares = {"WLD": 1.1, "EUU": 0.3, "HIC": 0.7, "CSS": 0.01}
    amounts = stacked(countries, *(summed(countries, *each) for each in shares.items()))
    growth = amounts.with_columns(rates(amounts["country"]).drop("key"))
    assert len(set_aside(stacked(amounts, growth))) == 2 * len(shares)
