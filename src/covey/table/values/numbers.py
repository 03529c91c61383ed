"""Numbers as people write them: 1.234,5, $1,200, (5), 12 %, 3.1 p, 1.2M."""

import polars as pl

from covey.table.values.missing import short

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


def split_numbers(cells: pl.Series) -> pl.DataFrame:
    """Take each cell apart, and say with which decimal marks its digits make sense.

    A cell that is no number is null throughout.
    """
    text = (
        short(pl.col("cell"))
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
    """The values of cells that were taken apart. `units` gives the factor of each known unit."""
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
