"""Customers' segments and names, as a marketer would want them."""

from datetime import date, timedelta

import numpy as np
import polars as pl
import pytest

import covey

QUICK = {"k": 3, "method": "kmeans"}
LOG = {"rows": "customer", "time": "day", "values": "amount"}


def seasonal(count=900):
    """Recency comes in three overlapping waves. How much people buy is one continuum."""
    draw = np.random.default_rng(0)
    recency = np.array([60, 170, 280])[np.arange(count) % 3] + draw.normal(0, 25, count)
    frequency = np.ceil(draw.lognormal(1.3 - recency / 300, 0.8))
    monetary = frequency * draw.lognormal(3, 0.6, count)
    columns = {"Recency": recency.clip(0).round(), "Frequency": frequency, "Monetary": monetary}
    return pl.DataFrame(columns)


def log_of(days_of_each):
    lines = [
        (f"C{number}", date(2024, 1, 1) + timedelta(int(day)), 10.0 + number % 7 + day / 50)
        for number, days in enumerate(days_of_each)
        for day in days
    ]
    return pl.DataFrame(lines, ["customer", "day", "amount"], orient="row")


def test_waves_of_recency_do_not_hide_the_best_customers():
    table = seasonal()
    result = covey.cluster(table)
    assert any("only ranges of recency" in note for note in result.summary()["notes"])
    (best,) = (at for at, name in enumerate(result.names) if "frequent customers, high" in name)
    assert table["Frequency"].filter(result.labels == best).quantile(0.05) > 1
    other = covey.cluster(table.rename({"Recency": "depth"}))
    assert any("largely ranges of “depth”" in caveat for caveat in other.caveats)


@pytest.mark.parametrize(
    "other_meaning",
    [pl.col("Recency").max() - pl.col("Recency"), pl.col("Recency") // 80, pl.col("Frequency") - 1],
)
def test_scores_and_other_conventions_keep_the_usual_names(other_meaning):
    names = covey.cluster(seasonal(300).with_columns(other_meaning), **QUICK).names
    assert not any("customers" in name for name in names)


def test_customers_who_keep_their_slow_rhythm_are_not_fading():
    kinds = [[0, 120, 240], [5], [330, 340, 350]]
    result = covey.cluster(log_of(np.add(kinds[n % 3], n % 11) for n in range(90)), **LOG, **QUICK)
    assert sorted(name.split()[0] for name in result.names) == ["Active", "Lapsed", "New"]


def test_a_cohorts_tenure_only_describes():
    draw = np.random.default_rng(0)
    log = log_of([n % 30, *draw.integers(30, 400, n % 6)] for n in range(120))
    assert sorted(covey.cluster(log, **LOG, **QUICK).columns) == ["frequency", "recency", "value"]
    assert "tenure" in covey.cluster(log, **LOG, **QUICK, use="tenure,value").columns


def test_a_log_whose_dates_are_digits_is_recognised():
    draw = np.random.default_rng(0)
    log = log_of(draw.integers(0, 400, 1 + n % 6) for n in range(200))
    log = log.with_columns(date=pl.col("day").dt.strftime("%Y%m%d").cast(int)).drop("day")
    assert "--rows customer --time date --values amount" in covey.inspect(log)["caveats"][0]
