from dataclasses import astuple

import numpy as np
import polars as pl
import pytest
from grouped_rows import blobs, explained

from covey.engines.threads import thread_limit
from covey.errors import CoveyError
from covey.explain.measures import Measure, sum_block


def test_a_profile_equals_its_definitions():
    columns, labels = blobs({"x": [1, 2, 4]}, size=31, noise=1.5)
    x = columns["x"].round()  # With ties.
    (profile,) = explained({"x": x}, labels).profiles
    parts = [(x[labels == group], x[labels != group]) for group in range(3)]
    means = np.array([own.mean() for own, _ in parts])
    assert profile.means == pytest.approx(means)
    assert profile.effects == pytest.approx((means - x.mean()) / x.std())
    assert profile.explained == pytest.approx(means[labels].var() / x.var())
    assert profile.medians == pytest.approx([np.median(own) for own, _ in parts])
    deltas = [np.sign(own[:, None] - rest).mean() for own, rest in parts]
    assert profile.separation == pytest.approx(deltas)


def test_a_whole_weight_equals_repeating_the_row():
    columns, labels = blobs({"x": [1, 2]}, noise=1)
    generator = np.random.default_rng(0)
    columns["kind"] = generator.choice(["a", "b", "c"], len(labels))
    times = generator.integers(0, 4, len(labels))
    weighted = explained(columns, labels, weights=times.astype(float), value=["x"])
    columns = {name: cells.repeat(times) for name, cells in columns.items()}
    repeated = explained(columns, labels.repeat(times), value=["x"])
    assert weighted.shares == pytest.approx(repeated.shares)
    for ours, theirs in zip(weighted.profiles, repeated.profiles, strict=True):
        assert ours.measure == theirs.measure
        for field in ("means", "effects", "totals", "quantiles", "separation"):
            assert getattr(ours, field) == pytest.approx(getattr(theirs, field))


def test_blanks_and_infinities_are_left_out_of_the_means():
    columns = {"x": [1.0, 3.0, None, np.inf, None, None], "kind": ["a", None, "b", "a", "a", "a"]}
    number, level, _ = explained(columns, [0, 0, 0, 0, 1, 1]).profiles
    assert number.means[0] == 2 and np.isnan(number.means[1]) and list(number.blank) == [0.5, 1]
    assert level.measure.label == "kind: a" and level.means == pytest.approx([2 / 3, 1])


@pytest.mark.filterwarnings("error")
def test_huge_and_constant_values_are_explained_without_warnings():
    columns, labels = blobs({"x": [1, 5]})
    found = explained({"x": columns["x"] * 1e300, "same": np.ones(120)}, labels)
    assert found.names == ["Low x", "High x"] and found.rules.accuracy > 0.95
    assert found.profiles[0].effects == pytest.approx([-1, 1], abs=0.05)


def test_sums_of_blocks_merge_into_those_of_the_whole_even_far_from_zero():
    generator = np.random.default_rng(0)
    x = np.where(generator.random(300) < 0.1, np.nan, 1e9 + generator.normal(size=300))
    frame = pl.DataFrame({"x": x, "kind": generator.choice(["a", "b", "c"], 300)})
    measures = {"x": [Measure("x", "quantity")], "kind": [Measure("kind", "level", "b")]}
    labels, weights = np.sort(generator.integers(0, 3, 300)), generator.random(300)
    first, second, whole = (
        sum_block(frame[part], measures, labels[part], weights[part], 3)
        for part in (slice(130), slice(130, None), slice(None))
    )
    for merged, exact in zip(astuple(first.merge(second)), astuple(whole), strict=True):
        np.testing.assert_allclose(merged, exact, rtol=1e-6)


def test_a_large_table_has_exact_means_and_keeps_its_small_group():
    generator = np.random.default_rng(0)
    labels = (np.arange(150_000) < 12).astype(int)
    x = generator.normal(size=len(labels)) + 40 * labels
    with thread_limit(1):
        found = explained({"x": x}, labels)
    with thread_limit(3):
        assert list(explained({"x": x}, labels).profiles[0].means) == list(found.profiles[0].means)
    assert found.sampled_rows < 5000 and found.names == ["Low x", "High x"]
    assert found.profiles[0].means == pytest.approx([x[12:].mean(), x[:12].mean()])
    assert found.profiles[0].medians[1] == pytest.approx(np.median(x[:12]))
    assert [rule.cluster for rule in found.rules.rules] == [0, 1]


def test_described_and_value_columns_take_no_part_in_names_or_rules():
    columns, labels = blobs({"x": [0, 1], "spend": [10, 30], "noise": [0, 0]})
    found = explained(columns, labels, used=["noise", "x"], described=["spend"], value=["spend"])
    assert list(found.strengths) == ["x", "noise"]
    assert [profile.measure.column for profile in found.described] == ["spend"]
    assert found.values[0].totals == pytest.approx([600, 1800], rel=0.02)
    assert "spend" not in " ".join([*found.names, *(rule.text for rule in found.rules.rules)])


def test_a_value_column_must_hold_numbers():
    with pytest.raises(CoveyError, match="--value"):
        explained({"kind": ["a", "b"]}, [0, 1], value=["kind"])


def test_members_are_given_by_their_place_in_the_table():
    distance = np.array([3, 1, 2, 9, 4, 5, 1, 2.0])
    found = explained(
        {"who": list("abcdefgh"), "x": np.arange(8.0)},
        [0, 0, 0, 0, 0, 0, 1, 1],
        used=["x"],
        name_column="who",
        distance=distance,
        confidence=1 / distance,
        outlier=distance > 8,
        rows=np.arange(8) + 100,
    ).members[0]
    assert found.names == list("bcaefd")
    assert (found.typical, found.borderline, found.outlying) == ([101, 102, 100], [105, 104], [103])


def blanked(where):
    columns, labels = blobs({"rice": [1, 5, 9], "yam": [1, 5, 3], "fish": [4, 2, 1]})
    for name, blank in where(labels).items():
        columns[name][blank] = np.nan
    return explained(columns, labels).caveats


def test_groups_that_mirror_the_empty_cells_are_caught():
    (caveat,) = blanked(lambda labels: {"rice": labels == 0, "yam": labels == 1})
    assert "mirror which cells are empty" in caveat and "rice" in caveat


def test_one_small_group_of_blanks_is_caught():
    columns, labels = blobs({"rice": np.arange(8), "yam": np.arange(8)})
    columns["yam"][labels == 7] = np.nan
    (caveat,) = explained(columns, labels).caveats
    assert caveat.startswith("Group 7 mirrors") and "yam" in caveat


def test_blanks_at_random_raise_no_caveat():
    chance = np.random.default_rng(1).random
    assert blanked(lambda labels: {name: chance(180) < 0.4 for name in ("rice", "yam")}) == []


def test_groups_that_repeat_one_category_are_caught():
    columns, labels = blobs({"height": [0, 0.3], "weight": [0, 0.3]})
    (caveat,) = explained(columns | {"sex": np.array(["F", "M"])[labels]}, labels).caveats
    assert "largely repeat “sex”" in caveat
    columns, labels = blobs({"height": [0, 5], "weight": [0, 5]})
    assert not explained({"sex": np.array(["F", "M"])[labels]} | columns, labels).caveats
