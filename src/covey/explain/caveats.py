"""Ways in which groups can be less than they seem."""

import numpy as np

from covey.arrays import Floats
from covey.explain.grouped import Sample
from covey.explain.measures import share_of
from covey.explain.overall_level import only_level_differs
from covey.explain.profiles import Profile, column_strengths
from covey.explain.rules import MOST_GROUPS, MOST_MEASURES, SPARE_RULES, RuleSet, TreeGrower
from covey.explain.wording import listing, percent

TELLING_GAP = 0.3
"""The gap between two groups' shares of blanks from which a column is looked into."""
MIRRORED = 0.5
"""The share of the errors of a blind guess that the blanks alone must mend."""
MOSTLY = 0.75
REPEATED = 0.9


def level_caveats(profiles: list[Profile], shares: Floats, word: str) -> list[str]:
    """Say so where the groups differ only in overall level."""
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
    """Say so where one category, which the reader already had, is most of the answer."""
    strengths = list(column_strengths(profiles).items())
    if rules is None or len(strengths) < 2 or rules.accuracy < REPEATED:
        return []
    (column, first), (_, second) = strengths[:2]
    tested = {condition.measure for rule in rules.rules for condition in rule.conditions}
    alone = tested and all(measure.is_share and measure.column == column for measure in tested)
    if not alone or second > MOSTLY * first:
        return []
    return [
        f"The {word}s largely repeat “{column}”, which alone places {percent(rules.accuracy)} of "
        "rows. To look beyond it, give it to --describe."
    ]


def blank_caveats(
    profiles: list[Profile], values: Floats, sample: Sample, word: str, seed: int
) -> list[str]:
    """Say so where the groups, or one of them, can be told from the empty cells alone."""
    by_column = {profile.measure.column: at for at, profile in enumerate(profiles)}
    gaps = {column: np.ptp(profiles[at].blank) for column, at in by_column.items()}
    columns = sorted((c for c in gaps if gaps[c] >= TELLING_GAP), key=lambda c: -gaps[c])
    if not columns:
        return []
    blank = np.isnan(values[[by_column[column] for column in columns[:MOST_MEASURES]]])
    totals = np.bincount(sample.labels, sample.weights, sample.k).astype(float)
    baseline = totals.max() / totals.sum()
    grower = TreeGrower(blank.astype(float), sample.labels, sample.weights, sample.k)
    _, accuracy = grower.fit(min(sample.k, MOST_GROUPS) + SPARE_RULES, seed)
    if accuracy - baseline >= MIRRORED * (1 - baseline):
        return [
            f"The {word}s mirror which cells are empty: the blanks in {listing(columns, 3)} alone "
            f"place {percent(accuracy)} of rows. They may show what was recorded rather than how "
            "the rows differ."
        ]
    for column in columns:
        shares = profiles[by_column[column]].blank
        held = share_of(shares * totals, shares @ totals)
        group = int(np.minimum(shares, held).argmax())
        if min(shares[group], held[group]) >= MOSTLY:
            return [
                f"{word.capitalize()} {group} mirrors which cells are empty: "
                f"{percent(shares[group])} of its rows have no {column}, which is rare elsewhere. "
                "It may show what was recorded rather than how the rows differ."
            ]
    return []
