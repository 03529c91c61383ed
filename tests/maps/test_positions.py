"""Latitude and longitude: found as a pair, compared on the globe, named and drawn by compass."""

import sqlite3

import numpy as np
import polars as pl
import pytest
from grouped_rows import explained
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.pairwise import haversine_distances

import covey
from covey.preprocessing.fitting import fit_columns

KINDS = {"lat": "latitude", "lon": "longitude"}
PACIFIC = {"North-west": (-12, 168), "Centre": (-20, 180), "South-east": (-28, -168)}
WORLD = [(50, 10), (-30, 150), (40, -100), (0, 180)]


def places(centres, rows=300, spread=1.2, seed=0):
    draw = np.random.default_rng(seed)
    truth = np.arange(rows) % len(centres)
    lat, lon = (np.array(list(centres))[truth] + draw.normal(0, spread, (rows, 2))).T
    return pl.DataFrame({"lat": lat, "lon": (lon + 180) % 360 - 180}), truth


def roles(frame, **options):
    return {c["name"]: (c["role"], c["use"]) for c in covey.inspect(frame, **options)["columns"]}


@pytest.mark.parametrize(
    "names",
    [
        ("lat", "long"),
        ("Latitude", "Longitude"),
        ("pickup_lat", "pickup_lng"),
        ("gpslat", "gpslon"),
    ],
)
def test_a_pair_is_found_by_its_names_and_can_be_undone(names):
    frame = places([(40, 10)])[0].rename(dict(zip(KINDS, names, strict=True)))
    assert [kind for kind, _ in roles(frame).values()] == ["latitude", "longitude"]
    assert {kind for kind, _ in roles(frame, quantity=names).values()} == {"quantity"}


@pytest.mark.parametrize(
    ("names", "centre"),
    [
        (("accel_lat", "accel_long"), (9, 9)),
        (("lat", "long"), (0, 0)),
        (("lat", "long"), (120, 40)),
        (("start_lat", "end_lon"), (40, 10)),
        (("flat", "long"), (40, 10)),
    ],
)
def test_other_numbers_are_no_position(names, centre):
    frame = places([centre])[0].rename(dict(zip(KINDS, names, strict=True)))
    assert {kind for kind, _ in roles(frame).values()} == {"quantity"}


@pytest.mark.parametrize(("centre", "spread"), [((60, 180), 6), ((-35, 20), 0.01)])
def test_distances_are_those_on_the_globe(centre, spread):
    frame = places([centre], spread=spread)[0]
    points = fit_columns(frame, KINDS).encode(frame)
    pairs = np.triu_indices(len(frame), 1)
    ours = np.linalg.norm(points[:, None] - points, axis=2)[pairs]
    ratios = ours / haversine_distances(np.radians(frame.to_numpy()))[pairs]
    assert ratios.max() / ratios.min() < 1.04
    assert points.var(axis=0).sum() == pytest.approx(2)


def test_far_places_are_ranked_as_by_great_circles():
    frame = places(WORLD, 60, 8)[0]
    points = fit_columns(frame, KINDS).encode(frame)
    ours = np.linalg.norm(points[:, None] - points, axis=2)
    true = haversine_distances(np.radians(frame.to_numpy()))
    assert (ours.argsort(axis=1) == true.argsort(axis=1)).all()


def test_groups_across_the_date_line_are_whole_named_and_drawn_north_up():
    frame, truth = places(PACIFIC.values())
    result = covey.cluster(frame.select("lon", "lat"))
    assert adjusted_rand_score(truth, result.labels) == 1
    assert [result.names[label] for label in result.labels[:3]] == list(PACIFIC)
    assert result.caveats == []
    middle = result.summary()["clusters"][result.labels[1]]
    assert all(abs(t["mean"]) > 179 for t in middle["traits"] if t["column"] == "lon")
    charts = {chart.key: chart.spec for chart in result.charts()}
    assert "scatter" not in charts
    assert charts["map"]["projection"]["reflectY"]
    numbers = charts["map"]["layer"][-1]["data"]["values"]
    west, centre, east = (numbers[label] for label in result.labels[:3])
    assert west["x"] < centre["x"] < east["x"]
    assert west["y"] > centre["y"] > east["y"]


def test_other_columns_join_the_compass_in_a_name():
    frame, truth = places([(50, 10), (50, 10), (40, 10)], spread=0.8)
    depth = np.array([10, 90, 50])[truth] + np.random.default_rng(1).normal(0, 3, len(truth))
    result = covey.cluster(frame.with_columns(depth=depth), k=3)
    names = [result.names[label] for label in result.labels[:3]]
    assert names[:2] == ["North, low depth", "North, high depth"]
    assert names[2].startswith("South")


