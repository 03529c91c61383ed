"""k-means beside scikit-learn, scikit-learn-intelex, FAISS and SuperKMeans.

    python benchmarks/kmeans.py --seed 11                    every table
    python benchmarks/kmeans.py lloyd small --seed 11 --shapes 30
    python benchmarks/kmeans.py vectors --seed 11 --k 1000 --file vectors.npy
    python benchmarks/kmeans.py lloyd --seed 11 --only 3 7   two rows of a table again

The seed draws the shapes and the tables. Profile with seeds 0 to 9, and publish from another.
"""

import statistics
from functools import partial
from typing import NamedTuple

import faiss
import numpy as np
import sklearn.cluster
import sklearnex.cluster
from superkmeans import SuperKMeans
from timing import fastest, header, log_uniform, milliseconds, row, seeded_parser, sum_up

import covey

ITERATIONS = 20
VECTOR_ITERATIONS = 10  # SuperKMeans' default.
MOST_WORK = 1e9  # Rows x (columns + 8) x k, which keeps a peer's run to a second or two.
# How far apart the true centres lie, in standard deviations of a group. "none" is one cloud, where
# pruning helps least.
SEPARATIONS = {"clear": 12.0, "poor": 3.0, "none": 0.0}

timed = partial(fastest, enough=0.4)


class Shape(NamedTuple):
    number: int
    rows: int
    columns: int
    k: int
    separation: str
    dtype: str

    def cells(self):
        return self.number, f"{self.rows:,} x {self.columns}, {self.k}", *self[-2:]


SHAPE_TITLES = "#", "rows x columns, k", "groups", "dtype"


def draw_shape(random, number, rows, columns, k):
    """Each size is log-uniform in its range, with 20 rows a centre or more."""
    while True:
        sizes = [log_uniform(random, *limits) for limits in (rows, columns, k)]
        if sizes[0] >= 20 * sizes[2] and sizes[0] * (sizes[1] + 8) * sizes[2] <= MOST_WORK:
            kinds = random.choice(list(SEPARATIONS)), random.choice(["float32", "float64"])
            return Shape(number, *sizes, *map(str, kinds))


def tables(given, count, *ranges):
    """Each shape and its rows. The shapes take the `ranges` of rows, columns and k in turn."""
    for number in given.only or range(given.shapes or count):
        random = np.random.default_rng([given.seed, number])
        shape = draw_shape(random, number, *ranges[number % len(ranges)])
        _, rows, columns, k, separation, dtype = shape
        centres = random.normal(size=(k, columns)) * SEPARATIONS[separation] / np.sqrt(2 * columns)
        points = random.standard_normal((rows, columns), dtype)
        points += centres.astype(dtype)[random.integers(k, size=rows)]
        yield shape, points


def sentence_vectors(given):
    """Unit vectors with about the spectrum of MiniLM's, and topics of very unequal size.

    As in those, 64 of 384 principal components hold just over half of the variance, and 1,000
    centres explain under half of it.
    """
    if given.file:
        return np.ascontiguousarray(np.load(given.file)[: given.vectors], np.float32)
    random, width = np.random.default_rng(given.seed), 384
    points, ranks = np.zeros((given.vectors, width), np.float32), np.arange(width)
    for topics, share, decay in ((40, 0.15, 40), (1000, 0.36, 70), (given.vectors, 0.49, 150)):
        variances = np.exp(-ranks / decay)
        offsets = random.standard_normal((topics, width), np.float32)
        offsets *= np.sqrt(share * variances / variances.sum())
        offsets *= random.lognormal(0.0, 0.25, (topics, 1))
        if topics < given.vectors:
            chances = random.lognormal(size=topics)
            offsets = offsets[random.choice(topics, given.vectors, p=chances / chances.sum())]
        points += offsets
    points = points @ np.linalg.qr(random.normal(size=(width, width)))[0].astype(np.float32)
    return points / np.linalg.norm(points, axis=1, keepdims=True)


