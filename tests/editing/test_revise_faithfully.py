"""A saved model gives back the very groups of its fit, and an edit says what it overrules."""

import zipfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.spatial.distance import pdist, squareform

import covey
from covey.errors import CoveyError
from covey.model.overrides import Overrides
from covey.model.serialise import pack
from covey.report.charts.chart import COLOURS


def places(seed=0, count=600):
    """One cloud of places, in 30 districts of uneven size."""
    random = np.random.default_rng(seed)
    district = random.choice(30, count, p=random.dirichlet(np.full(30, 3.0)))
    points = random.normal(0, 1, (30, 2))[district] + random.normal(0, 0.4, (count, 2))
    return pl.DataFrame(points, ["x", "y"]).with_columns(
        district=pl.Series([f"quarter{n}" for n in district]), work=random.integers(1, 40, count)
    )


PLACES = places()
UNITS = {"k": 6, "method": "kmeans", "use": "x,y", "equal_size": True, "together": "district"}


@pytest.fixture(scope="module")
def ward():
    """A tree whose cut its predictor does not quite reproduce."""
    table = pl.DataFrame(np.random.default_rng(0).normal(size=(500, 8)))
    result = covey.cluster(table, k=4, method="ward")
    assert (result.model.predict(table) != result.labels).any()
    return table, result


@pytest.fixture(scope="module")
def districts():
    return covey.cluster(PLACES, **UNITS)


@pytest.mark.parametrize("engine", [{}, {"engine": "disk", "memory": "2MB"}])
def test_revise_keeps_the_rows_that_lie_beyond_a_border(ward, tmp_path, engine):
    table, result = ward
    table.write_csv(file := tmp_path / "table.csv")
    result.save(path := tmp_path / "model.covey")
    merged = covey.revise(path, file, merge=(1, 2), **engine)
    assert (len(merged.labelled.rows.counts) > 1) == bool(engine)
    assert (merged.labels == result.merge(1, 2).labels).all()
    assert (covey.revise(merged.model, table).labels == merged.labels).all()


def test_other_rows_get_no_fitted_labels(ward):
    table, result = ward
    for other in (table.reverse(), table[:-1], table.with_columns(pl.all() + 0.01)):
        assert (covey.revise(result.model, other).labels == result.model.predict(other)).all()


def test_a_row_is_most_probable_in_its_own_group(ward, districts):
    for result in (ward[1], districts, districts.merge(0, 1)):
        assert (result.probabilities.argmax(axis=1) == result.labels).all()
        np.testing.assert_allclose(result.probabilities.sum(axis=1), 1)


def test_fitted_units_keep_their_groups_without_their_values(districts, tmp_path):
    assert (replace(districts.model, overrides=None).predict(PLACES) != districts.labels).any()
    districts.save(path := tmp_path / "model.covey")
    assert b"quarter" not in zipfile.ZipFile(path).read("model.json")
    assert (covey.predict(path, PLACES).labels == districts.labels).all()
    assert (covey.load(path).predict(PLACES.reverse()) == districts.labels[::-1]).all()
    assert (covey.revise(path, PLACES, split=0).labels == districts.split(0).labels).all()
    other = places(seed=1)
    plain = replace(districts.model, overrides=None)
    assert (covey.load(path).predict(other) == plain.predict(other)).all()


@pytest.mark.parametrize(("indices", "labels"), [([2, 1], [0, 0]), ([1], [-1]), ([1], [0, 0])])
def test_damaged_overrides_are_refused(districts, tmp_path, indices, labels):
    overrides = Overrides(np.zeros(3), np.array([1]), np.array([0]))
    model = replace(districts.model, overrides=overrides)
    vars(overrides).update(indices=np.array(indices), labels=np.array(labels))
    (path := tmp_path / "model.covey").write_bytes(pack(model))
    with pytest.raises(CoveyError, match="damaged"):
        covey.load(path)


def test_an_edit_says_which_limits_it_overrules():
    result = covey.cluster(PLACES, k=4, method="kmeans", use="x,y", balance="work")
    assert any(note.startswith("Rows were moved") for note in result.notes)
    for merged in (result.merge(0, 1), covey.revise(result.model, PLACES, merge=(0, 1))):
        totals = np.bincount(merged.labels, PLACES["work"])
        assert merged.caveats[0].startswith(
            f"The edits overrule --balance: the groups now have {totals.min():,.0f} to "
            f'{totals.max():,.0f} of "work".'
        )
        assert not any(note.startswith("Rows were moved") for note in merged.notes)
        assert merged.summary()["clusters"] == result.merge(0, 1).summary()["clusters"]
    assert "--balance" in result.shorten(1).caveats[0]
    assert covey.revise(result.model, PLACES.drop("work"), merge=(0, 1)).k == 3


def test_an_edit_within_the_limits_has_no_caveat_on_them():
    result = covey.cluster(PLACES, k=4, method="kmeans", use="x,y", min_size="20%")
    assert not any("overrule" in caveat for caveat in result.merge(0, 1).caveats)
    assert "overrule --min-size" in result.split(0).caveats[0]


def test_revise_reads_the_same_file_in_the_same_way(survey, tmp_path):
    import xlsxwriter

    with xlsxwriter.Workbook(file := tmp_path / "waves.xlsx") as workbook:
        pl.concat([survey, survey]).write_excel(workbook, "all")
        survey.write_excel(workbook, "wave 2")
    result = covey.cluster(file, k=4, method="kmeans", use="a,b,c", sheet="wave 2")
    result.save(path := tmp_path / "model.covey")
    merged = covey.revise(path, file, merge=(0, 1))
    assert (merged.labels == result.merge(0, 1).labels).all()
    assert len(covey.revise(merged.model, file).labels) == len(survey)
    assert len(covey.revise(path, file, sheet="all").labels) == 2 * len(survey)
    survey.write_csv(other := tmp_path / "wave3.csv")
    assert (covey.revise(path, other).labels == result.labels).all()
    assert b"waves" not in zipfile.ZipFile(path).read("model.json")


@pytest.mark.parametrize("method", ["ward", "medoids"])
def test_the_command_repeats_the_edits_of_a_distance_matrix(shell, method):
    some = PLACES[:40]
    names = [f"town {n}" for n in range(40)]
    matrix = pl.DataFrame(squareform(pdist(some["x", "y"], "cityblock")), names)
    matrix = matrix.insert_column(0, pl.Series("town", names)).hstack(some["work", "district"])
    matrix.write_csv("roads.csv")
    options = {"k": 4, "distance": "precomputed", "ignore": "district", "balance": "work"}
    edited = covey.cluster("roads.csv", method=method, **options).split(0).merge(1, 2)
    shell(edited.outcome.command + " --out last")
    assert pl.read_csv("last/labels.csv")["cluster"].to_list() == edited.labels.tolist()
    again = covey.revise("last/model.covey", "roads.csv")
    assert again.profile().equals(edited.profile())
    with pytest.raises(CoveyError, match="the matrix that it was fitted on"):
        covey.revise("last/model.covey", "roads.csv", where="work > 10")


def test_a_row_kept_from_its_nearest_group_is_not_typical(districts):
    typical = [row for each in districts.outcome.explanation.members for row in each.typical]
    assert (districts.confidence == 0).any() and (districts.confidence[typical] > 0).all()


def test_a_merged_group_is_not_grey(districts):
    assert districts.merge(0, 1).colours[0] not in (COLOURS[-1], *districts.colours)
