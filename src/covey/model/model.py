"""The fitted model: everything needed to place new rows, and nothing else."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from covey.algorithms.base import Predictor
from covey.arrays import Bools, Floats, Ints, join_fields
from covey.dataset.base import Dataset, RowSubset
from covey.dataset.opening import open_dataset
from covey.dataset.periods import PeriodLevels
from covey.dataset.row_filter import has_values, meeting, sample_subset, without_totals
from covey.engines.memory import Source
from covey.engines.rows import block_bounds
from covey.engines.threads import parallel_map, serial_blas
from covey.errors import CoveyError
from covey.io.atomic import atomic_path
from covey.model.outliers import OutlierBounds
from covey.model.serialise import pack, too_large, unpack
from covey.option_fields import build
from covey.preprocessing.categorical import words
from covey.preprocessing.preprocessor import Preprocessor, encoded
from covey.table.cell_format import CellFormat
from covey.table.column_names import matched_headers
from covey.table.messages import all_quoted, quoted
from covey.table.read_options import ReadOptions
from covey.table.saved_formats import FittedFormat
from covey.table.table import Pivot, Table
from covey.validation import Verdict

MOST_FEATURES = 1_000_000
MOST_CELLS = 2**26
"""Groups times features, of a model that is opened. Placing rows takes 16 bytes for each."""


class FlaggedAssignment(NamedTuple):
    """For each row: its group, how sure that is, how far it lies from it, and whether too far."""

    labels: Ints
    confidence: Floats
    distance: Floats
    outlier: Bools

    @classmethod
    def joined(cls, parts: list["FlaggedAssignment"]) -> "FlaggedAssignment":
        """That of consecutive blocks of rows."""
        return parts[0] if len(parts) == 1 else cls(*join_fields(parts))

    def take(self, rows: Ints | slice) -> "FlaggedAssignment":
        """That of these rows."""
        return FlaggedAssignment(*(field[rows] for field in self))

    def renumbered(self, numbers: Ints) -> "FlaggedAssignment":
        """With each label replaced by its entry in `numbers`."""
        return self._replace(labels=numbers.astype(np.int32)[self.labels])

    def spread(self, kept: Bools) -> "FlaggedAssignment":
        """Given for the `kept` rows, the same for all rows. The others are in group -1."""
        if kept.all():
            return self
        fills = -1, np.nan, np.nan, False
        whole = [
            np.full(len(kept), fill, part.dtype) for fill, part in zip(fills, self, strict=True)
        ]
        for target, part in zip(whole, self, strict=True):
            target[kept] = part
        return FlaggedAssignment(*whole)


@dataclass(frozen=True)
class Model:
    """A frozen preparation, a rule that places rows in groups, and the groups' names."""

    formats: dict[str, CellFormat]
    preprocessor: Preprocessor
    predictor: Predictor
    outlier_bounds: OutlierBounds
    """By the placer's own numbers."""
    numbers: Ints
    """The number by which users know each of the placer's groups."""
    names: list[str]
    shares: Floats
    """Each group's share of the rows that the model was fitted on."""
    columns: list[str]
    """The source columns that formed the groups. New rows must have them."""
    verdict: Verdict
    keep_totals: bool = False
    skip_aggregates: bool = False
    pivot: Pivot | None = None
    """How a long table becomes rows."""
    levels: PeriodLevels | None = None
    """What is common to each period, where that was removed."""
    weights: Floats | None = None
    """How much weight each group stands for, against which `update` sets that of new rows."""
    weight_column: str | None = None

    def __post_init__(self) -> None:
        k, width = self.predictor.k, len(self.preprocessor.features)
        if not np.array_equal(np.sort(self.numbers), np.arange(k)):
            raise ValueError("The groups' numbers are not those from 0 to k - 1.")
        if (
            not (len(self.names),)
            == self.shares.shape
            == self.outlier_bounds.distance.shape
            == (k,)
        ):
            raise ValueError("Each group needs a name, a share and a fence.")
        if self.weights is not None and (self.weights.shape != (k,) or (self.weights < 0).any()):
            raise ValueError("Each group needs a weight.")
        fenced = self.outlier_bounds.features
        if not 0 < width == self.predictor.n_features or ((fenced < 0) | (fenced >= width)).any():
            raise ValueError("The preparation and the groups differ in their features.")
        if (
            self.preprocessor.adjustment is not None
            and self.preprocessor.adjustment.gains.ndim != 1
        ):
            raise ValueError("An adjustment needs one gain for each feature.")
        if {name for shape in self.preprocessor.shapes for name in shape.columns} - {
            *self.preprocessor.columns
        }:
            raise ValueError("A part of a shape has no step.")

    @property
    def k(self) -> int:
        """The number of groups."""
        return len(self.names)

    def predict(self, source: Any, **options: Any) -> Ints:
        """The group of each row of `source`; -1 for a total, or a row with no value to go by.

        `options` are those of `covey.read`. A long table gives a group for each entity, in the
        order in which they first appear.
        """
        with self.new_rows(source, build(ReadOptions, options)) as (_, rows):
            return self.assign(rows.gather()).renumbered(self.numbers).spread(rows.mask()).labels

    def save(self, path: str | Path) -> None:
        """Write the model to a file that `covey.load` opens."""
        with atomic_path(path) as temporary:
            temporary.write_bytes(pack(self))

    @staticmethod
    def load(path: str | Path) -> "Model":
        """Open a saved model."""
        model = unpack(path, Model)
        if (width := model.predictor.n_features) > MOST_FEATURES:
            raise too_large(path, f"has more than {MOST_FEATURES:,} features")
        if model.k * width > MOST_CELLS:
            raise too_large(path, f"has more than {MOST_CELLS:,} groups times features")
        return model

    @contextmanager
    def new_rows(self, source: Any, options: ReadOptions) -> Iterator[tuple[Dataset, RowSubset]]:
        """The dataset of `source`, and those of its rows that can be assigned, ready for `assign`.

        What the cells leave in doubt is read as in the fitted table. Totals are left out, as are
        rows that fail --where or have no value to go by.
        """
        with open_dataset(source, options, self.reading_formats, self.pivot) as dataset:
            self._require_columns(dataset.schema_sample)
            rows, _ = meeting(dataset.all_rows(), getattr(options, "where", None))
            if self.skip_aggregates or not self.keep_totals:
                whole = sample_subset(dataset.all_rows())
                rows, _ = without_totals(rows, whole, self.keep_totals, self.skip_aggregates)
            if self.levels is not None:
                rows = replace(rows, dataset=self.levels.apply(dataset))
            yield dataset, rows.filter(self._has_values)

    @property
    def reading_formats(self) -> dict[str, CellFormat]:
        """The formats for new rows, with the typical size of each number that is used as read."""
        formats = self.formats | (self.pivot.formats if self.pivot else {})
        shaped = {name for shape in self.preprocessor.shapes for name in shape.columns}
        for step in () if self.pivot or self.levels else self.preprocessor.numbers:
            is_standardised = (step.centre, step.scale) != (0.0, 1.0)
            if is_standardised and step.column in formats and step.column not in shaped:
                size = max(abs(step.centre), step.scale)
                size = size if step.bend is None else step.bend * float(np.sinh(size))
                formats[step.column] = FittedFormat(**vars(formats[step.column]), size=size)
        return formats

    def _require_columns(self, table: Table) -> None:
        """Refuse a table that lacks a column which formed the groups."""
        needed, found = [*self.columns, *self.preprocessor.adjusters], self._headers(table.data)
        if absent := [name for name in needed if name not in found]:
            absent = self.pivot.items if self.pivot and not table.pivot else absent
            raise CoveyError(
                f"{table.name} lacks {all_quoted(absent)}, which the model needs. "
                "Add or rename the column; its cells may be blank."
            )

    def _has_values(self, frame: pl.DataFrame) -> Bools:
        """Which typed rows have anything to be placed by."""
        frame = self._completed(frame)
        filled = has_values(frame, [step.column for step in self.preprocessor.steps])
        if self.preprocessor.shapes:
            return filled & np.any(
                [shape.exists(frame) for shape in self.preprocessor.shapes], axis=0
            )
        return filled

    def encode(self, frame: pl.DataFrame) -> Source:
        """Typed rows as points."""
        return encoded(self.preprocessor, self._completed(frame))

    def weight_header(self, frame: pl.DataFrame) -> str | None:
        """The column that weights these typed rows, if the fitted rows were weighted."""
        if (name := self.weight_column) is None:
            return None
        if (header := self._headers(frame).get(name)) is None:
            raise CoveyError(f"The model's rows were weighted by {quoted(name)}. Add that column.")
        return header

    def _headers(self, frame: pl.DataFrame) -> dict[str, str]:
        """The frame's own name for each column of the model that it has."""
        weight = [] if self.weight_column is None else [self.weight_column]
        return matched_headers([*self.columns, *self.preprocessor.columns, *weight], frame.columns)

    def _completed(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Under the model's names. A column that did not form the groups may be absent."""
        found = self._headers(frame)
        frame = frame.rename({header: name for name, header in found.items() if header != name})
        spare = set(self.preprocessor.columns) - found.keys()
        return frame.with_columns(pl.lit(None).alias(name) for name in spare)

    def assign(self, frame: pl.DataFrame, points: Source | None = None) -> FlaggedAssignment:
        """Assign typed rows, whose `points` may be at hand, under the predictor's own numbers."""
        with serial_blas:
            points = self.encode(frame) if points is None else points
            assigned = assign_points(points, self.predictor, self.outlier_bounds)
        return assigned._replace(outlier=assigned.outlier | self._has_unseen_value(frame))

    def _has_unseen_value(self, frame: pl.DataFrame) -> Bools:
        """Rows with a category that the fitted table never had. It counts as a blank."""
        frame, unseen = self._completed(frame), np.zeros(len(frame), bool)
        for step in self.preprocessor.categories:
            if step.column in self.columns and not step.pooled:
                unseen |= ~words(frame[step.column]).is_in(step.levels).fill_null(True).to_numpy()
        return unseen


def assign_points(
    points: Source, predictor: Predictor, outlier_bounds: OutlierBounds
) -> FlaggedAssignment:
    """Place encoded rows, block by block, under the placer's own numbers."""
    count = len(points)
    whole = FlaggedAssignment(
        np.empty(count, np.int32), np.empty(count), np.empty(count), np.empty(count, bool)
    )

    def one(bounds: tuple[int, int]) -> None:
        block = points[slice(*bounds)]
        placed = predictor.predict(block)
        for field, part in zip(
            whole, (*placed, outlier_bounds.outside(block, placed)), strict=True
        ):
            field[slice(*bounds)] = part

    parallel_map(one, block_bounds(*points.shape) if count else [])
    return whole
