"""The timed part of papers.py: each published method beside the same recipe in a peer."""

import functools

import numpy as np
import sklearn.cluster
import sklearn.metrics
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.preprocessing import StandardScaler
from timing import fastest, header, log_uniform, row

import covey
from covey.algorithms.crow import STARTS, Encoding, Flight, SubsetScores, crow_search, seeded_fitter
from covey.engines.threads import serial_blas
from covey.features import Feature
from covey.selection.base import SearchInput
from covey.selection.published_methods import search_minibatch


def speed(tables, seed):
    """`tables` are the z-scored arrays, by name, on which the crow search is timed."""
    header("Job", "Peer", "Peer (s)", "Covey (s)", "Ratio", "Peer's result", "Covey's")
    random = np.random.default_rng(seed)
    time_minibatch(random)
    for name, points in tables.items():
        time_crow(name, points)
    for lengths in ((5, 20), (20, 140)):
        time_buddy(random, *lengths)


def report(job, peer, theirs, ours, describe):
    ours()  # Compile.
    (slow, their_result), (fast, our_result) = fastest(theirs, 1), fastest(ours)
    times = f"{slow:.2f}", f"{fast:.3f}", f"{slow / fast:.0f}x"
    row(job, peer, *times, describe(their_result), describe(our_result))


def time_minibatch(random):
    rows, columns, k = (log_uniform(random, *ends) for ends in ((10_000, 25_000), (8, 40), (3, 8)))
    table = make_blobs(rows, columns, centers=k, cluster_std=3.0, random_state=rows)[0]
    plane = PCA(2).fit_transform(StandardScaler().fit_transform(table))

    def theirs():
        points = PCA(2).fit_transform(StandardScaler().fit_transform(table))
        fits = (sklearn.cluster.MiniBatchKMeans(k, random_state=0) for k in range(2, 11))
        silhouette = functools.partial(sklearn.metrics.silhouette_score, points)
        return max((fit.fit_predict(points) for fit in fits), key=silhouette)

    def search():
        features = [Feature(str(column), "quantity") for column in range(table.shape[1])]
        with serial_blas:
            return search_minibatch(
                SearchInput((table - table.mean(0)) / table.std(0), features)
            ).labels

    def describe(labels):
        return (
            f"k {labels.max() + 1}, silhouette {covey.metrics.silhouette_score(plane, labels):.4f}"
        )

    report(f"minibatch, {rows:,} x {columns}", "scikit-learn", theirs, search, describe)
    whole = functools.partial(covey.cluster, table, method="minibatch")
    whole()
    seconds, result = fastest(whole)
    row(
        "the same, with verdict and names",
        "",
        "",
        f"{seconds:.3f}",
        "",
        "",
        describe(result.labels),
    )


def sklearn_fitter(points):
    def fit(ks, masks):
        fits = [
            sklearn.cluster.KMeans(k, n_init=STARTS, random_state=0).fit(points[:, mask])
            for k, mask in zip(ks, masks, strict=True)
        ]
        found = [
            (one.inertia_, np.bincount(one.labels_, None, one.n_clusters).min()) for one in fits
        ]
        return np.array(found).T

    return fit


def time_crow(name, points):
    """One search, over either k-means. It runs 20 iterations, so that both do the same work."""

    def search(fitter):
        random, width = np.random.default_rng(0), points.shape[1]
        scores = SubsetScores(points, None, np.arange(width), fitter, random)
        flight = Flight(iterations=20, patience=20)
        return crow_search(Encoding(2, 10, width), scores.calibrated, flight, random)

    report(
        f"crow, {name}",
        "scikit-learn's KMeans",
        lambda: search(sklearn_fitter),
        lambda: search(functools.partial(seeded_fitter, most=10, seed=0)),
        lambda found: f"fitness {found.history[-1]:.3f}, {found.scored} scored",
    )


def plain_buddy(strings, levels):
    weights = [sum(ord(c) * (len(text) - i) for i, c in enumerate(text)) for text in strings]
    groups = [sorted(range(len(strings)), key=weights.__getitem__)]
    for _ in range(levels):
        groups = [half for g in groups for half in (g[: len(g) // 2], g[len(g) // 2 :])]
    labels = [0] * len(strings)
    for number, group in enumerate(groups):
        for member in group:
            labels[member] = number
    return labels


def time_buddy(random, shortest, longest):
    letters = random.integers(32, 127, 1_000_000, np.uint8).tobytes().decode()
    starts = random.integers(len(letters) - longest, size=log_uniform(random, 10**6, 3 * 10**6))
    ends = starts + random.integers(shortest, longest + 1, len(starts))
    strings = [letters[a:b] for a, b in zip(starts.tolist(), ends.tolist(), strict=True)]
    report(
        f"buddy, {len(strings):,} strings of {shortest} to {longest}",
        "plain Python",
        lambda: plain_buddy(strings, 4),
        lambda: covey.BuddyClustering(4).fit(strings).labels_,
        lambda labels: f"checksum {np.asarray(labels) @ np.arange(len(labels)) % 10**6}",
    )
