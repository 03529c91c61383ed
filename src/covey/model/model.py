"""The fitted model: everything needed to place new rows, and nothing else."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats, Ints, join_fields
from covey.engines.rows import block_bounds
from covey.engines.sourced import Source
from covey.engines.threads import parallel_map, serial_blas
from covey.errors import CoveyError
from covey.methods.placer import Placer
from covey.model.fences import Fences
from covey.model.file import pack, too_large, unpack
from covey.search.finding import Verdict
from covey.space.encoding import encoded
from covey.space.space import Space
from covey.space.steps import words
from covey.table.atomic import atomic_path
from covey.table.deciding.new_rows import FittedFormat
from covey.table.formats import CellFormat
from covey.table.names import matched_headers
from covey.table.options import ReadOptions, RoleOptions
from covey.table.periods import PeriodLevels
from covey.table.pivoting import Pivot
from covey.table.read import read_table
from covey.table.roles import assign_roles
from covey.table.table import Table
from covey.table.wording import all_quoted, quoted

MOST_FEATURES = 1_000_000
MOST_CELLS = 2**26
"""Groups times features, of a model that is opened. Placing rows takes 16 bytes for each."""


class Assignment(NamedTuple):
    """For each row: its group, how sure that is, how far it lies from it, and whether too far."""

    labels: Ints
    confidence: Floats
    distance: Floats
    outlier: Bools

    @classmethod
    def joined(cls, parts: list["Assignment"]) -> "Assignment":
        """That of consecutive blocks of rows."""
        return cls(*join_fields(parts))

    def spread(self, kept: Bools) -> "Assignment":
        """Given for the `kept` rows, the same for all rows. The others are in group -1."""
        if kept.all():
            return self
        fills = -1, np.nan, np.nan, False
        whole = [
            np.full(len(kept), fill, part.dtype) for fill, part in zip(fills, self, strict=True)
        ]
        for target, part in zip(whole, self, strict=True):
            target[kept] = part
        return Assignment(*whole)


def has_values(frame: pl.DataFrame, columns: list[str]) -> Bools:
    """Which rows have anything to be placed by."""
    if not all(frame[name].has_nulls() for name in columns):
        return np.ones(len(frame), bool)
    return (
        frame.select(pl.any_horizontal(c.is_not_null() for c in frame[columns]))
        .to_series()
        .to_numpy()
    )


@dataclass(frozen=True)
class Model:
    """A frozen preparation, a rule that places rows in groups, and the groups' names."""

    formats: dict[str, CellFormat]
    space: Space
    placer: Placer
    fences: Fences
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
        k, width = self.placer.k, len(self.space.features)
        if not np.array_equal(np.sort(self.numbers), np.arange(k)):
            raise ValueError("The groups' numbers are not those from 0 to k - 1.")
        if not (len(self.names),) == self.shares.shape == self.fences.distance.shape == (k,):
            raise ValueError("Each group needs a name, a share and a fence.")
        if self.weights is not None and (self.weights.shape != (k,) or (self.weights < 0).any()):
            raise ValueError("Each group needs a weight.")
        fenced = self.fences.features
        if not 0 < width == self.placer.n_features or ((fenced < 0) | (fenced >= width)).any():
            raise ValueError("The preparation and the groups differ in their features.")
        if self.space.adjustment is not None and self.space.adjustment.gains.ndim != 1:
            raise ValueError("An adjustment needs one gain for each feature.")
        if {name for shape in self.space.shapes for name in shape.columns} - {*self.space.columns}:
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
        return self.assign(self.read(source, ReadOptions(**options))).labels

    def save(self, path: str | Path) -> None:
        """Write the model to a file that `covey.load` opens."""
        with atomic_path(path) as temporary:
            temporary.write_bytes(pack(self))

    @staticmethod
    def load(path: str | Path) -> "Model":
        """Open a saved model."""
        model = unpack(path, Model)
        if (width := model.placer.n_features) > MOST_FEATURES:
            raise too_large(path, f"has more than {MOST_FEATURES:,} features")
        if model.k * width > MOST_CELLS:
            raise too_large(path, f"has more than {MOST_CELLS:,} groups times features")
        return model

    def read(self, source: Any, options: ReadOptions) -> Table:
        """Read new rows. What their own cells leave in doubt is read as in the fitted table."""
        table = read_table(source, options, self.reading_formats, self.pivot)
        self.require_columns(table)
        return table if self.levels is None else self.levels.apply(table)

    @property
    def reading_formats(self) -> dict[str, CellFormat]:
        """The formats for new rows, with the typical size of each number that is used as read."""
        formats = self.formats | (self.pivot.formats if self.pivot else {})
        shaped = {name for shape in self.space.shapes for name in shape.columns}
        for step in () if self.reshapes else self.space.numbers:
            is_standardised = (step.centre, step.scale) != (0.0, 1.0)
            if is_standardised and step.column in formats and step.column not in shaped:
                size = max(abs(step.centre), step.scale)
                size = size if step.bend is None else step.bend * float(np.sinh(size))
                formats[step.column] = FittedFormat(**vars(formats[step.column]), size=size)
        return formats

    @property
    def reshapes(self) -> bool:
        """Whether new rows are pivoted or levelled, for which they must all be at hand."""
        return self.pivot is not None or self.levels is not None

    def require_columns(self, table: Table) -> None:
        """Refuse a table that lacks a column which formed the groups."""
        needed, found = [*self.columns, *self.space.adjusters], self._headers(table.data)
        if absent := [name for name in needed if name not in found]:
            absent = self.pivot.items if self.pivot and not table.pivot else absent
            raise CoveyError(
                f"{table.name} lacks {all_quoted(absent)}, which the model needs. "
                "Add or rename the column; its cells may be blank."
            )

    def assign(self, table: Table, where: str | None = None) -> Assignment:
        """Place the rows of a table that `read` returned."""
        kept = self.placeable(table, where)
        return self.assign_rows(table.data.filter(kept)).spread(kept)

    def placeable(self, table: Table, where: str | None) -> Bools:
        """The rows that meet the condition, are no totals, and have a value to go by."""
        # With every column ignored, a case weight that the file declares sets no row aside.
        options = RoleOptions(
            ignore="*",
            where=where,
            keep_totals=self.keep_totals,
            skip_aggregates=self.skip_aggregates,
        )
        return assign_roles(table, options).kept & self.has_values(table.data)

    def has_values(self, frame: pl.DataFrame) -> Bools:
        """Which typed rows have anything to be placed by."""
        frame = self._completed(frame)
        filled = has_values(frame, [step.column for step in self.space.steps])
        if self.space.shapes:
            return filled & np.any([shape.exists(frame) for shape in self.space.shapes], axis=0)
        return filled

    def encode(self, frame: pl.DataFrame) -> Floats:
        """Typed rows as points."""
        return self.space.encode(self._completed(frame))

    def row_weights(self, frame: pl.DataFrame) -> pl.Series | None:
        """The column that weights these typed rows, if the fitted rows were weighted."""
        if (name := self.weight_column) is None:
            return None
        if (header := self._headers(frame).get(name)) is None:
            raise CoveyError(f"The model's rows were weighted by {quoted(name)}. Add that column.")
        return frame[header]

    def _headers(self, frame: pl.DataFrame) -> dict[str, str]:
        """The frame's own name for each column of the model that it has."""
        weight = [] if self.weight_column is None else [self.weight_column]
        return matched_headers([*self.columns, *self.space.columns, *weight], frame.columns)

    def _completed(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Under the model's names. A column that did not form the groups may be absent."""
        found = self._headers(frame)
        frame = frame.rename({header: name for name, header in found.items() if header != name})
        spare = set(self.space.columns) - found.keys()
        return frame.with_columns(pl.lit(None).alias(name) for name in spare)

    def assign_rows(self, frame: pl.DataFrame) -> Assignment:
        """Place typed rows, each regardless of the others."""
        with serial_blas:
            placed = place(encoded(self.space, self._completed(frame)), self.placer, self.fences)
        outlier = placed.outlier | self.has_unseen_value(frame)
        return placed._replace(labels=self.numbers[placed.labels], outlier=outlier)

    def has_unseen_value(self, frame: pl.DataFrame) -> Bools:
        """Rows with a category that the fitted table never had. It counts as a blank."""
        frame, unseen = self._completed(frame), np.zeros(len(frame), bool)
        for step in self.space.categories:
            if step.column in self.columns and not step.pooled:
                unseen |= ~words(frame[step.column]).is_in(step.levels).fill_null(True).to_numpy()
        return unseen


def place(points: Source, placer: Placer, fences: Fences) -> Assignment:
    """Place encoded rows, block by block, under the placer's own numbers."""
    count = len(points)
    whole = Assignment(
        np.empty(count, np.int32), np.empty(count), np.empty(count), np.empty(count, bool)
    )

    def one(bounds: tuple[int, int]) -> None:
        block = points[slice(*bounds)]
        placed = placer.place(block)
        for field, part in zip(whole, (*placed, fences.outside(block, placed)), strict=True):
            field[slice(*bounds)] = part

    parallel_map(one, block_bounds(*points.shape) if count else [])
    return whole