def inertia(points, centres):
    model = covey.KMeans(len(centres))
    model.cluster_centers_ = np.asarray(centres, np.float64)
    return -model.score(points)


def faiss_lloyd(points, start, iterations):
    options = {"niter": iterations, "min_points_per_centroid": 1, "max_points_per_centroid": 10**6}
    model = faiss.Kmeans(points.shape[1], len(start), **options)
    model.train(points.astype(np.float32, copy=False), init_centroids=start.astype(np.float32))
    return model.centroids


def super_lloyd(points, k, iterations):
    """On all rows, from random ones of its own choice, since it takes no starting centres."""
    options = {"sampling_fraction": 1.0, "max_points_per_cluster": len(points)}
    model = SuperKMeans(
        k, points.shape[1], False, iters=iterations, early_termination=False, **options
    )
    return model.train(points.astype(np.float32, copy=False))


def fitted(estimator, points, *arguments, **options):
    return estimator(*arguments, **options).fit(points)


ANY_SHAPE = (20_000, 1_000_000), (2, 256), (4, 512)
FEW_COLUMNS = (20_000, 300_000), (2, 10), (100, 800)


def lloyd(given):
    """The whole `fit`, from the same centres, for the same number of iterations."""
    peers = "scikit-learn", "intelex", "FAISS", "SuperKMeans"
    header(*SHAPE_TITLES, "Covey ms", *peers, "ratio", "inertia / scikit-learn's")
    ratios = []
    for shape, points in tables(given, 12, ANY_SHAPE, ANY_SHAPE, FEW_COLUMNS):
        k, start = shape.k, points[: shape.k].copy()
        options = {"init": start, "n_init": 1, "max_iter": ITERATIONS, "tol": 0}
        ours, model = timed(partial(fitted, covey.KMeans, points, k, **options))
        options["max_iter"] = model.n_iter_
        plain, theirs = timed(partial(fitted, sklearn.cluster.KMeans, points, k, **options))
        times = [
            plain,
            timed(partial(fitted, sklearnex.cluster.KMeans, points, k, **options))[0],
            timed(partial(faiss_lloyd, points, start, model.n_iter_))[0],
            timed(partial(super_lloyd, points, k, model.n_iter_))[0],
        ]
        ratios.append(min(times) / ours)
        quality = model.inertia_ / inertia(points, theirs.cluster_centers_)
        row(*shape.cells(), *milliseconds([ours, *times]), f"{ratios[-1]:.1f}x", f"{quality:.5f}")
    sum_up(ratios)


def vectors(given):
    """Ten iterations from random rows, on sentence vectors."""
    points, ratios = sentence_vectors(given), []
    header("rows x columns, k", "Covey ms", "SuperKMeans", "ratio", "inertia / SuperKMeans'")
    random = np.random.default_rng(given.seed)
    for k in given.k or (
        256,
        log_uniform(random, 400, 1500),
        log_uniform(random, 1500, 6000),
        10_000,
    ):
        start = points[random.choice(len(points), k, replace=False)]
        options = {"init": start, "max_iter": VECTOR_ITERATIONS, "tol": 0}
        ours, model = timed(partial(fitted, covey.KMeans, points, k, **options))
        theirs, centres = timed(partial(super_lloyd, points, k, VECTOR_ITERATIONS))
        ratios.append(theirs / ours)
        quality = model.inertia_ / inertia(points, centres)
        shape = f"{len(points):,} x {points.shape[1]}, {k:,}"
        row(shape, *milliseconds([ours, theirs]), f"{ratios[-1]:.1f}x", f"{quality:.4f}")
    sum_up(ratios)


