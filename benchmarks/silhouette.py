"""The exact silhouette of 20,000 rows, beside scikit-learn's, on shapes that --seed draws."""

from functools import partial

import numpy as np
import sklearn.metrics
from sklearn.datasets import make_blobs
from timing import fastest, header, log_uniform, milliseconds, row, seeded_parser, sum_up

import covey

if __name__ == "__main__":
    seed = seeded_parser(__doc__).parse_args().seed
    random = np.random.default_rng(seed)
    covey.metrics.silhouette_score(*make_blobs(100))  # Compile first.
    header("columns", "k", "Covey ms", "scikit-learn", "ratio", "difference")
    ratios = []
    for fewest in (2, 4, 8, 16, 32, 64):
        columns, k = log_uniform(random, fewest, 2 * fewest), log_uniform(random, 3, 30)
        points, labels = make_blobs(20_000, columns, centers=k, cluster_std=3, random_state=seed)
        ours, value = fastest(partial(covey.metrics.silhouette_score, points, labels))
        theirs, expected = fastest(partial(sklearn.metrics.silhouette_score, points, labels))
        ratios.append(theirs / ours)
        row(
            columns,
            k,
            *milliseconds([ours, theirs]),
            f"{ratios[-1]:.0f}x",
            f"{abs(value - expected):.0e}",
        )
    sum_up(ratios)
