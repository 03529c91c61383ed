"""A purchase log becomes recency, frequency, value and tenure, on every engine and next month."""

import shlex
import zipfile
from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from naive.rollup import roll_up

import covey
from covey import CoveyError
from covey.dataset import customer_totals
from covey.table.arithmetic import parse_arithmetic

LOG = {"rows": "customer", "time": "when", "values": "qty*Unit Price", "event": "invoice"}
QUICK = {"k": 3, "method": "kmeans"}
MEASURES = ["recency", "frequency", "value", "tenure"]


@pytest.fixture(scope="module")
def log():
    """Regulars, one-time buyers who left and newcomers, with the lines in no order."""
    draw, lines = np.random.default_rng(0), []
    for number in range(240):
        orders, start, end = [(12, 0, 360), (1, 0, 100), (2, 320, 360)][number % 3]
        for day in draw.integers(start, end, orders).tolist():
            when = datetime(2024, 1, 1) + timedelta(day, minutes=len(lines) % 1400)
            head = f"N{len(lines)}", when, f"C{number}" if number % 25 else None, "AB"[number % 2]
            sign = -1 if draw.random() < 0.05 else 1
            for _ in range(3):
                sale = sign * int(draw.integers(1, 6)), round(draw.uniform(2, 9), 2)
                lines.append((*head, f"P{draw.integers(40)}", *sale))
    names = ["invoice", "when", "customer", "shop", "product", "qty", "Unit Price"]
    return pl.DataFrame(lines, names, orient="row").sample(fraction=1, shuffle=True, seed=0)


@pytest.fixture(scope="module")
def fitted(log):
    return covey.cluster(log, **LOG, **QUICK)


def expected(log, event="invoice", as_of=None):
    value, day = pl.col("qty") * pl.col("Unit Price"), pl.col("when").dt.date().alias("day")
    return roll_up(log.select("customer", day, event, value).rows(), as_of)


def measures(frame):
    return {row[0]: row[1:] for row in frame["customer", *MEASURES].rows()}


def test_the_measures_match_the_naive_ones_in_order_of_appearance(log):
    found = covey.read(log, **LOG)
    assert list(measures(found).items()) == list(expected(log).items())
    assert found.columns == ["customer", "shop", *MEASURES]
    assert measures(covey.read(log, **LOG | {"event": None})) == expected(log, "when")
    assert "value" not in covey.read(log, rows="customer", time="when").columns


@pytest.mark.parametrize("day", [date(2024, 6, 30), date(2025, 3, 1)])
def test_as_of_leaves_out_later_lines(log, day):
    for given in (day, day.isoformat(), day.strftime("%Y%m%d"), day.strftime("%d %b %Y")):
        assert measures(covey.read(log, **LOG, as_of=given)) == expected(log, as_of=day)


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_orders_that_span_chunks_count_once_on_disk(log, fitted, tmp_path, monkeypatch, suffix):
    monkeypatch.setattr(customer_totals, "_EVENTS_PER_PASS", 500)
    paths = [tmp_path / f"{at}.{suffix}" for at in range(3)]
    for at, path in enumerate(paths):
        getattr(log.gather_every(3, at), f"write_{suffix}")(path)
    in_memory = covey.read(paths, **LOG)
    result = covey.cluster(paths, **LOG, **QUICK, engine="disk")
    assert result.table.data.equals(in_memory) and measures(in_memory) == expected(log)
    assert result.summary()["caveats"][:2] == fitted.summary()["caveats"][:2]


def test_unusual_lines_are_counted_and_returns_alone_get_no_group(log, fitted):
    caveats, named = " ".join(fitted.summary()["caveats"]), log.drop_nulls("customer")
    assert f'lack of "customer": {len(log) - len(named)} lines' in caveats
    assert f"negative: {(named['qty'] < 0).sum()} lines" in caveats
    never = [each[0] is None for each in expected(log).values()]
    assert any(never) and (fitted.labels == -1).tolist() == never


def test_untidy_keys_and_blank_cells(tmp_path):
    (path := tmp_path / "log.csv").write_text(
        "customer,when,invoice,qty,Unit Price\n"
        "a1,2024-01-01,7,1,2\na1 ,2024-01-01,7,1,3\nNULL,2024-01-02,8,1,5\nA1,2024-01-03,,,5\n"
        "A1,2024-01-04,,2,5\nb2,,9,1,1\nb2,2024-01-05,10,1,1\n"
    )
    assert measures(covey.read(path, **LOG)) == {
        "a1": (4, 1, 5.0, 4),
        "A1": (1, 2, 10.0, 2),
        "b2": (0, 1, 1.0, 0),
    }
    caveats = " ".join(covey.inspect(path, **LOG)["caveats"])
    assert 'lack of "when": 1 line' in caveats and "worth 0, being blank: 1 line" in caveats


