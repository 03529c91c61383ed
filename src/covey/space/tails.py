"""Decide whether a column has a long tail, and which values are too wild to set its scale."""

import numpy as np

from covey.arrays import Floats

_PERCENTILES = np.linspace(0.005, 0.995, 100)
# A column is left alone up to this skewness, and bent until it is back under the next.
_SKEWED = 1.0
_TAMED = 0.5
# No step between neighbouring percentiles of a tail is this many times those further out.
_GAP = 4.0


def percentiles(values: Floats, weights: Floats) -> Floats:
    """A hundred values that stand for the column, each for an equal share of its weight."""
    if weights.min() < weights.max():
        order = np.argsort(values)
        values, weights = values[order], weights[order]
    else:
        values = np.sort(values)  # Several times as fast.
    running = np.cumsum(weights)
    return values[np.searchsorted(running, _PERCENTILES * running[-1])]


def choose_bend(marks: Floats) -> float | None:
    """The gentlest `bend` for which asinh(x / bend) evens out a long right tail, if there is one.

    `marks` are the column's percentiles. Only amounts, which start at zero or above, are bent: a
    logarithm means nothing for a coordinate.
    """
    positive = marks[marks > 0]
    if marks[1] < 0 or len(np.unique(positive)) < 5:
        return None
    marks = marks / positive[-1]
    if _skewness(marks[:-1]) < _SKEWED or _has_gap(positive):
        return None
    # Below its lower quartile the scale stays straight, or zeros would split off as a group.
    sharpest = positive[len(positive) // 4] / positive[-1]
    for bend in np.geomspace(1.0, sharpest, 12):
        if _skewness(np.arcsinh(marks / bend)) < _TAMED:
            return float(bend * positive[-1])
    return float(sharpest * positive[-1] / 2)


def _skewness(values: Floats) -> float:
    deviations = values - values.mean()
    return float(np.mean(deviations**3) / max(np.mean(deviations**2) ** 1.5, 1e-300))


def _has_gap(marks: Floats) -> bool:
    """Whether the upper values are a group of their own: a tail thins out steadily."""
    steps = np.diff(np.unique(marks))
    for place in range(len(steps) // 2, len(steps) - 2):
        beyond = np.median(steps[place + 1 :])
        if steps[place] > _GAP * beyond and steps[place] > 0.15 * steps.sum():
            return True
    return False


def fences(marks: Floats) -> tuple[float, float]:
    """The bounds within which values count towards the column's centre and scale."""
    low, high = marks[2], marks[-3]
    if low == high:
        return -np.inf, np.inf
    return float(low - (high - low)), float(high + (high - low))
