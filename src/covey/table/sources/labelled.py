"""SPSS and Stata files, with their variable and value labels."""

import io
import re
import struct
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
    replaced = []
    for name, labels in about.variable_value_labels.items():
        words = _labelled(frame[name], labels, about.variable_measure.get(name))
        if words is not None:
            replaced.append(words)
            cells.declared[name] = "ordered" if words.dtype == pl.Enum else "category"
    if replaced:
        cells.frame = frame.with_columns(replaced)
        cells.notes.append(f"Labels replace the codes in {all_quoted(cells.declared)}.")
    return cells


def _declared_columns(data: bytes) -> int:
    """The reader's time grows with the square of the columns, even for the metadata alone."""
    if stata := re.match(rb"(?s)<stata_dta>.{0,60}([LM])SF</byteorder><K>(.{2,4})</K>", data):
        return int.from_bytes(stata[2], "little" if stata[1] == b"L" else "big")
    # After its header, SPSS has a record for each variable, and one for each further 8 letters.
    count, at = 0, 176
    while data.startswith(b"$FL") and data.startswith(b"\2\0\0\0", at) and at + 36 <= len(data):
        width, has_label, missing, label = struct.unpack_from("<4xiIi16xI", data, at)
        count += width >= 0
        at += 32 + has_label * (4 + (label + 3) // 4 * 4) + 8 * abs(missing)
    return count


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
