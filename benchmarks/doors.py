"""Seconds through each way in: the estimator, the function, the command and the web page.

The command and the page read a CSV file and make the report. The seed draws every shape.
"""

import json
import tempfile
import time
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from fastapi.testclient import TestClient
from job import command, drawn_tables, table
from rollup import OPTIONS as LOG_OPTIONS
from rollup import make_log
from timing import fastest, header, log_uniform, row, run_parts

import covey
from covey.option_fields import flag
from covey.web.app import create_app

DOORS = ("estimator", "covey.cluster()", "command", "web page")
ESTIMATORS = {
    "auto": covey.AutoCluster,
    "kmeans": partial(covey.KMeans, 5),
    "minibatch": partial(covey.MiniBatchKMeans, 5),
    "crow": covey.CrowKMeans,
    "ratio": covey.RatioKMeans,
}


def shapes(seed):
    """The rows and columns of a small, a middling and a large table. Rows come in fives."""
    random = np.random.default_rng(seed)
    sizes = (30, 100), (2_000, 8_000), (100_000, 300_000)
    return [(5 * log_uniform(random, *size), log_uniform(random, 6, 24)) for size in sizes]


@contextmanager
def saved(frame):
    with tempfile.TemporaryDirectory() as folder:
        frame.write_csv(file := Path(folder, "table.csv"), float_precision=3)
        yield file


def through_the_page(file, **form):
    """Upload, run and fetch the report, with the requests that the page makes."""
    with TestClient(create_app(max_upload=1000), base_url="http://127.0.0.1") as client:
        upload = client.post("/api/tables", params={"name": file.name}, content=file.read_bytes())
        held = f"/api/tables/{upload.json()['key']}"
        if path := form.get("regions"):
            sent = client.post(
                f"{held}/attachments", params={"name": path.name}, content=path.read_bytes()
            )
            form["regions"] = sent.json()["label"]
        run = f"{held}/runs/{client.post(f'{held}/runs', json=form).json()['number']}"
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


def tables(seed):
    """The default method. Of a mixed table, the estimator gets the numbers."""
    header("table", *DOORS)
    for name, frame, _ in drawn_tables(seed):
        row(name, *each_door(frame, "auto"))


def methods(seed):
    """Each method. It chooses k, but for the first two estimators."""
    header("method", "table", *DOORS)
    for method in (
        "kmeans",
        "minibatch",
        "crow",
        "ratio",
        "buddy",
        "mixture",
        "density",
        "medoids",
        "graph",
        "ward",
    ):
        for rows, columns in shapes(seed):
            row(
                method,
                f"{rows:,} x {columns}",
                *each_door(table(rows, columns, 6, seed)[0], method),
            )


def square_regions(count):
    """GeoJSON for a grid of regions, named R0, R1 and so on."""
    corners = np.array([(0, 0), (1, 0), (1, 1), (0, 1), (0, 0)])
    rings = (((corners + divmod(at, 20)) / 2).tolist() for at in range(count))
    features = [
        {
            "type": "Feature",
            "properties": {"name": f"R{at}"},
            "geometry": {"type": "Polygon", "coordinates": [ring]},
        }
        for at, ring in enumerate(rings)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features})


def feature_jobs(rows, columns, seed, folder):
    """Each feature's name, with a table for it and its options."""
    frame, truth = table(rows, columns, 6, seed)
    random = np.random.default_rng(seed)
    (outlines := Path(folder, "regions.geojson")).write_text(square_regions(count := 60))
    region = "R" + pl.Series(truth * 12 + random.integers(count // 5, size=rows)).cast(pl.String)
    ratings = frame.select((pl.all() + 3).round().clip(1, 5).cast(pl.Int8))
    years = frame.select(pl.all() + 10).rename(
        {n: str(2000 + j) for j, n in enumerate(frame.columns)}
    )
    yield "`-k 3..6`", frame, {"k": "3..6"}
    yield "`--equal-size`", frame, {"k": "5", "equal_size": True}
    yield "`--regions`", frame.with_columns(region=region), {"regions": outlines}
    yield "`--by pattern`", ratings, {"by": "pattern"}
    yield "`--by trend`", years, {"by": "trend"}
    yield "purchase log, ten lines for each row", make_log(10 * rows, seed), LOG_OPTIONS


def features(seed):
    """Features that have steps of their own."""
    header("feature", "table", *DOORS[1:])
    for rows, columns in shapes(seed):
        with tempfile.TemporaryDirectory() as folder:
            for name, frame, options in feature_jobs(rows, columns, seed, folder):
                flags = [
                    flag(key) if value is True else f"{flag(key)}={value}".replace("-k=", "-k")
                    for key, value in options.items()
                ]
                with saved(frame) as file:
                    calls = (
                        partial(covey.cluster, frame, **options),
                        partial(command, "cluster", file, *flags, "--out", file.parent),
                        partial(through_the_page, file, **options),
                    )
                    row(name, f"{rows:,} x {columns}", *map(seconds, calls))


def commands(seed):
    """The other commands."""
    names = ("inspect", "predict", "update", "compare", "track")
    header("table", *names)
    for rows, columns in shapes(seed):
        number = pl.int_range(rows)
        frame = table(rows, columns, 6, seed)[0]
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
            row(f"{rows:,} x {columns}", *map(seconds, calls))


if __name__ == "__main__":
    run_parts(__doc__, tables, methods, features, commands)
