"""Shorten a model to the few columns that best place a new row: a typing tool."""

from dataclasses import replace
from itertools import islice
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from covey import progress
from covey.algorithms.discriminant import (
    Classes,
    cross_validated_recall,
    fit_discriminant,
    forward_selection,
)
from covey.arrays import Floats, Ints
from covey.dataset.row_filter import NO_VALUE, has_values
from covey.errors import CoveyError
from covey.explain.wording import percent
from covey.model.outcome import Shortening
from covey.option_fields import require_whole
from covey.pipeline.clustering import Clustering, assign_clusters, encode_rows, search_input
from covey.pipeline.editing import require_editable, revised
from covey.pipeline.fitted import Fit, running
from covey.preprocessing.fitting import fit_columns
from covey.selection.base import SearchResult
from covey.table.messages import counted
from covey.table.positions import KINDS
from covey.table.roles.kinds import Role

if TYPE_CHECKING:
    from covey.pipeline.result import Result

# The columns are chosen on about so many cells, and at least so many rows of each cluster.
_CELLS, _ROWS_EACH = 400_000, 100
_MOST_ROWS = 5_000
_LONGEST_CURVE = 40
_DROPPED = "formed the groups, but is not among the columns of the short model"


def shorten(result: "Result", n: int) -> "Result":
    """The result of a model that reproduces the clusters, as best it can, from `n` columns."""
    require_editable(result.model)
    require_whole("--shorten", n, 1)
    if result.model.together:
        raise CoveyError("A short model would part the rows of --together. Fit one without it.")
    fit, kinds = result.fit, _candidates(result)
    if n >= len(kinds):
        raise CoveyError(
            f"The groups rest on {counted(len(kinds), 'column')} to choose from, so --shorten {n} "
            "would drop none. Ask for fewer."
        )
    with running(fit.options):
        progress.advance("Choosing the columns")
        frame, labels, weights = _training_rows(fit, len(kinds))
        shortening = _choose(frame, kinds, labels, weights, n)
        kept = {name: kind for name, kind in kinds.items() if name in shortening.columns}
        clustering, is_even = _short_clustering(fit, kept, frame, labels, weights)
        if is_even:  # The accuracy must be that of the model which is kept.
            shortening = _choose(frame, kinds, labels, weights, n, even=True)
        sentence = (
            f"Shortened from {len(kinds):,} columns to {n}, which place "
            f"{percent(shortening.accuracy[n - 1])} rightly in tests on held-out rows."
        )
        dropped = {
            name: kind for name, kind in fit.roles.clustered_kinds.items() if name not in kept
        }
        fit = _with_roles(
            revised(fit, sentence, ["--shorten", str(n)]), kept, dropped, result.columns
        )
        fit = replace(
            fit, clustering=clustering, shortening=shortening, decisions=result.outcome.decisions
        ).with_colours(result.colours)
        return fit.pipeline.conclude(fit, dict(enumerate(result.names)))


def _candidates(result: "Result") -> dict[str, str]:
    """The kind of each column that the model needs. A short one takes them as they are given."""
    model, roles = result.model, result.fit.roles.columns
    if model.levels or any(
        feature.kind in ("text", "distance") for feature in model.preprocessor.features
    ):
        raise CoveyError(
            "A model of free text, an embedding, distances or --relative periods cannot be "
            "shortened. "
            "Use the whole model with `covey predict`."
        )
    kinds = {n: roles[n].kind for n in sorted([*model.columns, *model.preprocessor.adjusters])}
    # Half of a position may be kept, so neither half may be encoded by the other.
    return {name: "quantity" if kind in KINDS else kind for name, kind in kinds.items()}


def _training_rows(fit: Fit, width: int) -> tuple[pl.DataFrame, Ints, Floats]:
    """Some of the searched rows, which are shuffled, with their users' numbers and weights."""
    data, labelled = fit.clustering.data, fit.clustering.labelled
    labels = labelled.numbers[fit.clustering.search_result.labels]
    counts = np.bincount(labels)
    rate = min(_CELLS / width, _MOST_ROWS) / len(labels)
    taken = np.minimum(counts, np.maximum(counts * rate, _ROWS_EACH)).astype(int)
    some = np.concatenate([np.flatnonzero(labels == at)[:n] for at, n in enumerate(taken)])
    weights = (counts / taken)[labels] * (1.0 if data.weights is None else data.weights)
    return fit.encoded.rows.take(data.row_indices[some]), labels[some], weights[some]


def _choose(
    frame: pl.DataFrame,
    kinds: dict[str, str],
    labels: Ints,
    weights: Floats,
    n: int,
    even: bool = False,
) -> Shortening:
    # A blank is not filled from other columns, which the short model may not have.
    preprocessor = replace(fit_columns(frame, kinds, weights), imputer=None)
    sources = np.array([feature.source for feature in preprocessor.features])
    names = [step.column for step in preprocessor.steps]
    blocks = [np.flatnonzero(sources == name) for name in names]
    if len(names) < n:
        raise CoveyError(f"Only {len(names)} of the columns tell rows apart. Ask for fewer.")
    classes = Classes(preprocessor.encode(frame), labels, weights)
    most = min(len(names), max(n, _LONGEST_CURVE))
    order = [names[block] for block in islice(forward_selection(classes, blocks), most)]
    return Shortening(order, n, cross_validated_recall(classes, blocks, most, even), classes.shares)


def _short_clustering(
    fit: Fit, kinds: dict[str, str], frame: pl.DataFrame, labels: Ints, weights: Floats
) -> tuple[Clustering, bool]:
    """The rows as the short model places them, and whether it needed even priors.

    The verdict stays that on all the columns.
    """
    before, preprocessor = fit.clustering, fit_columns(frame, kinds, weights)
    rows = fit.encoded.rows.filter(has_values, list(kinds), reason=NO_VALUE)
    encoded = encode_rows(rows, preprocessor, fit.roles.weight_column)
    encoded = replace(encoded, shown=fit.encoded.shown)
    data = search_input(encoded, replace(fit.options, k=None, min_size=None, solution=None))
    classes = Classes(preprocessor.encode(frame), labels, weights)
    k = len(classes.shares)
    for is_even in (False, True):  # Even priors give a small cluster a chance.
        predictor = fit_discriminant(classes, np.full(k, 1 / k) if is_even else None)
        placed = predictor.predict(data.points).labels
        if np.bincount(placed, minlength=k).all():
            break
    else:
        raise CoveyError(
            f"With {counted(len(kinds), 'column')}, some group would get no row. Ask for more."
        )
    found = SearchResult(before.search_result.method, predictor, placed)
    stability = before.validation.stability[np.argsort(before.labelled.numbers)]
    validation = replace(before.validation, stability=stability)
    clustering = assign_clusters(encoded, data, found, validation=validation)
    return replace(clustering, labelled=replace(clustering.labelled, numbers=np.arange(k))), is_even


def _with_roles(fit: Fit, kept: dict[str, str], dropped: dict[str, str], formed: list[str]) -> Fit:
    """The fit in which the dropped columns only describe, though with no tests."""
    columns = fit.roles.columns | {
        name: Role(kind, "cluster", "kept") for name, kind in kept.items()
    }
    columns |= {
        name: Role(kind, "describe", _DROPPED if name in formed else "took no part in the model")
        for name, kind in dropped.items()
    }
    described = {name: role.kind for name, role in columns.items() if role.use == "describe"}
    untested = [*fit.provenance.untested, *formed]
    provenance = replace(fit.provenance, described=described, untested=untested)
    return replace(fit, roles=replace(fit.roles, columns=columns), provenance=provenance)
