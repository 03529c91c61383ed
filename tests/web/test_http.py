"""The server's replies, without a browser."""

import io
import json
import mimetypes
import re
import tempfile
import threading
import time
import zipfile

import polars as pl
import pytest
from fastapi.testclient import TestClient

import covey
from covey import api
from covey.pipeline.solutions import SolutionSet
from covey.web import app, runs, uploads
from covey.web.app import create_app
from covey.web.form_fields import JOBS, Job
from covey.web.wording import worded

HOME = "http://127.0.0.1:8000"
QUICK = {"method": "kmeans", "k": "3"}


@pytest.fixture
def client():
    with TestClient(create_app(max_upload=1), base_url=HOME) as client:
        yield client


@pytest.fixture
def table(client, shops):
    return send(client, shops)


def send(client, contents, name="shops.csv"):
    reply = client.post("/api/tables", params={"name": name}, content=contents)
    return f"/api/tables/{reply.json()['key']}"


def start(client, table, options=QUICK):
    return f"{table}/runs/{client.post(f'{table}/runs', json=options).json()['number']}"


def watch(client, run, until=lambda status: status["state"] != "running"):
    while not until(status := client.get(run).json()):
        time.sleep(0.02)
    return status


def finish(client, table, options=QUICK):
    run = start(client, table, options)
    status = watch(client, run)
    assert status["state"] == "done", status["fault"]
    return run


def rename(client, run, names):
    return client.patch(f"{run}/names", json=names)


def groups(client, run, fact):
    return [group[fact] for group in client.get(run).json()["groups"]]


def test_a_run_gives_what_the_library_gives(client, table, shops, tmp_path):
    (tmp_path / "shops.csv").write_bytes(shops)
    expected = covey.cluster(tmp_path / "shops.csv", k=3, method="kmeans", ignore=["side"], seed=4)
    run = finish(client, table, {**QUICK, "ignore": ["side"], "seed": "4", "min_size": ""})
    command = "covey cluster shops.csv --ignore side -k 3 --method kmeans --seed 4"
    assert client.get(f"{run}/files/summary.json").json() == expected.summary() | {
        "command": command
    }
    labels = pl.read_csv(client.get(f"{run}/files/labels.csv").content)
    assert labels["cluster"].to_list() == expected.labels.tolist()


def test_the_example_can_be_read(client):
    held = client.post("/api/example").json()
    plan = client.post(f"/api/tables/{held['key']}/plan", json={}).json()
    assert (plan["source"], plan["rows"]) == ("generated_households.csv", 400)


def test_the_preview_follows_the_reading_options(client):
    table = send(client, b"a;b\n1,5;x\n-99;y\n2,5;x\n")
    first, second = client.post(f"{table}/plan", json={"missing": "-99"}).json()["preview"]
    assert first == {"name": "a", "numeric": True, "cells": ["1.5", None, "2.5"]}
    assert second["cells"] == ["x", "y", "x"]


