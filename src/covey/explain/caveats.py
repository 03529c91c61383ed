"""Warnings about clusters that only reflect an overall level, one category or missing values."""

import numpy as np

from covey.arrays import Floats
from covey.explain.clustered_rows import Sample
from covey.explain.measures import safe_divide
from covey.explain.overall_level import only_level_differs
from covey.explain.profiles import Profile, column_strengths
from covey.explain.rules import EXTRA_LEAVES, MAX_CLUSTERS, MAX_MEASURES, RuleSet, TreeGrower
from covey.explain.wording import listing, percent

MIN_BLANK_GAP = 0.3
"""The range of the clusters' missing rates from which a column is examined."""
MIN_ERROR_REDUCTION = 0.5
"""The share of the majority-class error that missingness alone must remove."""
MOSTLY = 0.75
MIN_CATEGORY_ACCURACY = 0.9


def level_caveats(profiles: list[Profile], shares: Floats, word: str) -> list[str]:
    """A caveat if the clusters differ only in overall level. `word` is "group" or "slice"."""
    if not only_level_differs(profiles, shares):
        return []
    are_amounts = all(p.measure.kind == "quantity" and p.quantiles[-1, 0] >= 0 for p in profiles)
    remedy = " If they are parts of a whole, compare proportions with --by mix."
    return [
        f"The {word}s differ in overall level, not in pattern: the {len(profiles)} columns rise "
        "and fall together, so one ranking from low to high says nearly as much."
        + (remedy if are_amounts else "")
    ]


def category_caveats(profiles: list[Profile], rules: RuleSet | None, word: str) -> list[str]:
    """A caveat if one categorical column alone reproduces nearly all the labels."""
    strengths = list(column_strengths(profiles).items())
    if rules is None or len(strengths) < 2 or rules.accuracy < MIN_CATEGORY_ACCURACY:
        return []
    (column, first), (_, second) = strengths[:2]
    tested = {condition.measure for rule in rules.rules for condition in rule.conditions}
    alone = tested and all(m.kind in ("yes/no", "level") and m.column == column for m in tested)
    if not alone or second > MOSTLY * first:
        return []
    return [
        f"The {word}s largely repeat “{column}”, which alone places {percent(rules.accuracy)} of "
        "rows. To look beyond it, give it to --describe."
    ]


def blank_caveats(
    profiles: list[Profile], values: Floats, sample: Sample, word: str, seed: int
) -> list[str]:
    """A caveat if the missing values alone predict the labels, or one cluster."""
    by_column = {profile.measure.column: at for at, profile in enumerate(profiles)}
    gaps = {column: np.ptp(profiles[at].blank) for column, at in by_column.items()}
    columns = sorted((c for c in gaps if gaps[c] >= MIN_BLANK_GAP), key=lambda c: -gaps[c])
    if not columns:
        return []
    blank = np.isnan(values[[by_column[column] for column in columns[:MAX_MEASURES]]])
    totals = np.bincount(sample.labels, sample.weights, sample.k).astype(float)
    baseline = totals.max() / totals.sum()
    grower = TreeGrower(blank.astype(float), sample.labels, sample.weights, sample.k)
    _, accuracy = grower.fit(min(sample.k, MAX_CLUSTERS) + EXTRA_LEAVES, seed)
    if accuracy - baseline >= MIN_ERROR_REDUCTION * (1 - baseline):
        return [
            f"The {word}s mirror which cells are empty: the blanks in {listing(columns, 3)} alone "
            f"place {percent(accuracy)} of rows. They may show what was recorded rather than how "
            "the rows differ."
        ]
    for column in columns:
        shares = profiles[by_column[column]].blank
        share_of_blanks = safe_divide(shares * totals, shares @ totals)
        cluster = int(np.minimum(shares, share_of_blanks).argmax())
        if min(shares[cluster], share_of_blanks[cluster]) >= MOSTLY:
            return [
                f"{word.capitalize()} {cluster} mirrors which cells are empty: "
                f"{percent(shares[cluster])} of its rows have no {column}, which is rare "
                "elsewhere. It may show what was recorded rather than how the rows differ."
            ]
    return []
