"""Bytes to text."""

import codecs

from covey.errors import CoveyError
from covey.table.wording import quoted

# Each further single-byte code page makes chardet misread more short Windows-1252 files.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp932", "gb18030"),
)
_EXCERPT = 200_000


def as_utf8(data: bytes, encoding: str | None) -> tuple[bytes, list[str]]:
    """The text of a file in UTF-8, which Polars reads, and a note if it was in something else."""
    name = encoding or _detect(data)
    try:
        if name != "ascii" or encoding:
            data = data.decode(name).encode().removeprefix(codecs.BOM_UTF8)
    except LookupError:
        raise CoveyError(
            f"--encoding {quoted(name)} is unknown. Try utf-8, utf-16 or cp1252."
        ) from None
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise CoveyError(
            f"Line {line} is not valid {name}. Name the file's encoding with --encoding, "
            "or save it as UTF-8."
        ) from None
    if encoding or name in ("ascii", "utf-8", "utf-8-sig"):
        return data, []
    return data, [f"The text was read as {name}. If letters look wrong, pass --encoding."]


def _detect(data: bytes) -> str:
    import chardet

    # Plain ASCII says nothing about an encoding, and a long file may have much of it first.
    starts = range(0, len(data), _EXCERPT)
    start = next((at for at in starts if not data[at : at + _EXCERPT].isascii()), 0)
    excerpt = data[start : start + 2 * _EXCERPT]
    name = chardet.detect(
        excerpt, max_bytes=_EXCERPT + 4, include_encodings=ENCODINGS, compat_names=False
    )["encoding"]
    if name is None:
        raise CoveyError(
            "It is neither text nor a kind of table that Covey reads. Save it as CSV, Excel or "
            "Parquet or, if it is text, pass --encoding."
        )
    return name
