"""Infer the format of each column from its cells and from the other columns' conventions."""

from dataclasses import replace
from typing import NamedTuple

import polars as pl

from covey.table.cell_format import (
    MISSING_TEXT,
    ORDERS,
    CellFormat,
    FormatGuess,
    has_value,
    missing_words,
    sample_cells,
    trimmed,
)
from covey.table.column_names import matched_headers, present_columns, select_columns, split_list
from covey.table.dashes import settle_dashes
from covey.table.filter import equated_columns
from covey.table.hints import (
    mentions_code,
    suggests_category,
    suggests_code,
    suggests_measure,
    suggests_serial,
)
from covey.table.infer_categories import CASED_CODE, NO_ANSWER, is_yes_no, scale_order, word_keys
from covey.table.infer_dates import guess_order, infer_date_format
from covey.table.infer_numbers import (
    disambiguated,
    guess_decimal,
    infer_number_format,
    plain_numbers,
)
from covey.table.log_columns import texts_to_leave
from covey.table.messages import all_quoted
from covey.table.parse import apply_format, map_columns
from covey.table.read_options import ReadOptions
from covey.table.saved_formats import resolve_saved_formats, reuse_format
from covey.table.table import Cells
from covey.table.tick_boxes import find_ticks

_INTEGER = r"(?:0|-?[1-9]\d{0,17})"
_EXACT_IN_FLOAT = 2**53

MAX_LEVELS = 1_000


class Keys(NamedTuple):
    """The columns whose cells are compared for equality."""

    entities: set[str]
    """Of --rows and --id. They hold labels, whatever they look like."""
    compared: set[str]
    """Of --items, --where and --lines. They may also hold quantities or plain words."""

    @classmethod
    def of(cls, options: ReadOptions, names: list[str]) -> "Keys":
        """The key columns that the options name. Some options belong to subclasses."""
        given = vars(options)

        def named(*which: str) -> set[str]:
            return {name for each in which for name in present_columns(given.get(each), names)}

        conditions = filter(None, [given.get("where"), options.lines])
        equated = {name for each in conditions for name in equated_columns(each, names)}
        periods = named("time")
        return cls(named("rows", "id") - periods, (named("items") | equated) - periods)

    def as_written(self, column: pl.Series, guess: FormatGuess, blanks: list[str]) -> FormatGuess:
        """A text format, if the column is a key that `guess` would damage.

        `blanks` are the user's own spellings of a missing value.
        """
        if column.name not in self.entities and column.name not in self.compared:
            return guess
        if column.dtype != pl.String:
            return FormatGuess(CellFormat("text")) if _is_long_decimal(column) else guess
        cells = trimmed(column.unique().drop_nulls()).unique().sort()
        missing = guess.format.missing or missing_words(cells.head(1_000).to_list())
        cells = cells.filter(~cells.is_in([*missing, *blanks]))
        is_label = _are_labels if column.name in self.entities else _are_item_codes
        if cells.is_empty() or not is_label(cells, guess.format):
            return guess
        return FormatGuess(CellFormat("text", missing=missing))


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


def _are_item_codes(cells: pl.Series, format: CellFormat) -> bool:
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


def infer_column_formats(
    cells: Cells, options: ReadOptions, saved: dict[str, CellFormat]
) -> dict[str, FormatGuess]:
    """Choose a format for each column. Those in `saved` keep theirs, as far as it still fits."""
    names = cells.frame.columns
    as_text = select_columns(options.as_text, names, "--as-text")
    as_text += texts_to_leave(cells.frame, options)
    as_number = select_columns(options.as_number, names, "--as-number")
    given, keys = split_list(options.missing), Keys.of(options, names)
    headers = matched_headers(saved, names)
    saved = {headers[name]: format for name, format in saved.items() if name in headers}

    def decide(column: pl.Series) -> FormatGuess:
        missing = [*given, *cells.missing.get(column.name, [])]
        if column.name in as_text:
            return FormatGuess(CellFormat("verbatim"))
        if column.name in saved:
            guess = reuse_format(column, saved[column.name])
        elif column.dtype != pl.String:
            guess = FormatGuess(_typed_format(column, column.name in as_number, missing))
        elif column.name in as_number:
            guess = infer_number_format(sample_cells(column), forced=True) or FormatGuess(
                CellFormat("number")
            )
        else:
            guess = _from_text(column, missing, column.name in cells.declared)
        if column.name not in saved and column.name not in as_number:
            guess = keys.as_written(column, guess, missing)
        if missing:
            spellings = list(dict.fromkeys([*guess.format.missing, *missing]))
            guess.format = replace(guess.format, missing=spellings)
        return guess

    guesses = dict(zip(names, map_columns(decide, cells.frame), strict=True))
    resolve_saved_formats(cells, guesses, saved, options.decimal)
    usual_mark = _settle(guesses, options, cells.continental)
    fresh = {name: guesses[name] for name in names if name not in saved}
    for guess in fresh.values():
        if usual_mark and guess.format.type == "integer" and not guess.proves:
            # A rare 1.234 may lie outside the sample, or come with new rows.
            guess.format = replace(guess.format, decimal=usual_mark)
    find_ticks(cells.frame, fresh)
    settle_dashes(cells, fresh, given)
    return guesses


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


