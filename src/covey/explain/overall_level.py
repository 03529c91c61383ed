"""Groups that differ in size and not in pattern: every column higher, or every column lower."""

import re
from collections import Counter

import numpy as np

from covey.arrays import Floats
from covey.explain.measures import share_of
from covey.explain.naming import Opening
from covey.explain.profiles import Profile

FEWEST_COLUMNS = 4
COMMON_SHARE = 0.8
"""How much of a group's difference from the whole must be common to all columns."""
AGREEING_COLUMNS = 0.9
CLEAR_EFFECT = 0.25
EXCEPTION = 1.25
"""How far a column must stray from its group's level, in standard deviations, to be named."""
SUBJECTS = ("prices", "costs", "sales", "scores", "ratings", "spending", "consumption", "intake")
AVERAGE = "Near-average"


def only_level_differs(profiles: list[Profile], shares: Floats) -> bool:
    """Whether one rise or fall, common to all columns, is nearly all that parts the groups."""
    if not _comparable(profiles):
        return False
    effects = np.array([profile.effects for profile in profiles])
    common, whole = effects.mean(axis=0) ** 2, (effects**2).mean(axis=0)
    return bool(shares @ common > COMMON_SHARE * (shares @ whole))


def level_names(profiles: list[Profile], shares: Floats, title: str) -> dict[int, Opening]:
    """Words for the groups that a level describes better than any two columns could."""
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
        group: _words(profiles, group, effect)
        for group, effect in enumerate(common)
        if uniform[group] or everywhere
    }
    words = _graded(words, abs(common))
    uses, subject, levels = Counter(words.values()), _subject(profiles, title), {}
    for group, word in words.items():
        own = effects[:, group]
        flat = word == AVERAGE and np.quantile(abs(own), 0.9) < 2 * CLEAR_EFFECT
        unique, even = uses[word] == 1, bool(uniform[group] or flat)
        whole = unique and (even or abs(own - common[group]).max() < EXCEPTION)
        extent = (
            "across the board" if unique and even else "overall" if whole or not subject else ""
        )
        levels[group] = Opening(" ".join(filter(None, [word, subject, extent])), whole)
    return levels


def _words(profiles: list[Profile], group: int, effect: float) -> str:
    if abs(effect) < CLEAR_EFFECT:
        return AVERAGE
    direction = "higher" if effect > 0 else "lower"
    plain = f"Slightly {direction}" if abs(effect) < 1.5 * CLEAR_EFFECT else direction.capitalize()
    return _proportion(profiles, group) or plain


def _comparable(profiles: list[Profile]) -> bool:
    kinds = {profile.measure.kind for profile in profiles}
    return len(profiles) >= FEWEST_COLUMNS and kinds <= {"quantity", "ordered"}


def _proportion(profiles: list[Profile], group: int) -> str | None:
    """Words such as "About 30% lower", if most columns are amounts that differ by that much."""
    if not all(p.measure.kind == "quantity" and p.quantiles[-1, 0] > 0 for p in profiles):
        return None
    means = np.array([profile.means[group] for profile in profiles])
    ratios = share_of(means, np.array([profile.overall for profile in profiles]))
    low, ratio, high = np.quantile(ratios, [0.25, 0.5, 0.75])
    change = abs(ratio - 1)
    if change < 0.01 or high - low > 0.75 * change:
        return None
    if ratio < 0.075:
        return "Over 90% lower"
    if ratio >= 1.95:
        return f"About {float(f'{ratio:.2g}'):g} times the average"
    step = 5 if change >= 0.1 else 1
    return f"About {step * round(100 * change / step)}% {'higher' if ratio > 1 else 'lower'}"


def _graded(words: dict[int, str], sizes: Floats) -> dict[int, str]:
    """Tell apart two or three groups that are all plainly "Higher", or all "Lower"."""
    grades = {2: ["{}", "Much {}"], 3: ["Somewhat {}", "{}", "Much {}"]}
    graded = dict(words)
    for word in ("Higher", "Lower"):
        alike = sorted((group for group in words if words[group] == word), key=lambda g: sizes[g])
        for group, grade in zip(alike, grades.get(len(alike), []), strict=False):
            graded[group] = grade.format(word).capitalize()
    return graded


def _subject(profiles: list[Profile], title: str) -> str:
    """What the numbers are, if the table's name or every column's name says so."""

    def says(text: str, subject: str) -> bool:
        return bool(re.search(rf"(?<![a-z]){subject.removesuffix('s')}s?(?![a-z])", text.lower()))

    for subject in SUBJECTS:
        if all(says(profile.measure.column, subject) for profile in profiles):
            return subject
    return next((subject for subject in SUBJECTS if says(title, subject)), "")
