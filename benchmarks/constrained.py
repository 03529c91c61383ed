"""Time Covey's size limits against k-means-constrained, and then on a million rows.

    python -m venv peer && peer/bin/pip install k-means-constrained
    python benchmarks/constrained.py --peer-python peer/bin/python

The peer pins libraries that Covey's other peers do not share, so it runs in its own interpreter,
with its defaults of ten starts on one core. Its time is that of `fit` alone. Covey's is that of the
whole `covey.cluster`, with the verdict, names and profiles. Inertia is taken from the labels.
The seed draws the rows, and the shape of the table unless `--shape` gives it.
"""

import math
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import header, log_uniform, row, seeded_parser

import covey

PEER = """
import sys, time, numpy as np
from k_means_constrained import KMeansConstrained
k, least, most = map(int, sys.argv[2:])
points, start = np.load(sys.argv[1]), time.perf_counter()
labels = KMeansConstrained(k, size_min=least, size_max=most, random_state=0).fit(points).labels_
print(time.perf_counter() - start)
np.save(sys.argv[1], labels)
"""
# The spread of the blobs' centres, and the limits as multiples of the mean size.
CASES = {
    "touching blobs, equal": (3.0, 1.0, 1.0),
    "distant blobs, 80% to 120%": (10.0, 0.8, 1.2),
    "one cloud, equal": (0.0, 1.0, 1.0),
}


def blobs(count: int, columns: int, k: int, spread: float, seed: int) -> np.ndarray:
    """`k` blobs of uneven size, standardised."""
    random = np.random.default_rng(seed)
    blob = random.choice(k, count, p=random.dirichlet(np.full(k, 2.0)))
    points = random.uniform(-spread, spread, (k, columns))[blob]
    points += random.standard_normal(points.shape)
    return (points - points.mean(axis=0)) / points.std(axis=0)


def inertia(points: np.ndarray, labels: np.ndarray) -> float:
    clusters = (points[labels == at] for at in np.unique(labels))
    return sum(each.var(axis=0).sum() * len(each) for each in clusters)


def run_covey(
    points: np.ndarray, k: int, least: int, most: int, **options: str
) -> tuple[float, float]:
    start = time.perf_counter()
    labels = covey.cluster(points, k=k, min_size=least, max_size=most, **options).labels
    seconds, sizes = time.perf_counter() - start, np.bincount(labels)
    assert least <= sizes.min() and sizes.max() <= most
    return seconds, inertia(points, labels)


def run_peer(python: str, points: np.ndarray, k: int, least: int, most: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.npy"
        np.save(path, points)
        printed = subprocess.check_output([python, "-c", PEER, *map(str, (path, k, least, most))])
        return float(printed), inertia(points, np.load(path))


def main() -> None:
    parser = seeded_parser(__doc__)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--shape", type=int, nargs=3, metavar=("ROWS", "COLUMNS", "K"))
    parser.add_argument("--large", type=int, default=1_000_000, help="0 skips the large table")
    parser.add_argument("--all", action="store_true", help="add the cloud, which is slow")
    arguments = parser.parse_args()
    random = np.random.default_rng(seed := arguments.seed)
    drawn = (log_uniform(random, *ends) for ends in ((10_000, 30_000), (4, 24), (8, 32)))
    rows, columns, k = arguments.shape or drawn
    print(f"{rows:,} x {columns}, k = {k}")
    run_covey(blobs(100 * k, columns, k, 3.0, seed), k, 100, 100)  # Compiles the kernels.

    header("Table", "Method", "Covey, s", "Peer, s", "Speed", "Inertia against the peer's")
    for name, (spread, least, most) in list(CASES.items())[: None if arguments.all else 2]:
        points = blobs(rows, columns, k, spread, seed)
        limits = k, math.floor(least * rows / k), math.ceil(most * rows / k)
        theirs, their_inertia = run_peer(arguments.peer_python, points, *limits)
        for method in ("kmeans", "auto"):
            ours, our_inertia = run_covey(points, *limits, method=method)
            excess = f"{our_inertia / their_inertia - 1:+.2%}"
            row(name, method, f"{ours:.2f}", f"{theirs:.1f}", f"{theirs / ours:.0f}x", excess)

    if count := arguments.large:
        header("Rows, in equal groups", "Engine", "Covey, s")
        for engine in ("memory", "disk"):
            points = blobs(count, columns, k, 3.0, seed)
            seconds, _ = run_covey(points, k, count // k, -(-count // k), engine=engine)
            row(f"{count:,}", engine, f"{seconds:.1f}")


if __name__ == "__main__":
    main()
