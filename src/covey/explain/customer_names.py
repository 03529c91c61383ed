"""Name the clusters of a rolled-up purchase log as a marketer would.

"High recency" is a long absence to an analyst and a recent purchase to a marketer, so the names say
"lapsed" or "recent". Each word describes the cluster's median customer.
"""

from collections import Counter

import numpy as np

from covey.explain.explanation import Explanation
from covey.explain.profiles import MEDIAN, Profile
from covey.explain.wording import number
from covey.table.messages import counted

# Of the time that the log covers.
_FADING, _LAPSED, _NEW = 0.2, 0.45, 0.25
_MEASURES = {"recency", "frequency", "value", "tenure"}


def with_customer_names(explanation: Explanation, days: int) -> Explanation:
    """Names such as "Recent frequent customers, high value", for a log of this many `days`.

    The usual names stay unless recency and frequency formed the clusters, and only such measures.
    """
    profiles = {profile.measure.column: profile for profile in explanation.profiles}
    if not {"recency", "frequency"} <= profiles.keys() <= _MEASURES:
        return explanation
    names = [_name(profiles, cluster, days) for cluster in range(len(explanation.names))]
    for name, uses in Counter(names).items():
        if uses > 1:
            alike = [cluster for cluster, own in enumerate(names) if own == name]
            for cluster, more in zip(alike, _differences(profiles, alike), strict=True):
                start = name.partition(",")[0] if "value" in more else name
                names[cluster] = f"{start}, {more}"
    return explanation.renamed(names) if len(set(names)) == len(names) else explanation


def _name(profiles: dict[str, Profile], cluster: int, days: int) -> str:
    absence = profiles["recency"].medians[cluster] / days
    status = "Lapsed" if absence > _LAPSED else "Fading" if absence > _FADING else "Recent"
    if status == "Recent" and "tenure" in profiles:
        status = "New" if profiles["tenure"].medians[cluster] <= _NEW * days else status
    words = [status, _habit(profiles["frequency"], cluster), "customers"]
    name = " ".join(filter(None, words))
    level = _level(profiles["value"], cluster) if "value" in profiles else 0
    return f"{name}, {'high' if level > 0 else 'low'} value" if level else name


def _habit(frequency: Profile, cluster: int) -> str:
    """How often they bought. "Frequent" needs nearly all of them to have come back."""
    lowest, lower, median, upper, _ = frequency.quantiles[cluster]
    if median <= 1:
        return "one-time" if upper <= 1 else "mostly one-time"
    level = _level(frequency, cluster)
    if level > 0 and lowest > 1:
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
