"""Totals, pivots and tracking give the same answer on every engine."""

import pickle

import numpy as np
import polars as pl
import pytest
from large_tables import assert_same
from polars.testing import assert_frame_equal

import covey
from covey.dataset import large_totals
from covey.dataset.opening import open_dataset
from covey.pipeline.options import Options

DISK = {"engine": "disk", "memory": "32MB"}
KMEANS = {"k": 3, "method": "kmeans"}
CENTRES = np.array([[10, 50, 20, 5], [40, 10, 25, 30], [25, 30, 60, 12]])


def shops(grand_total):
    """60,000 shops in ten regions, each followed by its subtotal."""
    random, count = np.random.default_rng(1), 60_000
    values = np.abs(CENTRES[random.integers(0, 3, count)] + random.normal(0, 3, (count, 4)))
    frame = pl.DataFrame(values.round(2), list("abcd"), orient="row").select(
        pl.Series("shop", [f"s{row}" for row in range(count)]), pl.all()
    )

    def total(rows, name):
        return rows.select(pl.lit(name).alias("shop"), pl.exclude("shop").sum().round(2))

    regions = frame.iter_slices(6000)
    parts = [
        part for at, rows in enumerate(regions) for part in (rows, total(rows, f"Region {at}"))
    ]
    return pl.concat(parts + [total(frame, "Total")] * grand_total)


@pytest.mark.parametrize("grand_total", [False, True])
@pytest.mark.parametrize("condensed", [False, True])
def test_subtotals_of_a_large_table_are_set_aside(tmp_path, monkeypatch, grand_total, condensed):
    if condensed:
        monkeypatch.setattr(large_totals, "_MOST_GATHERED", 0)
    frame, path = shops(grand_total), tmp_path / "shops.parquet"
    frame.write_parquet(path)
    on_disk, in_memory = covey.cluster(path, **KMEANS, **DISK), covey.cluster(path, **KMEANS)
    assert len(on_disk.labelled.assigned) > 1
    assert_same(on_disk, in_memory)
    assert np.array_equal(on_disk.labels < 0, ~frame["shop"].str.starts_with("s").to_numpy())
    assert on_disk.notes == in_memory.notes
    assert "total of 6,000 other rows" in on_disk.summary()["rows_set_aside"][0]["reason"]
    assert np.array_equal(covey.predict(in_memory.model, path, **DISK).labels, in_memory.labels)


def test_large_values_that_are_no_totals_stay(monkeypatch):
    monkeypatch.setattr(large_totals, "_MOST_GATHERED", 0)
    random = np.random.default_rng(0)
    amounts = (random.lognormal(0, 2.5, (70_000, 1)) * random.lognormal(0, 0.3, (70_000, 4))).round(
        2
    )
    assert covey.inspect(amounts)["rows_set_aside"] == []


@pytest.fixture(scope="module")
def diary(tmp_path_factory):
    """70,000 shuffled lines of 900 households, with repeats, blanks and a column of each kind."""
    random, count = np.random.default_rng(2), 70_000
    who, item = random.integers(0, 900, count), random.integers(0, 40, count)
    amount = np.abs(CENTRES[who % 3, item % 4] + random.normal(0, 2, count)).round(1)
    frame = pl.DataFrame(
        {
            "household": [f"h{each}" for each in who],
            "zone": [f"{each % 7},50" for each in who],
            "late": np.where(np.arange(count) < count - 1, "same", "differs"),
            "food": [f"food {each:02}" for each in item],
            "amount": pl.Series(np.where(random.random(count) < 0.05, np.nan, amount)).fill_nan(
                None
            ),
        }
    )
    path = tmp_path_factory.mktemp("diary") / "diary.csv"
    frame.write_csv(path)
    return path, frame


PIVOT = {"rows": "household", "items": "food", "values": "amount"}


@pytest.mark.parametrize("combine", ["sum", "mean", "median", "min", "max", "last"])
def test_a_pivot_in_chunks_equals_that_of_polars(diary, combine):
    path, frame = diary
    with open_dataset(path, Options(**PIVOT, **DISK, combine=combine, absent="unknown")) as dataset:
        table = dataset.schema_sample
    cells = frame.drop_nulls().group_by("household", "food").agg(getattr(pl, combine)("amount"))
    expected = cells.pivot("food", index="household", values="amount", sort_columns=True)
    assert table.data["household"].equals(frame["household"].unique(maintain_order=True))
    assert_frame_equal(table.data.drop("zone"), expected, check_row_order=False)
    assert table.original["zone"].str.ends_with(",50").all()


def test_a_pivot_is_fitted_and_replayed_on_disk(diary):
    options = PIVOT | KMEANS | {"lines": "food != food 03"}
    on_disk, in_memory = (
        covey.cluster(diary[0], **options, **DISK),
        covey.cluster(diary[0], **options),
    )
    assert_same(on_disk, in_memory)
    assert on_disk.summary()["engine"] == "disk"
    again = covey.predict(on_disk.model, diary[0], lines=options["lines"], **DISK)
    assert np.array_equal(again.labels, on_disk.labels)


@pytest.mark.parametrize("relative", [False, True])
def test_tracking_on_disk(tmp_path, relative):
    random, count = np.random.default_rng(3), 54_000
    who, year = np.divmod(np.arange(count), 6)
    group = (who + (who % 50 == 0) * (year > 2)) % 3
    values = np.abs(CENTRES[group] + random.normal(0, 2, (count, 4))) * 1.02 ** year[:, None]
    frame = pl.DataFrame(values.round(2), list("abcd"), orient="row")
    frame.with_columns(firm=who + 1, year=2010 + year).write_csv(path := tmp_path / "panel.csv")
    options = KMEANS | {"id": "firm", "time": "year", "relative": relative}
    on_disk = covey.track(path, out=tmp_path / "disk", **options, **DISK)
    in_memory = covey.track(path, out=tmp_path / "memory", **options)
    assert_same(on_disk, in_memory)
    assert len(on_disk.movers()) == 180
    for name in ("labels.csv", "paths.csv", "movers.csv", "shares.csv"):
        assert (tmp_path / "disk" / name).read_bytes() == (tmp_path / "memory" / name).read_bytes()
    assert np.array_equal(covey.predict(on_disk.model, path, **DISK).labels, on_disk.labels)


def test_a_pivot_on_a_dask_cluster(diary, cluster):
    options = PIVOT | KMEANS
    on_dask = covey.cluster(diary[0], scheduler=cluster.address, memory="32MB", **options)
    assert_same(on_dask, covey.cluster(diary[0], **options))


def test_buddy_weighs_a_column_that_the_pivot_makes(diary):
    options = PIVOT | {"method": "buddy", "use": "food 01"}
    assert_same(covey.cluster(diary[0], **options, **DISK), covey.cluster(diary[0], **options))


def test_only_a_result_in_memory_is_pickled():
    rows = np.random.default_rng(0).normal(size=(60, 2))
    result = covey.cluster(rows, **KMEANS)
    assert np.array_equal(pickle.loads(pickle.dumps(result)).labels, result.labels)
    with pytest.raises(TypeError, match="Pickle its `model`"):
        pickle.dumps(covey.cluster(rows, **KMEANS, **DISK))
