"""Short, distinct cluster names, built from traits such as "high income".

A name starts with the trait that most sets its cluster apart. Further traits are chosen greedily to
rule out the other clusters that the name so far also fits. Names that are still equal get "very"
or, failing that, the clusters' medians.

A trait must be a large difference, and true of the cluster's median. If a tenth of the cluster lies
at the column's other end, the trait is hedged ("mostly higher"), and is used only for want of a
better one.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from covey.arrays import Bools
from covey.explain.measures import safe_divide
from covey.explain.profiles import MEDIAN, Profile
from covey.explain.short_names import CUT_LENGTH, LONGEST, short_labels
from covey.explain.wording import capitalised, clip

NEARLY_ALL = 0.97
MOST = 0.6
FEW = 0.25

CLEAR = 0.3
"""The Cliff's delta from which a cluster is high or low: it wins 65% of comparisons."""
STRONG = 0.45
LARGE = 0.5
"""The standard deviations by which a trait's mean must differ from that of the other rows."""
MIN_EXPLAINED = 0.5
MIN_RANK_GAP = 0.12
"""The gap in mean rank from which a measure tells two clusters apart."""
HEDGE_PENALTY = 0.2
MAX_TRAITS = 3
NAME_LENGTH = 60
LONGEST_NAME = 80
"""The length past which a name gives up its second trait too."""
MAX_PAIRS = 5000
UNREMARKABLE = "Near the average"
_DECILES_APART = 2.56  # The first and the last, in standard deviations of a normal distribution.


def is_near_average(profiles: list[Profile], cluster: int) -> bool:
    """Whether a cluster's median is close to the table's mean in most of the numeric columns.

    Close is within half a standard deviation and, for an amount, within a factor of 1.5.
    """

    def is_near(profile: Profile) -> bool:
        median, mean = profile.medians[cluster], profile.overall
        is_amount = profile.measure.kind == "quantity" and profile.quantiles[-1, 0] >= 0
        is_far = is_amount and not mean / 1.5 <= median <= 1.5 * mean
        return not (is_far or abs(median - mean) > profile.spread / 2)

    near = [is_near(profile) for profile in profiles if not profile.measure.is_share]
    return sum(near) >= MOST * len(near)


class Phrases:
    """Turns traits into phrases, with a distinct short label for each column."""

    def __init__(self, profiles: list[Profile]) -> None:
        self._labels = short_labels(list(dict.fromkeys(p.measure.column for p in profiles)))
        self._levels: dict[str, list[str]] = defaultdict(list)
        for measure in (p.measure for p in profiles):
            if measure.level is not None:
                self._levels[measure.column].append(measure.level)

    def level(self, column: str, level: str) -> str:
        """A category's level. A long one is shortened to what tells it from the column's others."""
        if len(level) <= CUT_LENGTH:
            return clip(level)
        return clip(short_labels(self._levels[column], keep_case=True)[level], LONGEST)

    def length(self, profile: Profile) -> int:
        """The approximate length of a phrase on this measure. A truncated label counts extra."""
        label = self._labels[profile.measure.column]
        return len(label) + 15 * label.count("…") + len(profile.measure.level or "")

    def trait(self, profile: Profile, cluster: int, direction: int, *, very: bool = False) -> str:
        """The phrase for a cluster that is above (1), below (-1) or amid (0) the other rows."""
        measure, label = profile.measure, self._labels[profile.measure.column]
        if measure.level is not None:
            how = _frequency(profile.means[cluster], direction, most="mostly", none="not")
            return f"{label}{f' {how}' if how else ':'} {self.level(measure.column, measure.level)}"
        if measure.is_share:
            how = _frequency(profile.means[cluster], direction, most="usually", none="no")
            return f"{how} {label}".lstrip()
        low, *_, high = profile.quantiles[cluster]
        if measure.steps and low == high:
            return f"{label}: {clip(measure.show(low), CUT_LENGTH)}"
        if measure.kind != "date" and direction < 0 and low == high == 0:
            return f"no {label}" if profile.means[cluster] == 0 else f"almost no {label}"
        if direction > 0 and _mostly_zero(profile)[cluster]:
            return f"sometimes high {label}"
        is_date = measure.kind == "date"
        if direction and _reaches_other_end(profile)[cluster]:
            words = ("", "later", "earlier") if is_date else ("", "higher", "lower")
            return f"mostly {words[direction]} {label}"
        words = ("mid", "late", "early") if is_date else ("mid", "high", "low")
        return f"{'very ' if very else ''}{words[direction]} {label}"

    def value(self, profile: Profile, cluster: int, finer: int) -> str:
        """The cluster's median, for where high and low no longer tell clusters apart.

        It is rounded to about a tenth of the column's spread, or to `finer` more digits.
        """
        measure, label = profile.measure, self._labels[profile.measure.column]
        if measure.is_share:
            level = "yes" if measure.level is None else self.level(measure.column, measure.level)
            return f"{label} {measure.show(profile.means[cluster])} {level}"
        typical, spread = profile.medians[cluster], profile.interdecile_range or profile.spread
        if typical and spread and not measure.steps and measure.kind != "date":
            step = min(spread / 4, abs(typical) if profile.quantiles[-1, 0] > 0 else np.inf)
            typical = round(float(typical), finer - math.floor(math.log10(step)))
        return f"{label} near {clip(measure.show(typical, 15), CUT_LENGTH)}"


