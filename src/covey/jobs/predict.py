"""Place new rows with a saved model, and say how they differ from those it was fitted on."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats, Ints
from covey.engines.threads import thread_limit
from covey.jobs.engine import STREAMING, choose_engine, in_memory
from covey.jobs.options import PredictOptions
from covey.jobs.outputs import (
    added_columns,
    check_labels_target,
    deliver_labels,
    require_replaceable,
)
from covey.model.model import Model
from covey.table.table import Table
from covey.table.write import write_labels

# The population stability index from which a shift is usually held to matter.
_NOTABLE_DRIFT = 0.1


@dataclass(frozen=True)
class Prediction:
    """New rows in their groups."""

    table: Table
    model: Model
    labels: Ints
    confidence: Floats
    outlier: Bools
    """Rows unlike those that the model was fitted on."""

    def added_columns(self) -> pl.DataFrame:
        """Each row's `cluster`, `cluster_name`, `confidence` and `outlier`."""
        return added_columns(self.labels, self.model.names, self.confidence, self.outlier)

    def write_labels(
        self, target: str | Path, database_table: str | None = None, overwrite: bool = False
    ) -> None:
        """Write the rows with their groups to a file, or to a table of a database."""
        write_labels(self.table, self.added_columns(), target, database_table, overwrite)

    def counts(self) -> tuple[int, Ints, int]:
        """How many rows there are: in all, in each group, and flagged as outliers."""
        sizes = np.bincount(self.labels[self.labels >= 0], minlength=self.model.k)
        return len(self.labels), sizes, int(self.outlier.sum())

    def summary(self) -> dict[str, Any]:
        """The groups' sizes, beside their shares when the model was fitted."""
        rows, sizes, outliers = self.counts()
        placed = int(sizes.sum())
        drift, drifted = _drift(sizes, self.model.shares)
        groups = zip(self.model.names, sizes.tolist(), self.model.shares.tolist(), strict=True)
        return {
            "rows": rows,
            "rows_set_aside": rows - placed,
            "outliers": outliers,
            "drift": drift,
            "drifted": drifted,
            "clusters": [
                {
                    "id": number,
                    "name": name,
                    "size": size,
                    "share": size / max(placed, 1),
                    "fitted_share": before,
                }
                for number, (name, size, before) in enumerate(groups)
            ],
            "caveats": self.table.caveats,
        }


def predict(model: str | Path | Model, source: Any, options: PredictOptions) -> Prediction:
    """Replay the model's preparation on `source`, and place its rows."""
    if options.out is not None:
        inputs = [] if isinstance(model, Model) else [Path(model)]
        require_replaceable([Path(options.out)], inputs, overwrite=True)
        check_labels_target(options.out, options.labels_table, options.overwrite)
    model = model if isinstance(model, Model) else Model.load(model)
    with thread_limit(options.threads):
        if (
            engine := choose_engine(source, options, options.pivots or model.reshapes)
        ) in STREAMING:
            from covey.jobs.streaming.predict import predict_streamed

            prediction = predict_streamed(model, source, engine, options)
        else:
            table = model.read(in_memory(source), options)
            labels, confidence, _, outlier = model.assign(table, options.where)
            prediction = Prediction(table, model, labels, confidence, outlier)
    if options.out is not None:
        deliver_labels(prediction, options.out, options.labels_table, options.overwrite)
    return prediction


def _drift(sizes: Ints, before: Floats) -> tuple[float, bool]:
    """The population stability index, and whether it is both notable and beyond chance."""
    now = (sizes + before) / (sizes.sum() + 1.0)  # One more row, so that no share is zero.
    index = float(((now - before) * np.log(now / before)).sum())
    freedom = len(sizes) - 1  # Under no drift, rows times the index is chi-squared.
    by_chance = (freedom + 3.5 * np.sqrt(2 * freedom) + 4.0) / max(sizes.sum(), 1)
    return index, bool(index > max(_NOTABLE_DRIFT, by_chance))
