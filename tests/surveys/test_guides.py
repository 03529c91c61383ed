"""Every command of the two guides runs, and finds what the guide says."""

import json
import re
import runpy
import shlex
from pathlib import Path

import polars as pl
import pytest
from typer.testing import CliRunner

from covey.cli.main import app

ROOT = Path(__file__).parents[2]


@pytest.fixture
def follow(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    runpy.run_path(str(ROOT / "examples" / "make_surveys.py"), run_name="__main__")

    def run(guide):
        text, printed = (ROOT / "docs" / guide).read_text(encoding="utf-8"), []
        for command in re.findall(r"^covey (.*)$", text, re.MULTILINE):
            result = CliRunner().invoke(app, shlex.split(command), catch_exceptions=False)
            assert result.exit_code == 0, result.output
            printed.append(" ".join(result.output.split()))
        return printed

    return run


def summary(folder):
    return json.loads(Path(folder, "summary.json").read_text(encoding="utf-8"))


def test_diets(follow):
    printed = follow("guide-diets.md")
    assert '"Irun" (4), "Wyre" (6)' in printed[0]
    assert summary("regional")["k"] == summary("checked")["k"] == summary("homes")["k"] == 3
    assert len(summary("homes")["regions"]["matched"]) == len(pl.read_csv("next_year.csv")) == 24
    assert "--rows person --items food --values grams" in printed[4]
    assert summary("patterns")["k"] == summary("adjusted")["k"] == 3
    assert pl.read_csv("people.csv")["cluster"].equals(
        pl.read_csv("patterns/labels.csv")["cluster"]
    )


def test_customers(follow):
    printed = follow("guide-customers.md")
    assert "--rows customer --time date --values 'quantity*price' --event invoice" in printed[0]
    assert "Lapsed one-time customers, low value" in [
        each["name"] for each in summary("rfm")["clusters"]
    ]
    before, after = (pl.read_csv(name) for name in ("rfm/labels.csv", "customers.csv"))
    assert after["tenure"].max() == before["tenure"].max() + 31
    assert summary("segments")["rows"] == 150
    assert len(pl.read_csv("new_customers.csv")) == 30
    assert summary("moves")["k"] == summary("topics")["k"] == 3
    assert 0 < summary("moves")["tracking"]["moves"] == len(pl.read_csv("moves/movers.csv")) < 75
