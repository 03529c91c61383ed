import pytest
from browser import PHONE, browser, visit  # noqa: F401
from results import AWKWARD, awkward, spread, towns

import covey
from covey.report.page import notebook_html, render_page

POINTS = '[data-chart="scatter"] .mark-symbol.role-mark path'
RESULTS = {
    "towns": towns,
    "awkward": awkward,
    "50 groups": lambda: spread(50, 2, 12),
    "one column": lambda: spread(2, 1, 30),
    "500 columns": lambda: spread(4, 500, 15),
}


@pytest.fixture
def show(visit, tmp_path):  # noqa: F811
    def open_page(page, **options):
        (tmp_path / "report.html").write_text(page, encoding="utf-8")
        return visit((tmp_path / "report.html").as_uri(), **options)

    return open_page


@pytest.mark.parametrize("name", RESULTS)
def test_every_chart_draws_offline_and_fits_a_phone(show, name):
    result = RESULTS[name]()
    seen = show(render_page(result.outcome), viewport=PHONE)
    seen.wait_for_charts()
    charts = seen.page.locator("[data-chart]").all()
    assert len(charts) >= 5
    for chart in charts:
        marks = chart.locator(".role-mark > path")
        assert marks.count() > 0 and "NaN" not in chart.inner_html()
    assert seen.page.locator(POINTS).count() == len(result.labels)
    assert seen.page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    assert (seen.errors, seen.requests) == ([], [])


def test_the_first_screen_has_the_verdict_the_names_and_the_caveat(show):
    page = show(render_page(towns().outcome)).page
    header = page.locator("header")
    assert header.bounding_box()["height"] < page.viewport_size["height"]
    for text in ["distinct groups", "Each row", "Bear in mind", *towns().names]:
        assert text in header.inner_text()


def test_text_that_looks_like_code_stays_text(show):
    result = awkward()
    seen = show(render_page(result.outcome))
    seen.wait_for_charts()
    text = seen.page.locator("main").inner_text()
    assert all(chunk in text for chunk in AWKWARD)
    assert AWKWARD[1] in seen.page.locator('[data-chart="columns"]').text_content()

    seen.page.locator(POINTS).last.scroll_into_view_if_needed()
    for point in seen.page.locator(POINTS).all()[-3:]:
        point.hover(force=True)
        tip = seen.page.locator(".tip").text_content().split("\n")
        assert (
            tip[0].removesuffix(" (outlier)") in result.table.data["who"]
            and tip[-1].split(" · ")[1] in result.names
        )
    assert seen.page.locator("#bold").count() == 0
    assert (seen.errors, seen.requests) == ([], [])


def test_text_and_tables_show_without_scripts(show):
    page = show(render_page(towns().outcome), java_script_enabled=False).page
    assert page.locator(".heat").first.is_visible() and page.locator("article").count() == 3
    assert "Town Aa" in page.locator("#cards").inner_text()


def test_a_chart_can_be_saved_from_the_page(show):
    seen = show(render_page(towns().outcome))
    seen.wait_for_charts()
    with seen.page.expect_download() as saving:
        seen.page.locator("#scatter").get_by_text("Save PNG").click()
    assert saving.value.path().read_bytes().startswith(b"\x89PNG") and not seen.errors


def test_nothing_is_cut_off_in_print(show):
    page = show(
        render_page(spread(10, 30, 10).outcome), viewport={"width": 690, "height": 1000}
    ).page
    page.emulate_media(media="print")
    page.wait_for_selector("body[data-drawn]")
    assert page.evaluate("document.documentElement.scrollWidth") <= 690


def test_the_notebook_view_draws_and_its_links_stay_inside(show):
    seen = show('<meta charset="utf-8">' + notebook_html(render_page(towns().outcome)))
    frame = seen.page.frame_locator("iframe")
    frame.locator("body[data-drawn]").wait_for()
    frame.locator("nav").get_by_text("Scatter plot").click()
    assert frame.locator(POINTS).count() == 60
    assert seen.page.frames[1].evaluate("scrollY") > 0
    assert (seen.errors, seen.requests) == ([], [])


def test_a_row_is_found_by_a_part_of_its_name_or_by_its_number(show):
    result = towns()
    seen = show(result.report())
    box, found = seen.page.get_by_label("Find a row"), seen.page.locator("#search tbody tr")
    for query in ("tówn ce", "29"):
        box.fill(query)
        assert found.count() == 1 and "Town Ce" in found.inner_text()
        assert result.names[result.labels[28]] in found.inner_text()
    box.fill("town")
    assert "60 rows match. The first 40" in seen.page.locator("#search").inner_text()
    box.fill("nowhere")
    assert found.count() == 0 and not seen.errors


def test_a_name_that_is_found_stays_text(show):
    seen = show(awkward().report())
    seen.page.get_by_label("Find a row").fill("bold")
    assert AWKWARD[0] in seen.page.locator("#search tbody").inner_text()
    assert seen.page.locator("#bold").count() == 0 and not seen.errors


def test_headings_stay_in_view_in_a_long_table(show):
    page = show(spread(50, 2, 12).report()).page
    page.wait_for_selector("#groups .fits")
    page.locator("#groups tbody tr").nth(20).evaluate("row => row.scrollIntoView()")
    heading, menu = (page.locator(each).bounding_box() for each in ("#groups thead", "nav"))
    assert heading["y"] == pytest.approx(menu["height"], abs=2)


@pytest.mark.parametrize("media", ["screen", "print"])
def test_headings_are_unbroken_with_twelve_groups_and_print_marks_what_is_folded(show, media):
    table = spread(12, 14, 10).table.data
    table = table.rename(
        {name: "confectioner" + chr(97 + at) for at, name in enumerate(table.columns)}
    )
    page = show(covey.cluster(table, k=12, method="kmeans").report()).page
    page.set_viewport_size({"width": 690, "height": 1000})
    page.emulate_media(media=media)
    lines = """cells => cells.map(cell => {
        const range = new Range();
        range.selectNodeContents(cell);
        return range.getClientRects().length;
    })"""
    assert page.locator(".heat").first.locator("thead th").evaluate_all(lines) == [1] * 10
    mark = page.locator("#profiles summary").evaluate("s => getComputedStyle(s, '::after').content")
    assert ("not printed" in mark) == (media == "print")