@pytest.mark.parametrize("how", ["digits", "s", "ms"])
def test_times_may_be_numbers(log, how):
    when = pl.col("when")
    numbers = when.dt.strftime("%Y%m%d").cast(int) if how == "digits" else when.dt.epoch(how)
    assert measures(covey.read(log.with_columns(numbers), **LOG)) == expected(log)


def test_the_saved_model_moves_on_to_the_new_logs_last_day(log, fitted, tmp_path):
    fitted.model.save(path := tmp_path / "model.covey")
    assert b'"C1' not in zipfile.ZipFile(path).read("model.json")
    later = log.with_columns(pl.col("when") + timedelta(31)).rename(str.upper)
    moved = covey.predict(path, later)
    assert (moved.labels == fitted.labels).all()
    assert not any("covers" in each for each in moved.summary()["caveats"])
    assert (covey.load(path).predict(fitted.table.data) == fitted.labels).all()
    aged = covey.predict(path, log, as_of="2025-06-01").table.data
    assert measures(aged) == expected(log, as_of=date(2025, 6, 1))
    with pytest.raises(CoveyError, match='lacks "qty"'):
        covey.predict(path, log.drop("qty"))


def test_lapsed_customers_given_alone_stay_lapsed_and_one_month_is_too_short(log, fitted):
    left = log.filter(pl.col("customer").is_in(["C1", "C4", "C7"]))
    assert measures(covey.predict(fitted.model, left).table.data).items() <= expected(log).items()
    month = covey.predict(fitted.model, log.filter(pl.col("when").dt.month() == 12))
    assert "Give the earlier lines too" in month.summary()["caveats"][-1]


def test_a_stray_date_is_pointed_out(log):
    stray = log.drop_nulls().filter(pl.col("qty") > 0)[0].with_columns(when=datetime(2099, 1, 1))
    assert "ends on 2099-01-01" in " ".join(covey.inspect(log.vstack(stray), **LOG)["caveats"])


def test_names_say_what_a_marketer_would(log, fitted):
    assert sorted(fitted.names) == [
        "Lapsed one-time customers, low value",
        "New repeat customers",
        "Recent frequent customers, high value",
    ]
    finer = covey.cluster(log, **LOG, k=7, method="kmeans")
    assert all("customers" in name for name in finer.names)


def test_a_pandas_caller_gets_the_customers_as_the_index(log):
    pd = pytest.importorskip("pandas")
    result = covey.cluster(pd.DataFrame(log.to_dict(as_series=False)), **LOG, **QUICK)
    assert result.added_columns().index.tolist() == list(expected(log))


def test_the_advice_on_a_log_is_this_command(log):
    advice = covey.inspect(log, where="qty > 0")["caveats"][0]
    words = shlex.split(advice[advice.index(": covey ") :])[4:]
    options = {flag[2:]: value for flag, value in zip(words[::2], words[1::2], strict=True)}
    assert options == LOG | {"lines": "qty > 0"}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "shop"}, "holds no dates"),
        ({"time": "qty"}, "holds no dates"),
        ({"values": "qty*shop"}, "holds no numbers"),
        ({"values": "qty*prise"}, "no column"),
        ({"as_of": "soon"}, "Give a date"),
        ({"as_of": "2001-01-01"}, "later --as-of"),
        ({"event": "customer"}, "Take it out of one"),
        ({"rows": None}, "both --rows and --time"),
        ({"rows": None, "event": None}, "both --rows and --time"),
        ({"combine": "mean"}, "need --items"),
        ({"by": "mix"}, "Leave --by out"),
    ],
)
def test_bad_options_are_refused(log, options, message):
    with pytest.raises(CoveyError, match=message):
        covey.cluster(log, **LOG | options)


CELLS = pl.DataFrame({"a": [8], "b": [2], "a-b": [100], "Price (£)": [3.0], "2024": [5]})


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a - b - 1", 5),
        ("a/b/2", 2),
        ("a + B * -(1.5e1 - a)", -6),
        ("a-b", 100),
        ("(1 - .5) * price (£)", 1.5),
        ("'2024' + 2024", 2029),
        ("2024", 5),
    ],
)
def test_arithmetic(text, value):
    assert CELLS.select(parse_arithmetic(text, CELLS.columns)).item() == value


@pytest.mark.parametrize(
    "text",
    ["a**b", "a*", "(a", "a)", "a b", "1+2", "abs(a)", "a.real", "__import__('os')", "(" * 999],
)
def test_anything_but_arithmetic_is_refused(text):
    with pytest.raises(CoveyError, match="--values"):
        parse_arithmetic(text, CELLS.columns)
