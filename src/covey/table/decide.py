"""Decide the format of each column from its cells and from its neighbours' habits."""

from collections import Counter
from dataclasses import dataclass, field, replace

import polars as pl

from covey.table.cells import Cells
from covey.table.formats import CellFormat, map_columns
from covey.table.hints import suggests_category, suggests_code, suggests_serial
from covey.table.names import select_columns, split_list
from covey.table.options import ReadOptions
from covey.table.values.dates import ORDERS, parse_dates
from covey.table.values.missing import NO_WORD, has_value, missing_words, trimmed
from covey.table.values.numbers import MAGNITUDES, join_numbers, split_numbers
from covey.table.values.words import is_yes_no, scale_order, word_keys
from covey.table.wording import all_quoted, quoted

SAMPLE = 2_000
"""Cells that are taken apart to learn a long column's habits. All are read and checked later."""
MAX_LEVELS = 1_000


@dataclass
class Reading:
    """A column's format, with what its own cells do and do not settle."""

    format: CellFormat
    proves: str | None = None
    """The decimal mark or date order that some cell leaves no doubt about."""
    doubt: str | None = None
    """A cell that can be read in two ways, if no other cell settles which."""
    mixed: bool = False
    """Only some cells are in doubt, so the reading changes more than the column's scale."""
    notes: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)


def decide_formats(
    cells: Cells, options: ReadOptions, saved: dict[str, CellFormat]
) -> dict[str, Reading]:
    """Choose a format for each column. Those in `saved` keep theirs, as far as it still fits."""
    names = cells.frame.columns
    as_text = select_columns(options.as_text, names, "--as-text")
    as_number = select_columns(options.as_number, names, "--as-number")
    missing = split_list(options.missing)

    def decide(column: pl.Series) -> Reading:
        if column.name in as_text:
            return Reading(CellFormat("verbatim"))
        if column.name in saved:
            reading = _replayed(column, saved[column.name])
        elif column.dtype != pl.String:
            reading = Reading(_typed_format(column, column.name in as_number))
        elif column.name in as_number:
            reading = _numbers(_spread(column), forced=True) or Reading(CellFormat("number"))
        else:
            reading = _from_text(column, missing, column.name in cells.declared)
        if missing:
            spellings = list(dict.fromkeys([*reading.format.missing, *missing]))
            reading.format = replace(reading.format, missing=spellings)
        return reading

    readings = dict(zip(names, map_columns(decide, cells.frame), strict=True))
    _settle(readings, options, cells.continental)
    _find_ticks(cells.frame, {name: readings[name] for name in names if name not in saved})
    return readings


def _typed_format(column: pl.Series, as_number: bool) -> CellFormat:
    dtype = column.dtype
    if as_number:
        return CellFormat("number")
    if isinstance(dtype, pl.Enum):
        return CellFormat("ordered", levels=dtype.categories.to_list())
    if dtype.is_numeric() or dtype == pl.Duration:
        return CellFormat("integer" if dtype.is_integer() else "number")
    types = {pl.Boolean: "yes/no", pl.Date: "date", pl.Datetime: "datetime"}
    return CellFormat(types.get(dtype.base_type(), "text"))  # type: ignore[arg-type]


def _replayed(column: pl.Series, format: CellFormat) -> Reading:
    """New rows may come from a computer with other habits, and their own cells then show it."""
    own = None
    if column.dtype == pl.String and format.type in ("number", "integer"):
        if (own := _numbers(_spread(column), forced=True)) and own.proves:
            format = replace(format, decimal=own.proves)
    elif column.dtype == pl.String and format.type in ("date", "datetime"):
        own = _dates(column)
        format = replace(format, date_order=own.proves) if own and own.proves else format
    return Reading(format, own.proves if own else None)


def _spread(column: pl.Series) -> pl.Series:
    """Filled cells from all through a column."""
    filled = column.drop_nulls()
    return filled if len(filled) <= SAMPLE else filled.sample(SAMPLE, seed=0)


def _from_text(column: pl.Series, missing: list[str], is_label: bool) -> Reading:
    if missing:
        column = column.filter(~trimmed(column).is_in(missing))
    sample = _spread(column)
    if is_label:
        return _words(column, sample)
    if sample.cast(pl.Float64, strict=False).has_nulls():
        sample = trimmed(sample.filter(has_value(sample)))
        if sample.is_empty():
            # "x" and "None" mean "missing" among numbers, but alone they are answers.
            words = trimmed(column.unique().drop_nulls())
            is_answer = (words.str.contains(r"^\p{L}+$") & ~words.is_in(NO_WORD)).any()
            return _words(column, words) if is_answer else Reading(CellFormat("number"))
        if sample.str.contains(r"\d").sum() < len(sample) / 2:
            return _words(column, sample)
    elif sample.is_empty():
        return Reading(CellFormat("number"))
    if _are_codes(sample) or (suggests_code(column.name) and _has_leading_zeros(column)):
        return _words(column, sample)
    reading = _numbers(sample)
    if reading and reading.doubt and column.count() > SAMPLE:
        reading = _numbers(column.drop_nulls().unique().sort(), forced=True)
    return reading or _dates(column) or _words(column, sample)


