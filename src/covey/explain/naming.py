"""Names that are short, true and different from each other.

A name starts with the trait that most sets its group apart. Further traits are those that rule out
the other groups which the name so far would also fit. Where words run out, values take over.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from covey.arrays import Bools
from covey.explain.profiles import Profile
from covey.explain.short_names import CUT_LENGTH, short_labels
from covey.explain.wording import clip

NEARLY_ALL = 0.97
MOST = 0.6
FEW = 0.25

CLEAR = 0.3
"""The separation from which a group is called high or low: it wins 65% of comparisons."""
STRONG = 0.45
WELL_EXPLAINED = 0.5
APART = 0.12
"""The gap in mean rank from which a measure tells two groups apart."""
MOST_TRAITS = 3
NAME_LENGTH = 60
MOST_PAIRS = 5000
UNREMARKABLE = "Near the average"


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


class Opening(NamedTuple):
    """Words for a group that come from no single measure, such as its overall level."""

    text: str
    whole: bool
    """Whether that is all there is to say. If not, the name goes on with a trait."""


class Name(NamedTuple):
    """A group's name, and the measures that were chosen for it."""

    text: str
    traits: list[Profile]


def name_groups(profiles: list[Profile], k: int, openings: dict[int, Opening]) -> list[Name]:
    """A name for each group. That of a group in `openings` starts with those words."""
    traits: dict[int, list[int]] = {group: [] for group in range(k)}
    if profiles and k > 1:
        namer = _Namer(profiles, openings)
        traits = {group: namer.choose_traits(group) for group in range(k)}
        texts = list(map(_sentence, _phrases(namer, traits).values()))
    else:
        plain = Opening("All rows" if k == 1 else "Unnamed", whole=True)
        texts = [openings.get(group, plain).text for group in range(k)]
    uses = Counter(texts)
    return [
        Name(
            text if uses[text] == 1 else f"{text} ({group})", [profiles[at] for at in traits[group]]
        )
        for group, text in enumerate(texts)
    ]


def _phrases(namer: "_Namer", traits: dict[int, list[int]]) -> dict[int, list[str]]:
    """The parts of each name. Names that would clash are stressed, then put in figures."""
    parts = {group: namer.word(group, chosen) for group, chosen in traits.items()}
    for alike in _clashes(parts):
        parts |= namer.with_very(alike, traits)
    clashes = _clashes(parts)
    if sum(map(len, clashes)) > max(len(parts) / 2, 4):
        clashes = [list(parts)]  # One style for all reads better than a few words among values.
    for alike in clashes:
        parts |= namer.by_value(alike, traits)
    return parts


