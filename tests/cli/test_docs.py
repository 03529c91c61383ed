"""The manual names every command and option, its links lead somewhere, and its examples run."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import covey
from covey.cli.main import app

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMANDS = typer.main.get_command(app).commands


def text(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_and_option_is_in_the_reference(name):
    reference = text(ROOT / "docs" / "reference.md")
    flags = [flag for each in COMMANDS[name].params for flag in each.opts if flag.startswith("-")]
    assert f"covey {name} " in reference
    assert [flag for flag in flags if f"`{flag}`" not in reference] == []


def test_every_public_name_is_in_the_manual():
    manual = "".join(map(text, PAGES))
    assert [name for name in covey.__all__ if not re.search(rf"(covey\.|`){name}\b", manual)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    for file, anchor in re.findall(r"\]\(([\w./-]*)#?([\w-]*)\)", text(page)):
        target = page.parent / file if file else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target).lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
    assert page == PAGES[0] or f"docs/{page.name}" in text(PAGES[0])


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_use_real_options_and_those_on_shipped_data_run(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    for language, block in re.findall(r"```(python|sh)\n(.*?)```", text(page), re.DOTALL):
        if language == "python" and "import covey" in block:
            exec(block, {})
        for line in re.findall(r"^covey (.*)", block, re.MULTILINE):
            name, *words = shlex.split(line, comments=True)
            known = {flag for each in COMMANDS[name].params for flag in each.opts}
            assert {word for word in words if word.startswith("--")} <= known
            if "examples/" in block:
                assert (
                    CliRunner().invoke(app, [name, *words], catch_exceptions=False).exit_code == 0
                )
