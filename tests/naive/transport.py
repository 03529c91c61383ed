"""Size-bounded assignment as one linear programme."""

import numpy as np
from scipy import sparse
from scipy.optimize import linprog


def least_cost(costs, sizes, lower, upper):
    """The least sum of size times cost, if rows may be divided between clusters."""
    count, k = costs.shape
    totals = sparse.kron(np.ones((1, count)), sparse.eye(k))
    return linprog(
        costs.ravel(),
        A_ub=sparse.vstack([totals, -totals]),
        b_ub=np.r_[np.full(k, upper), np.full(k, -lower)],
        A_eq=sparse.kron(sparse.eye(count), np.ones((1, k))),
        b_eq=sizes,
    ).fun
