"""Turn the tables of DATA/texts into MiniLM sentence vectors, for fit_selection.py.

    python benchmarks/sentence_vectors.py DATA CACHE

Needs onnxruntime, tokenizers 1 and huggingface_hub. To save time it uses the quantised model, about
3,000 texts of each table and the first 64 tokens of each text.
"""

import sys
from pathlib import Path

import numpy as np
import onnxruntime
import polars as pl
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer, Truncation

MODEL = "Xenova/all-MiniLM-L6-v2"
ROWS, TOKENS, BATCH = 3100, 64, 32


def encode(texts, tokenizer, session):
    """The mean of each text's token vectors, at unit length."""
    tokens = [np.array(tokenizer.encode(text).ids, np.int64) for text in texts]
    longest = max(map(len, tokens))
    ids = np.array([np.pad(one, (0, longest - len(one))) for one in tokens])
    mask = (ids > 0).astype(np.int64)
    inputs = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
    sums = (session.run(None, inputs)[0] * mask[:, :, None]).sum(axis=1)
    return (sums / np.linalg.norm(sums, axis=1, keepdims=True)).astype(np.float32)


def main(data, cache):
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.truncation, tokenizer.padding = Truncation(max_length=TOKENS), None
    tokenizer = tokenizer.compile()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    model = hf_hub_download(MODEL, "onnx/model_quantized.onnx")
    session = onnxruntime.InferenceSession(model, options)
    (cache / "texts").mkdir(parents=True, exist_ok=True)
    for file in sorted((data / "texts").glob("*.csv")):
        table = pl.read_csv(file, infer_schema=False).drop_nulls()
        table = table.sample(min(ROWS, table.height), seed=0).sort(pl.col("text").str.len_chars())
        batches = (part["text"].to_list() for part in table.iter_slices(BATCH))
        vectors = np.vstack([encode(texts, tokenizer, session) for texts in batches])
        frame = pl.from_numpy(vectors, [f"e{j}" for j in range(vectors.shape[1])])
        frame.with_columns(table["class"]).write_parquet(cache / "texts" / f"{file.stem}.parquet")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
