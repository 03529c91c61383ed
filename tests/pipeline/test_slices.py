"""What follows from the table's structure: slices, one verdict for every method, and a forced k."""

import numpy as np
import polars as pl
import pytest
from rich.console import Console

import covey
from covey.pipeline import clustering
from covey.report.page import render_page
from covey.report.terminal import print_summary


def cloud(rows=600, width=3, seed=0):
    return np.random.default_rng(seed).normal(size=(rows, width))


def three_blobs():
    return cloud(300) + 12 * np.eye(3)[np.arange(300) % 3]


@pytest.mark.parametrize("options", [{}, {"k": 2}, {"method": "graph"}])
@pytest.mark.parametrize("width", [2, 6])
def test_slices_of_a_heavy_tailed_cloud_are_few_and_useful(width, options):
    scales = np.random.default_rng(1).chisquare(3, (600, 1)) ** 0.5
    result = covey.cluster(cloud(width=width) / scales, **options)
    assert result.verdict == "continuum"
    assert result.k <= 6
    assert np.bincount(result.labels).min() >= 60


def test_every_method_is_judged_on_the_same_numbers_once(monkeypatch):
    assess, seen = clustering.assess_structure, []

    def recorded(*arguments):
        seen.append(assess(*arguments))
        return seen[-1]

    monkeypatch.setattr(clustering, "assess_structure", recorded)
    table = pl.DataFrame(np.exp(2 * cloud(200)), orient="row")
    methods = ["auto", "kmeans", "minibatch", "ratio"]
    for method in methods:
        covey.cluster(table, method=method, k=3)
    assert len(seen) == len(methods)
    for other in seen[1:]:
        np.testing.assert_allclose(other.tested.smooth, seen[0].tested.smooth, atol=1e-6)


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ({"k": 5}, "You asked for 5 groups. Left to itself, Covey chooses 3."),
        ({"k": 2, "method": "kmeans"}, "You asked for 2 groups. Left to itself, Covey chooses 3."),
        ({"k": "2..4"}, "You asked for 2 to 4 groups. Left to itself, Covey chooses 3 too."),
    ],
)
def test_a_forced_k_is_shown_beside_coveys_own(options, note):
    result, console = covey.cluster(three_blobs(), **options), Console(record=True, width=200)
    summary = result.summary()
    assert (summary["k_forced"], summary["own_k"], summary["k_note"]) == (True, 3, note)
    print_summary(summary, console)
    assert note in console.export_text()
    assert note in render_page(result.outcome)


def test_a_free_k_has_no_note():
    summary = covey.cluster(three_blobs()).summary()
    assert (summary["k_forced"], summary["own_k"], summary["k_note"]) == (False, 3, "")
