"""Seconds through each way in: the estimator, the function, the command and the web page.

Usage: python benchmarks/doors.py [tables] [methods] [commands]

The command and the page read a CSV file and make the report.
"""

import sys
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from fastapi.testclient import TestClient
from job import command, table
from timing import fastest, header, row

import covey
from covey.web.app import create_app

DOORS = ("estimator", "covey.cluster()", "command", "web page")
SIZES = (200, 20_000, 2_000_000)
ESTIMATORS = {
    "auto": covey.AutoCluster,
    "kmeans": partial(covey.KMeans, 5),
    "minibatch": partial(covey.MiniBatchKMeans, 5),
    "crow": covey.CrowKMeans,
    "ratio": covey.RatioKMeans,
}


@contextmanager
def saved(frame):
    with tempfile.TemporaryDirectory() as folder:
        frame.write_csv(file := Path(folder, "table.csv"), float_precision=3)
        yield file


def through_the_page(file, **form):
    """Upload, run and fetch the report, with the requests that the page makes."""
    with TestClient(create_app(max_upload=1000), base_url="http://127.0.0.1") as client:
        upload = client.post("/api/tables", params={"name": file.name}, content=file.read_bytes())
        runs = f"/api/tables/{upload.json()['key']}/runs"
        run = f"{runs}/{client.post(runs, json=form).json()['number']}"
        while client.get(run).json()["state"] == "running":
            time.sleep(0.05)
        client.get(f"{run}/files/report.html").raise_for_status()


def seconds(call):
    return f"{fastest(call, repeats=2, enough=2)[0]:.2f}"


def each_door(frame, method):
    numbers = frame.select(pl.col(pl.Float32, pl.Float64)).to_numpy(order="c")
    with saved(frame) as file:
        return [
            seconds(partial(ESTIMATORS[method]().fit, numbers)) if method in ESTIMATORS else "",
            seconds(partial(covey.cluster, frame, method=method)),
            seconds(partial(command, "cluster", file, "--method", method, "--out", file.parent)),
            seconds(partial(through_the_page, file, method=method)),
        ]


def tables():
    """The default method. Of a mixed table, the estimator gets the numbers."""
    header("table", *DOORS)
    for rows, columns, spread, mixed, dtype in (
        (200, 6, 8, False, np.float64),
        (200, 10, 3, True, np.float32),
        (200, 2_000, 25, False, np.float64),
        (20_000, 3, 3, False, np.float32),
        (20_000, 12, 8, True, np.float64),
        (20_000, 300, 4, False, np.float64),
        (20_000, 2_000, 12, False, np.float32),
        (2_000_000, 4, 8, False, np.float32),
        (2_000_000, 16, 3, True, np.float64),
    ):
        traits = "clear" if spread > 5 else "poor", "mixed" if mixed else "numeric", dtype.__name__
        frame = table(rows, columns, spread, mixed=mixed, dtype=dtype)[0]
        row(f"{rows:,} x {columns:,}, {', '.join(traits)}", *each_door(frame, "auto"))


def methods():
    """Each method, on 10 columns. It chooses k, but for the first two estimators."""
    header("method", "rows", *DOORS)
    for method in (
        "kmeans",
        "minibatch",
        "crow",
        "ratio",
        "buddy",
        "mixture",
        "density",
        "medoids",
    ):
        for rows in SIZES:
            row(method, f"{rows:,}", *each_door(table(rows, 10, 6)[0], method))


def commands():
    """The other commands, on 10 columns."""
    names = ("inspect", "predict", "update", "compare", "track")
    header("rows", *names)
    for rows in SIZES:
        number = pl.int_range(rows)
        frame = table(rows, 10, 6)[0]
        with (
            saved(frame) as file,
            saved(frame.with_columns(id=number // 5, year=2020 + number % 5)) as panel,
        ):
            covey.cluster(frame).save(model := file.with_name("model.covey"))
            given = (
                [file],
                [model, file, "--out", file.with_name("placed.csv")],
                [model, file],
                [file],
                [panel, "--id", "id", "--time", "year", "--out", panel.parent],
            )
            calls = (partial(command, n, *rest) for n, rest in zip(names, given, strict=True))
            row(f"{rows:,}", *map(seconds, calls))


if __name__ == "__main__":
    for part in (tables, methods, commands):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            print(f"\n{part.__doc__}")
            part()
