from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from naive import overlaps as naive

from covey.algorithms.base import NearestCentre
from covey.algorithms.consensus import best_overlaps
from covey.algorithms.kmeans import kmeans
from covey.engines.threads import thread_limit
from covey.preprocessing.fitting import fit_columns
from covey.selection.base import SearchInput, SearchResult
from covey.selection.separation import find_borders, find_valleys
from covey.selection.standard_methods import search_medoids
from covey.validation.null_reference import excess_structure, reference_sample
from covey.validation.structure import assess_structure
from covey.validation.verdict import validate_clusters


def search_input(values, **options):
    frame = pl.DataFrame(values, orient="row")
    kinds = {name: "quantity" if t.is_numeric() else "category" for name, t in frame.schema.items()}
    preprocessor = fit_columns(frame, kinds)
    return SearchInput(
        preprocessor.encode(frame),
        preprocessor.features,
        missing=preprocessor.missing(frame),
        **options,
    )


def given(data, labels, **options):
    """A search result with these labels, as if some search had chosen them."""
    centres = [data.points[labels == group].mean(axis=0) for group in np.unique(labels)]
    return SearchResult("given", NearestCentre(np.array(centres)), labels, **options)


def validated(values, k, **options):
    data = search_input(values, **options)
    return validate_clusters(data, given(data, kmeans(data.points, k).labels))


def blobs(rows, k, apart, width=4, seed=0):
    centres = np.eye(k, width) * apart / 2**0.5
    return centres[np.arange(rows) % k] + np.random.default_rng(seed).normal(size=(rows, width))


def correlated(rng, n, d):
    return 0.8 * rng.normal(size=(n, 1)) + 0.6 * rng.normal(size=(n, d))


