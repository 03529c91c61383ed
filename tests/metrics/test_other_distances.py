"""The arguments that the scores share with scikit-learn's."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import sklearn.metrics

from covey import metrics

RANDOM = np.random.default_rng(0)
POINTS, LABELS = RANDOM.normal(size=(90, 4)), RANDOM.integers(4, size=90)
SPARSE = scipy.sparse.random(90, 2000, 0.02, "csc", random_state=0)
CASES = [
    (POINTS, {}),
    (POINTS, {"metric": "cosine"}),
    (POINTS, {"metric": "minkowski", "p": 3}),
    (sklearn.metrics.pairwise_distances(POINTS), {"metric": "precomputed"}),
    (SPARSE, {}),
    (SPARSE, {"metric": "manhattan", "working_memory": 0.01}),
]


@pytest.mark.parametrize(("X", "options"), CASES)
def test_silhouettes_match_scikit_learn(X, options):
    ours, theirs = (m.silhouette_samples(X, LABELS, **options) for m in (metrics, sklearn.metrics))
    np.testing.assert_allclose(ours, theirs, atol=1e-6)
    options = options | {"sample_size": 40, "random_state": 3}
    ours, theirs = (m.silhouette_score(X, LABELS, **options) for m in (metrics, sklearn.metrics))
    assert ours == pytest.approx(theirs, abs=1e-6)


def test_a_weight_repeats_its_row_under_any_metric():
    weights = np.random.default_rng(1).integers(4, size=90) * (LABELS != 2)
    rows = np.repeat(np.arange(90), weights)
    weighted = metrics.silhouette_score(POINTS, LABELS, metric="cityblock", sample_weight=weights)
    repeated = sklearn.metrics.silhouette_score(POINTS[rows], LABELS[rows], metric="cityblock")
    assert weighted == pytest.approx(repeated)


@pytest.mark.parametrize("method", ["min", "geometric", "arithmetic", "max"])
def test_each_mean_of_the_entropies_matches_scikit_learn(method):
    given = {"labels_true": LABELS, "labels_pred": POINTS[:, 0] > 1, "average_method": method}
    theirs = sklearn.metrics.normalized_mutual_info_score(**given)
    assert metrics.normalized_mutual_info_score(**given) == pytest.approx(theirs)


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="average_method must be"):
        metrics.normalized_mutual_info_score(LABELS, LABELS, average_method="median")
    with pytest.raises(ValueError, match="must be square"):
        metrics.silhouette_score(POINTS, LABELS, metric="precomputed")
    with pytest.raises(ValueError, match="sample_size"):
        metrics.silhouette_score(POINTS, LABELS, sample_size=-1)
    with pytest.raises(TypeError, match="toarray"):
        metrics.davies_bouldin_score(SPARSE, LABELS)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_the_entries_of_one_cell_add_up(metric):
    X = SPARSE.tocsr()
    halves = np.repeat(X.data / 2, 2), np.repeat(X.indices, 2), 2 * X.indptr
    repeated = scipy.sparse.csr_array(halves, X.shape)
    expected = sklearn.metrics.silhouette_samples(X, LABELS, metric=metric)
    np.testing.assert_allclose(
        metrics.silhouette_samples(repeated, LABELS, metric=metric), expected
    )
    assert repeated.nnz == 2 * X.nnz


def test_undefined_distances_count_as_zero_unless_all_rows_have_them():
    X = np.abs(POINTS)
    X[:2] = 0.0
    expected = sklearn.metrics.silhouette_score(X, LABELS, metric="braycurtis")
    assert metrics.silhouette_score(X, LABELS, metric="braycurtis") == pytest.approx(expected)
    with pytest.raises(ValueError, match="'correlation' are undefined"):
        metrics.silhouette_score(X, LABELS, metric="correlation")


@pytest.mark.parametrize("score", [metrics.silhouette_score, metrics.davies_bouldin_score])
def test_labels_may_be_a_column_but_nothing_may_be_missing(score):
    assert score(POINTS, LABELS[:, None]) == score(POINTS, LABELS)
    with pytest.raises(ValueError, match="labels has missing values"):
        score(POINTS, [None, *LABELS[1:]])
    with pytest.raises(ValueError, match="NaN"):
        score(pd.DataFrame(POINTS).astype("Float64").shift(), LABELS)
    with pytest.raises(ValueError, match="Complex"):
        score(POINTS + 1j, LABELS)
