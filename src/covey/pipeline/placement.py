"""Place every row of a table within size bounds, on any engine."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from covey.algorithms.constrained import Priced
from covey.algorithms.repair import repaired, solved_exactly
from covey.algorithms.transport import (
    Border,
    Bounds,
    Plan,
    Window,
    priced_labels,
    transport,
    without_ties,
)
from covey.arrays import Floats, Ints
from covey.engines.chunked_rows import Blocks, Points
from covey.engines.executor import Distributed, Executor, InProcessExecutor, PerChunk
from covey.engines.threads import parallel_map
from covey.errors import CoveyError
from covey.pipeline.size_limits import EVEN_ENOUGH, SizeLimits, figure

_BLOCK_CELLS = 2**18
_MOST_CELLS = 2**24  # Of the costs that are gathered when the border's rows cannot meet the limits.
_AS_EVEN_AS_NEEDED = 0.001
_PRICE_OF_EVENNESS = 0.02  # Of the whole cost.
_FEW_NODES = 1  # The root's heuristics find nearly all of the gain, in a fifth of the time.
_NUDGE = 1e-7


class SizedPoints(NamedTuple):
    """All the units to place, in chunks."""

    executor: Executor
    points: Blocks
    sizes: Distributed[Floats] | PerChunk[Floats]
    starts: PerChunk[int]
    n_units: int

    @classmethod
    def in_memory(cls, points: Floats, sizes: Floats) -> "SizedPoints":
        blocks = Blocks(Points, (points, None))
        return cls(InProcessExecutor(), blocks, PerChunk([sizes]), PerChunk([0]), len(sizes))

    def border(self, priced: Priced, window: Window) -> Border:
        """One pass over the units."""
        own = self.sizes, self.starts, self.points.open, *self.points.arguments
        parts = self.executor.map(_borders, priced, window, *own)
        return Border.joined(border for part in parts for border in part)

    def labels(self, priced: Priced, plan: Plan) -> Distributed[Ints]:
        """The cluster of every unit."""
        fixed, own = (
            (plan.border.rows, plan.border.labels),
            (self.points.open, *self.points.arguments),
        )
        return self.executor.keep("Keeping the limits", _labels, priced, *fixed, self.starts, *own)[
            0
        ]


def place(units: SizedPoints, priced: Priced, sample: Floats, limits: SizeLimits) -> Plan:
    """The cheapest assignment within the limits. `sample` holds some of the units' points."""
    k, costs = priced.k, priced.costs(sample)
    aim, near = Bounds(*limits.aim(k)), Bounds(*limits.aim(k, EVEN_ENOUGH))
    hard = Bounds(limits.lower, limits.upper)
    budget = _PRICE_OF_EVENNESS * limits.tally.total * float(costs.min(axis=1).mean())
    solve = partial(transport, partial(units.border, priced), units.n_units, costs, aim)
    plan = _repaired_cheaply(solve(priced.prices), limits, budget)
    if _misses(plan, near) and len(plan.border.rows) < units.n_units <= _MOST_CELLS / k:
        plan = _repaired_cheaply(solve(plan.prices, share=1.0), limits, budget)
    for bounds in dict.fromkeys([near, hard]):
        for mend in (repaired, solved_exactly):
            plan = mend(plan, bounds) if _misses(plan, bounds) else plan
    if _misses(plan, hard):
        sizes = plan.border.totals
        raise CoveyError(
            f"Found no way to share the {limits.units} out among {k} groups of "
            f"{figure(hard.lower)} to {limits.show(hard.upper)}, as they cannot be divided. The "
            f"nearest had {figure(sizes.min())} to {figure(sizes.max())}. Widen the limits, or "
            "change -k."
        )
    return without_ties(plan, _NUDGE * float(np.median(costs)))


def _repaired_cheaply(plan: Plan, limits: SizeLimits, budget: float) -> Plan:
    """The plan with its rounding mended, and as even as the `budget` of added cost allows.

    Large units even out by exchanges between distant clusters, which leave islands. Where those
    cost more than the budget, `EVEN_ENOUGH` must do, and the cheapest way to it is sought.
    """
    k, tally = len(plan.prices), limits.tally
    aim, near = Bounds(*limits.aim(k)), Bounds(*limits.aim(k, EVEN_ENOUGH))
    if tally.largest == 1 and tally.is_whole:
        return repaired(plan, aim)
    tried = [repaired(plan, aim, _AS_EVEN_AS_NEEDED * aim.lower if limits.equal else 0.0)]
    for mend in (repaired, partial(solved_exactly, nodes=_FEW_NODES)):
        if _cost(tried[-1]) - _cost(plan) > budget:
            tried.append(mend(plan, near))
    return min((each for each in tried if not _misses(each, near)), key=_cost, default=tried[0])


def _cost(plan: Plan) -> float:
    _, _, costs, sizes, labels = plan.border
    return float(sizes @ costs[np.arange(len(labels)), labels])


def _misses(plan: Plan, bounds: Bounds) -> bool:
    return bool(bounds.misses(plan.border.totals).any())


def _borders(
    priced: Priced,
    window: Window,
    sizes: Floats,
    start: int,
    open_chunk: Callable[..., Points],
    *arguments: Any,
) -> list[Border]:
    points, _ = open_chunk(*arguments)

    def one(block: slice) -> Border:
        return Border.of(priced.costs(points[block]), sizes[block], window, start + block.start)

    return parallel_map(one, _blocks(len(sizes), priced))


def _labels(
    priced: Priced,
    border_rows: Ints,
    border_labels: Ints,
    start: int,
    open_chunk: Callable[..., Points],
    *arguments: Any,
) -> tuple[Ints, None]:
    points, _ = open_chunk(*arguments)
    labels = np.empty(len(points), np.int32)

    def fill(block: slice) -> None:
        labels[block] = priced_labels(priced.costs(points[block]), priced.prices)[0]

    parallel_map(fill, _blocks(len(labels), priced))
    own = slice(*border_rows.searchsorted((start, start + len(labels))))
    labels[border_rows[own] - start] = border_labels[own]
    return labels, None


def _blocks(count: int, priced: Priced) -> list[slice]:
    step = _BLOCK_CELLS // max(priced.k, priced.n_features) + 1
    return [slice(first, first + step) for first in range(0, count, step)]
