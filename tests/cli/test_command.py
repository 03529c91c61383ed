import json
import os
import subprocess
import sys

import pytest
from households import EXAMPLE


def python(*arguments, **options):
    return subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, encoding="utf-8", **options
    )


def covey(*arguments, **options):
    return python("-m", "covey", *arguments, **options)


def loaded_by(*arguments):
    """The libraries that a command imports."""
    lines = python("-X", "importtime", "-m", "covey", *arguments, check=True).stderr.splitlines()
    return {line.split("|")[-1].strip().split(".")[0] for line in lines}


def test_cluster_then_predict_gives_the_same_labels_file(tmp_path):
    done = covey(
        "cluster", EXAMPLE, "--out", tmp_path, "--json", "--ignore", "area", "--ignore", "milk"
    )
    summary = json.loads(done.stdout)
    assert summary == json.loads((tmp_path / "summary.json").read_text())
    assert (summary["k"], summary["verdict"]) == (4, "distinct")
    assert {"area", "milk", "household"} <= summary["columns_set_aside"].keys()
    placed = covey(
        "predict",
        tmp_path / "model.covey",
        "-",
        "--out",
        tmp_path / "new.csv",
        input=EXAMPLE.read_text(),
    )
    assert summary["clusters"][0]["name"] in placed.stdout
    assert (tmp_path / "new.csv").read_bytes() == (tmp_path / "labels.csv").read_bytes()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["cluster", "absent.csv"], "absent.csv"),
        (["cluster", EXAMPLE, "-k", "many"], "k cannot be many"),
        (["inspect", EXAMPLE, "--use", "yams"], '"yam"'),
        (["predict", EXAMPLE, EXAMPLE], "not a Covey model"),
    ],
)
def test_a_fault_is_one_line_and_status_2(arguments, cause):
    done = covey(*arguments)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert cause in done.stderr


def test_piped_output_is_utf8_and_holds_only_what_was_asked_for(tmp_path):
    (tmp_path / "names.txt").write_text("Zoë\n米\nc\nd\n", encoding="utf-8")
    plain = {"env": os.environ | {"PYTHONIOENCODING": "ascii"}}
    naming = "--names", tmp_path / "names.txt"
    fitted = covey("cluster", EXAMPLE, *naming, "--out", tmp_path, "--labels", "-", **plain)
    placed = covey("predict", tmp_path / "model.covey", EXAMPLE, "--out", "-", **plain)
    assert fitted.stdout == placed.stdout == (tmp_path / "labels.csv").read_text(encoding="utf-8")
    assert "'米'" in covey("sql", tmp_path / "model.covey", **plain).stdout


def test_help_loads_no_numeric_library():
    assert not loaded_by("--help") & {"numpy", "numba", "polars", "sklearn"}


def test_the_main_job_does_not_load_scikit_learn(tmp_path):
    assert not loaded_by("cluster", EXAMPLE, "--out", tmp_path) & {"sklearn", "pandas"}


def test_the_example_is_what_its_generator_writes(tmp_path):
    generator = tmp_path / "make.py"
    generator.write_bytes(EXAMPLE.with_name("make_households.py").read_bytes())
    python(generator, check=True)
    assert (tmp_path / EXAMPLE.name).read_text() == EXAMPLE.read_text()
    outlines = EXAMPLE.with_name("generated_regions.geojson")
    assert (tmp_path / outlines.name).read_text() == outlines.read_text()
