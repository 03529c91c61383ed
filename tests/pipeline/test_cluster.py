import json
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import polars as pl
import pytest
from households import households

import covey
from covey.metrics import adjusted_rand_score

TABLE, TRUTH = households()


@pytest.mark.parametrize("method", ["auto", "kmeans"])
def test_it_finds_names_and_judges_the_groups(method):
    result = covey.cluster(TABLE, method=method)
    assert (result.k, result.verdict) == (3, "distinct")
    assert np.array_equal(result.labels, TRUTH)  # Numbered by size, as the truth is.
    assert {"id", "year"} <= result.columns_set_aside.keys()
    assert all(
        food in name for food, name in zip(["rice", "yam", "fish"], result.names, strict=True)
    )


def test_every_kind_of_source_gives_the_same_groups(tmp_path):
    TABLE.write_csv(tmp_path / "t.csv")
    TABLE.write_parquet(tmp_path / "t.parquet")
    sources = [tmp_path / "t.csv", str(tmp_path / "t.parquet"), TABLE.to_pandas(), TABLE.to_arrow()]
    for source in [*sources, TABLE[:, :4].to_numpy()]:
        assert np.array_equal(covey.cluster(source).labels, TRUTH)


@pytest.mark.parametrize("rows", [300, 45_000])
def test_threads_and_concurrent_callers_change_nothing(rows, tmp_path):
    table = pl.DataFrame(np.random.default_rng(0).gamma(2.0, size=(rows, 4)))

    def run(threads):
        result = covey.cluster(table, threads=threads, seed=5)
        return result.labels.tobytes(), result.confidence.tobytes(), json.dumps(result.summary())

    alone = [run(threads) for threads in (1, 2, 8)]
    with ThreadPoolExecutor(2) as callers:
        assert len({*alone, *callers.map(run, (2, 8))}) == 1


@pytest.mark.parametrize("seed", range(3))
def test_row_order_column_order_and_units_change_no_label(seed):
    random = np.random.default_rng(seed)
    centres = random.normal(size=(4, 5)) * 2.2
    table = pl.DataFrame(centres[random.integers(4, size=300)] + random.normal(size=(300, 5)))
    labels, order = covey.cluster(table).labels, random.permutation(300)
    assert np.array_equal(covey.cluster(table[order]).labels, labels[order])
    rescaled = table.with_columns(pl.nth(0) * 1024, pl.nth(3) / 64)
    assert np.array_equal(covey.cluster(rescaled).labels, labels)
    assert np.array_equal(covey.cluster(table[table.columns[::-1]]).labels, labels)


def test_repeating_every_row_keeps_the_groups():
    assert np.array_equal(covey.cluster(pl.concat([TABLE] * 3)).labels, np.tile(TRUTH, 3))


def test_groups_of_equal_size_are_numbered_by_their_centres():
    values = np.r_[np.arange(20) / 7, np.arange(20) / 7 + 50][:, None]
    for order in (slice(None), slice(None, None, -1)):
        labels = covey.cluster(values[order], k=2, use="x0").labels
        assert np.array_equal(labels, values[order, 0] > 25)


def test_weights_shape_the_numbering_and_their_scale_does_not_matter():
    weighted = TABLE.with_columns(w=pl.Series(np.array([1.0, 3.0, 9.0])[TRUTH]))
    result = covey.cluster(weighted, weight="w")
    scaled = covey.cluster(weighted.with_columns(pl.col("w") * 1e-7), weight="w")
    assert np.array_equal(result.labels, 2 - TRUTH)
    assert np.array_equal(scaled.labels, result.labels)
    assert np.array_equal(scaled.judgement.stability, result.judgement.stability)


def test_a_large_table_is_searched_on_a_sample_that_keeps_a_small_far_group():
    random = np.random.default_rng(0)
    truth = np.r_[random.integers(2, size=60_000), np.full(150, 2)]
    points = np.array([[0, 0, 0], [8, 8, 0], [4, 40, 60]])[truth] + random.normal(size=(60_150, 3))
    result = covey.cluster(points)
    assert adjusted_rand_score(result.labels, truth) > 0.999
    assert result.k == 3
    assert any("sample" in note for note in result.notes)


