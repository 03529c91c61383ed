"""Impute missing values by simple regressions on the other features of their row.

Imputed with one value, the missing values of a column would pile up and pose as a cluster.
"""

from dataclasses import dataclass

import numpy as np

from covey.arrays import Bools, Floats, Ints

_MAX_PREDICTORS = 64
_MAX_ROWS = 4000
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
    products = values @ values.T
    # squares[i, j] sums feature j over the rows in which feature i is known too.
    incomplete = np.flatnonzero(~known.all(axis=1))
    squares = np.tile(np.einsum("ij,ij->i", values, values), (len(values), 1))
    squares[incomplete] = known[incomplete].astype(float) @ np.square(values).T
    np.maximum(squares, 1e-12, out=squares)
    rows = np.tile(known.sum(axis=1, dtype=np.float32), (len(values), 1))
    rows[incomplete] = known[incomplete].astype(np.float32) @ known.T
    explained = np.minimum(products**2 / (squares * squares.T), 0.99)
    explained *= explained * rows >= _EVIDENCE**2
    np.fill_diagonal(explained, 0.0)

    count = min(_MAX_PREDICTORS, int(np.count_nonzero(explained, axis=1).max()))
    index = _largest(explained, count)
    explained = np.take_along_axis(explained, index, axis=1)
    slope = np.take_along_axis(products, index, axis=1) / np.take_along_axis(squares, index, axis=1)
    # Squared, so that one strong correlation outweighs many weak ones.
    return Imputer(index, slope, (explained / (1 - explained)) ** 2)


def _largest(shares: Floats, count: int) -> Ints:
    """The indices of each row's `count` largest values, in falling order. Ties keep their order."""
    width = shares.shape[1]
    keys = (shares * -(2.0**40)).astype(np.int64) * width + np.arange(width)
    return np.sort(np.partition(keys, count, axis=1)[:, :count], axis=1) % width
