"""Codes for no answer become blanks, and real values stay."""

import sqlite3

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import covey

N = 600


def rng(seed=0):
    return np.random.default_rng(seed)


def coded(values, *codes, each=15):
    values = np.array(values, float)
    values[: each * len(codes)] = np.repeat(codes, each)
    return rng(1).permutation(values)


def blanks(columns, **options):
    found = covey.inspect(pl.DataFrame(columns), **options)["columns"]
    return {column["name"]: column["missing"] for column in found if column["missing"]}


def battery(low, top, items=8, seed=0, loading=1.0):
    random = rng(seed)
    trait = loading * random.normal(size=(N, 1)) * random.choice([-1, 1], items)
    scores = (trait + random.normal(size=(N, items))) * (top - low) / 5 + (low + top) / 2
    return np.clip(scores.round(), low, top).astype(int)


def named(answers):
    return {f"v{at}": column for at, column in enumerate(answers.T)}


SCALE = rng().integers(1, 6, N)
AGES = rng().integers(18, 76, N)
INCOME = rng().lognormal(10.5, 0.6, N).round()


@pytest.mark.parametrize(
    ("values", "codes", "each"),
    [
        (SCALE, [99], 15),
        (SCALE, [99], 1),
        (SCALE, [97, 98, 99], 6),
        (SCALE, [77, 88], 9),
        (SCALE, [9], 15),
        (SCALE, [8, 9], 15),
        (SCALE, [-1], 15),
        (SCALE, [-9, -8, 99], 9),
        (rng().integers(1, 3, N), [7, 9], 9),
        (rng().integers(0, 11, N), [77, 88, 99], 9),
        (AGES, [99], 15),
        (AGES, [999], 2),
        (AGES, [-1], 15),
        (INCOME, [9999998, 9999999], 15),
        (INCOME, [-1], 15),
        (INCOME, [-999], 1),
        (rng().normal(5, 9, N).round(1), [-99.9], 15),
        (rng().normal(5, 9, N).round(1), [-9999, 999.9], 15),
        (rng().integers(0, 28, N), [999], 500),
        (rng().integers(0, 300, N), [-1], 100),
    ],
)
def test_detached_codes_are_blank(values, codes, each):
    columns = {"v": coded(values, *codes, each=each)}
    assert blanks(columns) == {"v": each * len(codes)}
    assert blanks(columns, keep_codes=True) == {}


REAL = {
    "ages to 104": coded(rng().integers(18, 105, N), 99),
    "ages to 99": rng().integers(18, 100, N),
    "top-coded": np.minimum(rng().lognormal(10.8, 0.6, N).round(), 99999),
    "top-coded far out": np.minimum(rng().lognormal(6, 1.5, N).round(), 9999),
    "top-coded age": np.minimum(rng().normal(75, 12, N).round(), 99),
    "100%": coded(rng().uniform(10, 60, N).round(), 100),
    "nothing spent": coded(rng().normal(200, 20, N), 0),
    "both ways": rng().integers(-2, 3, N),
    "even steps": rng().choice([-2, 0, 2, 4], N),
    "signs": rng().integers(-1, 2, N),
    "no midpoint": rng().choice([-2, -1, 1, 2], N),
    "frost": np.maximum(rng().normal(12, 5, N).round(), -1),
    "prices": rng().choice([199, 249, 299, 349, 999], N),
    "plans": rng().choice([10, 20, 30, 99], N),
    "cylinders": rng().choice([3, 4, 5, 6, 8], N),
    "counts": np.append(np.minimum(rng().poisson(1.5, N - 1), 6), 9),
    "nine steps": rng().integers(1, 10, N),
}


@pytest.mark.parametrize("kind", REAL)
def test_real_values_stay(kind):
    assert blanks({"v": REAL[kind]}) == {}


def test_a_code_proven_in_one_item_is_found_where_it_is_rare():
    rare = coded(SCALE[::-1], 9, each=1)
    assert blanks({"a": rare}) == {}
    old = coded(rng().integers(18, 105, N), 99)
    columns = {"a": rare, "b": coded(SCALE, 9, 99), "age": old}
    assert blanks(columns) == {"a": 1, "b": 30}


@pytest.mark.parametrize("top", [4, 5, 7, 10])
def test_a_zero_that_says_nothing_of_the_other_answers_is_blank(top):
    answers = battery(1, top)
    answers[rng(5).random(answers.shape) < 0.06] = 0
    assert sum(blanks(named(answers)).values()) == (answers == 0).sum()


def test_a_skipped_page_of_zeros_is_blank():
    answers = battery(1, 5, loading=0)
    answers[:50] = 0
    assert set(blanks(named(answers)).values()) == {50}


@pytest.mark.parametrize("top", [3, 4, 5, 7, 10])
@pytest.mark.parametrize("loading", [0, 0.4, 1.5])
def test_a_scale_that_starts_at_zero_keeps_it(top, loading):
    assert blanks(named(battery(0, top, loading=loading))) == {}


def test_codes_are_replayed_on_every_engine_and_written_as_they_came(tmp_path):
    truth = np.arange(N) % 3
    points = (rng().normal(size=(N, 3)) + 6 * truth[:, None] + 20).round(2)
    points[:30, 0], points[30:60, 1] = -99.9, 999
    frame = pl.DataFrame(points, schema=["a", "b", "c"])
    source, labels = tmp_path / "t.csv", tmp_path / "labels.parquet"
    frame.write_csv(source, separator=";", decimal_comma=True)
    result = covey.cluster(source, labels=labels)
    assert adjusted_rand_score(truth, result.labels) > 0.95
    assert pl.read_parquet(labels).select(pl.col("a", "b", "c").cast(pl.Float64)).equals(frame)
    assert list(covey.cluster(source, engine="disk").labels) == list(result.labels)
    assert list(covey.predict(result.model, frame).labels) == list(result.labels)
    with sqlite3.connect(":memory:") as database:
        database.execute("CREATE TABLE t (a REAL, b REAL, c REAL)")
        database.executemany("INSERT INTO t VALUES (?, ?, ?)", frame.rows())
        rows = database.execute(covey.sql(result.model, "sqlite", "t"))
        at = [column[0] for column in rows.description].index("cluster")
        assert [row[at] for row in rows] == list(pl.read_parquet(labels)["cluster"])
    database.close()
