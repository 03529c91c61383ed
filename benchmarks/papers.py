"""The published methods beside their papers: python benchmarks/papers.py DATA [PART ...]

DATA is a folder with the tables that papers.md lists. The parts are minibatch, crow, planted,
referee, buddy and speed. Without any, all of them run.
"""

from pathlib import Path

import numpy as np
import polars as pl
from papers_speed import speed
from scipy import stats
from scipy.optimize import linear_sum_assignment
from timing import header, row, seeded_parser

import covey
from covey import metrics
from covey.algorithms.base import NearestCentre
from covey.algorithms.crow import Flight
from covey.algorithms.kmeans import kmeans
from covey.algorithms.pca import principal_components
from covey.algorithms.ratio import lower_ratio
from covey.algorithms.seeding import random_rows
from covey.arrays import read_only
from covey.features import Feature
from covey.kernels.local_search import move_single_rows
from covey.preprocessing.fitting import fit_columns
from covey.selection.base import SearchInput
from covey.selection.published_methods import select

SEEDS = 20
STARTS = 100
# Tables 2 and 3: silhouette and columns kept, for the paper's method and for its baseline.
CROW_PAPER = {
    "wine": ((0.4225, 7.2), (0.3051, 13)),
    "biodeg": ((0.3062, 20.6), (0.2344, 41)),
    "cmc": ((0.4915, 3.2), (0.3481, 9)),
    "zoo": ((0.5619, 8.2), (0.4819, 17)),
    "abalone": ((0.4957, 4.8), (0.4457, 8)),
}
SEARCHES = {"calibrated": ("calibrated", False), "ch": ("ch", False), "k only": ("ch", True)}


def load(folder, name):
    """Z-scores and indicators, with a blank at its column's mean; their features; the classes."""
    frame = pl.read_csv(folder / f"{name}.csv", infer_schema_length=None)
    columns = frame.drop("class", "animal", strict=False)
    kinds = {c.name: "quantity" if c.dtype.is_numeric() else "category" for c in columns}
    preprocessor = fit_columns(frame, kinds, scaling="standard")
    return (
        preprocessor.encode(frame),
        preprocessor.features,
        frame["class"].rank("dense").to_numpy(),
    )


def minibatch(folder):
    """The pipeline's scores where its paper takes them, and in all the columns."""
    result = covey.cluster(folder / "nigeria_food_prices_by_state.csv", method="minibatch")
    points, labels = result.outcome.evidence.points, result.labels[result.outcome.evidence.rows]
    header("Scored in", "k", "Silhouette", "Davies-Bouldin", "Calinski-Harabasz", "Largest group")
    row("the paper, on its own table", 5, "0.50", "0.62", "54.8", "35%")
    plane = principal_components(points, count=2)[0].apply(points)
    for name, preprocessor in (("two components", plane), ("all columns", points)):
        row(
            name,
            result.k,
            f"{metrics.silhouette_score(preprocessor, labels):.2f}",
            f"{metrics.davies_bouldin_score(preprocessor, labels):.2f}",
            f"{metrics.calinski_harabasz_score(preprocessor, labels):.1f}",
            f"{metrics.largest_share(labels):.0%}",
        )


def buddy(folder):
    """What buddy's groups of tweets follow."""
    tweets = pl.read_csv(folder / "tweets_airline.csv")
    labels = covey.BuddyClustering(3).fit_predict(tweets["text"])
    header("Eight groups against", "Measure", "Value")
    correlation = stats.spearmanr(labels, tweets["text"].str.len_chars()).statistic
    row("length", "rank correlation", f"{correlation:.2f}")
    for name, column in (("sentiment", "class"), ("topic of complaint", "negative_reason")):
        known = tweets[column].is_not_null().to_numpy()
        agreement = metrics.adjusted_rand_score(tweets[column].drop_nulls(), labels[known])
        row(name, "adjusted Rand", f"{agreement:.3f}")


def crow(folder):
    """Tables 2 and 3 of the crow search paper, as means over the seeds."""
    header("Table", "Search", "Silhouette", "Paper", "Columns", "Paper", "k", "Adjusted Rand")
    for name, paper in CROW_PAPER.items():
        points, features, truth = load(folder, name)
        for label, (fitness, all_columns) in SEARCHES.items():
            runs = []
            for seed in range(SEEDS):
                data = SearchInput(points, features, seed=seed)
                kept, fit, *_ = select(data, fitness, all_columns, Flight())
                silhouette = metrics.silhouette_score(points[:, kept], fit.labels)
                columns = len({features[j].source for j in np.flatnonzero(kept)})
                agreement = metrics.adjusted_rand_score(truth, fit.labels)
                runs.append((silhouette, columns, len(fit.centres), agreement))
            silhouette, columns, k, agreement = np.mean(runs, axis=0)
            theirs = paper[all_columns]
            ours = f"{silhouette:.4f}", theirs[0], f"{columns:.1f}", theirs[1], f"{k:.1f}"
            row(name, label, *ours, f"{agreement:.2f}")


