"""Say whether the clusters that a search found are real.

`structure.py` decides whether the table holds clusters at all. If it does, the given ones are
distinct if every border between them runs through a gap.
"""

from dataclasses import replace

import numpy as np

from covey.arrays import Ints
from covey.engines.threads import serial_blas
from covey.selection.base import SearchInput, SearchResult
from covey.selection.search import originals_of, take_rows
from covey.selection.separation import MAX_VALLEY_DEPTH, Valley
from covey.validation import Validation, Verdict
from covey.validation.stability import stability, suitable_refits
from covey.validation.structure import MIN_EVIDENCE, Structure, assess_structure
from covey.validation.valleys import EVIDENCE, is_gap, total_evidence, valley_sets


def validate_clusters(
    data: SearchInput,
    result: SearchResult,
    entities: Ints | None = None,
    structure: Structure | None = None,
) -> Validation:
    """The verdict on the clusters of any method, with its reason and each cluster's stability.

    Copies of a row do not count. Given each row's entity, it rests on one row of each. To validate
    several partitions of one table, pass each call the same `assess_structure(data, entities)`.
    """
    if result.predictor.k == 1:
        return Validation("continuum", "There is one group.", np.ones(1))
    with serial_blas:
        verdict, reason = verdict_on(structure or assess_structure(data, entities), result.labels)
        if entities is not None:
            # Each entity's first row is a random one.
            data, result = _only_rows(data, result, np.unique(entities, return_index=True)[1])
        used = np.flatnonzero(result.used_features(data))
        data, result = _only_rows(data, result, originals_of(data, used).rows)
        weights = np.ones(len(data.points)) if data.weights is None else data.weights
        weights, labels = weights / weights.max(), result.labels.astype(np.intp)
        refits = suitable_refits(data, result, np.take(data.points, used, axis=1))
        stable = stability(weights, labels, refits, data.seed, result.rivals)
        return Validation(verdict, reason, stable)


def _only_rows(
    data: SearchInput, result: SearchResult, rows: Ints
) -> tuple[SearchInput, SearchResult]:
    """Keep these rows, and a row of every cluster."""
    rows = np.union1d(rows, np.unique(result.labels, return_index=True)[1])
    rivals = [replace(one, labels=one.labels[rows]) for one in result.rivals]
    return take_rows(data, rows), replace(result, labels=result.labels[rows], rivals=rivals)


def verdict_on(structure: Structure, labels: Ints) -> tuple[Verdict, str]:
    """The verdict on these labels of the table's rows, and its reason."""
    if structure.is_continuum:
        return "continuum", structure.reason
    rows, _, smooth, weights = structure.tested
    # Numbered by their first rows, so that the order of the labels cannot sway the draws.
    _, firsts, clusters = np.unique(labels[rows], return_index=True, return_inverse=True)
    clusters, rng = np.argsort(np.argsort(firsts))[clusters], np.random.default_rng(0)
    sets = valley_sets(smooth, weights, clusters, rng) if clusters.any() else []
    if all(total_evidence(one_set, clusters) < MIN_EVIDENCE for one_set in sets):
        return "overlapping", structure.reason
    # Of the valleys at one border, the one with the most evidence comes last and stays.
    seen = sorted((valley for one_set in sets for valley in one_set), key=EVIDENCE)
    borders = list({valley.clusters: valley for valley in seen}.values())
    return _describe_borders(borders, len(firsts), structure.reason)


def _describe_borders(borders: list[Valley], k: int, otherwise: str) -> tuple[Verdict, str]:
    """The verdict, given significant valleys: distinct if every border is a gap."""
    touching = [one for one in borders if not is_gap(one)]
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
    depth = max(borders, key=EVIDENCE).depth
    if depth > MAX_VALLEY_DEPTH:
        return "overlapping", otherwise
    return "overlapping", (
        f"At the clearest border, the density of held-out rows falls to {depth:.0%} of the lower "
        "peak, which one cloud would not do. But no group is cut off from the rest by a gap."
    )
