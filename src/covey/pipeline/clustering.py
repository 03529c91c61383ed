"""From the chosen rows to clusters: preprocess, search, validate, assign every row, and number.

`fit`, `compare` and `AutoCluster` all go through these steps, on any dataset.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from covey import progress
from covey.algorithms.base import Predictor
from covey.algorithms.membership import DEFAULT_SHARPNESS
from covey.algorithms.sampling import row_uniforms
from covey.arrays import Bools, Floats, Ints
from covey.dataset.base import Dataset, RowSubset, TypedChunk
from covey.dataset.row_filter import weights_of
from covey.engines.chunked_rows import Blocks, ChunkedRows, Points
from covey.engines.dispatch import open_source
from covey.engines.executor import Distributed, PerChunk
from covey.engines.rows import Rows
from covey.errors import CoveyError
from covey.features import Scaling
from covey.model.model import FlaggedAssignment, assign_points
from covey.model.outliers import OutlierBounds, fit_outlier_bounds
from covey.pipeline.constraints import Constraints
from covey.pipeline.labels import ClusterTotals, LabelledRows
from covey.pipeline.options import Options
from covey.pipeline.slices import SLICING_METHODS, search_structure
from covey.preprocessing.fitting import FeatureSpec, fit_preprocessor
from covey.preprocessing.preprocessor import LazyPoints, Preprocessor, encoded
from covey.preprocessing.random_words import RANDOM_WORDS, are_random_words
from covey.selection.base import SearchInput, SearchResult
from covey.selection.precomputed import as_coordinates
from covey.selection.registry import METHODS
from covey.selection.search import SEARCH_ROWS, draw_search_sample, refine_on_all_rows
from covey.validation import Validation
from covey.validation.calibration import fit_sharpness
from covey.validation.structure import Structure, assess_structure
from covey.validation.verdict import validate_clusters

_PREPROCESSING_ROWS = 50_000


@dataclass(frozen=True)
class EncodedRows:
    """The rows to cluster, and the preprocessor that turns each chunk of them into points."""

    rows: RowSubset
    preprocessor: Preprocessor
    weight_column: str | None
    points: Blocks
    robust: Callable[[], Preprocessor] | None = None
    """Fits the default's preprocessor, where the method scales its columns otherwise."""
    misfits: PerChunk[Bools | None] | None = None
    """Which rows fit no topic."""
    shown: Dataset | None = None
    """The dataset to describe, if that of `rows` was altered to suit a saved model."""
    _structures: list[Structure] = field(default_factory=list, init=False)

    def structure(self, data: SearchInput, entity: str | None) -> Structure:
        """Whether the rows are a continuum. It is decided once, under the default's scaling."""
        if not self._structures:
            with suppress(CoveyError):  # That scaling may find no column to use.
                if self.robust and (robust := self.robust()).features:
                    frame = self.rows.take(data.row_indices)
                    points, missing = robust.encode(frame), robust.missing(frame)
                    data = replace(data, points=points, features=robust.features, missing=missing)
            found = assess_structure(data, _entities(self.rows, data, entity))
            if self.preprocessor.is_all_text and not found.is_continuum:
                texts = self.rows.take(data.row_indices)[self.preprocessor.columns]
                if all(map(are_random_words, texts)):
                    found = replace(found, is_continuum=True, reason=RANDOM_WORDS)
            self._structures.append(found)
        return self._structures[0]

    def numeric(self, engine: str) -> Rows:
        """The points, as the algorithms take them."""
        executor, (open_chunk, arguments) = self.rows.executor, self.points
        if self.rows.dataset.in_memory:
            ((points, weights),) = executor.map(open_chunk, *arguments)
            return open_source(points, weights, "gpu" if engine == "gpu" else "memory")
        total, name = float(self.rows.height), self.weight_column
        if name is not None:
            total = sum(self.rows.map(_total_weight, name, columns=[name]))
        return ChunkedRows(executor, self.points, self.rows.counts.tolist(), total)


@dataclass(frozen=True)
class Clustering:
    """The clusters that a method found, with every row assigned to one."""

    preprocessor: Preprocessor
    data: SearchInput
    search_result: SearchResult
    validation: Validation
    outlier_bounds: OutlierBounds
    labelled: LabelledRows
    caveats: list[str] = field(default_factory=list)
    """What a reader must know of the method, before any other caveat."""
    sharpness: float = DEFAULT_SHARPNESS
    encoded: EncodedRows | None = None


