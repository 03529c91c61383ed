"""The page in headless Chromium, used as a person would use it."""

import json
import re
from pathlib import Path

import polars as pl
import pytest
from browser import PATIENCE, PHONE, browser, visit  # noqa: F401
from playwright.sync_api import expect

from covey import CoveyError, Result, api
from covey.web.form_fields import JOBS, Job

expect.set_options(timeout=PATIENCE * 1000)
POLL = re.compile(r"/api/tables/[\w-]+$")


@pytest.fixture
def page(visit, address):  # noqa: F811
    """The first screen. The test fails if a script does, or if anything is fetched elsewhere."""
    seen = visit(address)
    seen.page.get_by_role("button", name="Choose a file").wait_for()
    yield seen.page
    # Chromium logs every request that fails or is refused, though the page deals with those.
    assert [error for error in seen.errors if not re.search("status of 4|net::", error)] == []
    assert seen.requests == []


def choose(page, contents, name="shops.csv"):
    page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": contents})


def fill_in(page, k="3"):
    page.get_by_label("Method").select_option("kmeans")
    page.get_by_label("Number of groups").fill(k)


def run(page, k="3"):
    fill_in(page, k)
    page.locator("#run").click()
    return report(page)


def report(page):
    expect(page.locator("#screen-groups")).to_be_visible()
    expect(page.locator("iframe")).to_have_count(1)
    frame = page.frame_locator("iframe").first
    frame.locator("body[data-drawn]").wait_for()
    return frame


