"""The public functions. The command line and the web page work through these.

Each imports its pipeline when called, so that this module loads no numeric library.
`document_options` completes the Parameters of each from its dataclass of options.
"""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from covey.option_fields import build, document_options
from covey.pipeline.options import (
    CompareOptions,
    InspectOptions,
    Options,
    PredictOptions,
    TrackOptions,
    UpdateOptions,
)
from covey.pipeline.revise_options import ReviseOptions
from covey.table.read_options import Columns, ReadOptions

if TYPE_CHECKING:
    import polars as pl

    from covey.model.model import Model
    from covey.pipeline.compare import Comparison
    from covey.pipeline.predict import Prediction
    from covey.pipeline.result import Result
    from covey.pipeline.tracking import Tracking


@document_options(Options)
def cluster(
    source: Any,
    k: int | str | Sequence[int] | None = None,
    method: str = "auto",
    use: Columns = None,
    ignore: Columns = None,
    seed: int = 0,
    **options: Any,
) -> Result:
    """Find the clusters in a table, name them, and test whether they are real.

    By default Covey chooses the columns, the algorithm and the number of clusters. Every option of
    `covey cluster` is a keyword. A list of columns takes globs, and may be one comma-separated
    string. A range for `k` may be written "3..6" or (3, 6).

    Parameters
    ----------
    source : str, Path, list of paths, array or data frame
        A file, a glob, a database URL, a NumPy array, or a pandas, Polars, Arrow or Dask table.

    Returns
    -------
    Result
        The labels, the clusters' names, the verdict, the report and the fitted model.

    Raises
    ------
    CoveyError
        If the input or the options cannot be used. It is a `ValueError`.

    Examples
    --------
    >>> import covey
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)
    >>> result = covey.cluster(X)
    >>> result.k, result.verdict
    (3, 'distinct')
    >>> covey.cluster(X, k=2, method="kmeans").k
    2
    """
    named = {"k": k, "method": method, "use": use, "ignore": ignore, "seed": seed}
    return _fit(build(Options, named | options), source)


def _fit(options: Options, source: Any) -> Any:
    from covey.pipeline.dispatch import pipeline_for
    from covey.pipeline.output import check_destinations, deliver

    check_destinations(options)
    result = pipeline_for(options).run(source)
    deliver(result, options)
    return result


@document_options(TrackOptions)
def track(source: Any, id: str | None = None, time: str | None = None, **options: Any) -> Tracking:
    """Find one set of clusters for all periods, and follow each entity through them.

    `id` names the column of entities, and `time` that of periods. Both are required.

    Parameters
    ----------
    source : str, Path, list of paths, array or data frame
        A file, a glob, a database URL, a NumPy array, or a pandas, Polars, Arrow or Dask table.

    Returns
    -------
    Tracking
        A `Result` that also has the tables `paths()`, `moves()`, `shares()` and `movers()`.

    Examples
    --------
    >>> import covey, numpy as np, polars as pl
    >>> means = np.repeat([10, 30, 10, 30], [40, 40, 35, 45])  # Five shops grow in 2024.
    >>> sales, visits = np.random.default_rng(0).normal(means, 1, (2, 160))
    >>> shops, years = [f"shop {n}" for n in range(80)] * 2, [2023] * 80 + [2024] * 80
    >>> panel = pl.DataFrame({"shop": shops, "year": years, "sales": sales, "visits": visits})
    >>> tracking = covey.track(panel, id="shop", time="year", k=2)
    >>> len(tracking.movers())
    5
    """
    return _fit(build(TrackOptions, {"id": id, "time": time} | options), source)


@document_options(CompareOptions)
def compare(source: Any, truth: str | None = None, **options: Any) -> Comparison:
    """Run Covey's methods and scikit-learn's on one table, and score them on the same features.

    Parameters
    ----------
    source : str, Path, list of paths, array or data frame
        A file, a glob, a database URL, a NumPy array, or a pandas, Polars, Arrow or Dask table.

    Returns
    -------
    Comparison
        Each method's scores, time and memory.

    Examples
    --------
    >>> import covey
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)
    >>> comparison = covey.compare(X, k=3, methods=["kmeans", "mixture"])
    >>> comparison.table().select("method", "k").rows()
    [('kmeans', 3), ('mixture', 3)]
    """
    checked = build(CompareOptions, {"truth": truth} | options)

    from covey.pipeline.compare import compare

    return compare(source, checked)


def load(path: str | Path) -> Model:
    """Open a saved model. The file holds data only, so opening it runs no code.

    Parameters
    ----------
    path : str or Path
        A file written by `Result.save` or `Model.save`, or the model.covey of an output folder.

    Returns
    -------
    Model
        The fitted model, whose `predict` labels new rows.

    Examples
    --------
    >>> import covey
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)
    >>> covey.cluster(X, k=3).save("model.covey")
    >>> covey.load("model.covey").k
    3
    """
    from covey.model.model import Model

    return Model.load(path)


@document_options(PredictOptions)
def predict(model: str | Path | Model, source: Any, **options: Any) -> Prediction:
    """Assign new rows to a model's clusters, with confidence, outlier flags and drift.

    Parameters
    ----------
    model : str, Path or Model
        A fitted model, or the file in which it was saved.
    source : str, Path, list of paths, array or data frame
        A file, a glob, a database URL, a NumPy array, or a pandas, Polars, Arrow or Dask table.

    Returns
    -------
    Prediction
        The labels of the new rows, and the clusters' shares among them.

    Examples
    --------
    >>> import covey
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)
    >>> model = covey.cluster(X[:200], k=3).model
    >>> covey.predict(model, X[200:]).labels.shape
    (100,)
    """
    from covey.pipeline.predict import predict

    return predict(model, source, build(PredictOptions, options))


