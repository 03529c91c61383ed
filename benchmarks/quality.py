"""The default, told nothing, beside the usual recipes: adjusted Rand index against known classes.

    python benchmarks/quality.py DATA [--seed N] [--peers] [--noise]

Each folder of DATA named below holds CSV files with a `class` column. Rows are shuffled. k-means
told the true k is always shown; --peers adds four recipes that choose k, and --noise repeats
Covey's run with 40 columns of noise added. Each takes a few minutes more.
"""

import argparse
from pathlib import Path

import numpy as np
import polars as pl
from sklearn.cluster import HDBSCAN, KMeans, MiniBatchKMeans
from sklearn.decomposition import PCA
from sklearn.metrics import adjusted_rand_score
from sklearn.mixture import GaussianMixture
from timing import header, row

import covey

FOLDERS = ("labelled", "shapes")
NOISE_COLUMNS = 40
VALUES_OF_K = range(2, 21)


def usual_encoding(table):
    """Z-scores and indicators, with blanks at the mean."""
    words = [name for name, dtype in table.schema.items() if dtype == pl.String]
    numbers = table.drop(words).select((pl.all() - pl.all().mean()) / pl.all().std())
    parts = [numbers.fill_nan(0).fill_null(0), *(table[name].to_dummies() for name in words)]
    return np.hstack([part.to_numpy() for part in parts if part.width]).astype(float)


def by_silhouette(points, method, seed):
    partitions = [method(k, random_state=seed).fit_predict(points) for k in VALUES_OF_K]
    return max(partitions, key=lambda labels: covey.metrics.silhouette_score(points, labels))


def by_bic(points, seed):
    models = (
        GaussianMixture(k, reg_covar=1e-4, random_state=seed).fit(points) for k in VALUES_OF_K
    )
    return min(models, key=lambda model: model.bic(points)).predict(points)


PEERS = {
    "PCA, mini-batch": lambda x, seed: by_silhouette(
        PCA(2).fit_transform(x), MiniBatchKMeans, seed
    ),
    "k-means, silhouette": lambda x, seed: by_silhouette(x, KMeans, seed),
    "mixture, BIC": by_bic,
    "HDBSCAN": lambda x, _: HDBSCAN(max(5, len(x) // 100), copy=True).fit_predict(x),
}


def with_noise(table, truth, seed):
    """The index with noise columns added, and the share of them that was left out."""
    random = np.random.default_rng(seed)
    noise = {f"noise{j}": random.normal(size=table.height) for j in range(NOISE_COLUMNS)}
    result = covey.cluster(table.with_columns(**noise), seed=seed)
    return [
        adjusted_rand_score(truth, result.labels),
        1 - len(set(noise) & set(result.columns)) / NOISE_COLUMNS,
    ]


def measure(file, options):
    """The cells that describe one table, and its scores."""
    table = pl.read_csv(file, infer_schema_length=None)
    table = table.sample(fraction=1.0, shuffle=True, seed=options.seed)
    truth, table = table["class"].to_numpy(), table.drop("class")
    classes, points = len(set(truth)), usual_encoding(table)
    result = covey.cluster(table, seed=options.seed)
    partitions = [
        result.labels,
        KMeans(classes, n_init=10, random_state=options.seed).fit_predict(points),
    ]
    if options.peers:
        partitions += [scaling(points, options.seed) for scaling in PEERS.values()]
    scores = [adjusted_rand_score(truth, labels) for labels in partitions]
    if options.noise:
        scores += with_noise(table, truth, options.seed)
    return [file.stem, classes, result.k, result.verdict], scores


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--peers", action="store_true")
    parser.add_argument("--noise", action="store_true")
    options = parser.parse_args()
    extra = [*PEERS] * options.peers + ["Covey, with noise", "noise left out"] * options.noise
    for folder in FOLDERS:
        header(folder, "classes", "k", "verdict", "Covey", "k-means told k", *extra)
        table = []
        for file in sorted((options.data / folder).glob("*.csv")):
            cells, scores = measure(file, options)
            row(*cells, *(f"{score:.2f}" for score in scores))
            table.append(scores)
        row("**mean**", "", "", "", *(f"**{mean:.3f}**" for mean in np.mean(table, axis=0)))


if __name__ == "__main__":
    main()
