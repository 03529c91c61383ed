"""Topics in DATA/texts: their quality, and the time and memory that they take.

    python benchmarks/texts.py DATA [quality] [speed] [memory]

`speed` runs by default. The peer is BERTopic's clustering with its default settings: UMAP, then
HDBSCAN, here the faster one of fast-hdbscan. Both get the same encoder's vectors, already computed,
and both are compiled before they are timed. `memory` encodes 100,000 texts, which takes minutes.
"""

import os
import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import polars as pl
from timing import fastest, header, row, sum_up

import covey
from covey.metrics import adjusted_rand_score
from covey.preprocessing.encoder import Encoder
from covey.preprocessing.encoder_files import DEFAULT_MODEL
from covey.preprocessing.text import sentence_vectors

TIMED = ("ag_news", "hwu64")
SHORT = ("banking77", "clinc30", "hwu64")
MANY = 100_000


def read(folder, name):
    table = pl.read_csv(folder / f"{name}.csv", infer_schema=False).drop_nulls()
    return table.select("text"), table["class"].rank("dense").to_numpy()


def quality(folder):
    """The adjusted Rand index, with the number of groups in brackets."""
    header("Table", "Classes", "Meaning", "Words", "Meaning, k-means told k", "Words, likewise")
    scores = []
    for name in sorted(file.stem for file in folder.glob("*.csv")):
        texts, truth = read(folder, name)
        results = [
            covey.cluster(texts, text_model=model, **options)
            for options in ({}, {"k": int(truth.max()), "method": "kmeans"})
            for model in (DEFAULT_MODEL, "words")
        ]
        scores.append([adjusted_rand_score(truth, result.labels) for result in results])
        cells = (f"{s:.2f} ({r.k})" for s, r in zip(scores[-1], results, strict=True))
        row(name, truth.max(), *cells)
    row("Mean", "", *(f"{mean:.3f}" for mean in np.mean(scores, axis=0)))


def peer(vectors):
    """Noise joins the group with the nearest mean, so that every text is scored."""
    from fast_hdbscan import HDBSCAN
    from umap import UMAP

    points = UMAP(15, 5, metric="cosine", min_dist=0.0).fit_transform(vectors)
    labels = HDBSCAN(min_cluster_size=10).fit_predict(points)
    means = np.array([points[labels == at].mean(axis=0) for at in range(labels.max() + 1)])
    noise = labels < 0
    labels[noise] = ((points[noise, None] - means) ** 2).sum(axis=2).argmin(axis=1)
    return labels


def speed(folder):
    """Covey's time is the whole job, with the verdict and the names, on a warm cache of vectors."""
    header("Table", "Texts", "Peer, s", "Covey, s", "Ratio", "Peer's ARI", "Covey's ARI")
    ratios = []
    for name in TIMED:
        texts, truth = read(folder, name)
        vectors = sentence_vectors(texts["text"], Encoder.named(DEFAULT_MODEL))

        def ours(texts=texts):
            return covey.cluster(texts, text_model=DEFAULT_MODEL).labels

        ours()
        if name == TIMED[0]:
            peer(vectors)
        timed = fastest(lambda vectors=vectors: peer(vectors)), fastest(ours, enough=5.0)
        ratios.append(timed[0][0] / timed[1][0])
        seconds = (f"{taken:.2f}" for taken, _ in timed)
        scores = (f"{adjusted_rand_score(truth, labels):.2f}" for _, labels in timed)
        row(name, len(texts), *seconds, f"{ratios[-1]:.1f}x", *scores)
    sum_up(ratios)


def memory(folder):
    """The command's peak, on requests that a number makes all different. For Linux."""
    texts = pl.concat(read(folder, name)[0] for name in SHORT)
    texts = texts.sample(MANY, with_replacement=True, seed=0)
    texts = texts.select(text=pl.format("{} {}", "text", pl.int_range(MANY)))
    with tempfile.TemporaryDirectory() as scratch:
        texts.write_csv(source := Path(scratch, "texts.csv"))
        command = (
            "covey",
            "cluster",
            source,
            "--text-model",
            DEFAULT_MODEL,
            "--out",
            f"{scratch}/out",
        )
        job = subprocess.Popen([sys.executable, "-m", *command], stdout=subprocess.DEVNULL)
        _, status, usage = os.wait4(job.pid, 0)
    if status:
        sys.exit("The command failed.")
    header("Texts", "Peak memory, MB", "CPU seconds")
    row(f"{MANY:,}", f"{usage.ru_maxrss / 1024:,.0f}", f"{usage.ru_utime + usage.ru_stime:.0f}")


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="umap")
    data, *parts = sys.argv[1:]
    for part in parts or ["speed"]:
        {"quality": quality, "speed": speed, "memory": memory}[part](Path(data) / "texts")
