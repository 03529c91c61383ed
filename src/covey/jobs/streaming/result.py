"""The result of a job on a streamed table."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from covey.arrays import Floats
from covey.jobs.result import Result
from covey.jobs.streaming.labels import Labelled, LazyRows
from covey.report.charts.chart import Chart

_FOR_EACH_ROW = ("labels", "confidence", "outlier", "weights")


class StreamedResult(LazyRows, Result):  # type: ignore[misc]
    """`table`, `roles` and `evidence` are those of `excerpt`: the rows that the report shows."""

    excerpt: Result

    def __init__(self, excerpt: Result, rows: Labelled) -> None:
        shared = {name: each for name, each in vars(excerpt).items() if name not in _FOR_EACH_ROW}
        vars(self).update(shared, excerpt=excerpt, _rows=rows)

    @cached_property
    def weights(self) -> Floats | None:  # type: ignore[override]
        column = self.roles.weight_column
        return None if column is None else self._rows.weights(column)

    def rename(self, names: Any) -> Self:
        return type(self)(self.excerpt.rename(names), self._rows)

    def repeated_by(self, command: str) -> Self:
        return type(self)(replace(self.excerpt, command=command), self._rows)

    def summary(self) -> dict[str, Any]:
        return self.excerpt.summary()

    def report(self) -> str:
        return self.excerpt.report()

    def charts(self) -> list[Chart]:
        return self.excerpt.charts()

    def save_tables(self, path: str | Path, *, overwrite: bool = False) -> None:
        self.excerpt.save_tables(path, overwrite=overwrite)
