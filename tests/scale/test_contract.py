"""Every method gives the same answer on every engine. The GPU's is in tests/gpu."""

import functools

import pytest
from large_tables import assert_same, customers

import covey
from covey.pipeline.options import METHODS


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    """Larger than the sample that a search takes."""
    path = tmp_path_factory.mktemp("contract") / "customers.parquet"
    customers(21_000).drop("w").write_parquet(path)
    return path


def options_of(method):
    if method == "buddy":
        return {"method": method, "use": "region,spend"}
    return {"method": method, "k": 3} | ({"iterations": 1, "flock": 4} if method == "crow" else {})


@functools.cache
def in_memory(table, method):
    return covey.cluster(table, engine="memory", **options_of(method))


@pytest.mark.parametrize("engine", ["disk", "dask"])
@pytest.mark.parametrize("method", METHODS)
def test_same_answer(table, method, engine, request):
    where = {"scheduler": request.getfixturevalue("cluster").address} if engine == "dask" else {}
    result = covey.cluster(table, engine=engine, memory="20MB", **where, **options_of(method))
    assert_same(result, in_memory(table, method))
    assert (
        result.added_columns()
        .drop("confidence")
        .equals(in_memory(table, method).added_columns().drop("confidence"))
    )
    assert len(result.labelled.assigned) > 1
    assert result.summary()["engine"] == engine
    if method != "buddy":
        assert any("on a sample of" in note for note in result.summary()["notes"])
