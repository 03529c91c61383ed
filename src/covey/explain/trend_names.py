"""Name the clusters of `--by trend` by what tells their curves apart."""

from typing import NamedTuple

import numpy as np

from covey.arrays import Floats, Ints

_FLAT = 0.8
"""The range, in standard deviations of a series, below which a curve is flat."""
_TURN = 0.3
_EARLY, _LATE = 0.3, 0.7
_NEAR = 0.1
"""The share of the periods within which two peaks, or two dips, are the same one."""


class _Feature(NamedTuple):
    """A curve's peak or dip, with its period, or else its whole course."""

    words: str
    period: int | None = None


def trend_names(curves: Floats, sizes: Ints, periods: list[str]) -> list[str]:
    """A name for each cluster's mean standardised series, such as "peak at 2019".

    A peak or a dip that all clusters share is left out. A cluster whose features another has too
    is also named by the periods in which it lies furthest from those others.
    """
    features = list(map(_features, curves))
    overall, names = np.average(curves, axis=0, weights=sizes), []
    for cluster, own in enumerate(features):
        shared = np.array([[_has(other, f, len(periods)) for other in features] for f in own])
        words = [
            each.words if each.period is None else f"{each.words} at {periods[each.period]}"
            for each, among in zip(own, shared, strict=True)
            if each.period is None or not among.all() or len(curves) == 1
        ]
        rivals = shared.all(axis=0) & (np.arange(len(curves)) != cluster)
        if rivals.any():
            gaps = curves[cluster] - curves[rivals].mean(axis=0)
            words += _contrasts(gaps, curves[cluster] - overall, periods)[: 1 if words else 2]
        names.append(", ".join(words))
    return names


def _features(series: Floats) -> list[_Feature]:
    span = float(np.ptp(series))
    if span < _FLAT:
        return [_Feature("flat")]
    turns = {
        _Feature("peak", int(series.argmax())): series.max() - max(series[0], series[-1]),
        _Feature("dip", int(series.argmin())): min(series[0], series[-1]) - series.min(),
    }
    if clear := [feature for feature, depth in turns.items() if depth > _TURN * span]:
        return clear
    when = 1 - ((series - series[0]) / (series[-1] - series[0])).mean()
    pace = "mostly early" if when < _EARLY else "mostly late" if when > _LATE else "steadily"
    return [_Feature(f"{'rising' if series[-1] > series[0] else 'falling'} {pace}")]


def _has(features: list[_Feature], wanted: _Feature, count: int) -> bool:
    alike = (each.period or 0 for each in features if each.words == wanted.words)
    return any(abs(period - (wanted.period or 0)) < _NEAR * count for period in alike)


def _contrasts(from_rivals: Floats, from_all: Floats, periods: list[str]) -> list[str]:
    """The runs of periods in which a curve is highest and lowest, the more marked first.

    "Higher" must hold against the whole table too, where there is any period in which it does.
    """
    agreed = np.sign(from_all) * np.sqrt(np.maximum(from_rivals * from_all, 0.0))
    gaps, found = agreed if agreed.any() else from_rivals, {}
    for word, own in (("higher", gaps), ("lower", -gaps)):
        is_wide = own > max(own.max() / 2, 0.0)
        if is_wide.any():
            runs = np.cumsum(~is_wide)
            run = np.flatnonzero(is_wide & (runs == np.bincount(runs, own * is_wide).argmax()))
            start, end = periods[run[0]], periods[run[-1]]
            when = f"at {start}" if len(run) == 1 else f"from {start} to {end}"
            found[f"{word} {when}"] = own[run].sum()
    return sorted(found, key=lambda words: -found[words])
