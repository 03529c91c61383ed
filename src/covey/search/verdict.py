"""Say whether the groups that a search found are real."""

from typing import NamedTuple

import numpy as np

from covey import progress
from covey.arrays import Bools, Floats, Ints
from covey.engines.memory import MemoryRows
from covey.engines.threads import serial_blas
from covey.methods.kmeans import kmeans
from covey.methods.pca import principal_components
from covey.methods.sampling import plain_sample
from covey.search.comparison import CLOUDS, excess_structure
from covey.search.finding import Finding, Judgement, Verdict
from covey.search.problem import Problem
from covey.search.scores import column_scores, feature_blocks, smooth_scores
from covey.search.stability import refit_centres, refit_graph, stability
from covey.search.valleys import Valley, find_valleys

# Evidence is a log-likelihood ratio. Any border shows up to _CHANCE of it, and what the borders
# show beyond that must add up to _PROOF.
_CHANCE = 1.5
_PROOF = 3.0
# A gap is a valley in which the density falls to this share of the lower peak.
_GAP = 0.25
_PIECE_ROWS = 25
_MOST_PIECES = 24
_COMPARED_ROWS = 1500
_WIDEST = 200


class _Rows(NamedTuple):
    """The rows that have a weight, in the columns that formed the groups."""

    points: Floats
    weights: Floats
    labels: Ints
    scores: Floats
    smooth: Floats


def judge(problem: Problem, finding: Finding) -> Judgement:
    """The verdict on the groups of any method, with its reason and each group's stability."""
    progress.advance("Testing whether the groups are real")
    rng = np.random.default_rng(problem.seed)
    with serial_blas:
        rows = _prepare(problem, finding, rng)
        verdict, reason = _decide(rows, len(finding.left_out), rng)
        overlaps = stability(
            rows.points, rows.weights, rows.labels, [refit_centres, refit_graph], problem.seed
        )
    return Judgement(verdict, reason, overlaps)


def _prepare(problem: Problem, finding: Finding, rng: np.random.Generator) -> _Rows:
    weights = np.ones(len(problem.points)) if problem.weights is None else problem.weights
    rows = np.flatnonzero(weights)
    used = [
        j for j, feature in enumerate(problem.features) if feature.source not in finding.left_out
    ]
    points, weights = problem.points[np.ix_(rows, used)], weights[rows] / weights.max()
    blocks = feature_blocks([problem.features[j] for j in used])
    blank = None
    if problem.missing is not None:
        blank = problem.missing[np.ix_(rows, [used[block[0]] for block in blocks])]
    scores = column_scores(points, blocks)
    smooth = smooth_scores(scores, blank, weights, rng)
    if len(blocks) > _WIDEST:
        scores = smooth = principal_components(smooth, weights, _WIDEST // 4)[0].apply(smooth)
    return _Rows(points, weights, finding.labels[rows].astype(np.intp), scores, smooth)


def _decide(rows: _Rows, left_out: int, rng: np.random.Generator) -> tuple[Verdict, str]:
    groups = np.unique(rows.labels, return_inverse=True)[1]
    k = int(groups.max()) + 1
    views = [_valleys(rows, groups, np.arange(k), rng)]
    pieces, owners = _pieces(rows, groups)
    if len(owners) > k:
        views.append(_valleys(rows, pieces, owners, rng))
    ordered = sorted((valley for view in views for valley in view), key=lambda one: one.evidence)
    borders = list({valley.groups: valley for valley in ordered}.values())
    proof = max(sum(max(v.evidence - _CHANCE, 0) for v in view) for view in views)
    if proof >= _PROOF + np.log1p(left_out) / 2:
        if all(v.depth <= _GAP and v.evidence >= _CHANCE for v in borders):
            return "distinct", "Gaps lie between all neighbouring groups."
        return "overlapping", "The rows thin out between some groups, but not all have gaps."
    size = min(_COMPARED_ROWS, round(rows.weights.sum() ** 2 / (rows.weights @ rows.weights)))
    sample = plain_sample(MemoryRows(rows.scores, rows.weights), size, 0).numbers
    if excess := excess_structure(rows.scores[sample], rng):
        return (
            "overlapping",
            f"The rows bunch {excess.gain:.0%} more tightly than any of {CLOUDS} single clouds.",
        )
    return (
        "continuum",
        "The rows do not thin out between the slices, and bunch no more than one cloud.",
    )


def _pieces(rows: _Rows, groups: Ints) -> tuple[Ints, Ints]:
    """Each group cut into compact pieces, and the group that each piece belongs to."""
    pieces, owners = np.empty_like(groups), []
    sizes = np.bincount(groups)
    for group, size in enumerate(sizes):
        count = max(1, min(size // _PIECE_ROWS, _MOST_PIECES // len(sizes)))
        members = groups == group
        labels = kmeans(rows.smooth[members], count, effort="quick").labels
        found, labels = np.unique(labels, return_inverse=True)
        pieces[members] = labels + len(owners)
        owners += [group] * len(found)
    return pieces, np.array(owners)


def _valleys(rows: _Rows, pieces: Ints, owners: Ints, rng: np.random.Generator) -> list[Valley]:
    halves: list[Bools] = []
    for _ in range(4 if len(pieces) < 1000 else 1):
        half = np.zeros(len(pieces), dtype=bool)
        half[np.lexsort((rng.random(len(pieces)), pieces))[::2]] = True
        halves.append(half)
    return find_valleys(rows.smooth, rows.weights, pieces, owners, halves, 0.8)
