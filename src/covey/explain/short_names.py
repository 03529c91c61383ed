"""Shorten column names for use in cluster names and charts, keeping them distinct."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, pairwise

LONGEST = 36
"""The longest label that is kept whole."""
CUT_LENGTH = 28

_ASIDE = re.compile(
    r"\s[(\[][^()\[\]]*[)\]]|\([^()\s]*\s[^()]*\)"  # In brackets, but not log(x) or a[0].
    r"|[\s_](?:[mck]m|[mk]?g|ml|kcal|pct|usd|eur)$"  # A unit.
    r"|\s(?:\w{2}\s)?\d{1,2}[./]\d{1,2}[./]\d{4}"  # A date, with its preposition.
)
_QUESTION = re.compile(
    r"(?i)[?？¿]|^\W*(?:q?\d+\w?\W+)?"
    r"(?:please|how|which|what|to what|on a scale|thinking|bitte|veuillez|por favor)\b"
)
_NEGATION = re.compile(
    r"(?i)not|never|cannot|\w+n['’]t|nicht|nie|kein\w*|pas|jamais|nunca|não|non?"
)
_FILLER = re.compile(
    r"(?i)an?|the|of|to|in|on|at|for|with|by|and|or|that|is|it|are|was|were|be|been|do|does|did"
    r"|have|has|had|your?|would|what|which|following|please"
)
_ITEM = re.compile(r"(?:[?？:：]|\s[-–]\s|\s(?=\[))\s*\[?([^?？:：\[\]]+?)\]?$")
"""The item at the end of a grid's question, as in "How was it? [The food]"."""
_SHARED_WORD = -3
"""What a word that other questions have too counts for; a rare one counts by its letters."""


def short_labels(columns: Sequence[str], *, keep_case: bool = False) -> dict[str, str]:
    """For each column, the shortest wording of its name that no other column shares."""
    spelled = dict(zip(columns, columns if keep_case else _uncapitalised(columns), strict=True))
    bare = {column: _words(_ASIDE.sub(" ", text)) for column, text in spelled.items()}
    whole = {column: _words(text) for column, text in spelled.items()}
    uses, all_uses = _word_uses(bare.values()), _word_uses(whole.values())
    stems = _shared_starts([" ".join(words) for words in whole.values()])
    options = {}
    for column, words in whole.items():
        text, is_question = " ".join(words), len(column) > LONGEST and _QUESTION.search(column)
        item = _ITEM.search(spelled[column]) if is_question else None
        shorten = _key_phrase if is_question else _shortened
        options[column] = [
            _key_phrase(_words(item[1]), all_uses)
            if item and stems[text] >= item.start() - 2
            else "",
            shorten(bare[column], uses),
            shorten(words, all_uses),
            _key_phrase(words, all_uses),
            _from_difference(text, stems[text]),
            text,
        ]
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
    """Lower a database's "CASH_ADVANCE" and "BALANCE", but not "GDP".

    Other names keep their capitals, since nothing tells "Income" from "India".
    """
    is_habit = any(column.isupper() and "_" in column for column in columns)
    if not is_habit or not all(column.isascii() and not column[:1].islower() for column in columns):
        return list(columns)
    return [name.lower() if name.isupper() and len(name) > 5 else name for name in columns]


def _words(text: str) -> list[str]:
    """The words of a name, without commas, which separate the traits of a cluster's name."""
    return [word for word in re.split(r"[\s_,;]+", text) if word.strip("-.")]


def _word_uses(names: Iterable[list[str]]) -> Counter[str]:
    """In how many names each word occurs."""
    return Counter(word for words in names for word in set(map(_unpunctuated, words)))


def _unpunctuated(word: str) -> str:
    return word.strip('?？¿:.[]()"')


def _shared_starts(texts: list[str]) -> dict[str, int]:
    """For each text, the most characters at its start that it shares with another."""
    ordered, lengths = sorted(texts), dict.fromkeys(texts, 0)
    for pair in pairwise(ordered):
        shared = next(
            (at for at, (a, b) in enumerate(zip(*pair, strict=False)) if a != b), len(pair[0])
        )
        for text in pair:
            lengths[text] = max(lengths[text], shared)
    return lengths


def _from_difference(text: str, shared: int) -> str:
    """A long name from just before where it parts from the others, for scripts without spaces."""
    if len(text) <= LONGEST:
        return text
    start = max(shared - 4, 0)
    return (
        "…" * (start > 0)
        + text[start : start + CUT_LENGTH]
        + "…" * (len(text) > start + CUT_LENGTH)
    )


def _key_phrase(words: list[str], uses: Counter[str]) -> str:
    """The run of words in a long question that most tells it from the others.

    A negation before the run is kept, and an ellipsis marks rare words that are lost after it.
    """
    if len(" ".join(words)) <= LONGEST:
        return " ".join(words)
    bare = [text for text in map(_unpunctuated, words) if text] or words
    rarest = min(uses[text] for text in bare)
    worth = [
        0
        if _FILLER.fullmatch(text)
        else min(len(text), 9)
        if uses[text] == rarest
        else _SHARED_WORD
        for text in bare
    ]
    runs = [
        (start, start + count)
        for start in range(len(bare))
        for count in range(1, _fitting(bare[start : start + LONGEST]) + 1)
    ]
    start, stop = max(runs, key=lambda run: (sum(worth[slice(*run)]), worth[run[0]] > 0))
    if start + _fitting(bare[start:]) == len(bare) and uses[bare[-1]] == rarest:
        stop = len(bare)
    negations = [text for text in bare[:start] if _NEGATION.fullmatch(text)]
    phrase = " ".join(bare[start:stop])[:LONGEST] + "…" * any(each > 0 for each in worth[stop:])
    return f"{negations[-1]} … {phrase}" if negations else phrase


def _fitting(words: list[str]) -> int:
    """How many of the first words fit in a label; at least one."""
    ends = accumulate(len(word) + 1 for word in words)
    return max(sum(end <= LONGEST + 1 for end in ends), 1)


def _shortened(words: list[str], uses: Counter[str]) -> str:
    """A long name cut to its first word and the words that differ from other names."""
    if len(" ".join(words)) <= LONGEST:
        return " ".join(words)
    start = min(range(len(words)), key=lambda at: uses[_unpunctuated(words[at])])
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
