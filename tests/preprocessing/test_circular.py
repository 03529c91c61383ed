import shlex

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import adjusted_rand_score

import covey

ROWS = 400
TRUTH = np.arange(ROWS) % 2
NOISE = np.random.default_rng(0).normal(size=(2, ROWS))
HOURS = (np.where(TRUTH, 23.5, 12) + NOISE[0]) % 24
COMPASS = np.array(["N", "NO", "O", "SO", "S", "SW", "W", "NW"])
DAYS = np.array(["lun.", "mar.", "mer.", "jeu.", "ven.", "sam.", "dim."])
MONTHS = np.array("Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec".split())  # noqa: SIM905


def beside_size(name, cells):
    return pl.DataFrame({name: cells, "size": 6 * TRUTH + NOISE[1]})


def drawn(first, second):
    random = np.random.default_rng(1)
    return np.where(TRUTH, random.choice(first, ROWS), random.choice(second, ROWS))


def clock(hours, twelve=False):
    parts = [divmod(int(60 * hour), 60) for hour in hours]
    if twelve:
        return [f"{(h - 1) % 12 + 1}:{m:02} {'PM' if h >= 12 else 'AM'}" for h, m in parts]
    return [f"{h:02}:{m:02}" for h, m in parts]


def kind_of(table, name, **options):
    return next(c["role"] for c in covey.inspect(table, **options)["columns"] if c["name"] == name)


@pytest.mark.parametrize(
    ("name", "cells", "words"),
    [
        ("hour", HOURS.round(1), "around 23:30"),
        ("v1", HOURS.round(2), "around 23:30"),
        ("v1", np.floor(HOURS + 0.5).astype(int) % 24, "around 23:30"),
        ("v1", clock(HOURS), "around 23:30"),
        ("v1", clock(HOURS, twelve=True), "around 23:30"),
        ("v1", (np.where(TRUTH, 0, 300) + 2 * NOISE[0]) % 360 - 180, "around 180°"),
        ("v1", (np.where(TRUTH, 0, 100) + 2 * NOISE[0]) % 360, "around 0°"),
        ("v1", COMPASS[drawn([7, 0, 1], [2, 3, 4, 5, 6])], "around N"),
        ("v1", DAYS[drawn([5, 6, 0], [1, 2, 3, 4])], "samedi to lundi"),
        ("v1", MONTHS[drawn([10, 11, 0, 1], range(2, 10))], "November to February"),
        ("Monat", drawn([11, 12, 1, 2], range(3, 11)), "11 to 2"),
    ],
)
def test_a_group_across_the_ends_is_whole_and_named_for_its_arc(name, cells, words, tmp_path):
    table = beside_size(name, cells)
    result = covey.cluster(table, k=2)
    assert adjusted_rand_score(TRUTH, result.labels) > 0.97
    assert words in result.model.names[result.labels[1]]
    result.model.save(tmp_path / "model.covey")
    assert (covey.load(tmp_path / "model.covey").predict(table) == result.labels).all()


def test_the_number_of_groups_the_means_the_rules_and_the_flags_hold_at_midnight():
    result = covey.cluster(pl.DataFrame({"hour": HOURS, "size": NOISE[1]}))
    assert adjusted_rand_score(TRUTH, result.labels) == 1
    explanation, night = result.outcome.explanation, result.labels[1]
    hour = explanation.profiles[0]
    assert hour.means[night] == pytest.approx(23.5, abs=0.2)
    assert hour.show(hour.overall) == "varies"
    assert hour.explained > 0.9
    (rule,) = (rule for rule in explanation.rules.rules if rule.cluster == night)
    start, end = (word for word in rule.text.split() if ":" in word)
    assert "15:00" < start < "21:00"
    assert "02:00" < end < "09:00"
    assert result.outcome.outlier.sum() <= 2


def test_the_cut_follows_the_groups_where_every_month_is_equally_common():
    months = np.arange(ROWS) // 2 % 6 + np.where(TRUTH, 9, 3)
    (step,) = covey.cluster(beside_size("m", MONTHS[months % 12]), k=2).model.preprocessor.circular
    assert round(step.cut, 1) in (2.5, 8.5)


def test_groups_that_overlap_all_round_the_clock_are_not_cut():
    truth = np.arange(ROWS) % 3
    table = pl.DataFrame({"hour": (8 * truth + 3 * NOISE[0]) % 24, "size": 6 * truth + NOISE[1]})
    result = covey.cluster(table, k=3)
    assert result.model.preprocessor.circular[0].cut is None
    assert adjusted_rand_score(truth, result.labels) > 0.9


EVEN_HOURS = np.random.default_rng(2).uniform(0, 24, ROWS)


def test_evenly_spread_hours_make_no_groups():
    result = covey.cluster(pl.DataFrame({"hour": EVEN_HOURS, "size": NOISE[1]}))
    assert result.model.verdict == "continuum"


def test_a_smooth_daily_cycle_makes_no_ring():
    table = pl.DataFrame({"hour": EVEN_HOURS, "size": NOISE[1] + np.cos(EVEN_HOURS * np.pi / 12)})
    assert covey.cluster(table, k=2).model.preprocessor.circular[0].cut is not None


@pytest.mark.parametrize(
    ("name", "cells"),
    [
        ("hours worked", HOURS),
        ("months employed", drawn([1, 2, 3], range(4, 13))),
        ("visits per month", drawn([1, 2, 3], range(4, 13))),
        ("v1", np.clip(12 + 14 * NOISE[0], 0, 24).round()),
        ("v1", np.clip(12 + 14 * NOISE[0], 0, 24)),
        ("v1", np.random.default_rng(3).uniform(0, 360, ROWS)),
        ("v1", np.minimum(np.random.default_rng(3).exponential(5, ROWS), 23.9)),
        ("v1", drawn([1, 1, 2, 3], [4, 6, 7, 7])),
        ("longitude", 10 + 5 * NOISE[0]),
        ("region", drawn(["N", "S"], ["E", "W"])),
        ("who", drawn(["April", "May", "June"], ["August", "Jan", "Mar", "Tom"])),
        ("time", clock(np.sort(HOURS))),
    ],
)
def test_amounts_ratings_and_labels_do_not_go_round(name, cells):
    assert kind_of(beside_size(name, cells), name) not in (
        "time of day",
        "weekday",
        "month",
        "angle",
    )


@pytest.mark.parametrize("cells", [HOURS, clock(HOURS), DAYS[np.arange(ROWS) % 7]])
def test_the_stated_option_undoes_it_but_choosing_columns_does_not(cells):
    table = beside_size("hour", cells)
    (decision,) = covey.inspect(table)["decisions"]
    flag, name = shlex.split(decision["undo"])
    assert kind_of(table, "hour", **{flag[2:]: name}) != kind_of(table, "hour")
    assert kind_of(table, "hour", use=["hour", "size"]) == kind_of(table, "hour")
