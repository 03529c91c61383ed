"""Fit a preprocessor to a table."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.errors import CoveyError
from covey.features import FeatureKind
from covey.preprocessing.categorical import CategoryStep, words
from covey.preprocessing.composition import By, Shape, fit_shape
from covey.preprocessing.embeddings import fit_vectors
from covey.preprocessing.impute import fit_imputer
from covey.preprocessing.numeric import NumberStep, choose_bend, clip_bounds, numbers, percentiles
from covey.preprocessing.preprocessor import Preprocessor
from covey.preprocessing.residualise import Adjustment, design, fit_slopes
from covey.preprocessing.text import fit_text
from covey.selection.registry import Scaling

_NUMBER_KINDS: dict[str, FeatureKind] = {
    "quantity": "quantity",
    "date": "quantity",
    "ordered": "ordered",
    "yes/no": "yes/no",
}
# Standard deviations past which a value's pull grows only with its logarithm.
_REACH = 4.0
# Yes and no lie as far apart as two levels of a category, and as two typical values of a quantity.
_YES_NO_SCALE = 0.5**0.5
_RARE_SHARE = 0.01
_MOST_LEVELS = 50

# What is left of a column that the known ones all but fix is rounding, and is not magnified.
_MOST_GAIN = 10.0


def fit_columns(
    frame: pl.DataFrame,
    kinds: dict[str, str],
    weights: Floats | None = None,
    scaling: Scaling = "robust",
) -> Preprocessor:
    """Fit a preparation for the columns named in `kinds`.

    "robust" tames long tails, pools rare levels and fills blanks from related columns. "standard"
    gives plain z-scores and indicators. "raw" leaves numbers as they are and indicators at 0 or 1.
    """
    weights = np.ones(frame.height) if weights is None else weights / weights.max()
    frame, weights = frame.filter(pl.Series(weights > 0)), weights[weights > 0]
    number_steps, category_steps, set_aside = [], [], {}
    for name, kind in kinds.items():
        column = frame[name]
        if kind in _NUMBER_KINDS and column.dtype not in (pl.String, pl.Categorical):
            step: NumberStep | CategoryStep | str = _fit_number(
                column, _NUMBER_KINDS[kind], weights, scaling
            )
        else:
            step = _fit_category(column, weights, scaling)
        if isinstance(step, NumberStep):
            number_steps.append(step)
        elif isinstance(step, CategoryStep):
            category_steps.append(step)
        else:
            set_aside[name] = step
    preprocessor = Preprocessor(number_steps, category_steps, set_aside=set_aside)
    if not preprocessor.steps:
        raise CoveyError(
            "No column tells the rows apart. Give a table in which numbers or categories vary."
        )
    if scaling != "robust":
        return preprocessor
    return replace(preprocessor, imputer=fit_imputer(preprocessor.encode_with_blanks(frame)))


def _fit_number(
    column: pl.Series, kind: FeatureKind, weights: Floats, scaling: Scaling
) -> NumberStep | str:
    """The column's step, or the reason why it has none."""
    levels = column.dtype.categories.to_list() if isinstance(column.dtype, pl.Enum) else []
    values = numbers(column, levels)
    known = ~np.isnan(values)
    values, weights = values[known], weights[known]
    if len(values) == 0 or values.min() == values.max():
        return "has the same value in every row" if len(values) else "is empty"
    step = NumberStep(column.name, kind, levels=levels)
    if scaling != "robust" or kind == "yes/no":
        centre, scale = _moments(values, weights)
        if scaling == "raw":
            return replace(step, blank=centre)
        scale = scale if scaling == "standard" else float(np.ptp(values)) * _YES_NO_SCALE
        return replace(step, centre=centre, scale=scale)

    marks = percentiles(values, weights)
    bend = choose_bend(marks) if kind == "quantity" else None
    if bend is not None:
        values, marks = np.arcsinh(values / bend), np.arcsinh(marks / bend)
    centre, scale = _moments(np.clip(values, *clip_bounds(marks)), weights)
    # A column of few values, nearly always the same, must not turn one step into a chasm.
    steps = np.diff(np.sort(values))
    if steps.max() * _YES_NO_SCALE > scale:
        scale = max(scale, float(np.median(steps[steps > 0])) * _YES_NO_SCALE)
    return replace(step, centre=centre, scale=scale, bend=bend, reach=_REACH)


