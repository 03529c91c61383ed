"""`predict` on a streamed table."""

from typing import Any

from covey.arrays import Ints
from covey.jobs.options import PredictOptions
from covey.jobs.predict import Prediction
from covey.jobs.streaming.census import Counts
from covey.jobs.streaming.labels import Labelled, LazyRows
from covey.jobs.streaming.new_rows import place_new_rows, select_new_rows
from covey.jobs.streaming.opening import opened
from covey.model.model import Model


class StreamedPrediction(LazyRows, Prediction):  # type: ignore[misc]
    """Its `table` holds only a sample of the rows."""

    _sums: Counts

    def __init__(self, model: Model, rows: Labelled, sums: Counts) -> None:
        vars(self).update(table=rows.selection.table.survey, model=model, _rows=rows, _sums=sums)

    def counts(self) -> tuple[int, Ints, int]:
        return self._rows.selection.table.height, self._sums.rows, int(self._sums.outliers.sum())


def predict_streamed(model: Model, source: Any, engine: str, options: PredictOptions) -> Prediction:
    """Place the rows of `source` on the disk or the dask engine."""
    with opened(engine, options) as pool:
        selection = select_new_rows(pool, model, source, options)
        return StreamedPrediction(model, *place_new_rows(model, selection))
