"""Mini-batch k-means (Sculley, "Web-scale k-means clustering", 2010)."""

from dataclasses import dataclass

import numpy as np

from covey.algorithms.lloyd import Solution, lloyd, mean_variance, solution_from
from covey.algorithms.seeding import Seeder, kmeans_plusplus
from covey.arrays import Floats, Ints
from covey.engines.memory import MemoryRows
from covey.engines.rows import Rows


@dataclass
class OnlineCentres:
    """Centres, relative to the origin of the rows, each the running mean of what it was given."""

    centres: Floats
    counts: Floats
    reassignment_ratio: float = 0.01
    """A centre with under this share of the largest count is moved to a row of the batch."""
    steps: int = 0
    _rows_since_check: int = 0

    @classmethod
    def resumed(cls, last: "OnlineCentres", centres: Floats) -> "OnlineCentres":
        """New centres that go on from the counts of `last`."""
        return cls(
            centres, last.counts, last.reassignment_ratio, last.steps, last._rows_since_check
        )

    def update(self, batch: Rows, random: np.random.Generator) -> float:
        """Update the centres from a batch, and return its mean squared distance to the old ones."""
        self.counts, inertia = self._pull(batch, self.counts)
        self.steps += 1
        self._rows_since_check += batch.n_rows
        if self._rows_since_check >= 10 * len(self.counts) or not self.counts.all():
            self._rows_since_check = 0
            self._reassign_small(batch, random)
        return inertia / batch.total_weight

    def finish(self, rows: Rows) -> Solution:
        """Take one step of Lloyd's loop on all the rows, which labelling would read anyway."""
        solution = lloyd(rows, self.centres, max_iterations=1)
        self.centres = solution.centres
        return solution._replace(iterations=self.steps)

    def solution(self, rows: Rows) -> Solution:
        """The clusters that these centres make of the rows."""
        return solution_from(rows, self.centres, rows.sum_clusters(self.centres), self.steps)

    def _pull(self, batch: Rows, counts: Floats) -> tuple[Floats, float]:
        """Move centres of these counts to their new means. Gives new counts and the old inertia."""
        sums = batch.sum_clusters(self.centres)
        inertia = solution_from(batch, self.centres, sums, 0).inertia
        totals, sizes = sums[:, :-2], sums[:, -2]
        pull = totals - self.centres * sizes[:, None]
        self.centres = self.centres + pull / np.maximum(counts + sizes, 1e-300)[:, None]
        return counts + sizes, inertia

    def _squared_without(self, batch: Rows, small: Ints) -> Floats:
        return batch.nearest(np.delete(self.centres, small, axis=0)).squared

    def _place(self, moved: Ints, batch: Rows, rows: Ints) -> None:
        self.centres[moved] = batch.offsets(rows)

    def _reassign_small(self, batch: Rows, random: np.random.Generator) -> None:
        small = np.flatnonzero(self.counts < self.reassignment_ratio * self.counts.max())
        if not len(small):
            return
        # Rows are drawn by squared distance, so the centre of a small, distant cluster returns
        # there.
        chances = self._squared_without(batch, small)
        if isinstance(batch, MemoryRows) and batch.weights is not None:
            chances *= batch.weights
        count = min(len(small), batch.n_rows // 2, int(np.count_nonzero(chances)))
        if count:
            rows = random.choice(batch.n_rows, count, replace=False, p=chances / chances.sum())
            moved = small[np.argsort(self.counts[small], kind="stable")[:count]]
            self._place(moved, batch, np.sort(rows))
            self.counts[moved] = np.delete(self.counts, small).min()


@dataclass(frozen=True)
class Schedule:
    """How batches are drawn, and when they stop."""

    batch_size: int = 1024
    max_passes: int = 100
    patience: int | None = 10
    """Stop after this many batches that do not lower the smoothed inertia."""
    tolerance: float = 0.0
    """Stop when the centres' summed squared shift falls to this share of the mean variance."""
    starts: int = 1
    start_size: int | None = None
    reassignment_ratio: float = 0.01
    verbose: bool = False
    online: type[OnlineCentres] = OnlineCentres
    """Sparse rows have a subclass."""


def choose_start(
    rows: MemoryRows, k: int, schedule: Schedule, seeder: Seeder, random: np.random.Generator
) -> OnlineCentres:
    """The best of a few seedings, each on its own small sample and all scored on one more."""
    size = max(schedule.start_size or 3 * schedule.batch_size, 3 * k)
    usable = np.arange(rows.n_rows) if rows.weights is None else np.flatnonzero(rows.weights)

    def sample() -> tuple[Ints, Floats | None]:
        numbers = np.sort(random.choice(usable, min(size, len(usable)), replace=False))
        return numbers, None if rows.weights is None else rows.weights[numbers]

    def seed() -> Floats:
        numbers, weights = sample()
        return seeder(rows.for_seeding(numbers), k, weights, random)

    starts = [seed() for _ in range(schedule.starts)]
    if len(starts) > 1:
        held = rows.subset(*sample())
        starts.sort(key=lambda at: solution_from(held, at, held.sum_clusters(at), 0).inertia)
    return schedule.online(starts[0], np.zeros(k), schedule.reassignment_ratio)


def minibatch_kmeans(
    rows: MemoryRows,
    k: int,
    random: np.random.Generator,
    schedule: Schedule = Schedule(),
    seeder: Seeder = kmeans_plusplus,
) -> OnlineCentres:
    """Update centres from random batches, drawn by weight, until they stop improving."""
    online = choose_start(rows, k, schedule, seeder, random)
    size = min(schedule.batch_size, rows.n_rows)
    running_weight = None if rows.weights is None else np.cumsum(rows.weights)
    threshold = 0.0
    if schedule.tolerance:
        threshold = schedule.tolerance * mean_variance(rows.sum_clusters(online.centres[:1]))
    smoothing = min(1.0, 2.0 * size / (rows.n_rows + 1))
    smoothed, lowest, waited = 0.0, np.inf, 0
    for step in range(schedule.max_passes * rows.n_rows // size):
        if running_weight is None:
            numbers = random.integers(rows.n_rows, size=size)
        else:
            numbers = running_weight.searchsorted(random.random(size) * running_weight[-1], "right")
        before = online.centres.copy() if threshold else None
        inertia = online.update(rows.subset(np.sort(numbers)), random)
        if step == 0:  # That was the inertia of the seeding.
            continue
        # A plain mean at first, or one unlucky batch would keep the run going for a whole pass.
        smoothed += max(smoothing, 1 / step) * (inertia - smoothed)
        waited = 0 if smoothed < lowest else waited + 1
        lowest = min(lowest, smoothed)
        is_stalled = schedule.patience is not None and waited >= max(schedule.patience, 1)
        if is_stalled or (threshold and np.square(online.centres - before).sum() <= threshold):
            if schedule.verbose:
                why = "lack of improvement in inertia" if is_stalled else "small centers change"
                print(f"Converged ({why}) at step {online.steps}.")
            break
    return online
