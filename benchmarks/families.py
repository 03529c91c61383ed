"""Mixture fits beside scikit-learn's, and density hierarchies beside fast_hdbscan's."""

import warnings
from functools import partial

import fast_hdbscan
import numpy as np
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from timing import fastest, header, log_uniform, milliseconds, row, run_parts, sum_up

from covey.algorithms.density import DensityTree
from covey.algorithms.kmeans import kmeans
from covey.algorithms.mixture import MixtureFitter
from covey.algorithms.neighbours import Neighbours
from covey.engines.threads import serial_blas
from covey.metrics import adjusted_rand_score

ITERATIONS, NEIGHBOURS = 20, 15
PEER_NAMES = {"spherical": "spherical", "diagonal": "diag", "tied": "tied", "full": "full"}


def our_mixture(points, k, shape):
    with serial_blas:
        start = kmeans(points, k).labels
        fitter = MixtureFitter(points, np.ones(len(points)), shape, 1e-6 * np.eye(points.shape[1]))
        return fitter.fit(start, ITERATIONS, tolerance=0.0).log_likelihood / len(points)


def their_mixture(points, k, shape):
    model = GaussianMixture(
        k, covariance_type=PEER_NAMES[shape], max_iter=ITERATIONS, tol=0, random_state=0
    )
    return model.fit(points).lower_bound_


def our_density(points, k):
    return DensityTree(Neighbours(points, NEIGHBOURS), NEIGHBOURS).cut(k)


def their_density(points):
    return fast_hdbscan.HDBSCAN(min_samples=NEIGHBOURS, min_cluster_size=100).fit_predict(points)


def blobs(seed, deviation):
    """Four tables, from few columns to many: each one's shape in words, k, points and labels."""
    random = np.random.default_rng(seed)
    for widths in ((2, 3), (4, 7), (8, 15), (16, 32)):
        rows, columns = log_uniform(random, 10_000, 40_000), log_uniform(random, *widths)
        k = log_uniform(random, 3, 16)
        table = make_blobs(rows, columns, centers=k, cluster_std=deviation, random_state=seed)
        yield f"{rows:,} x {columns}", k, *table


def mixtures(seed):
    """Mixtures, from a k-means start, for a fixed number of iterations."""
    header("table", "k", "shape", "Covey ms", "scikit-learn", "ratio", "log-likelihood", "theirs")
    ratios = []
    for name, k, points, _ in blobs(seed, 2):
        for shape in PEER_NAMES:
            ours, fit = fastest(partial(our_mixture, points, k, shape))
            theirs, peer = fastest(partial(their_mixture, points, k, shape))
            ratios.append(theirs / ours)
            row(
                name,
                k,
                shape,
                *milliseconds([ours, theirs]),
                f"{ratios[-1]:.1f}x",
                f"{fit:.2f}",
                f"{peer:.2f}",
            )
    sum_up(ratios)


def densities(seed):
    """Density: the whole hierarchy and one cut. Only Covey is told k."""
    header("table", "Covey ms", "fast_hdbscan", "ratio", "adjusted Rand", "theirs")
    ratios = []
    for name, k, points, truth in blobs(seed, 0.6):
        ours, labels = fastest(partial(our_density, points, k))
        theirs, peer = fastest(partial(their_density, points))
        ratios.append(theirs / ours)
        scores = (f"{adjusted_rand_score(truth, each):.2f}" for each in (labels, peer))
        row(name, *milliseconds([ours, theirs]), f"{ratios[-1]:.1f}x", *scores)
    sum_up(ratios)


if __name__ == "__main__":
    warnings.simplefilter("ignore", ConvergenceWarning)
    small, _ = make_blobs(500)
    our_mixture(small, 3, "full"), our_density(small, 3), their_density(small)  # Compile first.
    run_parts(__doc__, mixtures, densities)
