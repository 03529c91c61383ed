"""The steps that relate columns to each other, on tables too wide to compare every pair."""

import tracemalloc

import numpy as np
import polars as pl
import pytest

from covey.algorithms.pca import principal_components
from covey.features import Feature
from covey.preprocessing.impute import fit_imputer
from covey.selection.base import SearchInput
from covey.selection.feature_selection import uninformative_columns
from covey.table.roles.copies import find_copies


def test_a_few_related_columns_are_found_among_thousands():
    random = np.random.default_rng(0)
    points, informative = random.normal(size=(200, 6000)), np.arange(7, 6000, 500)
    points[:, informative] += 1.3 * random.normal(size=(200, 1))
    points[:, 3] += 8 * (random.random(200) < 0.5)
    data = SearchInput(points, [Feature(f"x{at}", "quantity") for at in range(6000)])
    kept = set(range(6000)) - {int(name[1:]) for name in uninformative_columns(data)}
    assert kept >= {3, *informative}
    assert len(kept) <= len(informative) + 5


def test_blanks_are_filled_from_a_sample_of_the_columns():
    random = np.random.default_rng(0)
    features = random.normal(size=(3000, 1)) * random.normal(size=100)
    features += 0.3 * random.normal(size=features.shape)
    missing = random.random(features.shape) < 0.1
    filled = np.where(missing, 0.0, features)
    fit_imputer(np.where(missing, np.nan, features)).fill(filled, missing)
    assert np.corrcoef(filled[missing], features[missing])[0, 1] > 0.9


def test_copies_are_found_however_far_apart_and_however_many():
    values = np.random.default_rng(0).lognormal(size=(60, 3000))
    values[:, 2999], values[:, 1500] = 5 - 2 * values[:, 1], np.log(values[:, 2])
    values[:, 2000:2700] = values[:, [0]]
    found = find_copies(pl.DataFrame(values, [str(at) for at in range(3000)]))
    expected = {str(at): ("0", "exactly") for at in range(2000, 2700)}
    expected |= {"2999": ("1", "on another scale"), "1500": ("2", "through a logarithm")}
    assert found == expected


def test_components_of_few_rows_are_orthonormal_beyond_their_rank():
    points = np.random.default_rng(0).normal(size=(4, 50))[[0, 1, 2, 3, 0, 1]]
    projection, variances = principal_components(points)
    np.testing.assert_allclose(projection.matrix.T @ projection.matrix, np.eye(6), atol=1e-12)
    assert projection.apply(points).var(axis=0) == pytest.approx(variances, abs=1e-12)


def test_no_matrix_of_all_pairs_is_held():
    points = np.random.default_rng(0).normal(size=(50, 8000))
    data = SearchInput(points, [Feature(f"x{at}", "quantity") for at in range(8000)])
    tracemalloc.start()
    fit_imputer(points.T)
    uninformative_columns(data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8000**2 * 2
