"""The cheapest assignment of rows to clusters whose sizes are bounded.

It is a transportation problem, whose dual is a price for each cluster: at the optimum, each row is
in the cluster of least cost plus price. Given rough prices, only the rows near a border can still
change sides. So only those are gathered and solved for, and a table of any length takes a few
passes. The answer is exact once no price has moved by more than the width of that border.
"""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from covey.algorithms.sampling import row_uniforms
from covey.arrays import Floats, Ints, join_fields
from covey.kernels.transport import cheapest, route_excess

_FIRST_SHARE = 0.1
_FEWEST_ROWS = 1000
_MOST_ROWS = 5000  # A border with more rows is first solved on a sample of this many.
_HEAVY = 4.0  # Times the mean size: rounding such a row would upset the bounds too much.
_ROUNDING = 1e-12


class Bounds(NamedTuple):
    """The least and the greatest size of every cluster."""

    lower: float
    upper: float

    def misses(self, totals: Floats) -> Floats:
        """How far outside the bounds each total lies, beyond rounding."""
        lower, upper = self.lower * (1 - _ROUNDING), self.upper * (1 + _ROUNDING)
        return np.abs(totals - np.clip(totals, lower, upper))


class Window(NamedTuple):
    """Which rows make the border: a `rate` of those whose margin is within `reach`."""

    prices: Floats
    reach: float
    rate: float = 1.0


class Border(NamedTuple):
    """The rows that may change cluster, and the clusters' sizes over all rows."""

    totals: Floats
    rows: Ints
    costs: Floats
    """Rows by clusters, for each unit of size."""
    sizes: Floats
    labels: Ints

    @classmethod
    def of(cls, costs: Floats, sizes: Floats, window: Window, start: int = 0) -> "Border":
        """The border among consecutive rows, from number `start`. Rows of no size are not in it."""
        labels, margins = priced_labels(costs, window.prices)
        near = (margins <= window.reach) & (sizes > 0)
        if window.rate < 1:
            near &= row_uniforms(0, start, len(costs)) < window.rate
        rows, totals = np.flatnonzero(near), np.bincount(labels, sizes, costs.shape[1])
        return cls(totals, rows + start, costs[rows], sizes[rows] / window.rate, labels[rows])

    @classmethod
    def joined(cls, parts: Iterable["Border"]) -> "Border":
        """One border from those of consecutive blocks."""
        parts = list(parts)
        return cls(np.sum([p.totals for p in parts], axis=0), *join_fields(p[1:] for p in parts))

    def relabelled(self, labels: Ints) -> "Border":
        """The border with its rows in other clusters."""
        k = len(self.totals)
        change = np.bincount(labels, self.sizes, k) - np.bincount(self.labels, self.sizes, k)
        return self._replace(totals=self.totals + change, labels=labels)


class Plan(NamedTuple):
    """An assignment: the border's rows have its labels, and all others follow the prices."""

    prices: Floats
    border: Border
    spare: float = 0.0
    """No row outside the border has a smaller margin than this."""

    def labels(self, costs: Floats) -> Ints:
        """The cluster of every row, given the costs of all."""
        labels, _ = priced_labels(costs, self.prices)
        labels[self.border.rows] = self.border.labels
        return labels

    def regrets(self) -> Floats:
        """The border's rows by clusters: how much dearer each cluster is than the row's own."""
        priced = self.border.costs + self.prices
        return priced - priced[np.arange(len(priced)), self.border.labels, None]


def priced_labels(costs: Floats, prices: Floats) -> tuple[Ints, Floats]:
    """Each row's cluster of least cost plus price, and how much dearer the next one is."""
    labels, margins = np.empty(len(costs), np.intp), np.empty(len(costs))
    cheapest(np.require(costs, np.float64, ["C", "W"]), prices, labels, margins)
    return labels, margins


