"""Keep the keys that options name as they are written: 1.1 is not 1.10, and aB is not Ab."""

from typing import NamedTuple

import polars as pl

from covey.table.deciding.reading import Reading
from covey.table.formats import CellFormat, apply_format
from covey.table.hints import suggests_measure
from covey.table.names import present_columns
from covey.table.options import ReadOptions
from covey.table.roles.where import equated_columns
from covey.table.values.missing import has_value, missing_words, trimmed
from covey.table.values.words import CASED_CODE, word_keys

_INTEGER = r"(?:0|-?[1-9]\d{0,17})"
_EXACT_IN_FLOAT = 2**53


class Keys(NamedTuple):
    """The columns whose cells are compared for equality."""

    entities: set[str]
    """Of --rows and --id. They hold labels, whatever they look like."""
    compared: set[str]
    """Of --items, --where and --lines. They may also hold quantities or plain words."""

    @classmethod
    def of(cls, options: ReadOptions, names: list[str]) -> "Keys":
        """Those that the options name. A command's options extend `ReadOptions` with the rest."""
        given = vars(options)

        def named(*which: str) -> set[str]:
            return {name for each in which for name in present_columns(given.get(each), names)}

        conditions = filter(None, [given.get("where"), options.lines])
        equated = {name for each in conditions for name in equated_columns(each, names)}
        periods = named("time")
        return cls(named("rows", "id") - periods, (named("items") | equated) - periods)

    def as_written(self, column: pl.Series, reading: Reading, blanks: list[str]) -> Reading:
        """The reading as text, if the column is a key that `reading` would damage.

        `blanks` are the user's own spellings of a missing value.
        """
        if column.name not in self.entities and column.name not in self.compared:
            return reading
        if column.dtype != pl.String:
            return Reading(CellFormat("text")) if _is_long_decimal(column) else reading
        cells = trimmed(column.unique().drop_nulls()).unique().sort()
        missing = reading.format.missing or missing_words(cells.head(1_000).to_list())
        cells = cells.filter(~cells.is_in([*missing, *blanks]))
        is_label = _are_labels if column.name in self.entities else _are_codes
        if cells.is_empty() or not is_label(cells, reading.format):
            return reading
        return Reading(CellFormat("text", missing=missing))


def _is_long_decimal(column: pl.Series) -> bool:
    """Whether a column of whole decimals would lose digits as floats."""
    is_whole = isinstance(column.dtype, pl.Decimal) and not column.dtype.scale
    return is_whole and bool((column.cast(pl.Float64).abs() >= _EXACT_IN_FLOAT).any())


def _are_labels(cells: pl.Series, format: CellFormat) -> bool:
    """Whether the format would respell, merge or lose any of an entity's distinct keys."""
    if format.type in ("number", "integer"):
        return not any(cells.str.contains(f"^{_INTEGER}{end}$").all() for end in ("", r"\.0"))
    if format.type == "text" or cells.str.contains(r"^\d\d?\.\d\.\d\d?$").any():
        return True
    return apply_format(cells, format).drop_nulls().n_unique() < len(cells)


def _are_codes(cells: pl.Series, format: CellFormat) -> bool:
    """Whether distinct cells are codes that the format would merge, not spellings of one value."""
    if format.type == "text":
        merged = cells.filter(word_keys(cells).is_duplicated())
        return bool(merged.str.contains(CASED_CODE).any())
    if format.type not in ("number", "integer") or suggests_measure(cells.name):
        return False
    cells = cells.filter(has_value(cells))
    if cells.str.contains(r"^\d+$").all():
        # Integers that fit in 64 bits are read exactly.
        return cells.cast(pl.Int64, strict=False).has_nulls()
    # Numbers have a fixed count of decimals, or no trailing zeros. 1.9, 1.10 has neither.
    return (
        cells.str.contains(r"^\d+(?:\.(?:0|[1-9]\d*))?$").all()
        and cells.str.contains(r"\.\d$").any()
        and cells.str.contains(r"\.\d+0$").any()
    )
