"""A result's tables are pandas, with the caller's index, for a pandas source."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import covey

OPTIONS = {"k": 2, "method": "kmeans"}


@pytest.fixture
def frame():
    """Shuffled, and a sample, so that the index is no row number."""
    random = np.random.default_rng(0)
    side = np.arange(300) % 3 == 0
    values = random.normal(size=(300, 2)) + 9 * side[:, None]
    return pd.DataFrame(values, columns=["x", "y"]).sample(200, random_state=1)


@pytest.mark.parametrize("engine", ["memory", "disk"])
@pytest.mark.parametrize("index", ["sampled", "text", "levels"])
def test_a_join_gives_each_row_its_own_label(frame, engine, index):
    if index == "text":
        frame.index = [f"row {each}" for each in frame.index]
    elif index == "levels":
        frame.index = pd.MultiIndex.from_arrays([frame.index // 10, frame.index % 10])
    result = covey.cluster(frame, engine=engine, **OPTIONS)
    for added in (result.added_columns(), covey.predict(result.model, frame).added_columns()):
        assert added.index.equals(frame.index)
        joined = frame.join(added)
        assert (joined["cluster"] == (joined["x"] > 4.5)).all()


def test_rows_set_aside_are_missing_and_the_rest_stay_whole_numbers(frame):
    added = covey.cluster(frame, where="y > -0.5", **OPTIONS).added_columns()
    assert (added["cluster"].isna() == (frame["y"] <= -0.5)).all()
    assert (str(added["cluster"].dtype), str(added["outlier"].dtype)) == ("Int64", "boolean")


def test_a_pivot_is_indexed_by_its_entities(frame):
    long = frame.rename_axis("who").reset_index().melt("who")
    result = covey.cluster(long, rows="who", items="variable", values="value", **OPTIONS)
    joined = long.join(result.added_columns(), on="who")
    assert (joined["cluster"] == (joined["value"] > 4.5)).all()


def test_every_table_follows_the_source(frame):
    panel = frame.assign(firm=np.arange(200) // 4, year=2020 + np.arange(200) % 4)
    for source, kind in ((panel, pd.DataFrame), (pl.from_pandas(panel), pl.DataFrame)):
        tracking = covey.track(source, "firm", "year", **OPTIONS)
        tables = tracking.paths, tracking.moves, tracking.shares, tracking.movers
        compared = covey.compare(source, methods="kmeans", k=2).table
        assert all(isinstance(each(), kind) for each in (*tables, tracking.added_columns, compared))
