"""Alphanumeric weights of texts that lie end to end in one buffer."""

import numpy as np

from covey.arrays import Ints
from covey.kernels.compile import kernel


@kernel
def weigh_texts(codes: Ints, lengths: Ints, weights: Ints) -> None:
    """For each text, the sum of each code times its position from the end, which counts from 1."""
    start = 0
    for text in range(lengths.shape[0]):
        length, weight = lengths[text], np.int64(0)
        for i in range(length):
            weight += np.int64(codes[np.uintp(start + i)]) * np.int64(np.uint32(length - i))
        weights[text] = weight
        start += length
