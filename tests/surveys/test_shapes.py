"""Tables that are not one row for each thing are recognised, and the printed command works."""

import itertools
import json
import shlex
import sqlite3
from contextlib import closing
from datetime import date

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import covey
from covey import CoveyError
from covey.cli.main import app
from covey.metrics import adjusted_rand_score

QUICK = {"k": 2, "method": "kmeans"}
PLACES = ["".join(letters) for letters in itertools.product("QXZ", "ABCDEFGH")]


@pytest.fixture
def draw():
    return np.random.default_rng(0)


@pytest.fixture
def saved(tmp_path):
    def save(frame, separator=","):
        frame.write_csv(path := tmp_path / "my table.txt", separator=separator)
        return path

    return save


def follow(advice):
    """Run the command that ends the advice, and give its summary."""
    command = shlex.split(advice[advice.rindex(": covey ") + 8 :])
    run = CliRunner().invoke(app, [*command, "-k", "2", "--json"], catch_exceptions=False)
    assert run.exit_code == 0, run.output
    return json.loads(run.stdout)


def advice_on(source, **options):
    caveats = covey.inspect(source, **options)["caveats"]
    found = [each for each in caveats if "This table looks" in each]
    return found[0] if found else None


def packed(draw, units=(("MIO_EUR", 20_000), ("PC_GDP", 3))):
    rows = [
        (f"A,{unit},{place}", *(size * (1 + at % 2) * draw.uniform(0.9, 1.1, 4)).round(2))
        for unit, size in units
        for at, place in enumerate(PLACES)
    ]
    return pl.DataFrame(rows, ["freq,unit,geo\\TIME", "2019", "2020", "2021", "2022"], orient="row")


def test_a_packed_key_is_split_alike_on_every_engine(draw, saved, tmp_path):
    path = saved(packed(draw), "\t")
    assert covey.read(path).row(0)[:4] == ("A,MIO_EUR,QA", "A", "MIO_EUR", "QA")
    for engine in ("memory", "disk"):
        options = {"where": "unit = PC_GDP", "engine": engine, "labels": tmp_path / f"{engine}.csv"}
        result = covey.cluster(path, **QUICK, **options)
        assert adjusted_rand_score(result.labels[24:], np.arange(24) % 2) == 1
    assert pl.read_csv(tmp_path / "disk.csv")[:, :9].equals(
        pl.read_csv(tmp_path / "memory.csv")[:, :9]
    )


def test_a_name_with_a_comma_is_not_split():
    people = pl.DataFrame({"last,first": ["Oduya, Ann", "Berg, Tor"], "age": [31, 45]})
    assert covey.read(people).columns == people.columns


def test_two_units_stop_the_run_with_a_command_that_works(draw, saved):
    path = saved(packed(draw), "\t")
    with pytest.raises(CoveyError, match="different units") as stop:
        covey.cluster(path)
    assert str(stop.value).endswith(advice_on(path))
    assert follow(str(stop.value))["rows_clustered"] == 24
    assert len(covey.cluster(path, describe="unit", **QUICK).labels) == 48


def test_one_unit_needs_no_advice(draw, saved):
    assert advice_on(saved(packed(draw, [("NR", 50)]), "\t")) is None


@pytest.mark.parametrize("measures", [{"ha": 900, "kg": 700}, {"ala": 90_000, "sato": 2}])
def test_units_in_a_long_table_are_told_by_their_spelling_or_their_sizes(draw, saved, measures):
    lines = [
        (100 + 7 * at, f"Maa {place}", measure, year, size * draw.uniform(1, 2))
        for at, place in enumerate(PLACES)
        for measure, size in measures.items()
        for year in range(2015, 2020)
    ]
    names = ["koodi", "maa", "mitta", "vuosi", "arvo"]
    with pytest.raises(CoveyError, match="--rows maa --items mitta --values arvo") as stop:
        covey.cluster(saved(pl.DataFrame(lines, names, orient="row")))
    assert follow(str(stop.value))["rows"] == 24


def test_large_and_small_items_in_one_unit_do_not_stop_the_run(draw):
    lines = [(p, f"food {n}", 6**n * draw.uniform(1, 2)) for p in PLACES for n in range(6)]
    table = pl.DataFrame(lines, ["country", "food", "eaten"], orient="row")
    assert "This table looks long" in covey.cluster(table, **QUICK).summary()["caveats"][0]


