import gc
import gzip
import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import polars as pl
import pytest
from large_tables import assert_same, customers

import covey
from covey import progress
from covey.io.sources.database import write_database

KMEANS = {"k": 3, "method": "kmeans", "ignore": "w"}
DISK = {"engine": "disk", "memory": "32MB"}


def both(source, **options):
    options = KMEANS | options
    return covey.cluster(source, **DISK, **options), covey.cluster(source, **options)


def test_the_files_are_those_of_the_memory_engine(large, expected, tmp_path):
    result = covey.cluster(large, out=tmp_path / "disk", export="xlsx", **KMEANS, **DISK)
    assert_same(result, expected)
    assert len(result.outcome.labels) < len(result.labels) / 2
    assert "first" in result.summary()["columns_set_aside"]
    expected.write(tmp_path / "memory")
    ours, theirs = (pl.read_csv(tmp_path / each / "labels.csv") for each in ("disk", "memory"))
    assert ours.equals(theirs)
    report = (tmp_path / "disk" / "report.html").read_text(encoding="utf-8")
    assert "60,000 rows form" in report
    assert "on a sample of" in report
    assert json.loads((tmp_path / "disk" / "summary.json").read_text())["rows"] == 60_000
    assert result.rename(list("abc")).added_columns()["cluster_name"].n_unique() == 3


def test_weights_conditions_and_values(large):
    ours, theirs = both(large, ignore=None, weight="w", where="region != east", value="spend")
    assert_same(ours, theirs)
    assert np.allclose(ours.model.weights, theirs.model.weights)
    assert ours.summary()["rows_set_aside"] == theirs.summary()["rows_set_aside"]


def test_a_condition_that_only_the_last_block_meets(large):
    assert_same(*both(large, where="first > 59700"))


@pytest.mark.parametrize("spec", [{"by": "mix"}, {"adjust_for": "region"}])
def test_other_ways_to_compare_rows(large, spec):
    ours, theirs = both(large, **spec)
    assert np.array_equal(ours.labels, theirs.labels)
    assert np.array_equal(ours.outcome.explanation.sizes, theirs.outcome.explanation.sizes)
    assert "profiles rest on a sample" in ours.report()


def test_a_small_far_group_is_found(tmp_path):
    points = np.random.default_rng(0).normal(size=(60_000, 3))
    points[30_000:, 0] += 9
    points[-15:, 1:] += 400
    result = covey.cluster(points, k=3, method="kmeans", **DISK)
    assert_same(result, covey.cluster(points, k=3, method="kmeans"))


def test_odd_values_in_the_last_block(large, tmp_path):
    path = tmp_path / "odd.csv"
    path.write_text(large.read_text() + "60001,oops,20.5,20,WEST,maybe,1\n60002,,,,,,\n")
    ours, theirs = both(path)
    assert_same(ours, theirs)
    assert ours.table.formats == theirs.table.formats
    assert [c for c in ours.caveats if "oops" in c] == [c for c in theirs.caveats if "oops" in c]
    assert any('row 60002 "oops"' in caveat for caveat in ours.caveats)
    ours.write_labels(tmp_path / "labels.parquet")
    written = pl.read_parquet(tmp_path / "labels.parquet")
    assert written["spend"][-2] == "oops"
    assert written["cluster"].fill_null(-1).to_list() == theirs.labels.tolist()


def test_a_grand_total_is_set_aside(tmp_path):
    frame = customers(60_000)
    total = frame.sum().with_columns(first=None, region=pl.lit("Total"), member=None)
    pl.concat([frame, total], how="vertical_relaxed").write_parquet(tmp_path / "table.parquet")
    ours, theirs = both(tmp_path / "table.parquet")
    assert ours.labels[-1] == -1
    assert_same(ours, theirs)
    assert covey.predict(ours.model, tmp_path / "table.parquet", **DISK).labels[-1] == -1


def test_columns_that_change_late(tmp_path):
    late = pl.col("first") > 59_990
    frame = customers(60_000).with_columns(
        visits=pl.when(late).then(pl.lit("20.5")).otherwise(pl.col("visits").cast(int).cast(str)),
        remark=pl.when(late).then(pl.lit("late")),
    )
    frame.write_csv(tmp_path / "late.csv")
    ours, theirs = both(tmp_path / "late.csv")
    assert_same(ours, theirs)
    assert ours.table.formats["remark"].type == theirs.table.formats["remark"].type == "text"


