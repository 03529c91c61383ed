"""Each command has a flag for each of its options, and help that prints."""

import dataclasses
import re

import pytest
import typer
from typer.testing import CliRunner

from covey import api
from covey.cli.main import app
from covey.option_fields import flag

COMMANDS = typer.main.get_command(app).commands
OPTIONS = {
    "cluster": api.Options,
    "track": api.TrackOptions,
    "predict": api.PredictOptions,
    "update": api.UpdateOptions,
    "inspect": api.InspectOptions,
    "compare": api.CompareOptions,
}


@pytest.mark.parametrize("name", OPTIONS)
def test_every_option_is_a_flag(name):
    flags = {word for each in COMMANDS[name].params for word in each.opts}
    assert {flag(field.name) for field in dataclasses.fields(OPTIONS[name])} <= flags


@pytest.mark.parametrize("words", [[], *([name] for name in COMMANDS)], ids=str)
def test_help_prints(words):
    done = CliRunner().invoke(app, [*words, "--help"], catch_exceptions=False)
    assert (done.exit_code, done.output[:6]) == (0, "Usage:")


@pytest.mark.parametrize(
    ("name", "common"),
    [
        ("cluster", "--out -k --use --ignore --describe --id --by --method"),
        ("track", "--id --time --out -k --use --ignore --describe --relative"),
    ],
)
def test_help_lists_the_common_options_first_and_every_option_once(name, common):
    text = CliRunner().invoke(app, [name, "--help"]).output
    sections = re.split(r"^\w[\w ]*:\n", text, flags=re.MULTILINE)[2:]
    listed = [re.findall(r"^  (-[\w-]+)", section, re.MULTILINE) for section in sections]
    assert listed[0] == common.split()
    expected = ["--help", *(flag(field.name) for field in dataclasses.fields(OPTIONS[name]))]
    assert sorted(each for section in listed for each in section) == sorted(expected)
