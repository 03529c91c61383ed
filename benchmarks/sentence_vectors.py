"""Turn the tables of DATA/texts into vectors, for fit_selection.py. It needs the text extra.

    python benchmarks/sentence_vectors.py DATA CACHE

CACHE/texts gets the default encoder's vectors, as a user would give them to --embedding.
CACHE/texts_product and CACHE/texts_words get what the search sees of a column of text, by default
and under --text-model words.
"""

import sys
from pathlib import Path

import numpy as np
import polars as pl

from covey.preprocessing.embeddings import unit_rows
from covey.preprocessing.encoder import Encoder
from covey.preprocessing.encoder_files import DEFAULT_MODEL
from covey.preprocessing.text import fit_text, sentence_vectors


def features(texts, encoder):
    return unit_rows(fit_text(texts, np.ones(len(texts)), 1.0, encoder).vectors(texts))


def main(data, cache):
    encoder = Encoder.named(DEFAULT_MODEL)
    for file in sorted((data / "texts").glob("*.csv")):
        table = pl.read_csv(file, infer_schema=False).drop_nulls()
        kinds = {
            "texts": sentence_vectors(table["text"], encoder),
            "texts_product": features(table["text"], encoder),
            "texts_words": features(table["text"], None),
        }
        for folder, vectors in kinds.items():
            names = [f"e{j}" for j in range(vectors.shape[1])]
            frame = pl.from_numpy(vectors.astype(np.float32), names).with_columns(table["class"])
            frame.write_parquet(cache / folder / f"{file.stem}.parquet", mkdir=True)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
