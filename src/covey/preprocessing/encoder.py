"""A sentence encoder, which ONNX Runtime runs on this machine.

Reimers and Gurevych, "Sentence-BERT" (2019).
"""

import functools
import hashlib
import json
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from covey import progress
from covey.arrays import Floats
from covey.engines.threads import parallel_map
from covey.errors import CoveyError, import_extra
from covey.preprocessing import vector_cache
from covey.preprocessing.encoder_files import (
    DEFAULT_MODEL,
    EncoderFiles,
    fetched_files,
    local_files,
    resolved_name,
)

WORDS = "words"
"""The value of --text-model that uses no encoder."""

_PIECE_TOKENS, _MAX_PIECES = 126, 8
_BATCH = 512


@dataclass(frozen=True)
class Encoder:
    """What a saved model knows of its sentence encoder."""

    name: str
    """A repository on Hugging Face, or a folder."""
    digest: str
    """SHA-256, over the encoder's files."""

    @classmethod
    def named(cls, given: str | Path) -> "Encoder":
        """The encoder that the user asked for, downloaded if need be."""
        _libraries()
        name = resolved_name(given)
        return cls(name, _digest(fetched_files(name)))

    def moved_to(self, given: str | Path) -> "Encoder":
        """The same encoder in another place. A different one is refused."""
        if given == WORDS or (other := Encoder.named(given)).digest != self.digest:
            raise CoveyError(
                f"The text model {str(given)!r} is not the one that this model was fitted with "
                f"({self.name!r}, digest {self.digest[:12]!r}). Give --text-model that, or fit "
                "again."
            )
        return other

    def encode(self, texts: Sequence[str]) -> Floats:
        """A unit vector for each text, or zeros for an empty one, in single precision.

        Vectors are rounded to half precision, as the cache holds them.
        """
        session = _session(self._files(), self.digest)
        vectors = np.empty((len(texts), session.width), np.float32)
        for start in range(0, len(texts), _BATCH):
            batch = texts[start : start + _BATCH]
            keys = [vector_cache.cache_key(self.digest, text) for text in batch]
            known = vector_cache.look_up(keys, session.width * np.float16().nbytes)
            if new := {k: text for k, text in zip(keys, batch, strict=True) if k not in known}:
                progress.advance("Reading the texts", start, len(texts))
                found = parallel_map(session.vector, list(new.values()))
                made = {key: vector.tobytes() for key, vector in zip(new, found, strict=True)}
                vector_cache.store(made)
                known |= made
            packed = np.frombuffer(b"".join(known[key] for key in keys), np.float16)
            vectors[start : start + _BATCH] = packed.reshape(len(keys), -1)
        return vectors

    def unknown_share(self, texts: Sequence[str]) -> float:
        """The share of the texts' tokens that are not in the encoder's vocabulary."""
        return _session(self._files(), self.digest).unknown_share(" ".join(texts))

    def _files(self) -> EncoderFiles:
        """A saved model may come from anyone, so its name alone fetches only the default."""
        _libraries()
        if self.name == DEFAULT_MODEL:
            files: EncoderFiles | None = fetched_files(self.name)
        else:
            is_on_a_server = self.name.replace("\\", "/").startswith(("//", "/??/"))
            files = None if is_on_a_server else local_files(self.name)
        if files is None:
            raise CoveyError(
                f"This model reads texts with {self.name!r}, which is not on this machine. Give "
                "--text-model its folder, or its name to download it."
            )
        if _digest(files) != self.digest:
            raise CoveyError(
                f"The files of the text model {self.name!r} are not those that this model was "
                f"fitted with (digest {self.digest[:12]!r}). {files.remedy}, or fit again."
            )
        return files


