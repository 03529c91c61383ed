"""Fit a preprocessor to a table."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.errors import CoveyError
from covey.features import FeatureKind, Scaling
from covey.preprocessing.categorical import CategoryStep, fit_category
from covey.preprocessing.circular import CUT_ROWS, OtherColumns, fit_circular
from covey.preprocessing.composition import By, RowTransform, fit_shape
from covey.preprocessing.embeddings import fit_vectors
from covey.preprocessing.encoder import Encoder
from covey.preprocessing.impute import fit_imputer
from covey.preprocessing.multi_select import MultiSelectStep, fit_multi_select
from covey.preprocessing.numeric import NumberStep, fit_number
from covey.preprocessing.position import fit_position
from covey.preprocessing.preprocessor import Preprocessor
from covey.preprocessing.residualise import Adjustment, design, fit_slopes
from covey.preprocessing.text import fit_text
from covey.table.cycles import PERIODS
from covey.table.positions import KINDS, pairs_of
from covey.table.ticked_options import MULTI_SELECT

_NUMBER_KINDS: dict[str, FeatureKind] = {
    "quantity": "quantity",
    "date": "quantity",
    "ordered": "ordered",
    "yes/no": "yes/no",
    **dict.fromkeys(KINDS, "quantity"),
}

# Where covariates all but determine a column, its residual is rounding and is not magnified
# further.
_MAX_GAIN = 10.0


def fit_columns(
    frame: pl.DataFrame,
    kinds: dict[str, str],
    weights: Floats | None = None,
    scaling: Scaling = "robust",
) -> Preprocessor:
    """Fit a step for each of the columns named in `kinds`.

    "robust" compresses long tails, pools rare levels and fills missing values from related columns.
    "standard" gives plain z-scores and indicators. "raw" leaves numbers as they are and indicators
    at 0 or 1.
    """
    weights = np.ones(frame.height) if weights is None else weights / weights.max()
    frame, weights = frame.filter(pl.Series(weights > 0)), weights[weights > 0]
    circular = {name: kind for name, kind in kinds.items() if kind in PERIODS}
    positions = [
        p for pair in pairs_of(kinds) if (p := fit_position(frame, pair, weights, scaling))
    ]
    paired = {step.column for position in positions for step in position.steps}
    linear = (name for name in kinds if name not in circular and name not in paired)
    fitted = {name: _fit_column(frame[name], kinds[name], weights, scaling) for name in linear}
    preprocessor = Preprocessor(
        [step for step in fitted.values() if isinstance(step, NumberStep)],
        [step for step in fitted.values() if isinstance(step, CategoryStep)],
        set_aside={name: reason for name, reason in fitted.items() if isinstance(reason, str)},
        multi_select=[step for step in fitted.values() if isinstance(step, MultiSelectStep)],
        positions=positions,
    )
    if circular:
        preprocessor = _with_circular(preprocessor, frame, circular, weights, scaling)
    if not preprocessor.steps:
        raise CoveyError(
            "No column tells the rows apart. Give a table in which numbers or categories vary."
        )
    if scaling != "robust":
        return preprocessor
    return replace(preprocessor, imputer=fit_imputer(preprocessor.encode_with_blanks(frame)))


def _with_circular(
    others: Preprocessor,
    frame: pl.DataFrame,
    kinds: dict[str, str],
    weights: Floats,
    scaling: Scaling,
) -> Preprocessor:
    """Add the circular columns, which are cut with regard to how alike rows are in the others."""
    rows = slice(None, None, -(-len(frame) // CUT_ROWS))
    sample = frame[rows]
    points = others.encode(sample) if others.steps else np.empty((len(sample), 0))
    beside = OtherColumns.of(rows, points, weights[rows])
    fitted = {n: fit_circular(frame[n], kinds[n], weights, scaling, beside) for n in kinds}
    return replace(
        others,
        circular=[step for step in fitted.values() if not isinstance(step, str)],
        set_aside=others.set_aside | {n: why for n, why in fitted.items() if isinstance(why, str)},
    )


def _fit_column(
    column: pl.Series, kind: str, weights: Floats, scaling: Scaling
) -> NumberStep | CategoryStep | MultiSelectStep | str:
    if kind == MULTI_SELECT:
        return fit_multi_select(column, weights, scaling)
    if kind in _NUMBER_KINDS and column.dtype not in (pl.String, pl.Categorical):
        return fit_number(column, _NUMBER_KINDS[kind], weights, scaling)
    return fit_category(column, weights, scaling)


@dataclass(frozen=True)
class FeatureSpec:
    """What rows are compared by, beyond their columns' own values."""

    shapes: list[tuple[By, list[str]]] = field(default_factory=list)
    """The columns of each row-wise transform."""
    adjusters: dict[str, str] = field(default_factory=dict)
    """The kind of each column whose effect is removed."""
    vectors: list[str] = field(default_factory=list)
    """The columns of text whose cells are lists of numbers."""
    encoder: Encoder | None = None
    """Without one, texts are compared by their words alone."""


