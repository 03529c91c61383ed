"""Tell a long table's amounts, which add up, from its levels, such as prices and scores."""

from typing import NamedTuple

import polars as pl

from covey.table import hints

_RETURNS = 0.05  # The share of negative lines that refunds can explain.
_SCALE_POINTS = 11
_LEAST_VARIATION = 0.3
_SMALL_STEP = 0.15
_WIDEST_RATIO = 300
_FULL = 0.9
_MOST_LABELS = 8


class Additivity(NamedTuple):
    """Whether values add up, and the evidence."""

    is_amount: bool
    reason: str


def judge_additivity(
    frame: pl.DataFrame, rows: list[str], keys: list[str], name: str
) -> Additivity:
    """Judge the values in column `name` of a long table's lines. The name plays no part."""
    entities, items, values = frame[rows], frame[keys], frame[name]
    if not values.dtype.is_numeric():
        return Additivity(False, "the values are answers on a scale")
    lines = pl.DataFrame(
        {"row": entities.hash_rows(), "item": items.hash_rows(), "value": values.cast(pl.Float64)}
    ).drop_nulls()
    positive = lines.filter(pl.col("value") > 0)
    if positive.is_empty() or (lines["value"] < 0).sum() > _RETURNS * len(lines):
        return Additivity(False, "many values are not positive")
    if _is_rating(positive["value"]):
        return Additivity(False, "the values are points on a short scale")
    value, size = pl.col("value"), pl.col("size")
    by_item = positive.group_by("item").agg(cv=value.std() / value.mean(), size=value.median())
    if by_item.select(size.quantile(0.97) > _WIDEST_RATIO * size.quantile(0.03)).item():
        return Additivity(False, "the items are measured on different scales")
    steps = positive.select(value.log().diff().abs().over("row", "item")).drop_nulls()
    changes = steps.filter(value > 0)
    if len(changes) and changes.select(value.median() < _SMALL_STEP).item():
        return Additivity(False, "repeats nearly agree, as readings of one level do")
    if by_item.select(pl.col("cv").median() < _LEAST_VARIATION).item():
        return Additivity(False, "each item keeps near one level")
    words = [column for column in frame.drop(*rows, *keys) if column.dtype == pl.String]
    if any(_is_listed_by(column, values) for column in words[:_MOST_LABELS]):
        return Additivity(False, "the values follow from another column, as list prices do")
    if steps.is_empty() and _is_report(lines, items):
        return Additivity(False, "each pair is reported once, as in a series of readings")
    return Additivity(True, "the values vary widely above zero, as amounts do")


def _is_rating(values: pl.Series) -> bool:
    """Whether there are few values, and they do not pile up at the lowest as counts do."""
    return (
        2 < values.n_unique() <= min(_SCALE_POINTS, len(values) / 3) and (values.skew() or 0) < 0.5
    )


def _is_listed_by(label: pl.Series, values: pl.Series) -> bool:
    """Whether lines with the same label have the same value far more often than others do."""
    lines, value = pl.DataFrame({"label": label, "value": values}).drop_nulls(), pl.col("value")
    is_same = value == value.shift()
    gain = is_same.over("label").mean() - (value == value.shuffle(0)).mean()
    return label.n_unique() < len(lines) / 3 and bool(lines.select(gain > 0.5).item())


def _is_report(lines: pl.DataFrame, items: pl.DataFrame) -> bool:
    """Whether the items are periods, or nearly every pair has its line."""
    pairs = lines["row"].n_unique() * lines["item"].n_unique()
    return len(lines) >= _FULL * pairs or any(map(hints.tells_time, items))
