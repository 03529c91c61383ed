"""Merge and split the clusters of a result. The others keep their rows, names and colours."""

import shlex
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from covey import progress
from covey.algorithms.edited import Edited, Merged, Split
from covey.arrays import Floats, Ints
from covey.engines.chunked_rows import Points
from covey.errors import CoveyError
from covey.explain.wording import clip, listing
from covey.model.model import FlaggedAssignment, Model
from covey.model.together import find_units
from covey.option_fields import flag
from covey.pipeline.clustering import Clustering, assign_clusters, constraints_of
from covey.pipeline.fitted import Fit, running
from covey.pipeline.inheritance import inherited_colours, inherited_names
from covey.pipeline.revise_options import RevisionRun
from covey.selection.base import SearchResult
from covey.selection.halves import fit_halves

if TYPE_CHECKING:
    from covey.pipeline.result import Result

# What `covey revise` may need to be told again. A model leaves out what could be personal.
_REPEATED = ("query", "where", "lines", "as_of", "memory", "regions", "text_model")


def merge(result: "Result", clusters: Sequence[Any]) -> "Result":
    """The result with these clusters as one, under the lowest of their numbers."""
    model = require_editable(result.model)
    joined = sorted({cluster_number(model, each) for each in clusters})
    if len(joined) < 2:
        raise CoveyError("A merge needs two different groups or more. Give them as --merge 0,2.")
    if len(joined) == model.k:
        raise CoveyError("Merging all the groups would leave only one. Leave a group out.")
    remaining = [number for number in range(model.k) if number not in joined[1:]]
    renumbered = np.array(
        [remaining.index(joined[0] if n in joined else n) for n in range(model.k)]
    )
    weights = result.labelled.totals.weights
    predictor = Merged.of(model.predictor, renumbered[model.numbers], weights[model.numbers])
    same = {new: old for new, old in enumerate(remaining) if old not in joined}
    fit = revised(
        result.fit,
        f"Merged {listing([_quoted(model, number) for number in joined], 6)}.",
        ["--merge", ",".join(map(str, joined))],
    )
    with running(fit.options):
        return _concluded(
            result, fit, _relabelled(fit, model, predictor), np.arange(predictor.k), same
        )


def split(result: "Result", cluster: Any) -> "Result":
    """The result with a cluster in two. The larger half keeps the number; the other comes last."""
    model = require_editable(result.model)
    number, fit = cluster_number(model, cluster), result.fit
    parent = int(np.flatnonzero(model.numbers == number)[0])
    fit = revised(fit, f"Split {_quoted(model, number)} in two.", ["--split", str(number)])
    with running(fit.options):
        progress.advance("Splitting the group")
        halves = fit_halves(fit.clustering.data, fit.clustering.search_result, parent)
        if halves is None:
            raise CoveyError(
                f"Group {number} has too few different rows to be split. Choose another group."
            )
        clustering = _relabelled(fit, model, Split(model.predictor, parent, halves))
        numbers, pair = np.append(model.numbers, model.k), [parent, model.k]
        numbers[pair] = numbers[pair][np.argsort(np.argsort(clustering.labelled.numbers[pair]))]
        same = {other: other for other in range(model.k) if other != number}
        return _concluded(result, fit, clustering, numbers, same)


def require_editable(model: Model) -> Model:
    """The model, unless its clusters are buddy's."""
    if model.preprocessor.weighed:
        raise CoveyError(
            "Buddy's groups are equal slices of one order, so they cannot be edited. "
            "Choose other --levels or --branches."
        )
    return model


def cluster_number(model: Model, given: Any) -> int:
    """The number of the cluster that has this number or name."""
    known = {name: number for number, name in enumerate(model.names)}
    known |= {str(number): number for number in range(model.k)}
    if (key := str(given).strip()) not in known:
        raise CoveyError(f"There is no group {given!r}. Give a number from 0 to {model.k - 1}.")
    return known[key]


def revised(fit: Fit, sentence: str, flags: list[str]) -> Fit:
    """The fit with an edit on its record, and a further step in its command."""
    edits = [*fit.provenance.edits, sentence]
    folder, options = f"step-{len(edits)}", fit.options
    kept = {name: getattr(options, name) for name in _REPEATED}
    step = RevisionRun(**kept).command([f"{folder}/model.covey", *fit.sources])
    return replace(
        fit,
        command=f"{fit.command} --out {folder} && {step} {shlex.join(flags)}",
        provenance=replace(fit.provenance, edits=edits),
        shortening=None,
        siblings=None,
    )


def overruled_limits(fit: Fit) -> list[str]:
    """A caveat if the edited clusters no longer keep the limits on their sizes."""
    constraints = constraints_of(fit.encoded, replace(fit.options, together=None))
    if constraints is None:
        return []
    labelled, sizes = fit.clustering.labelled, constraints.sized.sizes
    parts = labelled.rows.executor.map(_totals, labelled.assigned, sizes, len(labelled.numbers))
    if not constraints.are_missed_by(totals := np.sum(list(parts), axis=0)):
        return []
    return [
        f"The edits overrule {listing(list(map(flag, fit.provenance.limits)), 4)}: the groups now "
        f"have {constraints.span(totals)}. To keep the limits, cluster again with another -k."
    ]


def _totals(assigned: FlaggedAssignment, sizes: Floats, k: int) -> Floats:
    return np.bincount(assigned.labels, sizes, k)


def _quoted(model: Model, number: int) -> str:
    return f"“{clip(model.names[number])}”"


def _relabelled(fit: Fit, model: Model, predictor: Edited) -> Clustering:
    """The clustering after an edit. It starts from the labels that the rows have."""
    before, encoded = fit.clustering, fit.encoded
    found, (open_chunk, arguments) = before.search_result, encoded.points
    points = before.data.points
    if units := find_units(encoded.rows, model.together, model.encode):
        means = units.means[units.of_rows]
        points = means[before.data.row_indices]
        open_chunk, arguments = Points, (encoded.rows.split(means), None)
    searched = predictor.relabel(points, found.labels)
    if len(np.unique(searched)) < predictor.k:
        raise CoveyError("--together keeps all of that group in one half. Choose another group.")
    found = SearchResult(found.method, predictor, searched, found.left_out, notes=found.notes)
    labels, _ = encoded.rows.executor.keep(
        "Editing the groups", _relabel, predictor, before.labelled.assigned, open_chunk, *arguments
    )
    return assign_clusters(encoded, before.data, found, fit.pipeline.entity, labels)


def _relabel(
    predictor: Edited, before: FlaggedAssignment, open_chunk: Callable[..., Points], *arguments: Any
) -> tuple[Ints, None]:
    return predictor.relabel(open_chunk(*arguments).points, before.labels), None  # type: ignore[arg-type]


def _concluded(
    earlier: "Result", fit: Fit, clustering: Clustering, numbers: Ints, same: dict[int, int]
) -> "Result":
    """The edited result. `same` gives the earlier number of each cluster that was left alone."""
    clustering = replace(clustering, labelled=replace(clustering.labelled, numbers=numbers))
    fit = replace(fit, clustering=clustering)
    fit = fit.with_colours(inherited_colours(same, earlier.colours, len(numbers)))
    return fit.pipeline.conclude(fit, inherited_names(same, earlier.names))
