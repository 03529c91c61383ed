"""What it costs to explain the groups and to render the report, and how large the page is.

The peer is what a script would do for the profiles and rules alone: group means in Polars, and a
cross-validated scikit-learn tree of the same size on as many rows as Covey's rules use.
"""

import numpy as np
import polars as pl
from sklearn.model_selection import cross_val_score
from sklearn.tree import DecisionTreeClassifier
from timing import fastest, header, log_uniform, milliseconds, row, seeded_parser

import covey
from covey.explain.clustered_rows import ClusteredRows
from covey.explain.explanation import explain
from covey.report.page import render_page

# The ranges from which the seed draws each table's rows, columns and k.
SHAPES = [
    ((100, 500), (3, 10), (3, 6)),
    ((10_000, 40_000), (10, 40), (4, 10)),
    ((500_000, 2_000_000), (10, 30), (4, 10)),
    ((5_000, 10_000), (2, 3), (30, 80)),
    ((1_000, 4_000), (250, 1_000), (3, 8)),
]


def peer(frame, labels, rules):
    frame.group_by(pl.Series("group", labels)).mean()
    tree = DecisionTreeClassifier(max_leaf_nodes=len(rules.rules), random_state=0)
    return cross_val_score(tree, frame[: rules.rows].to_numpy(), labels[: rules.rows]).mean()


def measure(generator, rows, width, k):
    centres = generator.normal(0, 20 / width**0.8, (k, width))
    points = centres[generator.integers(0, k, rows)] + generator.normal(size=(rows, width))
    result = covey.cluster(points, k=k, method="kmeans")
    frame = result.table.data
    grouped = ClusteredRows(
        frame=frame,
        kinds=dict.fromkeys(frame.columns, "quantity"),
        used=result.columns,
        labels=result.labels,
        confidence=result.confidence,
        distance=1 - result.confidence,
        outlier=result.outlier,
        rows=np.arange(rows),
        verdict=result.verdict,
    )
    explaining, found = fastest(lambda: explain(grouped))
    rendering, page = fastest(lambda: render_page(result.outcome))
    scripted, accuracy = fastest(lambda: peer(frame, result.labels, found.rules))
    row(
        f"{rows:,} x {width}, k={k}",
        *milliseconds([explaining, rendering, scripted]),
        f"{len(page.encode()) / 1e6:.2f}",
        f"{found.rules.accuracy:.3f}",
        f"{accuracy:.3f}",
    )


if __name__ == "__main__":
    random = np.random.default_rng(seeded_parser(__doc__).parse_args().seed)
    header("Table", "Explain, ms", "Render, ms", "Peer, ms", "Page, MB", "Rules", "Peer's tree")
    for shape in SHAPES:
        measure(random, *(log_uniform(random, *ends) for ends in shape))
