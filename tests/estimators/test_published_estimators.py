import pickle

import numpy as np
import pandas as pd
import pytest
from naive import buddy as naive
from sklearn.base import clone
from sklearn.datasets import load_wine, make_blobs
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import parametrize_with_checks

import covey
from covey.metrics import adjusted_rand_score

REPEATS = "a random start, or a single move, differs once a row is repeated rather than weighted"


@parametrize_with_checks(
    [covey.CrowKMeans(), covey.RatioKMeans(), covey.RatioKMeans(2, distance="plain")],
    expected_failed_checks=lambda _: {"check_sample_weight_equivalence_on_dense_data": REPEATS},
)
def test_estimator_checks(estimator, check):
    check(estimator)


def test_crow_finds_the_cultivars_of_wine_without_all_columns():
    table, truth = load_wine(return_X_y=True)
    crow = covey.CrowKMeans().fit(scale(table))
    assert adjusted_rand_score(truth, crow.labels_) >= 0.75
    assert 2 <= crow.support_.sum() <= 12
    assert (crow.predict(scale(table)) == crow.labels_).all()


def test_crow_finds_five_planted_columns_among_fifty():
    random = np.random.default_rng(0)
    table = random.normal(size=(200, 50))
    table[:, 20:25] += 3 * random.random((3, 5)).argsort(axis=0)[random.integers(3, size=200)]
    crow = covey.CrowKMeans().fit(scale(table))
    assert (crow.n_clusters_, np.flatnonzero(crow.support_).tolist()) == (3, [20, 21, 22, 23, 24])


@pytest.mark.parametrize("settings", [{}, {"distance": "plain"}, {"n_clusters": (3, 6)}])
def test_ratio_chooses_k(settings):
    table, truth = make_blobs(200, centers=8 * np.eye(4), random_state=0)
    assert adjusted_rand_score(truth, covey.RatioKMeans(**settings).fit_predict(table)) == 1.0


def test_ratio_starts_where_it_is_told():
    table, truth = make_blobs(90, centers=8 * np.eye(3), random_state=0)
    assert (covey.RatioKMeans(init=8 * np.eye(3)).fit_predict(table) == truth).all()
    history = covey.RatioKMeans(3, init="random").fit(table).ratio_history_
    assert history[-1] <= history[0]
    with pytest.raises(ValueError, match="init has shape"):
        covey.RatioKMeans(2, init=np.eye(3)).fit(table)


def test_buddy_takes_strings_and_survives_cloning_and_pickling():
    texts = [f"{'ab' * (row % 17)}{row}" for row in range(60)]
    fitted = pickle.loads(pickle.dumps(clone(covey.BuddyClustering(levels=2)).fit(texts)))
    levels = naive.groups_by_level(list(map(naive.weight, texts)), 2)
    assert fitted.level_labels_.T.tolist() == list(map(naive.labels, levels))
    assert fitted.predict(["", "z" * 99]).tolist() == [0, 3]


@pytest.mark.parametrize("holder", [list, np.array, pd.DataFrame])
def test_buddy_adds_the_weights_of_a_tables_columns(holder):
    table = holder([["AB", "A"], ["", "B"], ["A", "A"]])
    assert covey.BuddyClustering().fit(table).weights_.tolist() == [261, 66, 130]
