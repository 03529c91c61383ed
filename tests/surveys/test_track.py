"""Following entities through time."""

import numpy as np
import openpyxl
import polars as pl
import pytest

import covey
from covey import CoveyError

OPTIONS = {"id": "market", "time": "wave", "k": 2, "method": "kmeans"}


def panel(growth=1.0, waves=(8, 9, 10, 11)):
    """Even markets are cheap. "=m0" gets dear in rice in wave 10, and "=m1" skips wave 9."""
    draw, lines = np.random.default_rng(0), []
    for market in range(30):
        for wave in waves:
            dear = market % 2 or (market == 0 and wave >= 10)
            prices = np.array([20.0 if dear else 10.0, 12.0 if market % 2 else 10.0])
            prices *= growth**wave * draw.lognormal(0, [0.02, 0.1])
            if (market, wave) != (1, 9):
                lines.append((f"=m{market}", f"wave {wave}", *prices))
    return pl.DataFrame(lines, ["market", "wave", "rice", "yam"], orient="row")


def test_paths_moves_shares_and_movers(tmp_path):
    result = covey.track(panel().reverse(), out=tmp_path, **OPTIONS)
    paths = {row[0]: row[1:5] for row in result.paths().rows()}
    cheap, dear = paths["=m2"][0], paths["=m3"][0]
    assert paths["=m0"] == (cheap, cheap, dear, dear)
    assert paths["=m1"] == (dear, None, dear, dear)
    (move,) = result.movers().to_dicts()
    assert (move["entity"], move["from_period"], move["to_period"]) == ("=m0", "wave 9", "wave 10")
    assert move["changes"].startswith("rice: ")
    assert result.moves()["count"].sum() == 30 * 3 - 1
    assert result.shares().filter(cluster=dear)["size"].to_list() == [15, 14, 16, 16]
    assert pl.read_csv(tmp_path / "movers.csv")["entity"][0] == "'=m0"
    result.rename(["A", "B"]).write(tmp_path)
    assert set(pl.read_csv(tmp_path / "shares.csv")["cluster_name"]) == {"A", "B"}
    assert 'data-chart="flow"' in result.report()
    assert result.outcome.command.startswith("covey track")


def test_relative_removes_inflation_in_known_and_new_periods(tmp_path):
    assert len(covey.track(panel(2.0), **OPTIONS).movers()) > 10
    result = covey.track(panel(2.0), relative=True, **OPTIONS)
    assert result.movers()["entity"].to_list() == ["=m0"]
    assert result.table.data["rice"].equals(panel(2.0)["rice"])
    assert "percent of what is typical" in result.report()
    result.save(tmp_path / "m.covey")
    model = covey.load(tmp_path / "m.covey")
    assert model.predict(panel(2.0)[:4]).tolist() == result.labels[:4].tolist()
    panel(2.0).write_csv(tmp_path / "new.csv")
    covey.predict(model, tmp_path / "new.csv", out=tmp_path / "placed.parquet")
    assert pl.read_parquet(tmp_path / "placed.parquet")["rice"].equals(panel(2.0)["rice"])
    assert model.predict(panel(2.0, [15])).tolist() == result.paths()["wave 11"].to_list()


def test_a_panel_is_noticed():
    assert "--id market --time wave" in covey.inspect(panel())["caveats"][0]


@pytest.mark.parametrize(
    ("table", "options", "words"),
    [
        (panel(), {"time": None}, "needs --id"),
        (panel(), {"time": "market"}, "both name"),
        (pl.concat([panel(), panel()]), {}, "several rows"),
        (panel(waves=[8]), {}, "nothing to follow"),
    ],
)
def test_refusals(table, options, words):
    with pytest.raises(CoveyError, match=words):
        covey.track(table, **OPTIONS | options)


@pytest.mark.parametrize("seed", range(4))
def test_entities_that_repeat_are_no_evidence_of_groups(seed):
    """Each entity's rows are a clump, and a dozen clumps from one cloud would pass for groups."""
    draw = np.random.default_rng(seed)
    values = draw.normal(size=(12, 3)).repeat(40, axis=0) + draw.normal(0, 0.05, (480, 3))
    keys = {"shop": np.arange(480) // 40, "year": 1980 + np.arange(480) % 40}
    result = covey.track(pl.DataFrame(values).with_columns(**keys), "shop", "year", k=3)
    assert result.verdict == "continuum"


def test_a_category_that_is_fixed_for_each_entity_can_be_brought_back():
    table = panel().with_columns(zone=pl.col("market").str.contains("[13579]$").cast(pl.String))
    table = table.with_columns(pl.col("zone").replace({"true": "hills", "false": "coast"}))
    summary = covey.track(table, **OPTIONS).summary()
    assert "--category zone" in [each["undo"] for each in summary["decisions"]]
    assert "zone" in covey.track(table, category="zone", **OPTIONS).summary()["columns_used"]


@pytest.mark.parametrize("engine", ["memory", "disk"])
def test_members_are_entities_with_their_periods(monkeypatch, engine):
    monkeypatch.setattr("covey.explain.members.MAX_NAMES", 40)  # Fewer than a group's rows.
    table = panel().with_columns(
        pl.col("market").str.replace_many(list("0123456789"), list("abcdefghij"))
    )
    result = covey.track(table, engine=engine, **OPTIONS)
    cheap, dear = (result.summary()["clusters"][result.labels[row]] for row in (0, 3))
    assert (cheap["entities"], len(cheap["members"]), len(dear["members"])) == (15, 15, 16)
    assert (cheap["members"][-1], cheap["member_periods"][-1]) == ("=ma", "wave 8 to wave 9")
    assert (dear["members"][-1], dear["member_periods"][-1]) == ("=ma", "wave 10 to wave 11")
    page = result.report()
    assert "=ma (wave 10)" in page and "more, in the labels file" not in page
    assert "wave 10 to wave 11:</span> =ma</p>" in page


def test_the_workbook_has_the_tables_over_time_and_the_shares_a_legend(tmp_path):
    result = covey.track(panel(), out=tmp_path, export="xlsx", **OPTIONS)
    book = openpyxl.load_workbook(tmp_path / "tables.xlsx")
    for name in ("paths", "moves", "shares", "movers"):
        table = getattr(result, name)()
        assert list(book[name.capitalize()].values) == [tuple(table.columns), *table.rows()]
    assert ("=m0", "wave 10") in [row[2:4] for row in book["Members"].values]
    colour = result.plot("shares-over-time").spec["layer"][0]["encoding"]["color"]
    assert colour["legend"] and result.names[1] in colour["scale"]["domain"][1]
