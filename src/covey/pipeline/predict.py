"""`predict` and `update`: apply a fitted model to new rows, on any engine."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from covey import progress
from covey.algorithms.constrained import Priced
from covey.algorithms.online_update import centre_sums, has_centres, update_centres
from covey.arrays import Floats, Ints
from covey.dataset.row_filter import weights_of, with_weight
from covey.engines.threads import serial_blas, thread_limit
from covey.errors import CoveyError
from covey.model.model import FlaggedAssignment, Model
from covey.pipeline.labels import ClusterTotals, Labelled, LabelledRows
from covey.pipeline.options import PredictOptions, UpdateOptions
from covey.pipeline.output import check_labels_target, deliver_labels, require_replaceable
from covey.preprocessing.text import with_encoder_at
from covey.table.messages import counted
from covey.table.table import Table

# The population stability index from which a shift is usually held to matter.
_NOTABLE_DRIFT = 0.1


@dataclass(frozen=True, repr=False)
class Prediction(Labelled):
    """New rows in a model's clusters, as `covey.predict` returns them.

    Attributes
    ----------
    labels : ndarray of shape (n_rows,), int32
        The cluster of each row of the source, or -1 for a row set aside.
    confidence : ndarray of shape (n_rows,)
        From 0 to 1, how clearly each row belongs to its cluster. NaN for a row set aside.
    outlier : ndarray of shape (n_rows,), bool
        Whether each row is unlike the training rows of its cluster.
    names : list of str
        The clusters' names, by number.
    model : Model
        The fitted model, which assigns new rows.
    table : Table
        The typed rows. On the disk and dask engines, a sample of a large table.
    labelled : LabelledRows
        Internal: the rows and their assignment, as the engine holds them.

    Examples
    --------
    >>> import covey
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)
    >>> model = covey.cluster(X, k=3).model
    >>> covey.predict(model, X).summary()["drifted"]
    False
    >>> covey.predict(model, X[y == 0]).summary()["drifted"]
    True
    """

    model: Model
    labelled: LabelledRows

    @property
    def names(self) -> list[str]:
        """The clusters' names, by number."""
        return self.model.names

    @property
    def table(self) -> Table:
        """The typed rows. On the disk and dask engines, a sample of a large table."""
        return self.labelled.rows.dataset.schema_sample

    def summary(self) -> dict[str, Any]:
        """Compare the clusters' shares of the new rows with those of the training rows.

        Returns
        -------
        dict
            What `covey predict --json` prints: the counts `rows`, `rows_set_aside` and `outliers`;
            `drift`, the population stability index; `drifted`; `clusters`; and `caveats`.
        """
        rows, totals = self.labelled.rows, self.labelled.totals
        drift, drifted = _drift(totals.rows, self.model.shares)
        clusters = zip(self.names, totals.rows.tolist(), self.model.shares.tolist(), strict=True)
        return {
            "rows": rows.dataset.height,
            "rows_set_aside": rows.dataset.height - rows.height,
            "outliers": int(totals.outliers.sum()),
            "drift": drift,
            "drifted": drifted,
            "clusters": [
                {
                    "id": number,
                    "name": name,
                    "size": size,
                    "share": size / max(rows.height, 1),
                    "fitted_share": before,
                }
                for number, (name, size, before) in enumerate(clusters)
            ],
            "caveats": self.table.caveats,
        }


def predict(model: str | Path | Model, source: Any, options: PredictOptions) -> Prediction:
    """Replay the model's preprocessing on `source`, and assign its rows."""
    if options.out is not None:
        inputs = [] if isinstance(model, Model) else [Path(model)]
        require_replaceable([Path(options.out)], inputs, overwrite=True)
        check_labels_target(options.out, options.labels_table, options.overwrite)
    model = model if isinstance(model, Model) else Model.load(model)
    model = with_text_model(model, options.text_model)
    with thread_limit(options.threads), model.new_rows(source, options) as (dataset, rows):
        joint = model.joint_labels(rows)
        fixed = None if joint is None else rows.split(joint)
        assigned, totals = rows.keep("Placing the rows", _assign, model, fixed)
    labelled = LabelledRows(replace(rows, dataset=dataset), assigned, totals, model.numbers)
    prediction = Prediction(model, labelled)
    if options.out is not None:
        deliver_labels(prediction, options.out, options.labels_table, options.overwrite)
    return prediction


