"""k-means beside scikit-learn, scikit-learn-intelex and FAISS.

Usage: python benchmarks/kmeans.py [lloyd] [defaults] [minibatch] [predict]
"""

import itertools
import sys
from functools import partial

import faiss
import numpy as np
import sklearn.cluster
import sklearnex.cluster
from timing import fastest, header, milliseconds, row, sum_up

import covey

ITERATIONS = 20
SHAPES = [
    (1_000_000, 3, 5),
    (300_000, 3, 256),
    (1_000_000, 8, 16),
    (300_000, 16, 64),
    (300_000, 32, 8),
    (100_000, 64, 256),
    (100_000, 128, 5),
    (100_000, 128, 64),
]
# How far apart the true centres lie, in standard deviations of a group. "none" is one cloud, where
# pruning helps least.
SEPARATIONS = {"clear": 12.0, "poor": 3.0, "none": 0.0}


def blobs(rows, columns, k, separation, dtype=np.float64, seed=0):
    random = np.random.default_rng([seed, rows, columns, k])
    centres = random.normal(size=(k, columns)) * SEPARATIONS[separation] / np.sqrt(2 * columns)
    points = random.standard_normal((rows, columns), dtype)
    points += centres.astype(dtype)[random.integers(k, size=rows)]
    return points


def inertia(points, centres):
    validate_clusters = covey.KMeans(len(centres), init=centres, max_iter=1).fit(centres)
    validate_clusters.cluster_centers_ = np.asarray(centres, np.float64)
    return -validate_clusters.score(points)


def faiss_lloyd(points, start, iterations):
    model = faiss.Kmeans(
        points.shape[1], len(start), niter=iterations, max_points_per_centroid=10**9
    )
    model.train(points.astype(np.float32, copy=False), init_centroids=start.astype(np.float32))
    return model.centroids


def fitted(estimator, points, *arguments, **options):
    return estimator(*arguments, **options).fit(points)


def lloyd():
    """The whole `fit`, from the same centres, for the same number of iterations."""
    header(
        "rows x columns, k",
        "groups",
        "dtype",
        "Covey ms",
        "scikit-learn",
        "intelex",
        "FAISS",
        "ratio",
        "inertia / scikit-learn's",
    )
    ratios = []
    dtypes = itertools.cycle([np.float32, np.float64])
    for (rows, columns, k), separation in itertools.product(SHAPES, SEPARATIONS):
        points = blobs(rows, columns, k, separation, next(dtypes))
        start = points[:k].copy()
        options = {"init": start, "n_init": 1, "max_iter": ITERATIONS, "tol": 0}
        ours, model = fastest(partial(fitted, covey.KMeans, points, k, **options))
        options["max_iter"] = model.n_iter_
        plain, theirs = fastest(partial(fitted, sklearn.cluster.KMeans, points, k, **options))
        intel, _ = fastest(partial(fitted, sklearnex.cluster.KMeans, points, k, **options))
        meta, _ = fastest(partial(faiss_lloyd, points, start, model.n_iter_))
        ratios.append(min(plain, intel, meta) / ours)
        quality = model.inertia_ / inertia(points, theirs.cluster_centers_)
        times = milliseconds([ours, plain, intel, meta])
        row(
            f"{rows:,} x {columns}, {k}",
            separation,
            points.dtype,
            *times,
            f"{ratios[-1]:.1f}x",
            f"{quality:.5f}",
        )
    sum_up(ratios)


def beside_scikit_learn(name, shapes, **their_options):
    header(
        "rows x columns, k",
        "groups",
        "Covey ms",
        "scikit-learn",
        "ratio",
        "inertia / scikit-learn's",
    )
    ratios = []
    for (rows, columns, k), separation in itertools.product(shapes, ["clear", "poor"]):
        points = blobs(rows, columns, k, separation, seed=1)
        ours, model = fastest(partial(fitted, getattr(covey, name), points, k, random_state=0))
        peer = getattr(sklearn.cluster, name)
        plain, theirs = fastest(partial(fitted, peer, points, k, random_state=0, **their_options))
        ratios.append(plain / ours)
        quality = model.inertia_ / theirs.inertia_
        row(
            f"{rows:,} x {columns}, {k}",
            separation,
            *milliseconds([ours, plain]),
            f"{ratios[-1]:.1f}x",
            f"{quality:.5f}",
        )
    sum_up(ratios)


def defaults():
    """`KMeans.fit` with defaults, beside ten restarts."""
    shapes = [
        (200, 6, 4),
        (2_000, 12, 8),
        (20_000, 2, 40),
        (20_000, 20, 8),
        (20_000, 200, 10),
        (300_000, 10, 12),
    ]
    beside_scikit_learn("KMeans", shapes, n_init=10)


def minibatch():
    """`MiniBatchKMeans.fit` with defaults. Neither of the other peers has one."""
    beside_scikit_learn(
        "MiniBatchKMeans", [(20_000, 20, 8), (1_000_000, 8, 16), (100_000, 128, 64)]
    )


def predict():
    """`predict`, with the same centres."""
    header("rows x columns, k", "dtype", "Covey ms", "scikit-learn", "intelex", "FAISS", "ratio")
    ratios = []
    for (rows, columns, k), dtype in zip(SHAPES, itertools.cycle([np.float64, np.float32])):
        points = blobs(rows, columns, k, "poor", dtype)
        times = []
        for library in (covey, sklearn.cluster, sklearnex.cluster):
            model = library.KMeans(k, init=points[:k], n_init=1, max_iter=2).fit(points[:10_000])
            times.append(fastest(partial(model.predict, points))[0])
        index = faiss.IndexFlatL2(columns)
        index.add(model.cluster_centers_)
        times.append(fastest(partial(index.search, points, 1))[0])
        ratios.append(min(times[1:]) / times[0])
        row(f"{rows:,} x {columns}, {k}", points.dtype, *milliseconds(times), f"{ratios[-1]:.1f}x")
    sum_up(ratios)


if __name__ == "__main__":
    for kind in (np.float32, np.float64):  # Compile first.
        covey.KMeans(99).fit(blobs(200_000, 3, 3, "poor", kind))
    for part in (lloyd, defaults, minibatch, predict):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n{part.__doc__}")
            part()
