"""Fit a space in which "alike" means more than equal amounts: mix, trend, text, or residuals."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.errors import CoveyError
from covey.search.problem import FeatureKind
from covey.space.adjustment import Adjustment, design, fit_slopes
from covey.space.blanks import fit_donors
from covey.space.fit import Recipe, fit_space
from covey.space.shapes import By, Shape, fit_shape
from covey.space.space import Space
from covey.space.steps import NumberStep
from covey.space.text import fit_text
from covey.space.vectors import fit_vectors

# What is left of a column that the known ones all but fix is rounding, and is not magnified.
_MOST_GAIN = 10.0


@dataclass(frozen=True)
class Likeness:
    """What rows are compared by, beyond their columns' own values."""

    shapes: list[tuple[By, list[str]]] = field(default_factory=list)
    adjusters: dict[str, str] = field(default_factory=dict)
    """The kind of each column whose effect is removed."""
    vectors: list[str] = field(default_factory=list)
    """The columns of text whose cells are lists of numbers."""


def fit_likeness(
    frame: pl.DataFrame,
    kinds: dict[str, str],
    weights: Floats | None,
    recipe: Recipe,
    likeness: Likeness,
) -> Space:
    """As `fit_space`, with shapes, free text and an adjustment where there are any."""
    shaped = {name for _, columns in likeness.shapes for name in columns}
    texts = [name for name, kind in kinds.items() if kind == "text"]
    if not (shaped or texts or likeness.adjusters):
        return fit_space(frame, kinds, weights, recipe)
    weights = np.ones(len(frame)) if weights is None else weights / weights.max()
    plain = {name: kind for name, kind in kinds.items() if name not in shaped and kind != "text"}
    space = fit_space(frame, plain, weights, recipe) if plain else Space([], [])
    shapes = [fit_shape(frame, by, columns) for by, columns in likeness.shapes]
    # A text counts for as much as all the plain columns together.
    variance = float(max(len(space.steps), 2))
    parts = [step for shape in shapes for step in _steps(shape, frame, weights, variance, recipe)]
    fitted = {
        name: (fit_vectors if name in likeness.vectors else fit_text)(
            frame[name], weights, variance
        )
        for name in texts
    }
    reasons = {name: step for name, step in fitted.items() if isinstance(step, str)}
    space = replace(
        space,
        numbers=[*space.numbers, *parts],
        donors=None,
        set_aside=space.set_aside | reasons,
        shapes=shapes,
        texts=[step for step in fitted.values() if not isinstance(step, str)],
    )
    if not space.steps:
        name, reason = next(iter(reasons.items()))
        raise CoveyError(f'"{name}" {reason}. Give more rows, or other columns.')
    if likeness.adjusters:
        space = replace(space, adjustment=_adjustment(space, frame, likeness.adjusters, weights))
    if recipe == "robust" and not space.texts:
        space = replace(space, donors=fit_donors(space.encode_with_blanks(frame)))
    return space


def _steps(
    shape: Shape, frame: pl.DataFrame, weights: Floats, variance: float, recipe: Recipe
) -> list[NumberStep]:
    """All parts share one scale. On its own, a trace food would count as much as a staple."""
    means, variances = _moments(shape.values(frame), weights)
    if variances.sum() < 1e-18:
        raise CoveyError(f"Every row has the same {shape.by}. Compare the rows by amount instead.")
    is_embedding = shape.by == "embedding"
    kind: FeatureKind = "text" if is_embedding else "quantity"
    scale = float(np.sqrt(variances.sum() / (variance if is_embedding else len(means))))
    pairs = sorted(zip(shape.columns, means.tolist(), strict=True))
    if recipe == "raw":
        return [NumberStep(name, kind, blank=mean) for name, mean in pairs]
    return [NumberStep(name, kind, mean, scale) for name, mean in pairs]


def _adjustment(
    space: Space, frame: pl.DataFrame, adjusters: dict[str, str], weights: Floats
) -> Adjustment:
    known = fit_space(frame, adjusters, weights)
    for name, reason in known.set_aside.items():
        raise CoveyError(f'--adjust-for: "{name}" {reason}. Leave it out.')
    features = space.encode_with_blanks(frame)
    predictors = design([*known.numbers, *known.categories], frame)
    slopes = fit_slopes(predictors, features, weights)
    before, after = (
        _moments(each, weights)[1] for each in (features, features - slopes @ predictors)
    )
    shaped = {name for shape in space.shapes for name in shape.columns}
    alone = [f.kind in ("quantity", "ordered") and f.source not in shaped for f in space.features]
    gains = np.where(alone, np.sqrt(before / after.clip(1e-30)).clip(1.0, _MOST_GAIN), 1.0)
    return Adjustment(known.numbers, known.categories, slopes, gains)


def _moments(features: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Each feature's mean and variance, over the rows in which it is known."""
    total = (~np.isnan(features) @ weights).clip(1e-300)
    means = np.nan_to_num(features) @ weights / total
    return means, np.nan_to_num(features - means[:, None]) ** 2 @ weights / total
