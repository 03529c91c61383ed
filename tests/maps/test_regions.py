"""`--regions`: reading outlines, matching them to rows, and drawing them."""

import json

import numpy as np
import polars as pl
import pytest
from browser import PHONE, browser, visit  # noqa: F401
from households import EXAMPLE, households

import covey
from covey.io import outlines
from covey.report.outlines import MOST_POINTS, drawable, signed_area

QUICK = {"k": 3, "method": "kmeans"}
ZONES = ["North", "South", "Coast"]


def square(x, y=0.0, size=1.0):
    return [[x, y], [x + size, y], [x + size, y + size], [x, y + size], [x, y]]


def geojson(properties, shapes=None):
    """Squares in a row, unless `shapes` gives each region's polygons."""
    shapes = shapes or [[[square(at)]] for at in range(len(properties))]
    features = [
        {
            "type": "Feature",
            "properties": own if isinstance(own, dict) else {"name": own},
            "geometry": {"type": "MultiPolygon", "coordinates": shape},
        }
        for own, shape in zip(properties, shapes, strict=True)
    ]
    return {"type": "FeatureCollection", "features": features}


def mapped(regions, names=ZONES, **options):
    table = households(90)[0].with_columns(pl.col("zone").replace(ZONES, names))
    return covey.cluster(table, regions=regions, **QUICK | options)


def shapes_of(result):
    spec = next(chart.spec for chart in result.charts() if chart.key == "map")
    return spec["layer"][0]["data"]["values"]


def test_names_match_whatever_their_case_or_accents_and_the_rest_is_listed():
    names = ["SAO TOME", "cote-d’or", "Atlantis"]
    file = [{"id2": at, "NAME_1": n} for at, n in enumerate(["São Tomé", "Côte d'Or", "Łódź"])]
    result = mapped(geojson(file), names)
    found = result.summary()["regions"]
    assert (found["columns"], found["properties"]) == (["zone"], ["NAME_1"])
    assert [(each["region"], each["cluster"]) for each in found["matched"]] == [
        ("São Tomé", 0),
        ("Côte d'Or", 1),
    ]
    assert (found["unmatched_values"], found["unmatched_regions"]) == (["Atlantis"], ["Łódź"])
    assert any("Atlantis" in each and "Łódź" in each for each in result.caveats)
    assert "zone" not in result.columns
    assert "--regions" not in result.summary()["command"]


@pytest.mark.parametrize(
    ("names", "file"),
    [
        (["1", "2", "13"], ["01", "02", "13"]),
        (["Kano", "Oyo", "Edo"], ["Kano State", "Oyo State", "State of Edo"]),
        (["Chad", "Mali", "USA"], ["Chad", "Mali", {"name": "United States", "iso": "USA"}]),
        (["Lodz", "Tromso", "Izmir"], ["Łódź", "Tromsø", "İzmir"]),
    ],
)
def test_other_spellings(names, file):
    matched = mapped(geojson(file), names).summary()["regions"]["matched"]
    assert [each["cluster"] for each in matched] == [0, 1, 2]


def test_a_second_column_tells_namesakes_apart():
    table = households(90)[0].with_columns(
        county=pl.col("zone").replace(ZONES, ["Lake", "Lake", "Polk"]),
        zone=pl.col("zone").replace(ZONES, ["Ohio", "Utah", "Utah"]),
    )
    pairs = [("Lake", "Ohio"), ("Lake", "Utah"), ("Polk", "Utah"), ("Polk", "Ohio")]
    file = geojson([{"name": county, "state": state} for county, state in pairs])
    assert [each["group"] for each in shapes_of(covey.cluster(table, regions=file, **QUICK))] == [
        *range(3),
        -1,
    ]


