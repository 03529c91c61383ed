"""Warnings about clusters that only reflect an overall level, one column or missing values."""

import numpy as np

from covey.advice import Advice, Setting
from covey.arrays import Floats
from covey.explain.clustered_rows import Sample
from covey.explain.measures import safe_divide
from covey.explain.overall_level import only_level_differs, rating_level_share
from covey.explain.profiles import MEDIAN, Profile, column_strengths
from covey.explain.rules import EXTRA_LEAVES, MAX_CLUSTERS, MAX_MEASURES, RuleSet, TreeGrower
from covey.explain.wording import listing, percent

MIN_BLANK_GAP = 0.3
"""The range of the clusters' missing rates from which a column is examined."""
MIN_ERROR_REDUCTION = 0.5
"""The share of the majority-class error that missingness alone must remove."""
MOSTLY = 0.75
MIN_COLUMN_ACCURACY = 0.9
"""The share of rows that one column must place, to be said to reproduce the clusters."""


def level_caveats(
    profiles: list[Profile], values: Floats, sample: Sample, shares: Floats, word: str
) -> list[str]:
    """A caveat if the clusters differ in overall level. `word` is "group" or "slice"."""
    if explained := rating_level_share(profiles, values, sample):
        return [
            f"The {word}s differ in overall level, that is, in how high people rate everything: "
            f"they account for {percent(explained)} of the variance in a row's average rating. "
            "To compare what each rates above or below their own average, use --by pattern."
        ]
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
    if rules is None or len(strengths) < 2 or rules.accuracy < MIN_COLUMN_ACCURACY:
        return []
    (column, first), (_, second) = strengths[:2]
    tested = {condition.measure for rule in rules.rules for condition in rule.conditions}
    alone = tested and all(m.kind in ("yes/no", "level") and m.column == column for m in tested)
    if not alone or second > MOSTLY * first:
        return []
    return [_dominated(f"The {word}s largely repeat", column, rules.accuracy, ".")]


def column_caveats(
    profiles: list[Profile], values: Floats, sample: Sample, word: str, seed: int
) -> list[str]:
    """A caveat if ranges of one numeric column, and of no other, give nearly all the labels."""
    if len(profiles) < 2 or not 2 <= sample.k <= MAX_CLUSTERS:
        return []
    totals = np.bincount(sample.labels, sample.weights, sample.k).astype(float)
    # By ranks, since a long tail hides how well a column separates the clusters.
    first, second = np.argsort([-totals @ (p.ranks - 0.5) ** 2 for p in profiles], stable=True)[:2]

    def accuracy(at: int) -> float:
        filled = np.nan_to_num(values[[at]], nan=np.nan_to_num(profiles[at].quantiles[-1, MEDIAN]))
        return TreeGrower(filled, sample.labels, sample.weights, sample.k).fit(sample.k, seed)[1]

    if profiles[first].measure.is_share or (alone := accuracy(first)) < MIN_COLUMN_ACCURACY:
        return []
    baseline = totals.max() / totals.sum()
    gain = alone - baseline
    if gain < MOSTLY * (1 - baseline) or accuracy(second) - baseline > MOSTLY * gain:
        return []
    column = profiles[first].measure.column
    more = ", or try --method kmeans, which tends to use the columns most evenly."
    return [_dominated(f"The {word}s are largely ranges of", column, alone, more)]


def _dominated(opening: str, column: str, accuracy: float, ending: str) -> Advice:
    cause = f"{opening} “{column}”, which alone places {percent(accuracy)} rightly."
    return Advice(f"{cause} To look beyond it, pass ", Setting.of(["--describe", column]), ending)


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
            f"place {percent(accuracy)} rightly. They may show what was recorded rather than how "
            "the rows differ."
        ]
    for column in columns:
        shares = profiles[by_column[column]].blank
        share_of_blanks = safe_divide(shares * totals, shares @ totals)
        cluster = int(np.minimum(shares, share_of_blanks).argmax())
        if min(shares[cluster], share_of_blanks[cluster]) >= MOSTLY:
            return [
                f"{word.capitalize()} {cluster} mirrors which cells are empty: "
                f"{percent(shares[cluster])} of it has no {column}, which is rare "
                "elsewhere. It may show what was recorded rather than how the rows differ."
            ]
    return []