def test_everything_carries_the_new_names_and_leaves_no_file(client, table, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    run, names = finish(client, table), ["Greengrocers", "Bakers", "Dairies"]
    rename(client, run, dict(enumerate(names)))
    with zipfile.ZipFile(io.BytesIO(client.get(f"{run}/files/everything.zip").content)) as archive:
        archive.extractall(out := tmp_path / "out")
    assert covey.load(out / "model.covey").names == names
    assert set(pl.read_csv(out / "labels.csv")["cluster_name"]) == set(names)
    assert "Dairies" in (out / "report.html").read_text(encoding="utf-8")
    assert b"Dairies" in zipfile.ZipFile(out / "tables.xlsx").read("xl/sharedStrings.xml")
    assert {chart.suffix for chart in (out / "charts").iterdir()} == {".png", ".svg"}
    assert not list(scratch.iterdir())


def test_renaming_restores_a_blank_and_refuses_a_repeat(client, table):
    run = finish(client, table)
    found = groups(client, run, "name")
    rename(client, run, {0: "a", 1: "b", 2: "c"})
    for refused in ({1: "a"}, {3: "d"}, ["a"], "names.txt"):
        assert rename(client, run, refused).status_code == 400
    rename(client, run, {1: " "})
    assert groups(client, run, "name") == ["a", found[1], "c"]


@pytest.mark.parametrize(
    "contents", [b"", b"a,b\n", b"<!doctype html><p>Sign in", b"PK\3\4 cut off", bytes(range(256))]
)
def test_a_bad_file_gets_the_command_lines_message(client, tmp_path, contents):
    (tmp_path / "my data.csv").write_bytes(contents)
    with pytest.raises(covey.CoveyError) as fault:
        covey.cluster(tmp_path / "my data.csv")
    table = send(client, contents, "my data.csv")
    reply = client.post(f"{table}/plan", json={})
    assert (reply.status_code, reply.json()["detail"]) == (400, str(fault.value))
    assert watch(client, start(client, table))["fault"] == worded(str(fault.value))


@pytest.mark.parametrize(
    ("name", "label"),
    [
        ("../other.csv", "other.csv"),
        ("C:\\Users\\me\\other.csv", "other.csv"),
        ("sqlite:///other.csv", "other.csv"),
        ("*.csv", "*.csv"),
        ("-", "-"),
        ("..", "table"),
        ("données\r\n\0.csv", "données.csv"),
    ],
)
def test_a_files_name_is_only_a_label(client, shops, tmp_path, monkeypatch, name, label):
    (tmp_path / "other.csv").write_text("x,y\n1,2\n3,4\n")
    monkeypatch.chdir(tmp_path)
    plan = client.post(f"{send(client, shops, name)}/plan", json={}).json()
    assert (plan["source"], plan["rows"]) == (label, 90)


@pytest.mark.parametrize("option", ["out", "labels", "names", "align", "query", "source"])
def test_options_that_name_a_place_are_refused(client, table, tmp_path, option):
    for action in ("plan", "runs"):
        reply = client.post(f"{table}/{action}", json={option: str(tmp_path / "place")})
        assert reply.status_code == 400
        assert "no option" in reply.json()["detail"]
    assert not list(tmp_path.iterdir())


def test_a_file_for_an_option_must_be_sent_and_cannot_be_named(client, table, tmp_path):
    (path := tmp_path / "map.json").write_text("{}")
    status = watch(client, start(client, table, {"regions": str(path)}))
    assert "no longer holds" in status["fault"][0]
    for contents in (json.dumps(str(path)), "[" * 10**5, b"\x81\xff"):
        assert client.post(f"{table}/attachments", content=contents).status_code == 400
    assert client.post(f"{table}/attachments", content=b" " * (2**20 + 1)).status_code == 413


def test_only_the_listed_files_can_be_downloaded(client, table):
    reply = client.get(f"{finish(client, table)}/files/notes.txt")
    assert (reply.status_code, "no such download" in reply.text) == (400, True)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Origin": HOME, "Sec-Fetch-Site": "same-origin"}, 201),
        ({"Host": "localhost:9000", "Origin": "http://localhost:9000"}, 201),
        ({"Host": "other.test:8000", "Origin": "http://other.test:8000"}, 403),
        ({"Host": "localhost.other.test"}, 403),
        ({"Origin": "http://other.test"}, 403),
        ({"Origin": "http://127.0.0.1:8001"}, 403),
        ({"Origin": "null"}, 403),
        ({"Sec-Fetch-Site": "cross-site"}, 403),
    ],
)
def test_only_its_own_page_is_answered(client, headers, status):
    assert client.post("/api/example", headers=headers).status_code == status


def test_another_site_may_link_to_the_page_but_not_frame_it(client):
    reply = client.get("/", headers={"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"})
    assert reply.status_code == 200
    assert "frame-ancestors 'none'" in reply.headers["Content-Security-Policy"]


def test_bodies_are_capped_whether_or_not_they_state_their_length(client, table):
    megabyte = b"1" * 2**20
    assert client.post("/api/tables", content=megabyte).status_code == 201
    for body in (megabyte + b"1", iter([megabyte, b"1"])):
        reply = client.post("/api/tables", content=body)
        assert (reply.status_code, "--max-upload" in reply.text) == (413, True)
    assert client.post(f"{table}/runs", json={"where": "x" * 2**23}).status_code == 413


def test_the_page_s_files_keep_their_types_whatever_the_system_registered():
    types = {"main.js": "text/javascript", "base.css": "text/css", "icon.svg": "image/svg+xml"}
    for suffix in (".js", ".css", ".svg", ".html"):
        mimetypes.add_type("text/plain", suffix)
    client = TestClient(create_app(max_upload=1), base_url=HOME)
    for path, expected in [("/", "text/html"), *((f"/static/{n}", t) for n, t in types.items())]:
        assert client.get(path).headers["Content-Type"].startswith(expected)


def test_tables_and_their_runs_are_kept_apart(client, shops):
    one, other = send(client, shops), send(client, shops)
    both = start(client, one), start(client, other, {**QUICK, "k": 2})
    assert [len(watch(client, run)["groups"]) for run in both] == [3, 2]
    client.delete(one)
    assert [client.get(run).status_code for run in both] == [404, 200]


def test_every_result_is_kept_and_no_run_is_made_twice(client, table):
    first, second = finish(client, table), finish(client, table, {**QUICK, "k": "2"})
    failed = start(client, table, {"k": "lots"})
    assert watch(client, failed)["fault"][0]["field"] == "k"
    assert start(client, table, {**QUICK, "seed": ""}) == first
    assert [run["number"] for run in client.get(table).json()["runs"]] == [1, 2, 3]
    statuses = [client.get(f"{run}/report").status_code for run in (first, second, failed)]
    assert statuses == [200, 200, 400]


