"""The page in headless Chromium, used as a person would use it."""

import json
import socket
import threading

import polars as pl
import pytest
import uvicorn
from browser import PHONE, browser, visit  # noqa: F401
from playwright.sync_api import expect

from covey import api
from covey.web.app import create_app
from covey.web.form_fields import JOBS, Job

PATIENCE = 120_000  # The first run of all compiles the kernels.
expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def address():
    server = uvicorn.Server(uvicorn.Config(create_app(max_upload=1), log_level="warning"))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/"
        server.should_exit = True
        thread.join()


@pytest.fixture
def page(visit, address):  # noqa: F811
    """The first screen. The test fails if a script does, or if anything is fetched elsewhere."""
    seen = visit(address)
    seen.page.get_by_role("button", name="Choose a file").wait_for()
    yield seen.page
    # Chromium logs every refusal by the server, though the page shows those properly.
    assert [error for error in seen.errors if "status of 4" not in error] == []
    assert seen.requests == []


def choose(page, contents, name="shops.csv"):
    page.set_input_files("#file", {"name": name, "mimeType": "text/csv", "buffer": contents})


def run(page, k="3"):
    page.get_by_label("Number of groups").fill(k)
    page.get_by_label("Method").select_option("kmeans")
    page.get_by_role("button", name="Find groups").click()
    return report(page)


def report(page):
    expect(page.locator("#screen-groups")).to_be_visible(timeout=PATIENCE)
    frame = page.frame_locator("iframe")
    frame.locator("body[data-drawn]").wait_for(timeout=PATIENCE)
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
    choose(page, b"", "nothing.csv")
    expect(page.locator("#table-fault")).to_contain_text("nothing.csv: It is empty")
    expect(page.locator("#run")).to_be_hidden()
    choose(page, shops)
    page.get_by_label("Number of groups").fill("1")
    page.locator("#run").click()
    expect(page.locator("#run-fault")).to_contain_text("k cannot be 1")
    page.get_by_text("Reading options").click()
    page.get_by_label("Sheet").fill("2")
    page.keyboard.press("Tab")
    page.locator("#table-fault").get_by_role("button", name="--sheet").click()
    for key in ("ControlOrMeta+a", "Delete", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("#table-size")).to_have_text("90 rows, 5 columns")


def test_a_run_shows_progress_outlives_a_reload_and_is_cancelled(page, shops, endless_job):
    choose(page, shops)
    page.locator("#run").click()
    expect(page.get_by_role("dialog")).to_contain_text("Counting sheep")
    page.reload()
    expect(page.get_by_role("progressbar")).to_have_attribute("value", "0.25")
    with page.expect_response("**/cancel"):
        page.get_by_role("button", name="Cancel").click()
    assert endless_job.wait(10)
    expect(page.get_by_role("dialog")).to_be_hidden()
    expect(page.locator("#run-fault")).to_be_hidden()


def test_a_second_job_gets_a_menu_and_its_own_options(page, monkeypatch):
    def halve(source, **options):
        return api.cluster(source, k=2, method="kmeans", **options)

    monkeypatch.setitem(JOBS, "halve", Job("Split in two", halve, api.InspectOptions))
    page.reload()
    page.get_by_role("button", name="Try the example").click()
    page.get_by_label("What to do").select_option("halve")
    expect(page.get_by_label("Number of groups")).to_have_count(0)
    page.get_by_role("button", name="Split in two").click()
    expect(page.locator("#name-list textarea")).to_have_count(2, timeout=PATIENCE)


def test_a_long_panel_is_pivoted_and_followed(page):
    lines = ["shop,year,item,price"] + [
        f"S{shop},{year},{item},{10 + 9 * (shop % 2 == at) + (7 * shop + year + at) % 5 / 9}"
        for shop in range(20)
        for year in (2020, 2021, 2022)
        for at, item in enumerate(["tea", "jam"])
    ]
    choose(page, "\n".join(lines).encode())
    expect(page.locator("#screen-table")).to_contain_text("This table looks long")
    page.locator("#reading-options summary").click()
    for label, columns in {"rows": "shop,year", "items": "item", "values": "price"}.items():
        page.get_by_label(f"Long table: {label}").fill(columns)
        page.keyboard.press("Tab")
    expect(page.locator("#table-size")).to_have_text("60 rows, 4 columns")
    page.get_by_label("What to do").select_option("track")
    page.get_by_label("Name of each row").select_option("shop")
    page.get_by_label("Time of each row").select_option("year")
    page.get_by_label("Remove each period's level").check()
    page.locator("#run").click()
    expect(report(page).locator("#time")).to_contain_text("0 of the 20 in “shop” moved")
