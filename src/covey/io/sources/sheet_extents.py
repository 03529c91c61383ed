"""Measure a workbook's sheets, to refuse oversized ones before they are loaded.

The reader allocates the whole rectangle that a sheet's values span, and for .xls all sheets at
once. The declared size will not do, because it counts cells that have only a style.

An .xls file is a compound file (MS-CFB) whose Workbook stream is a run of BIFF records (MS-XLS).
The other formats are zip archives of XML (.xlsx, .ods) or of binary records (.xlsb).
"""

import io
import re
import struct
import zipfile
from collections.abc import Iterator
from contextlib import suppress

from covey.io import limits

# .xls: BIFF record types, and sizes in the compound file.
_BEGIN, _PASSWORD, _DIMENSIONS, _NUMBERS = 0x809, 0x2F, 0x200, 0xBD
_VALUES = {0x6, 0xD6, 0xFD, 0x203, 0x204, 0x205, 0x27E, _NUMBERS}
_SMALL_STREAM, _SMALL_SECTOR, _ENTRY = 4096, 64, 128

_ODS_TAG = re.compile(rb"<table:(table|table-row|(?:covered-)?table-cell)([\s/][^>]*)?>")
_ODS_REPEATS = re.compile(rb"""-repeated=["'](\d{1,18})""")
_XLSB_RECORD = re.compile(rb"(?s)([\x80-\xff]?.)([\x80-\xff]{0,3}.)")
_XLSB_ROW, _XLSB_VALUES, _XLSB_DIMENSIONS = 0, (*range(2, 12), 62), 148


def check_xls(data: bytes) -> None:
    """Refuse a workbook whose sheets span too many empty cells."""
    with suppress(struct.error):  # The reader names the damage.
        for stream in _workbook_streams(data):
            empty = 0
            for rows, columns, filled in _sheets(stream):
                limits.check_grid(rows, columns)
                empty += rows * columns - filled
                limits.check_empty_xls_cells(empty, rows, columns)


def _sheets(stream: bytes) -> Iterator[tuple[int, int, int]]:
    """Each sheet's rows and columns up to its last value, and its number of values."""
    at = rows = columns = filled = 0
    while at + 10 <= len(stream):
        kind, size, row, column = struct.unpack_from("<4H", stream, at)
        if kind in _VALUES:
            count = size // 6 - 1 if kind == _NUMBERS else 1
            rows, columns, filled = max(rows, row + 1), max(columns, column + count), filled + count
        elif kind == _BEGIN:
            yield rows, columns, filled
            rows = columns = filled = 0
        elif kind == _DIMENSIONS and size == 14:  # The reader reserves room for what it declares.
            limits.check_grid(*struct.unpack_from("<4xI2xH", stream, at + 4))
        elif kind == _PASSWORD:
            return
        at += 4 + size
    yield rows, columns, filled


def _workbook_streams(data: bytes) -> Iterator[bytes]:
    shift, first_entry, first_small_link, more = struct.unpack_from("<H16xI8xI4xI", data, 30)
    if shift not in (9, 12):
        return
    size = 1 << shift
    body = memoryview(data)[size:]
    links = _links(body, size, _integers(data[76:512]), more)
    directory = _chain(body, size, links, first_entry)
    entries = [
        struct.unpack_from("<64s52xII", directory, at) for at in range(0, len(directory), _ENTRY)
    ]
    for name, start, length in entries:
        if name.decode("utf-16-le", "replace").partition("\0")[0].lower() in ("workbook", "book"):
            if length >= _SMALL_STREAM:
                yield _chain(body, size, links, start)[:length]
            else:
                small = memoryview(_chain(body, size, links, entries[0][1]))
                small_links = _integers(_chain(body, size, links, first_small_link))
                yield _chain(small, _SMALL_SECTOR, small_links, start)[:length]


def _links(body: memoryview, size: int, sectors: list[int], more: int) -> list[int]:
    """The file allocation table: for each sector, the next one of its stream."""
    count = len(body) // size + 1
    while len(sectors) < count and (listed := _integers(body[more * size : (more + 1) * size])):
        *further, more = listed
        sectors += further or [count]
    needed = sectors[: 4 * count // size + 1]
    return _integers(b"".join(body[at * size : (at + 1) * size] for at in needed))


def _chain(body: memoryview, size: int, links: list[int], at: int) -> bytes:
    """The bytes of the chain of sectors that starts at sector `at`."""
    sectors: dict[int, memoryview] = {}
    while at < len(links) and at not in sectors:
        sectors[at] = body[at * size : (at + 1) * size]
        at = links[at]
    return b"".join(sectors.values())


def _integers(data: bytes | memoryview) -> list[int]:
    return list(struct.unpack_from(f"<{len(data) // 4}I", data))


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
    """Check the size of each sheet, counting repeated rows and cells."""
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
    """Each record's kind and body. Its kind and size are written seven bits to a byte."""
    at = 0
    while head := _XLSB_RECORD.match(data, at):
        kind, size = (sum((b & 127) << 7 * i for i, b in enumerate(n)) for n in head.groups())
        at = head.end() + size
        yield kind, data[head.end() : at]
