"""Find the best division of one cluster in two."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from covey.algorithms.base import NearestCentre, Predictor
from covey.algorithms.edited import unedited
from covey.algorithms.medoids import NearestMedoid, find_medoids
from covey.algorithms.online_update import has_centres
from covey.algorithms.pca import Projected, Projection
from covey.errors import CoveyError
from covey.selection.base import SearchInput, SearchResult
from covey.selection.precomputed import is_precomputed
from covey.selection.search import run_search, take_rows

# Whoever asks for a split does not mean a few outliers to be trimmed off.
_LEAST_SHARE = 0.1
_MEDOID_ROWS = 2000


def fit_halves(data: SearchInput, found: SearchResult, cluster: int) -> Predictor | None:
    """A predictor of two halves of a cluster, in the columns that formed it. None if it has none.

    Medoids are split under their own distance, and plain centres by k-means. Otherwise the default
    search decides. So the choice needs only the predictor, which a saved model has too.
    """
    members = take_rows(data, np.flatnonzero(found.labels == cluster))
    original, used = unedited(found.predictor), found.used_features(data)
    if len(np.unique(members.points[:, used], axis=0)) < 2:
        return None
    if is_precomputed(data):
        members = replace(members, k=(2, 2), min_share=None)
        return run_search(members, found.method).predictor
    if isinstance(original, NearestMedoid):
        return _medoids(members, original)
    members = replace(
        members,
        points=np.ascontiguousarray(members.points[:, used]),
        features=[feature for feature, keep in zip(data.features, used, strict=True) if keep],
        missing=None if members.missing is None else members.missing[:, used],
        k=(2, 2),
        min_share=None,
        keep_columns=True,
    )
    halves = None
    if not isinstance(original, NearestCentre):
        with suppress(CoveyError):
            halves = run_search(replace(members, min_share=_LEAST_SHARE), "auto").predictor
    # A model that `covey update` can move must stay one.
    if halves is None or (has_centres(original) and not has_centres(halves)):
        halves = run_search(members, "kmeans").predictor
    if used.all():
        return halves
    return Projected(Projection(np.zeros(len(used)), np.eye(len(used))[:, used]), halves)


def _medoids(members: SearchInput, original: NearestMedoid) -> NearestMedoid | None:
    sample = members.points[:_MEDOID_ROWS]  # The rows searched are shuffled.
    weights = np.ones(len(sample)) if members.weights is None else members.weights[: len(sample)]
    medoids = find_medoids(original.distance.between(sample, sample), weights, 2, members.seed)
    halves = replace(original, medoids=sample[medoids])
    return halves if np.ptp(halves.predict(sample).labels) else None
