"""Generated texts, and a tiny ONNX encoder that knows their words. Import the fixtures by name."""

import json
import struct

import numpy as np
import polars as pl
import pytest

TOPICS = [
    "luggage suitcase bag baggage trunk carousel",
    "cancelled delayed postponed rebooked grounded late",
    "refund voucher money charge invoice fare",
]
STRANGE = ["zebra", "quartz", "violin"]
VOCABULARY = ["[UNK]", "[CLS]", "[SEP]", *" ".join(TOPICS).split(), *STRANGE]


def complaints(rows=150, words=3, seed=0):
    """A table of texts, and the topic of each."""
    draw, truth = np.random.default_rng(seed), np.arange(rows) % len(TOPICS)
    texts = [" ".join(draw.choice(TOPICS[topic].split(), words)) for topic in truth]
    return pl.DataFrame({"note": texts}), truth


def _field(number, value):
    """One field of a Protocol Buffers message: a whole number, or text, bytes or a message."""

    def varint(n):
        return bytes([n]) if n < 128 else bytes([n & 127 | 128]) + varint(n >> 7)

    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    value = value.encode() if isinstance(value, str) else value
    return varint(number << 3 | 2) + varint(len(value)) + value


def _message(*pairs):
    return b"".join(_field(*pair) for pair in pairs)


def token_vectors(seed=0):
    """Words of one topic lie near each other, and the strange ones apart from all."""
    vectors = np.random.default_rng(seed).normal(0, 0.1, (len(VOCABULARY), 16))
    for at, word in enumerate(VOCABULARY):
        vectors[at, :3] += [word in topic.split() for topic in TOPICS]
        if word in STRANGE:
            vectors[at] = 3 * np.eye(16)[-1]
    vectors[:, -1] *= [word in STRANGE for word in VOCABULARY]
    return vectors.astype(np.float32)


def write_encoder(folder, seed=0):
    """A graph that only looks its tokens up, and its tokeniser."""
    table = token_vectors(seed)
    weights = _message(
        *((1, size) for size in table.shape),
        (2, 1),
        (8, "table"),
        (9, struct.pack(f"<{table.size}f", *table.ravel())),
    )
    node = _message((1, "table"), (1, "input_ids"), (2, "states"), (4, "Gather"))
    ids, states = (
        _message((1, name), (2, _message((1, _message((1, kind))))))
        for name, kind in (("input_ids", 7), ("states", 1))
    )
    graph = _message((1, node), (2, "toy"), (5, weights), (11, ids), (12, states))
    (folder / "onnx").mkdir(parents=True, exist_ok=True)
    (folder / "onnx/model.onnx").write_bytes(_message((1, 8), (7, graph), (8, _message((2, 13)))))
    tokenizer = {
        "version": "1.0",
        "added_tokens": [],
        "pre_tokenizer": {"type": "Whitespace"},
        "post_processor": {"type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2]},
        "model": {
            "type": "WordLevel",
            "vocab": {word: at for at, word in enumerate(VOCABULARY)},
            "unk_token": "[UNK]",
        },
    }
    (folder / "tokenizer.json").write_text(json.dumps(tokenizer))
    return folder


@pytest.fixture
def own_cache(tmp_path, monkeypatch):
    """The path of an empty cache of vectors."""
    from covey.preprocessing import vector_cache

    path = tmp_path / "cache" / "vectors.sqlite"
    monkeypatch.setattr(vector_cache, "cache_path", lambda: path)
    monkeypatch.delenv("COVEY_TEXT_CACHE_MB")
    return path


@pytest.fixture
def toy(tmp_path, monkeypatch):
    """The folder of the tiny encoder."""
    monkeypatch.setenv("ORT_DISABLE_TELEMETRY", "1")
    for module in ("onnxruntime", "tokenizers", "huggingface_hub"):
        pytest.importorskip(module)
    return write_encoder(tmp_path / "toy")