def download(page, label):
    with page.expect_download() as started:
        page.locator("#downloads").get_by_role("button", name=label).click()
    return started.value


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def test_the_example_by_keyboard_alone(page):
    for key in ("Tab", "Tab", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#table-size")).to_have_text("400 rows, 12 columns")
    for key in ("Tab", "Tab", "4", "Enter"):
        page.keyboard.press(key)
    frame = report(page)
    assert frame.locator("[data-chart] svg").count() == frame.locator("[data-chart]").count() > 0
    expect(page.locator("#name-list textarea")).to_have_count(4)


def test_roles_reach_the_run_and_a_reload_loses_nothing(page, shops):
    choose(page, shops)
    page.get_by_label("Role of fruit").select_option("Left out")
    page.get_by_label("Role of side").select_option("Describes only")
    expect(page.locator("#plan")).to_have_text("in 90 rows, by up to 2 columns")
    page.get_by_label("Role of side").select_option("Forms groups")
    expect(page.locator("#plan")).to_have_text("in 90 rows, by your 3 columns")
    expect(page.locator("#columns li", has_text="your choice")).to_have_count(2)
    run(page, k="2")
    page.reload()
    summary = json.loads(download(page, "Summary").path().read_bytes())
    assert (summary["k"], summary["columns_used"]) == (2, ["bread", "milk", "side"])
    page.go_back()
    expect(page.get_by_label("Number of groups")).to_have_value("2")
    expect(page.locator("#plan")).to_have_text("in 90 rows, by your 3 columns")
    page.get_by_role("button", name="Undo my changes").click()
    expect(page.get_by_label("Role of fruit")).to_have_value("cluster")


def test_odd_text_stays_text_on_a_phone(page, shops):
    odd = ["</script><b id=odd>", "a.b[0]", "__proto__"]
    name = "<img id=odd> O'Neil & Sons"
    page.set_viewport_size(PHONE)
    choose(page, shops.replace(b"bread,milk,fruit", ",".join(odd).encode()), f"{name}.csv")
    expect(page.locator("#columns b")).to_have_text(["shop", *odd, "side"])
    expect(page.locator("#table-name")).to_have_text(f"{name}.csv")
    page.get_by_label("Role of __proto__").select_option("Left out")
    expect(page.locator("#plan")).to_contain_text("3 columns")
    assert fits(page)
    frame = run(page)
    page.get_by_label("Group 0").fill(name)
    labels = download(page, "Your rows")  # Names that were typed but not saved count too.
    assert pl.read_csv(labels.path())["cluster_name"][0] == name
    assert labels.suggested_filename.endswith("O'Neil & Sons-labels.csv")
    expect(frame.locator("#verdict")).to_contain_text(name)
    assert page.locator("#odd").count() == frame.locator("#odd").count() == 0
    assert fits(page)


def test_many_columns_are_searched_and_set_together(page):
    names = [f"{topic} {number}" for topic in ("music", "films", "fears") for number in range(50)]
    rows = [[str((row * 37 + at) ** 3 % 1009 / 10) for at in range(150)] for row in range(30)]
    choose(page, "\n".join(map(",".join, [names, *rows])).encode())
    expect(page.locator("#columns li")).to_have_count(150)
    page.get_by_label("Tick music 5", exact=True).click()
    page.get_by_label("Tick music 14").click(modifiers=["Shift"])
    page.locator("#set-ticked").get_by_text("Describes only").click()
    expect(page.locator("#columns [data-use=describe]")).to_have_count(10)
    page.get_by_label("Search columns").fill("F")
    page.get_by_label("Tick all").click()
    page.locator("#set-ticked").get_by_text("Left out").click()
    expect(page.locator("#plan")).to_contain_text("up to 40 columns")
    for search in ("music 7", "fears 7"):
        page.get_by_label("Search columns").fill(search)
        page.get_by_label("Tick all").click()
    expect(page.locator("#ticked-count")).to_have_text("2 columns ticked, 1 outside this search")
    page.get_by_role("button", name="Only these").click()
    expect(page.locator("#plan")).to_contain_text("by your 2 columns")
    assert fits(page)


def test_an_option_appears_only_with_a_method_that_takes_it(page, shops, endless_job):
    choose(page, shops)
    method, distance = page.get_by_label("Method"), page.get_by_label("Distance")
    method.select_option("medoids")
    distance.select_option("cosine")
    method.select_option("ratio")
    expect(distance).to_have_value("")
    distance.select_option("plain")
    method.select_option("density")
    expect(distance).to_be_hidden()
    with page.expect_request("**/runs?*") as sent:
        page.locator("#run").click()
    given = {name: value for name, value in sent.value.post_data_json.items() if value}
    assert given == {"method": "density"}
    with page.expect_response("**/cancel"):
        page.keyboard.press("Escape")


def test_a_dropped_file_is_taken(page, shops):
    files = page.evaluate_handle(
        """(text) => {
            const files = new DataTransfer();
            files.items.add(new File([text], "dropped.csv"));
            return files;
        }""",
        shops.decode(),
    )
    page.dispatch_event(".drop", "drop", {"dataTransfer": files})
    expect(page.locator("#table-size")).to_have_text("90 rows, 5 columns")


def test_faults_are_shown_and_lead_to_their_field(page, shops):
    choose(page, b"1" * (2**20 + 1))
    expect(page.locator("#start-fault")).to_contain_text("limit of 1 MB")
    choose(page, shops)
    page.get_by_label("Number of groups").fill("1")
    page.locator("#run").click()
    expect(page.locator("#run-fault")).to_contain_text("Number of groups cannot be 1")
    page.locator("#reading-options summary").click()
    page.get_by_label("Sheet").fill("2")
    page.keyboard.press("Tab")
    page.locator("#table-fault").get_by_role("button", name="Sheet").click()
    for key in ("ControlOrMeta+a", "Delete", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#table-size")).to_have_text("90 rows, 5 columns")


def test_the_button_and_a_fault_are_in_view_on_a_small_laptop(page, shops):
    page.set_viewport_size({"width": 1280, "height": 600})
    choose(page, shops)
    page.get_by_text("More options").click()
    page.get_by_label("What to do").select_option("track")
    expect(page.locator("#run-fault")).to_contain_text("Tracking needs Name of each row")
    page.reload()
    expect(page.locator("#columns li")).to_have_count(5)
    for part in ("#run", "#run-fault"):
        expect(page.locator(part)).to_be_in_viewport(ratio=1)


def test_roles_and_typed_values_outlive_a_wrong_header_and_a_reload(page, shops):
    choose(page, shops)
    page.get_by_label("Role of fruit").select_option("Left out")
    page.locator("#reading-options summary").click()
    for header, size in (("3", "88 rows"), ("", "90 rows")):
        page.get_by_label("Header row").fill(header)
        page.keyboard.press("Tab")
        expect(page.locator("#table-size")).to_contain_text(size)
    page.get_by_label("Number of groups").press_sequentially("12")
    page.reload()
    expect(page.get_by_label("Role of fruit")).to_have_value("ignore")
    expect(page.get_by_label("Number of groups")).to_have_value("12")


def test_a_run_shows_progress_outlives_a_reload_and_is_cancelled(page, shops, endless_job):
    choose(page, shops)
    page.locator("#run").click()
    expect(page.locator("#running")).to_contain_text("Counting sheep")
    page.reload()
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "0.25")
    with page.expect_response("**/cancel"):
        page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#running")).to_be_hidden()
    assert endless_job.wait(10)
    expect(page.locator("#run-fault")).to_be_hidden()


def test_hasty_keys_and_failed_polls_lose_no_run(page, shops, held_job):
    choose(page, shops)
    fill_in(page)
    for key in ("Enter", "Escape", "Enter", "Enter"):
        page.keyboard.press(key)
    page.route(POLL, lambda route: route.abort())
    expect(page.locator("#running")).to_contain_text("does not answer")
    page.unroute(POLL)
    held_job.set()
    expect(page.locator("#name-list textarea")).to_have_count(3)
    expect(page.locator("#run-list li")).to_have_count(1)


def test_runs_are_kept_and_compared_and_hand_on_their_names(page, shops):
    choose(page, shops)
    run(page)
    page.get_by_label("Group 2").fill("Dairies")
    page.get_by_role("link", name="Change settings").click()
    expect(run(page, k="4").locator("#verdict")).to_contain_text("Dairies")
    page.get_by_label("Compare with another run").select_option("1")
    expect(page.locator("#comparison tr", has_text="Dairies").last).to_contain_text("20 rows0020")
    page.locator("#run-1").click()
    expect(page.locator("#name-list textarea")).to_have_count(3)
    for number in (0, 1):
        page.get_by_label(f"Tick number {number}").check()
    page.get_by_role("button", name="Merge ticked").click()
    expect(page.locator("#run-list [aria-current]")).to_contain_text("Merged 0, 1")
    expect(page.get_by_label("Group 1")).to_have_value("Dairies")
    page.get_by_role("button", name="this run's settings").click()
    expect(page.get_by_label("Number of groups")).to_have_value("3")


def test_one_more_stays_under_the_pointer_as_runs_are_added(page, shops):
    choose(page, shops)
    run(page, k="2")
    box = page.locator("#more").bounding_box()
    for k in (3, 4):
        page.mouse.click(box["x"] + 9, box["y"] + 9)
        expect(page.locator("#name-list textarea")).to_have_count(k)


def test_a_refused_download_names_no_flag(page, shops, monkeypatch):
    def refuse(*_):
        raise CoveyError("Try a lower -k.")

    monkeypatch.setattr(Result, "save_charts", refuse)
    choose(page, shops)
    run(page)
    page.locator("#downloads").get_by_role("button", name="Charts").click()
    expect(page.locator("#download-fault")).to_have_text("Try a lower Number of groups.")


def test_a_save_disturbs_neither_the_typing_nor_the_report(page, shops):
    choose(page, shops)
    run(page).locator("body").evaluate("scrollTo(0, 900)")
    saves = []
    page.route("**/names", lambda route: saves.append(route), times=1)
    page.get_by_label("Group 0").fill("Green")
    with page.expect_request("**/names"):
        page.keyboard.press("Enter")
    page.keyboard.type("grocers")
    saves[0].continue_()
    expect(page.frame_locator("iframe").last.locator("#verdict b").first).to_have_text("Green")
    assert report(page).locator("body").evaluate("scrollY") == 900
    expect(page.get_by_label("Group 0")).to_have_value("Greengrocers")
    with page.expect_popup() as opened:
        page.get_by_role("link", name="Open the report in full").click()
    expect(opened.value.locator("#verdict")).to_contain_text("Greengrocers")


def test_another_file_costs_neither_this_tab_nor_its_duplicate_anything(page, shops, prices):
    choose(page, shops)
    run(page)
    with page.expect_popup() as opened:
        page.evaluate("void open(location.href)")  # It gets a copy of the tab's storage.
    expect((duplicate := opened.value).locator("#run-list li")).to_have_count(1)
    choose(duplicate, prices, "prices.csv")
    expect(duplicate.locator("#table-name")).to_have_text("prices.csv")
    duplicate.get_by_role("link", name="File").click()
    expect(duplicate.locator("#table-list li")).to_have_text(["prices.csv", "shops.csv"])
    choose(page, b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "cat.png")
    expect(page.locator("#start-fault")).to_contain_text("cat.png")
    page.get_by_role("link", name="Groups").click()
    assert json.loads(download(page, "Summary").path().read_bytes())["k"] == 3


def test_a_file_of_regions_gives_a_map(page):
    page.get_by_role("button", name="Try the example").click()
    page.get_by_text("More options").click()
    with page.expect_file_chooser() as chooser:
        page.get_by_label("Map of regions").click()
    chooser.value.set_files(Path(__file__).parents[2] / "examples" / "generated_regions.geojson")
    expect(page.locator("#columns")).to_contain_text("names the regions of the map")
    run(page)
    assert json.loads(download(page, "Summary").path().read_bytes())["regions"]


def test_a_weight_that_varies_within_an_entity_can_be_chosen(page, prices):
    choose(page, prices)
    page.locator("#advice").get_by_role("button", name="Set this up").click()
    expect(page.locator("#columns b")).to_have_text(["shop", "jam", "tea"])
    page.get_by_text("More options").click()
    page.get_by_label("Weight of each row").select_option("year")
    expect(run(page, k="2").locator("#appendix pre")).to_contain_text("--weight year")


def test_a_short_axis_of_groups_repeats_no_number(page, shops):
    choose(page, shops)
    labels = run(page, k="3..5").locator("[data-chart=curve-1] .role-axis-label").first
    expect(labels.locator("text")).to_have_text(["3", "4", "5"])


def test_a_second_job_gets_a_menu_and_its_own_options(page, monkeypatch):
    def halve(source, **options):
        return api.cluster(source, k=2, method="kmeans", **options)

    monkeypatch.setitem(JOBS, "halve", Job("Split in two", halve, api.InspectOptions))
    page.reload()
    page.get_by_role("button", name="Try the example").click()
    page.get_by_label("What to do").select_option("halve")
    expect(page.get_by_label("Number of groups")).to_have_count(0)
    page.get_by_role("button", name="Split in two").click()
    expect(page.locator("#name-list textarea")).to_have_count(2)


def test_a_long_table_is_pivoted_from_its_report_and_followed_by_one_button(page, prices):
    choose(page, prices)
    page.locator("#reading-options summary").click()
    page.get_by_label("Rows of a long table").fill("shop")
    page.keyboard.press("Tab")
    expect(page.locator("#run-fault")).to_contain_text("needs both")
    expect(page.locator("#advice")).to_contain_text("This table looks long")
    assert "--" not in page.locator("body").inner_text()
    page.get_by_label("Rows of a long table").clear()
    run(page, k="2").locator("#verdict").get_by_role("button", name="Set this up").click()
    expect(page.locator("#table-size")).to_have_text("20 rows, 3 columns")
    choose(page, prices, "again.csv")
    page.locator("#advice").get_by_role("button", name="Follow over time").click()
    expect(page.locator("#table-size")).to_have_text("60 rows, 4 columns")
    expect(run(page, k="2").locator("#time")).to_contain_text("0 of the 20 in “shop” moved")
    page.get_by_role("link", name="Change settings").click()
    for job, time in (("cluster", ""), ("track", "year")):
        page.get_by_label("What to do").select_option(job)
        expect(page.get_by_label("Time of each row")).to_have_value(time)
