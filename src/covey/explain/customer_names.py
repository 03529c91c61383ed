"""Name the clusters of customers' recency, frequency and value as a marketer would.

"High recency" is a long absence to an analyst and a recent purchase to a marketer, so the names say
"lapsed" or "recent". Each word describes the cluster's median customer.
"""

from collections import Counter

import numpy as np

from covey.explain.explanation import Explanation
from covey.explain.profiles import MEDIAN, Profile
from covey.explain.wording import number
from covey.table.log_columns import customer_measures
from covey.table.messages import counted

# Of the time that the log covers.
_FADING, _LAPSED, _NEW = 0.2, 0.45, 0.25
_OVERDUE = 2
"""How many of their usual gaps between purchases customers may stay away, and still be active."""
_FREQUENT = 3
_TOP_SCORE = 10


def with_customer_names(explanation: Explanation, days: float | None) -> Explanation:
    """Names such as "Recent frequent customers, high value", for a log of this many `days`.

    The usual names stay unless recency and frequency formed the clusters, and only such measures.
    """
    by_column = {profile.measure.column: profile for profile in explanation.profiles}
    profiles = {name: by_column[column] for name, column in customer_measures(by_column).items()}
    if not profiles or not (days := days or _days_covered(profiles)):
        return explanation
    names = [_name(profiles, cluster, days) for cluster in range(len(explanation.names))]
    for name, uses in Counter(names).items():
        if uses > 1:
            alike = [cluster for cluster, own in enumerate(names) if own == name]
            for cluster, more in zip(alike, _differences(profiles, alike), strict=True):
                start = name.partition(",")[0] if "value" in more else name
                names[cluster] = f"{start}, {more}"
    return explanation.renamed(names) if len(set(names)) == len(names) else explanation


def _days_covered(profiles: dict[str, Profile]) -> float | None:
    """About how long a ready-made table's log was, if its columns mean what a roll-up's do.

    They may instead be scores from 1 to 5, or count only repeats and run from the first purchase
    to the last, as for BG/NBD models. A high recency then means the opposite.
    """
    recency, frequency = profiles["recency"], profiles["frequency"]
    if any(profile.measure.kind != "quantity" for profile in profiles.values()):
        return None
    longest = np.nanmax(recency.quantiles)
    is_absence = longest > _TOP_SCORE and recency.effects @ frequency.effects < 0
    return float(longest) if is_absence and frequency.quantiles[-1, 0] >= 1 else None


def _status(profiles: dict[str, Profile], cluster: int, days: float) -> str:
    """How long they have been away, beside the log's length and beside their own rhythm."""
    away, purchases = (profiles[name].medians[cluster] for name in ("recency", "frequency"))
    tenure = profiles["tenure"].medians[cluster] if "tenure" in profiles else days
    if away <= _FADING * days:
        return "New" if tenure <= _NEW * days else "Recent"
    if away > _LAPSED * days:
        return "Lapsed"
    is_due = "tenure" in profiles and away * (purchases - 1) <= _OVERDUE * (tenure - away)
    return "Active" if purchases > 1 and is_due else "Fading"


def _name(profiles: dict[str, Profile], cluster: int, days: float) -> str:
    words = [_status(profiles, cluster, days), _habit(profiles["frequency"], cluster), "customers"]
    name = " ".join(filter(None, words))
    level = _level(profiles["value"], cluster) if "value" in profiles else 0
    return f"{name}, {'high' if level > 0 else 'low'} value" if level else name


def _habit(frequency: Profile, cluster: int) -> str:
    """How often they bought. "Frequent" needs nearly all of them to have come back."""
    lowest, lower, median, upper, _ = frequency.quantiles[cluster]
    if median <= 1:
        return "one-time" if upper <= 1 else "mostly one-time"
    level = _level(frequency, cluster)
    if level > 0 and lowest > 1 and median >= _FREQUENT:
        return "frequent"
    return "occasional" if level < 0 else "repeat" if lower > 1 else "mostly repeat"


def _level(profile: Profile, cluster: int) -> int:
    """1 if the cluster's median is in the table's top third or so, -1 if in the bottom, else 0."""
    median, rank = profile.medians[cluster], profile.ranks[cluster]
    side = int(np.sign(np.nan_to_num(median - profile.quantiles[-1, MEDIAN])))
    return side if side * (rank - 0.5) > 1 / 6 else 0


def _differences(profiles: dict[str, Profile], alike: list[int]) -> list[str]:
    """The medians of the measure that best tells these clusters apart, or of the best two."""
    gaps = {
        name: np.diff(np.sort(np.arcsinh(p.medians[alike] / (p.quantiles[-1, MEDIAN] or 1)))).min()
        for name, p in profiles.items()
    }
    phrases = [
        [_median(name, profiles[name].medians[cluster]) for cluster in alike]
        for name in sorted(gaps, key=lambda name: -gaps[name])[:2]
    ]
    is_enough = len(set(phrases[0])) == len(alike)
    return phrases[0] if is_enough else list(map(", ".join, zip(*phrases, strict=True)))


def _median(measure: str, median: float) -> str:
    rounded = float(f"{median:.2g}")
    if measure == "value":
        return f"value near {number(rounded)}"
    if measure == "frequency":
        return f"about {counted(round(rounded), 'purchase')}"
    which = "last" if measure == "recency" else "first"
    return f"{which} seen about {counted(round(rounded), 'day')} ago"
