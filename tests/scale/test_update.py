import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from large_tables import customers

import covey

COLUMNS = "spend,visits"
OLD = customers(600)
NEW = customers(900, seed=1).with_columns(pl.col("spend") + 0.7)


@pytest.mark.parametrize("engine", ["memory", "disk"])
@pytest.mark.parametrize("weight", [None, "w"])
def test_each_centre_is_the_mean_of_all_its_rows(engine, weight):
    model = covey.cluster(OLD, k=3, method="kmeans", use=COLUMNS, weight=weight).model
    updated = covey.update(model, NEW, engine=engine)
    rows = pl.concat([OLD, NEW])
    labels, points = model.predict(rows), model.preprocessor.encode(rows)
    weights = rows["w"].to_numpy() if weight else np.ones(len(rows))
    for centre, number in zip(updated.predictor.centres, model.numbers, strict=True):
        own = labels == number
        np.testing.assert_allclose(centre, np.average(points[own], 0, weights[own]), atol=1e-9)
        assert updated.weights[number] == pytest.approx(weights[own].sum())


@pytest.mark.parametrize("method", ["auto", "minibatch", "ratio", "mixture"])
def test_numbers_and_names_stay_when_the_sizes_turn(method):
    result = covey.cluster(OLD, k=3, method=method, use=COLUMNS)
    smallest = NEW.filter(result.predict(NEW) == 2)
    updated = covey.update(result.model, pl.concat([smallest] * 5))
    assert updated.shares.argmax() == 2
    assert updated.names == result.names
    assert np.mean(updated.predict(OLD) == result.labels) > 0.99


def test_medoids_have_no_centres():
    model = covey.cluster(OLD, k=3, method="medoids", use=COLUMNS).model
    with pytest.raises(covey.CoveyError, match="no centres to move"):
        covey.update(model, NEW)


def test_the_command_writes_a_new_file(tmp_path):
    old, rows = tmp_path / "model.covey", tmp_path / "new.csv"
    covey.cluster(OLD, k=3, method="kmeans", use=COLUMNS).save(old)
    NEW.write_csv(rows)
    before = old.read_bytes()
    subprocess.run([sys.executable, "-m", "covey", "update", old, rows], check=True)
    assert covey.load(tmp_path / "model-updated.covey").weights.sum() == pytest.approx(1500)
    with pytest.raises(covey.CoveyError, match="is an input"):
        covey.update(old, rows, out=old)
    assert old.read_bytes() == before