class _Namer:
    """Chooses and words traits. Its arrays are measures by groups."""

    def __init__(self, profiles: list[Profile], openings: dict[int, Opening]) -> None:
        self.profiles, self.openings = profiles, openings
        self.phrases = Phrases(profiles)
        self.columns = np.unique([p.measure.column for p in profiles], return_inverse=True)[1]
        self.ranks = np.array([p.ranks for p in profiles])
        separation = np.array([p.separation for p in profiles])
        # A name must agree with the means that the report prints beside it.
        agrees = separation * np.array([np.sign(p.means - p.overall) for p in profiles]) > 0
        self.directions = (np.sign(separation) * (agrees & (abs(separation) >= CLEAR))).astype(int)
        self.known = np.array([p.blank for p in profiles]) < 0.5
        self.is_share = np.array([p.measure.is_share for p in profiles])
        self.middling = (abs(separation) < CLEAR) & self.known & ~self.is_share[:, None]
        self.strength = abs(separation) * (self.directions != 0) * self.known

        # To lie between a high group and a low one says something, if the column parts them well.
        between = (self.directions > 0).any(axis=1) & (self.directions < 0).any(axis=1)
        explained = (np.array([p.explained for p in profiles]) * between)[:, None]
        self.telling_middle = self.middling & (explained >= WELL_EXPLAINED)
        salience = np.array([p.salience for p in profiles])
        # Of traits that are about as telling, take the one with fewer letters.
        lengths = np.array([self.phrases.length(p) for p in profiles])[:, None]
        self.appeal = np.where(self.middling, 0.35 * explained, salience) - 0.004 * lengths

    def choose_traits(self, group: int) -> list[int]:
        """The measures that go into a group's name, the most telling first."""
        strength, directions = self.strength[:, group], self.directions[:, group]
        opening = self.openings.get(group)
        openers = strength > 0
        if not openers.any() and opening is None and self.telling_middle[:, group].sum() < 3:
            openers = self.telling_middle[:, group]
        if not openers.any() or (opening and opening.whole):
            return []
        chosen = [int(np.argmax(np.where(openers, self.appeal[:, group], -np.inf)))]
        if opening:
            return chosen
        while len(chosen) < MOST_TRAITS:
            rivals = (self.directions[chosen] == directions[chosen, None]).all(axis=0)
            rivals[group] = False
            ruled_out = self._ruled_out(group, rivals).sum(axis=1) / max(rivals.sum(), 1)
            wanted = (ruled_out > 0) & ((strength > 0) | self.middling[:, group])
            if len(chosen) == 1:
                wanted |= (strength >= STRONG) | self.telling_middle[:, group]
            wanted &= ~np.isin(self.columns, self.columns[chosen])
            if not wanted.any():
                break
            contrast = (directions == -directions[chosen[0]]) & (strength >= STRONG)
            score = 0.6 * ruled_out + self.appeal[:, group] + 0.2 * contrast
            chosen.append(int(np.argmax(np.where(wanted, score, -np.inf))))
        too_long = len(", ".join(self.word(group, chosen))) > NAME_LENGTH
        return chosen[:2] if too_long else chosen

    def word(self, group: int, traits: list[int], very: int | None = None) -> list[str]:
        """The phrases of a name. The trait `very` is stressed."""
        opening = [self.openings[group].text] if group in self.openings else []
        return opening + [
            self.phrases.trait(
                self.profiles[at], group, self.directions[at, group], very=at == very
            )
            for at in traits
        ]

    def with_very(self, alike: list[int], traits: dict[int, list[int]]) -> dict[int, list[str]]:
        """Stress a trait for the one group, among some of the same name, that has most of it."""
        best, stressed = APART / 2, {}
        for at in traits[alike[0]]:
            reach = self.ranks[at, alike] * self.directions[at, alike]
            *_, second, first = np.argsort(reach)
            if not self.is_share[at] and reach[first] - reach[second] > best:
                best, group = reach[first] - reach[second], alike[first]
                stressed = {group: self.word(group, traits[group], very=at)}
        return stressed

    def by_value(self, alike: list[int], traits: dict[int, list[int]]) -> dict[int, list[str]]:
        """Name groups by their values on the measures that best part them, in the fewest digits."""
        measures = self._parting_measures(alike)
        parts: dict[int, list[str]] = {}
        for finer in range(6):
            for group in alike:
                kept = [
                    at for at in traits[group] if self.columns[at] not in self.columns[measures]
                ]
                parts[group] = self.word(group, kept[: max(2 - len(measures), 0)]) + [
                    self.phrases.value(self.profiles[at], group, finer) for at in measures
                ]
            if not _clashes(parts):
                break
        return parts

    def _ruled_out(self, group: int, rivals: Bools) -> Bools:
        """Measures by rivals: whether the group's trait is clearly untrue of the rival."""
        differs = self.directions[:, rivals] != self.directions[:, [group]]
        return differs & (abs(self.ranks[:, rivals] - self.ranks[:, [group]]) >= APART)

    def _parting_measures(self, alike: list[int]) -> list[int]:
        """The few measures on which every pair of these groups lies some way apart."""
        pairs = np.array(np.triu_indices(len(alike), 1))
        first, second = pairs[:, :: pairs.shape[1] // MOST_PAIRS + 1]
        ranks = self.ranks[:, alike]
        gaps = np.minimum(abs(ranks[:, first] - ranks[:, second]), 2 * APART)
        gaps *= self.known[:, alike].all(axis=1, keepdims=True)
        parted, chosen = np.zeros(len(first)), list[int]()
        while len(chosen) < MOST_TRAITS and parted.min() < APART / 2:
            gains = np.maximum(gaps - parted, 0)[:, parted < APART].sum(axis=1)
            if gains.max() <= 0:
                break
            chosen.append(int(gains.argmax()))
            parted = np.maximum(parted, gaps[chosen[-1]])
        return sorted(chosen)


def _clashes(parts: dict[int, list[str]]) -> list[list[int]]:
    """Sets of groups whose names say the same, in whatever order."""
    by_meaning = defaultdict(list)
    for group, words in parts.items():
        by_meaning[frozenset(words)].append(group)
    return [alike for alike in by_meaning.values() if len(alike) > 1]


def _sentence(words: Iterable[str]) -> str:
    """Join phrases. A first word such as "pH" or "x1" keeps its case."""
    text = ", ".join(words) or UNREMARKABLE
    first = text.split()[0].rstrip(",")
    plain = first.replace("-", "").rstrip(":").isalpha() and first.islower() and len(first) > 1
    return text[0].upper() + text[1:] if plain else text
