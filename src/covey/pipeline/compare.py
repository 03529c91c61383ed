"""Run several methods on one table, and score them all on the same standardised features."""

import time
import tracemalloc
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from covey import metrics, progress
from covey.algorithms.buddy import buddy_split
from covey.arrays import Floats, Ints
from covey.dataset.base import Dataset, RowSubset
from covey.dataset.in_memory import for_caller
from covey.dataset.opening import open_dataset
from covey.dataset.row_filter import select_rows, weights_of
from covey.engines.threads import serial_blas, thread_limit
from covey.errors import CoveyError
from covey.features import Scaling
from covey.io.atomic import atomic_path
from covey.option_fields import require_one_of
from covey.pipeline.buddy_steps import levels_asked, weigh
from covey.pipeline.clustering import EncodedRows, preprocess, scaling_of, search
from covey.pipeline.fit import usable_rows
from covey.pipeline.options import COMPARED, CompareOptions
from covey.pipeline.output import require_replaceable
from covey.preprocessing.encoder import choose_encoder
from covey.preprocessing.fitting import FeatureSpec
from covey.report.comparison import PAGE, render_comparison
from covey.selection import baselines
from covey.table.column_names import find_column, select_columns, split_list
from covey.table.roles.uses import Roles
from covey.table.table import Table

MOST_ROWS = 10_000  # DBSCAN's memory can grow with the square of the rows.
_WARM_UP_ROWS = 300


@dataclass(frozen=True)
class MethodScores:
    """One method's row of the comparison. What could not be measured is None."""

    method: str
    problem: str | None = None
    """Why the method gave no partition that can be scored."""
    k: int | None = None
    silhouette: float | None = None
    davies_bouldin: float | None = None
    calinski_harabasz: float | None = None
    largest_share: float | None = None
    singletons: int | None = None
    noise_share: float | None = None
    seconds: float | None = None
    peak_megabytes: float | None = None
    adjusted_rand: float | None = None
    mutual_information: float | None = None
    accuracy: float | None = None


@dataclass(frozen=True)
class Comparison:
    """The scores of several methods on one table, as `covey.compare` returns them.

    Attributes
    ----------
    source : str
        The name of the table.
    rows : int
        The number of rows on which every method ran: all, or a sample of 10,000.
    columns : list of str
        The columns on whose z-scores every method is scored.
    truth : str or None
        The column of known classes.
    methods : list of MethodScores
        Each method's `k`, internal scores, time and memory, and its agreement with `truth`.
    notes : list of str
        How the table was read and sampled.
    dataset : Dataset
        Internal: the table that was read.

    Examples
    --------
    >>> import covey
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)
    >>> import polars as pl
    >>> table = pl.DataFrame({"a": X[:, 0], "b": X[:, 1], "kind": y})
    >>> comparison = covey.compare(table, truth="kind", methods="kmeans")
    >>> comparison.table().select("method", "k", "accuracy").rows()
    [('kmeans', 3, 1.0)]
    """

    source: str
    rows: int
    columns: list[str]
    truth: str | None
    methods: list[MethodScores]
    notes: list[str]
    dataset: Dataset = field(repr=False)

    def summary(self) -> dict[str, Any]:
        """Summarise the comparison.

        Returns
        -------
        dict
            What `covey compare --json` prints.
        """
        facts = {name: each for name, each in vars(self).items() if name != "dataset"}
        return facts | {"methods": list(map(asdict, self.methods))}

    def table(self) -> Any:
        """Tabulate the scores.

        Returns
        -------
        pandas.DataFrame or polars.DataFrame
            A row for each method. It is pandas for a pandas source, and Polars otherwise.
        """
        return for_caller(pl.DataFrame(self.summary()["methods"]), self.dataset)

    def report(self) -> str:
        """Render the table and its charts.

        Returns
        -------
        str
            One page of HTML that opens offline.
        """
        return render_comparison(self.summary())


class _SharedInput(NamedTuple):
    """The rows on which every method runs, and their z-scores, in which it is scored."""

    rows: RowSubset
    roles: Roles
    points: Floats
    weights: Floats | None


def compare(source: Any, options: CompareOptions) -> Comparison:
    """Run each method, with its own scaling, on the same rows, and score it on their z-scores."""
    methods = list(dict.fromkeys(split_list(options.methods))) or list(COMPARED)
    for method in methods:
        require_one_of("method", method, COMPARED)
    progress.advance("Reading the table")
    with thread_limit(options.threads), serial_blas, open_dataset(source, options) as dataset:
        table = dataset.schema_sample
        page = _page_path(table, options)
        options = _without_truth_column(table, options)
        whole, roles, _ = select_rows(dataset, options)
        whole = usable_rows(whole, roles)
        rows = _subsample(whole, MOST_ROWS, options.seed)
        frame, encoded = rows.gather(), _preprocess(rows, roles, "standard", options.seed)
        weights = weights_of(frame, roles.weight_column)
        shared = _SharedInput(rows, roles, encoded.preprocessor.encode(frame), weights)
        entries = []
        for done, method in enumerate(methods):
            progress.advance(f"Running {method}", done, len(methods))
            entries.append(_evaluate(method, shared, options))
    notes = [*roles.without_private(table.caveats), *roles.caveats, *roles.notes]
    if rows.height < whole.height:
        notes.insert(0, f"Every method ran on the same {rows.height:,} of {whole.height:,} rows.")
    columns = encoded.preprocessor.columns
    result = Comparison(table.name, rows.height, columns, options.truth, entries, notes, dataset)
    if page is not None:
        with atomic_path(page) as temporary:
            temporary.write_text(result.report(), encoding="utf-8")
    return result


