"""--method ward and --distance precomputed, from a table to the report and new rows."""

import numpy as np
import polars as pl
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.metrics import adjusted_rand_score, silhouette_score

import covey
from covey.errors import CoveyError
from covey.report.dendrogram import dendrogram_chart
from covey.selection import hierarchy

TRUTH = np.arange(45) % 3
POINTS = np.random.default_rng(0).normal(size=(45, 2)) + np.array([[0, 0], [14, 0], [0, 14]])[TRUTH]
NAMES = [f"Port {first}{second}" for first in "ABCDEFGHI" for second in "aeiou"]
DISTANCES = cdist(POINTS, POINTS)


def matrix(distances=DISTANCES, names=NAMES):
    table = pl.DataFrame(distances, NAMES, orient="row").fill_nan(None)
    return table.insert_column(0, pl.Series("port", names))


def changed(value, *cells):
    distances = DISTANCES.copy()
    for cell in cells:
        distances[cell] = value
    return matrix(distances)


def fit(source, method="ward", **options):
    return covey.cluster(source, method=method, distance="precomputed", **options)


def test_ward_gives_scipys_groups_of_the_prepared_rows():
    table = pl.DataFrame(np.random.default_rng(1).normal(size=(300, 3)))
    result = covey.cluster(table, method="ward", k=5)
    expected = fcluster(linkage(result.model.encode(table), "ward"), 5, "maxclust")
    assert adjusted_rand_score(result.labels, expected) == 1
    assert np.mean(result.model.predict(table) == result.labels) > 0.9


def test_ward_on_a_sample_places_the_other_rows(monkeypatch):
    monkeypatch.setattr(hierarchy, "_WORK", 2 * 30**2)
    result = covey.cluster(POINTS, method="ward")
    assert adjusted_rand_score(result.labels, TRUTH) == 1
    assert any("built on a sample" in note for note in result.summary()["notes"])


def test_the_dendrogram_names_the_rows_and_keeps_each_group_in_one_run():
    result = fit(matrix())
    chart = dendrogram_chart(result.outcome, result.names, ["#000"] * 3)
    assert 'data-chart="dendrogram"' in result.report()
    lines, leaves = (layer["data"]["values"] for layer in chart.spec["layer"])
    order = [NAMES.index(leaf["text"][:7]) for leaf in sorted(leaves, key=lambda leaf: leaf["y"])]
    assert sorted(order) == list(range(45)) and np.count_nonzero(np.diff(TRUTH[order])) == 2
    joins = [line["x"] for line in lines if line["y"] != line["y2"]]
    assert joins == pytest.approx(linkage(POINTS, "ward")[:, 2])


@pytest.mark.parametrize("method", ["ward", "medoids"])
def test_a_matrix_is_clustered_named_and_saved(method, tmp_path):
    result = fit(matrix(), method, out=tmp_path)
    assert adjusted_rand_score(result.labels, TRUTH) == 1 and result.verdict == "distinct"
    silhouette = silhouette_score(DISTANCES, TRUTH, metric="precomputed")
    assert result.summary()["scores"]["silhouette"] == pytest.approx(silhouette, abs=1e-3)
    for cluster, name in enumerate(result.names):
        rows = np.flatnonzero(result.labels == cluster)
        assert name == f"Around {NAMES[rows[DISTANCES[rows][:, rows].sum(axis=1).argmin()]]}"
    model = covey.load(tmp_path / "model.covey")
    new = pl.DataFrame(cdist(POINTS[:6] + 0.3, POINTS), NAMES, orient="row")[model.columns]
    assert new.width == (3 if method == "medoids" else 45)
    assert (model.predict(new) == result.labels[:6]).all()
    with pytest.raises(CoveyError, match="blank or negative distance"):
        model.predict(new.with_columns(new[:, 0].scatter(2, None)))


def test_ward_of_other_distances_is_scipys():
    distances = cdist(POINTS, POINTS, "cityblock")
    expected = fcluster(linkage(squareform(distances), "ward"), 7, "maxclust")
    assert adjusted_rand_score(fit(distances, k=7).labels, expected) == 1


