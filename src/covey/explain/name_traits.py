"""The profiles from which clusters are named.

A circular column has no high or low, so each cluster's arc stands in for it, as a level. Each
option of a multi-select column is a yes/no column of its own, so that a name can hold several.
"""

from dataclasses import replace

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.explain.circular import cluster_arcs
from covey.explain.clustered_rows import Sample
from covey.explain.measures import Measure, sum_block
from covey.explain.profiles import Profile, build_profiles


def name_traits(
    profiles: list[Profile], values: Floats, sample: Sample
) -> list[tuple[Profile, Profile]]:
    """Each profile to name clusters by, with the one of `profiles` that it stands for."""
    columns = {profile.measure.column for profile in profiles}
    questions = {profile.measure.column for profile in profiles if profile.measure.separator}
    pairs = []
    for profile, own in zip(profiles, values, strict=True):
        measure = profile.measure
        if measure.cycle:
            pairs += [(arc, profile) for arc in _arc_profiles(measure, own, sample)]
        elif measure.separator:
            option = str(measure.level)
            is_clear = len(questions) == 1 and option not in columns and not option.isdecimal()
            alone = Measure(option if is_clear else measure.label, "yes/no")
            pairs.append((replace(profile, measure=alone), profile))
        else:
            pairs.append((profile, profile))
    return pairs


def _arc_profiles(measure: Measure, positions: Floats, sample: Sample) -> list[Profile]:
    assert measure.cycle is not None
    arcs: dict[str, Floats] = {}
    for words, inside in cluster_arcs(positions, measure.cycle, sample):
        arcs[words] = np.where(np.isnan(positions), np.nan, np.maximum(inside, arcs.get(words, 0)))
    if not arcs:
        return []
    as_columns = {words: [Measure(words, "yes/no")] for words in arcs}
    sums = sum_block(pl.DataFrame(arcs), as_columns, sample.labels, sample.weights, sample.k)
    levels = [Measure(measure.column, "level", words) for words in arcs]
    return build_profiles(levels, sums, sample, np.array(list(arcs.values())))