def assign_within(costs: Floats, sizes: Floats, bounds: Bounds, prices: Floats) -> Plan:
    """`transport` for costs that are all in memory."""
    sample = costs[:: len(costs) // _FEWEST_ROWS + 1]
    return transport(lambda at: Border.of(costs, sizes, at), len(costs), sample, bounds, prices)


def transport(
    scan: Callable[[Window], Border],
    n_rows: int,
    sample: Floats,
    bounds: Bounds,
    prices: Floats,
    share: float = _FIRST_SHARE,
) -> Plan:
    """The assignment with the least sum of size times cost, starting from rough `prices`.

    `scan` makes a pass over all rows, and `sample` holds the costs of some. The first border has
    about this `share` of the rows. If every size is 1 and the bounds are whole numbers, the bounds
    hold. Otherwise up to k - 1 rows are rounded to a cluster, and they may be missed by that much.
    """
    most = _MOST_ROWS
    while True:
        share = max(share, _FEWEST_ROWS / n_rows)
        margins = priced_labels(sample, prices)[1]
        reach = np.sort(margins)[int(share * len(margins))] if share < 1 else np.inf
        rate = min(1.0, most / (np.mean(margins <= reach) * n_rows))
        plan, is_met = _solve(scan(Window(prices, reach, rate)), bounds, prices)
        spare = reach - np.ptp(plan.prices - prices)
        if share < 1 and not (is_met and spare >= 0):
            share *= 4
        elif rate < 1:
            prices, share, most = plan.prices, min(share, 1.0) / 16, most * 4
        else:
            return plan._replace(spare=spare)


def without_ties(plan: Plan, nudge: float) -> Plan:
    """The plan with its prices moved by at most `nudge`, so that they alone give its labels.

    The solver leaves some rows exactly on a border. A mean of shortest-path distances frees every
    such row that can be freed.
    """
    slack = np.full((len(plan.prices),) * 2, min(nudge, plan.spare / 2))
    np.minimum.at(slack, plan.border.labels, plan.regrets().clip(0.0))
    for via in range(len(slack)):
        np.minimum(slack, slack[:, via, None] + slack[via], out=slack)
    return plan._replace(prices=plan.prices + slack.mean(axis=1))


def _solve(border: Border, bounds: Bounds, prices: Floats) -> tuple[Plan, bool]:
    """Reassign the border's rows, and say whether they sufficed to meet the bounds.

    A heavy row that the optimum divides is fixed in one cluster, and the others make up for it.
    """
    free, k = np.arange(len(border.rows)), len(prices)
    if not len(free):
        return Plan(prices, border), not bounds.misses(border.totals).any()
    for _ in range(2 * k):
        costs, sizes, labels = border.costs[free], border.sizes[free], border.labels.copy()
        others = border.totals - np.bincount(labels[free], sizes, k)
        # Equal rows are solved as one, and then dealt out in order.
        keys = np.einsum("ij,j->i", costs, np.sqrt(np.arange(k) + np.pi))
        _, first, kinds = np.unique(keys, return_index=True, return_inverse=True)
        flow = _flow(costs[first], np.bincount(kinds, sizes), others, bounds, prices)
        if flow is None:
            return Plan(prices, border), False
        amounts, prices = flow
        order = np.argsort(kinds, kind="stable")
        middles = np.cumsum(sizes[order]) - sizes[order] / 2
        cells = np.flatnonzero(amounts)
        dealt = cells[np.cumsum(amounts.flat[cells])[:-1].searchsorted(middles)]
        labels[free[order]] = dealt % k
        border = border.relabelled(labels)
        divided = sizes * (np.bincount(cells // k, minlength=len(first)) > 1)[kinds]
        if divided.max() <= _HEAVY * sizes.mean():
            break
        free = np.delete(free, divided.argmax())
    return Plan(prices, border), True


def _flow(
    costs: Floats, sizes: Floats, others: Floats, bounds: Bounds, prices: Floats
) -> tuple[Floats, Floats] | None:
    """The optimal amounts, rows by clusters, and the prices. Clusters hold `others` already."""
    (count, k), labels = costs.shape, priced_labels(costs, prices)[0]
    amounts = np.zeros((k, count))
    amounts[labels, np.arange(count)] = sizes
    totals = others + np.bincount(labels, sizes, k)
    lower, upper = bounds.lower, min(bounds.upper, totals.sum())
    # Only a full cluster may charge, and only one at its lower bound may pay.
    held = np.select([prices > 0, prices < 0], [upper, lower], totals.clip(lower, upper))
    prices = np.append(prices, 0.0)
    is_met = route_excess(
        np.ascontiguousarray(costs.T, np.float64),
        amounts,
        np.array([upper - held, held - lower]),
        np.append(totals - held, held.sum() - totals.sum()),
        prices,
        _ROUNDING * totals.mean(),
        _ROUNDING / 100 * max(np.abs(costs).max(), np.abs(prices).max(), 1e-200),
        np.empty((k, count), np.int32),
        np.full((k + 1, k + 1), np.inf),
        np.zeros((k, k), np.intp),
        np.empty(k + 1),
        np.zeros((3, k + 1), np.intp),
    )
    return (amounts.T, prices[:k] - prices[k]) if is_met else None
