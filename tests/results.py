"""Small finished runs, made once and shared by the tests of the report."""

import functools
from dataclasses import replace

import numpy as np
import polars as pl
from grouped_rows import blobs

import covey
from covey.selection.base import Alternative, Curve

AWKWARD = [
    "</script><b id=bold>x</b>",
    "a.b[0]",
    'O\'Neil "Jr" \\',
    "=1+1",
    "{=SUM(A1)}",
    "[bold]{{ 7 * 7 }}[/]",
    "<!--<script>",
    "__proto__",
]


def changed(result, **fields):
    return replace(result, outcome=replace(result.outcome, **fields))


def with_verdict(result, verdict):
    return changed(result, validation=replace(result.judgement, verdict=verdict, reason="Evident."))


@functools.cache
def towns():
    """Three clear groups of named, weighted rows, with every part that a report can have."""
    columns, labels = blobs({"rice": [9, 2, 5], "yam": [2, 4, 9], "fish": [5, 9, 2]}, size=20)
    columns |= {
        "town": [f"Town {chr(65 + row % 26)}{'aeo'[row // 26]}" for row in range(60)],
        "zone": np.array(["North", "South", "North"])[labels],
        "spend": 100.5 * (labels + 1) + np.arange(60) % 7,
        "people": 3.0 - labels,
        "year": np.full(60, 2020),
    }
    options = {"id": "town", "weight": "people", "describe": "zone,spend", "value": "spend"}
    result = covey.cluster(pl.DataFrame(columns), k=3, method="kmeans", **options)
    found = result.outcome.search_result.labels
    coarser = Alternative("kmeans", 2, 0.5, np.minimum(found, 1))
    finer = Alternative("kmeans", 6, float("nan"), 2 * found + np.arange(60) % 2)
    curve = Curve(
        "Score by number of groups",
        "Groups",
        "Score",
        [2, 3, 4],
        [0.5, 0.9, float("inf")],
        {"chosen": 3},
    )
    search_result = replace(
        result.outcome.search_result,
        curves=[curve],
        partitions_by_k=[coarser, finer],
        runners_up=[coarser, finer],
    )
    return with_verdict(changed(result, search_result=search_result), "distinct")


@functools.cache
def awkward():
    """Column names, levels, row names and group names that look like code."""
    columns, labels = blobs(
        {name: np.roll([1, 5, 9], at) for at, name in enumerate(AWKWARD[:3])}, 16
    )
    columns["constructor"] = columns[AWKWARD[0]] ** 2 + columns[AWKWARD[1]]
    columns[AWKWARD[3]] = np.array(AWKWARD[4:7])[labels]
    columns["who"] = [f"{AWKWARD[row % 8]} {row}" for row in range(48)]
    result = covey.cluster(pl.DataFrame(columns), k=3, method="kmeans", id="who")
    return result.rename([AWKWARD[0], AWKWARD[4], AWKWARD[5]])


@functools.cache
def spread(k, width, size):
    """`k` groups of `size` unnamed rows in `width` columns."""
    generator = np.random.default_rng(0)
    centres = {f"measure number {at}": generator.uniform(0, 99, k) for at in range(width)}
    return covey.cluster(pl.DataFrame(blobs(centres, size)[0]), k=k, method="kmeans")
