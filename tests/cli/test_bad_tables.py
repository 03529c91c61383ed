"""Odd tables and options give groups or a CoveyError, through every method. Never a crash."""

import json

import numpy as np
import polars as pl
import pytest

import covey

RANDOM = np.random.default_rng(0)
BLOBS = RANDOM.normal(size=(60, 3)) + 8 * (np.arange(60) % 2)[:, None]


def with_cell(value):
    points = BLOBS.copy()
    points[7, 1] = value
    return points


TABLES = {
    "two rows": BLOBS[:2],
    "three rows": BLOBS[:3],
    "one column": BLOBS[:, :1],
    "two distinct rows": BLOBS[:2].repeat(20, axis=0),
    "one odd row": np.r_[np.zeros((40, 2)), [[1.5, 2.5]]],
    "wider than long": RANDOM.normal(size=(5, 40)),
    "infinity": with_cell(np.inf),
    "one 1e300": with_cell(1e300),
    "all huge": BLOBS * 1e300,
    "all tiny": BLOBS * 1e-300,
    "mostly blank": np.where(RANDOM.random((60, 3)) < 0.6, np.nan, BLOBS),
    "one category": pl.DataFrame({"kind": list("abc") * 20}),
}
METHODS = ["auto", "kmeans", "minibatch", "crow", "ratio", "mixture", "density", "graph", "medoids"]


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("name", TABLES)
@pytest.mark.filterwarnings("error::RuntimeWarning")
def test_an_odd_table_is_answered_or_refused(name, method):
    try:
        result = covey.cluster(TABLES[name], method=method)
    except covey.CoveyError as error:
        # One row is no dense region, so density alone may refuse more than a handful of rows.
        assert len(TABLES[name]) <= 5 or (name, method) == ("one odd row", "density")
        assert "\n" not in str(error)
        return
    assert set(result.labels) - {-1} == set(range(result.k))
    assert len(set(result.names)) == result.k
    assert json.dumps(result.summary(), allow_nan=False) and result.report()


@pytest.mark.parametrize("name", ["one column", "infinity", "one 1e300", "all huge", "all tiny"])
def test_extreme_numbers_do_not_hide_clear_groups(name):
    result = covey.cluster(TABLES[name])
    assert covey.metrics.adjusted_rand_score(np.arange(60) % 2, result.labels) > 0.9
