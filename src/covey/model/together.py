"""Rows that share a value of a column, and so join one cluster: the one that suits their mean."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import polars as pl

from covey.algorithms.base import Assignment, Predictor
from covey.algorithms.consensus import cluster_sums
from covey.arrays import Floats, Ints, join_fields
from covey.dataset.base import RowSubset
from covey.engines.memory import Source
from covey.engines.rows import block_bounds
from covey.model.overrides import Overrides, checksum
from covey.table.column_names import matched_headers

Encode = Callable[[pl.DataFrame], Source]


class Units(NamedTuple):
    """Each row's unit, and each unit's mean features. A row with a blank is a unit by itself."""

    of_rows: Ints
    means: Floats

    @classmethod
    def of(cls, rows: RowSubset, column: str, encode: Encode) -> "Units":
        """The units of `rows`, of which there must be some. They are held in memory."""
        values = rows.gather([column])[column]
        values = values if values.dtype.is_numeric() else values.cast(pl.String)
        of_rows = values.rank("dense").fill_null(0).to_numpy().astype(np.intp) - 1
        alone = np.flatnonzero(of_rows < 0)
        of_rows[alone] = of_rows.max() + 1 + np.arange(len(alone))
        sums = np.zeros((of_rows.max() + 1, encode(rows.take(np.arange(1))).shape[1] + 1))
        for units, part in filter(None, rows.map(_sums, rows.split(of_rows), encode)):
            sums[units] += part
        return cls(of_rows, sums[:, :-1] / sums[:, -1:])

    def assigned(self, predictor: Predictor) -> Assignment:
        """The assignment of each unit's mean."""
        blocks = (self.means[slice(*ends)] for ends in block_bounds(*self.means.shape))
        return Assignment(*join_fields(map(predictor.predict, blocks)))

    def labels(self, predictor: Predictor, overrides: Overrides | None = None) -> Ints:
        """The cluster of each row. If these are the fitted units, the `overrides` hold."""
        labels, _, distances = self.assigned(predictor)
        if overrides and overrides.are_for(checksum(distances)):
            labels = overrides.applied(labels)
        return labels[self.of_rows]


def find_units(rows: RowSubset, column: str | None, encode: Encode) -> Units | None:
    """The units of any rows, or None if they have no such `column`."""
    headers = matched_headers([column] if column else [], rows.dataset.schema_sample.data.columns)
    return Units.of(rows, headers[column], encode) if column in headers and rows.height else None


def _sums(frame: pl.DataFrame, of_rows: Ints, encode: Encode) -> tuple[Ints, Floats] | None:
    if frame.is_empty():
        return None
    units, labels = np.unique(of_rows, return_inverse=True)
    return units, cluster_sums(encode(frame)[:], labels, None, len(units))
