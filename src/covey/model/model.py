"""The fitted model, and the assignment of new rows to its clusters."""

import dataclasses
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from covey.algorithms.base import Predictor
from covey.algorithms.membership import DEFAULT_SHARPNESS, confidence_of, memberships
from covey.arrays import Bools, Floats, Ints, join_fields
from covey.dataset.base import Dataset, RowSubset
from covey.dataset.opening import open_dataset
from covey.dataset.periods import PeriodLevels
from covey.dataset.row_filter import filter_where, has_values, sample_subset, without_totals
from covey.engines.memory import Source
from covey.engines.rows import block_bounds
from covey.engines.threads import parallel_map, serial_blas
from covey.errors import CoveyError
from covey.io.atomic import atomic_path
from covey.model.log_span import within_span
from covey.model.outliers import OutlierBounds
from covey.model.overrides import Overrides
from covey.model.provenance import Provenance
from covey.model.serialise import pack, too_large, unpack
from covey.model.together import find_units
from covey.option_fields import build
from covey.preprocessing.categorical import words
from covey.preprocessing.preprocessor import Preprocessor, encoded
from covey.table.cell_format import CellFormat
from covey.table.column_names import matched_headers
from covey.table.messages import all_quoted, quoted
from covey.table.read_options import ReadOptions
from covey.table.reshape import lists_as_rows
from covey.table.saved_formats import FittedFormat
from covey.table.table import Cells, Pivot, Table
from covey.validation import Verdict

MOST_FEATURES = 1_000_000
MOST_CELLS = 2**26
"""The limit on a loaded model's clusters times features. Prediction takes 16 bytes for each."""