def scaling_of(options: Options) -> Scaling:
    """How the chosen method wants its columns."""
    if (scaling := METHODS[options.method].scaling) is not None:
        return scaling
    from covey.selection.standard_methods import scaling_for

    return scaling_for(options.distance or "euclidean")


def preprocessing_sample(rows: RowSubset, seed: int) -> pl.DataFrame:
    """The rows on which a preprocessor is fitted. They depend on the seed and on indices alone."""
    counts, rate = PerChunk(rows.counts.tolist()), _PREPROCESSING_ROWS / rows.height
    return rows.take(
        np.concatenate(list(rows.executor.map(_draw, rows.starts, counts, rate, seed)))
    )


def preprocess(
    rows: RowSubset,
    kinds: dict[str, str],
    weight_column: str | None,
    scaling: Scaling,
    seed: int,
    spec: FeatureSpec | None = None,
) -> EncodedRows:
    """Fit a preprocessor to the columns in `kinds`, and encode the rows with it."""
    sample = preprocessing_sample(rows, seed)
    weights = weights_of(sample, weight_column)
    fit = partial(fit_preprocessor, sample, kinds, weights, spec=spec or FeatureSpec())
    encoded = encode_rows(rows, fit(scaling), weight_column)
    if scaling == "robust" or encoded.preprocessor.texts:
        return encoded
    return replace(encoded, robust=partial(fit, "robust"))


def encode_rows(
    rows: RowSubset, preprocessor: Preprocessor, weight_column: str | None
) -> EncodedRows:
    """Chunks without text are encoded afresh for each pass, which is quicker than storing them."""
    arguments = rows.dataset.chunks, rows.masks, preprocessor, weight_column
    points, misfits = Blocks(_lazy_points, arguments), None
    if rows.dataset.in_memory or preprocessor.texts:
        stored, flags = rows.executor.keep("Encoding the rows", _stored_points, *arguments)
        points, misfits = Blocks(Points._make, (stored,)), PerChunk(flags)
    return EncodedRows(rows, preprocessor, weight_column, points, misfits=misfits)


def search_input(encoded: EncodedRows, options: Options, rows: Rows | None = None) -> SearchInput:
    """The search's sample. `rows` is `encoded.numeric`, if that is at hand."""
    rows, preprocessor = rows or encoded.numeric(options.engine), encoded.preprocessor

    def blanks(indices: Ints) -> Bools | None:
        if preprocessor.is_all_text and rows.take(np.sort(indices)).all():
            return None  # A blank text would have given zeros.
        return preprocessor.missing(encoded.rows.take(indices))

    return draw_search_sample(
        rows,
        preprocessor.features,
        options.seed,
        blanks=blanks,
        k=options.k_range(),
        min_share=options.min_share(rows.n_rows),
        keep_columns=options.use is not None,
    )


def search(
    encoded: EncodedRows, options: Options, entity: str | None = None
) -> tuple[SearchInput, SearchResult]:
    """Draw the search's sample, and run the method on it."""
    rows = encoded.numeric(options.engine)
    data = search_input(encoded, options, rows)
    structure = encoded.structure(data, entity) if options.method in SLICING_METHODS else None
    found = refine_on_all_rows(rows, data, search_structure(data, options, structure))
    if rows.n_rows > SEARCH_ROWS:
        note = (
            f"The groups were found and judged on a sample of {len(data.points):,} rows, drawn so "
            f"that small far groups are in it. All {rows.n_rows:,} rows were then placed."
        )
        found = replace(found, notes=[note, *found.notes])
    return data, found


def fit_clusters(encoded: EncodedRows, options: Options, entity: str | None = None) -> Clustering:
    """Search, validate, assign every row, and number the clusters by falling size.

    Rows that share a value of the column `entity` resemble each other, so only one of them counts
    in the validation.
    """
    progress.advance("Searching for groups")
    if (constraints := constraints_of(encoded, options)) is None:
        return assign_clusters(encoded, *search(encoded, options, entity), entity)
    data, found = constraints.search(partial(search, encoded, entity=entity))
    found, labels = constraints.enforce(data, found)
    return assign_clusters(encoded, data, found, entity, labels)


