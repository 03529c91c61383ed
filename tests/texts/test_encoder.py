"""The encoder's vectors, files and cache, with a tiny encoder and no network."""

import os
import shutil
import sqlite3
import sys
from contextlib import closing
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest
from toy_texts import (  # noqa: F401
    VOCABULARY,
    complaints,
    own_cache,
    token_vectors,
    toy,
    write_encoder,
)

import covey
from covey import CoveyError, progress
from covey.metrics import adjusted_rand_score
from covey.preprocessing import encoder as encoder_module
from covey.preprocessing import vector_cache
from covey.preprocessing.encoder import Encoder
from covey.preprocessing.encoder_files import DEFAULT_MODEL

# ruff: noqa: F811


def fit(table, model, **options):
    return covey.cluster(table, k=3, method="kmeans", text_model=model, **options)


def naive_vector(*pieces):
    def unit(vector):
        return vector / np.linalg.norm(vector)

    ids = ([1, *map(VOCABULARY.index, piece), 2] for piece in pieces)
    return unit(sum(unit(token_vectors()[own].mean(axis=0)) for own in ids))


@pytest.fixture
def encoded(monkeypatch):
    """The texts that the encoder has been run on."""
    seen, vector = [], encoder_module._Session.vector
    monkeypatch.setattr(
        encoder_module._Session,
        "vector",
        lambda self, text: seen.append(text) or vector(self, text),
    )
    return seen


class Hub(progress.Listener):
    """Stands in for Hugging Face, where every repository is the tiny encoder."""

    def __init__(self, folder):
        self.folder, self.online = folder, True
        self.asked, self.cached, self.notices, self.steps = [], {}, [], []

    def exists(self, name, file, revision):
        self.asked.append(name)
        if not self.online:
            raise OSError("No route to host")
        if "Pooling" in file:  # As a mirror answers.
            missing = OSError("Not Found")
            missing.response = SimpleNamespace(status_code=404)
            raise missing
        return (self.folder / file).exists()

    def download(self, name, file, revision, tqdm_class):
        if tqdm_class:
            tqdm_class(total=10).update(7)
        return self.cached.setdefault((name, file), str(self.folder / file))

    def advance(self, task, done, total):
        self.steps.append((task, done, total))

    def notice(self, message):
        self.notices.append(message)


@pytest.fixture
def hub(toy, monkeypatch):
    hub = Hub(toy)
    monkeypatch.delenv("COVEY_TEXT_MODEL")
    monkeypatch.setattr("huggingface_hub.file_exists", hub.exists)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", hub.download)
    monkeypatch.setattr(
        "huggingface_hub.try_to_load_from_cache", lambda *key, revision: hub.cached.get(key)
    )
    return hub


def test_vectors_are_the_mean_of_pieces(toy):
    short, long = ["bag", "late"], ["bag"] * 100 + ["fare"] * 100
    vectors = Encoder.named(toy).encode([" ".join(short), " ".join(long), ""])
    expected = naive_vector(short), naive_vector(long[:100], long[100:]), np.zeros(16)
    np.testing.assert_allclose(vectors, expected, atol=1e-3)


def test_the_end_of_a_very_long_text_counts(toy):
    vector = Encoder.named(toy).encode(["bag " * 5000 + "fare " * 5000])[0]
    np.testing.assert_allclose(vector, naive_vector(["bag"] * 125, ["fare"] * 125), atol=1e-2)


def test_an_encoder_may_ask_for_its_first_token(toy):
    (toy / "1_Pooling").mkdir()
    (toy / "1_Pooling/config.json").write_text('{"pooling_mode_cls_token": true}')
    first = token_vectors()[1]
    vector = Encoder.named(toy).encode(["bag"])[0]
    np.testing.assert_allclose(vector, first / np.linalg.norm(first), atol=1e-3)


def test_meaning_joins_texts_that_share_no_word(toy):
    table, truth = complaints(words=1)
    assert adjusted_rand_score(truth, fit(table, toy, free_text="note").labels) == 1
    assert adjusted_rand_score(truth, fit(complaints()[0], toy).labels) == 1


