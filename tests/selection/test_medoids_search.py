import numpy as np
import polars as pl
import pytest

from covey.algorithms.medoids import DISTANCES
from covey.errors import CoveyError
from covey.metrics import adjusted_rand_score
from covey.preprocessing.fitting import fit_columns
from covey.selection.base import SearchInput
from covey.selection.standard_methods import scaling_for, search_medoids

PROFILES = np.array([[20.0, 4, 4], [4, 20, 4], [4, 4, 20]])


def amounts(rows):
    truth = np.arange(rows) % 3
    return PROFILES[truth] + np.random.default_rng(0).uniform(-1, 1, (rows, 3)), truth


def search_input(values, distance, **options):
    frame = pl.DataFrame(values)
    kinds = {name: "quantity" if t.is_numeric() else "category" for name, t in frame.schema.items()}
    preprocessor = fit_columns(frame, kinds, None, scaling_for(distance))
    return SearchInput(preprocessor.encode(frame), preprocessor.features, **options)


@pytest.mark.parametrize("distance", DISTANCES)
def test_every_distance_finds_plain_groups(distance):
    values, truth = amounts(90)
    data = search_input(values, distance, k=(2, 3) if distance == "mahalanobis" else None)
    search_result = search_medoids(data, distance)
    assert adjusted_rand_score(truth, search_result.labels) == 1
    assert (search_result.predictor.predict(data.points).labels == search_result.labels).all()
    assert all(
        (data.points == medoid).all(axis=1).any() for medoid in search_result.predictor.medoids
    )


@pytest.mark.parametrize("distance", ["cosine", "correlation", "jensen-shannon"])
def test_pattern_distances_ignore_size(distance):
    values, truth = amounts(90)
    sized = values * np.random.default_rng(1).lognormal(0, 2, (90, 1))
    assert (
        adjusted_rand_score(truth, search_medoids(search_input(sized, distance), distance).labels)
        == 1
    )


def test_gower_groups_a_mixed_table():
    truth = np.arange(80) % 2
    table = {"size": np.arange(80.0) * 1e6, "colour": np.array(["red", "blue"])[truth]}
    table["shape"] = np.array(["round", "flat"])[truth]
    assert (
        adjusted_rand_score(truth, search_medoids(search_input(table, "gower"), "gower").labels)
        == 1
    )


def test_a_large_table_is_sampled_and_says_so():
    values, truth = amounts(6000)
    search_result = search_medoids(search_input(values, "manhattan", k=(3, 3)), "manhattan")
    assert adjusted_rand_score(truth, search_result.labels) == 1
    assert "sample of" in search_result.notes[0]


def test_weights_move_the_medoid():
    data = search_input({"x": [1.0, 2, 3]}, "gower", k=(1, 1), weights=np.array([1.0, 1, 9]))
    assert search_medoids(data, "gower").predictor.medoids.tolist() == [[3]]


@pytest.mark.parametrize("distance", ["bray-curtis", "jensen-shannon"])
def test_a_negative_column_is_named(distance):
    data = search_input({"sales": [1.0, 2, 3, 4], "profit": [1.0, -2, 3, 5]}, distance)
    with pytest.raises(CoveyError, match="'profit' holds negative"):
        search_medoids(data, distance)