def constraints_of(encoded: EncodedRows, options: Options) -> Constraints | None:
    """What the options require of these rows' clusters, if anything."""
    rows, weight = encoded.rows, encoded.weight_column
    return Constraints.of(rows, encoded.preprocessor, weight, encoded.points, options)


def assign_clusters(
    encoded: EncodedRows,
    data: SearchInput,
    found: SearchResult,
    entity: str | None = None,
    labels: Distributed[Ints] | None = None,
    validation: Validation | None = None,
) -> Clustering:
    """The steps after the search. Every row's `labels`, or the `validation`, may be known."""
    rows = encoded.rows
    progress.advance("Testing whether the groups are real")
    located = as_coordinates(data)
    validation = validation or validate_clusters(
        located, found, _entities(rows, data, entity), encoded.structure(located, entity)
    )

    is_quantity = [feature.kind == "quantity" for feature in data.features]
    quantities = np.flatnonzero(found.used_features(data) & is_quantity)
    predictor = found.predictor
    predicted = predictor.predict(data.points)
    bounds = fit_outlier_bounds(data.points, predicted, quantities, predictor.k)
    sharpness = fit_sharpness(located, found, predicted.margin, validation.verdict)
    searched: Distributed[Ints] | PerChunk[Ints] | None = labels
    if len(data.points) == rows.height:  # Not every method labels its own rows by its predictor.
        searched = rows.split(found.labels[np.argsort(data.row_indices)])
    open_chunk, arguments = encoded.points
    assigned, totals = rows.executor.keep(
        "Placing the rows",
        _assign,
        predictor,
        bounds,
        sharpness,
        searched,
        encoded.misfits,
        open_chunk,
        *arguments,
    )
    numbers = _by_size(ClusterTotals.summed(totals).weights, data.points, found.labels)
    shown = replace(rows, dataset=encoded.shown or rows.dataset)
    labelled = LabelledRows(shown, assigned, totals, numbers)
    return Clustering(
        encoded.preprocessor, data, found, validation, bounds, labelled, [], sharpness, encoded
    )


def _entities(rows: RowSubset, data: SearchInput, entity: str | None) -> Ints | None:
    """A number for the entity of each searched row."""
    if not entity:
        return None
    return rows.gather([entity])[entity].rank("dense").to_numpy()[data.row_indices]


def _by_size(sizes: Floats, points: Floats, labels: Ints) -> Ints:
    """Each cluster's number: 0 for the largest, and by their centres among equals."""
    means = np.array([points[labels == cluster].mean(axis=0) for cluster in range(len(sizes))])
    order = np.lexsort((*np.round(means, 9).T[::-1], -np.round(sizes / sizes.sum(), 12)))
    return np.argsort(order)


def _draw(start: int, count: int, rate: float, seed: int) -> Ints:
    return np.flatnonzero(row_uniforms(seed, start, count) < rate) + start


def _total_weight(frame: pl.DataFrame, column: str) -> float:
    return float(frame[column].cast(pl.Float64).sum())


def _lazy_points(
    chunk: TypedChunk, mask: Bools, preprocessor: Preprocessor, weight: str | None
) -> Points:
    frame = chunk.rows(mask, _columns_read(preprocessor, weight))
    return Points(LazyPoints(preprocessor, frame), weights_of(frame, weight))


def _stored_points(
    chunk: TypedChunk, mask: Bools, preprocessor: Preprocessor, weight: str | None
) -> tuple[Points, Bools | None]:
    frame = chunk.rows(mask, _columns_read(preprocessor, weight))
    if preprocessor.texts:
        points, misfits = preprocessor.encode_with_misfits(frame)
        return Points(points, weights_of(frame, weight)), misfits
    return Points(encoded(preprocessor, frame), weights_of(frame, weight)), None


def _columns_read(preprocessor: Preprocessor, weight: str | None) -> list[str]:
    return preprocessor.columns + ([weight] if weight else [])


def _assign(
    predictor: Predictor,
    bounds: OutlierBounds,
    sharpness: float,
    labels: Ints | None,
    misfits: Bools | None,
    open_chunk: Callable[..., Points],
    *arguments: Any,
) -> tuple[FlaggedAssignment, ClusterTotals]:
    points, weights = open_chunk(*arguments)
    assigned = assign_points(points, predictor, bounds, sharpness).overruled(labels)
    if misfits is not None:
        assigned.outlier[misfits] = True
    return assigned, ClusterTotals.of(assigned, weights, predictor.k)
