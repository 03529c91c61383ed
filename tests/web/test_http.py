"""The server's replies, without a browser."""

import io
import json
import mimetypes
import tempfile
import time
import zipfile

import polars as pl
import pytest
from fastapi.testclient import TestClient

import covey
from covey import api
from covey.web import app, uploads
from covey.web.app import create_app
from covey.web.form_fields import JOBS, Job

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
    return f"{table}/runs/{client.post(f'{table}/runs', json=options).json()['key']}"


def watch(client, run, until=lambda status: status["state"] != "running"):
    while not until(status := client.get(run).json()):
        time.sleep(0.02)
    return status


def finish(client, table, options=QUICK):
    run = start(client, table, options)
    status = watch(client, run)
    assert status["state"] == "done", status["fault"]
    return run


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
    inspection = client.post(f"/api/tables/{held['key']}/inspection", json={}).json()
    assert (inspection["source"], inspection["rows"]) == ("generated_households.csv", 400)


def test_the_preview_follows_the_reading_options(client):
    table = send(client, b"a;b\n1,5;x\n-99;y\n2,5;x\n")
    first, second = client.post(f"{table}/preview", json={"missing": "-99"}).json()["columns"]
    assert first == {"name": "a", "numeric": True, "cells": ["1.5", None, "2.5"]}
    assert second["cells"] == ["x", "y", "x"]


def test_everything_carries_the_new_names_and_leaves_no_file(client, table, tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    run, names = finish(client, table), ["Greengrocers", "Bakers", "Dairies"]
    client.put(f"{run}/names", json=names)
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
    found = [group["name"] for group in client.get(run).json()["groups"]]
    client.put(f"{run}/names", json=["a", "b", "c"])
    for refused in (["a", "a", "c"], ["a"], "names.txt"):
        assert client.put(f"{run}/names", json=refused).status_code == 400
    groups = client.put(f"{run}/names", json=["a", " ", "c"]).json()["groups"]
    assert [group["name"] for group in groups] == ["a", found[1], "c"]


@pytest.mark.parametrize(
    "contents", [b"", b"a,b\n", b"<!doctype html><p>Sign in", b"PK\3\4 cut off", bytes(range(256))]
)
def test_a_bad_file_gets_the_command_lines_message(client, tmp_path, contents):
    (tmp_path / "my data.csv").write_bytes(contents)
    with pytest.raises(covey.CoveyError) as fault:
        covey.cluster(tmp_path / "my data.csv")
    table = send(client, contents, "my data.csv")
    reply = client.post(f"{table}/preview", json={})
    assert (reply.status_code, reply.json()["detail"]) == (400, str(fault.value))
    assert watch(client, start(client, table))["fault"] == str(fault.value)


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
    inspection = client.post(f"{send(client, shops, name)}/inspection", json={}).json()
    assert (inspection["source"], inspection["rows"]) == (label, 90)


@pytest.mark.parametrize("option", ["out", "labels", "names", "align", "query", "source"])
def test_options_that_name_a_place_are_refused(client, table, tmp_path, option):
    for action in ("preview", "inspection", "runs"):
        reply = client.post(f"{table}/{action}", json={option: str(tmp_path / "place")})
        assert reply.status_code == 400
        assert "no option" in reply.json()["detail"]
    assert not list(tmp_path.iterdir())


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
    runs = start(client, one), start(client, other, {**QUICK, "k": 2})
    assert [len(watch(client, run)["groups"]) for run in runs] == [3, 2]
    assert client.get(runs[0].replace(one, other)).status_code == 404
    client.delete(one)
    assert [client.get(run).status_code for run in runs] == [404, 200]


def test_a_failed_run_leaves_the_last_result_and_older_ones_go(client, table):
    oldest, last = finish(client, table), finish(client, table)
    failed = start(client, table, {"k": "lots"})
    assert "k cannot be lots" in watch(client, failed)["fault"]
    assert [client.get(f"{r}/report").status_code for r in (oldest, last, failed)] == [
        404,
        200,
        400,
    ]


@pytest.mark.parametrize("how", ["cancel", "delete", "restart"])
def test_a_run_reports_progress_and_stops_when_given_up(client, table, endless_job, how):
    run = start(client, table)
    status = watch(client, run, until=lambda status: status["share"])
    assert (status["task"], status["share"]) == ("Counting sheep", 0.25)
    assert status["notices"] == ["This will take a while."]
    if how == "cancel":
        assert client.post(f"{run}/cancel").json()["state"] == "cancelled"
    elif how == "delete":
        client.delete(table)
    else:
        start(client, table)
    assert endless_job.wait(10)


def test_stopping_the_server_stops_its_runs(shops, endless_job):
    with TestClient(create_app(1), base_url=HOME) as client:
        start(client, send(client, shops))
    assert endless_job.wait(10)


def test_the_stalest_table_makes_room(client, shops):
    tables = [send(client, shops) for _ in range(uploads.MAX_UPLOADS)]
    client.post(f"{tables[0]}/preview", json={})
    send(client, shops)
    statuses = [client.post(f"{table}/preview", json={}).status_code for table in tables[:3]]
    assert statuses == [200, 404, 200]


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
