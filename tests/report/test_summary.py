import io
import json
from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from results import AWKWARD, awkward, changed, spread, towns, with_verdict
from rich.console import Console

from covey.report import significance
from covey.report.summary import summary
from covey.report.terminal import print_summary


def printed(result):
    console = Console(file=io.StringIO(), width=100)
    print_summary(summary(result.outcome), console)
    return console.file.getvalue()


def test_a_page_makes_its_tests_of_significance_once(monkeypatch):
    counted = Mock(wraps=significance.compare_clusters)
    monkeypatch.setattr(significance, "compare_clusters", counted)
    towns().report()
    assert counted.call_count == 1


def test_the_summary_has_the_promised_fields_as_strict_json():
    result = towns()
    facts = json.loads(json.dumps(summary(result.outcome), allow_nan=False))
    assert (facts["rows"], facts["k"], facts["verdict"]) == (60, 3, "distinct")
    assert (facts["method"], facts["engine"]) == ("kmeans", "memory")
    assert facts["columns_used"] == ["rice", "yam", "fish"] and facts["columns_set_aside"]["year"]
    assert [(c["id"], c["name"], c["size"]) for c in facts["clusters"]] == [
        (group, name, 20) for group, name in enumerate(result.names)
    ]
    assert facts["runners_up"][1]["score"] is None


def test_shares_count_the_weights():
    result = towns()
    data, clusters = result.table.data, summary(result.outcome)["clusters"]
    spent = np.bincount(result.labels, (data["spend"] * data["people"]).to_numpy())
    assert [c["share"] for c in clusters] == pytest.approx([3 / 6, 2 / 6, 1 / 6])
    assert [c["value_shares"]["spend"] for c in clusters] == pytest.approx(spent / spent.sum())


def test_listed_rows_and_members_belong_to_their_group():
    result = towns()
    for cluster in summary(result.outcome)["clusters"]:
        inside = result.labels == cluster["id"]
        assert inside[np.array(cluster["typical_rows"] + cluster["borderline_rows"]) - 1].all()
        assert sorted(cluster["members"]) == sorted(result.table.data["town"].filter(inside))


def test_an_unsteady_group_is_a_caveat():
    validation = replace(towns().outcome.validation, stability=np.array([0.9, 0.4, np.nan]))
    facts = summary(changed(towns(), validation=validation).outcome)
    assert any(caveat.startswith("Group 1 often broke up") for caveat in facts["caveats"])
    assert facts["clusters"][2]["stability"] is None


def test_the_terminal_summary_is_compact():
    text = printed(towns())
    assert "60 rows form 3 distinct groups" in text and all(name in text for name in towns().names)
    assert len(printed(spread(50, 2, 12)).splitlines()) < 35


def test_the_terminal_calls_slices_slices():
    text = printed(with_verdict(towns(), "continuum"))
    assert "3 slices" in text and "group" not in text.lower().replace("no natural groups", "")


def test_the_terminal_prints_markup_as_text_and_no_control_characters():
    assert AWKWARD[5] in printed(awkward())
    assert "\x1b" not in printed(towns().rename(["\x1b[2Jone", "two", "three"]))
