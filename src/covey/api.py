"""What Covey does, as functions. The command line and the web page work through these.

Each imports its job when called, so that this module loads no numeric library.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from covey.jobs.options import (
    CompareOptions,
    InspectOptions,
    Options,
    PredictOptions,
    TrackOptions,
    UpdateOptions,
    build,
)
from covey.table.options import Columns, ReadOptions

if TYPE_CHECKING:
    import polars as pl

    from covey.jobs.compare import Comparison
    from covey.jobs.predict import Prediction
    from covey.jobs.result import Result
    from covey.jobs.tracking import Tracking
    from covey.model.model import Model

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

    from covey.jobs.cluster import cluster
    from covey.jobs.delivery import check_destinations, deliver

    check_destinations(checked)
    result = cluster(source, checked)
    deliver(result, checked)
    return result


def track(source: Any, id: str | None = None, time: str | None = None, **options: Any) -> Tracking:
    """Find one set of groups for all periods, and follow each entity through them.

    `id` names the column of entities, and `time` that of periods. Every option of `covey track`
    is a keyword.
    """
    checked = build(TrackOptions, {"id": id, "time": time} | options)

    from covey.jobs.delivery import check_destinations, deliver
    from covey.jobs.track import track

    check_destinations(checked)
    result = track(source, checked)
    deliver(result, checked)
    return result


def compare(source: Any, truth: str | None = None, **options: Any) -> Comparison:
    """Run Covey's methods and scikit-learn's on one table, and score them all in one space.

    `truth` names a column of known classes. Every option of `covey compare` is a keyword.
    """
    checked = build(CompareOptions, {"truth": truth} | options)

    from covey.jobs.compare import compare

    return compare(source, checked)


def load(path: str | Path) -> Model:
    """Open a saved model. Its `predict` places new rows."""
    from covey.model.model import Model

    return Model.load(path)


def predict(model: str | Path | Model, source: Any, **options: Any) -> Prediction:
    """Place new rows, with their confidence, outlier flags and drift in the groups' shares.

    Every option of `covey predict` is a keyword.
    """
    from covey.jobs.predict import predict

    return predict(model, source, build(PredictOptions, options))


def update(model: str | Path | Model, source: Any, **options: Any) -> Model:
    """A new model, whose centres have taken in the rows of `source`. Numbers and names stay.

    Every option of `covey update` is a keyword. Nothing is written without `out`.
    """
    from covey.jobs.update import update

    return update(model, source, build(UpdateOptions, options))


def sql(model: str | Path | Model, dialect: str = "postgres", table: str = "data") -> str:
    """A query that places the rows of the database table `table` in the model's groups."""
    from covey.model.model import Model
    from covey.model.sql import model_query

    return model_query(model if isinstance(model, Model) else load(model), dialect, table)


def read(source: Any, **options: Any) -> pl.DataFrame:
    """Every data row and column of `source`, typed, without titles, spacers and footers."""
    from covey.table.read import read_table

    return read_table(source, build(ReadOptions, options)).data


def inspect(source: Any, **options: Any) -> dict[str, Any]:
    """How `source` is read, and each column's role with the reason for it."""
    from covey.table.inspection import inspection
    from covey.table.long import warn_of_shape
    from covey.table.read import read_table
    from covey.table.roles import assign_roles

    checked = build(InspectOptions, options)
    table = read_table(source, checked)
    return inspection(table, warn_of_shape(table, assign_roles(table, checked)))
