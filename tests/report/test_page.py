import html
import re

import numpy as np
import polars as pl
import pytest
from grouped_rows import blobs, explained
from page_text import words
from results import changed, spread, towns, with_verdict

import covey
from covey.report import html as report_html
from covey.report.charts import flow_chart
from covey.report.charts.chart import COLOURS, cluster_colours
from covey.report.charts.flow import Partition
from covey.report.page import notebook_html, render_page
from covey.report.projection import project_rows


def test_the_sections_come_in_order():
    found = re.findall(r'<(?:header|section) id="(\w+)"', render_page(towns().outcome))
    assert found == [
        "verdict",
        "groups",
        "search",
        "profiles",
        "cards",
        "scatter",
        "rules",
        "evidence",
        "appendix",
    ]


def test_the_page_says_what_was_done():
    result = towns()
    text = words(render_page(result.outcome))
    for expected in (
        "Town Aa",
        "Share of spend",
        "zone: South",
        "weighted by “people”",
        "2 groups",
    ):
        assert expected in text
    assert result.outcome.command in text and result.columns_set_aside["year"] in text


def test_slices_are_called_slices_everywhere():
    page = render_page(with_verdict(towns(), "continuum").outcome)
    assert "3 slices" in words(page)
    assert "group" not in words(page).lower().replace("no natural groups", "")
    assert '"title":"Slices"' in page and '"title":"Groups"' not in page


@pytest.mark.parametrize("shape", [(50, 500, 4), (3, 3, 20_000), (300, 2, 5)])
def test_the_page_stays_under_3_mb(shape):
    assert len(render_page(spread(*shape).outcome).encode()) < 3_000_000


def test_the_scatter_plot_says_how_much_it_shows():
    result = spread(8, 6, 20)
    variances = np.linalg.eigvalsh(np.cov(result.outcome.evidence.points.T))
    assert (
        f"shows {variances[-2:].sum() / variances.sum():.0%} of"
        in project_rows(result.outcome).caption
    )


def test_two_plain_columns_are_plotted_in_their_own_units():
    result = spread(50, 2, 12)
    layout = project_rows(result.outcome)
    assert layout.axes == result.columns
    np.testing.assert_array_equal(layout.points, result.table.data.to_numpy()[layout.rows])


def test_an_outlying_row_is_shown_with_its_odd_cell():
    columns, _ = blobs({"income": [20, 60], "age": [30, 60], "visits": [9, 2]}, 100, noise=2)
    columns["income"][7] = 666_666
    text = words(render_page(covey.cluster(pl.DataFrame(columns), k=2).outcome))
    assert "Row 8 outlying: income is 666,666" in text


def test_groups_formed_by_a_column_without_measures_still_get_a_page():
    result = towns()
    found = explained(result.table.data, result.labels, used=["town"], kinds={"town": "text"})
    text = words(render_page(changed(result, explanation=found, columns=["town"]).outcome))
    assert len(set(found.names)) == 3 and "Rules of thumb" not in text and "Town" in text


def test_neighbours_differ_in_colour_when_colours_run_out():
    places = np.random.default_rng(0).permutation(40)
    colours = np.array(cluster_colours(np.column_stack([places, np.zeros(40)])))[np.argsort(places)]
    assert set(colours) == set(COLOURS) and (colours[1:] != colours[:-1]).all()


def test_ribbons_carry_the_rows_present_at_both_partitions():
    before, after = np.array([0, 0, 0, 1, 1]), np.array([0, 0, 1, 1, -1])
    partitions = [Partition("2020", before, before), Partition("2021", after, after)]
    spec = flow_chart("moves", "Moves", "", partitions, ["A", "B"], COLOURS[:2]).spec
    ribbons = spec["layer"][0]["data"]["values"]
    assert [ribbon["tip"] for ribbon in ribbons] == ["A\n2 rows", "A\n1 row", "B\n1 row"]
    assert [r["y2"][0] - r["y"][0] for r in ribbons] == pytest.approx([0.4, 0.2, 0.2])


def test_the_notebook_view_holds_the_whole_page():
    inner = re.search(r'srcdoc="([^"]*)"', notebook_html(render_page(towns().outcome)))[1]
    assert html.unescape(inner) == render_page(towns().outcome)


@pytest.mark.parametrize(("writable", "builds"), [(True, 1), (False, 2)])
def test_the_script_is_built_once_and_needs_no_cache(tmp_path, monkeypatch, writable, builds):
    built = []
    if not writable:
        (tmp_path / "cache").touch()
    monkeypatch.setattr(
        report_html, "user_cache_path", lambda *_, **__: tmp_path / "cache" / "covey"
    )
    monkeypatch.setattr("vl_convert.javascript_bundle", lambda _: built.append(1) or "π")
    assert [report_html.vega_bundle.__wrapped__() for _ in range(2)] == ["π", "π"]
    assert len(built) == builds


def test_the_first_screen_says_that_limits_moved_rows_and_curls_its_quotes():
    table = {"cluster": [1, 2] * 30, "x": [0, 1, 2, 3, 4, 50] * 10, "y": [0, 1, 1, 0, 2, 60] * 10}
    for is_limited in (False, True):
        result = covey.cluster(pl.DataFrame(table), k=2, method="kmeans", equal_size=is_limited)
        opening = result.report().partition("<header")[2].partition("</header>")[0]
        assert ("keep your limits" in opening) == is_limited
        assert "“cluster” formed no groups" in opening
