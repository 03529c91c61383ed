import numpy as np
import polars as pl
import pytest
from households import households

import covey

TABLE, TRUTH = households()
NEW, NEW_TRUTH = households(300, seed=1)


@pytest.fixture(scope="module")
def model():
    return covey.cluster(TABLE, use="rice,yam,fish,salt,zone").model


def test_columns_may_come_in_any_order_and_rows_one_at_a_time(model):
    assert np.array_equal(model.predict(NEW[NEW.columns[::-1]].drop("id")), NEW_TRUTH)
    assert [model.predict(NEW[row])[0] for row in range(8)] == NEW_TRUTH[:8].tolist()


def test_blanks_and_unseen_categories_are_placed_and_strange_rows_flagged(model):
    new = NEW[:4]
    new[0, "zone"], new[1, "salt"], new[2, "salt"] = "Moon", None, 500.0
    prediction = covey.predict(model, new)
    assert np.array_equal(prediction.labels, NEW_TRUTH[:4])
    assert prediction.outlier.tolist() == [True, False, True, False]


def test_a_missing_column_is_named(model):
    with pytest.raises(covey.CoveyError, match='lacks "yam"'):
        model.predict(NEW.drop("yam"))


def test_drift_is_reported_only_when_shares_really_move(model):
    assert not covey.predict(model, NEW).summary()["drifted"]
    assert not covey.predict(model, NEW[:3]).summary()["drifted"]
    assert covey.predict(model, NEW.filter(NEW_TRUTH > 0)).summary()["drifted"]


def test_aggregates_that_were_skipped_stay_set_aside():
    table = (
        TABLE[:60]
        .drop("year", "zone")
        .with_columns(
            country=pl.Series(
                [f"Land {chr(65 + row // 8)}{chr(97 + row % 8)}" for row in range(60)]
            )
        )
    )
    table[3, "country"], table[7, "country"] = "Euro area", "High income"
    result = covey.cluster(table, skip_aggregates=True)
    assert np.flatnonzero(result.labels < 0).tolist() == [3, 7]
    assert np.array_equal(result.predict(table), result.labels)


def test_a_total_stays_set_aside():
    table = TABLE[:60].drop("year", "zone")
    table = pl.concat([table, table.sum().with_columns(id=pl.lit("Total"))])
    result = covey.cluster(table)
    assert result.labels[-1] == -1
    assert np.array_equal(result.predict(table), result.labels)