def choose_encoder(given: str | Path | None) -> tuple[Encoder | None, list[str]]:
    """The encoder for --text-model, or None for words; and a caveat if the default is not there."""
    given = given or os.environ.get("COVEY_TEXT_MODEL")
    if given == WORDS:
        return None, []
    try:
        return Encoder.named(given or DEFAULT_MODEL), []
    except CoveyError as error:
        if given:
            raise
        return None, [f"Texts were compared by their words, not by meaning. {error}"]


def _libraries() -> None:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # Or it reports its use to its maker.
    for module in ("tokenizers", "onnxruntime"):
        import_extra(module, "text", "A text model")


def _digest(files: EncoderFiles) -> str:
    present = [path for path in files if path]
    try:
        digests = [_file_digest(p, p.stat().st_mtime_ns, p.stat().st_size) for p in present]
    except OSError as error:
        raise CoveyError(
            f"Cannot read {error.filename}: {error.strerror}. Give --text-model another folder."
        ) from error
    return hashlib.sha256(b"".join(digests)).hexdigest()


@functools.lru_cache(maxsize=16)
def _file_digest(path: Path, modified: int, size: int) -> bytes:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").digest()


class _Session:
    """A loaded encoder.

    It takes one piece of text at a time. A quantised graph scales its numbers by the range of the
    whole batch, so a text's vector would otherwise depend on its company.
    """

    def __init__(self, files: EncoderFiles) -> None:
        import onnxruntime
        import tokenizers

        tokenizer = tokenizers.Tokenizer.from_file(str(files.tokenizer))
        tokenizer.truncation = tokenizer.padding = None
        self._tokenizer = tokenizer.compile()
        marked, bare = self._tokenizer.encode("a").ids, self._tokens("a")
        start = marked.index(bare[0])
        self._before, self._after = marked[:start], marked[start + len(bare) :]
        pooling = json.loads(files.pooling.read_bytes()) if files.pooling else {}
        self._pooled = slice(1 if pooling.get("pooling_mode_cls_token") else None)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads, options.log_severity_level = 1, 4
        onnxruntime.disable_telemetry_events()
        self._graph = onnxruntime.InferenceSession(
            files.graph.read_bytes(), options, providers=["CPUExecutionProvider"]
        )
        self._inputs = [each.name for each in self._graph.get_inputs()]
        self.width = len(self._piece_vector(bare * _PIECE_TOKENS))

    def vector(self, text: str) -> Floats:
        """The mean direction of the text's pieces. Of very many, some from all through it."""
        if not (tokens := self._tokens(text)):
            return np.zeros(self.width, np.float16)
        pieces = np.array_split(tokens, -(-len(tokens) // _PIECE_TOKENS))
        chosen = np.linspace(0, len(pieces) - 1, min(len(pieces), _MAX_PIECES)).round().astype(int)
        total = np.sum([self._piece_vector(pieces[at].tolist()) for at in chosen], axis=0)
        return (total / np.linalg.norm(total)).astype(np.float16)

    def unknown_share(self, text: str) -> float:
        """A tokeniser with an unknown token gives it alone for a rune, which no vocabulary has."""
        tokens, rune = self._tokens(text), self._tokens("\N{RUNIC LETTER FEHU FEOH FE F}")
        return tokens.count(rune[0]) / max(len(tokens), 1) if len(rune) == 1 else 0.0

    def _tokens(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids

    def _piece_vector(self, tokens: list[int]) -> Floats:
        ids = np.array([self._before + tokens + self._after], np.int64)
        given = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        states = self._graph.run(None, {name: given[name] for name in self._inputs})[0][0]
        vector = np.atleast_2d(states)[self._pooled].mean(axis=0)
        return vector / np.linalg.norm(vector)


@functools.lru_cache(maxsize=1)
def _session(files: EncoderFiles, digest: str) -> _Session:
    try:
        return _Session(files)
    except Exception as error:  # ONNX Runtime's errors have no narrower base.
        raise CoveyError(
            f"{files.graph} and its tokenizer.json are damaged, or are no sentence encoder. "
            f"{files.remedy}, or give --text-model another model, or words."
        ) from error
