"""Codes, paradata and banded copies form no clusters, and each decision can be undone."""

import datetime as dt
import shlex

import numpy as np
import polars as pl
import pytest

import covey

N = 400
RNG = np.random.default_rng(0)
MEASURES = {"u": RNG.normal(size=N), "v": RNG.normal(size=N)}
DAYS = pl.Series([dt.date(2019, 1, 1) + dt.timedelta(int(d)) for d in RNG.integers(0, 1400, N)])
AGES = RNG.integers(18, 80, N)
PLACE = RNG.integers(0, 10, N)
TOWNS = np.array(["Aba", "Bida", "Ede", "Ife", "Jos", "Kano", "Mubi", "Owo", "Uyo", "Yola"])[PLACE]


def inspected(columns, **options):
    return covey.inspect(pl.DataFrame(MEASURES | columns), **options)


def clustered(found):
    return {column["name"] for column in found["columns"] if column["use"] == "cluster"}


def undone(decision):
    words = shlex.split(decision["undo"])
    return {flag[2:]: value for flag, value in zip(words[::2], words[1::2], strict=True)}


def assert_out_until_undone(columns, names):
    found = inspected(columns)
    assert not clustered(found) & set(names)
    for name in names:
        (decision,) = (each for each in found["decisions"] if name in each["columns"])
        assert name in clustered(inspected(columns, **undone(decision)))
    return found


def digits(spelling):
    return DAYS.dt.strftime(spelling).cast(pl.Int64)


