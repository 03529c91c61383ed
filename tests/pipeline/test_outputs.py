import json

import polars as pl
import pytest
from households import households

import covey

TABLE, TRUTH = households()


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_the_folder_holds_four_files_and_a_rerun_replaces_them(tmp_path):
    covey.cluster(TABLE, k=2, out=tmp_path)
    covey.cluster(TABLE, out=tmp_path)
    assert set(contents(tmp_path)) == {"labels.csv", "report.html", "model.covey", "summary.json"}
    labels = pl.read_csv(tmp_path / "labels.csv")
    assert labels.columns == [*TABLE.columns, "cluster", "cluster_name", "confidence", "outlier"]
    assert labels[TABLE.columns].equals(TABLE) and labels["cluster"].to_list() == TRUTH.tolist()
    summary = json.loads((tmp_path / "summary.json").read_text())
    assert (summary["rows"], summary["k"], summary["engine"]) == (240, 3, "memory")
    assert [group["size"] for group in summary["clusters"]] == [
        (g == TRUTH).sum() for g in range(3)
    ]


@pytest.mark.parametrize("name", ["labels.csv", "report.html", "model.covey", "summary.json"])
def test_someone_elses_file_is_kept_unless_asked(name, tmp_path):
    (tmp_path / name).write_text("mine")
    with pytest.raises(covey.CoveyError, match="Covey did not write it"):
        covey.cluster(TABLE, out=tmp_path)
    assert contents(tmp_path) == {name: b"mine"}
    covey.cluster(TABLE, out=tmp_path, overwrite=True)
    assert contents(tmp_path)[name] != b"mine"


@pytest.mark.parametrize("name", ["mine.csv", "mine.parquet"])
@pytest.mark.parametrize("column", ["cluster_name", "k8s_cluster_name"])
def test_a_table_that_shares_one_column_name_is_not_taken_for_coveys(name, column, tmp_path):
    mine = pl.DataFrame({"host": ["a"], column: ["prod"]})
    (mine.write_csv if name.endswith("csv") else mine.write_parquet)(tmp_path / name)
    before = contents(tmp_path)
    with pytest.raises(covey.CoveyError, match="Covey did not write it"):
        covey.cluster(TABLE, method="kmeans", labels=tmp_path / name)
    assert contents(tmp_path) == before


def test_an_input_is_never_replaced(tmp_path):
    covey.cluster(TABLE, out=tmp_path)
    before, labels, model = contents(tmp_path), tmp_path / "labels.csv", tmp_path / "model.covey"
    with pytest.raises(covey.CoveyError, match="is an input"):
        covey.cluster(labels, out=tmp_path, overwrite=True)
    for target in (labels, model):
        with pytest.raises(covey.CoveyError, match="is an input"):
            covey.predict(model, labels, out=target, overwrite=True)
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("failure", "raised"),
    [
        (OSError(28, "No space left on device"), covey.CoveyError),
        (KeyboardInterrupt(), KeyboardInterrupt),
    ],
)
def test_a_failure_halfway_leaves_earlier_results_intact(failure, raised, tmp_path, monkeypatch):
    covey.cluster(TABLE, k=2, out=tmp_path)
    before = contents(tmp_path)

    def fail(_):
        raise failure

    monkeypatch.setattr("covey.model.model.pack", fail)
    with pytest.raises(raised):
        covey.cluster(TABLE, out=tmp_path)
    assert contents(tmp_path) == before


@pytest.mark.parametrize("name", ["l.csv", "l.tsv", "l.xlsx", "l.parquet"])
def test_labels_go_to_any_format_and_can_be_written_again(name, tmp_path):
    for _ in range(2):
        covey.cluster(TABLE, method="kmeans", labels=tmp_path / name)
    assert covey.read(tmp_path / name)["cluster"].to_list() == TRUTH.tolist()


def test_exports_can_be_written_again(tmp_path):
    for _ in range(2):
        covey.cluster(TABLE, method="kmeans", out=tmp_path, export="svg,xlsx")
    assert (tmp_path / "tables.xlsx").exists() and list((tmp_path / "charts").glob("*.svg"))


def test_a_database_table_is_kept_unless_asked(tmp_path):
    target = {"labels": f"sqlite:///{tmp_path / 'd.db'}", "labels_table": "groups"}
    covey.cluster(TABLE, k=2, **target)
    with pytest.raises(covey.CoveyError, match="--overwrite"):
        covey.cluster(TABLE, **target)
    covey.cluster(TABLE, overwrite=True, **target)
    assert covey.read(target["labels"])["cluster"].to_list() == TRUTH.tolist()


@pytest.mark.parametrize("name", ["scatter.png", "scatter.svg"])
def test_only_coveys_own_pictures_are_replaced(name, tmp_path):
    options = {"method": "kmeans", "out": tmp_path, "export": name[-3:]}
    for _ in range(2):
        covey.cluster(TABLE, k=2, **options)
    (tmp_path / "charts" / name).write_text("mine")
    before = contents(tmp_path / "charts"), (tmp_path / "labels.csv").read_bytes()
    with pytest.raises(covey.CoveyError, match="Covey did not write it"):
        covey.cluster(TABLE, k=3, **options)
    assert (contents(tmp_path / "charts"), (tmp_path / "labels.csv").read_bytes()) == before


def test_a_failure_after_an_export_leaves_the_earlier_export(tmp_path, monkeypatch):
    covey.cluster(TABLE, k=2, method="kmeans", out=tmp_path, export="xlsx")
    before = contents(tmp_path)
    monkeypatch.setattr(covey.Result, "report", lambda _: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        covey.cluster(TABLE, k=3, method="kmeans", out=tmp_path, export="xlsx")
    assert contents(tmp_path) == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"labels": "groups.pdf"}, "End the name"),
        ({"labels": "mine.csv"}, "did not write"),
        ({"labels": "."}, "is a folder"),
        ({"labels": "sqlite:///groups.db"}, "--labels-table"),
        ({"out": "mine.csv/out"}, "is a file"),
    ],
)
def test_a_bad_target_is_refused_before_the_work(options, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "mine.csv").write_text("mine")
    with pytest.raises(covey.CoveyError, match=cause):
        covey.cluster("no such table.csv", **options)
    with pytest.raises(covey.CoveyError, match=cause if "labels" in options else "model"):
        covey.predict("no such model", "no such table.csv", out=options.get("labels"))
