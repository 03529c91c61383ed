import datetime

import numpy as np
import polars as pl
import pytest
from grouped_rows import blobs, explained

from covey.errors import CoveyError
from covey.explain.short_names import short_labels
from covey.explain.wording import number, percent


def test_names_use_the_tables_words_and_skip_columns_that_do_not_differ():
    names = explained(*blobs({"imported_rice": [9, 2], "yam": [1, 4], "salt": [3, 3]})).names
    assert [set(name.lower().split(", ")) for name in names] == [
        {"high imported rice", "low yam"},
        {"low imported rice", "high yam"},
    ]


def test_one_column_gives_graded_names():
    names = explained(*blobs({"age": [10, 20, 30, 40, 50]})).names
    assert names == ["Very low age", "Low age", "Mid age", "High age", "Very high age"]


@pytest.mark.parametrize(("k", "width"), [(2, 1), (3, 40), (9, 1), (12, 3), (50, 2), (50, 30)])
def test_names_are_short_true_and_distinct(k, width):
    generator = np.random.default_rng(k + width)
    columns, labels = blobs({f"c{at}": generator.uniform(0, 60, k) for at in range(width)}, size=20)
    names = explained(columns, labels).names
    assert len({frozenset(name.lower().split(", ")) for name in names}) == k
    for group, name in enumerate(names):
        assert len(name) <= 60 and "(" not in name
        if "across the board" in name or name == "Near the average":
            continue
        traits = [trait.split() for trait in name.lower().split(", ")]
        subjects = [next(word for word in trait if word in columns) for trait in traits]
        assert len(set(subjects)) == len(subjects)
        for trait, subject in zip(traits, subjects, strict=True):
            own, whole = columns[subject][labels == group], columns[subject]
            if "near" in trait:
                assert float(trait[-1]) == pytest.approx(np.median(own), abs=0.13 * np.ptp(whole))
            elif "mid" not in trait:
                assert (own.mean() > whole.mean()) == ("high" in trait)


def test_values_in_names_are_rounded_by_the_spread_not_the_size():
    names = explained(*blobs({"born": np.arange(1940, 2000, 5)}, noise=0.1)).names
    assert names == [f"Born near {year}" for year in range(1940, 2000, 5)]


def test_one_extreme_row_does_not_name_its_group():
    columns, labels = blobs({"income": [5, 5], "age": [2, 8]})
    columns["income"][0] = 1e6
    assert explained(columns, labels).names == ["Low age", "High age"]


def test_yes_no_and_category_columns():
    labels = np.arange(2).repeat(50)
    region = ["North"] * 40 + ["South"] * 10 + ["East"] * 50
    assert explained({"region": region}, labels).names == ["Region mostly North", "Region: East"]
    names = explained({"milk": labels == 0, "eggs": labels == 1}, labels).names
    assert names == ["Milk, no eggs", "Eggs, no milk"]


def test_a_minority_is_never_called_most():
    labels = np.arange(2).repeat(100)
    assert explained({"smoker": np.arange(200) < 45}, labels).names == [
        "More often smoker",
        "No smoker",
    ]


def test_dates_and_ordered_words():
    labels = np.arange(2).repeat(30)
    days = [datetime.date(2020 + 3 * group, 1, 1 + row % 28) for row, group in enumerate(labels)]
    assert explained({"joined": days}, labels).names == ["Early joined", "Late joined"]
    scale = pl.Series(["never"] * 30 + ["daily"] * 30, dtype=pl.Enum(["never", "weekly", "daily"]))
    assert explained({"fish": scale}, labels).names == ["Fish: never", "Fish: daily"]


def test_a_level_is_named_as_a_level_and_raises_a_caveat():
    generator = np.random.default_rng(0)
    labels = np.arange(3).repeat(40)
    level = np.array([0.7, 1.0, 1.3])[labels]
    columns = {f"food {at}": at * 50 * level * generator.normal(1, 0.04, 120) for at in range(1, 9)}
    found = explained(columns, labels, title="food_prices.csv")
    assert found.names == [
        "About 30% lower prices across the board",
        "Near-average prices across the board",
        "About 30% higher prices across the board",
    ]
    assert "overall level" in found.caveats[0]