def beside_scikit_learn(name, cases, **their_options):
    header(*SHAPE_TITLES, "Covey ms", "scikit-learn", "ratio", "inertia / scikit-learn's")
    ratios, qualities = [], []
    for shape, points in cases:
        fit = partial(fitted, points=points, n_clusters=shape.k, random_state=shape.number)
        ours, model = timed(partial(fit, getattr(covey, name)))
        plain, theirs = timed(partial(fit, getattr(sklearn.cluster, name), **their_options))
        ratios.append(plain / ours)
        qualities.append(model.inertia_ / inertia(points, theirs.cluster_centers_))
        times = milliseconds([ours, plain])
        row(*shape.cells(), *times, f"{ratios[-1]:.1f}x", f"{qualities[-1]:.5f}")
    sum_up(ratios)
    print(f"Inertia: mean {statistics.mean(qualities):.4f}, worst {max(qualities):.4f}.")


def large(given):
    """`KMeans.fit` on sentence vectors, with each library's defaults."""
    points = sentence_vectors(given)
    shapes = (Shape(0, *points.shape, k, "topics", "float32") for k in given.k or [1000])
    beside_scikit_learn("KMeans", ((shape, points) for shape in shapes))


def small(given):
    """`KMeans.fit` on small tables, with each library's defaults."""
    beside_scikit_learn("KMeans", tables(given, 16, ((300, 4000), (2, 100), (2, 50))))


def restarts(given):
    """`KMeans.fit` with defaults, beside ten restarts."""
    beside_scikit_learn("KMeans", tables(given, 8, ((200, 100_000), (2, 200), (3, 40))), n_init=10)


def minibatch(given):
    """`MiniBatchKMeans.fit` with defaults. None of the other peers has one."""
    beside_scikit_learn("MiniBatchKMeans", tables(given, 6, (*ANY_SHAPE[:2], (4, 64))))


def predict(given):
    """`predict`, with the same centres."""
    header(*SHAPE_TITLES, "Covey ms", "scikit-learn", "intelex", "FAISS", "ratio")
    ratios = []
    for shape, points in tables(given, 6, ANY_SHAPE, ANY_SHAPE, FEW_COLUMNS):
        times, k = [], shape.k
        for library in (covey, sklearn.cluster, sklearnex.cluster):
            model = library.KMeans(k, init=points[:k], n_init=1, max_iter=2).fit(points[:10_000])
            times.append(timed(partial(model.predict, points))[0])
        index = faiss.IndexFlatL2(shape.columns)
        index.add(model.cluster_centers_)
        times.append(timed(partial(index.search, points, 1))[0])
        ratios.append(min(times[1:]) / times[0])
        row(*shape.cells(), *milliseconds(times), f"{ratios[-1]:.1f}x")
    sum_up(ratios)


def compile_kernels():
    """Run every kernel once, so that no table includes its compiling."""
    random = np.random.default_rng(0)
    for dtype in (np.float32, np.float64):
        covey.KMeans(99).fit(random.standard_normal((100_000, 3), dtype))
        flat = random.normal(size=(2000, 20)) @ random.normal(size=(20, 200))
        covey.KMeans(600).fit(flat.astype(dtype))


def main():
    parts = {f.__name__: f for f in (large, vectors, small, lloyd, restarts, minibatch, predict)}
    parser = seeded_parser(__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}")
    parser.add_argument("--shapes", type=int, help="how many to draw for each table")
    parser.add_argument("--only", type=int, nargs="+", help="the numbers of the shapes to run")
    parser.add_argument("--k", type=int, nargs="+", help="for the sentence vectors")
    parser.add_argument("--vectors", type=int, default=63_000, help="how many of them")
    parser.add_argument("--file", help="a .npy file of real ones")
    given = parser.parse_args()
    if unknown := set(given.parts) - set(parts):
        parser.error(f"There is no table {unknown.pop()!r}.")
    compile_kernels()
    for name in given.parts or parts:
        print(f"\n{parts[name].__doc__} Seed {given.seed}.")
        parts[name](given)


if __name__ == "__main__":
    main()
