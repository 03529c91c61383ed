"""The index behind the report's search for a row."""

import json
from typing import Any

import numpy as np

from covey.explain.wording import clip
from covey.model.outcome import Outcome
from covey.report.cards import row_titles

MAX_ROWS = 20_000
MAX_NAME_BYTES = 500_000


def row_index(outcome: Outcome) -> dict[str, Any]:
    """The number, title, cluster and confidence of the first rows, as lists. It holds no value.

    A row set aside has the cluster -1. One that --where left out is not in it.
    """
    listed = outcome.labels >= 0
    listed[list(outcome.rows_set_aside)] = True
    rows, titles = np.flatnonzero(listed)[:MAX_ROWS], []
    if outcome.roles.name_column is not None:
        titles = row_titles(outcome, rows)
        fits = np.cumsum([len(json.dumps(title)) for title in titles]) <= MAX_NAME_BYTES
        rows, titles = rows[fits], titles[: fits.sum()]
    clusters = outcome.labels[rows]
    return {
        "numbers": [outcome.table.ordinal(row) for row in rows.tolist()],
        "titles": titles,
        "clusters": clusters.tolist(),
        "confidence": np.nan_to_num(100 * outcome.confidence[rows]).round().astype(int).tolist(),
        "outliers": np.flatnonzero(outcome.outlier[rows] & (clusters >= 0)).tolist(),
        "names": [clip(name) for name in outcome.explanation.names],
        "missing": int(outcome.explanation.sizes.sum() - (clusters >= 0).sum()),
    }