def _from_text(column: pl.Series, missing: list[str], is_label: bool) -> FormatGuess:
    """Infer the format of a column of strings."""
    if missing:
        column = column.filter(~trimmed(column).is_in(missing))
    sample = sample_cells(column)
    if is_label or _are_phone_numbers(sample):
        return _words(column, sample)
    if not suggests_code(column.name) and (guess := plain_numbers(sample)):
        return guess
    if sample.cast(pl.Float64, strict=False).has_nulls():
        sample = trimmed(sample.filter(has_value(sample)))
        if sample.is_empty():
            # "x" and "None" mean "missing" among numbers, but alone they are answers.
            words = trimmed(column.unique().drop_nulls())
            is_answer = (words.str.contains(r"^\p{L}+$") & ~words.is_in(MISSING_TEXT)).any()
            return _words(column, words) if is_answer else FormatGuess(CellFormat("number"))
        if sample.str.contains(r"\d").sum() < len(sample) / 2:
            return _words(column, sample)
    elif sample.is_empty():
        return FormatGuess(CellFormat("number"))
    if _are_codes(sample) or (suggests_code(column.name) and _has_leading_zeros(column)):
        return _words(column, sample)
    guess = disambiguated(infer_number_format(sample), column)
    return guess or infer_date_format(column) or _words(column, sample)


def _are_phone_numbers(sample: pl.Series) -> bool:
    """Whether most cells are a plus and many digits. Among signed amounts, some are negative."""
    if "+" not in "".join(sample.to_list()):  # This is quicker than starting a search in Polars.
        return False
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
        return distinct or suggests_serial(name) or suggests_category(name) or mentions_code(name)
    return suggests_serial(name) and sample.str.contains(r"\d[A-Za-z -]|[A-Za-z]\d").sum() > 1


def _words(column: pl.Series, sample: pl.Series) -> FormatGuess:
    """Infer the format of a text column: yes/no, ordered, categorical or free."""
    distinct = trimmed(sample).unique()
    if len(distinct) > MAX_LEVELS:
        return FormatGuess(CellFormat("text", missing=missing_words(distinct.to_list())))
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
        return FormatGuess(CellFormat("yes/no", missing=missing))
    steps = [i for i, key in enumerate(keys) if not NO_ANSWER.fullmatch(key)]
    if order := scale_order([keys[i] for i in steps]):
        missing += [w for w, key in spellings["word", "key"].rows() if NO_ANSWER.fullmatch(key)]
        scale = [levels[steps[i]] for i in order]
        return FormatGuess(CellFormat("ordered", levels=scale, missing=missing))
    variants = sorted(set(spellings["word"]) - set(levels))
    # Names are no categories, and a saved model must not list them. Where letter case is all
    # that differs (AA, Aa, aa), or in an identifier, it is meant.
    if (
        len(levels) > min(MAX_LEVELS, int(spellings["count"].sum()) * (0.8 if variants else 0.5))
        or (variants and len(levels) == 1 and len(levels[0]) <= 2)
        or (variants and suggests_code(column.name))
    ):
        return FormatGuess(CellFormat("text", missing=missing))
    notes = [f"{all_quoted(variants)} joined the commoner spelling"] if variants else []
    return FormatGuess(CellFormat("text", levels=levels, missing=missing), notes=notes)


def _settle(guesses: dict[str, FormatGuess], options: ReadOptions, continental: bool) -> str | None:
    """Resolve each ambiguous format by an option, else by other columns, else by a guess.

    Returns the decimal mark of the whole table, if it has one.
    """
    proven = {guess.proves for guess in guesses.values()}
    marks, orders = proven & {".", ","}, proven & set(ORDERS)
    usual_mark = marks.pop() if len(marks) == 1 else None
    usual_order = orders.pop() if len(orders) == 1 else None
    for name, guess in guesses.items():
        format = guess.format
        if format.type in ("number", "integer") and (guess.ambiguous or options.decimal):
            mark = options.decimal or usual_mark or guess_decimal(name, guess, continental)
            type = "number" if mark in (guess.ambiguous or "") else format.type
            guess.format = replace(format, type=type, decimal=mark)
        elif format.type in ("date", "datetime") and (guess.ambiguous or options.date_order):
            order = options.date_order or usual_order or guess_order(name, guess, continental)
            guess.format = replace(format, date_order=order)
    return options.decimal or usual_mark
