"""Lloyd's loop (Lloyd, "Least squares quantization in PCM", 1982), on any engine."""

from typing import NamedTuple

import numpy as np

from covey.arrays import Floats, Ints, join_fields
from covey.engines.lloyd_state import Centres
from covey.engines.rows import Block, Rows
from covey.kernels.kmeans_assign import NOT_FINITE
from covey.kernels.kmeans_sums import move_centres

_MOST_PASSES, _MOST_SAMPLE_STEPS = 300, 20
_ROUNDING = 1e-16  # A squared shift of this share of the tolerated one is only rounding.


class Solution(NamedTuple):
    """Centres, relative to the origin of the rows, and the clusters of rows nearest to them."""

    centres: Floats
    sizes: Floats
    errors: Floats
    """Each cluster's weighted sum of squared distances to its centre."""
    iterations: int

    @property
    def inertia(self) -> float:
        """The weighted sum of squared distances from each row to its centre."""
        return float(self.errors.sum())


def lloyd(
    rows: Rows,
    start: Floats,
    max_iterations: int = 300,
    tolerance: float = 0.0,
    *,
    scored: bool = True,
    verbose: bool = False,
) -> Solution:
    """Move each centre to the mean of its nearest rows, until convergence.

    That is when the centres' summed squared shift is at most `tolerance` times the columns' mean
    variance. No cluster is left empty, unless there are fewer distinct rows than centres. Unless
    `scored`, the last pass is skipped, and the sizes and errors are those of the step before.
    """
    centres = np.array(start, np.float64, order="C")
    if centres.ndim != 2 or centres.shape[1] != len(rows.origin) or not len(centres):
        raise ValueError(f"Expected centres with {len(rows.origin)} columns, got {centres.shape}.")
    sums = rows.sum_clusters(centres)
    _require_finite(sums)
    threshold = tolerance * mean_variance(sums) if tolerance else 0.0
    iterations, shift = 0, np.inf
    while True:
        moved = np.empty_like(centres)
        next_shift, empty = move_centres(sums, centres, moved)
        if empty:
            centres, sums = _fill_empty(rows, centres, sums)
            next_shift, _ = move_centres(sums, centres, moved)
        if next_shift <= _ROUNDING * threshold:  # Another pass would find the same clusters.
            moved, next_shift = centres, 0.0
        if verbose:
            _print_step(solution_from(rows, centres, sums, iterations), shift, threshold)
        if iterations == max_iterations or shift <= threshold:
            return solution_from(rows, centres, sums, iterations)
        if not scored and (iterations + 1 == max_iterations or next_shift <= threshold):
            return solution_from(rows, centres, sums, iterations + 1)._replace(centres=moved)
        iterations, shift, centres = iterations + 1, next_shift, moved
        if shift > 0.0:
            sums = rows.sum_clusters(centres)


def refine(rows: Rows, sample: Rows, start: Floats, tolerance: float) -> Floats:
    """The centres at which Lloyd's loop on `rows` converges, in few passes over them.

    A pass shows by how much the means of the `sample` are off. Corrected by that, the sample
    takes the next steps alone (after Johnson and Zhang, "Accelerating stochastic gradient descent
    using predictive variance reduction", 2013). Both must have the same origin.
    """
    threshold = tolerance * mean_variance(sample.sum_clusters(start))
    centres, last = start, None
    for _ in range(_MOST_PASSES):
        step = _step(rows, centres)
        if last is not None and step.inertia > last.inertia:  # The sample has misled.
            return lloyd(rows, last.centres, tolerance=tolerance, scored=False).centres
        correction, last = step.centres - _step(sample, centres).centres, step
        centres = step.centres
        for taken in range(_MOST_SAMPLE_STEPS):
            before, centres = centres, _step(sample, centres).centres + correction
            if np.square(centres - before).sum() <= threshold:
                if not taken:
                    return step.centres
                break
    return step.centres


def _step(rows: Rows, centres: Floats) -> Solution:
    """The means of the clusters of `centres`, and the errors before that move."""
    return lloyd(rows, centres, max_iterations=1, scored=False)


def solution_from(rows: Rows, centres: Floats, sums: Floats, iterations: int) -> Solution:
    """The solution at `centres`, given what `rows.sum_clusters` returns for them."""
    _require_finite(sums)
    totals, sizes, squares = sums[:, :-2], sums[:, -2], sums[:, -1]
    lengths, products = (np.einsum("ij,ij->i", centres, each) for each in (centres, totals))
    errors = squares + sizes * lengths - 2.0 * products
    if not errors.sum() > 1e-6 * squares.sum():  # Too much cancelled: measure row by row.
        errors = np.sum(rows.map(_errors, Centres(centres)), axis=0)
    return Solution(centres, sizes, np.maximum(errors, 0.0), iterations)


def mean_variance(sums: Floats) -> float:
    """The mean variance of the columns, from the sums of any clusters."""
    whole = sums.sum(axis=0)
    mean = whole[:-2] / whole[-2]
    return max(0.0, whole[-1] / whole[-2] - np.square(mean).sum()) / len(mean)


def _print_step(solution: Solution, shift: float, threshold: float) -> None:
    """Report a step in scikit-learn's words, which scripts may look for."""
    if not solution.iterations:
        print("Initialization complete")
    print(f"Iteration {solution.iterations}, inertia {solution.inertia}.")
    if shift == 0.0:
        print("Converged: strict convergence.")
    elif shift <= threshold:
        print(f"Converged: center shift {shift} within tolerance {threshold}.")


def _require_finite(sums: Floats) -> None:
    """Raise if the table holds NaN or infinity, which then reaches some sum."""
    if not np.isfinite(sums).all():
        raise ValueError(NOT_FINITE)


def _fill_empty(rows: Rows, centres: Floats, sums: Floats) -> tuple[Floats, Floats]:
    """Move the centres of empty clusters onto the rows that lie farthest from their own."""
    for _ in range(len(centres)):
        empty = np.flatnonzero(sums[:, -2] <= 0.0)
        if not len(empty):
            break
        parts = rows.map(_farthest, Centres(centres), len(empty))
        squared, numbers = join_fields(parts)
        if not len(numbers):
            break
        farthest = np.sort(numbers[_largest_distinct(squared, len(empty))])
        centres = centres.copy()
        centres[empty[: len(farthest)]] = rows.offsets(farthest)
        sums = rows.sum_clusters(centres)
    return centres, sums


def _farthest(block: Block, centres: Centres, count: int) -> tuple[Floats, Ints]:
    labels, squared, _ = block.nearest(centres)
    # A row that differs from its centre only by the rounding of a mean is no new centre.
    apart = squared > 1e-24 * np.square(centres.exact).sum(axis=1)[labels]
    rows = np.flatnonzero(apart if block.weights is None else apart & (block.weights > 0.0))
    rows = rows[_largest_distinct(squared[rows], count)]
    return squared[rows], rows + block.start


def _largest_distinct(values: Floats, count: int) -> Ints:
    """Where the largest values first occur. Copies of one row must not get a centre each."""
    left = values.copy()
    found: list[int] = []
    while len(found) < count and len(left) and left[top := int(left.argmax())] > 0.0:
        found.append(top)
        left[left == left[top]] = 0.0
    return np.array(found, np.intp)


def _errors(block: Block, centres: Centres) -> Floats:
    labels, squared, _ = block.nearest(centres)
    errors = squared if block.weights is None else squared * block.weights
    return np.bincount(labels, errors, len(centres.exact))
