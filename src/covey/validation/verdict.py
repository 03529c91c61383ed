"""Say whether the clusters that a search found are real.

There are clusters if held-out rows show valleys, or if the rows bunch more tightly than unimodal
reference samples. They are distinct if every border between the given clusters runs through a gap.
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
    sample_missing,
    smooth_scores,
)
from covey.selection.search import originals_of, take_rows
from covey.selection.separation import MAX_VALLEY_DEPTH, Valley, find_borders, find_valleys
from covey.validation import Validation, Verdict
from covey.validation.null_reference import N_REFERENCES, Excess, excess_structure
from covey.validation.rounding import dequantise
from covey.validation.stability import stability, suitable_refits

# Evidence is a log-likelihood ratio. A border in uniform data often shows up to _CHANCE of it, and
# what the borders show beyond that must add up to _MIN_EVIDENCE. Both were set on unimodal data.
_CHANCE = 1.5
_MIN_EVIDENCE = 3.0
# A gap is a valley in which the density falls to this share of the lower peak.
_GAP = 0.25
_MIN_CLUSTER_ROWS = 4
# Curved clusters are cut into subclusters, which need enough rows to show a peak.
_SUBCLUSTER_ROWS = 25
_MAX_SUBCLUSTERS = 24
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


class _TestData(NamedTuple):
    """The input of the tests: one score for each source column."""

    scores: Floats
    smooth: Floats
    weights: Floats
    clusters: Ints

    @property
    def effective_rows(self) -> int:
        """The number of equal rows that would carry the same information (Kish 1965)."""
        return round(self.weights.sum() ** 2 / (self.weights @ self.weights))


def validate_clusters(
    data: SearchInput, result: SearchResult, entities: Ints | None = None
) -> Validation:
    """The verdict on the clusters of any method, with its reason and each cluster's stability.

    Copies of a row do not count. Given each row's entity, it rests on one row of each.
    """
    if result.predictor.k == 1:
        return Validation("continuum", "There is one group.", np.ones(1))
    if entities is not None:
        # Each entity's first row is a random one.
        data, result = _only_rows(data, result, np.unique(entities, return_index=True)[1])
    used = np.flatnonzero(result.used_features(data))
    data, result = _only_rows(data, result, originals_of(data, used).rows)
    rng = np.random.default_rng(data.seed)
    weights = np.ones(len(data.points)) if data.weights is None else data.weights
    weights, labels = weights / weights.max(), result.labels.astype(np.intp)
    with serial_blas:
        tested = _test_data(data, used, weights, labels, rng)
        # Columns that were picked from many had more chances to show a valley.
        verdict, reason = _decide(tested, _MIN_EVIDENCE + np.log1p(len(result.left_out)) / 2, rng)
        refits = suitable_refits(data, result, np.take(data.points, used, axis=1))
        return Validation(verdict, reason, stability(weights, labels, refits, data.seed))


def _only_rows(
    data: SearchInput, result: SearchResult, rows: Ints
) -> tuple[SearchInput, SearchResult]:
    """Keep these rows, and a row of every cluster."""
    rows = np.union1d(rows, np.unique(result.labels, return_index=True)[1])
    return take_rows(data, rows), replace(result, labels=result.labels[rows])


def _test_data(
    data: SearchInput, used: Ints, weights: Floats, clusters: Ints, rng: np.random.Generator
) -> _TestData:
    blocks = feature_blocks([data.features[j] for j in used])
    scores = column_scores(np.take(data.points, used, axis=1), blocks)
    rows, firsts = np.flatnonzero(weights), used[[block[0] for block in blocks]]
    scores, weights = scores[rows], weights[rows]
    missing = None if data.missing is None else data.missing[rows][:, firsts]
    ordered = np.array([len(block) == 1 for block in blocks])
    scores = sample_missing(scores, missing, rng)
    smooth = smooth_scores(dequantise(scores, weights, ordered, rng), None, weights, rng, ordered)
    if scores.shape[1] > _WIDEST:
        scores = smooth = principal_components(smooth, weights, _COMPONENTS)[0].apply(smooth)
    return _TestData(scores, smooth, weights, np.unique(clusters[rows], return_inverse=True)[1])


def _decide(tested: _TestData, needed: float, rng: np.random.Generator) -> tuple[Verdict, str]:
    """The verdict and its reason, by the first test that finds structure."""
    k = int(tested.clusters.max()) + 1
    valley_sets = _valley_sets(tested, rng)
    if any(_total_evidence(one_set, tested.clusters) >= needed for one_set in valley_sets):
        # Of the valleys at one border, the one with the most evidence comes last and stays.
        seen = sorted((valley for one_set in valley_sets for valley in one_set), key=_EVIDENCE)
        return _describe_borders(list({valley.clusters: valley for valley in seen}.values()), k)
    if excess := _excess(tested, rng):
        return "overlapping", (
            f"Split in {excess.k}, the rows bunch at least {excess.gain:.0%} more tightly than "
            f"each of {N_REFERENCES} single clouds with the same columns and correlations, but no "
            "gaps were found between the groups."
        )
    # Clusters that were forced on the table can miss its valleys.
    parts = _subcluster_labels(tested.smooth, _OWN_PARTS, _SUBCLUSTER_ROWS, rng)
    borders = find_borders(tested.smooth, tested.weights, parts)
    valleys = find_valleys(tested.smooth, tested.weights, parts, parts, borders, rng)
    if _total_evidence(valleys, parts) >= 2 * needed:
        return "overlapping", _ELSEWHERE
    reason = (
        "The rows do not thin out between the slices, and bunch no more tightly than a single "
        "cloud with the same columns and correlations."
    )
    if tested.effective_rows < _FEW_ROWS:
        reason += f" With in effect {tested.effective_rows} rows, only wide gaps would show."
    return "continuum", reason


def _valley_sets(tested: _TestData, rng: np.random.Generator) -> list[list[Valley]]:
    """The valleys between whole clusters and, as clusters may curve, between subclusters."""
    _, smooth, weights, clusters = tested
    fine = _subcluster_valleys(tested, _SUBCLUSTER_ROWS, rng)
    # Long clusters can meet although other clusters lie nearer to their centres.
    borders = find_borders(smooth, weights, clusters) | {one.clusters: one.clusters for one in fine}
    coarse = find_valleys(smooth, weights, clusters, clusters, borders, rng)
    if all(map(_is_gap, coarse)) or all(one.evidence <= _CHANCE for one in fine):
        return [coarse]
    # Subclusters settle on chance clumps, so a valley must also show between subclusters cut
    # otherwise, and pays for chance a second time.
    recut = _subcluster_valleys(tested, _SUBCLUSTER_ROWS * 3 // 4, rng)
    again = {one.clusters: one for one in recut}
    fine = [min(one, again.get(one.clusters, one), key=_EVIDENCE) for one in fine]
    return [coarse, [replace(one, evidence=max(one.evidence - _CHANCE, 0.0)) for one in fine]]


def _is_gap(valley: Valley) -> bool:
    return valley.depth <= _GAP and valley.evidence >= _CHANCE


def _subcluster_valleys(tested: _TestData, size: int, rng: np.random.Generator) -> list[Valley]:
    """The valleys between clusters that are cut into subclusters of at least about `size` rows."""
    _, smooth, weights, clusters = tested
    k = int(clusters.max()) + 1
    subclusters, owners = np.empty_like(clusters), np.empty(0, np.intp)
    for cluster in range(k):
        labels = _subcluster_labels(smooth[clusters == cluster], _MAX_SUBCLUSTERS // k, size, rng)
        subclusters[clusters == cluster] = labels + len(owners)
        owners = np.append(owners, np.full(labels.max() + 1, cluster))
    if len(owners) == k:
        return []
    # Seen from a few far outliers, a whole cluster is one sharp peak.
    full = np.bincount(subclusters) >= (np.bincount(clusters) / np.bincount(owners))[owners] / 4
    borders = find_borders(smooth, weights, subclusters, owners)
    borders = {(a, b): pair for (a, b), pair in borders.items() if full[a] and full[b]}
    return find_valleys(smooth, weights, subclusters, clusters, borders, rng)


def _subcluster_labels(points: Floats, max_count: int, size: int, rng: np.random.Generator) -> Ints:
    """Labels for up to `max_count` compact subclusters."""
    count = min(max_count, len(points) // size)
    if count < 2:
        return np.zeros(len(points), np.intp)
    labels = kmeans(points, count, seed=int(rng.integers(2**31)), effort="quick").labels
    return np.unique(labels, return_inverse=True)[1]


def _total_evidence(valleys: list[Valley], clusters: Ints) -> float:
    """The evidence beyond chance. A cluster too small to split in halves gives none."""
    large = np.bincount(clusters) >= _MIN_CLUSTER_ROWS
    counted = [one for one in valleys if large[list(one.clusters)].all()]
    return sum(max(one.evidence - _CHANCE, 0.0) for one in counted)


def _excess(tested: _TestData, rng: np.random.Generator) -> Excess | None:
    """The comparison with reference samples, on rows drawn by weight."""
    size = min(_COMPARED_ROWS, tested.effective_rows)
    rows = MemoryRows(tested.scores, tested.weights)
    sample = plain_sample(rows, size, int(rng.integers(2**31))).numbers
    return excess_structure(tested.scores[sample], rng)


def _describe_borders(borders: list[Valley], k: int) -> tuple[Verdict, str]:
    """The verdict, given significant valleys: distinct if every border is a gap."""
    touching = [one for one in borders if not _is_gap(one)]
    if not touching:
        depth = max(valley.depth for valley in borders)
        return "distinct", (
            "There are gaps between all neighbouring groups: the density of held-out rows falls to "
            f"{max(depth, 0.01):.0%} of the lower peak, or less."
        )
    sets = np.arange(k)
    for a, b in (valley.clusters for valley in touching):
        sets[sets == sets[a]] = sets[b]
    if (n_sets := len(np.unique(sets))) > 1:
        return "overlapping", (
            f"Gaps divide the rows into {n_sets} sets, not {k}: within those sets, some groups run "
            "into each other."
        )
    depth = max(borders, key=_EVIDENCE).depth
    if depth > MAX_VALLEY_DEPTH:
        return "overlapping", _ELSEWHERE
    return "overlapping", (
        f"At the clearest border, the density of held-out rows falls to {depth:.0%} of the lower "
        "peak, which one cloud would not do. But no group is cut off from the rest by a gap."
    )