def _has_leading_zeros(column: pl.Series) -> bool:
    return bool(column.filter(column.str.starts_with("0")).str.contains(r"^0\d+$").any())


def _are_codes(sample: pl.Series) -> bool:
    """Whether digits are labels, which reading them as numbers would damage."""
    name = sample.name
    if sample.str.contains(r"^0\d+$|^\d{19,}$").any():
        if not sample.str.contains(r"^[\dA-Za-z]+$").all():
            return suggests_serial(name)
        distinct = sample.n_unique() > 0.9 * len(sample)
        return distinct or suggests_serial(name) or suggests_category(name)
    return suggests_serial(name) and sample.str.contains(r"\d[A-Za-z -]|[A-Za-z]\d").sum() > 1


def _numbers(sample: pl.Series, forced: bool = False) -> Reading | None:
    """The reading as numbers, if all but a few stray cells are numbers."""
    if not sample.cast(pl.Int64, strict=False).has_nulls():
        return Reading(CellFormat("integer"))
    plain = sample.cast(pl.Float64, strict=False)
    if not plain.has_nulls() and sample.str.contains(r"\.(?:\d{1,2}|\d{4,})$|^-?0?\.").any():
        return Reading(CellFormat("number"), proves=".")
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
    whole = (values == values.round()).all() and (values.abs() < 2**53).all()
    reading.format = replace(reading.format, type="integer" if whole else "number", units=units)
    _remark_on_symbols(reading, parts.filter(read), sample.name)
    return reading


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
    is_unit = len(unit) <= 12 and unit not in ("+", "th") and not any(c in unit for c in "0145:")
    return {unit: 1.0} if is_unit and count >= max(2, 0.9 * units.total()) else {}


def _mostly_numbers(sample: pl.Series, values: pl.Series) -> bool:
    strays = sample.filter(values.is_null())
    if strays.is_empty():
        return True
    share, levels = len(strays) / len(sample), values.drop_nulls().n_unique()
    if levels <= 25 and scale_order(word_keys(sample).unique().to_list()):
        return False  # 0, 1, 2, "3+" is a scale, whose top step is no stray.
    few_kinds = strays.n_unique() <= min(5, levels / 2)
    return share <= 0.1 or (share <= 0.5 and few_kinds)


def _decimal_mark(parts: pl.DataFrame, cells: pl.Series) -> Reading:
    points = (parts["point"] & ~parts["comma"]).sum()
    commas = (parts["comma"] & ~parts["point"]).sum()
    if points or commas:
        mark = "," if commas > points else "."
        return Reading(CellFormat("number", mark), proves=mark)
    either = parts["either"].fill_null(False)
    doubt = cells.filter(either)[0] if either.any() else None
    return Reading(CellFormat("number"), doubt=doubt, mixed=not either.all())


def _remark_on_symbols(reading: Reading, parts: pl.DataFrame, name: str) -> None:
    symbols = {*parts["currency"].drop_nulls(), *parts.filter("symbol")["unit"]}
    if len(symbols) > 1:
        reading.caveats.append(
            f"{quoted(name)} mixes {all_quoted(sorted(symbols))}, and its numbers were not "
            "converted. Convert them, or leave the column out with --ignore."
        )
    elif reading.format.units == MAGNITUDES:
        reading.notes.append("K, M and B were read as thousands, millions and billions")
    elif marks := symbols | reading.format.units.keys():
        reading.notes.append(f"numbers were read without their {all_quoted(sorted(marks))}")


