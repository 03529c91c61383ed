"""What the fit decides about single cells holds in a pivot, in `predict` and in SQL."""

import sqlite3

import numpy as np
import polars as pl

import covey


def test_a_code_in_a_long_table_is_not_averaged():
    random = np.random.default_rng(0)
    who, item = np.divmod(np.arange(600) % 300, 5)
    values = (20 + 30 * (who % 2) + random.normal(size=600)).round(1)
    values[:300:9] = -999
    lines = pl.DataFrame({"who": who, "item": np.array(list("abcde"))[item], "reading": values})
    pivot = {"rows": "who", "items": "item", "values": "reading", "combine": "mean"}
    result = covey.cluster(lines, k=2, method="kmeans", **pivot)
    assert result.table.data.drop("who").min_horizontal().min() > 10
    assert "--keep-codes" in [each["undo"] for each in result.summary()["decisions"]]
    assert np.array_equal(result.predict(lines), result.labels)
    kept = covey.cluster(lines, k=2, method="kmeans", keep_codes=True, **pivot)
    assert kept.table.data.drop("who").min_horizontal().min() < 0


def test_sql_reads_a_dash_as_the_zero_of_the_legend(write_file):
    random = np.random.default_rng(0)
    rows = [
        ("-" if row % 3 == 0 else str(random.integers(40, 60)), str(random.integers(10, 20)))
        for row in range(60)
    ]
    path = write_file("\n".join(["a,b", *map(",".join, rows), "", "- = zero"]))
    result = covey.cluster(path, k=2, method="kmeans")
    assert result.table.data["a"].to_list()[::3] == [0] * 20
    with sqlite3.connect(":memory:") as database:
        database.execute("CREATE TABLE data (a, b)")
        database.executemany("INSERT INTO data VALUES (?, ?)", rows)
        placed = database.execute(covey.sql(result.model, "sqlite")).fetchall()
    assert [row[0] for row in placed] == result.labels.tolist()


def test_clock_times_that_form_groups_do_not_name_the_rows():
    random = np.random.default_rng(0)
    minutes = (np.repeat([0, 720], 100) + random.normal(0, 70, 200)).astype(int) % 1440
    times = [f"{minute // 60:02}:{minute % 60:02}" for minute in random.permutation(minutes)]
    seen = covey.inspect({"when": times, "amount": random.normal(size=200)})
    assert (seen["columns"][0]["role"], seen["name_column"]) == ("time of day", None)


def test_a_code_with_a_decimal_comma_is_no_parse_failure_in_new_rows(write_file):
    values = np.random.default_rng(0).normal(20, 3, (120, 2)).round(1)
    values[::10, 0] = 99
    lines = [f"{a:.1f};{b:.1f}".replace(".", ",") for a, b in values]
    path = write_file("\n".join(["a;b", *lines]))
    prediction = covey.predict(covey.cluster(path, k=2, method="kmeans").model, path)
    assert prediction.table.data["a"].null_count() == 12
    assert prediction.summary()["caveats"] == []


def test_a_respondent_who_answers_with_a_bloc_is_no_aggregate():
    countries = "France Germany Italy Spain Poland Sweden Norway Brazil India Japan Canada Mexico"
    countries += " Chile Peru Kenya Egypt China Greece Ireland Austria Belgium Denmark Finland"
    homes = ["United States"] * 76 + countries.split() + ["European Union"]
    values = np.random.default_rng(0).lognormal(size=(3, 100))
    seen = covey.inspect({"home": homes, **dict(zip("abc", values, strict=True))})
    assert seen["rows_set_aside"] == []


def test_once_in_a_while_is_a_step_of_a_scale():
    answers = covey.read({"how often": ["Often", "Never", "Once in a while", "Always"] * 10})
    assert list(answers.dtypes[0].categories) == ["Never", "Once in a while", "Often", "Always"]