class FlaggedAssignment(NamedTuple):
    """Each row's cluster, confidence, distance from the cluster, and outlier flag."""

    labels: Ints
    confidence: Floats
    distance: Floats
    outlier: Bools

    @classmethod
    def joined(cls, parts: list["FlaggedAssignment"]) -> "FlaggedAssignment":
        """Concatenate the assignments of consecutive blocks of rows."""
        return parts[0] if len(parts) == 1 else cls(*join_fields(parts))

    def take(self, rows: Ints | slice) -> "FlaggedAssignment":
        """Return the assignment of these rows."""
        return FlaggedAssignment(*(field[rows] for field in self))

    def renumbered(self, numbers: Ints) -> "FlaggedAssignment":
        """Replace each label by its entry in `numbers`."""
        return self._replace(labels=numbers.astype(np.int32)[self.labels])

    def overruled(self, labels: Ints | None) -> "FlaggedAssignment":
        """Impose these labels, if any. A row whose label changes has no confidence."""
        if labels is None:
            return self
        confidence = np.where(labels == self.labels, self.confidence, 0.0)
        return self._replace(labels=labels.astype(np.int32), confidence=confidence)

    def spread(self, kept: Bools) -> "FlaggedAssignment":
        """Expand an assignment of the `kept` rows to all rows. The others get the label -1."""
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
    """A fitted model: the preprocessing, a predictor of clusters, and the clusters' names.

    Get one from `Result.model` or `covey.load`.

    Attributes
    ----------
    k : int
        The number of clusters.
    names : list of str
        The clusters' names, by number.
    shares : ndarray of shape (k,)
        Each cluster's share of the training rows.
    columns : list of str
        The source columns that formed the clusters. New rows must have them.
    verdict : {"distinct", "overlapping", "continuum"}
        How well the clusters were separated in the training rows.
    formats : dict of str to CellFormat
        How the cells of each column were parsed.
    preprocessor : Preprocessor
        Turns typed rows into features.
    predictor : Predictor
        Assigns features to clusters, under its own numbering.
    outlier_bounds : OutlierBounds
        The limits beyond which a row is an outlier, under the predictor's numbering.
    numbers : ndarray of shape (k,)
        The public number of each of the predictor's clusters.
    keep_totals, skip_aggregates : bool
        The options of these names, which are applied to new rows too.
    pivot : Pivot or None
        How a long table becomes one row for each entity.
    levels : PeriodLevels or None
        Each period's common level, if `covey.track` removed it.
    weights : ndarray of shape (k,) or None
        The total training weight of each cluster, to which `covey.update` adds.
    weight_column : str or None
        The column of sample weights.
    sharpness : float
        The power of a row's distance from a cluster by which its probability falls.
    together : str or None
        The column whose equal values keep rows in one cluster, if new rows have it.
    provenance : Provenance
        How it was fitted and edited, which `covey.revise` reads.
    overrides : Overrides or None
        The labels of the fit that the predictor does not give, by row number.

    Examples
    --------
    >>> import covey
    >>> from sklearn.datasets import make_blobs
    >>> X, y = make_blobs(300, centers=[(0, 0), (10, 0), (0, 10)], random_state=0)
    >>> result = covey.cluster(X, k=3)
    >>> result.model.save("model.covey")
    >>> model = covey.Model.load("model.covey")
    >>> bool((model.predict(X) == result.labels).all())
    True
    """

    formats: dict[str, CellFormat]
    preprocessor: Preprocessor
    predictor: Predictor
    outlier_bounds: OutlierBounds
    numbers: Ints
    names: list[str]
    shares: Floats
    columns: list[str]
    verdict: Verdict
    keep_totals: bool = False
    skip_aggregates: bool = False
    pivot: Pivot | None = None
    levels: PeriodLevels | None = None
    weights: Floats | None = None
    weight_column: str | None = None
    sharpness: float = DEFAULT_SHARPNESS
    together: str | None = None
    provenance: Provenance = dataclasses.field(default_factory=Provenance)
    overrides: Overrides | None = None

    def __post_init__(self) -> None:
        k, width = self.predictor.k, len(self.preprocessor.features)
        if not np.array_equal(np.sort(self.numbers), np.arange(k)):
            raise ValueError("The groups' numbers are not those from 0 to k - 1.")
        if {(len(self.names),), self.shares.shape, self.outlier_bounds.distance.shape} != {(k,)}:
            raise ValueError("Each group needs a name, a share and outlier bounds.")
        if self.weights is not None and (self.weights.shape != (k,) or (self.weights < 0).any()):
            raise ValueError("Each group needs a weight.")
        if len(self.provenance.colours) not in (0, k):
            raise ValueError("Each group needs a colour, or none has one.")
        if self.overrides and (self.overrides.labels >= k).any():
            raise ValueError("An override names no group.")
        if not 0.0 < self.sharpness < np.inf:
            raise ValueError("The sharpness must be positive.")
        bounded = self.outlier_bounds.features
        if not 0 < width == self.predictor.n_features or ((bounded < 0) | (bounded >= width)).any():
            raise ValueError("The preparation and the groups differ in their features.")
        if (adjustment := self.preprocessor.adjustment) is not None and adjustment.gains.ndim != 1:
            raise ValueError("An adjustment needs one gain for each feature.")
        shaped = {name for shape in self.preprocessor.shapes for name in shape.columns}
        if not shaped.issubset(self.preprocessor.columns):
            raise ValueError("A part of a shape has no step.")

    @property
    def k(self) -> int:
        """The number of clusters."""
        return len(self.names)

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
        with self.new_rows(source, build(ReadOptions, options)) as (_, rows):
            assigned = self.assign(rows.gather()).overruled(self.joint_labels(rows))
            return assigned.renumbered(self.numbers).spread(rows.mask()).labels

    def save(self, path: str | Path) -> None:
        """Write the model to a file that `covey.load` opens.

        Parameters
        ----------
        path : str or Path
            The file to write. An existing file is replaced.
        """
        with atomic_path(path) as temporary:
            temporary.write_bytes(pack(self))

    @staticmethod
    def load(path: str | Path) -> "Model":
        """Open a saved model, as `covey.load` does.

        Parameters
        ----------
        path : str or Path
            The file to read.

        Returns
        -------
        Model
            The fitted model.
        """
        model = unpack(path, Model)
        if (width := model.predictor.n_features) > MOST_FEATURES:
            raise too_large(path, f"has more than {MOST_FEATURES:,} features")
        if model.k * width > MOST_CELLS:
            raise too_large(path, f"has more than {MOST_CELLS:,} groups times features")
        return model

    @contextmanager
    def new_rows(self, source: Any, options: ReadOptions) -> Iterator[tuple[Dataset, RowSubset]]:
        """Open new rows for `assign`, parsing ambiguous cells as in the training table.

        Parameters
        ----------
        source : str, Path, array or data frame
            The new rows.
        options : ReadOptions
            How to read them.

        Yields
        ------
        dataset : Dataset
            All rows of `source`.
        rows : RowSubset
            Those that are not totals, meet the `where` condition and have a usable value.
        """
        with open_dataset(source, options, self.reading_formats, self.pivot) as dataset:
            self._require_columns(dataset.schema_sample)
            rows, _ = filter_where(dataset.all_rows(), getattr(options, "where", None))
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
        """Raise `CoveyError` if the table lacks a column that formed the clusters."""
        needed, found = [*self.columns, *self.preprocessor.adjusters], self._headers(table.data)
        if absent := [name for name in needed if name not in found]:
            if not self.pivot and lists_as_rows(Cells(table.original), needed):
                raise CoveyError(
                    f"{table.name} has the model's columns as its rows. Add --transpose, which "
                    "needs the whole table in memory."
                )
            absent = self.pivot.items if self.pivot and not table.pivot else absent
            raise CoveyError(
                f"{table.name} lacks {all_quoted(absent)}, which the model needs. "
                "Add or rename the column; its cells may be blank."
            )

    def _has_values(self, frame: pl.DataFrame) -> Bools:
        """Return the mask of rows that have at least one usable value."""
        frame = self._completed(frame)
        filled = has_values(frame, [step.column for step in self.preprocessor.steps])
        defined = [shape.exists(frame) for shape in self.preprocessor.shapes]
        return filled & np.any(defined, axis=0) if defined else filled

    def encode(self, frame: pl.DataFrame) -> Source:
        """Transform rows into the features that the predictor takes.

        Parameters
        ----------
        frame : polars.DataFrame
            Typed rows, from `new_rows`.

        Returns
        -------
        Source of shape (n_rows, n_features)
            The features. Slicing gives an array.
        """
        return encoded(self.preprocessor, self._completed(frame))

    def weight_header(self, frame: pl.DataFrame) -> str | None:
        """Find the column of sample weights in new rows.

        Parameters
        ----------
        frame : polars.DataFrame
            Typed rows, from `new_rows`.

        Returns
        -------
        str or None
            Its name in `frame`, or None if the training rows had no weights.
        """
        if (name := self.weight_column) is None:
            return None
        if (header := self._headers(frame).get(name)) is None:
            raise CoveyError(f"The model's rows were weighted by {quoted(name)}. Add that column.")
        return header

    def _headers(self, frame: pl.DataFrame) -> dict[str, str]:
        """Map each column of the model that the frame has to its name in the frame."""
        weight = [] if self.weight_column is None else [self.weight_column]
        return matched_headers([*self.columns, *self.preprocessor.columns, *weight], frame.columns)

    def _completed(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The rows as the model compares them with its own."""
        return within_span(self._renamed(frame), self.pivot)

    def _renamed(self, frame: pl.DataFrame) -> pl.DataFrame:
        """The rows under the model's names for the columns, with the absent ones missing."""
        found = self._headers(frame)
        frame = frame.rename({header: name for name, header in found.items() if header != name})
        absent = set(self.preprocessor.columns) - found.keys()
        return frame.with_columns(pl.lit(None).alias(name) for name in absent)

    def assign(self, frame: pl.DataFrame, points: Source | None = None) -> FlaggedAssignment:
        """Assign rows to clusters, and flag the outliers.

        Parameters
        ----------
        frame : polars.DataFrame
            Typed rows, from `new_rows`.
        points : Source, optional
            The result of `encode(frame)`, if it is at hand.

        Returns
        -------
        FlaggedAssignment
            The assignment, under the predictor's numbering.
        """
        with serial_blas:
            is_new = self._has_unseen_value(frame)
            if self.preprocessor.texts:
                points, misfits = self.preprocessor.encode_with_misfits(self._completed(frame))
                is_new = is_new | misfits
            points = self.encode(frame) if points is None else points
            assigned = assign_points(points, self.predictor, self.outlier_bounds, self.sharpness)
        return assigned._replace(outlier=assigned.outlier | is_new)

    def joint_labels(self, rows: RowSubset) -> Ints | None:
        """Assign as one the rows that share a value of the column `together`.

        Parameters
        ----------
        rows : RowSubset
            The rows from `new_rows`.

        Returns
        -------
        ndarray of shape (n_rows,) or None
            The labels, under the predictor's numbering. None without such a column.
        """
        units = find_units(rows, self.together, self.encode)
        return None if units is None else units.labels(self.predictor, self.overrides)

    def probabilities(self, points: Source) -> Floats:
        """Compute the probability that each row belongs to each cluster.

        Parameters
        ----------
        points : Source of shape (n_rows, n_features)
            The result of `encode`.

        Returns
        -------
        ndarray of shape (n_rows, k)
            A column for each cluster, by its public number. Each row sums to 1, and is largest
            for the cluster that the row is assigned to.
        """
        return memberships(points, self.predictor, self.sharpness)[:, np.argsort(self.numbers)]

    def _has_unseen_value(self, frame: pl.DataFrame) -> Bools:
        """Return the mask of rows with a category unseen in training, encoded as missing."""
        frame, unseen = self._completed(frame), np.zeros(len(frame), bool)
        for step in self.preprocessor.categories:
            if step.column in self.columns and not step.pooled:
                unseen |= ~words(frame[step.column]).is_in(step.levels).fill_null(True).to_numpy()
        return unseen


def assign_points(
    points: Source, predictor: Predictor, outlier_bounds: OutlierBounds, sharpness: float
) -> FlaggedAssignment:
    """Assign encoded rows in parallel blocks, under the predictor's numbering."""
    count = len(points)
    whole = FlaggedAssignment(
        np.empty(count, np.int32), np.empty(count), np.empty(count), np.empty(count, bool)
    )

    def assign_block(bounds: tuple[int, int]) -> None:
        block = points[slice(*bounds)]
        assigned = predictor.predict(block)
        outlier = outlier_bounds.outside(block, assigned)
        parts = assigned.labels, confidence_of(assigned.margin, sharpness), assigned.distance
        for field, part in zip(whole, (*parts, outlier), strict=True):
            field[slice(*bounds)] = part

    parallel_map(assign_block, block_bounds(*points.shape) if count else [])
    return whole