def _dates(column: pl.Series) -> Reading | None:
    """The reading as dates. One cell anywhere in the column can settle the order."""
    sample = _spread(column)
    sample = trimmed(sample.filter(has_value(sample)))
    dated = sample.str.contains(r"\d{4}|\d[-/]\d+[-/]\d|\d\d\.\d\d\.\d\d|\d[- ]\p{L}{3}")
    if sample.is_empty() or dated.sum() < len(sample) / 2:
        return None
    written = column.unique()
    short = written.filter(written.str.contains(r"^\s*\d\d?[-/.] ?\d\d?[-/.]"))
    short = trimmed(short).str.extract(r"^(\d+\D+\d+\D+\d+)").drop_nulls().unique().sort()
    reading = _date_order(short)
    times = parse_dates(sample, reading.format.date_order)
    # A fiscal year such as 2010-11 passes for a month, so months must parse without exception.
    allowed = 0 if sample.str.contains(r"^\d{4}[-/]\d\d$").any() else max(1, len(sample) // 10)
    if times.null_count() > min(allowed, (len(sample) - 1) // 2):
        return None
    if written.str.contains(r":\d*[1-9]|[ T]0?[1-9]\d?:\d\d").any():
        reading.format = replace(reading.format, type="datetime")
    return reading


def _date_order(short: pl.Series) -> Reading:
    if short.is_empty():
        return Reading(CellFormat("date"))
    days = {order: parse_dates(short, order) for order in ORDERS}
    order = min(ORDERS, key=lambda order: days[order].null_count())
    format = CellFormat("date", date_order=order)
    # Nobody who writes 03.04.2020 puts the month first.
    if days["dmy"].null_count() != days["mdy"].null_count() or order == "ymd" or "." in short[0]:
        return Reading(format, proves=order)
    differing = short.filter(days["dmy"] != days["mdy"])
    return Reading(format, doubt=differing[0] if len(differing) else None, mixed=True)


def _words(column: pl.Series, sample: pl.Series) -> Reading:
    distinct = trimmed(sample).unique()
    if len(distinct) > MAX_LEVELS:
        return Reading(CellFormat("text", missing=missing_words(distinct.to_list())))
    counts = column.drop_nulls().alias("word").value_counts()
    words = trimmed(counts["word"]).str.normalize("NFC").str.replace_all("\u00a0", " ")
    missing = missing_words(words.head(MAX_LEVELS).to_list())
    spellings = (
        counts.with_columns(word=words, key=word_keys(words))
        .filter(~pl.col("word").is_in(missing))
        .group_by("word", "key")
        .sum()
        .sort("count", "word", descending=[True, False])
    )
    usual = spellings.unique("key", keep="first").sort("key")
    keys, levels = usual["key"].to_list(), usual["word"].to_list()
    if is_yes_no(keys):
        return Reading(CellFormat("yes/no", missing=missing))
    if order := scale_order(keys):
        return Reading(CellFormat("ordered", levels=[levels[i] for i in order], missing=missing))
    variants = sorted(set(spellings["word"]) - set(levels))
    # Names are no categories, and a saved model must not list them. Where letter case is all
    # that differs (AA, Aa, aa), or in an identifier, it is meant.
    if (
        len(levels) > min(MAX_LEVELS, spellings["count"].sum() * (0.8 if variants else 0.5))
        or (variants and len(levels) == 1 and len(levels[0]) <= 2)
        or (variants and suggests_code(column.name))
    ):
        return Reading(CellFormat("text", missing=missing))
    notes = [f"{all_quoted(variants)} joined the commoner spelling"] if variants else []
    return Reading(CellFormat("text", levels=levels, missing=missing), notes=notes)


def _find_ticks(frame: pl.DataFrame, readings: dict[str, Reading]) -> None:
    """Several columns that each hold one word or nothing are the boxes of a questionnaire."""
    boxes = [
        reading
        for name, reading in readings.items()
        if reading.format.type == "text"
        and len(reading.format.levels) == 1
        and frame[name].null_count() >= 0.05 * len(frame)
    ]
    if len(boxes) >= 3:
        for reading in boxes:
            reading.format = CellFormat("tick", missing=reading.format.missing)
            reading.notes.append("a filled cell was read as yes, and an empty one as no")


def _settle(readings: dict[str, Reading], options: ReadOptions, continental: bool) -> None:
    """Settle each doubt by an option, else by the other columns, else by a reported guess."""
    proven = {reading.proves for reading in readings.values()}
    marks, orders = proven & {".", ","}, proven & set(ORDERS)
    usual_mark = marks.pop() if len(marks) == 1 else None
    usual_order = orders.pop() if len(orders) == 1 else None
    for name, reading in readings.items():
        format = reading.format
        if format.type in ("number", "integer") and (reading.doubt or options.decimal):
            mark = options.decimal or usual_mark or _guess_decimal(name, reading, continental)
            type = "number" if mark in (reading.doubt or "") else format.type
            reading.format = replace(format, type=type, decimal=mark)
        elif format.type in ("date", "datetime") and (reading.doubt or options.date_order):
            order = options.date_order or usual_order or _guess_order(name, reading, continental)
            reading.format = replace(format, date_order=order)


def _guess_decimal(name: str, reading: Reading, continental: bool) -> str:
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


def _guess_order(name: str, reading: Reading, continental: bool) -> str:
    order, other = ("dmy", "mdy") if continental or "-" in str(reading.doubt) else ("mdy", "dmy")
    reading.caveats.append(
        f"{quoted(name)} can be read in two ways: {quoted(reading.doubt)} was taken to have the "
        f"{'day' if order == 'dmy' else 'month'} first. If that is wrong, pass --date-order {other}."
    )
    return order
