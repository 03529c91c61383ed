"""Pair the names of places that are short and long forms of each other.

Similar spellings never count, since Iran is no misprint for Iraq.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection
from typing import NamedTuple

from covey.table.region_names import folded

_MOST_PAIRS = 100_000
_MOST_WORDS = 12
_FILLERS = {"of", "the", "and"}
_QUALIFIER = re.compile(r"[,(].*")


class _Word(NamedTuple):
    text: str
    is_cut: bool
    """Whether it ends in a full stop, as "Rep." does."""


class _Name(NamedTuple):
    words: list[_Word]
    initials: str
    acronyms: set[str]
    cores: set[str]
    """What is left without a qualifier: "Egypt, Arab Rep.", "Republic of Serbia"."""

    @classmethod
    def of(cls, name: str) -> "_Name":
        words = _words(name)[:_MOST_WORDS]
        plain = name.replace(".", "")
        # Among other words, two capitals are often a state, and in "NEW YORK" none is an acronym.
        acronyms = re.findall(r"^[A-Z]{2,5}$" if name.isupper() else r"\b[A-Z]{3,5}\b", plain)
        head, _, tail = name.partition(" of ")
        cores = [_QUALIFIER.sub("", name), tail, head if " " in head else ""]
        initials = "".join(word.text[0] for word in words)
        return cls(words, initials, {*map(str.lower, acronyms)}, {_text(_words(c)) for c in cores})


def _words(name: str) -> list[_Word]:
    parts = re.findall(r"[^\s,.()/-]+\.?", name)
    words = (_Word(folded(part), part.endswith(".") or part == "St") for part in parts)
    return [word for word in words if word.text and word.text not in _FILLERS]


def _text(words: list[_Word]) -> str:
    return " ".join(word.text for word in words)


def _stands_for(short: _Word, long: _Word) -> bool:
    """Whether a word is the other or, with a full stop, its first letter and some of the rest."""
    letters = iter(long.text)
    is_cut = short.is_cut and short.text[0] == long.text[0]
    return short.text == long.text or (is_cut and all(each in letters for each in short.text))


def _same_words(one: _Name, other: _Name) -> bool:
    """Whether the words agree in any order, as in "Dem. Rep. Congo" and "Congo, Dem. Republic"."""
    return sorted(one.initials) == sorted(other.initials) and all(
        any(_stands_for(own, word) or _stands_for(word, own) for word in b.words)
        for a, b in ((one, other), (other, one))
        for own in a.words
    )


def _initials(one: _Name, other: _Name) -> bool:
    """Whether one holds the other's initials, as "FCT Abuja" does "Federal Capital Territory"."""
    return one.initials in other.acronyms or other.initials in one.acronyms


def _qualified(one: _Name, other: _Name) -> bool:
    """Whether one is the other with a qualifier. "South Sudan" is not "Sudan" with one."""
    return _text(one.words) in other.cores or _text(other.words) in one.cores


_RULES: tuple[Callable[[_Name, _Name], bool], ...] = (_same_words, _initials, _qualified)


def pair_short_forms(ours: Collection[str], theirs: Collection[str]) -> dict[str, str]:
    """The pairs in which one name is a form of the other, and neither has a second candidate."""
    if len(ours) * len(theirs) > _MOST_PAIRS:
        return {}
    left = {text: name for text in ours if (name := _Name.of(text)).words}
    free = {text: name for text in theirs if (name := _Name.of(text)).words}
    found = {}
    for rule in _RULES:
        pairs = [(a, b) for a in left for b in free if rule(left[a], free[b])]
        firsts, seconds = Counter(a for a, _ in pairs), Counter(b for _, b in pairs)
        for a, b in pairs:
            if firsts[a] == seconds[b] == 1:
                found[a] = b
            left.pop(a, None)
            free.pop(b, None)
    return found
