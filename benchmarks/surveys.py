"""Pivoting against Polars, and topics against scikit-learn's TF-IDF + SVD + KMeans.

Usage: python benchmarks/surveys.py [FOLDER]. The topics need tweets_airline.csv somewhere in it.
"""

import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from sklearn.cluster import KMeans
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import Normalizer

import covey
from covey.algorithms.kmeans import kmeans
from covey.preprocessing.fitting import FeatureSpec, fit_preprocessor

LINES, ENTITIES, ITEMS = 10_000_000, 200_000, 40
TOPICS = 10
SEEDS = range(3)


def timed(work: Callable[[], Any]) -> tuple[Any, float]:
    """The result, and the seconds it took."""
    start = time.perf_counter()
    return work(), time.perf_counter() - start


def pivoting() -> None:
    """Covey's time includes typing every column of the long table."""
    draw = np.random.default_rng(0)
    long = pl.DataFrame(
        {
            "customer": "C" + pl.Series(draw.integers(ENTITIES, size=LINES)).cast(pl.String),
            "product": "P" + pl.Series(draw.integers(ITEMS, size=LINES)).cast(pl.String),
            "spend": draw.gamma(2.0, 10.0, LINES),
        }
    )
    ways = {
        "Polars": lambda: long.pivot(
            "product", index="customer", values="spend", aggregate_function="sum"
        ),
        "covey.read": lambda: covey.read(long, rows="customer", items="product", values="spend"),
    }
    seconds = {name: min(timed(way)[1] for _ in range(2)) for name, way in ways.items()}
    print(f"| Pivot of {LINES:,} lines | Seconds | Times Polars |\n|---|--:|--:|")
    for name, taken in seconds.items():
        print(f"| {name} | {taken:.2f} | {taken / seconds['Polars']:.2f} |")


def peer(texts: pl.DataFrame, seed: int) -> Any:
    """The pipeline of scikit-learn's guide to clustering text."""
    steps = make_pipeline(
        TfidfVectorizer(max_df=0.5, min_df=5, stop_words="english"),
        TruncatedSVD(100, random_state=seed),
        Normalizer(),
        KMeans(TOPICS, random_state=seed),
    )
    return steps.fit_predict(texts["text"].to_list())


def same_steps(texts: pl.DataFrame, seed: int) -> Any:
    """Covey's encoding and k-means, which is all that the peer does."""
    steps = fit_preprocessor(texts, {"text": "text"}, None, "robust", FeatureSpec())
    return kmeans(steps.encode(texts), TOPICS, seed=seed).labels


def whole_job(texts: pl.DataFrame, seed: int) -> Any:
    """With the choice of method, the verdict and the names."""
    return covey.cluster(texts, use="text", k=TOPICS, seed=seed, text_model="words").labels


def topics(path: Path) -> None:
    """All tweets are clustered, and those with a reason are scored."""
    tweets = pl.read_csv(path)
    texts, known = tweets.select("text"), tweets["negative_reason"].is_not_null().to_numpy()
    truth = tweets["negative_reason"].drop_nulls().rank("dense").to_numpy()
    ways = {"scikit-learn": peer, "Covey, the same steps": same_steps, "covey.cluster": whole_job}
    print(f"\n| {TOPICS} topics | NMI | Seconds |\n|---|--:|--:|")
    for name, way in ways.items():
        runs = [timed(partial(way, texts, seed)) for seed in SEEDS]
        scores = [covey.metrics.normalized_mutual_info_score(truth, own[known]) for own, _ in runs]
        print(f"| {name} | {np.mean(scores):.3f} | {min(taken for _, taken in runs):.2f} |")


if __name__ == "__main__":
    pivoting()
    for folder in sys.argv[1:]:
        topics(next(Path(folder).rglob("tweets_airline.csv")))
