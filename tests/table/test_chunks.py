"""A source that is cut into chunks gives the cells that it gives whole."""

import csv
import gzip
import io
import random

import polars as pl
import pyarrow.parquet as pq
import pytest

import covey
from covey.errors import CoveyError
from covey.io.chunks import cut
from covey.io.read import read_cells, read_table
from covey.table.read_options import ReadOptions

WORDS = ["plain", "two\nlines", "a, b", 'say "hi"', "\nopens", "ends,\n", '"', "", "Zürich"]


def text(line_end="\n", stray=False, **dialect):
    chance, buffer = random.Random(0), io.StringIO(newline="")
    writer = csv.writer(buffer, lineterminator=line_end, **dialect)
    writer.writerow(["n", "size", "remark", "x"])
    for n in range(600):
        size = "5INCH disk" if stray and chance.random() < 0.2 else "small"
        word = chance.choice(WORDS)
        writer.writerow([n, size, word.replace("\n", "\r") if line_end == "\r" else word, n / 4])
    return buffer.getvalue().replace("INCH", '"')


FILES = {
    "line breaks in cells": text().encode(),
    "stray quotes too": text(stray=True).encode(),
    "all quoted": text(quoting=csv.QUOTE_ALL).encode(),
    "semicolons": text("\r\n", True, delimiter=";").encode("cp1252"),
    "escaped quotes": text(doublequote=False, escapechar="\\", quoting=csv.QUOTE_ALL).encode(),
    "old Macintosh": text("\r").encode(),
    "UTF-16": text("\r\n", True).encode("utf-16"),
    "packed": gzip.compress(text("\r", True).encode()),
}


@pytest.mark.parametrize("name", FILES)
def test_text_is_cut_between_rows(write_file, name):
    path = write_file(FILES[name])
    whole = read_cells(path, ReadOptions()).frame
    parts = [chunk.read().frame for chunk in cut(path, ReadOptions(), 700)]
    assert whole.shape == (600, 4) and len(parts) > 10
    assert pl.concat(parts).equals(whole)


def test_both_engines_keep_codes_and_long_integers(write_file, tmp_path):
    rows = [f"{2**53 + 1 + n},{2**64 + n},{n % 7:03},{n % 2 * 9 + n / 500}" for n in range(200)]
    path = write_file("\n".join(["account,serial,code,x", *rows, ""]))
    for engine in ("memory", "disk"):
        labels = tmp_path / f"{engine}.parquet"
        covey.cluster(path, k=2, method="kmeans", as_text="code", engine=engine, labels=labels)
    memory, disk = (pl.read_parquet(tmp_path / f"{name}.parquet") for name in ("memory", "disk"))
    assert memory.row(1)[:3] == (2**53 + 2, str(2**64 + 1), "001")
    assert disk[:, :5].equals(memory[:, :5])


@pytest.fixture
def partitioned(tmp_path, write_file):
    frame = pl.DataFrame(
        {"v": [1.5, 2, 3], "area": ["a/b", "c d", None], "year": [2020, 2021, 2021]}
    )
    folder = tmp_path / "run=1"
    pq.write_to_dataset(frame.to_arrow(), folder, partition_cols=["area", "year"])
    for name in ("_SUCCESS", ".part-0.parquet.crc", "_temporary/0/part-9.parquet"):
        write_file(b"", f"run=1/{name}")
    return folder, frame


def test_the_folders_of_spark_and_hive_become_columns(partitioned):
    folder, frame = partitioned
    for source in (folder, str(folder / "area=*" / "*" / "*")):
        assert read_table(source).data.sort("v").equals(frame)
        parts = [chunk.read().frame for chunk in cut(source, ReadOptions(), 700)]
        assert pl.concat(parts).equals(read_cells(source, ReadOptions()).frame)
    assert read_table(next(folder.glob("area=*/*/*"))).data.columns == ["v"]


def test_a_delta_table_is_no_plain_folder(partitioned):
    (partitioned[0] / "_delta_log").mkdir()
    with pytest.raises(CoveyError, match="deleted rows"):
        read_table(partitioned[0])
