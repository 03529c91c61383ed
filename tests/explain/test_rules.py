import numpy as np
import pytest
from grouped_rows import blobs, explained

from covey.explain.rules import round_thresholds


def meets(rule, columns):
    tests = [(columns[c.measure.column], c.low, c.high) for c in rule.conditions]
    return np.all([(low < values) & (values <= high) for values, low, high in tests], axis=0)


def test_planted_rules_are_found_and_worded():
    generator = np.random.default_rng(0)
    age, region = generator.integers(18, 70, 600), generator.choice(["N", "S", "E"], 600)
    labels = np.where(age <= 40, 0, np.where(region == "S", 1, 2))
    found = explained({"age": age, "region": region, "noise": generator.random(600)}, labels).rules
    assert [rule.text for rule in found.rules] == [
        "age at most 40",
        "age over 40; region is S",
        "age over 40; region is not S",
    ]
    assert found.accuracy == pytest.approx(1)


@pytest.mark.parametrize("k", [2, 5, 30])
def test_every_row_meets_one_rule_and_the_stated_figures_are_true(k):
    generator = np.random.default_rng(k)
    columns, labels = blobs({name: generator.uniform(0, 9, k) for name in "xyz"}, noise=1)
    rules = explained(columns, labels).rules.rules
    met = np.array([meets(rule, columns) for rule in rules])
    assert (met.sum(axis=0) == 1).all()
    for rule, rows in zip(rules, met, strict=True):
        assert rule.coverage == pytest.approx(rows[labels == rule.cluster].mean())
        assert rule.precision == pytest.approx((labels[rows] == rule.cluster).mean())


def test_accuracy_is_held_out_so_noise_scores_no_better_than_chance():
    generator = np.random.default_rng(0)
    scores = [
        explained({f"c{at}": generator.random(60) for at in range(8)}, np.arange(60) % 2).rules
        for _ in range(10)
    ]
    assert np.mean([found.accuracy for found in scores]) < 0.65


def test_accuracy_matches_a_scikit_learn_tree_of_the_same_size():
    from sklearn.model_selection import cross_val_score
    from sklearn.tree import DecisionTreeClassifier

    generator = np.random.default_rng(3)
    columns, labels = blobs({name: generator.uniform(0, 6, 6) for name in "wxyz"}, 200, noise=1)
    found = explained(columns, labels).rules
    peer = DecisionTreeClassifier(max_leaf_nodes=len(found.rules), random_state=0)
    expected = cross_val_score(peer, np.column_stack(list(columns.values())), labels).mean()
    assert found.accuracy == pytest.approx(expected, abs=0.03)


def test_cuts_are_round_and_part_neighbouring_values():
    values = np.array([0.1, 0.2, 0.3, 17.77, 52_341.5, 58_999.0])
    assert round_thresholds(values, 32).tolist() == [0.1, 0.2, 10, 20_000, 55_000]
    assert len(round_thresholds(np.ones(5), 32)) == 0
