"""Time Covey's size limits against k-means-constrained, and then on a million rows.

    python -m venv peer && peer/bin/pip install k-means-constrained
    python benchmarks/constrained.py --peer-python peer/bin/python

The peer pins libraries that Covey's other peers do not share, so it runs in its own interpreter,
with its defaults of ten starts on one core. Its time is that of `fit` alone. Covey's is that of the
whole `covey.cluster`, with the verdict, names and profiles. Inertia is taken from the labels.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import header, row

import covey

K, COLUMNS = 20, 10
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


def blobs(count: int, spread: float) -> np.ndarray:
    """K blobs of uneven size, standardised."""
    random = np.random.default_rng(1)
    blob = random.choice(K, count, p=random.dirichlet(np.full(K, 2.0)))
    points = random.uniform(-spread, spread, (K, COLUMNS))[blob]
    points += random.standard_normal(points.shape)
    return (points - points.mean(axis=0)) / points.std(axis=0)


def inertia(points: np.ndarray, labels: np.ndarray) -> float:
    return sum(points[labels == at].var(axis=0).sum() * (labels == at).sum() for at in range(K))


def run_covey(points: np.ndarray, least: int, most: int, **options: str) -> tuple[float, float]:
    start = time.perf_counter()
    labels = covey.cluster(points, k=K, min_size=least, max_size=most, **options).labels
    seconds, sizes = time.perf_counter() - start, np.bincount(labels)
    assert least <= sizes.min() and sizes.max() <= most
    return seconds, inertia(points, labels)


def run_peer(python: str, points: np.ndarray, least: int, most: int) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rows.npy"
        np.save(path, points)
        printed = subprocess.check_output([python, "-c", PEER, *map(str, (path, K, least, most))])
        return float(printed), inertia(points, np.load(path))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--rows", type=int, default=20_000)
    parser.add_argument("--large", type=int, default=1_000_000, help="0 skips the large table")
    parser.add_argument("--all", action="store_true", help="add the cloud, which is slow")
    arguments = parser.parse_args()
    run_covey(blobs(2000, 3.0), 100, 100)  # Compiles the kernels.

    header("Table", "Method", "Covey, s", "Peer, s", "Speed", "Inertia against the peer's")
    for name, (spread, *ends) in list(CASES.items())[: None if arguments.all else 2]:
        points, limits = (
            blobs(arguments.rows, spread),
            [round(x * arguments.rows / K) for x in ends],
        )
        theirs, their_inertia = run_peer(arguments.peer_python, points, *limits)
        for method in ("kmeans", "auto"):
            ours, our_inertia = run_covey(points, *limits, method=method)
            excess = f"{our_inertia / their_inertia - 1:+.2%}"
            row(name, method, f"{ours:.2f}", f"{theirs:.1f}", f"{theirs / ours:.0f}x", excess)

    if count := arguments.large:
        header("Rows, in equal groups", "Engine", "Covey, s")
        for engine in ("memory", "disk"):
            seconds, _ = run_covey(blobs(count, 3.0), count // K, -(-count // K), engine=engine)
            row(f"{count:,}", engine, f"{seconds:.1f}")


if __name__ == "__main__":
    main()
