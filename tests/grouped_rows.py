"""Explanations of frames whose groups are known."""

import numpy as np
import polars as pl

from covey.explain.clustered_rows import ClusteredRows
from covey.explain.explanation import explain

KINDS = {pl.String: "category", pl.Boolean: "yes/no", pl.Date: "date", pl.Enum: "ordered"}


def explained(columns, labels, **given):
    """Explain `columns`, all of which formed the groups unless `given` says otherwise."""
    frame, count = pl.DataFrame(columns), len(labels)
    defaults = {
        "kinds": {c.name: KINDS.get(c.dtype.base_type(), "quantity") for c in frame},
        "used": frame.columns,
        "confidence": np.ones(count),
        "distance": np.zeros(count),
        "outlier": np.zeros(count, dtype=bool),
        "rows": np.arange(count),
        "verdict": "distinct",
    }
    return explain(ClusteredRows(frame=frame, labels=np.asarray(labels), **(defaults | given)))


def blobs(centres, size=60, noise=0.3, seed=0):
    """Columns and labels, from each column's list of group centres."""
    generator = np.random.default_rng(seed)
    labels = np.arange(len(next(iter(centres.values())))).repeat(size)
    columns = {
        name: np.asarray(values, dtype=float)[labels] + generator.normal(0, noise, len(labels))
        for name, values in centres.items()
    }
    return columns, labels
