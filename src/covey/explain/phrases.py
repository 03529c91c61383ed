"""The words for one trait of one group: "high income", "region mostly North", "no feathers"."""

import math

import numpy as np

from covey.explain.labels import CUT_LENGTH, short_labels
from covey.explain.profiles import Profile
from covey.explain.wording import clip

NEARLY_ALL = 0.97
MOST = 0.6
FEW = 0.25


class Phrases:
    """Words traits in the table's own terms, with no two columns worded alike."""

    def __init__(self, profiles: list[Profile]) -> None:
        self._labels = short_labels(list(dict.fromkeys(p.measure.column for p in profiles)))

    def length(self, profile: Profile) -> int:
        """About how many letters a trait on this measure takes. A cut label counts extra."""
        label = self._labels[profile.measure.column]
        return len(label) + 15 * label.count("…") + len(profile.measure.level or "")

    def trait(self, profile: Profile, group: int, direction: int, *, very: bool = False) -> str:
        """That the group is above (1), below (-1) or amid (0) the other rows."""
        measure, label = profile.measure, self._labels[profile.measure.column]
        if measure.level is not None:
            how = _frequency(profile.means[group], direction, most="mostly", none="not")
            return f"{label}{f' {how}' if how else ':'} {clip(measure.level, CUT_LENGTH)}"
        if measure.is_share:
            how = _frequency(profile.means[group], direction, most="usually", none="no")
            return f"{how} {label}".lstrip()
        low, *_, high = profile.quantiles[group]
        if measure.steps and low == high:
            return f"{label}: {clip(measure.show(low), CUT_LENGTH)}"
        if measure.kind != "date" and direction < 0 and low == high == 0:
            return f"no {label}" if profile.means[group] == 0 else f"almost no {label}"
        words = ("mid", "late", "early") if measure.kind == "date" else ("mid", "high", "low")
        return f"{'very ' if very else ''}{words[direction]} {label}"

    def value(self, profile: Profile, group: int, finer: int) -> str:
        """The group's median, for where high and low no longer tell groups apart.

        It is rounded to about a tenth of the column's spread, or to `finer` more digits.
        """
        measure, label = profile.measure, self._labels[profile.measure.column]
        if measure.is_share:
            level = "yes" if measure.level is None else clip(measure.level, CUT_LENGTH)
            return f"{label} {measure.show(profile.means[group])} {level}"
        typical, spread = profile.medians[group], profile.bulk or profile.spread
        if typical and spread and not measure.steps and measure.kind != "date":
            step = min(spread / 4, abs(typical) if profile.quantiles[-1, 0] > 0 else np.inf)
            typical = round(float(typical), finer - math.floor(math.log10(step)))
        return f"{label} near {clip(measure.show(typical, 15), CUT_LENGTH)}"


def _frequency(share: float, direction: int, most: str, none: str) -> str:
    if direction > 0:
        return "" if share >= NEARLY_ALL else most if share >= MOST else "more often"
    return none if share <= 1 - NEARLY_ALL else "rarely" if share <= FEW else "less often"