CLOUDS = {
    "gaussian": correlated,
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "turned box": lambda rng, n, d: rng.random((n, d)) @ rng.normal(size=(d, d)),
    "lognormal": lambda rng, n, d: np.exp(correlated(rng, n, d)),
    "student": lambda rng, n, d: correlated(rng, n, d) / rng.chisquare(3, (n, 1)) ** 0.5,
    "likert": lambda rng, n, d: np.clip(np.round(3 + 1.3 * correlated(rng, n, d)), 1, 5),
    "counts": lambda rng, n, d: rng.poisson(8, (n, d)) * (rng.random((n, d)) > 0.3),
    "shares": lambda rng, n, d: rng.dirichlet(np.ones(d), n),
    "categories": lambda rng, n, d: rng.choice(["a", "b", "c"], (n, d)),
    "flag": lambda rng, n, d: np.c_[correlated(rng, n, d - 1), rng.random(n) < 0.5],
    "blanks": lambda rng, n, d: np.where(rng.random((n, d)) < 0.3, np.nan, rng.random((n, d))),
    "copies": lambda rng, n, d: np.repeat(rng.random((n // 2, d)), 6, axis=0),
}


@pytest.mark.parametrize("family", CLOUDS)
def test_single_clouds_are_continua(family):
    sizes = [(50, 50, 2), (100, 2, 4), (300, 3, 3), (400, 10, 2), (5000, 2, 6), (3000, 6, 2)]
    rng = np.random.default_rng(1)
    verdicts = [validated(CLOUDS[family](rng, n, d), k).verdict for n, d, k in sizes]
    assert verdicts == ["continuum"] * len(sizes)


@pytest.mark.parametrize(("rows", "width"), [(45, 3), (300, 4), (6000, 20), (150, 300)])
def test_clean_blobs_are_distinct_and_stable(rows, width):
    turn = np.random.default_rng(2).normal(size=(3, width))
    values = blobs(rows, 3, 12, 3) @ np.linalg.qr(turn.T)[0].T
    validation = validated(values + np.random.default_rng(3).normal(0, 0.3, values.shape), 3)
    assert validation.verdict == "distinct"
    assert validation.stability.min() > 0.95


def test_a_chain_of_cells_on_two_close_scales_is_a_continuum():
    rng = np.random.default_rng(0)
    latent = 0.92 * rng.normal(size=(10_000, 1)) + 0.39 * rng.normal(size=(10_000, 2))
    assert validated(np.digitize(latent, [-0.7, 0, 0.7]), 4).verdict == "continuum"


def test_a_core_and_its_outliers_are_a_continuum():
    data = search_input(CLOUDS["student"](np.random.default_rng(0), 300, 10))
    radii = np.linalg.norm(data.points, axis=1)
    far = (radii > np.quantile(radii, 0.9)).astype(int)
    assert validate_clusters(data, given(data, far)).verdict == "continuum"


def test_blobs_on_a_coarse_scale_keep_their_gap():
    assert validated(np.round(blobs(300, 2, 14, width=2)[:, :1]), 2).verdict == "distinct"


def test_categories_that_go_together_are_groups():
    rng = np.random.default_rng(0)
    levels = np.where(rng.random((300, 8)) < 0.9, np.arange(300)[:, None] % 3, 3)
    assert validated(levels.astype(str), 3).verdict != "continuum"


def test_touching_blobs_overlap():
    assert validated(blobs(4000, 2, 3.6, width=2), 2).verdict == "overlapping"


def test_a_few_overlapping_groups_beat_the_clouds():
    turn = np.linalg.qr(np.random.default_rng(2).normal(size=(12, 12)))[0]
    excess = excess_structure(blobs(150, 3, 4.2, 12) @ turn, np.random.default_rng(0))
    assert excess.k == 3


def test_too_many_groups_are_not_distinct_and_the_reason_says_how_many_are():
    validation = validated(blobs(600, 2, 15, width=2), 6)
    assert validation.verdict == "overlapping"
    assert "2 sets, not 6" in validation.reason


def test_a_cut_through_a_blob_is_not_distinct():
    line = np.random.default_rng(0).normal(size=(900, 1)) + 10 * (np.arange(900)[:, None] % 3)
    data = search_input(line)
    validation = validate_clusters(data, given(data, (line[:, 0] > 10).astype(int)))
    assert validation.verdict == "overlapping"
    assert "Another number of groups" in validation.reason


def test_rings_are_distinct_and_stable():
    rng, ring = np.random.default_rng(0), np.arange(800) % 2
    spots = (1 + ring + rng.normal(0, 0.06, 800)) * np.exp(2j * np.pi * rng.random(800))
    data = search_input(np.c_[spots.real, spots.imag])
    validation = validate_clusters(data, given(data, ring))
    assert validation.verdict == "distinct"
    assert validation.stability.min() > 0.9


@pytest.mark.parametrize("rows", [200, 10_000])
def test_slices_of_a_round_cloud_are_unstable(rows):
    clouds = [np.random.default_rng(seed).normal(size=(rows, 5)) for seed in range(3)]
    assert np.mean([validated(cloud, 3).stability for cloud in clouds]) < 0.72


def test_medoids_are_refitted_in_their_own_distance():
    rng = np.random.default_rng(0)
    rays = np.abs(blobs(300, 3, 20, 3)) * rng.lognormal(0, 1.5, (300, 1))
    data = replace(search_input(rays), points=rays)
    assert validate_clusters(data, search_medoids(data, "cosine")).stability.min() > 0.95


def test_a_split_of_noise_in_a_table_with_groups_is_no_continuum():
    values = np.c_[blobs(400, 2, 15, 2), np.random.default_rng(1).normal(size=400)]
    data = search_input(values)
    left_out = {feature.source: "noise" for feature in data.features[:2]}
    search_result = given(data, (values[:, 2] > 0).astype(int), left_out=left_out)
    assert validate_clusters(data, search_result).verdict == "overlapping"


def test_columns_of_noise_do_not_hide_groups():
    values = np.c_[blobs(300, 2, 6, 2), np.random.default_rng(1).normal(size=(300, 40))]
    structure = assess_structure(search_input(values))
    assert not structure.is_continuum
    assert len(structure.left_out) == 40


def test_no_seed_or_order_changes_what_is_tested():
    rng = np.random.default_rng(0)
    values = np.where(rng.random((300, 5)) < 0.05, np.nan, np.round(blobs(300, 3, 3, 5)))
    rows = rng.permutation(300)
    first = assess_structure(search_input(values))
    second = assess_structure(search_input(values[rows][:, [3, 0, 4, 2, 1]], seed=5, k=(4, 4)))
    assert first.reason == second.reason
    np.testing.assert_allclose(first.tested.smooth, second.tested.smooth, atol=1e-6)


@pytest.mark.parametrize("apart", [2.8, 3.1, 3.4])
def test_a_borderline_table_is_a_continuum_at_every_k_or_at_none(apart):
    verdicts = [validated(blobs(500, 2, apart, 2), k, seed=k).verdict for k in range(2, 7)]
    assert verdicts.count("continuum") in (0, len(verdicts))


def test_a_structure_that_is_handed_in_decides():
    data = search_input(blobs(200, 2, 12))
    result, structure = given(data, np.arange(200) % 2), assess_structure(data)
    assert validate_clusters(data, result, structure=structure).verdict == "distinct"
    denied = replace(structure, is_continuum=True)
    assert validate_clusters(data, result, structure=denied).verdict == "continuum"


def test_many_groups_in_many_columns_are_no_continuum():
    rng = np.random.default_rng(0)
    values = rng.normal(0, 0.9, (40, 40))[np.arange(1000) % 40] + rng.normal(size=(1000, 40))
    assert not assess_structure(search_input(values)).is_continuum


def test_a_few_far_rows_among_many_are_a_group():
    values = np.random.default_rng(0).normal(size=(15_000, 3))
    values[:15] += 12
    assert not assess_structure(search_input(values)).is_continuum


def test_neither_the_unit_of_weight_nor_threads_change_anything():
    values, weights = blobs(500, 3, 4.5), np.random.default_rng(0).lognormal(size=500)
    with thread_limit(1):
        first = validated(values, 3, weights=weights)
    with thread_limit(3):
        second = validated(values, 3, weights=weights * 1e6)
    assert first.reason == second.reason
    np.testing.assert_allclose(first.stability, second.stability)


def test_evidence_follows_the_effective_number_of_rows():
    values, weights = blobs(2000, 2, 4, width=2), np.where(np.arange(2000) < 12, 1e4, 1.0)
    assert validated(values, 2).verdict != "continuum"
    validation = validated(values, 2, weights=weights)
    assert validation.verdict == "continuum"
    assert "in effect 12 rows" in validation.reason


@pytest.mark.parametrize(("rows", "k"), [(2, 1), (2, 2), (5, 5), (7, 2), (60, 1)])
def test_tiny_tables_and_single_groups_get_an_answer(rows, k):
    validation = validated(np.random.default_rng(0).normal(size=(rows, 2)), k)
    assert validation.verdict == "continuum"
    assert validation.stability.shape == (k,)
    assert ((validation.stability > 0) & (validation.stability <= 1)).all()


@pytest.mark.parametrize("apart", [3.5, 5.0])
def test_a_valleys_depth_is_near_that_of_the_density(apart):
    points, labels = blobs(40_000, 2, apart, width=2), np.arange(40_000) % 2
    parts = points, np.ones(len(points)), labels
    (valley,) = find_valleys(*parts, labels, find_borders(*parts), np.random.default_rng(0))
    # Windows average over a stretch, so a valley seems a little shallower than it is.
    assert 0 < valley.depth - 2 * np.exp(-(apart**2) / 8) < 0.12


@pytest.mark.parametrize("shape", ["box", "bell", "simplex", "heavy"])
def test_comparison_clouds_keep_values_and_correlations(shape):
    rng = np.random.default_rng(0)
    scores = np.round(np.exp(correlated(rng, 1000, 4) / 2))
    cloud = reference_sample(scores, shape, rng)
    np.testing.assert_array_equal(np.sort(cloud, axis=0), np.sort(scores, axis=0))
    np.testing.assert_allclose(np.corrcoef(cloud.T), np.corrcoef(scores.T), atol=0.07)


def test_overlaps_match_the_naive_ones():
    rng = np.random.default_rng(0)
    labels, others, weights = rng.integers(0, 3, 50), rng.integers(0, 5, 50), rng.random(50)
    expected = naive.best_overlaps(labels, others, weights)
    np.testing.assert_allclose(best_overlaps(labels, others, weights, 3), expected)
