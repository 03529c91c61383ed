"""Shorten column names for use in cluster names and charts, keeping them distinct."""

import re
from collections import Counter
from collections.abc import Sequence

LONGEST = 36
"""The longest label that is kept whole."""
CUT_LENGTH = 28

_ASIDE = re.compile(
    r"\s[(\[][^()\[\]]*[)\]]|\([^()\s]*\s[^()]*\)"  # In brackets, but not log(x) or a[0].
    r"|[\s_](?:[mck]m|[mk]?g|ml|kcal|pct|usd|eur)$"  # A unit.
    r"|\s(?:\w{2}\s)?\d{1,2}[./]\d{1,2}[./]\d{4}"  # A date, with its preposition.
)


def short_labels(columns: Sequence[str]) -> dict[str, str]:
    """For each column, the shortest wording of its name that no other column shares."""
    spelled = dict(zip(columns, _uncapitalised(columns), strict=True))
    bare = {column: _words(_ASIDE.sub(" ", text)) for column, text in spelled.items()}
    uses = Counter(word for words in bare.values() for word in set(words))
    options = {
        column: [_shortened(bare[column], uses), " ".join(bare[column]), " ".join(_words(text))]
        for column, text in spelled.items()
    }
    taken = Counter(label.casefold() for labels in options.values() for label in set(labels))
    return {
        column: next((label for label in labels if label and taken[label.casefold()] == 1), column)
        for column, labels in options.items()
    }


def shorten_long(columns: Sequence[str], among: Sequence[str]) -> list[str]:
    """The names of `columns`, with long ones shortened so as to stay distinct in `among`."""
    labels = short_labels(among) if any(len(name) > LONGEST for name in columns) else {}
    return [name if len(name) <= LONGEST else labels[name] for name in columns]


def _uncapitalised(columns: Sequence[str]) -> list[str]:
    """Lower "Annual Income" and "CASH_ADVANCE", but not "GDP" or "MntWines".

    Only where every name has a capital, which shows a habit and not a proper noun.
    """
    if not all(column.isascii() and not column[:1].islower() for column in columns):
        return list(columns)
    return [
        column.lower()
        if column.isupper() and len(column) > 5
        else re.sub(r"(?<![A-Za-z])[A-Z][a-z]+(?![A-Za-z])", lambda word: word[0].lower(), column)
        for column in columns
    ]


def _words(text: str) -> list[str]:
    """The words of a name, without commas, which separate the traits of a cluster's name."""
    return [word for word in re.split(r"[\s_,;]+", text) if word.strip("-.")]


def _shortened(words: list[str], uses: Counter[str]) -> str:
    """A long name cut to its first word and the words that differ from other names."""
    if len(" ".join(words)) <= LONGEST:
        return " ".join(words)
    start = min(range(len(words)), key=lambda at: uses[words[at]])
    while start > 1 and len(" ".join([words[0], *words[start - 1 :]])) <= LONGEST:
        start -= 1
    if start <= 1:
        return _first_words(words)
    return f"{words[0].rstrip(':')} … {_first_words(words[start:])}"


def _first_words(words: list[str]) -> str:
    """As many of the first words as fit, not ending on a short word."""
    if len(" ".join(words)) <= LONGEST:
        return " ".join(words)
    count = len(words)
    while count > 1 and (len(" ".join(words[:count])) > CUT_LENGTH or len(words[count - 1]) < 4):
        count -= 1
    return " ".join(words[:count])[:LONGEST].rstrip(":") + "…"
