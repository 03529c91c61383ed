"""Meet size bounds with rows of uneven size, which cannot be divided between clusters.

That is bin packing, so it is tried by local search and, for a few rows, by integer programming.
"""

import numpy as np

from covey.algorithms.transport import Bounds, Plan
from covey.arrays import Floats, Ints

_CANDIDATES = 250
_STEPS_EACH = 100
_WORTHWHILE = 1e-3  # The least share of a cluster's squared miss that a step must remove.
_EXACT_CELLS = 2000
_EXACT_NODES = 2000


def repaired(plan: Plan, bounds: Bounds, enough: float = 0.0) -> Plan:
    """Move and exchange rows until no cluster misses the bounds by over `enough`, or none helps."""
    for _ in range(_STEPS_EACH * len(plan.prices)):
        misses = bounds.misses(plan.border.totals)
        worst = np.argsort(-misses, kind="stable")[: np.count_nonzero(misses > enough)]
        steps = (_best_exchange(plan, bounds, cluster) for cluster in worst)
        if (labels := next((each for each in steps if each is not None), None)) is None:
            break
        plan = plan._replace(border=plan.border.relabelled(labels))
    return plan


def _best_exchange(plan: Plan, bounds: Bounds, a: int) -> Ints | None:
    """The labels after the step into or out of cluster `a` that costs least for what it mends.

    A step exchanges one of its rows for another cluster's. Either may be no row, written as -1.
    """
    totals, _, _, sizes, labels = plan.border
    k, extra = len(totals), plan.regrets()
    own, others = np.flatnonzero(labels == a), np.flatnonzero(labels != a)
    leaving = np.append(_least(own, np.delete(extra[own], a, axis=1).min(axis=1)), -1)
    entering = _least(others, extra[others, a])
    partners = np.append(labels[entering], np.delete(np.arange(k), a))
    entering = np.append(entering, np.full(k - 1, -1))
    sizes, extra = np.append(sizes, 0.0), np.vstack([extra * sizes[:, None], np.zeros(k)])

    moved, squares = sizes[leaving, None] - sizes[entering], bounds.misses(totals) ** 2
    after = bounds.misses(totals[a] - moved) ** 2 + bounds.misses(totals[partners] + moved) ** 2
    gains = squares[a] + squares[partners] - after
    if not len(useful := np.flatnonzero(gains > _WORTHWHILE * squares[a])):
        return None
    costs = (extra[leaving][:, partners] + extra[entering, a]).ravel().clip(0.0)[useful]
    gains = gains.ravel()[useful]
    rates = costs / gains
    out, into = divmod(useful[np.where(rates == rates.min(), gains, 0.0).argmax()], len(entering))
    labels = np.append(labels, 0)
    labels[leaving[out]], labels[entering[into]] = partners[into], a
    return labels[:-1]


def _least(rows: Ints, values: Floats) -> Ints:
    return rows[np.argsort(values, kind="stable")[:_CANDIDATES]]


def solved_exactly(plan: Plan, bounds: Bounds, nodes: int = _EXACT_NODES) -> Plan:
    """The best assignment of a small border that branch and bound finds, or else `plan`."""
    border = plan.border
    count, k = border.costs.shape
    if count * k > _EXACT_CELLS:
        return plan
    from scipy import optimize, sparse

    unit = border.sizes.mean()
    others = border.totals - np.bincount(border.labels, border.sizes, k)
    costs = (border.costs * border.sizes[:, None]).ravel()
    each_once = sparse.kron(sparse.eye(count), np.ones((1, k)))
    totals = sparse.kron(border.sizes[None] / unit, sparse.eye(k))
    found = optimize.milp(
        costs / (costs.mean() or 1.0),
        integrality=1,
        bounds=(0, 1),
        constraints=[(each_once, 1, 1), (totals, *((end - others) / unit for end in bounds))],
        options={"node_limit": nodes, "mip_rel_gap": 0.01},
    )
    if found.x is None:
        return plan
    return plan._replace(border=border.relabelled(found.x.reshape(count, k).argmax(axis=1)))
