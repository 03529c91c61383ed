"""What a notebook asks of a result or of `AutoCluster`, and the tests of described columns."""

import re

import numpy as np
import pandas as pd
import polars as pl
import pytest
from grouped_rows import explained
from scipy import stats

import covey
from covey.explain.inference import compare_clusters, holm


def described(columns, labels):
    return explained(columns, labels, used=[], described=list(columns)).described


def test_probabilities_sum_to_one_and_skip_rows_set_aside(survey):
    result = covey.cluster(survey, k=3, method="kmeans", use="a,b", where="side = left")
    placed, chances = result.labels >= 0, result.probabilities
    assert chances.shape == (300, 3) and np.isnan(chances[~placed]).all()
    assert np.allclose(chances[placed].sum(axis=1), 1)
    assert (chances[placed].argmax(axis=1) == result.labels[placed]).all()


def test_the_profile_is_a_group_by_in_the_callers_library(four, survey):
    frame = pd.DataFrame(survey.to_dict(as_series=False)).rename(columns={"age": "size"})
    result = covey.cluster(frame, k=3, method="kmeans", use="a,b", describe="size,side")
    profile, grouped = result.profile(), frame.groupby(result.labels)
    assert np.allclose(profile[["a", "b", "size"]], grouped[["a", "b", "size"]].mean())
    assert np.allclose(result.profile("median")["a"], grouped["a"].median())
    assert np.allclose(profile["side: left"], grouped["side"].agg(lambda s: (s == "left").mean()))
    assert list(profile["cluster_name"]) == result.names and isinstance(
        result.tests(), pd.DataFrame
    )
    assert isinstance(four.profile("effect"), pl.DataFrame)


def test_any_chart_can_be_plotted(survey):
    result = covey.cluster(survey["a", "b"], k="2..3", method="kmeans").rename({0: "<b>bold</b>"})
    assert all(result.plot(chart.key).spec == chart.spec for chart in result.charts())
    html = result.plot("profile")._repr_html_()
    assert "<svg" in html and "&lt;b&gt;bold" in html and "<b>" not in html
    with pytest.raises(covey.CoveyError, match="Did you mean stability"):
        result.plot("stabilty")


def test_the_estimator_takes_categories_and_gives_probabilities():
    random, kind = np.random.default_rng(0), np.repeat([0, 1, 2], [80, 60, 40])
    frame = pd.DataFrame(
        {
            "x": 8.0 * (kind == 2) + random.normal(size=180),
            "pet": pd.Categorical(np.array(["cat", "dog", "dog"])[kind]),
            "town": np.array(["Aba", "Jos", "Uyo"], object)[kind],
            "size": pd.Categorical.from_codes(kind, ["small", "medium", "large"], ordered=True),
            "day": pd.Timestamp("2024-01-01")
            + pd.to_timedelta(30 * kind + np.arange(180) % 7, "D"),
        },
        index=[f"row {n}" for n in range(180)],
    )
    frame.loc["row 0", "town"] = None
    model = covey.AutoCluster(3).fit(frame)
    assert (model.labels_ == kind).all() and list(model.feature_names_in_) == list(frame)
    chances = model.predict_proba(frame)
    assert np.allclose(chances.sum(axis=1), 1) and (chances.argmax(axis=1) == kind).all()
    assert model.predict(frame[-2:].assign(town="Kano", size=["large", "huge"])).tolist() == [2, 2]
    with pytest.raises(ValueError, match="feature names"):
        model.predict(frame.drop(columns="pet"))
    with pytest.raises(ValueError, match="differ in type"):
        model.predict(frame.assign(x="many"))
    polars = pl.DataFrame({"x": frame["x"].to_numpy(), "town": [*frame["town"][1:], "Uyo"]})
    assert covey.AutoCluster(3).fit(polars).n_features_in_ == 2


def test_intervals_and_tests_match_scipys():
    random, labels = np.random.default_rng(0), np.repeat([0, 1], 400)
    noise = random.normal(size=400)
    number, share = np.r_[noise, noise + 0.15], random.random(800) < 0.3 + 0.08 * labels
    first, second = compare_clusters(described({"number": number, "share": share}, labels))
    assert first.p_value == pytest.approx(stats.ttest_ind(noise, noise + 0.15).pvalue)
    interval = stats.ttest_1samp(noise, 0).confidence_interval()
    assert (first.low[0], first.high[0]) == pytest.approx(interval)
    wilson = stats.binomtest(int(share[:400].sum()), 400).proportion_ci(method="wilson")
    assert (second.low[0], second.high[0]) == pytest.approx(wilson)
    counts = stats.contingency.crosstab(labels, share).count
    expected = stats.chi2_contingency(counts, False, "log-likelihood").pvalue
    assert second.p_value == pytest.approx(expected, rel=0.03)
    assert holm(np.array([0.03, 0.01, 0.5, 0.012])) == pytest.approx([0.06, 0.04, 0.5, 0.04])


def test_skewed_and_rare_columns_in_a_small_group_raise_few_alarms():
    random, labels = np.random.default_rng(0), np.repeat([0, 1, 2], [300, 100, 8])
    columns = {f"skewed {at}": random.exponential(size=408) for at in range(150)}
    columns |= {f"rare {at}": random.random(408) < 0.03 for at in range(150)}
    found = compare_clusters(described(columns, labels))
    assert np.mean([each.p_value < 0.05 for each in found]) < 0.07
    assert min(each.adjusted for each in found) > 0.05


def test_uneven_weights_keep_the_coverage_and_their_scale_changes_nothing():
    random = np.random.default_rng(0)
    frame = pl.DataFrame({f"z{at}": random.normal(size=600) for at in range(150)}).with_columns(
        x=np.repeat([0.0, 9.0], 300) + random.normal(size=600), w=random.lognormal(0, 1, 600)
    )
    options = {"k": 2, "method": "kmeans", "use": "x", "describe": "z*", "weight": "w"}
    result = covey.cluster(frame, **options)
    tests = result.tests()
    assert 0.91 < ((tests["low"] < 0) & (tests["high"] > 0)).mean() < 0.98
    assert (tests["p_value"] < 0.05).mean() < 0.09 and "x" not in tests["column"]
    weights = frame["w"].filter(result.labels == 0)
    assert tests["effective_rows"][0] == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
    scaled = covey.cluster(frame.with_columns(pl.col("w") / 1e6), **options).tests()
    assert np.allclose(scaled["low", "high", "p_adjusted"], tests["low", "high", "p_adjusted"])


def test_the_report_and_the_summary_show_them(four):
    age, *sides = four.summary()["tests"]
    assert age["column"] == "age" and age["p_adjusted"] < 0.001 < sides[0]["p_adjusted"]
    assert f"{age['low'][0]:.1f} to {age['high'][0]:.1f}" in re.sub("</?span>", "", four.report())
