"""Single clouds of many kinds: tables in which there are no groups to find."""

from collections.abc import Callable

import numpy as np
import polars as pl
from scipy.special import ndtr

Rng = np.random.Generator


def gaussian(rng: Rng, n: int, d: int) -> np.ndarray:
    """Unit variances, with equal, fading, factor or random correlations."""
    rho, lags = rng.uniform(0, 0.85), np.abs(np.arange(d)[:, None] - np.arange(d))
    factors, mixing = rng.normal(size=(d, rng.integers(1, 4))), rng.normal(size=(d, d))
    covariance = [
        np.where(lags == 0, 1, rho),
        rho**lags,
        factors @ factors.T + np.eye(d) * rng.uniform(0.3, 2),
        mixing @ mixing.T + 1e-6 * np.eye(d),
    ][rng.integers(4)]
    rows = rng.normal(size=(n, d)) @ np.linalg.cholesky(covariance).T
    return rows / np.sqrt(np.diag(covariance))


def latent(rng: Rng, n: int, d: int) -> np.ndarray:
    return gaussian(rng, n, d) if rng.random() < 0.65 else rng.normal(size=(n, d))


def uniform(rng: Rng, n: int, d: int) -> np.ndarray:
    return rng.random((n, d))


def turned_uniform(rng: Rng, n: int, d: int) -> np.ndarray:
    """A box that is stretched and rotated, or flat margins with correlation."""
    if rng.random() < 0.3:
        return ndtr(gaussian(rng, n, d))
    box = rng.random((n, d)) * rng.lognormal(0, rng.uniform(0, 1), d)
    return box @ np.linalg.qr(rng.normal(size=(d, d)))[0]


def lognormal(rng: Rng, n: int, d: int) -> np.ndarray:
    return np.exp(latent(rng, n, d) * rng.uniform(0.4, 1.6))


def heavy_tailed(rng: Rng, n: int, d: int) -> np.ndarray:
    """Student's t, with one scale for each row or one for each cell."""
    freedom = rng.choice([2, 3, 3, 5])
    scales = rng.chisquare(freedom, (n, rng.choice([1, d]))) / freedom
    return latent(rng, n, d) / np.sqrt(scales)


def likert(rng: Rng, n: int, d: int) -> np.ndarray:
    levels = rng.choice([4, 5, 5, 7, 10])
    shifted = latent(rng, n, d) + rng.normal(0, rng.choice([0, 0.5]), d)
    answers = (levels + 1) / 2 + shifted * levels / 5 * rng.uniform(0.8, 1.5)
    return np.clip(np.round(answers), 1, levels).astype(int)


def counts(rng: Rng, n: int, d: int) -> np.ndarray:
    """Poisson: plain, negative binomial, with a size shared by the row, or with lognormal rates."""
    shape = rng.uniform(0.7, 5)
    spread = [
        np.ones((n, d)),
        rng.gamma(shape, 1 / shape, (n, d)),
        rng.gamma(shape, 1 / shape, (n, 1)),
        np.exp(gaussian(rng, n, d) * rng.uniform(0.3, 1)),
    ][rng.integers(4)]
    return rng.poisson(spread * rng.lognormal(rng.uniform(-0.5, 2.5), 0.6, d))


def shares(rng: Rng, n: int, d: int) -> np.ndarray:
    """Dirichlet, or logistic normal."""
    if rng.random() < 0.25:
        amounts = np.exp(latent(rng, n, d) * rng.uniform(0.3, 0.9))
        return amounts / amounts.sum(axis=1, keepdims=True)
    even = np.full(d, rng.choice([1.0, 2.0, 5.0]))
    return rng.dirichlet(even if rng.random() < 0.6 else rng.uniform(0.7, 6, d), n)


def categories(rng: Rng, n: int, d: int) -> np.ndarray:
    sizes = rng.integers(2, 7, d)
    odds = [rng.dirichlet(np.full(size, rng.choice([2, 50]))) for size in sizes]
    return np.column_stack([rng.choice(list("abcdef")[: len(p)], n, p=p) for p in odds])


def cloud_and_flag(rng: Rng, n: int, d: int) -> np.ndarray:
    return np.column_stack([latent(rng, n, d - 1), rng.random(n) < rng.uniform(0.15, 0.5)])


def rounded(rng: Rng, n: int, d: int) -> np.ndarray:
    """Up to three columns of whole numbers: plain, capped, or heaped on multiples of 5 or 10."""
    values = latent(rng, n, rng.integers(1, min(d, 3) + 1))
    values = 20 * np.exp(values / 2) if rng.random() < 0.3 else 50 + values * rng.uniform(2, 15)
    step = rng.choice([5, 10])
    return [
        values,
        np.minimum(values, np.quantile(values, rng.uniform(0.85, 0.98), axis=0)),
        np.where(rng.random(values.shape) < 0.3, np.round(values / step) * step, values),
    ][rng.integers(3)].round()


def copied(rng: Rng, n: int, d: int) -> np.ndarray:
    """Gaussian rows with two decimals, each about ten times."""
    rows = latent(rng, max(n // 10, 20), d).round(2)
    return np.repeat(rows, rng.integers(1, 20, len(rows)) if rng.random() < 0.5 else 10, axis=0)


FAMILIES: dict[str, Callable[[Rng, int, int], np.ndarray]] = {
    "correlated Gaussian": gaussian,
    "uniform": uniform,
    "uniform, turned": turned_uniform,
    "lognormal": lognormal,
    "heavy-tailed": heavy_tailed,
    "Likert": likert,
    "counts": counts,
    "shares": shares,
    "independent categories": categories,
    "cloud and a yes/no column": cloud_and_flag,
    "whole numbers": rounded,
    "copied rows": copied,
}
ROWS = [50, 100, 200, 500, 1000, 3000, 10_000, 50_000]
COLUMNS = [2, 3, 5, 10, 20, 50]


def cloud(family: str, trial: int) -> pl.DataFrame:
    """The family's table for this trial. Each 48 trials cover every size once."""
    n, d = ROWS[trial % len(ROWS)], COLUMNS[(trial + trial // 24) % len(COLUMNS)]
    rng = np.random.default_rng([list(FAMILIES).index(family), trial])
    values = FAMILIES[family](rng, n, d)
    return pl.DataFrame(values, [f"x{j}" for j in range(values.shape[1])], orient="row")
