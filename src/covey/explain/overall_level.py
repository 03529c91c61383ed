"""Detect and name clusters that are higher, or lower, in every column at once."""

import re
from collections import Counter

import numpy as np

from covey.arrays import Floats, all_whole
from covey.explain.clustered_rows import Sample
from covey.explain.measures import safe_divide
from covey.explain.naming import CLEAR, NamePrefix, is_near_average
from covey.explain.profiles import Profile
from covey.explain.wording import number

MIN_COLUMNS = 4
COMMON_SHARE = 0.8
"""The share of a cluster's squared effect sizes that their common mean must explain."""
AGREEING_COLUMNS = 0.9
CLEAR_EFFECT = 0.25
WIDEST_RATIO = 4
"""The ratio of upper to lower quartile beyond which no one proportion is true of most rows."""
EXCEPTION = 1.25
"""How far from a cluster's mean effect size a column's must lie for it to be named."""
SUBJECTS = ("prices", "costs", "sales", "scores", "ratings", "spending", "consumption", "intake")
AVERAGE = "Near-average"

MIN_RATINGS = 5
MOST_STEPS = 11
"""The longest rating scale runs from 0 to 10."""
ON_ONE_SCALE = 0.75
"""The share of the columns that must be ratings."""
AGREEING_RATINGS = 0.7
"""The share of them in which the most generous cluster must be above the least."""
MIN_LEVEL_SHARE = 0.2


def only_level_differs(profiles: list[Profile], shares: Floats) -> bool:
    """Whether a shift common to all columns explains nearly all between-cluster variance."""
    if not _comparable(profiles):
        return False
    effects = np.array([profile.effects for profile in profiles])
    common, whole = effects.mean(axis=0) ** 2, (effects**2).mean(axis=0)
    return bool(shares @ common > COMMON_SHARE * (shares @ whole))


def rating_level_share(profiles: list[Profile], values: Floats, sample: Sample) -> float | None:
    """Eta squared of the rows' mean rating, if some clusters rate nearly everything higher."""
    rated = [at for at, p in enumerate(profiles) if _is_rating(p, values[at])]
    if len(rated) < max(MIN_RATINGS, ON_ONE_SCALE * len(profiles)):
        return None
    excess = values[rated] - np.array([[profiles[at].overall] for at in rated])
    levels = safe_divide(np.nansum(excess, axis=0), (~np.isnan(excess)).sum(axis=0).astype(float))
    levels -= np.average(levels, weights=sample.weights)
    totals, sums = (
        np.bincount(sample.labels, sample.weights * each, sample.k).astype(float)
        for each in (1.0, levels)
    )
    means = safe_divide(sums, totals)
    share = float(safe_divide(sums @ means, sample.weights @ levels**2))
    effects = np.array([profiles[at].effects for at in rated])
    agreeing = (effects[:, means.argmax()] > effects[:, means.argmin()]).mean()
    return share if share >= MIN_LEVEL_SHARE and agreeing >= AGREEING_RATINGS else None


def _is_rating(profile: Profile, values: Floats) -> bool:
    """Whether a column holds a few whole numbers, and is no count that is mostly zero."""
    values = values[~np.isnan(values)]
    if profile.measure.kind not in ("quantity", "ordered") or not len(values):
        return False
    is_short = 2 <= np.ptp(values) < MOST_STEPS and all_whole(values)
    return bool(is_short and (profile.measure.steps or not values.min() == np.median(values) == 0))