def _page_path(table: Table, options: CompareOptions) -> Path | None:
    """Return the path of the page, if one is wanted, having checked that it may be written."""
    if options.out is None:
        return None
    page = Path(options.out).expanduser() / PAGE
    if page.parent.is_file():
        raise CoveyError(f"{page.parent} is a file. Give --out a folder.")
    require_replaceable([page], table.paths, options.overwrite)
    return page


def _without_truth_column(table: Table, options: CompareOptions) -> CompareOptions:
    if options.truth is None:
        return options
    truth = find_column(options.truth, table.data.columns, "--truth")
    if table.data[truth].drop_nulls().n_unique() < 2:
        raise CoveyError("--truth: the column holds fewer than two classes. Choose another.")
    ignored = select_columns(options.ignore, table.data.columns, "--ignore")
    return replace(options, truth=truth, ignore=[*ignored, truth])


def _subsample(rows: RowSubset, most: int, seed: int) -> RowSubset:
    dropped = np.random.default_rng(seed).permutation(np.flatnonzero(rows.mask()))[most:]
    return rows.without(dict.fromkeys(dropped.tolist(), "is not in the sample"))


def _preprocess(rows: RowSubset, roles: Roles, scaling: Scaling, seed: int) -> EncodedRows:
    kinds = roles.clustered_kinds
    spec = FeatureSpec(encoder=choose_encoder(None)[0] if "text" in kinds.values() else None)
    return preprocess(rows, kinds, roles.weight_column, scaling, seed, spec)


def _evaluate(method: str, shared: _SharedInput, options: CompareOptions) -> MethodScores:
    def run(rows: RowSubset = shared.rows) -> Ints:
        return _labels(method, rows, shared.roles, options)

    with suppress(CoveyError):  # Importing and compiling are no part of a method's time.
        run(_subsample(shared.rows, _WARM_UP_ROWS, options.seed))
    start = time.perf_counter()
    try:
        labels = run()
    except CoveyError as error:
        return MethodScores(method, problem=str(error))
    seconds = time.perf_counter() - start
    scores = _scores(shared, labels, options.truth)
    return MethodScores(method, seconds=seconds, peak_megabytes=_peak_bytes(run) / 1e6, **scores)


def _labels(method: str, rows: RowSubset, roles: Roles, options: CompareOptions) -> Ints:
    """Fit the method, and return the label of each row."""
    if method.startswith("sklearn-"):
        frame, encoded = rows.gather(), _preprocess(rows, roles, "standard", options.seed)
        points, weights = encoded.preprocessor.encode(frame), weights_of(frame, roles.weight_column)
        if method == "sklearn-minibatch":
            k = options.for_clustering("kmeans").k_range()
            return baselines.minibatch(points, weights, k, options.seed)
        return baselines.dbscan(points, weights, tuned=method.endswith("tuned"))
    chosen = options.for_clustering(method)
    if method == "buddy":
        texts = [
            n for n, role in roles.columns.items() if role.kind == "text" and not role.is_private
        ]
        if not texts:
            raise CoveyError("The table has no free text to weigh.")
        return buddy_split(weigh(rows.gather(texts)), levels_asked(chosen))[0]
    data, found = search(_preprocess(rows, roles, scaling_of(chosen), chosen.seed), chosen)
    return found.labels[np.argsort(data.row_indices)]


def _peak_bytes(run: Callable[[], Any]) -> int:
    """Measure peak memory in a separate run, because tracing slows Python down."""
    tracing = tracemalloc.is_tracing()
    tracemalloc.start()
    try:
        tracemalloc.reset_peak()
        before, _ = tracemalloc.get_traced_memory()
        run()
        return tracemalloc.get_traced_memory()[1] - before
    finally:
        if not tracing:
            tracemalloc.stop()


def _scores(shared: _SharedInput, labels: Ints, truth: str | None) -> dict[str, Any]:
    """Score a partition. Noise counts as a cluster, so leaving out hard rows gains nothing."""
    sizes = np.bincount(labels[labels >= 0])
    # A weight above 1 would count as repeating its row.
    weights = None if shared.weights is None else shared.weights / shared.weights.max()
    k, scored = int(np.count_nonzero(sizes)), {"sample_weight": weights}
    scores: dict[str, Any] = {
        "k": k,
        "largest_share": metrics.largest_share(labels, **scored),
        "singletons": int(np.count_nonzero(sizes == 1)),
        "noise_share": float(np.average(labels < 0, weights=weights)),
    }
    faults = {
        0: "Every row is noise.",
        1: "It found one group.",
        len(labels): "No rows are joined.",
    }
    if k in faults:
        return scores | {"problem": faults[k]}
    scores["silhouette"] = metrics.silhouette_score(shared.points, labels, **scored)
    scores["davies_bouldin"] = metrics.davies_bouldin_score(shared.points, labels, **scored)
    scores["calinski_harabasz"] = metrics.calinski_harabasz_score(shared.points, labels, **scored)
    if truth is not None:
        scores |= _agreement(shared.rows.gather([truth])[truth], labels, weights)
    return scores


def _agreement(truth: pl.Series, labels: Ints, weights: Floats | None) -> dict[str, float]:
    """Return the external scores, on the rows whose class is known."""
    known = truth.is_not_null().to_numpy()
    if not known.any():
        return {}
    pair = truth.drop_nulls().rank("dense").to_numpy(), labels[known]
    scored: dict[str, Any] = {"sample_weight": None if weights is None else weights[known]}
    return {
        "adjusted_rand": metrics.adjusted_rand_score(*pair, **scored),
        "mutual_information": metrics.normalized_mutual_info_score(*pair, **scored),
        "accuracy": metrics.matched_scores(*pair, **scored).accuracy,
    }
