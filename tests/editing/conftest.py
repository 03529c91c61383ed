"""A survey with five kinds of respondent, of which two pairs lie close."""

import shlex

import numpy as np
import polars as pl
import pytest
from typer.testing import CliRunner

import covey
from covey.cli.main import app

CENTRES = np.array([[0, 0, 0], [0, 4, 0], [12, 0, 0], [12, 0, 4], [5, 12, 12]])
SIZES = [90, 70, 60, 45, 35]


@pytest.fixture(scope="session")
def survey():
    random, kind = np.random.default_rng(0), np.repeat(np.arange(5), SIZES)
    points = CENTRES[kind] + random.normal(0, 0.5, (len(kind), 3))
    return pl.DataFrame(points, ["a", "b", "c"]).with_columns(
        kind=kind,
        age=30 + 4 * kind + random.normal(0, 5, len(kind)),
        side=random.choice(["left", "right"], len(kind)),
        people=random.uniform(1, 4, len(kind)),
    )


@pytest.fixture(scope="session")
def survey_file(survey, tmp_path_factory):
    survey.write_csv(path := tmp_path_factory.mktemp("survey") / "survey.csv")
    return path


@pytest.fixture(scope="session", params=["kmeans", "auto"])
def four(request, survey_file):
    """Four groups, one of which holds two kinds."""
    return covey.cluster(survey_file, k=4, method=request.param, use="a,b,c", describe="age,side")


@pytest.fixture
def shell(tmp_path, monkeypatch):
    """Runs `covey` commands joined by &&, in an empty folder. It returns the last one's output."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        for command in line.split(" && "):
            done = CliRunner().invoke(app, shlex.split(command)[1:], catch_exceptions=False)
            assert done.exit_code == 0, done.output
        return done.stdout

    return run
