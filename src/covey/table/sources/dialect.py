"""How a text file sets its cells apart."""

import re
from dataclasses import dataclass
from functools import lru_cache

from covey.errors import CoveyError
from covey.table.wording import quoted

_USUAL = ",;\t|"
_NONE = "\x1f"
"""A delimiter that no text holds, for a file of one column."""


@dataclass(frozen=True)
class Dialect:
    """The characters that have a meaning in a delimited file."""

    delimiter: str
    quote: str = '"'
    escape: str | None = None


def find_dialect(head: str, given: str | None) -> Dialect:
    """The dialect that the user or the file states, or else the one that its start shows."""
    if given is not None:
        delimiter = {"tab": "\t", "\\t": "\t", "space": " "}.get(given, given)
        if len(delimiter) != 1 or delimiter in '"\r\n':
            raise CoveyError(f'--delimiter {quoted(given)} must be one character, or "tab".')
        return Dialect(delimiter)
    if stated := re.match(r'"?sep=([^"\r\n])"?[\r\n]', head):
        return Dialect(stated[1])
    return _sniff(head)


@lru_cache(maxsize=1)  # Every piece of a streamed text comes with the same head.
def _sniff(head: str) -> Dialect:
    lines = [line for line in re.split(r"\r\n?|\n", head.replace("\0", "")) if line.strip()]
    lines = [line for line in lines if not line.startswith(("# ", "##", "```"))] or lines
    candidates = _candidates(lines)
    if not candidates:
        return Dialect(_NONE)
    # The sniffer's time grows with its sample. Lines of prose above the table are no part of it.
    most = max(1, max(map(lines[len(lines) // 2].count, candidates)))
    first = next(
        (i for i, line in enumerate(lines) if 2 * max(map(line.count, candidates)) >= most), 0
    )
    count = min(50, max(10, 4_000 * len(lines) // len(head)))
    sample = "\n".join(lines[first : first + count])[:60_000]
    if len(candidates) == 1 and candidates[0] in lines[first] and not re.search(r"['\\]", sample):
        return Dialect(candidates[0])  # There is nothing to choose, and the sniffer loads slowly.

    from clevercsv import Detector

    # Its search for links takes time by the square of a word's length.
    found = Detector().detect(re.sub(r"([\w.-]{80})[\w.-]+", r"\1", sample), candidates)
    if found is None and len(candidates) > 1:
        raise CoveyError("It is not clear what separates its cells. Name it with --delimiter.")
    if found is None:
        return Dialect(candidates[0])
    quote = "'" if found.quotechar == "'" and '"' not in head else '"'
    escape = "\\" if found.escapechar == "\\" and f"\\{quote}" in sample else None
    return Dialect(found.delimiter or _NONE, quote, escape)


def _candidates(lines: list[str]) -> list[str]:
    """The delimiters to choose among. Unrestricted, the sniffer splits times and names."""
    if not lines or (
        "," not in lines[0] and all(re.fullmatch(r"-?\d+(,\d+)?", line) for line in lines[1:])
    ):
        lines = lines[:1]  # One column, with decimal commas.
    usual = [
        mark
        for mark in _USUAL
        if sum(mark in line for line in lines) > max(1, len(lines) / 4)
        or any(mark in line for line in lines[:1])
        or all(mark in line for line in lines[-3:] or [""])
    ]
    counts = [len(line.split()) for line in lines[:50]]
    has_numbers = any(re.search(r'[\d"] +["\d.-]', line) for line in lines[1:50])
    is_aligned = has_numbers and min(counts) >= max(2, counts[-1] - 1)
    return usual or [" "] * is_aligned
