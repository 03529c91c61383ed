"""Record the labels that a model's predictor would not give, and restore them for `revise`."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from covey.arrays import Floats, Ints, join_fields
from covey.engines.chunked_rows import Points
from covey.engines.executor import Distributed
from covey.model.model import FlaggedAssignment, Model, assign_points
from covey.model.overrides import Overrides, checksum
from covey.model.together import find_units
from covey.pipeline.clustering import Clustering, EncodedRows
from covey.preprocessing.preprocessor import encoded


def find_overrides(clustering: Clustering, together: str | None) -> Overrides | None:
    """Where the rows' labels are not their predictor's, if anywhere."""
    rows, assigned = (clustering.encoded or clustering.labelled).rows, clustering.labelled.assigned
    if units := find_units(rows, together, partial(encoded, clustering.preprocessor)):
        predicted, _, distances = units.assigned(clustering.search_result.predictor)
        labels = np.empty_like(predicted)
        labels[units.of_rows] = np.concatenate(list(rows.executor.map(_labels, assigned)))
        indices = np.flatnonzero(labels != predicted)
        return Overrides(checksum(distances), indices, labels[indices]) if len(indices) else None
    indices, labels = join_fields(rows.executor.map(_overruled, assigned, rows.starts))
    if not len(indices):
        return None
    sums = np.sum(list(rows.executor.map(_checksum, assigned, rows.starts)), axis=0)
    return Overrides(sums, indices, labels)


def fitted_labels(rows: EncodedRows, model: Model) -> Distributed[Ints] | None:
    """Every row's label, if the model's predictor alone does not give them."""
    subset, executor, (open_chunk, arguments) = rows.rows, rows.rows.executor, rows.points
    if (joint := model.joint_labels(subset)) is not None:
        return executor.hold(subset.split(joint).items)
    if model.overrides is None or model.together:
        return None
    own = subset.starts, open_chunk, *arguments
    labels, sums = executor.keep("Placing the rows", _restored, model, *own)
    return labels if model.overrides.are_for(np.sum(sums, axis=0)) else None


def _labels(assigned: FlaggedAssignment) -> Ints:
    return assigned.labels


def _overruled(assigned: FlaggedAssignment, start: int) -> tuple[Ints, Ints]:
    rows = np.flatnonzero(assigned.confidence == 0)
    return rows + start, assigned.labels[rows]


def _checksum(assigned: FlaggedAssignment, start: int) -> Floats:
    return checksum(assigned.distance, start)


def _restored(
    model: Model, start: int, open_chunk: Callable[..., Points], *arguments: Any
) -> tuple[Ints, Floats]:
    assert model.overrides is not None
    points = open_chunk(*arguments).points
    assigned = assign_points(points, model.predictor, model.outlier_bounds, model.sharpness)
    return model.overrides.applied(assigned.labels, start), _checksum(assigned, start)
