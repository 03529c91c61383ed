"""The roles of columns and rows."""

import datetime as dt
import json
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

import covey
from covey.cli.printing import print_inspection
from covey.dataset.in_memory import InMemoryDataset
from covey.dataset.row_filter import select_rows
from covey.errors import CoveyError
from covey.io.read import read_table
from covey.table.read_options import RoleOptions

N = 120
RNG = np.random.default_rng(0)
PEOPLE = pl.DataFrame(
    {
        "CustomerID": np.arange(N) + 1,
        "name": [f"Person {chr(65 + i % 26)}{chr(97 + i // 26)}" for i in range(N)],
        "region": RNG.choice(["North", "Trinidad and Tobago"], N),
        "Income (k$), net": RNG.lognormal(3, 1, N),
        "score_a": RNG.normal(size=N),
        "score_b": RNG.normal(size=N),
        "joined": [dt.date(2020, 1, 1) + dt.timedelta(i) for i in range(N)],
        "w": RNG.integers(0, 30, N),
    }
)


def roles_of(source, **options):
    rows, roles, _ = select_rows(InMemoryDataset.of(read_table(source)), RoleOptions(**options))
    return SimpleNamespace(**vars(roles), kept=rows.mask(), rows_set_aside=rows.set_aside)


def used(roles):
    return [name for name, role in roles.columns.items() if role.use == "cluster"]


@pytest.mark.parametrize(
    ("name", "values", "kind", "use"),
    [
        ("CustomerID", RNG.integers(0, 9_999, N), "identifier", "ignore"),
        ("v", RNG.permutation(N), "identifier", "ignore"),
        ("v", [f"C{1000 + i}" for i in range(N)], "identifier", "ignore"),
        ("Invoice No.", np.arange(N) * 37.0, "identifier", "ignore"),
        ("v", np.sort(RNG.random(N)), "quantity", "cluster"),
        ("v", np.sort(RNG.choice(10**6, N, replace=False)), "quantity", "cluster"),
        ("age", np.arange(N), "quantity", "cluster"),
        ("uric_acid", RNG.integers(0, 900, N), "quantity", "cluster"),
        ("Number of siblings", RNG.integers(0, 5, N), "quantity", "cluster"),
        ("year_of_birth", RNG.integers(1940, 2000, N), "quantity", "cluster"),
        ("v", RNG.integers(0, 4, N), "ordered", "cluster"),
        ("v", RNG.choice(["low", "medium", "high"], N), "ordered", "cluster"),
        ("Channel", RNG.integers(1, 3, N), "category", "cluster"),
        ("store_id", RNG.integers(1, 6, N), "category", "describe"),
        ("v", [f"town {i // 2}" for i in range(N)], "category", "describe"),
        ("label", RNG.integers(0, 3, N), "category", "describe"),
        ("v", RNG.integers(0, 2, N), "yes/no", "cluster"),
        ("v", RNG.choice(["y", "n"], N), "yes/no", "cluster"),
        ("year", RNG.integers(2007, 2010, N), "date", "describe"),
        ("order_date", RNG.integers(44_000, 45_000, N), "date", "describe"),
        ("v", [f"this is what person {i} had to say" for i in range(N)], "text", "ignore"),
        ("v", [3.5] * N, "constant", "ignore"),
        ("v", [None] * N, "empty", "ignore"),
        ("v", [1.5, 2.5, *[None] * (N - 2)], "quantity", "describe"),
    ],
)
def test_kinds(name, values, kind, use):
    role = roles_of(pl.DataFrame({name: values, "other": PEOPLE["score_a"]})).columns[name]
    assert (role.kind, role.use) == (kind, use)


def test_items_of_a_questionnaire_are_scales_whatever_they_ask():
    names = ["Country", "Religion", "Children", "Rock", "Pop", "Jazz"]
    frame = pl.DataFrame({name: RNG.integers(1, 6, N) for name in names})
    assert {role.kind for role in roles_of(frame).columns.values()} == {"ordered"}


def test_a_long_table_is_judged_by_all_its_rows():
    n = 60_000
    rare = np.zeros(n)
    rare[7] = 1
    frame = pl.DataFrame({"rare": rare, "key": np.arange(n).astype(str) + "k", "x": RNG.random(n)})
    assert [role.kind for role in roles_of(frame).columns.values()] == [
        "yes/no",
        "identifier",
        "quantity",
    ]


def test_copies_count_once():
    x, kind = PEOPLE["Income (k$), net"], PEOPLE["region"]
    frame = pl.DataFrame(
        {
            "x": x,
            "kind": kind,
            "same": x,
            "z": ((x - x.mean()) / x.std()).round(5),
            "log": x.log(),
            "kind_code": (kind == "North").cast(pl.Int8) + 1,
            "near": x * RNG.normal(1, 0.01, N),
            "rising": np.sort(RNG.random(N)),
            "also_rising": np.sort(RNG.random(N)),
        }
    )
    assert used(roles_of(frame)) == ["x", "kind", "near", "rising", "also_rising"]
    assert used(roles_of(frame, use="z,log")) == ["z", "log"]
    assert "same" in used(roles_of(frame, ignore="x"))