def test_a_saved_model_places_a_text_alone_as_among_others_and_flags_a_misfit(toy, tmp_path):
    table = pl.concat([complaints(60)[0], pl.DataFrame({"note": ["@kim", None]})])
    result = fit(table, toy)
    result.model.save(tmp_path / "model.covey")
    model = covey.load(tmp_path / "model.covey")
    assert [model.predict(table[at : at + 1])[0] for at in range(3)] == result.labels[:3].tolist()
    assert result.outlier[-2] and result.labels[-1] == -1
    new = pl.DataFrame({"note": [table["note"][0], "zebra violin"]})
    assert covey.predict(model, new).outlier.tolist() == [False, True]


def test_the_disk_engine_agrees(toy, tmp_path):
    complaints()[0].write_csv(source := tmp_path / "notes.csv")
    here, there = (fit(source, toy, engine=engine) for engine in ("memory", "disk"))
    assert here.labels.tolist() == there.labels.tolist()
    assert (here.names, here.outlier.tolist()) == (there.names, there.outlier.tolist())


def test_another_encoder_is_refused_and_a_moved_one_is_taken(toy, tmp_path):
    table = complaints()[0]
    result = fit(table, toy)
    moved = shutil.move(toy, tmp_path / "moved")
    with pytest.raises(CoveyError, match="not on this machine"):
        result.predict(table)
    assert (covey.predict(result.model, table, text_model=moved).labels == result.labels).all()
    assert (covey.revise(result.model, table, text_model=moved).labels == result.labels).all()
    write_encoder(toy, seed=1)
    for given in (None, toy, "words"):
        with pytest.raises(CoveyError, match="that this model was fitted with"):
            covey.predict(result.model, table, text_model=given)


@pytest.mark.parametrize("file", ["onnx/model.onnx", "tokenizer.json"])
def test_a_damaged_or_incomplete_folder_is_refused(toy, file):
    (toy / file).write_bytes(b"{not it")
    with pytest.raises(CoveyError, match="damaged"):
        fit(complaints()[0], toy)
    (toy / file).unlink()
    with pytest.raises(CoveyError, match="lacks tokenizer"):
        fit(complaints()[0], toy)
    with pytest.raises(CoveyError, match="there is no folder"):
        fit(complaints()[0], toy / "absent")


def test_a_damaged_download_names_the_folder_to_delete(toy, tmp_path):
    repository = tmp_path / "models--owner--mini-lm"
    folder = write_encoder(repository / "snapshots" / "abc")
    result = fit(complaints()[0], folder)
    (folder / "onnx/model.onnx").write_bytes(b"cut short")
    for run in (lambda table: fit(table, folder), result.predict):
        with pytest.raises(CoveyError, match=r"Delete \S+mini-lm to download them again"):
            run(complaints()[0])


def test_the_default_is_downloaded_once_with_a_notice_and_progress(hub):
    with progress.listening(hub):
        summaries = [fit(complaints()[0], None).summary() for _ in range(2)]
    assert len(hub.notices) == 1 and DEFAULT_MODEL in hub.notices[0]
    assert ("Downloading the text model", 7, 10) in hub.steps
    assert DEFAULT_MODEL in summaries[1]["preparation"]["note"]


def test_offline_the_default_gives_way_to_words_but_a_named_model_does_not(hub, capsys):
    hub.online = False
    caveats = fit(complaints()[0], None).summary()["caveats"]
    assert "by their words" in caveats[0] and "could not be downloaded" in caveats[0]
    assert "Downloading" in capsys.readouterr().err
    with pytest.raises(CoveyError, match="could not be downloaded"):
        fit(complaints()[0], DEFAULT_MODEL)


def test_without_the_extra_words_are_used(monkeypatch):
    monkeypatch.delenv("COVEY_TEXT_MODEL")
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    table, truth = complaints()
    result = fit(table, None)
    assert 'needs the "text" extra' in result.summary()["caveats"][0]
    assert adjusted_rand_score(truth, result.labels) == 1


def test_a_model_fetches_no_other_repository_unasked(hub, tmp_path):
    table = complaints()[0]
    fit(table, "someone/encoder").model.save(path := tmp_path / "model.covey")
    hub.cached.clear(), hub.asked.clear()
    with pytest.raises(CoveyError, match="not on this machine"):
        covey.predict(path, table)
    assert hub.asked == []
    covey.predict(path, table, text_model="someone/encoder")
    assert set(hub.asked) == {"someone/encoder"}


def test_a_model_reads_no_network_share_unasked(toy):
    shared = replace(Encoder.named(toy), name=f"/{toy}")  # On Linux, still the same folder.
    with pytest.raises(CoveyError, match="not on this machine"):
        shared.encode(["bag"])