def fit_preprocessor(
    frame: pl.DataFrame,
    kinds: dict[str, str],
    weights: Floats | None,
    scaling: Scaling,
    spec: FeatureSpec,
) -> Preprocessor:
    """As `fit_columns`, with the row-wise transforms, free text and covariates of `spec`."""
    shaped = {name for _, columns in spec.shapes for name in columns}
    texts = [name for name, kind in kinds.items() if kind == "text"]
    if not (shaped or texts or spec.adjusters):
        return fit_columns(frame, kinds, weights, scaling)
    weights = np.ones(len(frame)) if weights is None else weights / weights.max()
    plain = {name: kind for name, kind in kinds.items() if name not in shaped and kind != "text"}
    preprocessor = fit_columns(frame, plain, weights, scaling) if plain else Preprocessor([], [])
    shapes = [fit_shape(frame, by, columns) for by, columns in spec.shapes]
    # A text counts for as much as all the plain columns together.
    variance = float(max(len(preprocessor.steps), 2))
    parts = [
        step
        for shape in shapes
        for step in _row_wise_steps(shape, frame, weights, variance, scaling)
    ]
    fitted = {
        name: fit_vectors(frame[name], weights, variance)
        if name in spec.vectors
        else fit_text(frame[name], weights, variance, spec.encoder)
        for name in texts
    }
    reasons = {name: step for name, step in fitted.items() if isinstance(step, str)}
    preprocessor = replace(
        preprocessor,
        numbers=[*preprocessor.numbers, *parts],
        imputer=None,
        set_aside=preprocessor.set_aside | reasons,
        shapes=shapes,
        texts=[step for step in fitted.values() if not isinstance(step, str)],
    )
    if not preprocessor.steps:
        name, reason = next(iter(reasons.items()))
        raise CoveyError(f'"{name}" {reason}. Give more rows, or other columns.')
    if spec.adjusters:
        adjustment = _fit_adjustment(preprocessor, frame, spec.adjusters, weights)
        preprocessor = replace(preprocessor, adjustment=adjustment)
    if scaling == "robust" and not preprocessor.texts:
        imputer = fit_imputer(preprocessor.encode_with_blanks(frame))
        preprocessor = replace(preprocessor, imputer=imputer)
    return preprocessor


def _row_wise_steps(
    shape: RowTransform, frame: pl.DataFrame, weights: Floats, variance: float, scaling: Scaling
) -> list[NumberStep]:
    """The steps for a row-wise transform's columns.

    They share one scale, or a trace part of a composition would count as much as a major one.
    """
    means, variances = _feature_moments(shape.values(frame), weights)
    if variances.sum() < 1e-18:
        raise CoveyError(f"Every row has the same {shape.by}. Compare the rows by amount instead.")
    is_embedding = shape.by == "embedding"
    kind: FeatureKind = "text" if is_embedding else "quantity"
    scale = float(np.sqrt(variances.sum() / (variance if is_embedding else len(means))))
    pairs = sorted(zip(shape.columns, means.tolist(), strict=True))
    if scaling == "raw":
        return [NumberStep(name, kind, blank=mean) for name, mean in pairs]
    return [NumberStep(name, kind, mean, scale) for name, mean in pairs]


def _fit_adjustment(
    preprocessor: Preprocessor, frame: pl.DataFrame, adjusters: dict[str, str], weights: Floats
) -> Adjustment:
    known = fit_columns(frame, adjusters, weights)
    for name, reason in known.set_aside.items():
        raise CoveyError(f'--adjust-for: "{name}" {reason}. Leave it out.')
    features = preprocessor.encode_with_blanks(frame)
    predictors = design([*known.numbers, *known.categories], frame)
    slopes = fit_slopes(predictors, features, weights)
    before, after = (
        _feature_moments(each, weights)[1] for each in (features, features - slopes @ predictors)
    )
    shaped = {name for shape in preprocessor.shapes for name in shape.columns}
    alone = [
        f.kind in ("quantity", "ordered") and f.source not in shaped and not f.partner
        for f in preprocessor.features
    ]
    gains = np.where(alone, np.sqrt(before / after.clip(1e-30)).clip(1.0, _MAX_GAIN), 1.0)
    return Adjustment(known.numbers, known.categories, slopes, gains)


def _feature_moments(features: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each feature's mean and variance, over the rows in which it is known."""
    total = (~np.isnan(features) @ weights).clip(1e-300)
    means = np.nan_to_num(features) @ weights / total
    return means, np.nan_to_num(features - means[:, None]) ** 2 @ weights / total
