"""Carry names and colours from one result to the next, for the clusters that persist."""

from collections import Counter

import numpy as np

from covey.algorithms.consensus import overlaps
from covey.arrays import Floats, Ints
from covey.report.charts.chart import COLOURS

# From this Jaccard index on, two clusters count as the same. Above 0.5, a match is unique.
_SAME = 0.7
_GREY = COLOURS[-1]  # It is taken last, since it looks like rows set aside.


def persisting(labels: Ints, earlier: Ints, weights: Floats | None) -> dict[int, int]:
    """The earlier cluster that each cluster continues, if any. A label of -1 is no cluster."""
    both = (labels >= 0) & (earlier >= 0)
    own = None if weights is None else weights[both]
    jaccard = overlaps(labels[both].astype(np.intp), earlier[both], own, int(labels.max()) + 1)
    return {int(new): int(old) for new, old in np.argwhere(jaccard >= _SAME)}


def inherited_names(same: dict[int, int], earlier: list[str]) -> dict[int, str]:
    """The names of the clusters that persist, by their new numbers."""
    return {new: earlier[old] for new, old in same.items()}


def inherited_colours(same: dict[int, int], earlier: list[str], k: int) -> list[str]:
    """A colour for each of `k` clusters. A new one takes, if it can, a colour not seen before.

    Coarser and finer results go round the palette in opposite directions, so they seldom clash.
    """
    colours = {new: earlier[old] for new, old in same.items()}
    start = 1 + max((at for at, colour in enumerate(COLOURS) if colour in earlier), default=-1)
    palette = [*COLOURS[start:], *COLOURS[:start]] if k >= len(earlier) else [*COLOURS[::-1]]
    for cluster in sorted(set(range(k)) - set(same)):
        taken = Counter(colours.values())
        colours[cluster] = min(palette, key=lambda c: (taken[c], c in earlier, c == _GREY))
    return [colours[cluster] for cluster in range(k)]
