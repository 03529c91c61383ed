"""Recognise categorical values: variant spellings, yes and no, ordinal scales, and totals."""

import re
from collections.abc import Sequence

import polars as pl

from covey.table.infer_frequencies import frequency_ranks
from covey.table.scale_words import word_ranks

_PAIRS = (
    *(("yes", "no"), ("true", "false"), ("y", "n"), ("t", "f"), ("ja", "nein"), ("ja", "nee")),
    *(("oui", "non"), ("sí", "no"), ("si", "no"), ("sim", "não"), ("wahr", "falsch")),
    *(("vrai", "faux"), ("да", "нет"), ("是", "否")),
)
ANSWERS = {yes: True for yes, _ in _PAIRS} | {no: False for _, no in _PAIRS}
ANSWERS |= {"1": True, "0": False}

TOTAL = (
    r"(?i)^\W*(?:(?:grand|sub|overall)[- ]?)?(?:totals?|totale|totaal|totalt|gesamt|summe|итого)\b"
    r"|\b(?:(?:sub)?totals?|insgesamt|zusammen)\W*$"
    r"|^\W*(?:sum|all|overall|world|ensemble|both sexes|all (?:countries|regions|areas|ages|items)"
    r"|всего|合计|合計|总计)\W*$"
)
AVERAGE = (
    r"(?i)^\W*(?:(?:overall|national) )?(?:average|avg|mean|moyenne|durchschnitt|promedio)\W*$"
)

NO_ANSWER = re.compile(
    r"(?:i )?(?:don['’]?t|do not) know|not sure|no (?:opinion|answer)|refused|not applicable"
    r"|prefer not to (?:say|answer)|unknown|can(?:['’]?t|not) say"
    r"|declined? to (?:state|answer)|(?:i )?(?:would )?rather not say"
    r"|wei(?:ß|ss) (?:ich )?nicht|keine angabe|(?:je )?ne sai[st] pas|sans opinion|ns/nc"
    r"|no (?:sabe|lo sé|sé|contesta)|non s[oa]|não s(?:ei|abe)|weet (?:ik )?niet|geen mening"
)
"""What a respondent may say in place of a step on a scale."""

_BELOW = (
    r"<=?|≤|under|below|(?:less|fewer) than|lt|up to|unter|bis(?: zu)?|weniger als|moins de"
    r"|meno(?:s|r)? d[ei]|hasta|até|fino a|minder dan"
)
_ABOVE = (
    r">=?|≥|over|above|more than|gt|über|ab|mehr als|plus de|más de|mais de|acima de|più di|oltre"
    r"|meer dan"
)
_BAND = re.compile(
    rf"(?:(?P<below>{_BELOW})|(?P<above>{_ABOVE})|from|between|von|de|entre|da|van)?"
    r"[ -]?(?:r?[$€£] ?)?"
    r"(?P<number>[1-9]\d{0,2}(?:[ ,.]\d{3}(?!\d))+(?:\.\d+)?|\d+(?:\.\d+)?)"
    r"(?P<thousands>k\b)?(?P<rest>.*)"
)
_AND = "or|and|und|oder|et|ou|o|y|e|of|en"
_BAND_END = re.compile(
    r" ?(?:[%$€£] ?)?(?:\+|(?:-|–|to|and|bis|à|a|et|y|e|tot) ?(?:r?[$€£] ?)?\d"
    r"|more|over|older|above"
    rf"|(?:\w+ )?(?:{_AND}) (?:more|over|older|above|up|higher|less|fewer|under|below|younger"
    r"|mehr|älter|plus|más|mais|più|oltre|meer|ouder|weniger|jünger|moins|menos|meno|minder)\b)"
)
_GLOSS = re.compile(r"| ?[-–=:.(] ?[^\W\d].*")


CASED_CODE = r"\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}|\p{L}\d|\d\p{L}"
"""The pattern of a case-sensitive code: a capital within a word, or a letter beside a digit."""


def word_keys(words: pl.Series) -> pl.Series:
    """Normalise words for comparison, ignoring case, character width and spacing."""
    return (
        words.str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_all(r"\s+", " ")
        .str.replace(r"(\p{L})\.$", "${1}")
    )


def is_yes_no(keys: Sequence[str]) -> bool:
    """Whether these distinct words are all ways to say yes or no."""
    found = set(keys)
    return found <= ANSWERS.keys() and (
        any({yes, no} <= found for yes, no in _PAIRS) or bool(found & {"yes", "true", "false"})
    )


def scale_order(keys: Sequence[str]) -> list[int] | None:
    """The positions of these distinct words from low to high, if they form a known scale."""
    if not 3 <= len(keys) <= 25:
        return None
    ranks = _band_ranks(keys) or word_ranks(keys) or frequency_ranks(keys)
    return sorted(range(len(keys)), key=ranks.__getitem__) if ranks else None


def _band_ranks(keys: Sequence[str]) -> list[float] | None:
    """Order bands ("under 18", "18-24", "65+") and glossed scores ("1 - poor", "2", "3")."""
    matches = [match for key in keys if (match := _BAND.fullmatch(key))]
    if len(matches) < len(keys):
        return None
    bands = [bool(m["below"] or m["above"] or _BAND_END.match(m["rest"])) for m in matches]
    bare = [not match["rest"] for match in matches]
    if all(bare) and any(re.fullmatch(r"0\d+", key) for key in keys):
        return None  # Numbers padded with zeros are codes.
    glossed = any(bare) and all(_GLOSS.fullmatch(match["rest"]) for match in matches)
    if not glossed and not all(a or b for a, b in zip(bands, bare, strict=True)):
        return None
    # A dot parts thousands if every bound that has one is round, as 1.499 and 1.500 are.
    has_decimals = any(re.search(r"\b0\.\d|\.(?:\d\d?|\d\d[2-8]|\d{4,})\b", key) for key in keys)
    marks = "[ ,]" if has_decimals else "[ ,.]"
    numbers = [re.sub(marks, "", match["number"]) for match in matches]
    if any(number.count(".") > 1 for number in numbers):
        return None
    ranks = [
        float(number) * (1000 if match["thousands"] else 1)
        + 1e-6 * (bool(match["above"]) - bool(match["below"]))
        for number, match in zip(numbers, matches, strict=True)
    ]
    return ranks if len(set(ranks)) == len(ranks) else None
