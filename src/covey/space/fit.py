"""Fit a space to a table."""

from dataclasses import replace
from typing import Literal

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.errors import CoveyError
from covey.search.problem import FeatureKind
from covey.space.blanks import fit_donors
from covey.space.space import Space
from covey.space.steps import CategoryStep, NumberStep, numbers, words
from covey.space.tails import choose_bend, fences, percentiles

Recipe = Literal["robust", "standard", "raw"]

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


def fit_space(
    frame: pl.DataFrame,
    kinds: dict[str, str],
    weights: Floats | None = None,
    recipe: Recipe = "robust",
) -> Space:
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
                column, _NUMBER_KINDS[kind], weights, recipe
            )
        else:
            step = _fit_category(column, weights, recipe)
        if isinstance(step, NumberStep):
            number_steps.append(step)
        elif isinstance(step, CategoryStep):
            category_steps.append(step)
        else:
            set_aside[name] = step
    space = Space(number_steps, category_steps, set_aside=set_aside)
    if not space.steps:
        raise CoveyError(
            "No column tells the rows apart. Give a table in which numbers or categories vary."
        )
    if recipe != "robust":
        return space
    return replace(space, donors=fit_donors(space.encode_with_blanks(frame)))


def _fit_number(
    column: pl.Series, kind: FeatureKind, weights: Floats, recipe: Recipe
) -> NumberStep | str:
    """The column's step, or the reason why it has none."""
    levels = column.dtype.categories.to_list() if isinstance(column.dtype, pl.Enum) else []
    values = numbers(column, levels)
    known = ~np.isnan(values)
    values, weights = values[known], weights[known]
    if len(values) == 0 or values.min() == values.max():
        return "has the same value in every row" if len(values) else "is empty"
    step = NumberStep(column.name, kind, levels=levels)
    if recipe != "robust" or kind == "yes/no":
        centre, scale = _moments(values, weights)
        if recipe == "raw":
            return replace(step, blank=centre)
        scale = scale if recipe == "standard" else float(np.ptp(values)) * _YES_NO_SCALE
        return replace(step, centre=centre, scale=scale)

    marks = percentiles(values, weights)
    bend = choose_bend(marks) if kind == "quantity" else None
    if bend is not None:
        values, marks = np.arcsinh(values / bend), np.arcsinh(marks / bend)
    centre, scale = _moments(np.clip(values, *fences(marks)), weights)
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


def _fit_category(column: pl.Series, weights: Floats, recipe: Recipe) -> CategoryStep | str:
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
    if recipe == "robust":
        common = common[(shares[common] >= _RARE_SHARE) & (np.bincount(codes)[common] > 1)]
    if len(common) == 0:
        return "has no value that is shared by enough rows"
    pooled = len(common) < len(levels)
    kept = shares[common].tolist() + [1 - float(shares[common].sum())] * pooled
    centres = [0.0] * len(kept) if recipe == "raw" else kept
    return CategoryStep(column.name, levels.gather(common).to_list(), centres, pooled)