def test_goods_that_each_have_their_own_unit_are_clustered(draw):
    goods = {
        "name": [f"good {n}" for n in range(90)],
        "unit": draw.choice(["kg", "pcs"], 90),
        "maker": draw.choice(PLACES[:10], 90),
        "price": draw.uniform(1, 9, 90),
    }
    assert advice_on(pl.DataFrame(goods)) is None


def test_pupils_listed_by_school_are_no_diary(draw):
    pupils = {
        "school_id": np.arange(600) // 20,
        "language": draw.choice(list("abcde"), 600),
        "maths": draw.normal(50, 9, 600),
    }
    assert advice_on(pl.DataFrame(pupils)) is None


def test_a_purchase_log_is_grouped_by_buyer_and_the_terminal_says_so_first(draw, saved):
    buyers = draw.integers(60, size=300)
    lines = [
        (f"L{order}", f"tuote {ware}", f"2024-03-{1 + order // 11:02}", f"A{buyer:04}", amount)
        for order, buyer in enumerate(buyers)
        for ware, amount in zip(draw.integers(25, size=4), draw.geometric(0.2, 4), strict=True)
    ]
    path = saved(pl.DataFrame(lines, ["lasku", "nimike", "pvm", "ostaja", "kpl"], orient="row"))
    assert advice_on(path).endswith("--rows ostaja --items nimike --values kpl")
    assert follow(advice_on(path))["rows"] == len(set(buyers))
    printed = CliRunner().invoke(app, ["cluster", str(path), "-k", "2", "--method", "kmeans"])
    assert printed.stdout.startswith("This table looks long")


@pytest.mark.parametrize("is_triangle", [False, True])
def test_a_distance_matrix(draw, saved, is_triangle):
    points = draw.normal(size=(24, 2)) + 9 * (np.arange(24) % 2)[:, None]
    distances = np.linalg.norm(points[:, None] - points, axis=2)
    if is_triangle:
        distances[np.triu_indices(24, 1)] = np.nan
    table = pl.DataFrame(distances, PLACES).fill_nan(None).insert_column(0, pl.Series("to", PLACES))
    advice = advice_on(saved(table))
    assert "matrix of distances" in advice
    assert [each["size"] for each in follow(advice)["clusters"]] == [12, 12]
    assert advice_on(pl.DataFrame(draw.random((24, 24)))) is None


