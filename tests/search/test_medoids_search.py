import numpy as np
import polars as pl
import pytest

from covey.errors import CoveyError
from covey.methods.distances import DISTANCES
from covey.metrics import adjusted_rand_score
from covey.search.medoids import recipe_for, search
from covey.search.problem import Problem
from covey.space.fit import fit_space

PROFILES = np.array([[20.0, 4, 4], [4, 20, 4], [4, 4, 20]])


def amounts(rows):
    truth = np.arange(rows) % 3
    return PROFILES[truth] + np.random.default_rng(0).uniform(-1, 1, (rows, 3)), truth


def problem_for(values, distance, **options):
    frame = pl.DataFrame(values)
    kinds = {name: "quantity" if t.is_numeric() else "category" for name, t in frame.schema.items()}
    space = fit_space(frame, kinds, None, recipe_for(distance))
    return Problem(space.encode(frame), space.features, **options)


@pytest.mark.parametrize("distance", DISTANCES)
def test_every_distance_finds_plain_groups(distance):
    values, truth = amounts(90)
    problem = problem_for(values, distance, k=(2, 3) if distance == "mahalanobis" else None)
    finding = search(problem, distance)
    assert adjusted_rand_score(truth, finding.labels) == 1
    assert (finding.placer.place(problem.points).labels == finding.labels).all()
    assert all((problem.points == medoid).all(axis=1).any() for medoid in finding.placer.medoids)


@pytest.mark.parametrize("distance", ["cosine", "correlation", "jensen-shannon"])
def test_pattern_distances_ignore_size(distance):
    values, truth = amounts(90)
    sized = values * np.random.default_rng(1).lognormal(0, 2, (90, 1))
    assert adjusted_rand_score(truth, search(problem_for(sized, distance), distance).labels) == 1


def test_gower_groups_a_mixed_table():
    truth = np.arange(80) % 2
    table = {"size": np.arange(80.0) * 1e6, "colour": np.array(["red", "blue"])[truth]}
    table["shape"] = np.array(["round", "flat"])[truth]
    assert adjusted_rand_score(truth, search(problem_for(table, "gower"), "gower").labels) == 1


def test_a_large_table_is_sampled_and_says_so():
    values, truth = amounts(6000)
    finding = search(problem_for(values, "manhattan", k=(3, 3)), "manhattan")
    assert adjusted_rand_score(truth, finding.labels) == 1
    assert "sample of" in finding.notes[0]


def test_weights_move_the_medoid():
    problem = problem_for({"x": [1.0, 2, 3]}, "gower", k=(1, 1), weights=np.array([1.0, 1, 9]))
    assert search(problem, "gower").placer.medoids.tolist() == [[3]]


@pytest.mark.parametrize("distance", ["bray-curtis", "jensen-shannon"])
def test_a_negative_column_is_named(distance):
    problem = problem_for({"sales": [1.0, 2, 3, 4], "profit": [1.0, -2, 3, 5]}, distance)
    with pytest.raises(CoveyError, match="'profit' holds negative"):
        search(problem, distance)
