"""`Result`, which `covey.cluster` returns: the clusters, their report and their files."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple, Self, cast

import polars as pl

from covey.arrays import Ints
from covey.errors import CoveyError
from covey.io.atomic import all_or_none, write_whole
from covey.model.model import Model
from covey.model.outcome import Outcome
from covey.pipeline import editing, shortening
from covey.pipeline.fitted import Fit
from covey.pipeline.inheritance import inherited_colours, inherited_names, persisting
from covey.pipeline.labels import Labelled, LabelledRows
from covey.pipeline.numbering import inherit_names, with_names
from covey.pipeline.output import FOLDER_FILES, require_replaceable
from covey.pipeline.solutions import Solutions
from covey.pipeline.tables import Tabulated
from covey.report.charts.chart import COLOURS, Chart, cluster_colours
from covey.report.summary import summary
from covey.table.table import Table
from covey.validation import Validation, Verdict


def _render_page(outcome: Outcome) -> str:
    from covey.report.page import render_page

    return render_page(outcome)


def _report_charts(outcome: Outcome) -> list[Chart]:
    from covey.report.export import report_charts

    return report_charts(outcome)


class Views(NamedTuple):
    """The functions that present an outcome. A method with its own report replaces them."""

    summary: Callable[[Outcome], dict[str, Any]] = summary
    page: Callable[[Outcome], str] = _render_page
    charts: Callable[[Outcome], list[Chart]] = _report_charts


@dataclass(frozen=True, repr=False)
class Result(Labelled, Tabulated):
    """The clusters in a table, as `covey.cluster` returns them.

    By default clusters are numbered from 0 by falling size. A notebook displays the report.

    Attributes
    ----------
    k : int
        The number of clusters.
    verdict : {"distinct", "overlapping", "continuum"}
        Whether the clusters are separated, overlap, or only slice a continuum.
    judgement : Validation
        The `verdict`, its `reason`, and each cluster's `stability`.
    columns : list of str
        The columns that formed the clusters.
    columns_set_aside : dict of str to str
        Every other column, with the reason.
    caveats : list of str
        What could mislead a reader, the most serious first.
    notes : list of str
        How the table was read and searched.
    labels : ndarray of shape (n_rows,), int32
        The cluster of each row of the source, or -1 for a row set aside.
    confidence : ndarray of shape (n_rows,)
        From 0 to 1, how clearly each row belongs to its cluster. NaN for a row set aside.
    probabilities : ndarray of shape (n_rows, k)
        Each row's probability for each cluster, which sum to 1. NaN for a row set aside.
    outlier : ndarray of shape (n_rows,), bool
        Whether each row is unlike the training rows of its cluster.
    names : list of str
        The clusters' names, by number.
    colours : list of str
        The clusters' colours in the report, as "#rrggbb".
    solutions : mapping of int to Result
        A result for every k in the range asked for, or else for the chosen k and its neighbours.
        Each is made when first looked up, from the same search.
    model : Model
        The fitted model, which assigns new rows.
    table : Table
        The typed rows. On the disk and dask engines, a sample of a large table.
    labelled : LabelledRows
        Internal: the rows and their assignment, as the engine holds them.
    outcome : Outcome
        Internal: the facts from which the report and the summary are made.
    views : Views
        Internal: the functions that make them.
    fit : Fit
        Internal: what other solutions and edits are made from.

    Examples
    --------
    >>> import covey
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)
    >>> result = covey.cluster(X, k=3)
    >>> result.added_columns().columns
    ['cluster', 'cluster_name', 'confidence', 'outlier']
    >>> [cluster["size"] for cluster in result.summary()["clusters"]]
    [100, 100, 100]
    >>> result.rename(["A", "B", "C"]).names
    ['A', 'B', 'C']
    """

    outcome: Outcome
    labelled: LabelledRows
    views: Views
    fit: Fit = field(kw_only=True)

    @property
    def model(self) -> Model:
        """The fitted model, which assigns new rows."""
        return self.outcome.model

    @property
    def k(self) -> int:
        """The number of clusters."""
        return self.model.k

    @property
    def names(self) -> list[str]:
        """The clusters' names, by number."""
        return self.model.names

    @property
    def verdict(self) -> Verdict:
        """Whether the clusters are "distinct", "overlapping", or slices of a "continuum"."""
        return self.judgement.verdict

    @property
    def judgement(self) -> Validation:
        """The `verdict`, its `reason`, and each cluster's `stability`."""
        return self.outcome.validation

    @property
    def columns(self) -> list[str]:
        """The columns that formed the clusters."""
        return self.outcome.columns

    @property
    def columns_set_aside(self) -> dict[str, str]:
        """Every other column, with the reason."""
        return self.outcome.columns_set_aside

    @property
    def caveats(self) -> list[str]:
        """What could mislead a reader, the most serious first."""
        return self.outcome.caveats

    @property
    def notes(self) -> list[str]:
        """How the table was read and searched."""
        return self.outcome.notes

    @property
    def table(self) -> Table:
        """The typed rows. On the disk and dask engines, a sample of a large table."""
        dataset = self.labelled.rows.dataset
        return dataset.schema_sample if dataset.holds_all_rows else self.outcome.table

    @property
    def colours(self) -> list[str]:
        """The clusters' colours in the report, as "#rrggbb"."""
        from covey.report.projection import project_rows

        if carried := self.model.provenance.colours:
            return carried
        if self.k <= len(COLOURS):
            return list(COLOURS[: self.k])
        return cluster_colours(project_rows(self._with_derived_columns()).centres)

    @cached_property
    def solutions(self) -> Solutions:
        """A result for every k in the range asked for, or else for this k and its neighbours."""
        return Solutions(self)

    def merge(self, *clusters: int | str) -> Self:
        """Join clusters. The others keep their rows, names and colours.

        Parameters
        ----------
        *clusters : int or str
            Two or more clusters, by number or name.

        Returns
        -------
        Result
            A new result. The union takes the lowest of the numbers, and later ones close the gap.
        """
        return cast(Self, editing.merge(self, clusters))

    def split(self, cluster: int | str) -> Self:
        """Divide a cluster in two. The others keep their rows, numbers, names and colours.

        Parameters
        ----------
        cluster : int or str
            The cluster's number or name.

        Returns
        -------
        Result
            A new result. The larger half keeps the number, and the other comes last.
        """
        return cast(Self, editing.split(self, cluster))

    def shorten(self, n: int) -> Self:
        """Choose the columns that best place a new row, and fit a model that needs only those.

        Parameters
        ----------
        n : int
            The number of columns to keep.

        Returns
        -------
        Result
            The same clusters, with the rows as the short model places them. See `accuracy`.
        """
        return cast(Self, shortening.shorten(self, n))

    def following(self, earlier: "Result") -> Self:
        """Take over the name and the colour of each cluster that persists from another result.

        Parameters
        ----------
        earlier : Result
            A result for the same rows, such as one with another k or other columns.

        Returns
        -------
        Result
            A copy, whose rows and numbers are unchanged.
        """
        if len(earlier.labels) != len(self.labels):
            raise CoveyError("The results are of different rows. Use `align` for those.")
        same = persisting(self.labels, earlier.labels, None)
        fit = self.fit.with_colours(inherited_colours(same, earlier.colours, self.k))
        outcome = replace(self.outcome, model=replace(self.model, provenance=fit.provenance))
        names = inherit_names(self.names, inherited_names(same, earlier.names))
        return replace(self, outcome=outcome, fit=fit).rename(names)

    def plot(self, name: str = "profile") -> Chart:
        """Show one chart of the report in a notebook.

        Parameters
        ----------
        name : str, default="profile"
            The key of any of `charts()`, such as "profile", "sizes" or "stability".

        Returns
        -------
        Chart
            A chart that a notebook displays. `svg` is its picture, and `spec` its Vega-Lite.
        """
        from covey.report.notebook import plot_named

        return plot_named(self.charts(), name)

    def summary(self) -> dict[str, Any]:
        """Summarise the clusters.

        Returns
        -------
        dict
            What summary.json holds.
        """
        return self.views.summary(self._compared(self.outcome))

    def predict(self, source: Any, **options: Any) -> Ints:
        """Assign new rows to the clusters.

        Parameters
        ----------
        source : str, Path, array or data frame
            New rows, with the columns that formed the clusters.
        **options
            The options of `covey.read`.

        Returns
        -------
        ndarray of shape (n_rows,), int32
            The cluster of each row, or -1 for a total or a row with no usable value. A long table
            gives a label for each entity, in order of first appearance.
        """
        return self.model.predict(source, **options)

    def rename(self, names: Any) -> Self:
        """Give the clusters other names.

        Parameters
        ----------
        names : list of str, dict of int to str, str or Path
            The names in order, a mapping from cluster numbers to names, or a file of names.

        Returns
        -------
        Result
            A copy with the new names, which its model and report use too.
        """
        explanation = self.outcome.explanation.renamed(with_names(self.names, names))
        if explanation.names == self.names:
            return self
        model = replace(self.model, names=explanation.names)
        renamed = replace(self, outcome=replace(self.outcome, explanation=explanation, model=model))
        vars(renamed)["solutions"] = self.solutions.for_renamed(renamed)
        return renamed

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the model to a file that `covey.load` opens.

        Parameters
        ----------
        path : str or Path
            The file to write.
        overwrite : bool, default=False
            Replace a file that Covey did not write. An input is never replaced.
        """
        require_replaceable([Path(path).expanduser()], self.table.paths, overwrite)
        self.model.save(path)

    def report(self) -> str:
        """Render the report.

        Returns
        -------
        str
            One page of HTML that opens offline.
        """
        return self.views.page(self._as_shown())

    def charts(self) -> list[Chart]:
        """Build the charts of the report.

        Returns
        -------
        list of Chart
            The charts, each with its Vega-Lite specification.
        """
        return self.views.charts(self._as_shown())

    def save_charts(
        self, folder: str | Path, formats: Iterable[str] = ("png",), *, overwrite: bool = False
    ) -> list[Path]:
        """Write each chart of the report as a picture.

        Parameters
        ----------
        folder : str or Path
            The folder to write into. It is made if need be.
        formats : iterable of {"png", "svg"}, default=("png",)
            The formats in which to write each chart.
        overwrite : bool, default=False
            Replace a file that Covey did not write. An input is never replaced.

        Returns
        -------
        list of Path
            The files written.
        """
        from covey.report.export import chart_files, save_charts

        charts, formats = self.charts(), list(formats)
        require_replaceable(chart_files(charts, folder, formats), self.table.paths, overwrite)
        return save_charts(charts, folder, formats)

    def save_tables(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the report's tables as one Excel workbook.

        Parameters
        ----------
        path : str or Path
            The file to write.
        overwrite : bool, default=False
            Replace a file that Covey did not write. An input is never replaced.
        """
        from covey.report.export import write_workbook

        require_replaceable([Path(path).expanduser()], self.table.paths, overwrite)
        write_workbook(self._as_shown(), path)

    def write(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Write labels.csv, report.html, model.covey and summary.json.

        No file is replaced until all are ready.

        Parameters
        ----------
        folder : str or Path
            The folder to write into. It is made if need be.
        overwrite : bool, default=False
            Replace a file that Covey did not write. An input is never replaced.
        """
        targets = [Path(folder).expanduser() / name for name in FOLDER_FILES]
        require_replaceable(targets, self.table.paths, overwrite)
        labels, report, model, facts = targets
        with all_or_none():
            self.write_labels(labels)
            write_whole(report, self.report().encode())
            self.model.save(model)
            write_whole(facts, (json.dumps(self.summary(), indent=2) + "\n").encode())

    def _compared(self, outcome: Outcome) -> Outcome:
        """Return the outcome with the other solutions, if a range of k was asked for."""
        low, high = self.fit.options.k_range() or (0, 0)
        if low == high or self.fit.provenance.edits or self.views != Views():
            return outcome
        solutions = self.solutions.compared()
        return replace(outcome, solutions=solutions) if len(solutions) > 1 else outcome

    def _as_shown(self) -> Outcome:
        return self._compared(self._with_derived_columns())

    def _with_derived_columns(self) -> Outcome:
        """Return the outcome with the explanation's derived columns added to its table."""
        outcome, derived = self.outcome, self.outcome.explanation.derived
        if not derived:
            return outcome
        kept = pl.Series(outcome.labels >= 0)
        positions = pl.select(pl.when(kept).then(kept.cum_sum().cast(pl.Int64) - 1)).to_series()
        data = outcome.table.data.hstack([each.gather(positions) for each in derived])
        return replace(outcome, table=replace(outcome.table, data=data))

    def __repr__(self) -> str:
        clusters = enumerate(zip(self.names, self.outcome.explanation.sizes, strict=True))
        lines = (f"  {number}: {name} ({size:,} rows)" for number, (name, size) in clusters)
        return "\n".join([f"Result(k={self.k}, verdict={self.verdict!r})", *lines])

    def _repr_html_(self) -> str:
        from covey.report.page import notebook_html

        return notebook_html(self.report())
