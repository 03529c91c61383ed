"""Parse numbers as people write them (1.234,5 or $1,200), and infer a column's number format."""

import re
from collections import Counter
from dataclasses import replace

import polars as pl

from covey.table.cell_format import SAMPLE, CellFormat, FormatGuess, trimmed_if_short
from covey.table.infer_categories import scale_order, word_keys
from covey.table.messages import all_quoted, quoted

_CURRENCY = (
    r"(?:[A-Z]{0,2}[$¢£¥₠-₿]|USD|EUR|GBP|CHF|JPY|CNY|INR|NGN|CAD|AUD|BRL|ZAR|KES|SEK|NOK|DKK|PLN"
    r"|kr\.?|zł|Kč|Rs\.?|Rp\.?)"
)
_POINT = r"(?:\d{1,3}(?:,\d{2,3})*,\d{3}|\d{1,3}(?:[ '’]\d{3})+|\d+)(?:\.\d*)?|\.\d+"
_COMMA = r"(?:\d{1,3}(?:\.\d{3})+|\d{1,3}(?:[ '’]\d{3})+|\d+)(?:,\d+)?|,\d+"
_EITHER = r"^[1-9]\d{0,2}[.,]\d{3}$"
# Statistics offices flag values as provisional, estimated and so on with letters or stars.
_FLAG = r"(?: ?\*+| ?[†‡]| ?\[\w{1,8}(?: \d+)?\]| ?\([a-zA-Z]{1,2}\)| [bcdefnprsuz]{1,3}\b|E\b)"
_PARTS = (
    rf"^'?(?P<sign>\(|[-+] ?)?(?P<currency>{_CURRENCY})? ?(?P<inner>[-+(])?"
    r"(?P<digits>[.,]?\d(?:[\d.,'’]| \d)*)(?P<exponent>[eE][-+]?\d+)?"
    rf"(?P<flag>{_FLAG})? ?(?P<unit>[^\d()\s-][^()-]*?)?(?P<close>[-)])?(?: ?{_CURRENCY})?$"
)
_SYMBOL = rf"^(?:%|‰|{_CURRENCY})$"

LOOKS_NUMERIC = (
    rf"^[-+−–(]?{_CURRENCY}? ?[-+−(]?(?:{_POINT}|{_COMMA})(?:[eE][-+]?\d+)?"
    rf" ?(?:%|{_CURRENCY})?[-)]?{_FLAG}?$"
)
MAGNITUDES = {"k": 1e3, "K": 1e3, "m": 1e6, "M": 1e6, "B": 1e9, "bn": 1e9, "T": 1e12}
MAGNITUDES[" bn"] = 1e9  # After a space, these letters are taken apart as a flag.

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


def split_numbers(cells: pl.Series) -> pl.DataFrame:
    """Split each cell into sign, digits, unit and so on, and test both decimal marks.

    A cell that is no number is null throughout.
    """
    text = (
        trimmed_if_short(pl.col("cell"))
        # A raised digit points to a footnote, and normalising would join it to the number.
        .str.replace(r"(\d) ?[¹²³⁰⁴-⁹]+[⁾)]?$", "${1}")
        .str.normalize("NFKC")
        .str.replace_all("[−‐‑‒–]", "-")
        .str.replace(r'^="(.*)"$', "${1}")
    )
    digits = pl.col("digits")
    return (
        cells.to_frame("cell")
        .select(text.str.extract_groups(_PARTS).struct.unnest())
        .with_columns(
            point=digits.str.contains(f"^(?:{_POINT})$") & ~digits.str.contains(r"^0,"),
            comma=digits.str.contains(f"^(?:{_COMMA})$") & ~digits.str.contains(r"^0\."),
            either=digits.str.contains(_EITHER),
            symbol=pl.col("unit").str.contains(_SYMBOL),
        )
    )