def expression(draw):
    levels = draw.normal(8, 2, (120, 1)) + draw.normal(0, 1, (120, 2))[:, np.arange(12) // 6]
    table = pl.DataFrame(levels + draw.normal(0, 0.2, (120, 12)), [f"P{n}" for n in range(12)])
    return table.insert_column(0, pl.Series("sonde", [f"s{n}_at" for n in range(120)]))


def test_samples_in_columns_but_not_a_series(draw, saved):
    table = expression(draw)
    assert follow(advice_on(saved(table)))["rows"] == 12
    walks = draw.normal(8, 5, (120, 1)) + draw.normal(size=(120, 12)).cumsum(axis=1)
    assert advice_on(table[:, :1].hstack(pl.DataFrame(walks, table.columns[1:]))) is None


def test_a_model_reads_new_samples_in_either_direction(draw, saved, tmp_path):
    path = saved(expression(draw).with_columns(note=pl.lit("checked")))
    result = covey.cluster(path, transpose=True, **QUICK)
    assert adjusted_rand_score(result.labels, np.arange(12) // 6) == 1
    result.save(tmp_path / "m.covey")
    model, turned = covey.load(tmp_path / "m.covey"), covey.read(path, transpose=True)
    assert turned.columns[:2] == ["sample_id", "s0_at"]
    for source in (path, turned):
        assert model.predict(source).tolist() == result.labels.tolist()
    assert model.predict(expression(np.random.default_rng(0))[:, :2]) == result.labels[:1]
    assert covey.update(model, path).k == 2
    with pytest.raises(CoveyError, match="Add --transpose"):
        covey.predict(model, path, engine="disk")
    with pytest.raises(CoveyError, match="whole table in memory"):
        covey.cluster(path, transpose=True, engine="disk")


def test_arrays_and_data_frames_are_transposed(draw):
    table = expression(draw)
    values = table[:, 1:].to_numpy()
    assert np.array_equal(covey.read(values, transpose=True)[:, 1:].to_numpy(), values.T)
    frame = pytest.importorskip("pandas").DataFrame(values, table["sonde"], table.columns[1:])
    result = covey.cluster(frame, transpose=True, **QUICK)
    assert result.labelled.rows.dataset.pandas_index.tolist() == table.columns[1:]


def crossed(draw, **keys):
    """A line for each combination of the keys, and a number near 1 for each."""
    lines = pl.DataFrame(list(itertools.product(*keys.values())), list(keys), orient="row")
    return lines, pl.Series(draw.uniform(0.5, 1.5, len(lines)))


def sales(draw):
    lines, noise = crossed(draw, shop=PLACES, item=["tea", "rice", "oil"], sex=["F", "M", "X"])
    return lines.with_columns(value=(noise * 100).round(2))


def test_the_command_keeps_the_reading_options(draw, tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text(sales(draw).write_csv(include_header=False, separator="~"), "utf-16")
    options = {"header": "none", "delimiter": "~", "encoding": "utf-16", "missing": ["n a", "?"]}
    advice = advice_on(path, **options)
    assert "--encoding utf-16 --delimiter '~' --header none --missing 'n a,?'" in advice
    assert follow(advice)["rows"] == len(PLACES)


@pytest.mark.parametrize("scheme", ["", "sqlite:///"])
def test_the_command_names_the_database_table(draw, tmp_path, scheme):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        for name in ("other", "sales"):
            sales(draw).to_pandas().to_sql(name, database, index=False)
    advice = advice_on(f"{scheme}{tmp_path / 'shop.db'}", table="sales")
    assert follow(advice)["rows"] == len(PLACES)


def test_the_command_keeps_the_condition(draw, saved):
    advice = advice_on(saved(sales(draw)), where="shop != QA")
    assert follow(advice)["rows"] == len(PLACES) - 1
    advice = advice_on(saved(packed(draw), "\t"), where="geo contains Q or geo contains X")
    assert follow(advice)["rows_clustered"] == 16


def test_advice_that_was_followed_is_not_given_again(draw, saved):
    points = draw.normal(size=12)
    path = saved(pl.DataFrame(np.abs(points - points[:, None]), PLACES[:12]))
    assert not any("This table looks" in each for each in follow(advice_on(path))["caveats"])


@pytest.mark.parametrize("stem", ["year_", "Jahr "])
def test_stacked_series_whose_years_follow_a_word(draw, saved, stem):
    table = packed(draw).rename(lambda name: stem + name if name.isdigit() else name)
    with pytest.raises(CoveyError, match="different units") as stop:
        covey.cluster(saved(table, "\t"))
    assert follow(str(stop.value))["rows_clustered"] == len(PLACES)


def test_a_panel_by_year_and_month(draw, saved):
    lines, noise = crossed(draw, city=PLACES, year=range(2015, 2019), month=range(1, 13))
    moment = pl.col("year") + pl.col("month") / 12
    table = lines.with_columns(sold=noise * 90, price=noise.reverse() * 7, moment=moment)
    advice = advice_on(saved(table))
    assert advice.endswith("--id city --time year --items month --values sold,price")
    assert follow(advice)["rows"] == 4 * len(PLACES)


def test_the_pivot_takes_the_value_that_is_the_lines_own(draw):
    lines, noise = crossed(draw, state=PLACES, year=range(2010, 2016), disease=["flu", "mumps"])
    table = lines.with_columns(
        weeks=(noise * 20).round(),
        people=(noise * 1e5).gather(np.arange(len(lines)) // 2),
        cases=(noise.reverse() * 900).round(),
    )
    assert advice_on(table).endswith("--values cases")


def test_a_few_series_in_different_units_are_compared_by_date(draw, saved):
    days = [date(2000 + at // 12, 1 + at % 12, 1) for at in range(60)]
    lines, noise = crossed(draw, series=["output", "jobless"], day=days)
    assert advice_on(lines.with_columns(value=noise)) is None
    size = pl.when(pl.col("series") == "output").then(5_000).otherwise(5)
    with pytest.raises(CoveyError, match="different units") as stop:
        covey.cluster(saved(lines.with_columns(value=size * noise, scaled=noise.reverse())))
    assert follow(str(stop.value))["rows"] == len(days)


def test_void_lines_in_a_purchase_log_do_not_make_absent_items_unknown(draw, saved):
    lines = 900
    log = pl.DataFrame(
        {
            "customer": [f"C{at}" for at in draw.integers(0, 60, lines)],
            "product": draw.choice(["tea", "rice", "oil", "salt", "milk", "eggs", "jam"], lines),
            "quantity": draw.lognormal(1.5, 1, lines).round() * (draw.random(lines) > 0.05),
        }
    )
    decisions = follow(advice_on(saved(log)))["decisions"]
    assert any("--absent unknown" in each["undo"] for each in decisions)
