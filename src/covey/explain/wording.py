"""Numbers, lists and column names as a reader would write them."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from covey.search.finding import Verdict

LABEL_LENGTH = 26
BLANK = "–"
_ASIDE = re.compile(r"\s[(\[][^()\[\]]*[)\]]|\([^()\s]*\s[^()]*\)")
"""A unit or a remark in brackets; not the brackets of log(x) or a[0]."""


def group_word(verdict: Verdict) -> str:
    """What the parts are called. Cuts through one cloud are not groups."""
    return "slice" if verdict == "continuum" else "group"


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
    text = f"{value:,.{decimals}f}" if size >= 10_000 else f"{value:.{decimals}f}"
    return text.rstrip("0").rstrip(".") if decimals else text


def score(value: float | None) -> str:
    """A score on a scale of about 1."""
    return BLANK if value is None or not math.isfinite(value) else f"{value:z.2f}"


def clip(text: str, length: int = 80) -> str:
    """Text on one line, cut short if it would swamp its place."""
    text = " ".join(text[: 4 * length].split())
    return text if len(text) <= length else text[: length - 1] + "…"


def cell_text(cell: object, length: int = 40) -> str:
    """One typed cell."""
    if cell is None:
        return BLANK
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return number(cell, 4) if isinstance(cell, float) else clip(str(cell), length)


def percent(share: float | None) -> str:
    """A share in whole percent. Some is never shown as none, nor most as all."""
    if share is None or not math.isfinite(share):
        return BLANK
    if 1e-9 < share < 0.005:
        return "<1%"
    if 0.995 <= share < 1 - 1e-9:
        return ">99%"
    return f"{share:.0%}"


def counted(count: int, noun: str) -> str:
    """A count with its noun, such as "1 row" or "2,240 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def listing(words: Sequence[str], limit: int = 4) -> str:
    """Words as "a, b and c" or, past the limit, as "a, b and 5 more"."""
    if len(words) > limit:
        words = [*words[: limit - 1], f"{len(words) - limit + 1:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def short_labels(columns: Sequence[str]) -> dict[str, str]:
    """For each column, the shortest wording of its name that no other column shares."""
    # Where every header starts with a capital, that is a habit and marks no proper noun.
    habit = all(column.isascii() and not column[:1].islower() for column in columns)
    spelled = {column: _uncapitalised(column) if habit else column for column in columns}
    words = {column: _words(text) for column, text in spelled.items()}
    uses = Counter(word for each in words.values() for word in set(each))
    options = {
        column: [
            _opening(_words(_ASIDE.sub(" ", spelled[column]))),
            _rarest(words[column], uses),
            " ".join(words[column]),
        ]
        for column in columns
    }
    taken = Counter(label.casefold() for labels in options.values() for label in set(labels))
    return {
        column: next((label for label in labels if label and taken[label.casefold()] == 1), column)
        for column, labels in options.items()
    }


def _uncapitalised(column: str) -> str:
    """Lower "Annual Income" and "CASH_ADVANCE", but not "GDP" or "MntWines"."""
    if column.isupper() and len(column) > 6:
        return column.lower()
    return re.sub(r"(?<![A-Za-z])[A-Z][a-z]+(?![A-Za-z])", lambda word: word[0].lower(), column)


def _words(column: str) -> list[str]:
    """Commas go, because they part the traits in a name."""
    return [word for word in re.split(r"[\s_,;]+", column) if word.strip("-")]


def _opening(words: list[str]) -> str:
    """As many of the first words as fit."""
    if len(" ".join(words)) <= LABEL_LENGTH + 4:
        return " ".join(words)
    count = len(words)
    while count > 1 and (len(" ".join(words[:count])) > LABEL_LENGTH or len(words[count - 1]) < 4):
        count -= 1
    return " ".join(words[:count])[: 2 * LABEL_LENGTH] + "…"


def _rarest(words: list[str], uses: Counter[str]) -> str:
    """The first word and the stretch that starts where this name parts from the others."""
    if len(" ".join(words)) <= LABEL_LENGTH + 4:
        return " ".join(words)
    start = min(range(len(words)), key=lambda at: uses[words[at]])
    if start <= 1:
        return _opening(words)
    return f"{words[0]} … {_opening(words[start:])}"
