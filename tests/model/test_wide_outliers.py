"""Outlier bounds where there are many columns and few rows."""

import numpy as np

import covey


def test_many_columns_raise_few_false_alarms_and_still_show_a_wild_value():
    draw = np.random.default_rng(0)
    values = draw.normal(size=(64, 300)) + 0.5 * draw.normal(size=(4, 300))[np.arange(64) % 4]
    values[5, 7] = 30
    flags = covey.cluster(values, k=8, method="graph").outlier
    assert flags[5] and flags.sum() <= 3