@pytest.mark.parametrize("engine", [{}, {"engine": "disk", "memory": "1MB"}])
def test_the_commonest_group_goes_by_weight(engine, tmp_path):
    table, draw = households(3000)[0].drop("zone"), np.random.default_rng(1)
    table = table.with_columns(
        place=pl.Series(draw.choice(list("abcd"), 3000)), w=draw.lognormal(0, 2.5, 3000)
    )
    table.write_csv(path := tmp_path / "t.csv")
    result = covey.cluster(path, regions=geojson(list("abcd")), weight="w", **QUICK | engine)
    for each in result.summary()["regions"]["matched"]:
        own = (table["place"] == each["region"]).to_numpy()
        sums = np.bincount(result.labels[own], table["w"].to_numpy()[own])
        assert (each["cluster"], each["rows"]) == (sums.argmax(), own.sum())
        assert each["share"] == pytest.approx(sums.max() / sums.sum())


def test_topojson_gives_the_same_map_from_the_layer_that_matches(write_file):
    uprights = [[[x, 0], [0, 2]] for x in (0, 2, 4, 6)]
    bottoms, tops = ([[[x, y], [2, 0]] for x in (0, 2, 4)] for y in (0, 2))
    members = [
        {"type": "Polygon", "id": name, "arcs": [[4 + at, at + 1, ~(7 + at), ~at]]}
        for at, name in enumerate(ZONES)
    ]
    topology = {
        "type": "Topology",
        "transform": {"scale": [0.5, 0.5], "translate": [0, 0]},
        "arcs": [*uprights, *bottoms, *tops],
        "objects": {
            "nation": {"type": "Polygon", "arcs": [[4, 5, 6, 3, -10, -9, -8, -1]]},
            "zones": {"type": "GeometryCollection", "geometries": members},
        },
    }
    ours, theirs = (
        [(each["group"], {*map(tuple, each["coordinates"][0][0])}) for each in shapes_of(mapped(f))]
        for f in (write_file(json.dumps(topology), "zones.json"), geojson(ZONES))
    )
    assert ours == theirs


@pytest.mark.parametrize("step", [1, -1])
def test_rings_are_wound_for_vega_however_they_came(step):
    shape = [[np.array(square(0, 0, 9)[::step]), np.array(square(3, 3)[::step])]]
    ((outer, hole),) = drawable([shape], np.ones(1, bool))[0]
    assert (signed_area(outer), signed_area(hole)) == (-81, 1)


def test_regions_stay_together_across_the_date_line():
    jumping = [[179, 2], [-179, 2], [-179, 4], [179, 4], [179, 2]]
    shapes = [[[square(177, 0, 2)]], [[square(179)], [square(-180)]], [[jumping]]]
    drawn = shapes_of(mapped(geojson(ZONES, shapes)))
    widths = [np.ptp([x for p in each["coordinates"] for x, _ in p[0]]) for each in drawn]
    assert widths == pytest.approx([5000] * 3, rel=0.03)


def test_detailed_outlines_are_simplified_and_keep_their_area():
    angles = np.linspace(0, 2 * np.pi, 3000)
    radii = 0.4 + np.random.default_rng(0).normal(0, 0.02, (100, 3000))
    rings = [
        np.c_[r * np.cos(angles) + at % 10, r * np.sin(angles) + at // 10]
        for at, r in enumerate(radii)
    ]
    drawn = [shape[0][0] for shape in drawable([[[ring]] for ring in rings], np.ones(100, bool))]
    assert MOST_POINTS / 2 < sum(map(len, drawn)) <= MOST_POINTS
    assert [-signed_area(ring) for ring in drawn] == pytest.approx([0.16 * np.pi] * 100, rel=0.05)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("PK\x03\x04", "not valid GeoJSON"),
        ("[" * 100_000, "not valid GeoJSON"),
        ('{"type": "Polygon", "coordinates": [[[0, 0], [1, NaN], [1, 1]]]}', "not valid GeoJSON"),
        ('{"type": "Point", "coordinates": [0, 0]}', "no polygons"),
        (json.dumps(geojson(["x", "y"])), 'no property.*"zone".*"name: x"'),
        (" " * 200_001, "past the limit"),
        (None, "cannot read"),
    ],
    ids=range(7),
)
def test_refusals(content, words, write_file, tmp_path, monkeypatch):
    monkeypatch.setattr(outlines, "MOST_BYTES", 200_000)
    with pytest.raises(covey.CoveyError, match=words):
        mapped(tmp_path / "absent.json" if content is None else write_file(content, "r.json"))