def join_numbers(parts: pl.DataFrame, decimal: str, units: dict[str, float]) -> pl.Series:
    """The values of the parts from `split_numbers`. `units` gives the factor of each unit."""
    digits, point, comma = pl.col("digits"), pl.col("point"), pl.col("comma")
    with_point = digits.str.replace_all(r"[^\d.]", "")
    with_comma = digits.str.replace_all(r"[^\d,]", "").str.replace(",", ".", literal=True)
    plain = (
        pl.when(comma & (~point | (decimal == ","))).then(with_comma).when(point).then(with_point)
    )
    size = (plain + pl.col("exponent").fill_null("")).cast(pl.Float64, strict=False)
    before = pl.concat_str("sign", "inner", ignore_nulls=True)
    after = pl.col("close").fill_null("")
    negative = before.str.contains("[-(]") | (after == "-")
    factor = (
        pl.when((pl.col("flag") == " bn") & pl.col("symbol").fill_null(True))
        .then(units.get(" bn", 1.0))
        .when(pl.col("symbol").fill_null(True))
        .then(1.0)
        .otherwise(pl.col("unit").replace_strict(units, default=None, return_dtype=pl.Float64))
    )
    balanced = before.str.contains("(", literal=True) == (after == ")")
    value = pl.when(balanced).then(size * factor * pl.when(negative).then(-1.0).otherwise(1.0))
    return parts.select(value).to_series()


def parse_numbers(cells: pl.Series, decimal: str, units: dict[str, float]) -> pl.Series:
    """Read text as floats. `decimal` settles only the cells that could be read both ways."""
    if decimal == ",":
        # Changing the point too sends every cell that has one to the careful reading below.
        values = cells.str.replace_many([",", "."], [".", "!"]).cast(pl.Float64, strict=False)
    else:
        values = cells.cast(pl.Float64, strict=False)
    if values.null_count() == cells.null_count():
        return values
    rest = (values.is_null() & cells.is_not_null()).arg_true()
    unread = cells.gather(rest)
    distinct = unread.unique()
    read = join_numbers(split_numbers(distinct), decimal, units)
    return values.scatter(rest, unread.replace_strict(distinct, read, return_dtype=pl.Float64))


def plain_numbers(sample: pl.Series) -> FormatGuess | None:
    """The fast path: the format of bare, unambiguous numbers, or else None."""
    text = "\n".join(sample.to_list())
    if text.count("\n") >= len(sample):
        return None  # A cell holds a line break.
    if _PLAIN_INTEGERS.fullmatch(text):
        return FormatGuess(CellFormat("integer"))
    for mark, (whole_column, proof) in _PLAIN_FRACTIONS.items():
        if whole_column.fullmatch(text) and proof.search(text):
            return FormatGuess(CellFormat("number", mark), proves=mark)
    return None


def infer_number_format(sample: pl.Series, forced: bool = False) -> FormatGuess | None:
    """Infer a number format; None if too many cells are not numbers, unless it is `forced`."""
    if guess := plain_numbers(sample) or _plain_ambiguous_numbers(sample):
        return guess
    plain = sample.cast(pl.Float64, strict=False)
    parts = split_numbers(sample)
    units = _units(parts)
    values = join_numbers(parts, ".", units).fill_null(plain)
    if not forced and not _mostly_numbers(sample, values):
        return None
    read = values.is_not_null()
    guess = _decimal_mark(parts.filter(read), sample.filter(read))
    # Ambiguous cells are whole with one of the marks. A column is integer only if all cells are.
    decimal = "," if "." in (guess.ambiguous or "") else guess.format.decimal
    values = join_numbers(parts, decimal, units).drop_nulls()
    whole = (values == values.round()).all() and (values.abs() < 2**63).all()
    guess.format = replace(guess.format, type="integer" if whole else "number", units=units)
    _remark_on_symbols(guess, parts.filter(read), sample.name)
    return guess


def disambiguated(guess: FormatGuess | None, column: pl.Series) -> FormatGuess | None:
    """The guess from a sample or, if that left the decimal mark open, one from all cells."""
    if guess and guess.ambiguous and column.count() > SAMPLE:
        return infer_number_format(column.drop_nulls().unique().sort(), forced=True)
    return guess


