"""The exact silhouette of 20,000 rows, beside scikit-learn's."""

from functools import partial

import sklearn.metrics
from sklearn.datasets import make_blobs
from timing import fastest, header, milliseconds, row, sum_up

import covey

if __name__ == "__main__":
    covey.metrics.silhouette_score(*make_blobs(100))  # Compile first.
    header("columns", "k", "Covey ms", "scikit-learn", "ratio", "difference")
    ratios = []
    for columns, k in ((2, 5), (4, 30), (8, 3), (16, 10), (32, 6), (64, 8)):
        points, labels = make_blobs(20_000, columns, centers=k, cluster_std=3, random_state=columns)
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