@pytest.mark.parametrize(
    "table",
    [
        matrix(np.where(np.tri(45, k=-1), DISTANCES, np.nan)),
        matrix(np.where(np.tri(45).T, DISTANCES, np.nan)),
        matrix(np.tril(DISTANCES)),
        matrix(DISTANCES * (1 + 0.02 * np.tri(45))),
        matrix()[["port", *NAMES[::-1]]],
        matrix(names=[name.lower().replace(" ", ".") for name in NAMES]),
        matrix(names=range(1, 46)),
        matrix().drop("port"),
        matrix().with_columns(depth=pl.int_range(45) % 7 * 1.5),
    ],
)
def test_the_usual_ways_to_write_a_matrix(table, tmp_path):
    table.write_csv(tmp_path / "ports.csv")
    assert adjusted_rand_score(fit(tmp_path / "ports.csv", k=3).labels, TRUTH) == 1


def test_rows_can_be_chosen_weighted_and_limited():
    table = matrix().with_columns(blob=TRUTH, ships=1 + pl.int_range(45) % 2)
    labels = fit(table, "medoids", where="blob > 0", weight="ships").labels
    assert adjusted_rand_score(labels, TRUTH) == 1 and (labels[::3] == -1).all()
    assert set(np.bincount(fit(table, "medoids", k=5, equal_size=True).labels)) == {9}


@pytest.mark.parametrize(
    ("table", "options", "message"),
    [
        (pl.DataFrame(POINTS), {}, "45 rows and 2 columns"),
        (matrix(names=[*NAMES[:-1], "Elsewhere"]), {}, '"Elsewhere" has none'),
        (matrix(names=[*NAMES[:-1], NAMES[0]]), {}, '"Port Aa" has several'),
        (matrix(np.exp(-DISTANCES)), {}, "similarities"),
        (changed(99.0, (0, 1)), {}, '"Port Aa" to "Port Ae" is 99 and the way back'),
        (changed(-1.0, (0, 1), (1, 0)), {}, "0 or more"),
        (changed(np.nan, (0, 1), (1, 0)), {}, "every pair"),
        (matrix(), {"by": "mix"}, "--by needs measurements"),
        (matrix(), {"method": "kmeans"}, "no effect on kmeans"),
    ],
)
def test_what_is_no_matrix_of_distances_is_refused(table, options, message):
    with pytest.raises(CoveyError, match=message):
        fit(table, **options)


def test_ward_takes_no_other_distance():
    with pytest.raises(CoveyError, match="distance for ward"):
        covey.cluster(POINTS, method="ward", distance="cosine")


def test_each_solution_is_a_cut_of_the_tree():
    table = pl.DataFrame(np.random.default_rng(1).normal(size=(300, 3)))
    result = covey.cluster(table, method="ward", k="3..5")
    tree = linkage(result.model.encode(table), "ward")
    for k, each in result.solutions.items():
        assert adjusted_rand_score(each.labels, fcluster(tree, k, "maxclust")) == 1


@pytest.mark.parametrize("method", ["ward", "medoids"])
def test_the_groups_of_a_matrix_can_be_edited(method):
    result = fit(matrix(), method, k=2)
    split, parent = result.split(0), result.labels == 0
    assert adjusted_rand_score(split.labels[parent], TRUTH[parent]) == 1
    assert (split.model.predict(matrix()) == split.labels).all()
    assert split.merge(0, 2).k == 2 and "Around Port" in split.report()


def test_the_row_that_names_a_group_is_its_most_typical():
    distances = squareform(pdist(np.random.default_rng(0).normal(size=(30, 6)), "cityblock") ** 2)
    result = covey.cluster(distances, k=3, method="ward", distance="precomputed")
    first = [members.typical[0] for members in result.outcome.explanation.members]
    assert result.names == [f"Around row {row + 1}" for row in first]
