"""The fitted preprocessor, which turns rows of a table into a numeric matrix."""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats, Ints
from covey.engines.threads import parallel_map
from covey.errors import CoveyError
from covey.features import Feature
from covey.kernels.columnwise import transpose
from covey.preprocessing.categorical import CategoryStep
from covey.preprocessing.circular import CircularStep
from covey.preprocessing.composition import DESCRIPTIONS, RowTransform
from covey.preprocessing.embeddings import SphereStep
from covey.preprocessing.impute import Imputer
from covey.preprocessing.multi_select import MultiSelectStep
from covey.preprocessing.numeric import NumberStep
from covey.preprocessing.position import CoordinateStep, Position
from covey.preprocessing.residualise import Adjustment
from covey.preprocessing.text import TextStep, WeightStep

# Rows are encoded column by column and then transposed, in blocks that stay in the cache.
_BLOCK_ROWS = 65_536

_MIN_LAZY_ROWS = 20_000  # A search holds this many rows' points anyway.
_MIN_LAZY_CELLS = 2**21

NumericStep = NumberStep | CircularStep | CoordinateStep | MultiSelectStep
Step = NumericStep | CategoryStep | WeightStep | SphereStep


@dataclass(frozen=True)
class Preprocessor:
    """Encodes a table by one fitted step for each column.

    Its features are in the order of `steps`.
    """

    numbers: list[NumberStep]
    categories: list[CategoryStep]
    imputer: Imputer | None = None
    """Without one, a missing value gets its column's mean."""
    set_aside: dict[str, str] = field(default_factory=dict)
    """Columns that gave no feature, each with the reason."""
    weighed: list[WeightStep] = field(default_factory=list)
    """Text that is encoded by its alphanumeric weight, for buddy clustering."""
    texts: list[TextStep | SphereStep] = field(default_factory=list)
    """Free text, and embeddings that are held in one column."""
    shapes: list[RowTransform] = field(default_factory=list)
    """Row-wise transforms, which replace their columns before any step reads them."""
    adjustment: Adjustment | None = None
    """The residualisation of the features, after all steps."""
    circular: list[CircularStep] = field(default_factory=list)
    multi_select: list[MultiSelectStep] = field(default_factory=list)
    positions: list[Position] = field(default_factory=list)

    def __post_init__(self) -> None:
        if self.imputer is not None and len(self.imputer.index) != len(self.features):
            raise ValueError("The donors do not match the features.")
        if self.adjustment is not None and len(self.adjustment.gains) != len(self.features):
            raise ValueError("The adjustment does not match the features.")

    @property
    def steps(self) -> list[Step]:
        numeric: list[Step] = [*self.numbers, *self.circular, *self.multi_select]
        numeric += [step for position in self.positions for step in position.steps]
        return [*numeric, *self.categories, *self.weighed, *self.texts]

    @property
    def columns(self) -> list[str]:
        """Every column that it reads."""
        return [step.column for step in self.steps] + self.adjusters

    @property
    def adjusters(self) -> list[str]:
        """The columns whose effect is removed. They give no feature."""
        return [] if self.adjustment is None else self.adjustment.columns

    @cached_property
    def features(self) -> list[Feature]:
        return [feature for step in self.steps for feature in step.features]

    @property
    def preparation(self) -> dict[str, str]:
        """What is done to each column, in plain words."""
        done = {step.column: step.description for step in self.steps}
        done |= {name: DESCRIPTIONS[shape.by] for shape in self.shapes for name in shape.columns}
        less = f", less what {', '.join(self.adjusters)} predicts of it" if self.adjusters else ""
        return {name: words + less for name, words in done.items()}

    @property
    def is_all_text(self) -> bool:
        return all(isinstance(step, TextStep) for step in self.steps)

    def encode(self, frame: pl.DataFrame) -> Floats:
        """Rows by features: finite, C-ordered float64. No row affects another."""
        return self.encode_with_misfits(frame)[0]

    def encode_with_misfits(self, frame: pl.DataFrame) -> tuple[Floats, Bools]:
        """Also which rows fit no topic, if free text is all that there is to go by."""
        points, misfits = np.empty((frame.height, len(self.features))), np.empty(frame.height, bool)

        def encode_block(start: int) -> None:
            rows = slice(start, start + _BLOCK_ROWS)
            features, misfits[rows] = self._read(frame[rows])
            block = points[rows]
            if transpose(features, block):
                missing, blanks = (
                    np.isnan(features),
                    [b for step in self.steps for b in step.blanks],
                )
                np.copyto(features, np.array(blanks)[:, None], where=missing)
                if self.imputer is not None:
                    self.imputer.fill(features, missing)
                transpose(features, block)

        parallel_map(encode_block, range(0, frame.height, _BLOCK_ROWS))
        return points, misfits

    def missing(self, frame: pl.DataFrame) -> Bools | None:
        """Which cells of `encode(frame)` are imputed. None if none is."""
        missing = np.isnan(self.encode_with_blanks(frame))
        return np.ascontiguousarray(missing.T) if missing.any() else None

    def encode_with_blanks(self, frame: pl.DataFrame) -> Floats:
        """Features by rows, with NaN for missing values."""
        return self._read(frame)[0]

    def _read(self, frame: pl.DataFrame) -> tuple[Floats, Bools]:
        present = set(frame.columns)
        if absent := [column for column in self.columns if column not in present]:
            raise CoveyError(f"The table lacks the column {absent[0]!r}. Add it, or fit again.")
        for shape in self.shapes:
            frame = shape.apply(frame)
        features = np.empty((len(self.features), frame.height))
        misfits = np.full(frame.height, self.is_all_text)
        start = 0
        for step in self.steps:
            stop = start + len(step.features)
            if isinstance(step, CoordinateStep):
                step.encode(frame, features[start:stop])
            elif isinstance(step, TextStep):
                vectors, novel = step.read(frame.get_column(step.column))
                features[start:stop], misfits = step.scaled(vectors), misfits & novel
            else:
                step.encode(frame.get_column(step.column), features[start:stop])
            start = stop
        if self.adjustment is not None:
            features = self.adjustment.apply(frame, features)
        return features, misfits


@dataclass(frozen=True)
class LazyPoints:
    """A stand-in for `preprocessor.encode(frame)` that encodes rows when they are indexed."""

    preprocessor: Preprocessor
    frame: pl.DataFrame

    def __len__(self) -> int:
        return self.frame.height

    def __getitem__(self, rows: slice | Ints) -> Floats:
        return self.preprocessor.encode(self.frame[rows])

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.preprocessor.features)


def encoded(preprocessor: Preprocessor, frame: pl.DataFrame) -> Floats | LazyPoints:
    """The encoded rows: lazy for a large table, unless it holds text, which is slow to encode."""
    lazy = LazyPoints(preprocessor, frame[list(dict.fromkeys(preprocessor.columns))])
    is_large = len(lazy) > _MIN_LAZY_ROWS and len(lazy) * lazy.shape[1] > _MIN_LAZY_CELLS
    return lazy if is_large and not preprocessor.texts else lazy[:]
