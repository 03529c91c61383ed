"""Format numbers, cells and lists for reports and messages."""

import math
import re
from collections.abc import Sequence

from covey.validation import Verdict

BLANK = "–"


def cluster_word(verdict: Verdict) -> str:
    """The report's word for a cluster: "slice" if the data is a continuum, else "group"."""
    return "slice" if verdict == "continuum" else "group"


def in_terms_of(verdict: Verdict, text: str) -> str:
    """Replace "groups" by "slices" in a search's note or title, if the data is a continuum.

    A column's name, such as "Age group", is left as it is.
    """
    if verdict != "continuum":
        return text
    text = re.sub(r"^Group(?=s? \(|s$)", "Slice", text)
    return re.sub(r"\b([Tt]he|[Tt]hese|of|far|\d+) groups\b", r"\1 slices", text)


def number(value: float | None, digits: int = 3) -> str:
    """At least `digits` significant digits, without an exponent where a reader expects none."""
    if value is None or not math.isfinite(value):
        return BLANK
    size = abs(value)
    if size == 0:
        return "0"
    if not 1e-5 <= size < 1e15:
        return f"{value:.{digits}g}"
    for unit, word in ((1e12, "trillion"), (1e9, "billion"), (1e6, "million")):
        if size >= unit and (digits <= 4 or value % (unit / 100) == 0):
            return f"{number(value / unit, digits)} {word}"
    decimals = max(digits - 1 - math.floor(math.log10(size)), 0)
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def score(value: float | None) -> str:
    """A score of magnitude about 1, to two decimals."""
    return BLANK if value is None or not math.isfinite(value) else f"{value:z.2f}"


def clip(text: str, length: int = 80) -> str:
    """Text on one line, truncated to `length` characters."""
    text = " ".join(text[: 4 * length].split())
    return text if len(text) <= length else text[: length - 1] + "…"


def numbered_names(names: Sequence[str]) -> list[str]:
    """Each cluster's number and name, as a chart labels it."""
    return [f"{cluster} · {clip(name)}" for cluster, name in enumerate(names)]


def capitalised(text: str) -> str:
    """With a capital first letter, and the others as they are."""
    return text[:1].upper() + text[1:]


def cell_text(cell: object, length: int = 40) -> str:
    """A typed cell as short text."""
    if cell is None:
        return BLANK
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return number(cell, 4) if isinstance(cell, float) else clip(str(cell), length)


def percent(share: float | None) -> str:
    """A share in whole percent, with "<1%" and ">99%" in place of a false 0% or 100%."""
    if share is None or not math.isfinite(share):
        return BLANK
    if 1e-9 < share < 0.005:
        return "<1%"
    if 0.995 <= share < 1 - 1e-9:
        return ">99%"
    return f"{share:.0%}"


def printable(text: str) -> str:
    """Text on one line, with control characters replaced so that a terminal shows it safely."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def listing(words: Sequence[str], limit: int = 4) -> str:
    """Words as "a, b and c" or, past the limit, as "a, b and 5 more"."""
    if len(words) > limit:
        words = [*words[: limit - 1], f"{len(words) - limit + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))
