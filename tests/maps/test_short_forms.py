"""Names of regions that are short forms of each other."""

import pytest

from covey.table.short_forms import pair_short_forms


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("NCR Manila", "National Capital Region"),
        ("U.K.", "United Kingdom"),
        ("USA", "United States of America"),
        ("Upper Vale Is.", "Upper Vale Islands"),
        ("Dem. Rep. Orvia", "Orvia, Democratic Republic of the"),
        ("St Anne", "Sainte-Anne"),
        ("Orvia", "Orvia (Kingdom of)"),
        ("Orvia", "Republic of Orvia"),
        ("Lower Isles", "Lower Isles of Orvia"),
    ],
)
def test_short_forms_pair_either_way(one, other):
    assert pair_short_forms([one, "Elsewhere"], [other, "Nowhere"]) == {one: other}
    assert pair_short_forms([other], [one]) == {other: one}


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (["Iran"], ["Iraq"]),
        (["Niger"], ["Nigeria"]),
        (["Sudan"], ["South Sudan"]),
        (["Guinea"], ["Guinea-Bissau"]),
        (["N. Korea"], ["South Korea"]),
        (["SA"], ["South Africa", "Saudi Arabia"]),
        (["Korea, Rep.", "Korea, Dem. Rep."], ["Korea"]),
        (["Portland OR"], ["Orange River"]),
        (["NEW YORK"], ["North East Wales"]),
        (["...", ""], ["-", "of"]),
    ],
)
def test_likeness_and_doubt_pair_nothing(ours, theirs):
    assert pair_short_forms(ours, theirs) == pair_short_forms(theirs, ours) == {}