def test_places_without_gaps_are_cut_into_compact_territories():
    lat, lon = np.random.default_rng(0).uniform((30, -120), (45, -75), (400, 2)).T
    frame = pl.DataFrame({"lat": lat, "lon": lon})
    result = covey.cluster(frame, k=12)
    assert (result.labels == covey.cluster(frame, k=12, method="kmeans").labels).all()
    assert not any("(" in name or "lat" in name for name in result.names)


@pytest.mark.parametrize("centres", [list(PACIFIC.values()), WORLD])
def test_the_saved_model_and_its_sql_place_new_rows_alike(centres, tmp_path):
    def table(seed, spread):
        frame, truth = places(centres, spread=spread, seed=seed)
        return frame.with_columns(kind=pl.Series(np.array(list("abcd"))[truth]), size=truth + 0.5)

    covey.cluster(table(0, 2), k=len(centres), method="kmeans").save(tmp_path / "m.covey")
    model, new = covey.load(tmp_path / "m.covey"), table(1, 25)
    new[0, "lat"], new[1, "lon"], new[2, "lat"], new[3, "lon"] = None, None, 999, 190
    new = new.with_columns(kind=pl.lit(None, pl.String), size=pl.lit(None, pl.Float64))
    database = sqlite3.connect(":memory:")
    database.execute("CREATE TABLE t (lat REAL, lon REAL, kind TEXT, size REAL)")
    database.executemany("INSERT INTO t VALUES (?, ?, ?, ?)", new.rows())
    found = database.execute(covey.sql(model, table="t", dialect="sqlite"))
    at = [column[0] for column in found.description].index("cluster")
    assert [row[at] for row in found] == model.predict(new).tolist()


def test_a_position_that_describes_is_mapped_and_a_respondents_is_not():
    frame = places([(40, 10)], 120)[0]
    answers = {f"q{at}": np.random.default_rng(at).integers(1, 6, 120) for at in range(5)}
    mapped = covey.cluster(frame.with_columns(**answers), k=2, method="kmeans", describe="lat,lon")
    assert {"map", "scatter"} <= {chart.key for chart in mapped.charts()}
    export = frame.rename({"lat": "LocationLatitude", "lon": "LocationLongitude"})
    export = export.with_columns(Progress=pl.int_range(120) % 101, **answers)
    result = covey.cluster(export, k=2, method="kmeans")
    assert result.columns == list(answers)
    assert "map" not in {chart.key for chart in result.charts()}


def named_tiles(tiles, rows=200):
    """The names of clusters that fill these boxes of (south, north, west, east, share of rows)."""
    draw = np.random.default_rng(0)
    parts = [draw.uniform((s, w), (n, e), (int(rows * share), 2)) for s, n, w, e, share in tiles]
    labels = np.arange(len(parts)).repeat([len(part) for part in parts])
    return explained(dict(zip(KINDS, np.vstack(parts).T, strict=True)), labels, kinds=KINDS).names


MAINLAND = {
    "West": (30, 48, -124, -106, 1),
    "North": (39, 48, -106, -88, 1),
    "South": (30, 39, -106, -88, 1),
    "North-east": (37, 46, -88, -70, 3),
    "South-east": (28, 37, -88, -70, 2),
}
OUTLYING = {
    "Far north-west": (58, 68, -160, -145, 0.6),
    "Far south-west": (19, 22, -158, -155, 0.1),
}


@pytest.mark.parametrize("tiles", [MAINLAND, MAINLAND | OUTLYING])
def test_names_go_by_the_ground_covered_and_outlying_places_do_not_shift_them(tiles):
    assert named_tiles(tiles.values()) == list(tiles)


def test_a_place_on_another_continent_is_given_its_degrees():
    *names, remote = named_tiles([*MAINLAND.values(), (13, 13.4, 144.6, 145, 0.1)])
    assert names == list(MAINLAND) and remote.endswith("near 13°N 145°E")


def test_a_crowded_capital_is_not_the_centre_and_its_sides_are_told_apart():
    capital = [(50, 50.3, 3.4, 3.7, 4), (50, 50.3, 3.7, 4, 4)]
    towns = [(50, 50.3, -4, -3.7, 1), (55, 55.3, -4, -3.7, 1), (55, 55.3, 3.7, 4, 1)]
    assert named_tiles(capital + towns) == [
        *("South-east, western part", "South-east, eastern part"),
        *("South-west", "North-west", "North-east"),
    ]
