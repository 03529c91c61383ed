"""Decide the format of each column from its cells and from its neighbours' habits."""

from dataclasses import replace

import polars as pl

from covey.table.cells import Cells
from covey.table.deciding.dates import as_dates, guess_order
from covey.table.deciding.keys import Keys
from covey.table.deciding.new_rows import replayed, settle_replayed
from covey.table.deciding.numbers import as_numbers, guess_decimal, plain_numbers
from covey.table.deciding.reading import SAMPLE, Reading, spread
from covey.table.formats import CellFormat, map_columns
from covey.table.hints import suggests_category, suggests_code, suggests_serial
from covey.table.names import matched_headers, select_columns, split_list
from covey.table.options import ReadOptions
from covey.table.values.dates import ORDERS
from covey.table.values.missing import NO_WORD, has_value, missing_words, trimmed
from covey.table.values.words import NO_ANSWER, is_yes_no, scale_order, word_keys
from covey.table.wording import all_quoted

MAX_LEVELS = 1_000


def decide_formats(
    cells: Cells, options: ReadOptions, saved: dict[str, CellFormat]
) -> dict[str, Reading]:
    """Choose a format for each column. Those in `saved` keep theirs, as far as it still fits."""
    names = cells.frame.columns
    as_text = select_columns(options.as_text, names, "--as-text")
    as_number = select_columns(options.as_number, names, "--as-number")
    given, keys = split_list(options.missing), Keys.of(options, names)
    headers = matched_headers(saved, names)
    saved = {headers[name]: format for name, format in saved.items() if name in headers}

    def decide(column: pl.Series) -> Reading:
        missing = [*given, *cells.missing.get(column.name, [])]
        if column.name in as_text:
            return Reading(CellFormat("verbatim"))
        if column.name in saved:
            reading = replayed(column, saved[column.name])
        elif column.dtype != pl.String:
            reading = Reading(_typed_format(column, column.name in as_number, missing))
        elif column.name in as_number:
            reading = as_numbers(spread(column), forced=True) or Reading(CellFormat("number"))
        else:
            reading = _from_text(column, missing, column.name in cells.declared)
        if column.name not in saved and column.name not in as_number:
            reading = keys.as_written(column, reading, missing)
        if missing:
            spellings = list(dict.fromkeys([*reading.format.missing, *missing]))
            reading.format = replace(reading.format, missing=spellings)
        return reading

    readings = dict(zip(names, map_columns(decide, cells.frame), strict=True))
    settle_replayed(cells, readings, saved, options.decimal)
    usual_mark = _settle(readings, options, cells.continental)
    fresh = {name: readings[name] for name in names if name not in saved}
    for reading in fresh.values():
        if usual_mark and reading.format.type == "integer" and not reading.proves:
            # A rare 1.234 may lie outside the sample, or come with new rows.
            reading.format = replace(reading.format, decimal=usual_mark)
    _find_ticks(cells.frame, fresh)
    return readings


def _typed_format(column: pl.Series, as_number: bool, missing: list[str]) -> CellFormat:
    dtype = column.dtype
    if as_number:
        return CellFormat("number")
    if isinstance(dtype, pl.Enum):
        return CellFormat(
            "ordered", levels=[step for step in dtype.categories if step not in missing]
        )
    if dtype.is_numeric() or dtype == pl.Duration:
        return CellFormat("integer" if dtype.is_integer() else "number")
    types = {pl.Boolean: "yes/no", pl.Date: "date", pl.Datetime: "datetime"}
    return CellFormat(types.get(dtype.base_type(), "text"))  # type: ignore[arg-type]


def _from_text(column: pl.Series, missing: list[str], is_label: bool) -> Reading:
    if missing:
        column = column.filter(~trimmed(column).is_in(missing))
    sample = spread(column)
    if is_label or _are_phone_numbers(sample):
        return _words(column, sample)
    if not suggests_code(column.name) and (reading := plain_numbers(sample)):
        return reading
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
    reading = as_numbers(sample)
    if reading and reading.doubt and column.count() > SAMPLE:
        reading = as_numbers(column.drop_nulls().unique().sort(), forced=True)
    return reading or as_dates(column) or _words(column, sample)


def _are_phone_numbers(sample: pl.Series) -> bool:
    """Whether most cells are a plus and many digits. Among signed amounts, some are negative."""
    is_international = sample.str.contains(r"^\s*\+\d{9,15}\s*$").sum() > len(sample) / 2
    return is_international and not sample.str.contains(r"^\s*-\d").any()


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
    steps = [i for i, key in enumerate(keys) if not NO_ANSWER.fullmatch(key)]
    if order := scale_order([keys[i] for i in steps]):
        missing += [w for w, key in spellings["word", "key"].rows() if NO_ANSWER.fullmatch(key)]
        scale = [levels[steps[i]] for i in order]
        return Reading(CellFormat("ordered", levels=scale, missing=missing))
    variants = sorted(set(spellings["word"]) - set(levels))
    # Names are no categories, and a saved model must not list them. Where letter case is all
    # that differs (AA, Aa, aa), or in an identifier, it is meant.
    if (
        len(levels) > min(MAX_LEVELS, int(spellings["count"].sum()) * (0.8 if variants else 0.5))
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


def _settle(readings: dict[str, Reading], options: ReadOptions, continental: bool) -> str | None:
    """Settle each doubt by an option, else by the other columns, else by a reported guess.

    Returns the decimal mark of the whole table, if it has one.
    """
    proven = {reading.proves for reading in readings.values()}
    marks, orders = proven & {".", ","}, proven & set(ORDERS)
    usual_mark = marks.pop() if len(marks) == 1 else None
    usual_order = orders.pop() if len(orders) == 1 else None
    for name, reading in readings.items():
        format = reading.format
        if format.type in ("number", "integer") and (reading.doubt or options.decimal):
            mark = options.decimal or usual_mark or guess_decimal(name, reading, continental)
            type = "number" if mark in (reading.doubt or "") else format.type
            reading.format = replace(format, type=type, decimal=mark)
        elif format.type in ("date", "datetime") and (reading.doubt or options.date_order):
            order = options.date_order or usual_order or guess_order(name, reading, continental)
            reading.format = replace(format, date_order=order)
    return options.decimal or usual_mark