@pytest.mark.parametrize("kind", ["gzip", "utf-16", "notes", "lines", "folder"])
def test_sources(kind, tmp_path):
    frame, source = customers(1500), tmp_path / "table"
    if kind == "gzip":
        source.write_bytes(gzip.compress(frame.write_csv().encode()))
    elif kind == "utf-16":
        source.write_text(frame.write_csv(separator="\t"), encoding="utf-16")
    elif kind == "notes":
        frame = frame.with_columns(remark=pl.format('line\n"{}", more', "first"))
        source.write_text(f"Customers\n\n{frame.write_csv()}\nSource: the shop\n")
    elif kind == "lines":
        frame.write_ndjson(source := tmp_path / "table.jsonl")
    else:
        source.mkdir()
        frame[:700].write_parquet(source / "a.parquet")
        frame[700:].drop("member").write_csv(source / "b.csv")
    ours = covey.cluster(source, engine="disk", memory="1MB", **KMEANS)
    theirs = covey.cluster(source, **KMEANS)
    assert len(ours.labelled.assigned) > 1
    assert_same(ours, theirs)
    for name, result in (("ours.csv", ours), ("theirs.csv", theirs)):
        result.write_labels(tmp_path / name)
    assert (tmp_path / "ours.csv").read_bytes() == (tmp_path / "theirs.csv").read_bytes()


@pytest.mark.parametrize(
    "asked", [{"table": "t"}, {"query": "select * from t where region like '%th'"}]
)
def test_a_database_is_read_and_written_in_batches(database_url, asked):
    write_database(customers(1500), database_url, "t", replace=False)
    out = {"labels": database_url, "labels_table": "labels"}
    ours = covey.cluster(database_url, engine="disk", memory="1MB", **KMEANS, **asked, **out)
    assert len(ours.labelled.assigned) > 1
    assert_same(ours, covey.cluster(database_url, **KMEANS, **asked))
    written = covey.read(database_url, table="labels").sort("first")
    assert written["cluster"].to_list() == ours.labels.tolist()


def test_buddy_breaks_ties_across_blocks(large):
    options = {"method": "buddy", "use": "region", "levels": 3}
    ours, theirs = covey.cluster(large, **options, **DISK), covey.cluster(large, **options)
    assert_same(ours, theirs)
    assert ours.caveats[1] == theirs.caveats[1]
    assert ours.summary()["tree"] == theirs.summary()["tree"]
    assert "7,500" in ours.report()


def test_predict_streams(large, expected, tmp_path):
    target = f"sqlite:///{(tmp_path / 'out.db').as_posix()}"
    options = {"where": "first > 100", "out": target, "labels_table": "t"}
    ours = covey.predict(expected.model, large, **DISK, **options)
    theirs = covey.predict(expected.model, large, where="first > 100")
    assert np.array_equal(ours.labels, theirs.labels)
    assert ours.summary() == theirs.summary()
    assert covey.read(target)["cluster"].fill_null(-1).to_list() == theirs.labels.tolist()


def test_auto_goes_to_disk_only_if_it_must(large):
    assert covey.cluster(large, memory="405MB", **KMEANS).summary()["engine"] == "disk"
    assert covey.cluster(large, memory="1GB", **KMEANS).summary()["engine"] == "memory"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"memory": "lots"}, "such as 500MB"),
        ({"memory": "1GB", "engine": "memory"}, "cannot keep to"),
        ({"scheduler": "tcp://127.0.0.1:1", "engine": "disk"}, "is for --engine dask"),
        ({"where": "region = west", **DISK}, "no row meets"),
    ],
)
def test_faults(large, options, message):
    with pytest.raises(covey.CoveyError, match=message):
        covey.cluster(large, **options)


def test_scratch_lives_as_long_as_the_result(scratch):
    result = covey.cluster(customers(500), **KMEANS, **DISK)
    assert any(scratch.iterdir())
    labels = result.labels
    del result
    gc.collect()
    assert not any(scratch.iterdir())
    assert len(np.unique(labels)) == 3


def test_scratch_goes_on_failure(large, scratch):
    class Interrupting(progress.Listener):
        def advance(self, task, done, total):
            if task == "Placing the rows":
                raise KeyboardInterrupt

    with progress.listening(Interrupting()), pytest.raises(KeyboardInterrupt) as held:
        covey.cluster(large, **KMEANS, **DISK)
    assert held.traceback
    assert not any(scratch.iterdir())


@pytest.mark.skipif(os.name == "nt", reason="Windows ends a process without telling it.")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_scratch_goes_on_a_signal(number, large, scratch):
    command = [sys.executable, "-m", "covey", "cluster", "-", "--engine", "disk", "--memory", "1MB"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        process.stdin.write(large.read_bytes()[:200_000])  # The rest never comes.
        process.stdin.flush()
        while not any(scratch.glob("*/*")) and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(number)
        assert process.wait(30) == 128 + number
    assert not any(scratch.iterdir())
