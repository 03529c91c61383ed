"""`--by pattern` groups respondents by what they prefer, not by how high they rate."""

import numpy as np
import polars as pl
import pytest
import sqlalchemy

import covey
from covey.metrics import adjusted_rand_score

TRUTH = np.arange(300) % 3
ITEMS = [f"hobby {letter}" for letter in "abcdefghijkl"]
WORDS = np.array(["strongly disagree", "disagree", "neutral", "agree", "strongly agree"])
QUICK = {"k": 3, "method": "kmeans"}


def answers(generosity=0.9, worded=False):
    draw = np.random.default_rng(0)
    tastes = 1.3 * (np.arange(12) // 4 == TRUTH[:, None]) + draw.normal(0, 0.4, (300, 12))
    ratings = (2.5 + tastes + draw.normal(0, generosity, (300, 1))).round().clip(1, 5).astype(int)
    table = pl.DataFrame(WORDS[ratings - 1] if worded else ratings, ITEMS)
    table = table.select(pl.when(pl.Series(draw.random(300) > 0.05)).then(n) for n in ITEMS)
    return table.with_columns(age=draw.integers(18, 80, 300))


@pytest.mark.parametrize("worded", [False, True])
def test_pattern_finds_tastes_and_is_replayed_by_the_model_and_its_sql(tmp_path, worded):
    table = answers(worded=worded)
    table = table.vstack(table[0].with_columns(pl.lit(None).alias(name) for name in ITEMS[1:]))
    result = covey.cluster(table, by="pattern", **QUICK, out=tmp_path)
    assert adjusted_rand_score(TRUTH, result.labels[:300]) > 0.85
    assert result.columns == ITEMS and result.labels[300] == -1
    model = covey.load(tmp_path / "model.covey")
    assert model.predict(table[-9:]).tolist() == result.labels[-9:].tolist()
    with sqlalchemy.create_engine("sqlite://").connect() as database:
        columns = ", ".join(f'"{name}"' for name in table.columns)
        database.exec_driver_sql(f"CREATE TABLE data ({columns})")
        database.exec_driver_sql(f"INSERT INTO data VALUES ({','.join('?' * 13)})", table.rows())
        found = database.exec_driver_sql(covey.sql(model, dialect="sqlite")).fetchall()
    assert [-1 if row[0] is None else row[0] for row in found] == result.labels.tolist()


def test_a_row_is_centred_on_its_own_mean_whatever_it_skipped():
    table = answers().drop_nulls()
    (shape,) = covey.cluster(table, by="pattern", **QUICK).model.preprocessor.shapes
    ratings = table[ITEMS].to_numpy()
    assert pytest.approx(ratings - ratings.mean(axis=1, keepdims=True)) == shape.values(table).T
    usual = table[ITEMS].mean() + 1
    skipped = usual.with_columns(pl.lit(None).alias(ITEMS[0]))
    assert shape.values(skipped)[1:] == pytest.approx(shape.values(usual)[1:])


def test_a_caveat_points_to_pattern_only_where_the_level_forms_the_groups():
    def is_advised(table, **options):
        caveats = covey.cluster(table, ignore="age", **QUICK, **options).summary()["caveats"]
        return any("--by pattern" in each for each in caveats)

    assert is_advised(answers()) and is_advised(answers(worded=True))
    assert not is_advised(answers(generosity=0.1))
    assert not is_advised(answers(), by="pattern")


@pytest.mark.parametrize(("top", "is_rating"), [(5, False), (6, True)])
def test_a_fact_on_nearly_the_same_scale_is_no_rating(top, is_rating):
    draw = np.random.default_rng(0)
    table = pl.DataFrame(draw.integers(1, 7, (200, 6)), [f"q{at}" for at in range(6)])
    table = table.with_columns(education=draw.integers(1, top + 1, 200))
    result = covey.cluster(table, by="pattern", k=2, method="kmeans")
    assert ("education" in result.columns) == is_rating