def test_a_table_without_text_needs_no_encoder(hub):
    covey.cluster(np.random.default_rng(0).normal(size=(40, 2)), k=2, method="kmeans")
    assert hub.asked == []


def test_each_text_is_encoded_once_and_the_cache_is_private(toy, own_cache, encoded):
    table = pl.concat([complaints()[0]] * 2)
    first = fit(table, toy)
    assert len(encoded) == len(set(encoded)) >= table["note"].n_unique()
    encoded.clear(), vector_cache._open.cache_clear()
    assert (fit(table, toy).labels == first.labels).all() and encoded == []
    assert b"luggage" not in own_cache.read_bytes()
    if os.name == "posix":
        assert [path.stat().st_mode & 0o077 for path in (own_cache, own_cache.parent)] == [0, 0]


def test_the_cache_drops_its_oldest_vectors(own_cache, monkeypatch):
    monkeypatch.setenv("COVEY_TEXT_CACHE_MB", "1")
    keys = [vector_cache.cache_key("digest", str(at)) for at in range(3000)]
    for start in range(0, 3000, 500):
        vector_cache.store(dict.fromkeys(keys[start : start + 500], bytes(768)))
    assert own_cache.stat().st_size <= 2**20
    assert list(vector_cache.look_up([keys[0], keys[-1]], 768)) == [keys[-1]]


@pytest.mark.parametrize("trouble", ["off", "unwritable", "damaged"])
def test_the_cache_is_no_obstacle(own_cache, monkeypatch, trouble):
    if trouble == "off":
        monkeypatch.setenv("COVEY_TEXT_CACHE_MB", "0")
    elif trouble == "unwritable":
        own_cache.parent.touch()
    else:
        own_cache.parent.mkdir()
        own_cache.write_bytes(b"not a database" * 100)
    vector_cache.store({b"key": b"vector"})
    assert vector_cache.look_up([b"key"], 6) == {b"key": b"vector"}
    assert own_cache.exists() == (trouble == "damaged")
    if trouble == "damaged":
        with closing(sqlite3.connect(own_cache)) as database:
            assert database.execute("SELECT key FROM vectors").fetchall() == [(b"key",)]


def test_a_cache_that_is_damaged_within_is_begun_anew(own_cache):
    vectors = {str(at).encode(): bytes(768) for at in range(200)}
    vector_cache.store(vectors)
    vector_cache._open.cache_clear()
    whole = own_cache.read_bytes()
    own_cache.write_bytes(whole[:8192].ljust(len(whole), b"x"))
    assert vector_cache.look_up(list(vectors), 768) == {}
    vector_cache.store(vectors)
    assert vector_cache.look_up(list(vectors), 768) == vectors


def test_a_cached_vector_of_the_wrong_size_is_replaced(toy, own_cache, encoded):
    encoder = Encoder.named(toy)
    vector_cache.store({vector_cache.cache_key(encoder.digest, "bag"): b"short"})
    for _ in range(2):
        np.testing.assert_allclose(encoder.encode(["bag"])[0], naive_vector(["bag"]), atol=1e-3)
    assert encoded == ["bag"]


def test_in_a_small_table_a_word_that_recurs_by_chance_makes_no_group(toy):
    table, truth = complaints(60, words=4)
    asides = np.where(np.arange(60) % 2, "honestly, madness", "frankly, nonsense")
    table = table.with_columns(pl.col("note") + " " + pl.Series(asides))
    result = fit(table, toy)
    step = result.model.preprocessor.texts[0]
    by_words, by_meaning = np.split(step.projection.matrix, [step.axes.shape[1]])
    assert np.linalg.norm(by_words) < 0.02 * np.linalg.norm(by_meaning)
    assert adjusted_rand_score(truth, result.labels) == 1


def test_words_keep_their_weight_in_a_script_that_the_encoder_cannot_read(toy):
    draw, truth = np.random.default_rng(0), np.arange(90) % 3
    topics, asides = ["行李丢失箱损", "航班取消延误", "退款费用发票"], ["", "bag", "late", "fare"]
    texts = ["".join(draw.choice(list(topics[at]), 5)) + " " + draw.choice(asides) for at in truth]
    result = fit(pl.DataFrame({"note": texts}), toy, free_text="note")
    assert adjusted_rand_score(truth, result.labels) == 1
    assert Encoder.named(toy).unknown_share(["bag 行李", "fare late"]) == 0.25
