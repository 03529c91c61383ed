"""People's names stay out of topics' names, with no encoder."""

import numpy as np
import polars as pl
import pytest

import covey
from covey.explain.phrases import find_phrases


def words(*templates):
    texts = [f"{template} #{at}" for template in templates for at in range(12)]
    return set(find_phrases(pl.Series(texts)).filter(length=1)["spelling"].str.to_lowercase())


@pytest.mark.parametrize("person", ["Tunde", "Siobhan Achterberg", "Mark Baker", "OKONKWO"])
@pytest.mark.parametrize(
    "template",
    [
        "{} promised a refund",
        "late refund, and {} was no help",
        "late refund. {}'s answer came",
        "late refund - {}",
        "{}: late refund",
        "Die refund kommt nicht, und der Kunde {} wartet",
    ],
)
def test_a_capitalised_name_is_left_out(template, person):
    found = words(template.format(person))
    assert "refund" in found and not found & set(person.lower().split())


@pytest.mark.parametrize(
    "text", ["i spoke to tunde about a refund", "refund: tunde was rude", "hi tunde, my refund"]
)
@pytest.mark.parametrize("case", [str.lower, str.upper])
def test_without_case_a_name_shows_in_what_it_does(text, case):
    found = words(case(text))
    assert "refund" in found and "tunde" not in found


@pytest.mark.parametrize(
    ("text", "kept"),
    [
        ("my Mastercard was declined in Berlin", {"mastercard", "berlin"}),
        ("Refund not received", {"refund"}),
        ("Lost Luggage Claim", {"lost", "luggage", "claim"}),
        ("wrong PIN entered", {"pin"}),
        ("Staff was rude", {"staff"}),
        ("Ich habe eine falsche Rechnung und die Mahnung nicht", {"rechnung", "mahnung"}),
    ],
)
def test_things_with_capitals_stay(text, kept):
    assert kept <= words(text)


def test_no_agent_names_a_group_or_is_its_trait():
    draw = np.random.default_rng(0)
    agents = ["Tunde Bakare", "Grace", "Yamamoto"]
    issues = ["refund late small missing", "password reset login locked", "parcel lost wet torn"]
    said = [" ".join(draw.choice(issues[at % 3].split(), 3)) for at in range(150)]
    texts = [f"{text}, so {agents[at % 3]} will call" for at, text in enumerate(said)]
    result = covey.cluster(pl.DataFrame({"ticket": texts}), k=3, method="kmeans")
    shown = str(result.summary()).lower()
    assert all(
        set(name.lower().split(", ")[0].split()) <= set(" ".join(issues).split())
        for name in result.names
    )
    assert not any(f"“{word}" in shown for word in " ".join(agents).lower().split())
