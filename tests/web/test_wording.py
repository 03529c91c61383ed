"""Advice is shown as flags in the terminal, and as controls on the page."""

import ast
import pickle
import re
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import covey
from covey.advice import Advice, Setting, curled, is_on_shape
from covey.web.wording import plain, undoing, worded

COMMAND_LINE = re.compile(r"(?<![\w-])(?:--[a-z]|-k\b)|`covey ")


def controls(parts):
    return [(part["text"], part["settings"]) for part in parts if isinstance(part, dict)]


def sentences(file):
    """Each string in a module that is no docstring, with a word for whatever is filled in."""
    nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
    skipped = [node.value for node in nodes if isinstance(node, ast.Expr)]
    skipped += [part for node in nodes if isinstance(node, ast.JoinedStr) for part in node.values]
    for node in set(nodes) - set(skipped):
        if isinstance(node, ast.JoinedStr):
            yield "".join(p.value if isinstance(p, ast.Constant) else "word" for p in node.values)
        elif isinstance(node, ast.Constant) and isinstance(node.value, str):
            yield node.value


def test_no_message_in_the_package_brings_a_flag_to_the_page():
    package = Path(covey.__file__).parent
    files = [file for file in package.rglob("*.py") if file.parent.name not in ("cli", "web")]
    messages = [text for file in files for text in sentences(file) if COMMAND_LINE.search(text)]
    assert len(messages) > 150
    assert [text for text in map(plain, messages) if COMMAND_LINE.search(text)] == []


@pytest.mark.parametrize(
    ("message", "text", "settings"),
    [
        ("Compare with --by mix.", "Compare with “Compare by: Mix”.", {"by": "mix"}),
        ("If so, pass --header 5.", "If so, set “Header row: 5”.", {"header": "5"}),
        ('Pass --decimal ",".', "Set “Decimal mark: Comma”.", {"decimal": ","}),
        ("Add --keep-totals too.", "Set “Keep total rows” too.", {"keep_totals": True}),
        ("--missing=-", "“Missing values: -”", {"missing": "-"}),
        ("--sheet chooses another.", "“Sheet” chooses another.", {}),
        ("Run again with -k.", "Run again with “Number of groups”.", {}),
        ("k cannot be 1 for k-means.", "“Number of groups” cannot be 1 for k-means.", {}),
        ("Use `covey track`.", "Use “Follow over time”.", {}),
    ],
)
def test_a_flag_becomes_a_control_with_its_value(message, text, settings):
    assert plain(message) == text
    assert [values for _, values in controls(worded(message))] == [settings]


@pytest.mark.parametrize("name", ['"--by mix"', "“k”", "'--use'", '"5" pipe"', "k.csv", "a--b"])
def test_the_users_text_stays_as_it_is(name):
    message = f'{name} is odd. See --header, or "this".'
    assert plain(message) == f"{curled(name)} is odd. See “Header row”, or “this”."


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ('"a b" ("c", "d") and "5" pipe".', '“a b” (“c”, “d”) and “5” pipe".'),
        ('Pass --decimal "," for "x".', 'Pass --decimal "," for “x”.'),
        ("""Try --where 'x < "a b" or y', or `covey "z"`.""", None),
    ],
)
def test_quotes_are_curled_except_in_what_is_to_be_typed(message, shown):
    assert curled(message) == (shown or message)


@pytest.mark.parametrize(
    ("undo", "settings"),
    [
        ("--category 'a, b,c'", {"category": ["a, b", "c"], "use": ["a, b", "c"]}),
        ("--use '*'", {"use": ["a, b", "c"]}),
        ("--keep-codes", {"keep_codes": True}),
        ("--encoding NAME", {}),
        ("--use with a column that they fill", {}),
    ],
)
def test_a_decision_is_undone_by_one_control(undo, settings):
    parts = undoing({"undo": undo, "columns": ["a, b", "c"]})
    assert [values for _, values in controls(parts)] == [settings]


def test_two_controls_that_undo_one_decision_are_told_apart():
    assert undoing({"undo": "--combine mean --absent unknown", "columns": []})[1] == " and "


def test_a_caveat_on_one_column_sets_that_column_aside():
    random = np.random.default_rng(0)
    frame = pl.DataFrame(
        {"net weight": np.repeat([0, 30], 60) + random.normal(size=120), "age": random.random(120)}
    )
    caveats = covey.cluster(frame, k=2, method="kmeans").summary()["caveats"]
    [caveat] = [each for each in caveats if "largely ranges" in each]
    settings = [values for _, values in controls(worded(caveat))]
    assert settings == [{"describe": ["net weight"]}, {"method": "kmeans"}]


def test_advice_is_a_string_that_keeps_its_setting():
    advice = Advice("Try ", Setting.of(["--describe", "net weight"]), is_on_shape=True)
    assert str(covey.CoveyError(advice)) == advice == "Try --describe 'net weight'"
    sent = pickle.loads(pickle.dumps(covey.CoveyError(advice))).message
    assert sent == advice and is_on_shape(sent) and not is_on_shape("This table looks long")
    assert controls(worded(sent)) == [("Describes only: net weight", {"describe": ["net weight"]})]