def _plain_ambiguous_numbers(sample: pl.Series) -> FormatGuess | None:
    """The fast path for bare numbers such as 1.234, whose mark is ambiguous, or else None."""
    cells = sample.to_list()
    text = "\n".join(cells)
    if text.count("\n") >= len(cells) or not any(p.fullmatch(text) for p in _WHOLE_OR_THOUSANDS):
        return None
    marked = [cell for cell in cells if "." in cell or "," in cell]
    return FormatGuess(CellFormat("integer"), ambiguous=marked[0], mixed=len(marked) < len(cells))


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
    failures = sample.filter(values.is_null())
    if failures.is_empty():
        return True
    share, levels = len(failures) / len(sample), values.drop_nulls().n_unique()
    if levels <= min(25, max(5, len(sample) / 2)) and scale_order(
        word_keys(sample).unique().to_list()
    ):
        return False  # 0, 1, 2, "3+" is a scale, whose top step is no parse failure.
    few_kinds = failures.n_unique() <= min(5, levels / 2)
    return share <= 0.1 or (share <= 0.5 and few_kinds)


def _decimal_mark(parts: pl.DataFrame, cells: pl.Series) -> FormatGuess:
    either = parts["either"].fill_null(False)
    ambiguous = cells.filter(either)[0] if either.any() else None
    # Nobody sets off thousands before an exponent: 1,234E+05.
    scientific = either & parts["exponent"].is_not_null()
    has_comma = parts["digits"].str.contains(",")
    points = ((parts["point"] & ~parts["comma"]) | (scientific & ~has_comma)).sum()
    commas = ((parts["comma"] & ~parts["point"]) | (scientific & has_comma)).sum()
    if points or commas:
        mark = "," if commas > points else "."
        guess = FormatGuess(CellFormat("number", mark), proves=mark)
        if points and commas and ambiguous:
            guess.caveats.append(
                f"{quoted(cells.name)} has both decimal points and decimal commas, so "
                f'{quoted(ambiguous)} can be read in two ways. "{mark}" was taken to set off '
                "decimals. Write the column in one way, or pass --decimal."
            )
        return guess
    return FormatGuess(CellFormat("number"), ambiguous=ambiguous, mixed=not either.all())


def _remark_on_symbols(guess: FormatGuess, parts: pl.DataFrame, name: str) -> None:
    symbols = {*parts["currency"].drop_nulls(), *parts.filter("symbol")["unit"]}
    if guess.format.units not in ({}, MAGNITUDES):
        # Beside "3 min", the letters of "40 sec" are no flag.
        flags = parts.filter(pl.col("unit").is_null())["flag"].drop_nulls()
        if units := {flag.strip() for flag in flags if flag.strip().isalpha()}:
            symbols |= units | guess.format.units.keys()
    if len(symbols) > 1:
        guess.caveats.append(
            f"{quoted(name)} mixes {all_quoted(sorted(symbols))}, and its numbers were not "
            "converted. Convert them, or leave the column out with --ignore."
        )
    elif guess.format.units == MAGNITUDES:
        guess.notes.append("K, M and B were read as thousands, millions and billions")
    elif marks := symbols | guess.format.units.keys():
        guess.notes.append(f"numbers were read without their {all_quoted(sorted(marks))}")


def guess_decimal(name: str, guess: FormatGuess, continental: bool) -> str:
    """The likelier decimal mark of an ambiguous column. The guess is added to its notes."""
    has_point = "." in str(guess.ambiguous)
    mark = "," if continental and (guess.mixed or not has_point) else "."
    meaning = "decimals" if has_point == (mark == ".") else "thousands"
    other = "," if mark == "." else "."
    remedy = f'If that is wrong, pass --decimal "{other}"'
    if guess.mixed and (continental or has_point):
        guess.caveats.append(
            f"{quoted(name)} can be read in two ways: the mark in {quoted(guess.ambiguous)} was "
            f"taken to set off {meaning}. {remedy}."
        )
    else:
        kind = "point" if has_point else "comma"
        guess.notes.append(
            f'a {kind} was taken to set off {meaning} (else pass --decimal "{other}")'
        )
    return mark
