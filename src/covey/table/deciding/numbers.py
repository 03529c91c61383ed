"""Whether a column holds numbers, and how it writes them."""

import re
from collections import Counter
from dataclasses import replace

import polars as pl

from covey.table.deciding.reading import Reading
from covey.table.formats import CellFormat
from covey.table.values.numbers import MAGNITUDES, join_numbers, split_numbers
from covey.table.values.words import scale_order, word_keys
from covey.table.wording import all_quoted, quoted

_PLAIN_INTEGERS = re.compile(r"(?:-?(?:0|[1-9][0-9]{0,17})(?:\n|$))++")
_PLAIN_FRACTIONS = {
    mark: (
        re.compile(rf"(?:-?[0-9]++(?:[{mark}][0-9]++)?(?:e-?[0-9]++)?(?:\n|$))++"),
        re.compile(rf"[{mark}](?:[0-9]{{1,2}}|[0-9]{{4,}})\b|(?:\b0|[0-9]{{4}})[{mark}]"),
    )
    for mark in ".,"
}
_WHOLE_OR_THOUSANDS = [
    re.compile(rf"(?:-?(?:[1-9][0-9]{{0,2}}[{mark}][0-9]{{3}}|0|[1-9][0-9]{{0,17}})(?:\n|$))++")
    for mark in ".,"
]
_NO_UNIT = re.compile(r"[:014-9]|(?<![^\W\d])[23]")


def plain_numbers(sample: pl.Series) -> Reading | None:
    """The commonest case by far, settled in one pass: bare digits that leave no doubt."""
    text = "\n".join(sample.to_list())
    if text.count("\n") >= len(sample):
        return None  # A cell holds a line break.
    if _PLAIN_INTEGERS.fullmatch(text):
        return Reading(CellFormat("integer"))
    for mark, (whole_column, proof) in _PLAIN_FRACTIONS.items():
        if whole_column.fullmatch(text) and proof.search(text):
            return Reading(CellFormat("number", mark), proves=mark)
    return None


def as_numbers(sample: pl.Series, forced: bool = False) -> Reading | None:
    """The reading as numbers, if all but a few stray cells are numbers."""
    if reading := plain_numbers(sample) or _plainly_in_doubt(sample):
        return reading
    plain = sample.cast(pl.Float64, strict=False)
    parts = split_numbers(sample)
    units = _units(parts)
    values = join_numbers(parts, ".", units).fill_null(plain)
    if not forced and not _mostly_numbers(sample, values):
        return None
    read = values.is_not_null()
    reading = _decimal_mark(parts.filter(read), sample.filter(read))
    # Cells in doubt are whole under one reading, and a column is made integer only if all are.
    decimal = "," if "." in (reading.doubt or "") else reading.format.decimal
    values = join_numbers(parts, decimal, units).drop_nulls()
    whole = (values == values.round()).all() and (values.abs() < 2**63).all()
    reading.format = replace(reading.format, type="integer" if whole else "number", units=units)
    _remark_on_symbols(reading, parts.filter(read), sample.name)
    return reading


def _plainly_in_doubt(sample: pl.Series) -> Reading | None:
    """Bare digits with three after every mark, which may set off decimals or thousands."""
    cells = sample.to_list()
    text = "\n".join(cells)
    if text.count("\n") >= len(cells) or not any(p.fullmatch(text) for p in _WHOLE_OR_THOUSANDS):
        return None
    marked = [cell for cell in cells if "." in cell or "," in cell]
    return Reading(CellFormat("integer"), doubt=marked[0], mixed=len(marked) < len(cells))


def _units(parts: pl.DataFrame) -> dict[str, float]:
    """One unit that the numbers share, or the K and M of abbreviated amounts."""
    units = Counter(parts.filter(~pl.col("symbol"))["unit"])
    if not units:
        return {}
    fractions = parts["digits"].str.contains(r"[.,]").any() or parts["currency"].count()
    if units.keys() <= MAGNITUDES.keys() and (
        parts["currency"].count() or units.keys() & {"k", "K"} or (fractions and "m" not in units)
    ):
        return dict(MAGNITUDES)
    unit, count = units.most_common(1)[0]
    # A digit makes a fraction or a range, unless it is the power in m2.
    is_unit = len(unit) <= 12 and unit not in ("+", "th") and not _NO_UNIT.search(unit)
    return {unit: 1.0} if is_unit and count >= max(2, 0.9 * units.total()) else {}


