"""Which columns are texts, and their topics' names, themes and quotes. No encoder is needed."""

from itertools import product

import numpy as np
import polars as pl
import pytest
from toy_texts import complaints

import covey
from covey import CoveyError
from covey.explain.phrases import find_phrases
from covey.explain.topics import find_topics
from covey.metrics import adjusted_rand_score
from covey.pipeline.options import Options
from covey.preprocessing.topic_space import fit_novelty, fit_topic_space
from covey.web.form_fields import keywords


def varied(*templates, count=12):
    return [f"{template} {at}" for template in templates for at in range(count)]


def spellings(*templates):
    return set(find_phrases(pl.Series(varied(*templates)))["spelling"])


def use_of(table, **options):
    columns = covey.inspect(table, **options)["columns"]
    return {each["name"]: (each["role"], each["use"]) for each in columns}


def test_a_phrase_skips_linking_words_and_stops_at_punctuation():
    found = spellings("they lost my luggage, rude staff")
    assert found == {"lost", "luggage", "lost luggage", "rude", "staff", "rude staff"}


@pytest.mark.parametrize(
    "text",
    [
        "I really want to know about the fucking refund, damn",
        "refund for ann@mail.org @kim https://x.org/help +44 20 7946 0000 AB123",
        "Sarah Okonkwo, refund",
        "refund. Regards, Tunde Bakare",
        "Mr. Okonkwo: refund",
        "my name is Tunde, refund",
        "die refund ist nicht mit der",
    ],
)
def test_no_phrase_has_a_stop_word_an_obscenity_or_a_person(text):
    assert spellings(text) - {"Regards", "Mr", "name"} == {"refund"}


def test_another_languages_stop_word_may_be_a_topic_in_english():
    assert {"war", "die"} <= spellings("soldiers die in the long war over northern oil fields now")


def test_a_rare_word_names_nothing_however_often_its_text_is_repeated():
    texts = pl.Series(["okonkwo"] * 50 + varied("lost luggage"))
    topics = find_topics(texts, np.repeat([0, 1], [50, 12]), np.eye(2))
    assert topics.names == ["", "lost luggage"]


def test_in_a_small_table_a_rare_word_may_name_a_group_unless_it_could_be_a_name():
    texts = ["So bland, says Okonkwo", "A bland soup for Okonkwo", "Cold tea"]
    texts += ["A rude waiter", "The waiter left", "No seats"]
    names = find_topics(pl.Series(texts), np.repeat([0, 1], 3), np.eye(2)).names
    assert names == ["bland", "waiter"]


def test_an_answer_that_many_give_names_their_group():
    texts = pl.Series(["Too expensive"] * 30 + varied("Poor signal"))
    assert find_topics(texts, np.repeat([0, 1], [30, 12]), np.eye(2)).names[0] == "expensive"


def test_a_language_with_no_list_loses_its_short_words():
    short = ["".join(letters) for letters in product("kzv", "aeiouy", "jn")]
    texts = [f"{short[at]} pritozba {short[at - 1]} {short[at - 2]}" for at in range(len(short))]
    texts = [f"{text} {at}" for text in texts for at in range(3)]
    assert set(find_phrases(pl.Series(texts))["spelling"]) == {"pritozba"}
    assert {"oil", "war", "tax"} <= spellings("oil war", "oil tax")


def test_a_broken_apostrophe_leaves_no_word_behind():
    assert spellings("don\x92t refund", "didn t refund") == {"refund"}


def test_repeated_subjects_are_text_when_they_alone_are_used():
    table = pl.concat([complaints()[0]] * 3).with_columns(cost=pl.int_range(450) % 7 * 1.5)
    assert use_of(table, use="note")["note"] == ("text", "cluster")
    assert use_of(table, use=["note", "cost"])["note"] == ("category", "cluster")


def test_a_name_has_one_form_of_a_word():
    texts = pl.Series(varied("battery, batteries", "marry, married"))
    assert not any(
        "," in name for name in find_topics(texts, np.repeat([0, 1], 12), np.eye(2)).names
    )


def test_names_are_phrases_and_differ():
    texts = varied("we lost our luggage", "the flight was cancelled", "flight cancelled, storm")
    names = find_topics(pl.Series(texts), np.repeat(range(3), 12), np.eye(3)).names
    assert names[0] == "lost luggage" and len(set(names)) == 3
    assert "flight cancelled" in names and "storm" in names[2]