def level_names(profiles: list[Profile], shares: Floats, title: str) -> dict[int, NamePrefix]:
    """Name prefixes for the clusters that an overall level describes best."""
    if not _comparable(profiles):
        return {}
    effects = np.array([profile.effects for profile in profiles])
    common = effects.mean(axis=0)
    uniform = (
        (abs(common) >= CLEAR_EFFECT)
        & (common**2 > COMMON_SHARE * (effects**2).mean(axis=0))
        & ((effects * common > 0).mean(axis=0) >= AGREEING_COLUMNS)
    )
    everywhere = only_level_differs(profiles, shares)
    words = {
        cluster: word
        for cluster, effect in enumerate(common)
        if (uniform[cluster] or everywhere) and (word := _words(profiles, cluster, effect))
    }
    words = _graded(words, abs(common))
    uses, subject, levels = Counter(words.values()), _subject(profiles, title), {}
    for cluster, word in words.items():
        own = effects[:, cluster]
        flat = word == AVERAGE and np.quantile(abs(own), 0.9) < 2 * CLEAR_EFFECT
        unique, even = uses[word] == 1, bool(uniform[cluster] or flat)
        whole = unique and (even or abs(own - common[cluster]).max() < EXCEPTION)
        extent = (
            "across the board" if unique and even else "overall" if whole or not subject else ""
        )
        levels[cluster] = NamePrefix(" ".join(filter(None, [word, subject, extent])), whole)
    return levels


def _words(profiles: list[Profile], cluster: int, effect: float) -> str | None:
    """Words for a cluster's level, if some are true of its typical rows.

    In skewed columns a few large rows widen the standard deviation until all other clusters have
    effect sizes near zero, so medians and ranks must agree.
    """
    separation = np.sign(effect) * np.mean([profile.separation[cluster] for profile in profiles])
    if abs(effect) < CLEAR_EFFECT:
        if is_near_average(profiles, cluster):
            return AVERAGE
        return _proportion(profiles, cluster) if separation >= CLEAR else None
    if np.mean([np.sign(p.medians[cluster] - p.overall) for p in profiles]) * effect < 0:
        return None
    direction = "higher" if effect > 0 else "lower"
    is_slight = abs(effect) < 1.5 * CLEAR_EFFECT and separation < 2 * CLEAR
    plain = f"Slightly {direction}" if is_slight else direction.capitalize()
    return _proportion(profiles, cluster) or plain


def _comparable(profiles: list[Profile]) -> bool:
    kinds = {profile.measure.kind for profile in profiles}
    return len(profiles) >= MIN_COLUMNS and kinds <= {"quantity", "ordered"}


def _proportion(profiles: list[Profile], cluster: int) -> str | None:
    """Words such as "About 30% lower", if most columns are amounts that differ by that much."""
    if not all(p.measure.kind == "quantity" and p.quantiles[-1, 0] > 0 for p in profiles):
        return None
    lower, medians, upper = np.array([profile.quantiles[cluster, 1:4] for profile in profiles]).T
    if np.median(safe_divide(upper, lower)) > WIDEST_RATIO:
        return None
    ratios = safe_divide(medians, np.array([profile.overall for profile in profiles]))
    low, ratio, high = np.quantile(ratios, [0.25, 0.5, 0.75])
    change = abs(ratio - 1)
    if not (change >= 0.01 and high - low <= 0.75 * change and high <= 2 * low):
        return None
    if ratio < 0.25:
        return f"About {number(100 * ratio, 1)}% of the average"
    if ratio >= 1.95:
        return f"About {float(f'{ratio:.2g}'):g} times the average"
    step = 5 if change >= 0.1 else 1
    return f"About {step * round(100 * change / step)}% {'higher' if ratio > 1 else 'lower'}"


def _graded(words: dict[int, str], sizes: Floats) -> dict[int, str]:
    """Add "Somewhat" and "Much" where two or three clusters are all "Higher" or all "Lower"."""
    grades = {2: ["{}", "Much {}"], 3: ["Somewhat {}", "{}", "Much {}"]}
    graded = dict(words)
    for word in ("Higher", "Lower"):
        alike = sorted((c for c in words if words[c] == word), key=lambda c: sizes[c])
        for cluster, grade in zip(alike, grades.get(len(alike), []), strict=False):
            graded[cluster] = grade.format(word).capitalize()
    return graded


def _subject(profiles: list[Profile], title: str) -> str:
    """A word of `SUBJECTS` found in every column's name or in the title, or else ""."""

    def says(text: str, subject: str) -> bool:
        return bool(re.search(rf"(?<![a-z]){subject.removesuffix('s')}s?(?![a-z])", text.lower()))

    for subject in SUBJECTS:
        if all(says(profile.measure.column, subject) for profile in profiles):
            return subject
    return next((subject for subject in SUBJECTS if says(title, subject)), "")