@document_options(UpdateOptions)
def update(model: str | Path | Model, source: Any, **options: Any) -> Model:
    """Move each centre of a model to the mean of its old rows and its new ones.

    The model must have centres, as one fitted by k-means has. Unlike the command, this function
    writes nothing without `out`.

    Parameters
    ----------
    model : str, Path or Model
        A fitted model, or the file in which it was saved.
    source : str, Path, list of paths, array or data frame
        A file, a glob, a database URL, a NumPy array, or a pandas, Polars, Arrow or Dask table.

    Returns
    -------
    Model
        A new model, with the same cluster numbers and names.

    Examples
    --------
    >>> import covey
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)
    >>> model = covey.cluster(X[:200], k=3, method="kmeans").model
    >>> covey.update(model, X[200:]).shares.round(2).tolist()
    [0.33, 0.33, 0.33]
    """
    from covey.pipeline.predict import update

    return update(model, source, build(UpdateOptions, options))


@document_options(ReviseOptions)
def revise(
    model: str | Path | Model,
    source: Any,
    merge: Any = None,
    split: Any = None,
    shorten: int | None = None,
    **options: Any,
) -> Result:
    """Describe a saved model's clusters in a table, after merging, splitting or shortening.

    Clusters are given by their number or name in `model`. Splits come first, then merges, then the
    shortening. The other clusters keep their rows, names and colours.

    Parameters
    ----------
    model : str, Path or Model
        A fitted model, or the file in which it was saved.
    source : str, Path, list of paths, array or data frame
        The table on which the model was fitted, or another like it.
    merge : list or str, optional
        Clusters to join, as (0, 2) or "0,2". A list of such sets makes several merges.
    split : int, str or list, optional
        One or more clusters to divide in two.
    shorten : int, optional
        The number of columns to keep, as for `Result.shorten`.

    Returns
    -------
    Result
        The edited clusters, with profiles, rules, stability and verdict computed afresh.

    Examples
    --------
    >>> import covey
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)
    >>> model = covey.cluster(X, k=3, method="kmeans").model
    >>> covey.revise(model, X, merge=(0, 2)).model.shares.round(2).tolist()
    [0.67, 0.33]
    """
    from covey.pipeline.revise import revise

    return revise(model, source, merge, split, shorten, build(ReviseOptions, options))


def sql(model: str | Path | Model, dialect: str = "postgres", table: str = "data") -> str:
    """Write a model as a SQL query that labels the rows of a database table.

    Parameters
    ----------
    model : str, Path or Model
        A fitted model, or the file in which it was saved.
    dialect : str, default="postgres"
        The dialect of SQL, such as "sqlite", "mysql" or "duckdb".
    table : str, default="data"
        The table that holds the rows.

    Returns
    -------
    str
        A query that returns `cluster` and `cluster_name`, then the columns of `table`.

    Examples
    --------
    >>> import covey
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)
    >>> model = covey.cluster(X, k=3, method="kmeans").model
    >>> "customers" in covey.sql(model, dialect="sqlite", table="customers")
    True
    """
    from covey.model.model import Model
    from covey.model.sql import model_query

    return model_query(model if isinstance(model, Model) else load(model), dialect, table)


@document_options(ReadOptions)
def read(source: Any, **options: Any) -> pl.DataFrame:
    """Read a table and infer its columns' types, leaving out titles, spacers and footers.

    Parameters
    ----------
    source : str, Path, list of paths, array or data frame
        A file, a glob, a database URL, a NumPy array, or a pandas, Polars, Arrow or Dask table.

    Returns
    -------
    polars.DataFrame
        Every data row and column.

    Examples
    --------
    >>> import covey, pathlib
    >>> _ = pathlib.Path("prices.csv").write_text("town;rice\\nAba;1,5\\nJos;2,25\\nUyo;3,5\\n")
    >>> covey.read("prices.csv")["rice"].to_list()
    [1.5, 2.25, 3.5]
    """
    from covey.dataset.opening import open_dataset

    with open_dataset(source, build(ReadOptions, options)) as dataset:
        return dataset.schema_sample.data


@document_options(InspectOptions)
def inspect(source: Any, **options: Any) -> dict[str, Any]:
    """Report how a table is read, and each column's role with the reason for it.

    Parameters
    ----------
    source : str, Path, list of paths, array or data frame
        A file, a glob, a database URL, a NumPy array, or a pandas, Polars, Arrow or Dask table.

    Returns
    -------
    dict
        What `covey inspect --json` prints, including `rows`, `columns`, `rows_set_aside`, `notes`
        and `caveats`.

    Examples
    --------
    >>> import covey, pathlib
    >>> _ = pathlib.Path("prices.csv").write_text("town;rice\\nAba;1,5\\nJos;2,25\\nUyo;3,5\\n")
    >>> rice = covey.inspect("prices.csv")["columns"][1]
    >>> rice["name"], rice["role"], rice["use"]
    ('rice', 'quantity', 'cluster')
    """
    from covey.dataset.opening import open_dataset
    from covey.dataset.row_filter import select_rows, with_shape_advice
    from covey.table.inspection import inspection
    from covey.table.long_format import shape_first

    checked = build(InspectOptions, options)
    with open_dataset(source, checked) as dataset:
        rows, roles, sample = select_rows(dataset, checked)
        roles = with_shape_advice(rows, roles, sample)
        found = inspection(rows.dataset.schema_sample, roles, rows.height, rows.set_aside)
        return found | {"caveats": shape_first(found["caveats"])}
