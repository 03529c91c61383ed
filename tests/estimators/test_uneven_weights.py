"""A table so large that it is searched on a sample, with most of its weight on a few rows."""

import numpy as np
import polars as pl
import pytest
import sklearn.cluster
from sklearn.exceptions import ConvergenceWarning

import covey

X = np.random.default_rng(0).normal(size=(20_000, 3))


def test_a_few_heavy_rows_leave_room_in_the_sample_for_the_rest():
    weights = np.where(np.arange(len(X)) < 20, 1e7, 1.0)
    ours, theirs = (
        library.KMeans(100, random_state=0).fit(X, sample_weight=weights)
        for library in (covey, sklearn.cluster)
    )
    assert ours.inertia_ <= theirs.inertia_


def test_fewer_rows_with_a_weight_than_clusters():
    with pytest.warns(ConvergenceWarning, match=r"distinct clusters \(60\)"):
        covey.KMeans(100, random_state=0).fit(X, sample_weight=np.arange(len(X)) < 60)


def test_the_whole_job_sees_the_light_rows_too():
    rows = np.random.default_rng(1).normal(size=(25_000, 3))
    table = pl.DataFrame(rows).with_columns(w=np.where(np.arange(len(rows)) < 20, 1e7, 1.0))
    assert covey.cluster(table, weight="w", k=50, method="kmeans").k == 50