def _frequency(share: float, direction: int, most: str, none: str) -> str:
    if direction > 0:
        return "" if share >= NEARLY_ALL else most if share >= MOST else "more often"
    return none if share <= 1 - NEARLY_ALL else "rarely" if share <= FEW else "less often"


class NamePrefix(NamedTuple):
    """The start of a name that comes from no single measure, such as an overall level."""

    text: str
    whole: bool
    """Whether it is the whole name. If not, one trait follows."""


class Name(NamedTuple):
    """A cluster's name, and the measures that were chosen for it."""

    text: str
    traits: list[Profile]


def name_clusters(profiles: list[Profile], k: int, prefixes: dict[int, NamePrefix]) -> list[Name]:
    """A distinct name for each cluster. That of a cluster in `prefixes` starts with its prefix."""
    traits: dict[int, list[int]] = {cluster: [] for cluster in range(k)}
    if profiles and k > 1:
        namer = _Namer(profiles, prefixes)
        traits = {cluster: namer.choose_traits(cluster) for cluster in range(k)}
        texts = list(map(_sentence, _phrases(namer, traits).values()))
    else:
        plain = NamePrefix("All rows" if k == 1 else "Unnamed", whole=True)
        texts = [prefixes.get(cluster, plain).text for cluster in range(k)]
    uses = Counter(texts)
    return [
        Name(
            text if uses[text] == 1 else f"{text} ({cluster})",
            [profiles[at] for at in traits[cluster]],
        )
        for cluster, text in enumerate(texts)
    ]


def _phrases(namer: "_Namer", traits: dict[int, list[int]]) -> dict[int, list[str]]:
    """The phrases of each name. Duplicates get "very", and then values instead of words."""
    parts = {cluster: namer.word(cluster, chosen) for cluster, chosen in traits.items()}
    typical = {cluster: namer.typical(cluster) for cluster, words in parts.items() if not words}
    parts |= typical
    if len(valued := [cluster for cluster, words in typical.items() if words]) > 1:
        parts |= {c: words for c, words in namer.by_value(valued, traits).items() if words}
    for alike in _duplicates(parts):
        parts |= namer.with_very(alike, traits)
    duplicates = _duplicates(parts)
    if sum(map(len, duplicates)) > max(len(parts) / 2, 4):
        duplicates = [list(parts)]  # One style for all reads better than a few words among values.
    for alike in duplicates:
        parts |= namer.by_value(alike, traits)
    return parts