def test_many_topics_fold_under_themes():
    wide = ["card", "flight", "hotel"]
    own = iter("amber birch cedar delta ember fjord grove heath islet jetty knoll ledge".split())  # noqa: SIM905
    texts = varied(*(f"{theme}, {next(own)}" for theme, _ in product(wide, range(4))))
    centres = np.hstack([np.repeat(np.eye(3), 4, axis=0), 0.5 * np.eye(12)])
    themes = find_topics(pl.Series(texts), np.repeat(range(12), 12), centres).themes
    found = {theme.name.split(",")[0]: theme.clusters for theme in themes}
    assert found == {"Card": [0, 1, 2, 3], "Flight": [4, 5, 6, 7], "Hotel": [8, 9, 10, 11]}


def test_the_report_has_themes_and_quotes_without_contacts_or_markup():
    notes = complaints(300)[0]["note"] + " <i> ann@mail.org 020 7946 0000"
    result = covey.cluster(pl.DataFrame(notes), k=12, method="kmeans")
    page, themes = result.report(), result.summary()["themes"]
    assert sorted(at for theme in themes for at in theme["clusters"]) == list(range(12))
    assert all(theme["name"] in page for theme in themes)
    typical = notes[result.outcome.explanation.members[0].typical[0]].split(" <i>")[0]
    assert f"<blockquote>{typical} &lt;i&gt; […] […]</blockquote>" in page
    assert "mail.org" not in page and "7946 0000" not in page


def test_a_text_with_no_known_word_is_flagged_in_the_fit_and_later():
    table = pl.concat([complaints()[0], pl.DataFrame({"note": ["zebra quartz violin"]})])
    result = covey.cluster(table, k=3, method="kmeans")
    assert result.outlier[-1] and covey.predict(result.model, table[-1:]).outlier[0]
    assert any("fit no topic" in caveat for caveat in result.summary()["caveats"])


def test_the_order_of_the_rows_changes_no_feature():
    table = complaints()[0]
    one, other = (covey.cluster(rows, k=3, method="kmeans") for rows in (table, table.reverse()))
    np.testing.assert_allclose(one.model.encode(table)[:], other.model.encode(table)[:], atol=1e-9)


def test_short_titles_alone_need_no_option():
    table, truth = complaints()
    titles = pl.DataFrame({"id": range(1, 151), "x": table["note"].str.to_titlecase()})
    assert use_of(titles)["x"] == use_of(titles, use="x")["x"] == ("text", "cluster")
    result = covey.cluster(titles, k=3, method="kmeans")
    assert adjusted_rand_score(truth, result.labels) == 1
    assert result.summary()["name_column"] == "id"


def test_text_gives_way_to_numbers_and_options_but_not_to_a_known_class():
    table, truth = complaints(words=8)
    assert use_of(table.with_columns(label=truth))["note"] == ("text", "cluster")
    assert use_of(table.with_columns(cost=truth * 1.5))["note"] == ("text", "ignore")
    with pytest.raises(CoveyError, match="No column"):
        covey.cluster(table, ignore="note")


def test_peoples_names_alone_are_no_text():
    names = product(["Ada", "Bo", "Cy", "Di", "Ed", "Flo"], ["Ng", "Oz", "Poe", "Roy", "Sy", "Wu"])
    with pytest.raises(CoveyError, match="No column"):
        covey.cluster(pl.DataFrame({"who": [" ".join(name) for name in names]}))


def test_the_page_can_name_no_folder_or_repository():
    assert keywords(Options, {"text_model": "words"}) == {"text_model": "words"}
    with pytest.raises(CoveyError, match="cannot name a text model"):
        keywords(Options, {"text_model": "someone/encoder"})


def test_the_topic_space_shrinks_what_neighbours_do_not_share():
    draw, truth = np.random.default_rng(0), np.arange(900) % 6
    vectors = 4 * np.eye(60)[truth] + draw.normal(size=(900, 60))

    def between(points):
        means = np.array([points[truth == at].mean(axis=0) for at in range(6)])
        return means.var(axis=0).sum() / points.var(axis=0).sum()

    assert between(fit_topic_space([vectors], [1.0]).apply(vectors)) > 2 * between(vectors)


def test_novelty_flags_strangers_and_few_others():
    draw = np.random.default_rng(0)
    vectors = draw.normal(size=(1300, 200)) * np.where(np.arange(200) < 10, 5, 1)
    vectors[-100:] = vectors[-100:, ::-1]
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    flags = fit_novelty(vectors[:600]).flags(vectors)
    assert flags[600:1200].mean() < 0.03 and flags[-100:].mean() > 0.6