def test_a_level_in_columns_without_a_true_zero_has_no_percentage():
    found = explained(*blobs({name: [-3, -1, 1, 3] for name in "abcde"}), verdict="continuum")
    assert [name.removesuffix(" across the board") for name in found.names] == [
        *("Much lower", "Lower", "Higher", "Much higher")
    ]
    assert "slices" in found.caveats[0] and "group" not in found.caveats[0]


def test_a_pattern_is_not_taken_for_a_level():
    found = explained(*blobs({"a": [9, 5], "b": [9, 5], "c": [5, 9], "d": [9, 5], "e": [5, 9]}))
    assert not found.caveats and not any("board" in name for name in found.names)


def test_groups_that_nothing_tells_apart_still_differ_in_name():
    names = explained({"x": [1.0, 2.0] * 20}, np.arange(2).repeat(20)).names
    assert len(set(names)) == 2


def test_renaming():
    found = explained(*blobs({"x": [0, 5]}))
    assert found.renamed([" Young ", "Old"]).names == ["Young", "Old"]
    for names in (["One"], ["Same", "Same"], ["", "Other"]):
        with pytest.raises(CoveyError):
            found.renamed(names)


def test_short_labels_drop_units_but_never_merge_two_columns():
    stem = "Population on 31 December 2015 by age, "
    columns = ["Annual Income (k$)", "price (2020)", "price (2021)", "a_b", "a b"]
    labels = short_labels([*columns, stem + "under 18", stem + "over 75"])
    assert labels["Annual Income (k$)"] == "Annual Income"
    assert labels["price (2020)"] == "price (2020)"
    assert labels[stem + "over 75"] == "Population … 2015 by age over 75"
    assert len(set(labels.values())) == len(labels)


def test_numbers_as_a_reader_writes_them():
    values = [0, 0.01234, 1975.4, 52_247.3, -2_500_000, 1e300, float("nan")]
    shown = ["0", "0.0123", "1,975", "52,247", "-2.5 million", "1e+300", "–"]
    assert list(map(number, values)) == shown
    assert list(map(percent, [0, 0.001, 0.5, 0.999, 1])) == ["0%", "<1%", "50%", ">99%", "100%"]


def test_a_few_giants_do_not_make_the_other_groups_near_average():
    generator = np.random.default_rng(0)
    labels = np.arange(4).repeat([200, 200, 200, 3])
    size = np.array([2, 12, 60, 6000])[labels]
    columns = {name: size * generator.lognormal(0, 0.1, len(labels)) for name in "abcd"}
    names = explained(columns, labels).names
    assert names[0].startswith("About 4% of the average")
    assert [name.startswith("Near") for name in names] == [False, False, True, False]


def test_a_group_below_a_skewed_mean_but_above_most_rows_is_named_by_its_value():
    labels = np.arange(3).repeat([300, 100, 5])
    spend = np.array([1, 20, 50_000])[labels] * np.random.default_rng(0).uniform(0.99, 1.01, 405)
    assert explained({"spend": spend}, labels).names == ["Low spend", "Spend near 20", "High spend"]


def test_a_group_at_both_ends_is_not_mid_and_a_minority_is_not_high():
    labels = np.arange(3).repeat(60)
    names = explained({"x": [-2.0] * 60 + [-9.0, 9.0] * 30 + [2.0] * 60}, labels).names
    assert "mid" not in names[1].lower()
    claims = np.where(np.arange(180) < 25, 100.0 + np.arange(180), 0.0)
    assert explained({"claims": claims}, labels.clip(0, 1)).names[0] == "Sometimes high claims"


