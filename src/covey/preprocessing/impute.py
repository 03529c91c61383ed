"""Impute missing values by simple regressions on the other features of their row.

Imputed with one value, the missing values of a column would pile up and pose as a cluster.
"""

from dataclasses import dataclass

import numpy as np

from covey.arrays import Bools, Floats, Ints
from covey.engines.threads import parallel_product

_MAX_PREDICTORS = 64
_MAX_ROWS = 4000
# A table with more pairs of features than this draws its predictors from a sample of them.
_MAX_PAIRS, _MIN_CANDIDATES = 2**20, 192
# A correlation counts from this many standard errors.
_EVIDENCE = 3.0


@dataclass(frozen=True)
class Imputer:
    """For each feature, the features that predict it. All three arrays are features by predictors.

    Each known predictor gives the estimate `slope * value`. A missing value gets their mean,
    weighted by `trust`, or 0 (the feature's centre) where no predictor is known.
    """

    index: Ints
    slope: Floats
    trust: Floats

    def __post_init__(self) -> None:
        if self.index.ndim != 2 or not self.index.shape == self.slope.shape == self.trust.shape:
            raise ValueError("The donors' arrays differ in shape.")
        if self.index.size and not 0 <= self.index.min() <= self.index.max() < len(self.index):
            raise ValueError("A donor is not one of the features.")

    def fill(self, features: Floats, missing: Bools) -> None:
        """Fill the cells marked in `missing`, which hold 0. Both are features by rows."""
        for feature in np.flatnonzero(missing.any(axis=1) & self.trust.any(axis=1)):
            rows = np.flatnonzero(missing[feature])
            cells = np.ix_(self.index[feature], rows)
            trust = self.trust[feature, :, None] * ~missing[cells]
            estimates = self.slope[feature, :, None] * features[cells]
            total = np.maximum(trust.sum(axis=0), np.finfo(float).tiny)
            features[feature, rows] = (trust * estimates).sum(axis=0) / total


def fit_imputer(features: Floats) -> Imputer:
    """Find the predictors among centred features (features by rows, NaN for a missing value)."""
    features = features[:, :: -(-features.shape[1] // _MAX_ROWS)]
    known = ~np.isnan(features)
    values = np.where(known, features, 0.0)
    width, candidates = len(values), np.arange(len(values))
    if width**2 > _MAX_PAIRS:
        size = max(_MAX_PAIRS // width, _MIN_CANDIDATES)
        candidates = np.sort(np.random.default_rng(0).choice(width, size, replace=False))
    explained, slope = _regressions(values, known, candidates)
    explained[candidates, np.arange(len(candidates))] = 0.0

    count = min(_MAX_PREDICTORS, int(np.count_nonzero(explained, axis=1).max()))
    index = _largest(explained, count)
    explained, slope = (np.take_along_axis(each, index, axis=1) for each in (explained, slope))
    # Squared, so that one strong correlation outweighs many weak ones.
    return Imputer(candidates[index], slope, (explained / (1 - explained)) ** 2)


def _regressions(values: Floats, known: Bools, candidates: Ints) -> tuple[Floats, Floats]:
    """Of each feature on each candidate: the share explained, or 0 if chance could, and the slope.

    Each is over the rows in which both are known.
    """
    predictors = values[candidates]
    products = parallel_product(values, predictors.T)
    if known.all():
        own, rows = np.einsum("ij,ij->i", values, values)[:, None], known.shape[1]
        theirs = own[candidates].T
    else:
        present = known.astype(float)
        own, theirs = np.square(values) @ present[candidates].T, present @ np.square(predictors).T
        rows = present @ present[candidates].T
    slope = products / np.maximum(theirs, 1e-12)
    explained = np.minimum(slope * products / np.maximum(own, 1e-12), 0.99)
    explained *= explained * rows >= _EVIDENCE**2
    return explained, slope


def _largest(shares: Floats, count: int) -> Ints:
    """The indices of each row's `count` largest values, in falling order. Ties keep their order."""
    width = shares.shape[1]
    keys = (shares * -(2.0**40)).astype(np.int64) * width + np.arange(width)
    return np.sort(np.partition(keys, count, axis=1)[:, :count], axis=1) % width
