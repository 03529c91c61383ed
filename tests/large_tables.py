"""Tables for the engines that stream, and what it means for two results to agree."""

import numpy as np
import polars as pl
import pytest


def customers(rows, seed=0):
    """Three groups, with a row counter, blanks, a category, words and a weight."""
    random = np.random.default_rng(seed)
    group = random.choice(3, rows, p=[0.5, 0.3, 0.2])
    centres = np.array([[0, 0, 0], [7, 0, 5], [0, 8, 5]])
    values = (20 + centres[group] + random.normal(size=(rows, 3))).round(3)
    frame = pl.DataFrame(values, ["spend", "visits", "basket"], orient="row")
    return frame.select(
        pl.Series("first", np.arange(1, rows + 1)),
        pl.all().exclude("basket"),
        pl.when(pl.Series(random.random(rows) > 0.02)).then("basket"),
        pl.Series("region", random.choice(["north", "south", "east"], rows)),
        pl.Series("member", random.choice(["yes", "no"], rows)),
        pl.Series("w", random.integers(0, 40, rows) / 8),
    )


def assert_same(result, expected):
    """The labels are equal, and so is all that the summary says of the groups."""
    assert np.array_equal(result.labels, expected.labels)
    assert np.array_equal(result.outlier, expected.outlier)
    np.testing.assert_allclose(result.confidence, expected.confidence, atol=1e-5)
    ours, theirs = result.summary(), expected.summary()
    for key in ("rows", "rows_clustered", "k", "verdict", "columns_used", "clusters", "scores"):
        assert ours[key] == _nearly(theirs[key]), key


def _nearly(value):
    if isinstance(value, dict):
        return {key: _nearly(each) for key, each in value.items()}
    if isinstance(value, list):
        return list(map(_nearly, value))
    return pytest.approx(value, rel=1e-5, abs=1e-8) if isinstance(value, float) else value
