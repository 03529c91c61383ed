"""The curves, the heatmap and the names of `--by trend`."""

import numpy as np
import polars as pl
import pytest

import covey
from covey.explain.trend_names import trend_names
from covey.report.heatmap import main_heatmap
from covey.report.trends import trend_charts

HOURS = [f"{hour:02}:00" for hour in range(24)]


def bump(hour, width=1.5):
    return np.exp(-(((np.arange(24) - hour) / width) ** 2))


@pytest.fixture(scope="module")
def days():
    """Two kinds of day with the same peak and dip, one of which also has a busy morning."""
    curves = 5 + 3 * bump(18) - 2 * bump(3) + np.outer(np.arange(120) % 2, 2 * bump(8))
    values = curves + np.random.default_rng(0).normal(0, 0.15, curves.shape)
    return values, covey.cluster(pl.DataFrame(values, HOURS), by="trend", k=2, method="kmeans")


def test_names_leave_out_what_all_share_and_say_what_differs(days):
    _, result = days
    quiet, busy = (result.names[label] for label in result.labels[:2])
    assert quiet.startswith("Lower from 07:00 to 09:00") and "eak" not in quiet
    assert busy.startswith("Higher from 07:00 to 09:00")


def test_only_the_curves_that_share_a_peak_get_a_contrast():
    curves = 3 * np.array([bump(18) + 0.6 * bump(6), bump(19), bump(11)])
    first, second, third = trend_names(curves, np.ones(3, int), HOURS)
    assert first.startswith("peak at 18:00, higher from 05:00") and third == "peak at 11:00"
    assert second.startswith("peak at 19:00, ")


def test_the_heatmap_is_in_time_order(days):
    grid = main_heatmap(days[1].outcome)
    assert [line.label for line in grid.shown] == [f"{hour} (shape)" for hour in HOURS]


def test_each_curve_is_its_groups_median_within_a_band(days):
    values, result = days
    (chart,) = trend_charts(result.outcome, result.names, ["#000", "#888"])
    shapes = (values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True)
    curves = chart.spec["layer"][2]["data"]["values"]
    assert len(curves) == 2 and 'data-chart="trend"' in result.report()
    for curve in curves:  # The vertical axis runs downward.
        median = np.median(shapes[result.labels == curve["group"]], axis=0)
        assert np.corrcoef(curve["y"], median)[0, 1] < -0.999
        assert (np.diff([curve["high"], curve["y"], curve["low"]], axis=0) > 0).all()
