"""Decompress gzip, bzip2 and xz streams, up to the size limit."""

import bz2
import gzip
import io
import lzma
import re
from collections.abc import Callable
from typing import Any

from covey.io import limits

_OPENERS = {rb"\x1f\x8b": gzip.open, rb"BZh\d1AY": bz2.open, rb"\xfd7zXZ": lzma.open}


def opener_of(start: bytes) -> Any:
    """The `open` function for these magic bytes, or None if they show no compression."""
    return next((opener for magic, opener in _OPENERS.items() if re.match(magic, start)), None)


def unpacking(opener: Any, file: Any, size: int) -> io.BufferedReader:
    """A decompressed stream that enforces the size limit.

    `size` is the compressed size. For a pipe give 0, and the bytes read so far are used.
    """
    compressed = _CountingStream(file, lambda count: None)

    def check(count: int) -> None:
        limits.check_unpacked(count, max(size, compressed.count))

    return io.BufferedReader(_CountingStream(opener(compressed), check), 1 << 20)


class _CountingStream(io.RawIOBase):
    """A stream that passes its running byte count to a callback after each read."""

    def __init__(self, stream: Any, callback: Callable[[int], None]) -> None:
        self._stream, self._callback, self.count = stream, callback, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._stream.readinto(buffer)
        self.count += size
        self._callback(self.count)
        return size
