"""Recognise a key that says in which unit, or of which measure, a row's values are."""

import re

import polars as pl

from covey.table import hints
from covey.table.detectors.layout import Layout

_WIDEST_GAP = 100
_MOST_UNITS = 200
_NAME = re.compile(r"(?:unit[sé]?|unidade?|unità|einheit|eenheid|uom)(?: (?:of )?measure)?")
_UNIT = (
    r"(?i)(?:^|[\s\d_/(])(?:%|[mkh]?g|t|tonnes?|tons?|ha|m?l|[kc]?m[23²³]?|[kmg]wh|kcal|pcs?|pch"
    r"|percent|head|usd|us\$|\$|eur|€|gbp|£|mio|ths|pps|index)(?:$|[\s_/)])"
)


def is_unit(column: pl.Series) -> bool:
    """Whether a column's words are units, such as kg, % or EUR, or its name says that they are."""
    if column.dtype != pl.String:
        return False
    words = column.drop_nulls().unique()
    if hints.suggests_unit(column.name) or _NAME.fullmatch(hints.words_of(column.name)):
        return True
    # Single letters are more often sizes, sexes or flags.
    is_spelt = (words.str.len_chars() > 1).any()
    return is_spelt and words.str.contains(_UNIT).sum() > 0.6 * len(words)


def find_unit_key(layout: Layout, entity: str, value: str | None) -> str | None:
    """The key under which one entity's values are in different units, if there is one."""
    keys = [name for name in layout.dimensions(entity) if layout.distinct(name) <= _MOST_UNITS]
    spelt = (name for name in keys if any(is_unit(layout.frame[n]) for n in layout.aliases(name)))
    scaled = (name for name in keys[::-1] if _sets_scale(layout, name, value))
    return next(spelt, None) or next(scaled, None)


def _sets_scale(layout: Layout, key: str, value: str | None) -> bool:
    """Whether a wide gap divides the key's typical sizes. Items in one unit leave none."""
    value = next((name for name in [value, *layout.values[::-1]] if name in layout.numbers), None)
    if value is None:
        return False
    lines = pl.DataFrame({"key": layout.frame[key], "size": layout.frame[value].abs()})
    size = pl.col("size")
    sizes = lines.filter(size > 0).group_by("key").agg(size.median(), pl.len())
    sizes = sizes.filter(pl.col("len") >= 5)
    return bool(sizes.select((size.sort() / size.sort().shift()).max() > _WIDEST_GAP).item())
