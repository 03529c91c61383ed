"""Match a table's names or codes of regions to the properties of outlines."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

import polars as pl

from covey.table.hints import words_of

Properties = list[dict[str, str]]
"""Those of each outline of a layer."""
Key = tuple[str | None, ...]
"""A row's cells in the columns that name its region."""

_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "æ": "ae", "œ": "oe", "&": "and"}
)
_UNITS = "state|province|region|district|county|department|governorate|prefecture|oblast"
_UNIT = re.compile(rf"(?i)^(?:{_UNITS})(?: of)? | (?:{_UNITS})$")
_LEAST_SHARE = 0.3
"""How many must match, of the column's values or of the property's, whichever are fewer."""
_NUMBER_DISCOUNT = 0.25
"""What a match of numbers counts for. Any two numberings from 1 match."""


class Join(NamedTuple):
    """Columns, and the property that each matches. A second pair tells namesakes apart."""

    layer: int
    columns: list[str]
    properties: list[str]


@lru_cache(maxsize=2**16)
def folded(name: str) -> str:
    """A name without case, accents, spaces or punctuation, or a code without leading zeros."""
    if code := re.fullmatch(r"\s*0*(\d+)(?:\.0*)?\s*", name):
        return code[1]
    letters = unicodedata.normalize("NFKD", name.casefold()).translate(_PLAIN_LETTERS)
    return "".join(c for c in letters if c.isalnum() or not (c.isascii() or _is_sign(c)))


def _is_sign(character: str) -> bool:
    """Whether this is punctuation or an accent. The vowel marks of Indian scripts are neither."""
    return unicodedata.category(character)[0] != "M" or "\u0300" <= character <= "\u036f"


def _bare(name: str) -> str:
    """As `folded`, and without a word such as "State"."""
    return folded(_UNIT.sub("", name.strip()))


def find_join(frame: pl.DataFrame, layers: list[Properties]) -> Join | None:
    """The column of text and the property that share most values, if they share enough."""
    values = {c.name: set(map(_bare, c.drop_nulls().unique())) - {""} for c in frame}
    scored = [
        (score, _overlap(column, name), Join(layer, [column], [name]))
        for layer, outlines in enumerate(layers)
        for name, known in _values_of(outlines).items()
        for column, own in values.items()
        if (score := _score(own, known, _overlap(column, name)))
    ]
    if not scored:
        return None
    join = max(scored, key=lambda each: each[:2])[2]
    return _with_qualifier(join, frame, layers[join.layer], values)


def _values_of(outlines: Properties) -> dict[str, set[str]]:
    values = defaultdict(set)
    for properties in outlines:
        for name, value in properties.items():
            values[name].add(_bare(value))
    return values


def _overlap(column: str, name: str) -> int:
    """How many telling words the names of a column and a property share."""
    return len(set(words_of(column).split()) & set(words_of(name).split()) - {"id", "code", "no"})


def _score(own: set[str], known: set[str], shared_words: int) -> float:
    shared = own & known
    if len(shared) < max(_LEAST_SHARE * min(len(own), len(known)), min(len(own), 2), 1):
        return 0.0
    if not all(map(str.isdecimal, shared)):
        return len(shared)
    share = len(shared) / len(own)
    return len(shared) * share * _NUMBER_DISCOUNT if share > 0.5 or shared_words else 0.0


def _with_qualifier(
    join: Join, frame: pl.DataFrame, outlines: Properties, values: dict[str, set[str]]
) -> Join:
    """The join with a second pair, such as a county's state, if that tells namesakes apart."""
    known = _values_of(outlines)
    if len(known[join.properties[0]]) == len(outlines):
        return join

    def placed(join: Join) -> int:
        """How many rows match exactly one outline."""
        index = _index(outlines, join.properties, _bare)
        keys = frame[join.columns].drop_nulls().iter_rows()
        return sum(len(index.get(tuple(map(_bare, key)), ())) == 1 for key in keys)

    longer = (
        Join(join.layer, [*join.columns, column], [*join.properties, name])
        for name in known
        for column, own in values.items()
        if column not in join.columns and name not in join.properties
        if own and len(own & known[name]) > len(own) / 2
    )
    return max([join, *longer], key=placed)


def _index(
    outlines: Properties, names: list[str], fold: Callable[[str], str]
) -> dict[Key, list[int]]:
    index: dict[Key, list[int]] = defaultdict(list)
    for at, properties in enumerate(outlines):
        if all(key := tuple(fold(properties.get(name, "")) for name in names)):
            index[key].append(at)
    return index


def match_keys(keys: Iterable[Key], join: Join, outlines: Properties) -> dict[Key, list[int]]:
    """The outlines of each key that has any.

    What the join's property leaves over is sought, in words, among the remaining outlines' other
    properties, which often hold a long name or another spelling.
    """
    left = {key for key in keys if None not in key}
    found: dict[Key, list[int]] = {}
    others = dict.fromkeys(name for properties in outlines for name in properties)
    attempts: list[tuple[list[str], Callable[[str], str]]]
    attempts = [(join.properties, folded), (join.properties, _bare)]
    attempts += [([name, *join.properties[1:]], _bare) for name in others]
    for names, fold in attempts:
        if not left:
            break
        taken = {at for each in found.values() for at in each}
        index = _index(outlines, names, fold)
        for key in sorted(left):
            matches = index.get(tuple(fold(str(part)) for part in key), [])
            is_sure = len(matches) == 1 and not taken & {*matches} and not str(key[0]).isdecimal()
            if matches and (names == join.properties or is_sure):
                found[key] = matches
                left.remove(key)
    return found
