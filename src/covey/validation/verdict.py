"""Say whether the groups that a search found are real.

There are groups if held-out rows show valleys, or if the rows bunch more tightly than comparable
single clouds. They are distinct if every border between the given groups runs through a gap.
"""

from dataclasses import replace
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from covey.algorithms.kmeans import kmeans
from covey.algorithms.pca import principal_components
from covey.algorithms.sampling import plain_sample
from covey.arrays import Floats, Ints
from covey.engines.memory import MemoryRows
from covey.engines.threads import serial_blas
from covey.selection.base import SearchInput, SearchResult
from covey.selection.column_scores import (
    column_scores,
    feature_blocks,
    first_copies,
    smooth_scores,
    spread_blanks,
)
from covey.selection.separation import TOLERATED, Valley, find_borders, find_valleys
from covey.validation import Validation, Verdict
from covey.validation.null_reference import CLOUDS, Excess, excess_structure
from covey.validation.stability import stability, suitable_refits

# Evidence is a log-likelihood ratio. A border in a flat cloud often shows up to _CHANCE of it, and
# what the borders show beyond that must add up to _PROOF. Both were set on simulated clouds.
_CHANCE = 1.5
_PROOF = 3.0
# A gap is a valley in which the density falls to this share of the lower peak.
_GAP = 0.25
_SMALLEST_GROUP = 4
# Curved groups are cut into pieces, which need enough rows to show a peak.
_PIECE_ROWS = 25
_MOST_PIECES = 24
_OWN_PARTS = 8
_COMPARED_ROWS = 1500
_FEW_ROWS = 50
# A table wider than _WIDEST is tested in its first _COMPONENTS principal components.
_WIDEST = 200
_COMPONENTS = 50
_EVIDENCE = attrgetter("evidence")
_ELSEWHERE = (
    "The rows thin out in places, which one cloud would not do, but not where these groups meet. "
    "Another number of groups may suit them better."
)


class _Tested(NamedTuple):
    """The rows as the tests see them: one score for each source column, and no copies."""

    scores: Floats
    smooth: Floats
    weights: Floats
    groups: Ints

    @property
    def effective_rows(self) -> int:
        """The number of equal rows that would carry the same information (Kish 1965)."""
        return round(self.weights.sum() ** 2 / (self.weights @ self.weights))


def validate_clusters(
    data: SearchInput, search_result: SearchResult, entities: Ints | None = None
) -> Validation:
    """The verdict on the groups of any method, with its reason and each group's stability.

    Given each row's entity, it rests on one row of each.
    """
    if search_result.predictor.k == 1:
        return Validation("continuum", "There is one group.", np.ones(1))
    if entities is not None:
        data, search_result = _one_row_each(data, search_result, entities)
    rng = np.random.default_rng(data.seed)
    weights = np.ones(len(data.points)) if data.weights is None else data.weights
    weights, labels = weights / weights.max(), search_result.labels.astype(np.intp)
    used = np.flatnonzero(search_result.used_features(data))
    with serial_blas:
        tested = _tested(data, used, weights, labels, rng)
        # Columns that were picked from many had more chances to show a valley.
        verdict, reason = _decide(tested, _PROOF + np.log1p(len(search_result.left_out)) / 2, rng)
        refits = suitable_refits(data, search_result, np.take(data.points, used, axis=1))
        return Validation(verdict, reason, stability(weights, labels, refits, data.seed))


def _one_row_each(
    data: SearchInput, search_result: SearchResult, entities: Ints
) -> tuple[SearchInput, SearchResult]:
    """The rows are shuffled, so an entity's first is any. No group is left without a row."""
    rows = np.union1d(
        *(np.unique(each, return_index=True)[1] for each in (entities, search_result.labels))
    )
    weights, missing = (None if x is None else x[rows] for x in (data.weights, data.missing))
    some = replace(data, points=data.points[rows], weights=weights, missing=missing)
    return some, replace(search_result, labels=search_result.labels[rows])


def _tested(
    data: SearchInput, used: Ints, weights: Floats, groups: Ints, rng: np.random.Generator
) -> _Tested:
    blocks = feature_blocks([data.features[j] for j in used])
    scores = column_scores(np.take(data.points, used, axis=1), blocks)
    # A copy adds weight to its row but no evidence, and must not be held out from its original.
    weights = np.bincount(first_copies(scores), weights)
    rows, firsts = np.flatnonzero(weights), used[[block[0] for block in blocks]]
    scores, weights = scores[rows], weights[rows]
    blank = None if data.missing is None else data.missing[rows][:, firsts]
    ordered = np.array([len(block) == 1 for block in blocks])
    smooth = smooth_scores(scores, blank, weights, rng, ordered)
    scores = spread_blanks(scores, blank, rng)
    if scores.shape[1] > _WIDEST:
        scores = smooth = principal_components(smooth, weights, _COMPONENTS)[0].apply(smooth)
    return _Tested(scores, smooth, weights, np.unique(groups[rows], return_inverse=True)[1])


