"""Fitting a preprocessor to a table."""

import numpy as np
import polars as pl
import pytest

from covey.errors import CoveyError
from covey.preprocessing.fitting import fit_columns

RANDOM = np.random.default_rng(0)
NORMAL = RANDOM.normal(size=(3, 1000))


def encoded(values, kind="quantity", weights=None, scaling="robust"):
    frame = pl.DataFrame({"x": values})
    preprocessor = fit_columns(frame, {"x": kind}, weights, scaling)
    return preprocessor, preprocessor.encode(frame)


def skewness(values):
    return np.mean(((values - values.mean()) / values.std()) ** 3)


def test_a_long_tail_is_tamed():
    preprocessor, points = encoded(np.exp(1.5 * NORMAL[0]))
    assert abs(skewness(points)) < 0.8
    assert "tail" in preprocessor.preparation["x"]


@pytest.mark.parametrize(
    "values", [NORMAL[0] + 50, np.exp(NORMAL[0]) - 9, NORMAL[0] + 5 + 30 * (NORMAL[1] > 1.2)]
)
def test_other_columns_keep_their_shape(values):
    assert encoded(values)[0].numbers[0].bend is None


@pytest.mark.parametrize("unit", [1e-200, 1e3, 1e200])
def test_the_unit_changes_nothing(unit):
    values = np.exp(NORMAL[0])
    assert encoded(values * unit)[1] == pytest.approx(encoded(values)[1])


def test_one_outlier_does_not_flatten_the_rest():
    points = encoded(np.r_[NORMAL[0], 1e9])[1][:, 0]
    assert points[:-1].std() > 0.9
    assert 8 < points[-1] < 30


def test_a_weight_counts_as_repeats():
    values, weights = NORMAL[0, :200], RANDOM.integers(0, 4, 200)
    weighed, repeated = encoded(values, weights=weights / 7)[0], encoded(values.repeat(weights))[0]
    assert weighed.numbers[0].centre == pytest.approx(repeated.numbers[0].centre)
    assert weighed.numbers[0].scale == pytest.approx(repeated.numbers[0].scale)


def test_rare_and_unseen_levels_share_a_feature():
    preprocessor, points = encoded(["a"] * 200 + ["b"] * 100 + ["odd", "odder"], "category")
    assert points.shape[1] == 3
    assert (preprocessor.encode(pl.DataFrame({"x": ["new"]})) == points[-2:]).all()


def test_codes_match_whether_they_come_as_integers_or_floats():
    preprocessor, points = encoded([1, 2, 3] * 5, "category")
    assert (preprocessor.encode(pl.DataFrame({"x": [1.0, 2.0, 3.0]})) == points[:3]).all()


def test_ordered_words_are_replayed_from_text():
    scale = ["low", "middle", "high"]
    preprocessor, _ = encoded(pl.Series(scale * 5, dtype=pl.Enum(scale)), "ordered")
    low, high, unknown = preprocessor.encode(pl.DataFrame({"x": ["low", "high", "?"]}))[:, 0]
    assert low < unknown == 0 < high


def test_blanks_follow_a_related_column():
    blank = NORMAL[2] > 0.5
    frame = pl.DataFrame(
        {"a": NORMAL[0], "b": np.where(blank, np.inf, NORMAL[0] + 0.2 * NORMAL[1])}
    )
    preprocessor = fit_columns(frame, dict.fromkeys("ab", "quantity"))
    points = preprocessor.encode(frame)
    assert np.corrcoef(points[blank].T)[0, 1] > 0.99
    assert (preprocessor.missing(frame)[:, 1] == blank).all()
    assert preprocessor.encode(frame[:7]) == pytest.approx(points[:7])


def test_the_plain_scalings():
    values = np.exp(NORMAL[0])
    assert encoded(values, scaling="raw")[1][:, 0] == pytest.approx(values)
    assert encoded(values, scaling="standard")[1][:, 0] == pytest.approx(
        (values - values.mean()) / values.std()
    )


def test_constants_are_set_aside_and_faults_are_named():
    frame = pl.DataFrame({"a": [1, 2, 3], "b": [5, 5, None]})
    preprocessor = fit_columns(frame, dict.fromkeys("ab", "quantity"))
    assert (preprocessor.columns, list(preprocessor.set_aside)) == (["a"], ["b"])
    with pytest.raises(CoveyError, match="'a'"):
        preprocessor.encode(frame.drop("a"))
    with pytest.raises(CoveyError, match="No column"):
        fit_columns(frame, {"b": "quantity"})
