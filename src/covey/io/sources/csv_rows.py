"""The lenient CSV grammar, for text that Polars cannot split and for cutting text into chunks.

A cell is quoted, as in RFC 4180, only if one quote opens it and another closes it, with nothing but
spaces outside them. Any other quote is an ordinary character, so it spoils no other cell.
"""

import io
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from covey.io import limits

# Markers for use while splitting. They are lone surrogates, which no decoded text holds.
_CELL_END, _ROW_END, _JOINT = "\ud800\ud801\ud802"
_ESCAPED = "\ud803\ud804\ud805\ud806"


@dataclass(frozen=True)
class Dialect:
    """The characters that have a meaning in a delimited file."""

    delimiter: str
    quote: str = '"'
    escape: str | None = None


def split_rows(text: str, dialect: Dialect) -> Iterator[list[str]]:
    """The cells of each row of a text. An empty line has none."""
    lines = io.StringIO(text, newline="").readlines()
    if dialect.delimiter == " ":
        lines = [line.strip() + "\n" for line in lines]
    usual = Counter(line.count(dialect.delimiter) for line in lines[:200]).most_common(1)
    at, longest = 0, limits.MAX_CELL_CHARACTERS
    for record in _records("".join(lines), dialect):
        if at == len(lines):
            return
        row = record.split(_CELL_END) if record or lines[at].strip("\r\n") else []
        is_long = len(record) > longest and max(map(len, row)) > longest
        count = 1
        if "\n" in record or "\r" in record:
            count += len(re.findall(r"\r\n?|\n", record))
            own = lines[at : at + count]
            are_rows = all(line.count(dialect.delimiter) == usual[0][0] for line in own)
            # Two stray quotes can look like one cell that spans many rows.
            if len(own) > 1 and (is_long or (are_rows and len(row) != usual[0][0] + 1)):
                yield from (cells for line in own for cells in split_rows(line, dialect))
                at += len(own)
                continue
        if is_long:
            raise limits.long_cell()
        yield row
        at = min(at + count, len(lines))


def ends_in_quotes(text: str, dialect: Dialect, is_open: bool) -> bool:
    """Whether a quoted cell is still open after some whole lines, if one `is_open` before them."""
    quote = dialect.quote
    if quote not in text:
        return is_open
    text, cell = _mask_escapes(text, dialect), _quoted_cell(dialect, r"|(\Z)")
    if is_open and cell.match(quote + text):
        text = quote + text
    # No cell is open after a single quote that follows an ordinary character, so skip to the last.
    ordinary = rf"[^{re.escape(dialect.delimiter)}\r\n {quote}]"
    closed = re.match(rf"(?s).*{ordinary}{quote}(?!{quote})", text)
    return any(found[2] is not None for found in cell.finditer(text, closed.end() if closed else 0))


def _quoted_cell(dialect: Dialect, other_end: str = "") -> re.Pattern[str]:
    """The pattern of a quoted cell. Its first group is what stands between the quotes."""
    quote, inside = dialect.quote, rf"[^{re.escape(dialect.delimiter)}\r\n]"
    opening, closing = f"{quote}(?<!{inside}{quote})", quote
    if dialect.delimiter != " ":
        opening, closing = f"(?:{opening}| (?<!{inside} ) *+{quote})", f"{quote} *+"
    content = f"[^{quote}]*+(?:{quote}{quote}[^{quote}]*+)*+"
    return re.compile(f"{opening}({content})(?:{closing}(?!{inside}){other_end})")


def _records(text: str, dialect: Dialect) -> list[str]:
    """Each row as one string, without its quoting and with `_CELL_END` between its cells."""
    quote, delimiter = dialect.quote, dialect.delimiter
    parts = _quoted_cell(dialect).split(_mask_escapes(text, dialect))
    # All parts of one kind are joined, so that each replacement is a single call.
    outside = _JOINT.join(parts[::2])
    if delimiter == " ":
        outside = re.sub("  +", " ", outside)
    for line_end in ("\r\n", "\r", "\n"):
        outside = outside.replace(line_end, _ROW_END)
    parts[::2] = outside.replace(delimiter, _CELL_END).split(_JOINT)
    parts[1::2] = [content.replace(2 * quote, quote) for content in parts[1::2]]
    text = "".join(parts)
    for marker, character in zip(_ESCAPED, f"{quote}{delimiter}\r\n", strict=True):
        text = text.replace(marker, character)
    return text.split(_ROW_END)


def _mask_escapes(text: str, dialect: Dialect) -> str:
    """Drop the escape characters, and put a marker for each special character that they escape."""
    if not dialect.escape:
        return text
    markers = str.maketrans(f"{dialect.quote}{dialect.delimiter}\r\n", _ESCAPED)
    escaped = rf"(?s){re.escape(dialect.escape)}(\r\n|.)"
    return re.sub(escaped, lambda found: found[1].translate(markers), text)
