"""The alphanumeric weight of a text: each character's code times its position from the end."""

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from covey.arrays import Ints
from covey.errors import CoveyError
from covey.kernels.text import weigh_texts

_CHUNK = 2048  # Texts that are joined at a time, so that their buffer stays in the cache.
_SAFE_LENGTH = 4_000_000  # So many of the highest code point weigh just under 2**63.


def alphanumeric_weight(strings: Any) -> Any:
    """The weight of each string, or of one: "AB" weighs 65 * 2 + 66 * 1 = 196.

    Codes are Unicode code points. Weights are exact: 64-bit integers or, if one is too large for
    that, Python's own.
    """
    if isinstance(strings, str):
        return int(_weigh([strings])[0])
    if not (isinstance(strings, list | tuple) or hasattr(strings, "__array__")):
        strings = list(strings)
    chunks = (strings[start : start + _CHUNK] for start in range(0, len(strings), _CHUNK))
    return np.concatenate([np.empty(0, np.int64), *map(_weigh, chunks)])


def add_weights(columns: Iterable[Ints]) -> Ints:
    """Each row's weight over several columns, without overflow."""
    total, *others = columns
    for weights in others:
        if int(total.max(initial=0)) + int(weights.max(initial=0)) >= 2**63:
            total = total.astype(object)
        total = total + weights
    return total


def _weigh(texts: Any) -> Ints:
    if not isinstance(texts, list | tuple):
        texts = np.asarray(texts).tolist()
    try:
        joined = "".join(texts)
    except TypeError as error:
        stray = next(text for text in texts if not isinstance(text, str))
        raise CoveyError(
            f"Only strings have a weight, and {stray!r:.40} is none. Convert or remove it."
        ) from error
    if joined.isascii():
        codes = np.frombuffer(joined.encode("ascii"), np.uint8)
    else:
        codes = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
    lengths = np.fromiter(map(len, texts), np.int64, len(texts))
    weights = np.empty(len(texts), np.int64)
    weigh_texts(codes, lengths, weights)
    for row in np.flatnonzero(lengths > _SAFE_LENGTH):
        exact = sum(itertools.accumulate(map(ord, texts[row])))
        weights = weights.astype(object) if exact >= 2**63 else weights
        weights[row] = exact
    return weights