def planted(_folder):
    """Five columns that hold groups, among 45 of noise. Each seed draws another table."""
    header("Groups", "Centres", "Mean F1", "Worst F1", "Right k")
    features = [Feature(str(column), "quantity") for column in range(50)]
    for k, step in ((2, 2.0), (3, 2.0), (4, 3.0), (3, None)):
        scores, right = [], 0
        for seed in range(SEEDS // 2):
            random = np.random.default_rng(1000 + seed)
            centres = random.uniform(-10, 10, (k, 5))
            if step:
                centres = step * centres.argsort(axis=0)
            points = random.normal(size=(300, 50))
            points[:, :5] += centres[random.integers(k, size=300)]
            data = SearchInput(stats.zscore(points), features, seed=seed)
            kept, fit, *_ = select(data, "calibrated", False, Flight())
            scores.append(2 * kept[:5].sum() / (5 + kept.sum()))
            right += len(fit.centres) == k
        apart = f"{step:g} sd apart in each column" if step else "uniform within 10 sd of zero"
        row(k, apart, f"{np.mean(scores):.2f}", f"{min(scores):.2f}", f"{right} of {len(scores)}")


def referee(folder):
    """W/D against k-means from shared random starts, with 95% intervals of the paired gains."""
    sets = {
        f"Gaussian {width}-d, variance {variance}": gaussian(width, variance)
        for width in (2, 3)
        for variance in (0.5, 1)
    }
    for name in ("iris", "wine", "breast_cancer_wisconsin"):
        points, _, truth = load(folder, name)
        sets[name] = points, truth
    scores = "Accuracy", "Precision", "Recall", "F1", "Outlying rows"
    header("Table", "Method", *scores, "Accuracy gain", "Outlying gain")
    for name, (points, truth) in sets.items():
        random, k = np.random.default_rng(0), len(np.unique(truth))
        starts = [random_rows(points, k, None, random) for _ in range(STARTS)]
        far = outlying(points, truth)
        runs = {
            label: np.array([matched(truth, method(points, start), far) for start in starts])
            for label, method in MOVERS.items()
        }
        for label, run in runs.items():
            gains = (interval(gain) for gain in (run - runs["k-means"]).T[[0, -1]])
            means = (f"{mean:.3f}" for mean in run.mean(axis=0))
            row(name, label, *means, *(["", ""] if label == "k-means" else gains))


def gaussian(width, variance):
    """Three groups of 100, their centres 3 apart. The paper does not give its own."""
    centres = np.pad(3 * np.array([[0, 0], [1, 0], [0.5, 0.75**0.5]]), ((0, 0), (0, width - 2)))
    truth = np.repeat(range(3), 100)
    noise = np.random.default_rng(width).normal(scale=variance**0.5, size=(300, width))
    return centres[truth] + noise, truth


def outlying(points, truth):
    """The tenth of each class that lies farthest from its mean."""
    far = np.zeros(len(truth), bool)
    for rows in (truth == value for value in np.unique(truth)):
        distance = np.linalg.norm(points[rows] - points[rows].mean(axis=0), axis=1)
        far[rows] = distance >= np.quantile(distance, 0.9)
    return far


def matched(truth, labels, far):
    """The four scores, and the accuracy on the `far` rows under the matching of all rows."""
    classes = np.unique(truth, return_inverse=True)[1]
    counts = np.zeros((classes.max() + 1,) * 2)
    np.add.at(counts, (labels, classes), 1)
    hits = linear_sum_assignment(counts, maximize=True)[1][labels] == classes
    scores = metrics.matched_scores(truth, labels)
    return scores.accuracy, scores.precision, scores.recall, scores.f1, hits[far].mean()


def interval(gains):
    half = stats.t.ppf(0.975, len(gains) - 1) * stats.sem(gains)
    return f"{gains.mean():+.3f} ± {half:.3f}"


def constant_d(points, start):
    """The same single-row moves with D held constant, which is Hartigan's method."""
    labels = NearestCentre(start).predict(points).labels
    sizes = np.bincount(labels, minlength=len(start)).astype(float)
    centres = np.eye(len(start))[labels].T @ points / np.maximum(sizes, 1)[:, None]
    origin, weights = np.zeros(points.shape[1]), np.ones(len(points))
    every = np.tile(np.arange(len(start)), (len(points), 1))
    while move_single_rows(read_only(points), origin, weights, labels, every, centres, sizes):
        pass
    return labels


MOVERS = {
    "k-means": lambda points, start: kmeans(points, len(start), start=start).labels,
    "D constant": constant_d,
    "W/D squared": lambda points, start: lower_ratio(points, start).labels,
    "W/D plain": lambda points, start: lower_ratio(points, start, distance="plain").labels,
}
PARTS = {
    "minibatch": minibatch,
    "crow": crow,
    "planted": planted,
    "referee": referee,
    "buddy": buddy,
}

if __name__ == "__main__":
    parser = seeded_parser(__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", metavar="part", help=", ".join([*PARTS, "speed"]))
    given = parser.parse_args()
    for part in given.parts or [*PARTS, "speed"]:
        if part == "speed":
            speed({name: load(given.data, name)[0] for name in ("wine", "cmc")}, given.seed)
        else:
            PARTS[part](given.data)