def update(model: str | Path | Model, source: Any, options: UpdateOptions) -> Model:
    """Return the model with each centre moved to the mean of its old rows and its new ones."""
    targets = [] if options.out is None else [Path(options.out).expanduser()]
    if not isinstance(model, Model):
        require_replaceable(targets, [Path(model).expanduser()], options.overwrite)
        model = Model.load(model)
    if isinstance(model.predictor, Priced):
        raise CoveyError(
            "Moving the centres would break the limits that this model's groups were fitted to. "
            "Run `covey cluster` on all rows with --align, which keeps the numbers and names."
        )
    model = with_text_model(model, options.text_model)
    if not has_centres(model.predictor) or model.weights is None:
        raise CoveyError(
            "This model's groups have no centres to move. Fit one with --method kmeans, or run "
            "`covey cluster` on all rows with --align, which keeps the numbers and names."
        )
    with thread_limit(options.threads), serial_blas, model.new_rows(source, options) as (_, rows):
        table = rows.dataset.schema_sample
        if not rows.height:
            raise CoveyError(f"No row of {table.name} has a value to go by. Give other rows.")
        if weight := model.weight_header(table.data):
            rows = with_weight(rows, weight)
        sums, outliers = map(sum, zip(*rows.map(_cluster_sums, model, weight), strict=True))
    rows.executor.close()
    for caveat in table.caveats:
        progress.notice(caveat)
    if outliers > rows.height / 2:
        raise CoveyError(
            f"The model was not updated: {outliers:,} of the {counted(rows.height, 'row')} of "
            f"{table.name} are outliers to it. Check their units, categories and decimal mark "
            "(--decimal). If the data have really changed, run `covey cluster` with --align."
        )
    updated = _with_updated_centres(model, model.weights, np.asarray(sums))
    require_replaceable(targets, table.paths, options.overwrite)
    for target in targets:
        updated.save(target)
    return updated


def with_text_model(model: Model, given: str | Path | None) -> Model:
    """The model, reading texts with the copy of its encoder that --text-model names."""
    if given is None:
        return model
    texts = [with_encoder_at(step, given) for step in model.preprocessor.texts]
    return replace(model, preprocessor=replace(model.preprocessor, texts=texts))


def _with_updated_centres(model: Model, weights: Floats, sums: Floats) -> Model:
    predictor = update_centres(model.predictor, weights[model.numbers], sums)
    weights = weights + sums[np.argsort(model.numbers), -1]
    # Shares count rows. Of a weighted model, the rows behind each weight are not known.
    shares = weights / weights.sum() if model.weight_column is None else model.shares
    return replace(model, predictor=predictor, shares=shares, weights=weights, overrides=None)


def _assign(
    frame: pl.DataFrame, model: Model, labels: Ints | None
) -> tuple[FlaggedAssignment, ClusterTotals]:
    assigned = model.assign(frame).overruled(labels)
    return assigned, ClusterTotals.of(assigned, None, model.k)


def _cluster_sums(frame: pl.DataFrame, model: Model, weight: str | None) -> tuple[Floats, int]:
    """Return each cluster's sums, under the predictor's numbering, and the count of outliers."""
    points = model.encode(frame)[:]
    assigned = model.assign(frame, points)
    sums = centre_sums(model.predictor, points, assigned.labels, weights_of(frame, weight))
    return sums, int(assigned.outlier.sum())


def _drift(sizes: Ints, before: Floats) -> tuple[float, bool]:
    """The population stability index, and whether it is both notable and beyond chance."""
    now = (sizes + before) / (sizes.sum() + 1.0)  # One more row, so that no share is zero.
    index = float(((now - before) * np.log(now / before)).sum())
    freedom = len(sizes) - 1  # Under no drift, rows times the index is chi-squared.
    by_chance = (freedom + 3.5 * np.sqrt(2 * freedom) + 4.0) / max(sizes.sum(), 1)
    return index, bool(index > max(_NOTABLE_DRIFT, by_chance))