def _moments(values: Floats, weights: Floats) -> tuple[float, float]:
    """Mean and standard deviation, safe from overflow and underflow."""
    size, total = np.abs(values).max(), weights.sum()
    values = values / size
    mean = (values * weights).sum() / total
    variance = (np.square(values - mean) * weights).sum() / total
    return float(mean * size), float(np.sqrt(variance) * size)


def _fit_category(column: pl.Series, weights: Floats, scaling: Scaling) -> CategoryStep | str:
    """The column's step, or the reason why it has none."""
    names = words(column)
    known = names.drop_nulls()
    levels = known.unique().sort()
    if len(levels) < 2:
        return "has the same value in every row" if len(levels) else "is empty"
    codes = known.rank("dense").to_numpy().astype(np.intp) - 1
    shares = np.bincount(codes, weights[names.is_not_null().to_numpy()])
    shares = shares / shares.sum()
    common = np.argsort(-shares, kind="stable")[:_MOST_LEVELS]
    if scaling == "robust":
        common = common[(shares[common] >= _RARE_SHARE) & (np.bincount(codes)[common] > 1)]
    if len(common) == 0:
        return "has no value that is shared by enough rows"
    pooled = len(common) < len(levels)
    kept = shares[common].tolist() + [1 - float(shares[common].sum())] * pooled
    centres = [0.0] * len(kept) if scaling == "raw" else kept
    return CategoryStep(column.name, levels.gather(common).to_list(), centres, pooled)


@dataclass(frozen=True)
class FeatureSpec:
    """What rows are compared by, beyond their columns' own values."""

    shapes: list[tuple[By, list[str]]] = field(default_factory=list)
    adjusters: dict[str, str] = field(default_factory=dict)
    """The kind of each column whose effect is removed."""
    vectors: list[str] = field(default_factory=list)
    """The columns of text whose cells are lists of numbers."""


def fit_preprocessor(
    frame: pl.DataFrame,
    kinds: dict[str, str],
    weights: Floats | None,
    scaling: Scaling,
    spec: FeatureSpec,
) -> Preprocessor:
    """As `fit_columns`, with shapes, free text and an adjustment where there are any."""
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
    parts = [step for shape in shapes for step in _steps(shape, frame, weights, variance, scaling)]
    fitted = {
        name: (fit_vectors if name in spec.vectors else fit_text)(frame[name], weights, variance)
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
        preprocessor = replace(
            preprocessor, adjustment=_adjustment(preprocessor, frame, spec.adjusters, weights)
        )
    if scaling == "robust" and not preprocessor.texts:
        preprocessor = replace(
            preprocessor, imputer=fit_imputer(preprocessor.encode_with_blanks(frame))
        )
    return preprocessor


def _steps(
    shape: Shape, frame: pl.DataFrame, weights: Floats, variance: float, scaling: Scaling
) -> list[NumberStep]:
    """All parts share one scale. On its own, a trace food would count as much as a staple."""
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


def _adjustment(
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
        f.kind in ("quantity", "ordered") and f.source not in shaped for f in preprocessor.features
    ]
    gains = np.where(alone, np.sqrt(before / after.clip(1e-30)).clip(1.0, _MOST_GAIN), 1.0)
    return Adjustment(known.numbers, known.categories, slopes, gains)


def _feature_moments(features: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each feature's mean and variance, over the rows in which it is known."""
    total = (~np.isnan(features) @ weights).clip(1e-300)
    means = np.nan_to_num(features) @ weights / total
    return means, np.nan_to_num(features - means[:, None]) ** 2 @ weights / total
