"""A typed output gives a column a type only if it prints back as it came."""

import datetime as dt
from decimal import Decimal

import openpyxl
import polars as pl
import pytest

import covey
from covey.io.read import read_table
from covey.io.write import write_labels
from covey.table.read_options import ReadOptions

ADDED = pl.DataFrame({"cluster": [0, 1, 0]})
TEXTS = {
    "plus": ["+442079460000", "+442079460001", "+442079460002"],
    "last_zero": ["250.1", "250.10", "250.2"],
    "point_zero": ["5", "5.0", "6"],
    "power": ["1E3", "2", "3"],
    "first_zero": ["007", "8", "9"],
    "long": ["12345678901234567890123", "1", "2"],
    "fine": ["0.12345678901234567890123", "0.5", "0.25"],
    "grouped": ["1,234.5", "2.5", "3.5"],
    "day_first": ["31/01/2020", "01/02/2020", "02/02/2020"],
}
VALUES = {
    "count": (["-3", "NA", "0"], [-3, None, 0]),
    "floats": (["1.0", "0.30000000000000004", "1.5e-07"], [1.0, 0.1 + 0.2, 1.5e-7]),
    "short": (["1", "2.5", ""], [1.0, 2.5, None]),
}


def written(table, target):
    write_labels(table, ADDED, target, "t")
    if str(target).endswith(".xlsx"):
        columns = openpyxl.load_workbook(target).active.iter_cols(values_only=True)
        return {name: cells for name, *cells in columns}
    return read_table(target).original.to_dict(as_series=False)


def check_columns(target, write_file):
    cells = TEXTS | {name: texts for name, (texts, _) in VALUES.items()}
    columns = written(read_table(write_file(pl.DataFrame(cells).write_csv())), target)
    del columns["cluster"]
    assert columns == TEXTS | {name: values for name, (_, values) in VALUES.items()}


@pytest.mark.parametrize("name", ["out.parquet", "out.xlsx"])
def test_files(write_file, tmp_path, name):
    check_columns(tmp_path / name, write_file)


def test_databases(write_file, database_url):
    check_columns(database_url, write_file)


def test_prices_dates_and_decimal_commas_are_typed(write_file, tmp_path):
    text = "price;day;x\n19,90;2020-01-31;1,5\n5,00;2020-02-01;-999\n0,25;2020-02-02;2,25\n"
    table = read_table(write_file(text), ReadOptions(missing="-999"))
    write_labels(table, ADDED, tmp_path / "out.parquet")
    frame = pl.read_parquet(tmp_path / "out.parquet")
    assert frame.row(1) == (Decimal("5.00"), dt.date(2020, 2, 1), -999.0, 1)
    assert frame["price"].cast(pl.String).to_list() == ["19.90", "5.00", "0.25"]
    write_labels(table, ADDED, tmp_path / "out.xlsx")
    price = openpyxl.load_workbook(tmp_path / "out.xlsx").active["A2"]
    assert (price.value, price.number_format) == (19.9, "0.00")


def test_the_disk_engine_types_each_column_by_all_of_its_rows(write_file, tmp_path):
    n = 40_000
    frame = pl.DataFrame(
        {
            "x": [f"{i % 9 + 50 * (i % 2)}.5" for i in range(n)],
            "late_text": [str(i % 7) for i in range(n - 1)] + ["2.50"],
            "late_fraction": [str(i % 7) for i in range(n - 1)] + ["2.5"],
            "cluster": [f"{i % 7}.25" for i in range(n - 1)] + ["2.50"],
        }
    )
    source, options = write_file(frame.write_csv()), {"k": 2, "method": "kmeans", "use": "x"}
    on_disk = covey.cluster(source, engine="disk", memory="1MB", **options)
    assert len(on_disk.labelled.assigned) > 1
    for result in (on_disk, covey.cluster(source, **options)):
        result.write_labels(tmp_path / "out.parquet")
        out = pl.read_parquet(tmp_path / "out.parquet")
        assert out.dtypes[:4] == [pl.Float64, pl.String, pl.Float64, pl.Decimal(15, 2)]
        assert out["late_text"].equals(frame["late_text"])
        assert out["cluster_original"].cast(pl.String).equals(frame["cluster"])
