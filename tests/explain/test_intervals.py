"""The intervals of described columns cover the true mean, and hold only values that it can have."""

import numpy as np
import pytest
from grouped_rows import explained
from scipy import stats

from covey.explain.inference import compare_clusters

SIZES, REPEATS = [300, 60, 15, 5], 300


def intervals(values, sizes=SIZES, kind="quantity"):
    """The lower and the upper ends, each of shape (n_columns, k)."""
    columns = {f"c{at}": own.astype(float) for at, own in enumerate(values)}
    labels, kinds = np.arange(len(sizes)).repeat(sizes), dict.fromkeys(columns, kind)
    found = explained(columns, labels, used=[], described=list(columns), kinds=kinds).described
    return np.array([[each.low, each.high] for each in compare_clusters(found)]).swapaxes(0, 1)


@pytest.mark.parametrize(
    ("law", "kind", "limits"),
    [
        (stats.norm(50, 5), "quantity", (0, np.inf)),
        (stats.expon(scale=40), "quantity", (0, np.inf)),
        (stats.lognorm(1.3, scale=500), "quantity", (0, np.inf)),
        (stats.nbinom(0.2, 0.1), "quantity", (0, np.inf)),
        (stats.beta(2, 1), "quantity", (0, 1)),
        (stats.beta(3, 1, scale=100), "quantity", (0, 100)),
        (stats.binom(4, 0.6, loc=1), "ordered", (1, 5)),
        (stats.bernoulli(0.1), "yes/no", (0, 1)),
    ],
)
def test_coverage_and_limits(law, kind, limits):
    low, high = intervals(law.rvs((REPEATS, sum(SIZES)), random_state=0), kind=kind)
    assert limits[0] <= low.min() and high.max() <= limits[1]
    coverage = ((low <= law.mean()) & (law.mean() <= high)).mean(axis=0)
    assert coverage.min() > 0.89 and 0.92 < coverage.mean() < 0.98


def test_a_tight_group_does_not_borrow_the_spread_of_a_skewed_one():
    draw = np.random.default_rng(0)
    tight = draw.normal(70, 2, 50)
    low, high = intervals([np.r_[draw.lognormal(3, 1.5, 300), tight]], [300, 50])
    student = stats.ttest_1samp(tight, 0).confidence_interval()
    assert (low[0, 1], high[0, 1]) == pytest.approx(student, abs=0.02)
