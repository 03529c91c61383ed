import numpy as np
from sklearn.manifold import trustworthiness

import covey
from covey.algorithms.embedding import embed
from covey.algorithms.neighbours import Neighbours
from covey.algorithms.pca import principal_components
from covey.report.projection import project_rows


def corners(k, apart=9.0, rows=480):
    """A blob on each of k axes. No plane shows more than a few of them apart."""
    noise = np.random.default_rng(0).normal(size=(rows, max(k, 3)))
    return noise + apart * np.eye(k, noise.shape[1])[np.arange(rows) % k]


def test_an_embedding_keeps_neighbours_that_a_plane_loses_and_repeats():
    points = corners(12)
    plane = principal_components(points, count=2)[0].apply(points)
    neighbours = Neighbours(points, 10).index
    layout = embed(neighbours, plane)
    assert trustworthiness(points, layout) > 0.96 > 0.92 > trustworthiness(points, plane)
    np.testing.assert_array_equal(embed(neighbours, plane), layout)


def test_equal_rows_get_a_finite_layout():
    assert np.isfinite(embed(Neighbours(np.zeros((40, 3)), 10).index, np.zeros((40, 2)))).all()


def test_groups_that_a_plane_hides_are_shown_apart():
    layout = project_rows(covey.cluster(corners(10)).outcome)
    assert "neighbour embedding" in layout.caption
    nearest = Neighbours(layout.points, 1).index[:, 0]
    assert np.mean(layout.clusters[nearest] == layout.clusters) > 0.98


def test_plain_groups_and_single_clouds_keep_their_plane():
    for points in corners(3), corners(8, apart=0.0):
        assert "of the variation" in project_rows(covey.cluster(points, k=3).outcome).caption
