"""SPSS and Stata files, with their variable and value labels."""

import io
import re
import struct
from collections.abc import Iterator
from typing import Any

import polars as pl

from covey.errors import CoveyError, import_extra
from covey.table import limits
from covey.table.cells import Cells
from covey.table.options import ReadOptions
from covey.table.wording import all_quoted, first_line


def read_labelled(data: bytes, options: ReadOptions) -> Cells:
    """Read a file, with labels in place of the codes that they fully explain."""
    pyreadstat = import_extra("pyreadstat", "stats", "Reading SPSS and Stata files")
    read = pyreadstat.read_sav if data.startswith(b"$FL") else pyreadstat.read_dta
    limits.check_columns(_declared_columns(data))
    try:
        frame, about = read(io.BytesIO(data), output_format="polars", encoding=options.encoding)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, TypeError) as error:
        raise CoveyError(
            f"The file is damaged or cut off ({first_line(error)}). "
            "Save it again, or pass --encoding."
        ) from error
    titles = {name: label for name, label in about.column_names_to_labels.items() if label}
    cells = Cells(frame, titles=titles)
    weight, replaced = _case_weight(data, about), []
    for name, labels in about.variable_value_labels.items():
        if name == weight:
            continue
        words = _labelled(frame[name], labels, about.variable_measure.get(name))
        if words is not None:
            replaced.append(words)
            cells.declared[name] = "ordered" if words.dtype == pl.Enum else "category"
    if replaced:
        cells.frame = frame.with_columns(replaced)
        cells.notes.append(f"Labels replace the codes in {all_quoted(cells.declared)}.")
    if weight and frame[weight].count():
        cells.declared[weight] = "weight"
    return cells


def _declared_columns(data: bytes) -> int:
    """The reader's time grows with the square of the columns, even for the metadata alone."""
    if stata := re.match(rb"(?s)<stata_dta>.{0,60}([LM])SF</byteorder><K>(.{2,4})</K>", data):
        return int.from_bytes(stata[2], "little" if stata[1] == b"L" else "big")
    return sum(width >= 0 for width in _spss_widths(data))


def _spss_widths(data: bytes) -> Iterator[int]:
    """Of each variable record: 0 for a number, a text's width, -1 for its further 8 letters."""
    at, record = 176, struct.Struct(_byte_order(data) + "iiIi16xI")
    while data.startswith(b"$FL") and at + record.size <= len(data):
        kind, width, has_label, missing, label = record.unpack_from(data, at)
        if kind != 2:
            return
        yield width
        at += 32 + has_label * (4 + (label + 3) // 4 * 4) + 8 * abs(missing)


def _byte_order(data: bytes) -> str:
    """An SPSS header's layout code is 2 or 3, in the file's own order."""
    return ">" if data.startswith(b"\0", 64) else "<"


def _case_weight(data: bytes, about: Any) -> str | None:
    """The variable of SPSS's WEIGHT BY. The header gives its record, which pyreadstat omits."""
    widths = list(_spss_widths(data))
    (record,) = struct.unpack_from(_byte_order(data) + "i", data, 76) if widths else (0,)
    if not 0 < record <= len(widths) or widths[record - 1] != 0:
        return None
    # A text can take many records, so only numbers are counted.
    numeric = [name for name, kind in about.readstat_variable_types.items() if kind != "string"]
    return numeric[widths[: record - 1].count(0)]


def _labelled(codes: pl.Series, labels: dict[Any, str], measure: str | None) -> pl.Series | None:
    """A column's labels, or None if only some values have one, as the ends of a scale do."""
    used = codes.drop_nulls().unique().sort().to_list()
    words = [labels.get(code, "") for code in used]
    if not words or not all(words) or len(set(words)) < len(words):
        return None
    is_scale = measure == "ordinal" and len(words) > 2
    return codes.replace_strict(
        used, words, default=None, return_dtype=pl.Enum(words) if is_scale else pl.String
    )
