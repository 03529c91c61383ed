"""KMeans and MiniBatchKMeans on sparse rows, beside scikit-learn's: time, memory and inertia.

The seed draws the tables and k. Memory is the peak that a fit allocates, by tracemalloc.
"""

import tracemalloc
from functools import partial

import numpy as np
import sklearn.cluster
from scipy.sparse import csr_array
from sklearn.feature_extraction.text import TfidfTransformer
from timing import fastest, header, log_uniform, row, seeded_parser, sum_up

import covey


def documents(random, rows, columns):
    """Tf-idf of Zipf's words, hashed into the columns. A third of a row's words are its topic's."""
    topics, lengths = random.integers(10, 40), random.poisson(random.integers(40, 100), rows)
    owner = np.repeat(np.arange(rows), lengths)
    ranks = (200_000 ** random.random(len(owner))).astype(int)
    topic = np.where(
        random.random(len(owner)) < 1 / 3, random.integers(topics, size=rows)[owner], -1
    )
    words = random.integers(columns, size=200_000)[(ranks + 997 * (topic + 1)) % 200_000]
    return TfidfTransformer().fit_transform(matrix(np.ones(len(owner)), owner, words, columns))


def noise(random, rows, columns):
    """Values in random places, which fill most columns and form no clusters."""
    owner = np.repeat(np.arange(rows), random.integers(30, 100))
    places = random.integers(columns, size=len(owner))
    return matrix(random.random(len(owner)), owner, places, columns)


def matrix(values, rows, places, columns):
    cells = rows.astype(np.int32), places.astype(np.int32)
    return csr_array((values, cells), shape=(rows[-1] + 1, columns))


def measure(estimator, X):
    """Seconds, megabytes and inertia."""
    seconds, fitted = fastest(partial(estimator.fit, X), repeats=3, enough=2)
    inertia = -fitted.score(X)
    tracemalloc.start()
    sklearn.clone(estimator).fit(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6, inertia


def main(seed):
    random, ratios = np.random.default_rng(seed), []
    header(
        "job", "Covey s", "scikit-learn s", "ratio", "MB: Covey", "scikit-learn", "inertia ratio"
    )
    for name, columns in (("KMeans", 100_000), ("MiniBatchKMeans", 2**20)):
        getattr(covey, name)(4).fit(noise(random, 500, 5000))  # Compile first.
        for kind in (documents, noise):
            X, k = (
                kind(random, log_uniform(random, 10_000, 40_000), columns),
                int(random.integers(8, 33)),
            )
            ours, theirs = (
                measure(getattr(library, name)(k, random_state=seed), X)
                for library in (covey, sklearn.cluster)
            )
            ratios.append(theirs[0] / ours[0])
            row(
                f"{name}({k}), {kind.__name__}, {X.shape[0]:,} x {columns:,}",
                f"{ours[0]:.2f}",
                f"{theirs[0]:.2f}",
                f"{ratios[-1]:.1f}x",
                f"{ours[1]:.0f}",
                f"{theirs[1]:.0f}",
                f"{ours[2] / theirs[2]:.4f}",
            )
    sum_up(ratios)


if __name__ == "__main__":
    main(seeded_parser(__doc__).parse_args().seed)
