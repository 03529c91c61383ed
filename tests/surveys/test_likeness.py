"""Mix, trend, adjusting, text and embeddings find what amounts would not."""

import numpy as np
import polars as pl
import pytest

import covey
from covey import CoveyError
from covey.metrics import adjusted_rand_score

TRUTH = np.arange(150) % 3
TOPICS = ["cat dog pet fur paw vet", "bus car road fuel tyre van", "tea jam bread milk egg rye"]


@pytest.fixture
def draw():
    return np.random.default_rng(0)


@pytest.fixture
def recovered(tmp_path):
    """Cluster, and check the groups, the report, and the saved model on a few rows alone."""

    def run(table, **options):
        result = covey.cluster(table, k=3, method="kmeans", **options)
        assert adjusted_rand_score(TRUTH, result.labels[:150]) > 0.95
        result.write(tmp_path)
        model = covey.load(tmp_path / "model.covey")
        assert model.predict(table[-7:]).tolist() == result.labels[-7:].tolist()
        with pytest.raises(CoveyError, match="cannot write as SQL"):
            covey.sql(model)
        return result

    return run


def texts(draw):
    return [f"the {' and '.join(draw.choice(TOPICS[t].split(), 4))}" for t in TRUTH]


def test_mix_ignores_size_and_copes_with_zeros(draw, recovered):
    shares = np.array([[8, 1, 0], [1, 8, 1], [0, 2, 8]])[TRUTH] * draw.lognormal(0, 0.1, (150, 3))
    amounts = np.vstack([shares * draw.lognormal(0, 2, (150, 1)), np.zeros(3)])
    table = pl.DataFrame(amounts, ["rice", "yam", "fish"]).with_columns(
        everything=amounts.sum(axis=1), age=draw.uniform(20, 80, 151)
    )
    result = recovered(table, by="mix")
    assert result.columns == ["rice", "yam", "fish"]
    assert "total of zero" in result.outcome.rows_set_aside[150]
    rice = result.outcome.explanation.profiles[0].means[result.labels[0]]
    assert rice == pytest.approx(800 / 9, abs=1)
    with pytest.raises(CoveyError, match="negative"):
        covey.cluster(table.with_columns(pl.col("yam") - 1), by="mix")


def test_trend_ignores_level_bridges_gaps_and_names_the_course(draw, recovered):
    courses = np.array([[1, 2, 3, 4, 5], [5, 4, 3, 2, 1], [1, 3, 5, 3, 1]])[TRUTH] + 3.0
    values = (courses + draw.normal(0, 0.1, (150, 5))) * draw.lognormal(0, 1, (150, 1))
    values[::10, 1] = np.nan
    result = recovered(pl.DataFrame(values, [f"y{y}" for y in range(2011, 2016)]), by="trend")
    assert sorted(result.names) == ["Falling steadily", "Peak at y2013", "Rising steadily"]


def test_adjusting_removes_a_split_that_hides_the_groups(draw, recovered):
    male, energy = draw.random(150) < 0.5, draw.normal(size=150)
    values = 6 * np.eye(3)[TRUTH] + draw.normal(size=(150, 3)) + (40 * male + 9 * energy)[:, None]
    table = pl.DataFrame(values, list("abc")).with_columns(
        sex=np.where(male, "male", "female"), energy=energy
    )
    result = recovered(table, adjust_for="sex,energy")
    assert result.columns == list("abc")
    with pytest.raises(CoveyError, match='lacks "sex"'):
        result.predict(table.drop("sex"))


def test_text_is_named_by_its_words_and_the_model_holds_no_rare_one(draw, recovered):
    cells = [f"{text} @kim ann@mail.org" for text in texts(draw)]
    cells[0] += " Okonkwo"
    result = recovered(pl.DataFrame({"note": cells}), free_text="note")
    assert set(result.names[result.labels[0]].lower().split(", ")) <= set(TOPICS[0].split())
    assert len(result.model.preprocessor.texts[0].stems) == 18
    assert "okonkwo" not in repr(result.model).lower()
    typical = cells[result.outcome.explanation.members[0].typical[0]]
    assert typical.split(" @")[0] in result.report()


def test_text_sits_beside_numbers(draw, recovered):
    notes = [text if t else texts(draw)[1] for t, text in zip(TRUTH, texts(draw), strict=True)]
    table = pl.DataFrame({"note": notes, "size": 9 * (TRUTH == 0) + draw.normal(size=150)})
    assert recovered(table, free_text="note").columns == ["note", "size"]


def test_embeddings_go_by_direction_and_borrow_the_texts_words(draw, recovered):
    vectors = draw.normal(size=(3, 12))[TRUTH] + draw.normal(0, 0.2, (150, 12))
    table = pl.DataFrame(vectors * draw.lognormal(0, 1, (150, 1)), [f"e{at}" for at in range(12)])
    result = recovered(table.with_columns(note=pl.Series(texts(draw))), embedding="e*")
    assert result.names[result.labels[1]].lower().split(", ")[0] in TOPICS[1]


def test_an_embedding_may_be_one_column_of_lists(draw, recovered):
    vectors = draw.normal(size=(3, 12))[TRUTH] + draw.normal(0, 0.2, (150, 12))
    result = recovered(pl.DataFrame({"vector": vectors.tolist()}), embedding="vector")
    with pytest.raises(CoveyError, match="12 numbers"):
        result.predict(pl.DataFrame({"vector": vectors[:, :5].tolist()}))


def test_a_table_of_text_alone_needs_no_option(draw, recovered):
    assert recovered(pl.DataFrame({"note": texts(draw)})).columns == ["note"]


def test_text_without_shared_words_is_refused():
    with pytest.raises(CoveyError, match="too few words"):
        covey.cluster(pl.DataFrame({"note": ["red hat", "old map", "big sea"]}), free_text="note")
