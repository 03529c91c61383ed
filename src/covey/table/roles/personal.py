"""Recognise e-mail addresses, and phone, card and national numbers, which no report may show."""

import numpy as np
import polars as pl

from covey.table import hints

_EMAIL = r"[^\s@]+@[^\s@]+\.\p{L}{2,}"
_WRITTEN_NUMBERS = (
    r"\+\(?\d(?:[ ()./-]{0,2}\d){7,14}",  # +44 20 7946 0000
    r"(?:1[ .-])?(?:\(\d{3}\) ?|\d{3}[ .-])\d{3}[ .-]\d{4}",  # (202) 555-0100
    r"\(?0\d{2,4}\)?[ /-]\d{3,4}[ -]?\d{3,4}",  # 020 7946 0000
    r"[\dX*]{4}(?:[ -][\dX*]{4,6}){1,2}[ -]\d{4,5}",  # Cards, also masked, and Aadhaar
    r"[A-Z]{2}\d\d(?: ?[A-Z\d]{4}){2} ?\d{3}[A-Z\d ]{0,24}",  # IBAN
    r"\d{3}[ -]\d\d[ -]\d{4}",  # United States
    r"[A-Z]{2}(?: ?\d\d){3} ?[A-D]",  # United Kingdom
    r"\d{3}\.\d{3}\.\d{3}-\d\d",  # Brazil
    r"[A-Z]?\d{7,8}-?[A-Z]",  # Spain, Singapore, Ireland
    r"[A-Z]{6}\d\d[A-Z]\d\d[A-Z]\d{3}[A-Z]",  # Italy
    r"[A-Z]{4}\d{6}[HM][A-Z]{5}[A-Z\d]\d",  # Mexico
    r"[A-Z]{5}\d{4}[A-Z]",  # India's tax number
    r"\d{6}[A+-]\d{3}[\dA-Y]",  # Nordic countries
)
_EXTENSION = r"(?: ?(?:x|ext\.?) ?\d+)?"
_WRITTEN = rf"(?i){_EMAIL}|^(?:{'|'.join(_WRITTEN_NUMBERS)}){_EXTENSION}$"
_LONG_NUMBER = rf"(?i)^\(?\d(?:[ ()./-]{{0,2}}\d){{8,18}}(?:-?[A-Z])?{_EXTENSION}$"
_BARE_DIGITS = r"^[0-9]{9,19}$"
_NORTH_AMERICAN_PHONE = r"^1?[2-9]\d\d[2-9]\d{6}$"
_MANY, _NEARLY_ALL = 0.3, 0.95
_BEYOND_CHANCE = 30
"""How many different bare numbers must pass a test that any one may pass by chance."""


def is_personal(sample: pl.Series, is_label: bool) -> bool:
    """Whether some cells of a column are such addresses or numbers.

    A long number that `is_label`, and so measures nothing, cannot be told from one, and counts.
    """
    if sample.dtype.is_numeric() and (sample.max() or 0) < 1e5:  # type: ignore[operator]
        return False
    texts = _texts(sample.drop_nulls())
    if texts.is_empty():
        return False
    if sample.dtype == pl.String and _share(texts, _WRITTEN) >= _MANY:
        return True
    if is_label and _share(texts, _LONG_NUMBER) >= _MANY:
        return True
    if hints.suggests_personal(sample.name) and (is_label or _are_long_and_alike(texts)):
        return _share(texts, r"(?:\d\D*){6}") >= _MANY
    return _pass_a_check(texts)


def has_email_address(column: pl.Series) -> bool:
    """Whether even one cell is an e-mail address."""
    return column.dtype == pl.String and bool(column.str.contains(_EMAIL).any())


def _texts(filled: pl.Series) -> pl.Series:
    """Text, or the digits of long whole numbers. Nothing else can be personal."""
    if filled.dtype == pl.String:
        return filled
    if filled.dtype.is_numeric() and len(filled):
        numbers = filled.to_numpy()
        if not np.mod(numbers, 1).any():
            return filled.cast(pl.Int128, strict=False).drop_nulls().cast(pl.String)
    return pl.Series(dtype=pl.String)


def _share(texts: pl.Series, pattern: str) -> float:
    return int(texts.str.contains(pattern).sum()) / len(texts)


def _are_long_and_alike(texts: pl.Series) -> bool:
    """Whether the texts are long and of nearly one length, as amounts seldom are."""
    shortest, longest = np.quantile(texts.str.len_chars().to_numpy(), [0.1, 0.9])
    return bool(shortest >= 8 and longest - shortest <= 1)


def _pass_a_check(texts: pl.Series) -> bool:
    """Whether bare digits follow the North American numbering plan, or end in a Luhn digit."""
    if _share(texts, _BARE_DIGITS) < _NEARLY_ALL:
        return False
    distinct = texts.filter(texts.str.contains(_BARE_DIGITS)).unique()
    if len(distinct) < _BEYOND_CHANCE or hints.suggests_measure(texts.name):
        return False
    return max(_share(distinct, _NORTH_AMERICAN_PHONE), _luhn_share(distinct)) >= _NEARLY_ALL


def _luhn_share(numbers: pl.Series) -> float:
    padded = "".join(numbers.str.zfill(20)).encode()
    digits = np.frombuffer(padded, np.uint8).reshape(-1, 20) - ord("0")
    doubled = 2 * digits[:, ::2]
    sums = (doubled // 10 + doubled % 10 + digits[:, 1::2]).sum(axis=1)
    return float(np.mean(sums % 10 == 0))