def test_centres_found_on_a_sample_end_as_the_means_of_all_rows():
    random = np.random.default_rng(0)
    truth = random.integers(3, size=50_000)
    points = random.normal(size=(3, 6))[truth] * 9 + random.normal(size=(50_000, 6))
    table = pl.DataFrame(points).with_columns(noise=random.normal(size=50_000))
    result = covey.cluster(table)
    predictor, encoded = result.model.predictor, result.model.encode(table)
    assert (result.outcome.search_result.method, list(result.columns_set_aside)) == (
        "kmeans",
        ["noise"],
    )
    means = [encoded[result.labels == number].mean(axis=0) for number in result.model.numbers]
    np.testing.assert_allclose(predictor.inner.centres, predictor.projection.apply(np.array(means)))


def test_a_wild_value_is_flagged_and_a_blank_row_is_set_aside():
    table = TABLE.drop("zone")
    table[5, "rice"] = 900.0
    for food in ("rice", "yam", "fish", "salt"):
        table[9, food] = None
    result = covey.cluster(table)
    assert result.outlier[5] and result.labels[5] >= 0 and result.outlier.sum() <= 3
    assert result.labels[9] == -1 and result.added_columns().row(9) == (None,) * 4


@pytest.mark.parametrize(
    ("k", "allowed"), [(5, {5}), ("4..6", {4, 5, 6}), ((2, 2), {2}), (range(2, 5), {3})]
)
def test_k_is_honoured(k, allowed):
    assert covey.cluster(TABLE, k=k).k in allowed


def test_names_can_be_changed_from_a_list_a_mapping_or_a_file(tmp_path):
    result = covey.cluster(TABLE, names=["A", "B", "C"])
    assert result.rename({1: "b", "C": "c"}).model.names == ["A", "b", "c"]
    files = {
        "a.txt": "x, y\nB\nC\n",
        "b.csv": 'cluster,name\n0,"x, y"\n',
        "c.json": '{"A": "x, y"}',
    }
    for name, content in files.items():
        (tmp_path / name).write_text(content)
        assert result.rename(tmp_path / name).names == ["x, y", "B", "C"]


def test_a_refit_can_keep_an_older_models_numbers_and_names(tmp_path):
    covey.cluster(TABLE, names=["A", "B", "C"]).save(tmp_path / "old.covey")
    later, truth = households(600, seed=1)
    few_first = (truth != 0) | (np.arange(600) % 5 == 0)
    result = covey.cluster(later.filter(few_first), align=tmp_path / "old.covey")
    assert result.names == ["A", "B", "C"]
    assert np.array_equal(result.labels, truth[few_first])


@pytest.mark.parametrize(
    ("source", "options", "message"),
    [
        (np.array([[1.5, 2.5], [3.5, 4.0]] * 9), {"k": 3}, "only 2 distinct rows"),
        (np.ones((30, 3)), {}, "No column"),
        (np.array([[1.0, 2.0]]), {}, "fewer than two rows"),
        (TABLE, {"k": 1}, "k cannot be 1"),
        (TABLE, {"k": "6..3"}, "rising range"),
        (TABLE, {"k": 2.5}, "k cannot be"),
        (TABLE, {"seed": -1}, "--seed cannot be"),
        (TABLE, {"method": "kmean"}, "Did you mean kmeans"),
        (TABLE, {"ignor": "rice"}, "Did you mean ignore"),
        (TABLE, {"distance": "cosine"}, "--method medoids"),
        (TABLE, {"min_size": "60%"}, "cannot all be that large"),
        (TABLE, {"names": ["A"]}, "Give 3 names"),
    ],
)
def test_faults_name_their_cause(source, options, message):
    with pytest.raises(covey.CoveyError, match=message):
        covey.cluster(source, **options)