def test_two_numberings_from_one_are_no_match():
    table = households(90)[0].with_columns(id=pl.int_range(1, 91))
    with pytest.raises(covey.CoveyError, match="no property"):
        covey.cluster(table, regions=geojson([{"id": at} for at in range(1, 9)]), **QUICK)


def test_an_ignored_column_stays_off_the_map():
    with pytest.raises(covey.CoveyError, match="not to --ignore"):
        mapped(geojson(ZONES), ignore="zone")


def test_outlines_that_match_nothing_lie_under_positions():
    lat, lon = np.random.default_rng(0).uniform((40, 10), (41, 12), (60, 2)).T
    file = geojson(["x", "y"], [[[square(10, 40)]], [[square(11, 40)]]])
    result = covey.cluster(pl.DataFrame({"lat": lat, "lon": lon}), regions=file, **QUICK)
    assert len(shapes_of(result)[0]["coordinates"]) == 2


def test_the_example_is_drawn_in_a_browser_and_names_stay_text(visit, tmp_path):  # noqa: F811
    file = json.loads(EXAMPLE.with_name("generated_regions.geojson").read_text(encoding="utf-8"))
    file["features"][0]["properties"]["name"] = "</script><img src=x onerror=alert(1)>"
    covey.cluster(EXAMPLE, regions=file, k=4, method="kmeans", out=tmp_path, export="svg")
    assert ">Marn<" in (tmp_path / "charts" / "map.svg").read_text(encoding="utf-8")
    seen = visit((tmp_path / "report.html").as_uri(), viewport=PHONE)
    seen.wait_for_charts()
    shapes = seen.page.locator('[data-chart="map"] .mark-shape path')
    assert shapes.count() == 24
    assert all(20 < each.bounding_box()["width"] < 150 for each in shapes.all())
    shapes.nth(12).hover(force=True)
    assert "Marn" in seen.page.locator(".tip").inner_text()
    assert "<img src=x" in seen.page.locator("#map").inner_text()
    assert (seen.errors, seen.requests) == ([], [])


def test_a_short_form_is_coloured_and_said_aloud():
    file = geojson(["North", "South", "Federal Coastal Zone", "Hills"])
    result = mapped(file, ["North", "South", "FCZ Port"])
    found = result.summary()["regions"]
    assert (found["unmatched_values"], found["unmatched_regions"]) == ([], ["Hills"])
    assert any('"FCZ Port" as "Federal Coastal Zone"' in each for each in result.caveats)


def test_rows_of_different_places_with_one_name_are_not_pooled():
    names = ["Lake", "Lake", *(f"{a}{b}ton" for a in "ABCDEF" for b in "aeiou")]
    table = pl.DataFrame(
        {"county": names, "a": [at % 3 + at / 99 for at in range(32)], "b": [0.5, 1.5] * 16}
    )
    result = covey.cluster(table, regions=geojson(names), **QUICK)
    found = result.summary()["regions"]
    assert (len(found["matched"]), found["unmatched_regions"]) == (30, ["Lake", "Lake"])
    assert any('stay grey: "Lake"' in each for each in result.caveats)


def test_only_free_outlines_in_sight_or_of_like_spelling_are_offered_for_a_misspelling():
    places = {"Kano": 0, "Oyo": 1, "Edo": 2, "Nassarawa": 90, "Atlantis": 95}
    file = geojson(list(places), [[[square(x)]] for x in places.values()])
    (caveat,) = (c for c in mapped(file, ["Kano", "Oyo", "Nasarawa"]).caveats if "lacks" in c)
    assert 'No row matched "Nassarawa", "Edo".' in caveat


def test_namesakes_that_stay_grey_are_not_offered_for_a_misspelling():
    table = households(12)[0].with_columns(zone=pl.Series([*"ABCDEFGHI", "Lake", "Lake", "Zed"]))
    caveats = covey.cluster(
        table, regions=geojson([*"ABCDEFGHIJ", "Lake", "Lake"]), **QUICK
    ).caveats
    assert any('No row matched "J".' in each for each in caveats)
