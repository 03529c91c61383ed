"""Bytes to text."""

import codecs

from covey.errors import CoveyError
from covey.table.wording import quoted

# Each further single-byte code page makes chardet misread more short Windows-1252 files.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp932", "gb18030"),
)
_STEP, _EXCERPT = 4_096, 400_000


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

    # chardet weighs only the first bytes that it is given, and plain ASCII says nothing.
    steps = range(0, len(data), _STEP)
    start = next((at for at in steps if not data[at : at + 2 * _STEP].isascii()), 0)
    excerpt = data[start : start + _EXCERPT]
    name = chardet.detect(excerpt, include_encodings=ENCODINGS, compat_names=False)["encoding"]
    if name is None:
        raise CoveyError(
            "It is neither text nor a kind of table that Covey reads. Save it as CSV, Excel or "
            "Parquet or, if it is text, pass --encoding."
        )
    return name