class _Namer:
    """Chooses each cluster's traits and phrases them. Arrays have shape (n_measures, k)."""

    def __init__(self, profiles: list[Profile], prefixes: dict[int, NamePrefix]) -> None:
        self.profiles, self.prefixes = profiles, prefixes
        self.phrases = Phrases(profiles)
        self.columns = np.unique([p.measure.column for p in profiles], return_inverse=True)[1]
        self.ranks = np.array([p.ranks for p in profiles])
        separation = np.array([p.separation for p in profiles])
        # A name must agree with the means that the report prints beside it.
        agrees = separation * np.array([np.sign(p.means - p.overall) for p in profiles]) > 0
        agrees &= np.array([_holds_for_median(p) for p in profiles])
        self.directions = (np.sign(separation) * (agrees & (abs(separation) >= CLEAR))).astype(int)
        self.known = np.array([p.blank for p in profiles]) < 0.5
        self.is_share = np.array([p.measure.is_share for p in profiles])
        self.middling = (abs(separation) < CLEAR) & self.known & ~self.is_share[:, None]
        self.middling &= np.array([_lies_amid(p) for p in profiles])
        self.strength = abs(separation) * (self.directions != 0) * self.known
        self.strength *= np.array([_is_large(p) for p in profiles])

        # Lying between a high cluster and a low one is a trait, if the column separates them.
        between = (self.directions > 0).any(axis=1) & (self.directions < 0).any(axis=1)
        explained = (np.array([p.explained for p in profiles]) * between)[:, None]
        room = np.minimum(
            self.ranks - self.ranks.min(axis=1, keepdims=True),
            self.ranks.max(axis=1, keepdims=True) - self.ranks,
        )
        self.notable_middle = self.middling & (explained >= MIN_EXPLAINED) & (room >= MIN_RANK_GAP)
        salience = np.array([p.salience for p in profiles])
        # Of traits that are about as salient, take the one with fewer letters.
        lengths = np.array([self.phrases.length(p) for p in profiles])[:, None]
        self.scores = np.where(self.middling, 0.35 * explained, salience) - 0.004 * lengths
        self.is_hedged = (self.directions != 0) & np.array(list(map(_reaches_other_end, profiles)))
        self.scores -= HEDGE_PENALTY * self.is_hedged
        # In a tie, what a cluster has comes before what it lacks.
        self.scores += 1e-9 * (self.directions > 0) * self.is_share[:, None]

    def choose_traits(self, cluster: int) -> list[int]:
        """The indices of the measures in a cluster's name, the most salient first."""
        strength, directions = self.strength[:, cluster], self.directions[:, cluster]
        prefix = self.prefixes.get(cluster)
        candidates, amid = strength > 0, self.notable_middle[:, cluster]
        # One that is amid in many columns, and leans nowhere, is better called average.
        if not candidates.any() and prefix is None and (amid.sum() < 3 or directions.any()):
            candidates = amid
        if not candidates.any() or (prefix and prefix.whole):
            return []
        chosen = [int(np.argmax(np.where(candidates, self.scores[:, cluster], -np.inf)))]
        if prefix:
            return chosen
        while len(chosen) < MAX_TRAITS:
            rivals = (self.directions[chosen] == directions[chosen, None]).all(axis=0)
            rivals[cluster] = False
            ruled_out = self._ruled_out(cluster, rivals).sum(axis=1) / max(rivals.sum(), 1)
            wanted = (ruled_out > 0) & ((strength > 0) | self.middling[:, cluster])
            if len(chosen) == 1:
                wanted |= (strength >= STRONG) | self.notable_middle[:, cluster]
            wanted &= ~np.isin(self.columns, self.columns[chosen])
            wanted &= ~self.is_hedged[:, cluster] | (ruled_out > 0)
            if not wanted.any():
                break
            contrast = (directions == -directions[chosen[0]]) & (strength >= STRONG)
            score = 0.6 * ruled_out + self.scores[:, cluster] + 0.2 * contrast
            chosen.append(int(np.argmax(np.where(wanted, score, -np.inf))))
        if len(", ".join(self.word(cluster, chosen))) > NAME_LENGTH:
            chosen = chosen[:2]
        return chosen[:1] if len(", ".join(self.word(cluster, chosen))) > LONGEST_NAME else chosen

    def typical(self, cluster: int) -> list[str]:
        """For a cluster without traits that is not near the average, its most telling median."""
        known = [p for at, p in enumerate(self.profiles) if self.known[at, cluster]]
        if is_near_average(known, cluster):
            return []
        numeric = (profile for profile in known if not profile.measure.is_share)
        return [self.phrases.value(max(numeric, key=lambda p: p.explained), cluster, 0)]

    def word(self, cluster: int, traits: list[int], very: int | None = None) -> list[str]:
        """The phrases of a name. The measure at index `very` gets the word "very"."""
        prefix = [self.prefixes[cluster].text] if cluster in self.prefixes else []
        return prefix + [
            self.phrases.trait(
                self.profiles[at], cluster, self.directions[at, cluster], very=at == very
            )
            for at in traits
        ]

    def with_very(self, alike: list[int], traits: dict[int, list[int]]) -> dict[int, list[str]]:
        """Add "very" to a trait of the most extreme of some clusters that share a name."""
        best, stressed = MIN_RANK_GAP / 2, {}
        for at in traits[alike[0]]:
            reach = self.ranks[at, alike] * self.directions[at, alike]
            *_, second, first = np.argsort(reach)
            if not self.is_share[at] and reach[first] - reach[second] > best:
                best, cluster = reach[first] - reach[second], alike[first]
                stressed = {cluster: self.word(cluster, traits[cluster], very=at)}
        return stressed

    def by_value(self, alike: list[int], traits: dict[int, list[int]]) -> dict[int, list[str]]:
        """Name clusters by their medians on the measures that separate them, in few digits."""
        measures = self._separating_measures(alike)
        parts: dict[int, list[str]] = {}
        for finer in range(6):
            for cluster in alike:
                kept = [
                    at for at in traits[cluster] if self.columns[at] not in self.columns[measures]
                ]
                parts[cluster] = self.word(cluster, kept[: max(2 - len(measures), 0)]) + [
                    self.phrases.value(self.profiles[at], cluster, finer) for at in measures
                ]
            if not _duplicates(parts):
                break
        return parts

    def _ruled_out(self, cluster: int, rivals: Bools) -> Bools:
        """For each measure and rival cluster, whether the trait is clearly false of the rival."""
        differs = self.directions[:, rivals] != self.directions[:, [cluster]]
        return differs & (abs(self.ranks[:, rivals] - self.ranks[:, [cluster]]) >= MIN_RANK_GAP)

    def _separating_measures(self, alike: list[int]) -> list[int]:
        """A greedy choice of a few measures that separate every pair of these clusters."""
        pairs = np.array(np.triu_indices(len(alike), 1))
        first, second = pairs[:, :: pairs.shape[1] // MAX_PAIRS + 1]
        ranks = self.ranks[:, alike]
        gaps = np.minimum(abs(ranks[:, first] - ranks[:, second]), 2 * MIN_RANK_GAP)
        gaps *= self.known[:, alike].all(axis=1, keepdims=True)
        separated, chosen = np.zeros(len(first)), list[int]()
        while len(chosen) < MAX_TRAITS and separated.min() < MIN_RANK_GAP / 2:
            gains = np.maximum(gaps - separated, 0)[:, separated < MIN_RANK_GAP].sum(axis=1)
            if gains.max() <= 0:
                break
            chosen.append(int(gains.argmax()))
            separated = np.maximum(separated, gaps[chosen[-1]])
        return sorted(chosen)


def _mostly_zero(profile: Profile) -> Bools:
    """The clusters in which most rows have none of an amount."""
    is_zero = (profile.quantiles[:-1, 0] == 0) & (profile.medians == 0)
    return np.asarray(is_zero & (profile.measure.kind == "quantity"))


def _holds_for_median(profile: Profile) -> Bools:
    """The clusters whose median lies on the side of the table's that their trait would say.

    A cluster that holds most rows has the table's median, and must then pass another cluster's.
    """
    if profile.measure.is_share:
        return np.ones(len(profile.medians), bool)
    signs, medians, own = np.sign(profile.separation), profile.medians, profile.quantiles[:-1]
    lead = signs * (medians - profile.quantiles[-1, MEDIAN])
    passes = np.where(
        signs > 0, medians > np.fmin.reduce(medians), medians < np.fmax.reduce(medians)
    )
    is_tied = (lead == 0) & (passes | (own[:, 0] == own[:, -1]))
    return np.asarray((lead > 0) | is_tied | ((signs > 0) & _mostly_zero(profile)))


def _is_large(profile: Profile) -> Bools:
    """The clusters whose mean is far from the other rows', by a spread that ignores outliers."""
    spread = min(profile.spread, profile.interdecile_range / _DECILES_APART or np.inf)
    rest = 1 - safe_divide(profile.effective_rows, profile.effective_rows.sum())
    return np.asarray(abs(profile.effects) * profile.spread >= LARGE * spread * rest)


def _reaches_other_end(profile: Profile) -> Bools:
    """High clusters with a tenth of their rows among the table's lowest, and the reverse."""
    lowest, *_, highest = profile.quantiles[-1]
    low, _, median, _, high = profile.quantiles[:-1].T
    falls, rises = (low <= lowest) & (low < median), (high >= highest) & (high > median)
    return np.where(profile.separation > 0, falls, rises) & (not profile.measure.is_share)


def _lies_amid(profile: Profile) -> Bools:
    """The clusters whose typical rows are neither at one end of the column nor at both."""
    lowest, lower, _, upper, highest = profile.quantiles[-1]
    own = profile.quantiles[:-1]
    within = (lowest < profile.medians) & (profile.medians < highest)
    return np.asarray(within & ~((own[:, 1] < lower) & (own[:, 3] > upper)))


def _duplicates(parts: dict[int, list[str]]) -> list[list[int]]:
    """The sets of clusters whose names have the same phrases, in any order."""
    by_meaning = defaultdict(list)
    for cluster, words in parts.items():
        by_meaning[frozenset(words)].append(cluster)
    return [alike for alike in by_meaning.values() if len(alike) > 1]


def _sentence(words: Iterable[str]) -> str:
    """Join phrases and capitalise them. A first word such as "pH" or "x1" keeps its case."""
    text = ", ".join(words) or UNREMARKABLE
    first = text.split()[0].rstrip(",")
    plain = first.replace("-", "").rstrip(":").isalpha() and first.islower() and len(first) > 1
    return capitalised(text) if plain else text
