"""What sets a map's frame, and which labels it has room for."""

import itertools

import numpy as np
import pytest
from browser import DESKTOP, PHONE, browser, visit  # noqa: F401

from covey.explain.regions import Region
from covey.report.charts.map import region_chart
from covey.report.html import _environment, render
from covey.report.outlines import drawable


def box(x, y=0, width=1, height=1):
    corners = [[x, y], [x + width, y], [x + width, y + height], [x, y + height]]
    return [[np.array(corners, float)]]


def drawn(shapes, filled):
    return list(map(bool, drawable(shapes, np.arange(len(shapes)) < filled)))


def test_far_outlines_without_rows_are_left_off_and_neighbours_stay():
    mainland = [box(x, 0, 4, 4) for x in (0, 4, 8, 12)]
    assert drawn([*mainland, box(16.2), box(0, 9), box(22)], 2) == [True] * 5 + [False] * 2
    assert drawn([box(0, 9), *mainland], 2) == [True] * 5


def test_a_few_regions_among_many_get_a_close_up():
    assert drawn([box(0, 0, 2, 2), *(box(x) for x in range(2, 40))], 1) == [True] * 2 + [False] * 37


@pytest.mark.parametrize(("viewport", "named"), [(PHONE, 0), (DESKTOP, 5)])
def test_labels_never_touch(visit, tmp_path, viewport, named):  # noqa: F811
    strips = [box(x, y, 10, 1) for x in range(0, 60, 10) for y in range(20)]
    strips[:0] = [box(x, 20, 10, 10) for x in range(0, 60, 10)]
    regions = [Region("Long Island", shape, 0, 1.0, 1) for shape in strips]
    looks = {"tips": ["tip"] * len(regions), "labels": ["A"], "colours": ["#000000"]}
    chart = region_chart("Map", "", regions, in_degrees=False, **looks)
    template = _environment().from_string(
        '{% extends "base.html" %}{% block body %}<div data-chart="map"></div>{% endblock %}'
    )
    (tmp_path / "map.html").write_text(render(template, [chart]), encoding="utf-8")
    seen = visit((tmp_path / "map.html").as_uri(), viewport=viewport)
    seen.wait_for_charts()
    labels = seen.page.locator(".mark-text.role-mark text")
    boxes = labels.evaluate_all("all => all.map((each) => each.getBoundingClientRect().toJSON())")
    assert len(boxes) >= 6 and labels.filter(has_text="Long Island").count() >= named
    for a, b in itertools.combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) <= 0
