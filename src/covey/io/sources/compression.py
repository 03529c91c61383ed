"""Compressed files, unpacked no further than the limit."""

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
    """What unpacks a file that starts with these bytes. None, if it is not compressed."""
    return next((opener for magic, opener in _OPENERS.items() if re.match(magic, start)), None)


def unpacking(opener: Any, file: Any, size: int) -> io.BufferedReader:
    """The contents of a file of `size` bytes. Of a pipe, give 0: what has come counts."""
    packed = _Metered(file, lambda count: None)

    def check(count: int) -> None:
        limits.check_unpacked(count, max(size, packed.count))

    return io.BufferedReader(_Metered(opener(packed), check), 1 << 20)


class _Metered(io.RawIOBase):
    """A stream that says after each read how many bytes it has given."""

    def __init__(self, stream: Any, tell: Callable[[int], None]) -> None:
        self._stream, self._tell, self.count = stream, tell, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._stream.readinto(buffer)
        self.count += size
        self._tell(self.count)
        return size
