"""What `covey.cluster` returns."""

import json
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import polars as pl

from covey.arrays import Ints
from covey.io.atomic import all_or_none, write_whole
from covey.model.model import Model
from covey.model.outcome import Outcome
from covey.pipeline.labels import Labelled, LabelledRows
from covey.pipeline.numbering import with_names
from covey.pipeline.output import FOLDER_FILES, require_replaceable
from covey.report.charts.chart import Chart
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
    """How an outcome is shown. A method with a report of its own, as buddy has, gives others."""

    summary: Callable[[Outcome], dict[str, Any]] = summary
    page: Callable[[Outcome], str] = _render_page
    charts: Callable[[Outcome], list[Chart]] = _report_charts


@dataclass(frozen=True, repr=False)
class Result(Labelled):
    """The clusters in a table, as `covey.cluster` returns them."""

    outcome: Outcome
    labelled: LabelledRows
    views: Views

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
        """What could mislead a reader, the weightiest first."""
        return self.outcome.caveats

    @property
    def notes(self) -> list[str]:
        """How the table was read and searched."""
        return self.outcome.notes

    @property
    def table(self) -> Table:
        """The typed rows. On the disk and dask engines, of a large table, those of the report."""
        dataset = self.labelled.rows.dataset
        return dataset.schema_sample if dataset.holds_all_rows else self.outcome.table

    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        return self.views.summary(self.outcome)

    def predict(self, source: Any, **options: Any) -> Ints:
        """The group of each new row."""
        return self.model.predict(source, **options)

    def rename(self, names: Any) -> Self:
        """The same result under other names: a list, a mapping from numbers, or a file."""
        explanation = self.outcome.explanation.renamed(with_names(self.names, names))
        model = replace(self.model, names=explanation.names)
        return replace(self, outcome=replace(self.outcome, explanation=explanation, model=model))

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the model to a file that `covey.load` opens."""
        require_replaceable([Path(path).expanduser()], self.table.paths, overwrite)
        self.model.save(path)

    def report(self) -> str:
        """The report, as one page of HTML."""
        return self.views.page(self._as_shown())

    def charts(self) -> list[Chart]:
        """The charts of the report."""
        return self.views.charts(self._as_shown())

    def save_charts(
        self, folder: str | Path, formats: Iterable[str] = ("png",), *, overwrite: bool = False
    ) -> list[Path]:
        """Write each chart of the report into `folder`, as "png" or "svg". Returns the files."""
        from covey.report.export import chart_files, save_charts

        charts, formats = self.charts(), list(formats)
        require_replaceable(chart_files(charts, folder, formats), self.table.paths, overwrite)
        return save_charts(charts, folder, formats)

    def save_tables(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the report's tables as one Excel workbook."""
        from covey.report.export import write_workbook

        require_replaceable([Path(path).expanduser()], self.table.paths, overwrite)
        write_workbook(self._as_shown(), path)

    def write(self, folder: str | Path, *, overwrite: bool = False) -> None:
        """Write the labels, report, model and summary. None is replaced until all are ready."""
        targets = [Path(folder).expanduser() / name for name in FOLDER_FILES]
        require_replaceable(targets, self.table.paths, overwrite)
        labels, report, model, facts = targets
        with all_or_none():
            self.write_labels(labels)
            write_whole(report, self.report().encode())
            self.model.save(model)
            write_whole(facts, (json.dumps(self.summary(), indent=2) + "\n").encode())

    def _as_shown(self) -> Outcome:
        """With the columns that only the explanation has, for a report to read cells from."""
        outcome, derived = self.outcome, self.outcome.explanation.derived
        if not derived:
            return outcome
        kept = pl.Series(outcome.labels >= 0)
        places = pl.select(pl.when(kept).then(kept.cum_sum().cast(pl.Int64) - 1)).to_series()
        data = outcome.table.data.hstack([each.gather(places) for each in derived])
        return replace(outcome, table=replace(outcome.table, data=data))

    def __repr__(self) -> str:
        groups = zip(self.names, self.outcome.explanation.sizes, strict=True)
        lines = (
            f"  {number}: {name} ({size:,} rows)" for number, (name, size) in enumerate(groups)
        )
        return "\n".join([f"Result(k={self.k}, verdict={self.verdict!r})", *lines])

    def _repr_html_(self) -> str:
        from covey.report.page import notebook_html

        return notebook_html(self.report())
