"""A model of customers is replayed on a log that has grown since."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import covey
from covey.model.log_span import within_span
from covey.table.table import Pivot, RollUp, Valued

LOG = {"rows": "customer", "time": "day", "values": "spend"}
START = date(2024, 1, 1)


def log(days):
    """Regulars, and one-time buyers who come at a steady rate."""
    draw = np.random.default_rng(0)
    visits = [(f"R{n}", day) for day in range(days) for n in range(80) if draw.random() < 0.1]
    visits += [(f"O{day}-{n}", day) for day in range(days) for n in range(2)]
    lines = [(who, START + timedelta(day), draw.lognormal(3, 0.3)) for who, day in visits]
    return pl.DataFrame(lines, list(LOG.values()), orient="row")


@pytest.mark.parametrize("method", ["density", "kmeans"])
def test_steady_customers_keep_their_group_and_are_no_outliers(method):
    model = covey.cluster(log(90), **LOG, method=method, k=2 if method == "density" else 3).model
    for days in (120, 360):
        later = covey.predict(model, log(days))
        assert later.outlier.mean() < 0.05
        customers = later.table.data.with_columns(name=np.array(model.names)[later.labels])
        assert customers["tenure"].max() == days - 1
        is_regular = customers["customer"].str.starts_with("R")
        assert (customers["name"].str.contains("frequent") == is_regular).mean() > 0.98
    assert (covey.revise(model, log(360)).labels == later.labels).all()


@pytest.mark.parametrize("engine", ["memory", "disk"])
@pytest.mark.parametrize("edit", [{}, {"merge": ["0,1"]}, {"shorten": 2}])
def test_a_revision_on_a_longer_log_describes_the_true_measures(engine, edit, tmp_path):
    model = covey.cluster(log(90), **LOG, method="kmeans", k=3).model
    log(200).write_parquet(longer := tmp_path / "log.parquet")
    revised = covey.revise(model, longer, engine=engine, **edit)
    assert (revised.model.predict(longer) == revised.labels).all()
    measures = ["recency", "frequency", "value", "tenure"]
    customers = covey.predict(model, longer).table.data.with_columns(cluster=revised.labels)
    means = customers.group_by("cluster").agg(pl.col(measures).mean()).sort("cluster")
    np.testing.assert_allclose(revised.profile()[measures], means[measures])


def test_a_long_history_keeps_its_rate_and_its_value_per_purchase():
    pivot = Pivot(
        ["id"], ["day"], [Valued("spend", "sum", True)], {}, rollup=RollUp("spend", 0, 101)
    )
    names = ["recency", "frequency", "value", "tenure"]
    cases = {
        (5, 3, 30.0, 100): (5, 3, 30.0, 100),
        (5, 21, 210.0, 200): (5, 11, 110.0, 100),
        (300, 1, 40.0, 300): (100, 1, 40.0, 100),
        (20, 2, 50.0, 900): (20, 2, 50.0, 100),
        (None,) * 4: (None,) * 4,
    }
    frame = pl.DataFrame(list(cases), names, orient="row")
    assert within_span(frame, pivot).rows() == list(cases.values())