def regions_with_totals(label):
    rows = []
    for region in "ABCD":
        parts = RNG.integers(1_000, 90_000, (6, 4))
        rows += [
            (region, f"{region} town {i}", *part, RNG.random())
            for i, part in enumerate(parts.tolist())
        ]
        rows.append(
            (region, label or f"Region {region}", *parts.sum(axis=0).tolist(), RNG.random())
        )
    sums = np.array([row[2:6] for row in rows]).sum(axis=0) // 2
    rows.append(("Z", label or "Nation", *sums.tolist(), 0.5))
    return pl.DataFrame(rows, ["region", "place", "a", "b", "c", "d", "rate"], orient="row")


@pytest.mark.parametrize("label", [None, "Total"])
@pytest.mark.parametrize("arrange", ["as is", "totals first", "shuffled", "no regions"])
def test_totals_are_set_aside(label, arrange):
    frame = regions_with_totals(label)
    frame = {
        "as is": frame,
        "totals first": frame.reverse().drop("region"),
        "shuffled": frame.sample(fraction=1, shuffle=True, seed=0),
        "no regions": frame.drop("region"),
    }[arrange]
    roles = roles_of(frame)
    assert roles.kept.tolist() == frame["place"].str.contains("town").to_list()
    assert len(roles.rows_set_aside) == 5
    assert roles_of(frame, keep_totals=True).kept.all()


def test_a_total_and_an_average_below_a_small_table(write_file):
    path = write_file("id,a,b\n1,1,2\n2,3,4\n3,5,9\nTotal,9,15\nAverage,3,5\n")
    assert roles_of(path).kept.tolist() == [True, True, True, False, False]
    assert not read_table(path).caveats


@pytest.mark.parametrize("seed", range(6))
def test_chance_sums_are_no_totals(seed):
    rng = np.random.default_rng(seed)
    size = rng.integers(1, 40, 3_000)
    columns = [size * 1.5, size * 250, size * 7 + 0.0, *rng.integers(0, 30, (20, 3_000)) * 500]
    assert roles_of(np.column_stack(columns)).kept.all()


def test_suspects_and_duplicates_are_reported():
    places = ["France", "Euro area", "Total", *(f"Land {i}" for i in range(30))]
    frame = pl.DataFrame({"place": places, "x": RNG.random(33)})
    roles = roles_of(pl.concat([frame, frame[5]]))
    assert roles.kept.all()
    assert '"Euro area" (row 2), "Total" (row 3)' in roles.caveats[0]
    assert "row 34" in roles.caveats[1]
    assert list(roles_of(frame, skip_aggregates=True).rows_set_aside) == [1, 2]


def test_options_choose_columns():
    assert used(roles_of(PEOPLE, use="score_*,Income (k$), net")) == PEOPLE.columns[3:6]
    assert used(roles_of(PEOPLE, use=["customerid"])) == ["CustomerID"]
    assert used(roles_of(PEOPLE, use="*", ignore="score_*", describe="region")) == [
        "Income (k$), net",
        "w",
    ]
    assert roles_of(PEOPLE).name_column == "name"
    assert roles_of(PEOPLE, id="w").name_column == "w"
    assert roles_of(PEOPLE, category="w").columns["w"].kind == "category"


def test_weights():
    roles = roles_of(PEOPLE, weight="w")
    assert roles.kept.tolist() == (PEOPLE["w"] > 0).to_list()
    assert "w" not in used(roles)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ("w >= 10", pl.col("w") >= 10),
        ("region=north", pl.col("region") == "North"),
        ("region = Trinidad and Tobago and w<5", (pl.col("region") != "North") & (pl.col("w") < 5)),
        ("Income (k$), net > 20 or w in (1, 2)", (pl.nth(3) > 20) | pl.col("w").is_in([1, 2])),
        ("\"region\" not in ('North')", pl.col("region") != "North"),
        ("joined < 2020-02-01 AND name contains a", pl.col("joined").dt.month() == 1),
        ("w is not missing", pl.col("w") >= 0),
    ],
)
def test_where(condition, expected):
    if "contains" in condition:
        expected &= pl.col("name").str.contains("(?i)a")
    assert (
        roles_of(PEOPLE, where=condition).kept.tolist()
        == PEOPLE.select(expected).to_series().to_list()
    )


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"use": "regoin"}, 'Did you mean "region"'),
        ({"use": "w", "ignore": "w"}, "both name"),
        ({"quantity": "region"}, "holds no numbers"),
        ({"weight": "score_a"}, "is negative in"),
        ({"weight": "name"}, "holds no numbers"),
        ({"where": "region = Nrth"}, 'Did you mean "North"'),
        ({"where": "w > many"}, "with a number"),
        ({"where": "w > 99"}, "no row meets"),
        ({"where": "nonsense"}, "not a condition"),
    ],
)
def test_impossible_options(options, message):
    with pytest.raises(CoveyError, match=message):
        roles_of(PEOPLE, **options)


def test_inspection_is_plain_data_and_prints_text_as_text(capsys):
    table = regions_with_totals("Total").rename({"rate": "[red]\x1b[2J"})
    report = json.loads(json.dumps(covey.inspect(table)))
    assert (report["rows"], report["rows_clustered"]) == (29, 24)
    assert all(column["reason"] for column in report["columns"])
    print_inspection(report)
    printed = capsys.readouterr().out
    assert "[red]" in printed
    assert "\x1b[2J" not in printed
    assert "Row 7 is the total of 6 other rows" in printed.replace(" (Total)", "")
