"""What Covey does, as functions. The command line and the web page work through these.

Each imports its job when called, so that this module loads no numeric library.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from covey.option_fields import build
from covey.pipeline.options import (
    CompareOptions,
    InspectOptions,
    Options,
    PredictOptions,
    TrackOptions,
    UpdateOptions,
)
from covey.table.read_options import Columns, ReadOptions

if TYPE_CHECKING:
    import polars as pl

    from covey.model.model import Model
    from covey.pipeline.compare import Comparison
    from covey.pipeline.fit import Pipeline
    from covey.pipeline.predict import Prediction
    from covey.pipeline.result import Result
    from covey.pipeline.tracking import Tracking

__all__ = [
    "CompareOptions",
    "InspectOptions",
    "Options",
    "PredictOptions",
    "TrackOptions",
    "UpdateOptions",
    "cluster",
    "compare",
    "inspect",
    "load",
    "predict",
    "read",
    "sql",
    "track",
    "update",
]


def cluster(
    source: Any,
    k: int | str | Sequence[int] | None = None,
    method: str = "auto",
    use: Columns = None,
    ignore: Columns = None,
    seed: int = 0,
    **options: Any,
) -> Result:
    """Find the groups in a table.

    `source` is a path, a database URL, a NumPy array, or a pandas, Polars or Arrow table. `k` is
    the number of groups or a range, as "3..6" or (3, 6). Every option of `covey cluster` is a
    keyword. A fault in the input or the options raises `CoveyError`, a `ValueError`.
    """
    named = {"k": k, "method": method, "use": use, "ignore": ignore, "seed": seed}
    checked = build(Options, named | options)

    if checked.method == "buddy":
        from covey.pipeline.buddy_steps import BuddyPipeline

        return _fit(BuddyPipeline(checked), source)
    from covey.pipeline.fit import Pipeline

    return _fit(Pipeline(checked), source)


def _fit(pipeline: Pipeline, source: Any) -> Any:
    from covey.pipeline.output import check_destinations, deliver

    check_destinations(pipeline.options)
    result = pipeline.run(source)
    deliver(result, pipeline.options)
    return result


def track(source: Any, id: str | None = None, time: str | None = None, **options: Any) -> Tracking:
    """Find one set of groups for all periods, and follow each entity through them.

    `id` names the column of entities, and `time` that of periods. Every option of `covey track`
    is a keyword.
    """
    checked = build(TrackOptions, {"id": id, "time": time} | options)

    from covey.pipeline.track import TrackingPipeline

    return _fit(TrackingPipeline(checked), source)


def compare(source: Any, truth: str | None = None, **options: Any) -> Comparison:
    """Run Covey's methods and scikit-learn's on one table, and score them all in one space.

    `truth` names a column of known classes. Every option of `covey compare` is a keyword.
    """
    checked = build(CompareOptions, {"truth": truth} | options)

    from covey.pipeline.compare import compare

    return compare(source, checked)


def load(path: str | Path) -> Model:
    """Open a saved model. Its `predict` places new rows."""
    from covey.model.model import Model

    return Model.load(path)


def predict(model: str | Path | Model, source: Any, **options: Any) -> Prediction:
    """Place new rows, with their confidence, outlier flags and drift in the groups' shares.

    Every option of `covey predict` is a keyword.
    """
    from covey.pipeline.predict import predict

    return predict(model, source, build(PredictOptions, options))


def update(model: str | Path | Model, source: Any, **options: Any) -> Model:
    """A new model, whose centres have taken in the rows of `source`. Numbers and names stay.

    Every option of `covey update` is a keyword. Nothing is written without `out`.
    """
    from covey.pipeline.predict import update

    return update(model, source, build(UpdateOptions, options))


def sql(model: str | Path | Model, dialect: str = "postgres", table: str = "data") -> str:
    """A query that places the rows of the database table `table` in the model's groups."""
    from covey.model.model import Model
    from covey.model.sql import model_query

    return model_query(model if isinstance(model, Model) else load(model), dialect, table)


def read(source: Any, **options: Any) -> pl.DataFrame:
    """Every data row and column of `source`, typed, without titles, spacers and footers."""
    from covey.dataset.opening import open_dataset

    with open_dataset(source, build(ReadOptions, options)) as dataset:
        return dataset.schema_sample.data


def inspect(source: Any, **options: Any) -> dict[str, Any]:
    """How `source` is read, and each column's role with the reason for it."""
    from covey.dataset.opening import open_dataset
    from covey.dataset.row_filter import select_rows, with_shape_advice
    from covey.table.inspection import inspection

    checked = build(InspectOptions, options)
    with open_dataset(source, checked) as dataset:
        rows, roles, sample = select_rows(dataset, checked)
        roles = with_shape_advice(rows, roles, sample)
        return inspection(dataset.schema_sample, roles, rows.height, rows.set_aside)
