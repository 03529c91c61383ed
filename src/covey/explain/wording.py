"""Numbers, lists and column names as a reader would write them."""

import math
import re
from collections import Counter
from collections.abc import Sequence

from covey.search.finding import Verdict

LABEL_LENGTH = 26
BLANK = "–"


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
        if size >= unit:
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
    words = {column: _words(column) for column in columns}
    uses = Counter(word for spelled in words.values() for word in set(spelled))
    options = {
        column: [
            _opening(_words(re.sub(r"\s[(\[][^)\]]*[)\]]", " ", column))),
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


def _words(column: str) -> list[str]:
    """Commas go, because they part the traits in a name."""
    if column.isupper() and len(column) > 6:
        column = column.lower()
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