FILED = {
    "päivä": digits("%Y%m%d"),
    "kuukausi": digits("%Y%m"),
    "tag": digits("%d%m%Y"),
    "viikko": digits("%G%V"),
    "kwartaal": DAYS.dt.year() * 10 + DAYS.dt.quarter(),
    "rok": DAYS.dt.year(),
    "QTR_ID": DAYS.dt.quarter(),
    "tilaus": np.sort(RNG.integers(70_000, 70_150, N)),
    "pedido": RNG.integers(70_000, 70_100, N),
    "rivi": np.arange(N) + 1001,
    "kunta": 561 + np.arange(N) + np.repeat([0, 450, 1100, 2200], N // 4),
    "Bestellnummer": RNG.integers(4_000_000, 4_090_000, N),
    "Area Code (FAO)": np.array([4, 8, 12, 56, 124, 250, 276, 380, 566, 840])[PLACE],
    "código_sucursal": PLACE + 1,
    "Filiale": np.array([101, 102, 205, 207, 310, 311, 412, 520, 521, 630])[PLACE],
}


@pytest.mark.parametrize("name", FILED)
def test_numbers_that_file_a_row_form_no_clusters(name):
    assert_out_until_undone({name: FILED[name]}, [name])


def test_parts_of_a_date_and_numbers_for_labels_need_no_telling_name():
    assert_out_until_undone({"d": DAYS, "k": DAYS.dt.quarter(), "m": DAYS.dt.month()}, "km")
    assert_out_until_undone({"k": 7 * PLACE**2 + 40, "town": TOWNS}, ["k"])


MEASURED = {
    "Year_Birth": RNG.integers(1998, 2006, N),
    "rakennettu": RNG.integers(1920, 2020, N),
    "ikä": np.sort(AGES),
    "Recency": RNG.integers(0, 100, N),
    "ilmanpaine": RNG.normal(101_300, 30, N).round(),
    "hinta": RNG.integers(190_000, 210_000, N),
    "palkka": np.sort(RNG.integers(2_000, 6_000, N)),
    "lines of code": RNG.integers(100, 900, N),
    "number of visits": RNG.integers(0, 90, N),
    "area": RNG.choice([120, 150, 180, 240], N),
    "education_code": RNG.integers(1, 5, N),
}


@pytest.mark.parametrize("name", MEASURED)
def test_measurements_stay(name):
    assert name in clustered(inspected({name: MEASURED[name]}))


def survey(names):
    start = pl.Series([dt.datetime(2024, 3, 1) + dt.timedelta(hours=at) for at in range(N)])
    progress = np.where(RNG.random(N) < 0.8, 100, RNG.integers(5, 100, N))
    seconds = RNG.lognormal(6, 0.6, N).round()
    place = RNG.uniform(40, 55, N).round(4), RNG.uniform(-5, 20, N).round(4)
    paradata = dict(zip(names, [progress, seconds, progress == 100, *place], strict=True))
    items = {f"f{at}": RNG.integers(1, 6, N) for at in range(5)}
    return {"alku": start, **paradata, "ikä": AGES, **items}


def test_paradata_is_told_by_its_values():
    names = ["edistyminen", "kesto", "valmis", "leveys", "pituus"]
    assert {"ikä", "f0"} < clustered(assert_out_until_undone(survey(names), names))


def test_a_survey_tool_is_told_by_its_names_and_a_project_plan_is_not():
    columns = {"Progress": RNG.integers(0, 101, N), "Duration": AGES, "Status": TOWNS}
    assert set(columns) < clustered(inspected(columns))
    assert_out_until_undone(columns | {"LocationLatitude": RNG.random(N)}, columns)


BAND = np.digitize(AGES, [30, 45, 65])


@pytest.mark.parametrize(
    "band",
    [
        BAND + 1,
        AGES // 10 * 10,
        AGES >= 65,
        np.array(["18-29", "30-44", "45-64", "65+"])[BAND],
        np.array(["nuori", "aikuinen", "varttunut", "seniori"])[BAND],
    ],
)
def test_a_banded_copy_counts_once(band):
    columns = {"luokka": band, "ikä": AGES}
    assert "ikä" in clustered(assert_out_until_undone(columns, ["luokka"]))
    assert "luokka" in clustered(inspected(columns, ignore="ikä"))


def test_kinds_that_differ_in_a_measure_are_no_bands():
    kind = RNG.integers(0, 3, N)
    apart = {"kind": np.array(["a", "b", "c"])[kind], "mass": 10 * kind + RNG.normal(size=N)}
    assert "kind" in clustered(inspected(apart))
    related = {"grade": np.digitize(AGES + RNG.normal(0, 3, N), [30, 50]), "age": AGES}
    assert "grade" in clustered(inspected(related))


def test_whether_there_is_any_is_no_band_of_an_amount_that_is_mostly_none():
    claimed = np.where(RNG.random(N) < 0.3, RNG.exponential(50, N), 0)
    assert "flag" in clustered(inspected({"claimed": claimed, "flag": claimed > 5}))


def test_only_decisions_that_lose_something_unasked_are_listed():
    columns = {"same": [1] * N, "day": DAYS, "w": RNG.random(N), "twice": 2 * MEASURES["u"]}
    (decision,) = inspected(columns, ignore="w")["decisions"]
    assert decision["columns"] == ["twice"]
    assert_out_until_undone(columns, ["twice"])


def test_a_column_that_its_codes_leave_nearly_empty_has_both_decisions():
    days = np.where(np.arange(N) < 40, AGES, 999)
    undos = [each["undo"] for each in inspected({"days": days})["decisions"]]
    assert undos == ["--keep-codes", "--quantity days"]


@pytest.mark.parametrize("spelling", ["{:02}", "E06{:04}"])
def test_area_codes_written_as_text_describe_with_their_labels(spelling):
    codes = [spelling.format(place + 1) for place in PLACE]
    found = assert_out_until_undone({"code_region": codes, "town": TOWNS}, ["code_region"])
    assert clustered(found) == {"u", "v"}


def test_a_rare_letter_among_padded_codes_is_not_lost():
    codes = ["2A" if row < 4 else f"{place + 1:02}" for row, place in enumerate(PLACE)]
    assert inspected({"code_canton": codes})["columns"][2]["missing"] == 0


def test_a_decimal_year_beside_its_date_describes():
    years = DAYS.dt.year() + DAYS.dt.ordinal_day() / 366
    found = assert_out_until_undone({"on": DAYS, "t": years, "age": 2024 - years + AGES}, ["t"])
    assert "age" in clustered(found)


def test_a_local_day_beside_a_timestamp_in_another_zone_describes():
    hours = pl.Series([dt.timedelta(hours=int(age) % 24 + 6) for age in AGES])
    columns = {"at": DAYS.cast(pl.Datetime) + hours, "day": DAYS.dt.day()}
    assert_out_until_undone(columns, ["day"])


def test_clock_times_do_not_name_the_rows():
    times = [f"{at // 60:02}:{at % 60:02}" for at in RNG.permutation(1440)[:N]]
    frame = pl.DataFrame(MEASURES | {"on": DAYS, "at": times})
    summary = covey.cluster(frame, k=2).summary()
    assert summary["name_column"] is None
    assert any("at what time" in each["decision"] for each in summary["decisions"])


def test_columns_left_out_for_one_reason_share_a_decision():
    sparse = {f"s{n}": [*RNG.normal(size=n), *[None] * (N - n)] for n in (20, 60)}
    varied = {f"c{n}": [f"kind {row % n}" for row in range(N)] for n in (60, 90)}
    found = assert_out_until_undone(sparse | varied, [*sparse, *varied])
    assert [list(each["columns"]) for each in found["decisions"]] == [list(sparse), list(varied)]