@pytest.mark.parametrize(
    ("stem", "items", "expected"),
    [
        (
            "How far do you agree with these statements? [{}]",
            ["Fees are fair", "Fees are clear"],
            ["Fees are fair", "Fees are clear"],
        ),
        ("Please rate each of these on a scale of 1 to 5 - {}", ["Speed", "TV"], ["Speed", "TV"]),
        (
            "Wie zufrieden sind Sie mit der {} in unserem Haus?",
            ["Sauberkeit", "Küche"],
            ["Sauberkeit", "Küche"],
        ),
        (
            "Which of these bands is closest to {}?",
            ["your weekly rent", "your income"],
            ["weekly rent", "income"],
        ),
        (
            "以下の項目について、現在のお気持ちに最も近いものを五段階で一つだけ選んでください。対象は{}",
            ["価格", "品質"],
            ["…。対象は価格", "…。対象は品質"],
        ),
    ],
)
def test_long_questions_are_shortened_to_what_tells_them_apart(stem, items, expected):
    assert list(short_labels([stem.format(item) for item in items]).values()) == expected


def test_a_shortened_question_keeps_its_negation():
    question = (
        "Would you say that you do not usually get to see the supervising consultant physician?"
    )
    assert short_labels([question])[question].startswith("not … ")


def test_long_questions_with_long_answers_give_names_of_one_line():
    labels = np.arange(2).repeat(30)
    answers = np.array(["Younger adults (born after 1990)", "Older adults (born up to 1990)"])
    stem = "Which of the following best describes the people {}?"
    topics = ["living permanently in your household", "travelling regularly alongside yourself"]
    names = explained({stem.format(topic): answers[labels] for topic in topics}, labels).names
    assert "Younger adults" in names[0] and "Older adults" in names[1]
    assert all(len(name) <= 80 and "ollowing" not in name and "born" not in name for name in names)


def test_a_group_with_many_one_time_buyers_is_not_called_high_frequency():
    labels = np.arange(2).repeat(100)
    frequency = [1] * 15 + [6] * 85 + [1] * 60 + [2] * 40
    recency = np.r_[np.arange(100), np.arange(200, 300)]
    assert explained({"frequency": frequency}, labels).names[0] == "Mostly higher frequency"
    assert explained({"frequency": frequency, "recency": recency}, labels).names[0] == "Low recency"


def test_a_trait_is_true_of_the_median_row():
    labels = np.arange(3).repeat(100)
    orders = [1] * 55 + [9] * 45 + [1] * 190 + [2] * 10
    names = explained({"orders": orders, "age": labels * 20.0 + np.arange(300) % 7}, labels).names
    assert "orders" not in names[0] and not any("mid orders" in name for name in names)


def test_a_caveat_says_when_one_column_alone_gives_the_groups():
    (caveat,) = explained(*blobs({"days": [0, 4, 8], "spend": [1, 1.1, 1.3]})).caveats
    assert "ranges of “days”, which alone places" in caveat
    assert not explained(*blobs({"days": [0, 4, 8], "spend": [0, 4, 8]})).caveats
    assert not explained(*blobs({"days": [0, 4, 4], "spend": [0, 0, 4]})).caveats


def test_a_slight_lean_does_not_name_a_group_that_lies_between_the_others():
    columns, labels = blobs({"income": [1, 5, 9]}, size=300)
    usual = np.linspace(0, 1, 300) ** 3 * 40
    columns["inflation"] = np.r_[usual, 4 + usual * 0.85, usual]
    assert explained(columns, labels).names[1] == "Mid income"


def test_a_group_whose_mean_is_barely_above_the_rest_is_not_high():
    labels = np.arange(2).repeat(100)
    inflation = np.r_[np.linspace(6, 10, 100), np.linspace(0, 4, 75), np.linspace(20, 28, 25)]
    assert (
        "inflation" not in explained({"inflation": inflation, "x": labels * 1.0}, labels).names[0]
    )
