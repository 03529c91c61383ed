"""The form follows the option dataclasses, and admits only what is safe."""

import dataclasses
import re

import pytest

from covey import CoveyError, api
from covey.web.form_fields import FORM_FIELDS, JOBS, Attached, controls, keywords

FIELDS = {field.name: field for job in JOBS.values() for field in dataclasses.fields(job.options)}


def test_every_field_is_an_option_of_some_job():
    assert FORM_FIELDS.keys() <= FIELDS.keys()


def test_no_field_takes_a_path_a_url_or_a_query():
    assert keywords(api.Options, {"regions": "a.json"}) == {"regions": Attached("a.json")}
    # The page takes only "words" for a text model, as tests/texts/test_topics.py checks.
    typed = {name for name, field in FORM_FIELDS.items() if field.choices != "file"}
    for name in typed - {"text_model"}:
        assert not re.search(r"Path|Any", str(FIELDS[name].type)), name
        assert not re.search(r"URL|SQL|[Ff]older|address|[Ww]rite", FIELDS[name].metadata["help"])


def test_an_option_that_can_make_the_table_unreadable_stays_in_reach():
    """The page hides all but the reading options while the table cannot be read."""
    assert {control["place"] for control in controls(api.ReadOptions)} == {"reading"}


def test_menus_offer_what_the_options_take():
    for method in FORM_FIELDS["method"].choices:
        assert api.Options(method=method).method == method
    for name in ("distance", "fitness", "date_order"):
        for choices in (
            FORM_FIELDS[name].choices,
            *(FORM_FIELDS[name].method_choices or {}).values(),
        ):
            assert set(choices) <= set(re.findall(r"\w+", FIELDS[name].metadata["help"]))


def test_a_control_takes_its_help_and_default_from_the_field():
    by_name = {control["name"]: control for control in controls(api.Options)}
    assert by_name["seed"]["help"] == FIELDS["seed"].metadata["help"]
    assert (by_name["keep_totals"]["kind"], by_name["keep_totals"]["default"]) == ("switch", False)
    assert by_name["power"]["methods"] == ("medoids",)
    rereads = [name for name in ("sheet", "where", "by", "k", "seed") if by_name[name]["rereads"]]
    assert rereads == ["sheet", "where", "by"]


def test_values_are_typed_and_blanks_dropped():
    filled = {"seed": "7", "power": "1.5", "sheet": 2, "k": "", "use": [], "keep_rows": True}
    typed = {"seed": 7, "power": 1.5, "sheet": "2", "keep_rows": True}
    assert keywords(api.Options, filled) == typed
    assert keywords(api.ReadOptions, filled) == {"sheet": "2", "keep_rows": True}


@pytest.mark.parametrize(
    "filled", [{"seed": "x"}, {"seed": 1.5}, {"keep_rows": "no"}, {"k": True}, {"sheet": ["a"]}]
)
def test_a_value_of_the_wrong_type_is_refused(filled):
    with pytest.raises(CoveyError, match="cannot be"):
        keywords(api.Options, filled)