def _mostly_numbers(sample: pl.Series, values: pl.Series) -> bool:
    strays = sample.filter(values.is_null())
    if strays.is_empty():
        return True
    share, levels = len(strays) / len(sample), values.drop_nulls().n_unique()
    if levels <= min(25, max(5, len(sample) / 2)) and scale_order(
        word_keys(sample).unique().to_list()
    ):
        return False  # 0, 1, 2, "3+" is a scale, whose top step is no stray.
    few_kinds = strays.n_unique() <= min(5, levels / 2)
    return share <= 0.1 or (share <= 0.5 and few_kinds)


def _decimal_mark(parts: pl.DataFrame, cells: pl.Series) -> Reading:
    either = parts["either"].fill_null(False)
    doubt = cells.filter(either)[0] if either.any() else None
    # Nobody sets off thousands before an exponent: 1,234E+05.
    scientific = either & parts["exponent"].is_not_null()
    has_comma = parts["digits"].str.contains(",")
    points = ((parts["point"] & ~parts["comma"]) | (scientific & ~has_comma)).sum()
    commas = ((parts["comma"] & ~parts["point"]) | (scientific & has_comma)).sum()
    if points or commas:
        mark = "," if commas > points else "."
        reading = Reading(CellFormat("number", mark), proves=mark)
        if points and commas and doubt:
            reading.caveats.append(
                f"{quoted(cells.name)} has both decimal points and decimal commas, so "
                f'{quoted(doubt)} can be read in two ways. "{mark}" was taken to set off '
                "decimals. Write the column in one way, or pass --decimal."
            )
        return reading
    return Reading(CellFormat("number"), doubt=doubt, mixed=not either.all())


def _remark_on_symbols(reading: Reading, parts: pl.DataFrame, name: str) -> None:
    symbols = {*parts["currency"].drop_nulls(), *parts.filter("symbol")["unit"]}
    if reading.format.units not in ({}, MAGNITUDES):
        # Beside "3 min", the letters of "40 sec" are no flag.
        flags = parts.filter(pl.col("unit").is_null())["flag"].drop_nulls()
        if units := {flag.strip() for flag in flags if flag.strip().isalpha()}:
            symbols |= units | reading.format.units.keys()
    if len(symbols) > 1:
        reading.caveats.append(
            f"{quoted(name)} mixes {all_quoted(sorted(symbols))}, and its numbers were not "
            "converted. Convert them, or leave the column out with --ignore."
        )
    elif reading.format.units == MAGNITUDES:
        reading.notes.append("K, M and B were read as thousands, millions and billions")
    elif marks := symbols | reading.format.units.keys():
        reading.notes.append(f"numbers were read without their {all_quoted(sorted(marks))}")


def guess_decimal(name: str, reading: Reading, continental: bool) -> str:
    """The likelier decimal mark of a column in doubt. The guess is added to its remarks."""
    has_point = "." in str(reading.doubt)
    mark = "," if continental and (reading.mixed or not has_point) else "."
    meaning = "decimals" if has_point == (mark == ".") else "thousands"
    other = "," if mark == "." else "."
    remedy = f'If that is wrong, pass --decimal "{other}"'
    if reading.mixed and (continental or has_point):
        reading.caveats.append(
            f"{quoted(name)} can be read in two ways: the mark in {quoted(reading.doubt)} was "
            f"taken to set off {meaning}. {remedy}."
        )
    else:
        kind = "point" if has_point else "comma"
        reading.notes.append(
            f'a {kind} was taken to set off {meaning} (else pass --decimal "{other}")'
        )
    return mark
