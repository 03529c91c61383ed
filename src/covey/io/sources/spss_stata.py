"""SPSS and Stata files, with their variable and value labels."""

import io
import re
import struct
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import polars as pl

from covey.errors import CoveyError, import_extra
from covey.io import limits
from covey.table.messages import all_quoted, first_line
from covey.table.read_options import ReadOptions
from covey.table.table import Cells


def read_spss_stata(data: bytes, options: ReadOptions) -> Cells:
    """Read a file, with labels in place of the codes that they fully explain."""
    pyreadstat = import_extra("pyreadstat", "stats", "Reading SPSS and Stata files")
    read = pyreadstat.read_sav if data.startswith(b"$FL") else pyreadstat.read_dta
    limits.check_columns(_declared_columns(data))
    read = partial(read, encoding=options.encoding)
    try:
        frame, about = read(io.BytesIO(data), output_format="polars")
        unanswered = _user_missing(read, data, frame)
    except (pyreadstat.ReadstatError, pyreadstat.PyreadstatError, UnicodeError, TypeError) as error:
        raise CoveyError(
            f"The file is damaged or cut off ({first_line(error)}). "
            "Save it again, or pass --encoding."
        ) from error
    titles = {name: label for name, label in about.column_names_to_labels.items() if label}
    cells = Cells(frame, titles=titles)
    weight, replaced = _case_weight(data, about), {}
    for name, labels in about.variable_value_labels.items():
        if name == weight:
            continue
        words = _labelled(frame[name], labels, about.variable_measure.get(name))
        if words is not None:
            replaced[name] = words
            cells.declared[name] = "ordered" if words.dtype == pl.Enum else "category"
    if replaced:
        cells.notes.append(f"Labels replace the codes in {all_quoted(replaced)}.")
    for name, codes in unanswered.items():
        labels = about.variable_value_labels[name] if name in replaced else {}
        column = replaced.get(name, frame[name])
        replaced[name], cells.missing[name] = _with_unanswered(column, codes, labels)
    cells.frame = frame.with_columns(replaced.values())
    if weight and frame[weight].count():
        cells.declared[weight] = "weight"
    return cells


def _user_missing(
    read: Callable[..., Any], data: bytes, frame: pl.DataFrame
) -> dict[str, dict[int, Any]]:
    """By column and row, the codes that were read as blanks: SPSS's user-missing, Stata's .a."""
    names = [column.name for column in frame if column.has_nulls()]
    if not names:
        return {}
    as_coded = {"user_missing": True, "disable_datetime_conversion": True}
    coded, about = read(io.BytesIO(data), usecols=names, output_format="dict", **as_coded)
    found = {}
    for name in about.missing_ranges | about.missing_user_values:
        cells = ((row, coded[name][row]) for row in frame[name].is_null().arg_true())
        found[name] = {row: cell for row, cell in cells if cell is not None}
    return {name: codes for name, codes in found.items() if codes}


def _with_unanswered(
    column: pl.Series, codes: dict[int, Any], labels: dict[Any, str]
) -> tuple[pl.Series, list[str]]:
    """The column with these codes, or their labels, in their rows; and how they are spelt."""
    is_text = column.dtype in (pl.String, pl.Enum)
    answers = set(column.unique().cast(pl.String)) if labels else set()
    spelt = {}
    for code in dict.fromkeys(codes.values()):
        if (label := labels.get(code, "").strip()) and label not in answers:
            spelt[code] = label
        elif isinstance(code, str):
            spelt[code] = code if is_text and not labels else f".{code}"
        else:
            spelt[code] = f"{code:.15g}"
    spellings = sorted(set(spelt.values()))
    if column.dtype.is_numeric() and not any(isinstance(code, str) for code in spelt):
        return column.clone().scatter(list(codes), list(codes.values())), spellings
    texts = _as_text(column).scatter(list(codes), [spelt[code] for code in codes.values()])
    if isinstance(column.dtype, pl.Enum):
        texts = texts.cast(pl.Enum(list(dict.fromkeys([*column.dtype.categories, *spellings]))))
    return texts, spellings


def _as_text(column: pl.Series) -> pl.Series:
    """Text in which 3.0 is 3, and 1.234 cannot be taken for a thousand and more."""
    texts = column.cast(pl.String).clone()
    if not column.dtype.is_float():
        return texts
    return texts.str.strip_suffix(".0").str.replace(r"(\.\d{3})$", "${1}0")


def _declared_columns(data: bytes) -> int:
    """The number of columns in the file's header.

    The reader's time grows with the square of the columns, even for the metadata alone.
    """
    if stata := re.match(rb"(?s)<stata_dta>.{0,60}([LM])SF</byteorder><K>(.{2,4})</K>", data):
        return int.from_bytes(stata[2], "little" if stata[1] == b"L" else "big")
    return sum(width >= 0 for width in _spss_widths(data))


def _spss_widths(data: bytes) -> Iterator[int]:
    """The width in each variable record: 0 for a number, -1 for the continuation of a text."""
    at, record = 176, struct.Struct(_byte_order(data) + "iiIi16xI")
    while data.startswith(b"$FL") and at + record.size <= len(data):
        kind, width, has_label, missing, label = record.unpack_from(data, at)
        if kind != 2:
            return
        yield width
        at += 32 + has_label * (4 + (label + 3) // 4 * 4) + 8 * abs(missing)


def _byte_order(data: bytes) -> str:
    """The byte order of an SPSS file, for `struct`. Its layout code is 2 or 3 in that order."""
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
