"""How far a zipped workbook's values reach.

The reader lays out the whole rectangle that a sheet's values span, so a sheet is measured first.
The size that it declares will not do, because that counts mere styles.
"""

import io
import re
import struct
import zipfile
from collections.abc import Iterator

from covey.table import limits

_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)([\s/][^>]*)?>")
_ODS_REPEATS = re.compile(rb"""-repeated=["'](\d{1,18})""")
_XLSB_RECORD = re.compile(rb"(?s)([\x80-\xff]?.)([\x80-\xff]{0,3}.)")
_XLSB_ROW, _XLSB_VALUES, _XLSB_DIMENSIONS = 0, (*range(2, 12), 62), 148


def check_workbook(data: bytes) -> None:
    """Refuse a zipped workbook that is too large to unpack or to lay out."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        limits.check_unpacked(sum(member.file_size for member in archive.infolist()), len(data))
        for name in archive.namelist():
            if re.fullmatch(r"xl/worksheets/[^/]+\.xml", name):
                _check_xlsx(archive.read(name))
            elif re.fullmatch(r"xl/worksheets/[^/]+\.bin", name):
                _check_xlsb(archive.read(name))
            elif name == "content.xml":
                _check_ods(archive.read(name))


def _check_xlsx(xml: bytes) -> None:
    end = max(xml.rfind(b"</c>"), xml.rfind(b":c>"))
    start = xml.rfind(b' r="', 0, end)
    last = re.match(rb' r="[A-Z]*(\d+)', xml[start : start + 30])
    beyond_z = set(re.findall(rb' r="([A-Z]{2,3})\d+"[^/>]*>', xml))
    limits.check_grid(int(last[1]) if last else 0, max(map(_column_number, beyond_z), default=26))


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**power for power, letter in enumerate(reversed(letters)))


def _check_ods(xml: bytes) -> None:
    """One row or cell stands for any number of equal ones."""
    row = column = width = 0
    for tag in _ODS_TAG.finditer(xml):
        kind, attributes = tag.groups(b"")
        repeats = _ODS_REPEATS.search(attributes)
        count = int(repeats[1]) if repeats else 1
        if kind == b"table":
            row = width = 0
        elif kind == b"table-row":
            row, column = row + count, 0
        else:
            column += count
            if b"value" in attributes:
                width = max(width, column)
                limits.check_grid(row, width)


def _check_xlsb(data: bytes) -> None:
    row = width = 0
    for kind, body in _xlsb_records(data):
        if kind == _XLSB_DIMENSIONS and len(body) == 16:
            _, last_row, _, last_column = struct.unpack("<4I", body)
            if (last_row + 1) * (last_column + 1) <= limits.MAX_GRID_CELLS:
                return
        elif kind == _XLSB_ROW:
            row = int.from_bytes(body[:4], "little") + 1
        elif kind in _XLSB_VALUES:
            width = max(width, int.from_bytes(body[:4], "little") + 1)
            limits.check_grid(row, width)


def _xlsb_records(data: bytes) -> Iterator[tuple[int, bytes]]:
    """Each record starts with its kind and its size, both written seven bits to a byte."""
    at = 0
    while head := _XLSB_RECORD.match(data, at):
        kind, size = (sum((b & 127) << 7 * i for i, b in enumerate(n)) for n in head.groups())
        at = head.end() + size
        yield kind, data[head.end() : at]