def _decide(tested: _Tested, needed: float, rng: np.random.Generator) -> tuple[Verdict, str]:
    k = int(tested.groups.max()) + 1
    views = _views(tested, rng)
    if any(_proof(view, tested.groups) >= needed for view in views):
        # Of the views of one border, the one with the most evidence comes last and stays.
        seen = sorted((valley for view in views for valley in view), key=_EVIDENCE)
        return _describe_borders(list({valley.groups: valley for valley in seen}.values()), k)
    if excess := _excess(tested, rng):
        return "overlapping", (
            f"Split in {excess.k}, the rows bunch at least {excess.gain:.0%} more tightly than "
            f"each of {CLOUDS} single clouds with the same columns and correlations, but no gaps "
            "were found between the groups."
        )
    # Groups that were forced on the table can miss its valleys.
    parts = _cut(tested.smooth, _OWN_PARTS, _PIECE_ROWS, rng)
    borders = find_borders(tested.smooth, tested.weights, parts)
    valleys = find_valleys(tested.smooth, tested.weights, parts, parts, borders, rng)
    if _proof(valleys, parts) >= 2 * needed:
        return "overlapping", _ELSEWHERE
    reason = (
        "The rows do not thin out between the slices, and bunch no more tightly than a single "
        "cloud with the same columns and correlations."
    )
    if tested.effective_rows < _FEW_ROWS:
        reason += f" With in effect {tested.effective_rows} rows, only wide gaps would show."
    return "continuum", reason


def _views(tested: _Tested, rng: np.random.Generator) -> list[list[Valley]]:
    """The borders seen between whole groups and, as groups may curve, between pieces of them."""
    _, smooth, weights, groups = tested
    fine = _between_pieces(tested, _PIECE_ROWS, rng)
    # Long groups can meet although other groups lie nearer to their centres.
    borders = find_borders(smooth, weights, groups) | {one.groups: one.groups for one in fine}
    whole = find_valleys(smooth, weights, groups, groups, borders, rng)
    if all(map(_is_gap, whole)) or all(one.evidence <= _CHANCE for one in fine):
        return [whole]
    # Pieces settle on chance clumps, so a valley must also show between pieces cut otherwise, and
    # pays for chance a second time.
    again = {one.groups: one for one in _between_pieces(tested, _PIECE_ROWS * 3 // 4, rng)}
    fine = [min(one, again.get(one.groups, one), key=_EVIDENCE) for one in fine]
    return [whole, [replace(one, evidence=max(one.evidence - _CHANCE, 0.0)) for one in fine]]


def _is_gap(valley: Valley) -> bool:
    return valley.depth <= _GAP and valley.evidence >= _CHANCE


def _between_pieces(tested: _Tested, size: int, rng: np.random.Generator) -> list[Valley]:
    """The valleys between groups that are cut into pieces of at least about `size` rows."""
    _, smooth, weights, groups = tested
    k = int(groups.max()) + 1
    chunks, owners = np.empty_like(groups), np.empty(0, np.intp)
    for group in range(k):
        labels = _cut(smooth[groups == group], _MOST_PIECES // k, size, rng)
        chunks[groups == group] = labels + len(owners)
        owners = np.append(owners, np.full(labels.max() + 1, group))
    if len(owners) == k:
        return []
    # Seen from a few far outliers, a whole cloud is one sharp peak.
    full = np.bincount(chunks) >= (np.bincount(groups) / np.bincount(owners))[owners] / 4
    borders = find_borders(smooth, weights, chunks, owners)
    borders = {(a, b): pair for (a, b), pair in borders.items() if full[a] and full[b]}
    return find_valleys(smooth, weights, chunks, groups, borders, rng)


def _cut(points: Floats, most: int, size: int, rng: np.random.Generator) -> Ints:
    """Labels for up to `most` compact pieces."""
    count = min(most, len(points) // size)
    if count < 2:
        return np.zeros(len(points), np.intp)
    labels = kmeans(points, count, seed=int(rng.integers(2**31)), effort="quick").labels
    return np.unique(labels, return_inverse=True)[1]


def _proof(valleys: list[Valley], groups: Ints) -> float:
    """The evidence beyond chance. A group too small to split in halves gives none."""
    large = np.bincount(groups) >= _SMALLEST_GROUP
    return sum(max(one.evidence - _CHANCE, 0.0) for one in valleys if large[list(one.groups)].all())


def _excess(tested: _Tested, rng: np.random.Generator) -> Excess | None:
    """The comparison with single clouds, on rows drawn by weight."""
    size = min(_COMPARED_ROWS, tested.effective_rows)
    rows = MemoryRows(tested.scores, tested.weights)
    sample = plain_sample(rows, size, int(rng.integers(2**31))).numbers
    return excess_structure(tested.scores[sample], rng)


def _describe_borders(borders: list[Valley], k: int) -> tuple[Verdict, str]:
    """The verdict where valleys have been proved: are they gaps, and between all the groups?"""
    touching = [one for one in borders if not _is_gap(one)]
    if not touching:
        depth = max(valley.depth for valley in borders)
        return "distinct", (
            "There are gaps between all neighbouring groups: the density of held-out rows falls to "
            f"{max(depth, 0.01):.0%} of the lower peak, or less."
        )
    sets = np.arange(k)
    for a, b in (valley.groups for valley in touching):
        sets[sets == sets[a]] = sets[b]
    if (apart := len(np.unique(sets))) > 1:
        return "overlapping", (
            f"Gaps divide the rows into {apart} sets, not {k}: within those sets, some groups run "
            "into each other."
        )
    depth = max(borders, key=_EVIDENCE).depth
    if depth > TOLERATED:
        return "overlapping", _ELSEWHERE
    return "overlapping", (
        f"At the clearest border, the density of held-out rows falls to {depth:.0%} of the lower "
        "peak, which one cloud would not do. But no group is cut off from the rest by a gap."
    )