def test_a_full_list_refuses_a_run_and_drops_none(client, shops, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_RUNS", 1)
    first = finish(client, table := send(client, shops))
    assert "Remove one" in client.post(f"{table}/runs", json={}).json()["detail"]
    assert client.get(first).json()["state"] == "done"
    client.delete(first)
    assert finish(client, table) != first


def test_only_a_few_runs_work_at_once(client, table, endless_job):
    seeds = range(runs.MAX_AT_WORK + 1)
    replies = [client.post(f"{table}/runs", json={"seed": seed}).status_code for seed in seeds]
    assert replies == [201] * runs.MAX_AT_WORK + [400]


def test_names_and_colours_follow_their_rows_into_later_runs(client, table):
    first = finish(client, table)
    rename(client, first, {0: "Greengrocers", 1: "Bakers", 2: "Dairies"})
    colours = groups(client, first, "colour")
    finish(client, table, {**QUICK, "k": "2"})  # This run has no place for one of the names.
    fewer = finish(client, table, {**QUICK, "where": "fruit < 20 or bread < 9"})
    assert groups(client, fewer, "name") == ["Bakers", "Dairies", "Greengrocers"]
    assert groups(client, fewer, "colour")[0] != colours[0]
    again = client.post(f"{table}/runs?after=1", json={**QUICK, "where": "fruit < 20", "k": "2"})
    watch(client, again := f"{table}/runs/{again.json()['number']}")
    assert groups(client, again, "colour") == colours[1:]
    report = client.get(f"{again}/files/report.html").text
    assert f'id="card-0" style="--colour:{colours[1]}"' in report
    comparison = client.get(f"{again}/comparison/1").json()
    assert comparison == {"shared": [[0, 30, 0], [0, 0, 20]], "agreement": 1}


def test_a_result_is_revised_into_further_runs(client, table):
    def revise(run, action, chosen=()):
        reply = client.post(f"{run}/revisions", params={"action": action}, json=list(chosen))
        status = watch(client, run := f"{table}/runs/{reply.json()['number']}")
        assert status["state"] == "done", status["fault"]
        return run

    rename(client, first := finish(client, table), {2: "Dairies"})
    merged, more = revise(first, "merge", [0, 1]), revise(first, "more")
    assert groups(client, merged, "rows") == [70, 20]
    assert groups(client, revise(merged, "split", [0]), "rows") == [40, 20, 30]
    assert len(groups(client, more, "rows")) == 4
    assert all("Dairies" in groups(client, run, "name") for run in (merged, more))
    assert revise(more, "fewer") == first
    chosen = finish(client, table, {"method": "kmeans"})
    k = len(groups(client, chosen, "rows"))
    assert len(groups(client, fewer := revise(chosen, "fewer"), "rows")) == k - 1
    assert revise(fewer, "more") == chosen
    for run, action, chosen in ((merged, "more", []), (first, "split", [0, 1])):
        assert client.post(f"{run}/revisions?action={action}", json=chosen).status_code == 400


def test_a_solution_is_coloured_as_the_report_before_it_showed_it(client, table):
    finish(client, table, {**QUICK, "k": "6"})
    ranged = finish(client, table, {**QUICK, "k": "2..3"})
    report = client.get(f"{ranged}/report").text.partition('<td class="solution"')[2]
    shown = re.findall(r'"badge" style="background:(#\w+)', report.partition("</table>")[0])
    number = client.post(f"{ranged}/revisions?action=fewer", json=[]).json()["number"]
    watch(client, fewer := f"{table}/runs/{number}")
    assert shown == groups(client, fewer, "colour") + groups(client, ranged, "colour")


def test_a_ranges_solutions_are_made_once_and_follow_a_new_name(client, table, monkeypatch):
    made, conclude = [], SolutionSet._concluded
    monkeypatch.setattr(
        SolutionSet, "_concluded", lambda own, k, near: made.append(k) or conclude(own, k, near)
    )
    ranged = finish(client, table, {**QUICK, "k": "2..4"})
    for name in ("Dairies", "Creameries"):
        rename(client, ranged, {groups(client, ranged, "rows").index(30): name})
        assert name in client.get(f"{ranged}/report").text
    solutions = client.get(f"{ranged}/files/summary.json").json()["solutions"]
    assert "Creameries" in [cluster["name"] for cluster in solutions[1]["clusters"]]
    number = client.post(f"{ranged}/revisions?action=fewer", json=[]).json()["number"]
    assert watch(client, f"{table}/runs/{number}")["state"] == "done"
    assert sorted(made) == [2, 3]


def test_one_fewer_can_be_asked_for_again_after_it_was_cancelled(client, table, monkeypatch):
    def cancelled(*_):
        raise runs._Cancelled

    fewer = finish(client, table, {**QUICK, "k": "2..4"}) + "/revisions?action=fewer"
    with monkeypatch.context() as patch:
        patch.setattr(SolutionSet, "_solved", cancelled)
        client.post(fewer, json=[])
        for thread in filter(lambda each: each.name == "covey-run", threading.enumerate()):
            thread.join()
    client.post(f"{table}/runs/2/cancel")
    assert client.post(fewer, json=[]).json()["number"] == 3
    assert watch(client, f"{table}/runs/3")["state"] == "done"


def test_a_split_groups_name_goes_to_neither_half(client, table):
    rename(client, first := finish(client, table), {0: "Greengrocers", 1: "Bakers"})
    number = client.post(f"{first}/revisions?action=split", json=[0]).json()["number"]
    watch(client, split := f"{table}/runs/{number}")
    assert {"Greengrocers", "Bakers"} & set(groups(client, split, "name")) == {"Bakers"}


def test_runs_on_other_rows_share_nothing(client, table):
    rename(client, finish(client, table), {0: "Greengrocers"})
    other = finish(client, table, {**QUICK, "header": "2"})
    assert "Greengrocers" not in groups(client, other, "name")
    assert "different rows" in client.get(f"{other}/comparison/1").json()["detail"]


@pytest.mark.parametrize("options", [{"k": "2..4", "method": "kmeans"}, {"method": "buddy"}])
def test_the_shown_report_has_controls_where_the_saved_one_has_flags(client, prices, options):
    run = finish(client, send(client, prices), options | {"describe": ["shop"]})

    def flags(path):
        body = client.get(f"{run}/{path}").text.partition("<main>")[2].partition("</main>")[0]
        text = re.sub(r"<pre>.*?</pre>|<[^>]*>", " ", body)
        return re.findall(r"(?<![\w-])(?:--[a-z]+|-k\b|covey [a-z]+)", text)

    assert "--describe" in flags("files/report.html")
    assert flags("report") == []


@pytest.mark.parametrize("method", ["auto", "minibatch"])
def test_the_shown_report_and_its_charts_never_say_k(client, table, method):
    page = client.get(finish(client, table, {"method": method}) + "/report").text
    body = page.partition("<main>")[2].partition("</main>")[0]
    axes = re.findall(r'"title":"([^"]*)"', page)
    assert "Groups" in axes
    assert re.findall(r".{9}\bk\b(?!-)", " ".join([re.sub("<[^>]*>", " ", body), *axes])) == []


@pytest.mark.parametrize("how", ["cancel", "remove", "delete"])
def test_a_run_reports_progress_and_stops_when_given_up(client, table, endless_job, how):
    run = start(client, table)
    status = watch(client, run, until=lambda status: status["share"])
    assert (status["task"], status["share"]) == ("Counting sheep", 0.25)
    assert status["notices"] == ["This will take a while."]
    if how == "cancel":
        assert client.post(f"{run}/cancel").json()["state"] == "cancelled"
    else:
        client.delete(table if how == "delete" else run)
    assert endless_job.wait(10)


def test_stopping_the_server_stops_its_runs(shops, endless_job):
    with TestClient(create_app(1), base_url=HOME) as client:
        start(client, send(client, shops))
    assert endless_job.wait(10)


def test_the_stalest_table_makes_room(client, shops):
    tables = [send(client, shops) for _ in range(uploads.MAX_UPLOADS)]
    client.post(f"{tables[0]}/plan", json={})
    send(client, shops)
    statuses = [client.post(f"{table}/plan", json={}).status_code for table in tables[:3]]
    assert statuses == [200, 404, 200]


def test_files_without_a_result_never_push_out_one_that_has(client, table):
    run = finish(client, table)
    for _ in range(uploads.MAX_UPLOADS + 1):
        send(client, b"\x89PNG")
    assert client.get(run).status_code == 200


def test_an_idle_table_is_forgotten(shops, endless_job, monkeypatch):
    monkeypatch.setattr(app, "_SWEEP_SECONDS", 0.01)
    with TestClient(create_app(1), base_url=HOME) as client:
        run = start(client, send(client, shops))
        assert not endless_job.wait(0.1)
        monkeypatch.setattr(app, "IDLE_SECONDS", 0)
        assert endless_job.wait(10)
        assert "Choose the file again" in client.get(run).json()["detail"]


def test_a_bug_is_logged_and_not_shown(client, table, monkeypatch, caplog):
    def broken(source, **options):
        raise KeyError("inner detail")

    monkeypatch.setitem(JOBS, "cluster", Job("Find groups", broken, api.Options))
    status = watch(client, start(client, table))
    assert status["state"] == "failed"
    assert "inner detail" not in json.dumps(status)
    assert "inner detail" in caplog.text
