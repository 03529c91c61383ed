"""Input past a limit is refused in one line, by a process that has little memory and time."""

import gzip
import io
import json
import os
import struct
import subprocess
import sys
import zipfile

import numpy as np
import polars as pl
import pytest
import xlsxwriter
from caps import caps

from covey.errors import CoveyError
from covey.io import limits
from covey.io.read import read_table

pytest.importorskip("resource")

MB = 2**20
WIDE = limits.MAX_COLUMNS + 1
CAPPED = f"""
{caps(1536)}
from covey.cli.main import main
main()
"""
ONE_THREAD = dict.fromkeys(("POLARS_MAX_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"), "1")


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def zipped(members):
    """Each member is a list of parts."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, parts in members.items():
            with archive.open(name, "w") as member:
                member.writelines(parts)
    return buffer.getvalue()


def gzipped(start, unit, megabytes):
    return gzip.compress(start) + gzip.compress(unit * (MB // len(unit))) * megabytes


def xlsx(row, column):
    buffer = io.BytesIO()
    with xlsxwriter.Workbook(buffer) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, [1, 2, 3])
        sheet.write(row, column, 1)
    return buffer.getvalue()


def ods(*rows):
    """Each row is its repeats, then those of its empty cells, then those of its filled ones."""
    body = ""
    for repeats, empty, filled in rows:
        cell = '<table:table-cell table:number-columns-repeated="{}"{}/>'
        body += f'<table:table-row table:number-rows-repeated="{repeats}">'
        body += cell.format(empty, "") * bool(empty)
        body += cell.format(filled, ' office:value-type="float" office:value="1"') * bool(filled)
        body += "</table:table-row>"
    sheet = f'<table:table table:name="a">{body}</table:table>'
    members = {
        "mimetype": "application/vnd.oasis.opendocument.spreadsheet",
        "META-INF/manifest.xml": "<manifest/>",
        "content.xml": f"<office:document-content>{sheet}</office:document-content>",
    }
    return zipped({name: [text.encode()] for name, text in members.items()})


def xlsb(cells, last):
    """A sheet with a number at each of these positions, which declares its `last` cell."""

    def record(kind, body=b""):
        return (
            bytes([kind] if kind < 128 else [kind & 127 | 128, kind >> 7])
            + bytes([len(body)])
            + body
        )

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    sheet = [record(129), record(148, struct.pack("<4I", 0, last[0], 0, last[1])), record(145)]
    for row, column in cells:
        sheet += [record(0, struct.pack("<I13x", row))]
        sheet += [record(5, struct.pack("<IId", column, 0, row + 0.5))]
    book = [record(156, bytes(8) + wide("r") + wide("a")), record(144), record(132)]
    link = b'<Relationships><Relationship Id="r" Target="worksheets/1.bin"/></Relationships>'
    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships/officeDocument"
    root = f'<Relationships><Relationship Type="{kind}" Target="xl/workbook.bin"/></Relationships>'
    return zipped(
        {
            "[Content_Types].xml": [],
            "_rels/.rels": [root.encode()],
            "xl/workbook.bin": book,
            "xl/_rels/workbook.bin.rels": [link],
            "xl/worksheets/1.bin": [*sheet, record(146), record(130)],
        }
    )


def xls(*sheets, padding=4096):
    """Each sheet has a number at each of its positions. Little `padding` gives a mini stream."""

    def record(kind, body=b""):
        return struct.pack("<2H", kind, len(body)) + body

    def part(kind, records):
        return record(0x809, struct.pack("<2H12x", 0x600, kind)) + b"".join(records) + record(10)

    def entry(name, kind, child, start, size):
        name = (name + "\0").encode("utf-16-le")
        return struct.pack("<64sHBB3i36xiQ", name, len(name), kind, 1, -1, -1, child, start, size)

    def links(chain):
        return struct.pack("<128i", *chain, *[-1] * (128 - len(chain)))

    bodies = [
        part(16, [record(0x203, struct.pack("<3Hd", *cell, 0, cell[0] + 0.5)) for cell in cells])
        for cells in sheets
    ]
    starts = np.cumsum([24 + 13 * len(sheets), *map(len, bodies)])[:-1]
    names = [record(0x85, struct.pack("<I2xBxB", at, 1, 97 + n)) for n, at in enumerate(starts)]
    stream = (part(5, names) + b"".join(bodies)).ljust(padding, b"\0")
    sectors, is_small = -(-len(stream) // 512), len(stream) < 4096
    head = struct.pack("<8s16x5H10x", bytes.fromhex("d0cf11e0a1b11ae1"), 62, 3, 0xFFFE, 9, 6)
    head += struct.pack("<117i", 1, 1, 0, 4096, 2, 1, -2, 0, 0, *[-1] * 108)
    root = entry("Root Entry", 5, 1, *((3, 512 * sectors) if is_small else (-2, 0)))
    directory = root + entry("Workbook", 2, -1, 0 if is_small else 3, len(stream)) + bytes(256)
    table = links([-3, -2, -2, *range(4, 3 + sectors), -2])
    small_table = links([*range(1, -(-len(stream) // 64)), -2])
    return head + table + directory + small_table + stream.ljust(512 * sectors, b"\0")


def long_cell(write):
    return saved(getattr(pl.DataFrame({"a": [1, 2], "b": ["x", "x" * 2 * MB]}), write))


def wide_frame():
    return pl.from_numpy(np.zeros((2, WIDE)))


def wide_spss():
    number = struct.pack("<6i", 2, 0, 0, 0, 0x50802, 0x50802)
    head = b"$FL2" + b" " * 60 + struct.pack("<5id", 2, WIDE, 0, 0, 1, 100) + b"01 Jan 2000:00:00"
    variables = b"".join(number + b"V%07d" % j for j in range(WIDE))
    return head + b" " * 67 + variables + struct.pack("<2i", 999, 0) + bytes(8 * WIDE)


COLUMNS, CELL, GRID, UNPACKED = "limit is 50,000", "cell is longer", "stray cells", "unpacks to"
ROWS = b"0,0\n" * (MB // 4)
STREAMED = {
    "wide.csv": (COLUMNS, lambda: (b"1," * WIDE + b"\n") * 3),
    "one line.csv.gz": (COLUMNS, lambda: gzipped(b"a,b\n", b"1,", 100)),
    "wide.parquet": (COLUMNS, lambda: saved(wide_frame().write_parquet)),
    "cell.csv": (CELL, lambda: b"a,b\n" + b"1,x\n" * 50_000 + b'1,"' + b"x" * 2 * MB + b'"\n'),
    "cell.csv.gz": (CELL, lambda: gzipped(b"a,b\n1,", b"x", 100)),
    "cell.parquet": (CELL, lambda: long_cell("write_parquet")),
    "cell.jsonl": (CELL, lambda: long_cell("write_ndjson")),
    "ragged.csv": (GRID, lambda: (b"1," * 20_000 + b"\n") * 5 + b"1,2\n" * 100_000),
    "rows.csv.gz": (UNPACKED, lambda: gzipped(b"a,b\n", b"0,0\n", 4_000)),
    "unbroken.csv.gz": (UNPACKED, lambda: gzipped(b"a,b\n", b"0", 4_000)),
    "records.json.gz": (UNPACKED, lambda: gzipped(b"[", b'{"a":1},', 4_000)),
}
# The disk engine reads these as the memory engine does, or as it does one of the above.
WHOLE = {
    "wide.arrow": (COLUMNS, lambda: saved(wide_frame().write_ipc)),
    "wide.npy": (COLUMNS, lambda: saved(lambda file: np.save(file, np.zeros((2, WIDE))))),
    "wide.sav": (COLUMNS, wide_spss),
    "wide.json": (COLUMNS, lambda: json.dumps({f"c{j}": [1, 2] for j in range(WIDE)})),
    "sparse.json": (GRID, lambda: json.dumps([{f"c{j}": 1} for j in range(20_000)])),
    "stray.xlsx": (GRID, lambda: xlsx(1_000_000, 16_000)),
    "stray.xls": (GRID, lambda: xls([(0, 0), (65_535, 255)])),
    "stray.xlsb": (GRID, lambda: xlsb([(0, 0), (1_000_000, 16_000)], (1_000_000, 16_000))),
    "stray.ods": (GRID, lambda: ods((1, 0, 1), (1_000_000, 9, 0), (1, 16_000, 1))),
    "repeated.ods": (GRID, lambda: ods((1_000_000, 0, 16_000))),
    "rows.zip": (UNPACKED, lambda: zipped({"a.csv": [ROWS] * 257})),
    "nested.zip": (UNPACKED, lambda: zipped({"a.csv.gz": [gzipped(b"", b"0,0\n", 4_000)]})),
    "rows.xlsx": (UNPACKED, lambda: zipped({"xl/workbook.xml": [ROWS] * 257})),
}
FILES = STREAMED | WHOLE


def assert_refused(message, *arguments, piped=b""):
    command = [sys.executable, "-c", CAPPED, *map(str, arguments)]
    environment = os.environ | ONE_THREAD
    done = subprocess.run(command, input=piped, capture_output=True, env=environment, timeout=300)
    said = done.stderr.decode()
    assert (done.returncode, done.stdout, len(said.splitlines())) == (2, b"", 1), said
    assert message in said


@pytest.mark.parametrize("name", FILES)
def test_in_memory(write_file, name):
    message, make = FILES[name]
    assert_refused(message, "inspect", write_file(make(), name))


@pytest.mark.parametrize("name", [*STREAMED, "stray.ods"])
def test_on_disk(write_file, name):
    message, make = FILES[name]
    assert_refused(message, "cluster", write_file(make(), name), "--engine", "disk")


@pytest.mark.parametrize("engine", ["memory", "disk"])
def test_from_a_pipe(engine):
    piped = FILES["rows.csv.gz"][1]()
    assert_refused(UNPACKED, "cluster", "-", "--engine", engine, piped=piped)


@pytest.mark.parametrize(
    "workbook",
    [
        ods((3, 0, 1), (1_048_573, 16_384, 0)),
        xlsb([(0, 0), (1, 0), (2, 0)], (1_048_575, 16_383)),
    ],
    ids=["ods", "xlsb"],
)
def test_styled_empty_cells_do_not_count(write_file, workbook):
    assert read_table(write_file(workbook)).data.shape == (3, 1)


def test_files_that_are_too_wide_together(write_file, monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 3)
    paths = [write_file(f"a,b,{name}\n1,2,3\n", f"{name}.csv") for name in "cd"]
    with pytest.raises(CoveyError, match="4 columns"):
        read_table(paths)


@pytest.mark.parametrize("padding", [512, 4096])
def test_the_empty_cells_of_all_xls_sheets_count_together(write_file, padding):
    table, stray = [(0, 0), (1, 0), (2, 0)], [(0, 0), (20_000, 255)]
    assert read_table(write_file(xls(table, padding=padding))).data.shape == (3, 1)
    with pytest.raises(CoveyError, match="20,001 rows and 256 columns"):
        read_table(write_file(xls(table, stray, stray, padding=padding)))


@pytest.mark.parametrize("write", ["write_parquet", "write_ipc", "write_json"])
@pytest.mark.parametrize("cell", ["x" * MB, ["x" * MB], {"b": "x" * MB}, [1] * MB], ids=type)
def test_a_long_cell_of_any_kind_is_refused(write_file, write, cell):
    with pytest.raises(CoveyError, match=f'{CELL}.* column "a'):
        read_table(write_file(saved(getattr(pl.DataFrame({"a": [cell]}), write))))


@pytest.mark.parametrize("write", ["write_parquet", "write_json"])
def test_a_cell_at_the_limit_is_kept(write_file, write):
    cell = "1" + ",000" * (limits.MAX_CELL_CHARACTERS // 4 - 1) + "ééé"
    frame = pl.DataFrame({"a": [cell, "2020-01-31", "1 kg"]})
    assert read_table(write_file(saved(getattr(frame, write)))).original.equals(frame)
