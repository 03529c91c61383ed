"""Match the clusters of two runs on one table, to compare them and carry names and colours over."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np

from covey import Result
from covey.arrays import Ints
from covey.report.charts.chart import COLOURS


class Earlier(NamedTuple):
    """What a run on the same rows hands on."""

    labels: Ints
    colours: list[str]
    names: Mapping[int, str]
    """Those that the user gave. One that the user cleared is empty."""


def shared_rows(labels: Ints, others: Ints) -> Ints:
    """The contingency table of two labellings, over the rows that both of them cluster."""
    shape, both = (labels.max() + 1, others.max() + 1), (labels >= 0) & (others >= 0)
    cells = np.ravel_multi_index((labels[both], others[both]), shape)
    return np.bincount(cells, minlength=shape[0] * shape[1]).reshape(shape)


def carried_names(result: Result, earlier: Iterable[Earlier]) -> dict[int, str]:
    """The user's name for each cluster that an earlier run had too. The first run to have it wins.

    Two clusters are the same if each holds most of the other's rows.
    """
    names: dict[int, str] = {}
    for run in filter(lambda run: run.names, earlier):
        shared = shared_rows(result.labels, run.labels)
        is_same = (2 * shared > shared.sum(axis=0)) & (2 * shared > shared.sum(axis=1)[:, None])
        for cluster, old in np.argwhere(is_same).tolist():
            name = run.names.get(old)
            if name == "" or (name and name not in (*names.values(), *result.names)):
                names.setdefault(cluster, name)
    return names


def carried_colours(result: Result, earlier: Earlier | None) -> list[str]:
    """A colour for each cluster: its counterpart's, or else one that is not in use."""
    usual = result.colours
    if earlier is None:
        return usual
    from scipy.optimize import linear_sum_assignment

    shared = shared_rows(result.labels, earlier.labels)
    kept: dict[int, str] = {}
    for cluster, old in zip(*linear_sum_assignment(shared, maximize=True), strict=True):
        is_free = result.k > len(COLOURS) or earlier.colours[old] not in kept.values()
        if shared[cluster, old] and is_free:
            kept[cluster] = earlier.colours[old]
    # A colour that has just meant another cluster comes last.
    spare = [colour for colour in COLOURS if colour not in kept.values()]
    spares = iter(sorted(spare, key=earlier.colours.__contains__))
    return [kept.get(cluster) or next(spares, usual[cluster]) for cluster in range(result.k)]
