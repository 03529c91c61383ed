"""Name groups of texts by their telling words."""

from typing import NamedTuple

import numpy as np

from covey.arrays import Bools, Ints

_WORDS_IN_A_NAME = 3
_WORDS_PER_GROUP = 4
_MOST_WORDS = 80
_LEAST_LIFT = 1.3
# A later word of a name must tell at least this part of what its first does.
_WORTH_NAMING = 0.03


class Topics(NamedTuple):
    """What each group's texts are about."""

    names: list[str]
    """Empty for a group that no word sets apart."""
    present: dict[str, Bools]
    """The telling words of all groups, each with the texts that have it."""
    words: list[list[str]]
    """Each group's own telling words."""
    matches: Ints
    """How many of its own group's telling words each text has."""
    wordless: int
    """How many texts have no word at all."""


def find_topics(texts: Ints, codes: Ints, words: list[str], labels: Ints) -> Topics:
    """A word tells as far as it is both common in a group and rarer elsewhere.

    Text `texts[i]` has word `codes[i]`.
    """
    sizes, k = np.bincount(labels).clip(1), int(labels.max()) + 1
    cells = labels[texts].astype(np.intp) * len(words) + codes
    counts = np.bincount(cells, minlength=k * len(words)).reshape(k, len(words))
    shares = counts / sizes[:, None]
    lift = (shares / (counts.sum(axis=0).clip(1) / len(labels))).clip(1.0)
    scores = shares * np.log(lift) * (lift >= min(_LEAST_LIFT, 1 + 0.5 / k))
    telling, shown = [], list[int]()
    for own in scores:
        best = np.argsort(-own, kind="stable")[:_WORDS_PER_GROUP].tolist()
        best = [code for code in best if own[code] > _WORTH_NAMING * own[best[0]]]
        telling.append(best)
        shown += best[: max(_MOST_WORDS // k, 1)]
    present = {words[code]: np.zeros(len(labels), bool) for code in shown}
    for code in set(shown):
        present[words[code]][texts[codes == code]] = True
    is_own = np.zeros(counts.shape, bool)
    for group, best in enumerate(telling):
        is_own[group, best] = True
    matches = np.bincount(texts[is_own.ravel()[cells]], minlength=len(labels))
    own_words = [[words[code] for code in best] for best in telling]
    names = [", ".join(each[:_WORDS_IN_A_NAME]) for each in own_words]
    return Topics(names, present, own_words, matches, len(labels) - len(np.unique(texts)))
