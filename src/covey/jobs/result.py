"""What `covey.cluster` returns."""

import json
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import polars as pl

from covey.arrays import Ints
from covey.jobs.numbering import with_names
from covey.jobs.outputs import FOLDER_FILES, added_columns, require_replaceable
from covey.model.outcome import Outcome
from covey.report.charts.chart import Chart
from covey.report.summary import summary
from covey.search.finding import Verdict
from covey.table.atomic import all_or_none, write_whole
from covey.table.write import write_labels


class Result(Outcome):
    """The groups in a table: `labels`, `k`, `names`, `columns`, `verdict` and the ways out."""

    @property
    def k(self) -> int:
        """The number of groups."""
        return self.model.k

    @property
    def names(self) -> list[str]:
        """The groups' names, by number."""
        return self.model.names

    @property
    def verdict(self) -> Verdict:
        """Whether the groups are "distinct", "overlapping", or slices of a "continuum"."""
        return self.judgement.verdict

    def summary(self) -> dict[str, Any]:
        """What summary.json holds."""
        return summary(self)

    def added_columns(self) -> pl.DataFrame:
        """Each row's `cluster`, `cluster_name`, `confidence` and `outlier`."""
        return added_columns(self.labels, self.names, self.confidence, self.outlier)

    def write_labels(
        self, target: str | Path, database_table: str | None = None, overwrite: bool = False
    ) -> None:
        """Write the rows with their groups to a file, or to a table of a database."""
        write_labels(self.table, self.added_columns(), target, database_table, overwrite)

    def repeated_by(self, command: str) -> Self:
        """The same result, with this as the command line that repeats it."""
        return replace(self, command=command)

    def predict(self, source: Any, **options: Any) -> Ints:
        """The group of each new row."""
        return self.model.predict(source, **options)

    def rename(self, names: Any) -> Self:
        """The same result under other names: a list, a mapping from numbers, or a file."""
        explanation = self.explanation.renamed(with_names(self.names, names))
        model = replace(self.model, names=explanation.names)
        return replace(self, explanation=explanation, model=model)

    def save(self, path: str | Path, *, overwrite: bool = False) -> None:
        """Write the model to a file that `covey.load` opens."""
        require_replaceable([Path(path).expanduser()], self.table.paths, overwrite)
        self.model.save(path)

    def report(self) -> str:
        """The report, as one page of HTML."""
        from covey.report.page import render_page

        return render_page(self._as_shown())

    def charts(self) -> list[Chart]:
        """The charts of the report."""
        from covey.report.export import report_charts

        return report_charts(self._as_shown())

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

    def _as_shown(self) -> Self:
        """With the columns that only the explanation has, for a report to read cells from."""
        if not self.explanation.derived:
            return self
        kept = pl.Series(self.roles.kept)
        places = pl.select(pl.when(kept).then(kept.cum_sum().cast(pl.Int64) - 1)).to_series()
        data = self.table.data.hstack([each.gather(places) for each in self.explanation.derived])
        return replace(self, table=replace(self.table, data=data))

    def __repr__(self) -> str:
        groups = zip(self.names, self.explanation.sizes, strict=True)
        lines = (
            f"  {number}: {name} ({size:,} rows)" for number, (name, size) in enumerate(groups)
        )
        return "\n".join([f"Result(k={self.k}, verdict={self.verdict!r})", *lines])

    def _repr_html_(self) -> str:
        from covey.report.page import notebook_html

        return notebook_html(self.report())
