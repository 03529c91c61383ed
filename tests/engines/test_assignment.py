"""However rows are packed, sorted or skipped, labels are those of a plain float64 search."""

import numpy as np
import pytest
from naive import kmeans as naive

from covey.engines import lloyd_state, screening
from covey.engines import rows as rows_module
from covey.engines.memory import MemoryRows
from covey.errors import CoveyError

LAYOUTS = [
    "as chosen",
    "quantised",
    "quantised, sorted",
    "sorted",
    "screened",
    "screened, projected",
]


@pytest.fixture(params=LAYOUTS, autouse=True)
def layout(request, monkeypatch):
    if "quantised" in request.param:
        monkeypatch.setattr(lloyd_state, "WIDE", 1)
        monkeypatch.setattr(lloyd_state, "INT16_IS_FASTER", True)
        monkeypatch.setattr(lloyd_state, "_FEWEST_TO_QUANTISE", 1)
        monkeypatch.setattr(lloyd_state, "_MOST_NEAR_TIES", 2.0)
    if "sorted" in request.param:
        monkeypatch.setattr(lloyd_state, "_FEWEST_FOR_ELKAN", 3)
        monkeypatch.setattr(lloyd_state, "_BOUNDS_COST", 0)
        monkeypatch.setattr(lloyd_state.PruningCostModel, "margin", lambda *_: 1.0)
        monkeypatch.setattr(lloyd_state.PruningCostModel, "sorted_cost", lambda *_: 0.0)
    if "screened" in request.param:
        monkeypatch.setattr(rows_module, "suits_screening", lambda shape, k: k > 1)
        monkeypatch.setattr(screening, "_SURVIVOR_COST", 0)
        monkeypatch.setattr(screening, "_BASIS_COST", 0 if "projected" in request.param else np.inf)


def reassign(points, centres, steps, weights=None):
    """Check a pass at each position of the centres."""
    rows = MemoryRows(points, weights)
    weights = np.ones(len(points)) if weights is None else weights
    offsets = points - rows.origin.astype(float)
    for step in steps:
        centres = centres + step
        sums = rows.sum_clusters(centres - rows.origin)
        expected = naive.nearest(offsets, centres - rows.origin)
        assert np.array_equal(rows.labels(centres - rows.origin), expected)
        members = (expected == np.arange(len(centres))[:, None]) * weights
        np.testing.assert_allclose(sums[:, -2], members.sum(axis=1), atol=1e-9)
        size = np.abs(offsets).max() * 1e-9
        np.testing.assert_allclose(sums[:, :-2], members @ offsets, atol=size)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize(
    ("width", "k"), [(1, 1), (2, 60), (7, 5), (8, 17), (9, 2), (33, 30), (6, 128)]
)
@pytest.mark.parametrize("spread", [0, 4, 3000])
def test_passes_follow_moving_centres(dtype, width, k, spread):
    random = np.random.default_rng([width, k, spread])
    homes = random.normal(size=(max(k // 2, 1), width)) * spread
    points = homes[random.integers(len(homes), size=1003)] + random.normal(size=(1003, width))
    sizes = [0, 1, 0.3, 0.1, 0.01, 0.01, 0, 0.01, 2, 0.001, 0.01, 0.1]
    steps = [size * random.normal(size=(k, width)) / width**0.5 for size in sizes]
    reassign(points.astype(dtype), points[:k], steps, random.integers(0, 3, 1003).astype(float))


@pytest.mark.parametrize("width", [3, 14])
@pytest.mark.parametrize("scale", [1e-100, 1e-22, 1e-15, 1.0, 1e15, 1e19, 1e100])
def test_passes_are_exact_at_any_scale_and_with_ties(scale, width):
    scale = 2.0 ** np.round(np.log2(scale))
    random = np.random.default_rng(0)
    points, centres = (random.integers(0, 36 // width, (n, width)) * scale for n in (3000, 21))
    moving = random.random((12, 21, 1)) < 0.3
    reassign(points, centres, random.integers(-1, 2, (12, 21, width)) * moving * scale / 2)


def test_rows_and_centres_of_very_different_sizes():
    random = np.random.default_rng(1)
    points = random.normal(size=(1500, 16)) * 10.0 ** random.integers(-20, 20, (1500, 1))
    reassign(points, points[:40], [0, points[:40] * 0.01, points[:40] * 0.001])


def test_a_row_along_one_axis_does_not_overflow_int16():
    points = np.vstack([np.eye(13), -np.eye(13), np.zeros((40, 13))]) * 5
    reassign(points, points[:26:2] * np.linspace(0.8, 0.9, 13)[:, None], [0, 0.01])


@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf])
def test_a_value_that_is_not_finite_is_refused(bad):
    points = np.random.default_rng(0).normal(size=(500, 20))
    points[333, 7] = bad
    with pytest.raises(CoveyError, match="NaN"):
        MemoryRows(points, origin=np.zeros(20)).labels(points[:13])
