"""Recognise texts whose words were drawn independently, and so have no topics.

Texts that share a word lie near each other, so even these bunch as no single cloud would.
"""

import numpy as np
import polars as pl

from covey.arrays import Floats, Ints
from covey.preprocessing.words import FEWEST_TEXTS, distinct_texts, find_terms

_TESTED_TEXTS = 2000
_VOCABULARIES = (15, 60, 300)
# With fewer texts, or fewer pairs of common words in each, real topics could go unseen.
_FEWEST_TESTED, _FEWEST_PAIRS = 300, 4
_SHUFFLES, _MARGIN = 5, 1.2

RANDOM_WORDS = "The words occur together no more than they do when shuffled among the texts."


def are_random_words(column: pl.Series) -> bool:
    """Whether common words go together no more than by chance. False if there are too few."""
    texts = distinct_texts(column)[0]
    texts = texts.gather_every(len(texts) // _TESTED_TEXTS + 1)
    rows, codes, _ = find_terms(texts)
    counts = np.bincount(codes)
    ranks = np.argsort(np.argsort(-counts, kind="stable"))[codes]
    common = (counts[codes] >= FEWEST_TEXTS) & (ranks < max(_VOCABULARIES))
    rows, ranks, lengths = rows[common], ranks[common], np.bincount(rows[common])
    if len(texts) < _FEWEST_TESTED or lengths @ (lengths - 1) / 2 < _FEWEST_PAIRS * len(texts):
        return False
    rng = np.random.default_rng(0)
    by_chance = [_association(rows, rng.permutation(ranks)) for _ in range(_SHUFFLES)]
    return bool((_association(rows, ranks) <= _MARGIN * np.max(by_chance, axis=0)).all())


def _association(rows: Ints, ranks: Ints) -> Floats:
    """For each vocabulary of commonest words, the spectral norm of their pairs' residuals."""
    from scipy.sparse import csr_array

    present = csr_array((np.ones(len(rows)), (rows, ranks)))
    together = (present.T @ present).toarray() - np.diag(np.bincount(ranks))
    expected = np.outer(together.sum(axis=0), together.sum(axis=0)) / together.sum()
    residuals = (together - expected) / np.sqrt(expected + 1)
    np.fill_diagonal(residuals, 0)
    return np.array([np.abs(np.linalg.eigvalsh(residuals[:n, :n])).max() for n in _VOCABULARIES])
