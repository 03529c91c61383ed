"""The words for one trait of one group: "high income", "mostly Female", "no feathers"."""

from collections import Counter

from covey.explain.profiles import Profile
from covey.explain.wording import LABEL_LENGTH, short_labels

NEARLY_ALL = 0.9
MOST = 0.6
FEW = 0.25
VAGUE_LEVELS = {"yes", "true", "false", "none", "other", "unknown", "normal", "absent", "present"}
VAGUE_LEVELS |= {"low", "medium", "high", "never", "sometimes", "often", "always"}


class Phrases:
    """Words traits in the table's own terms, with no two columns worded alike."""

    def __init__(self, profiles: list[Profile]) -> None:
        self._labels = short_labels(list(dict.fromkeys(p.measure.column for p in profiles)))
        self._level_uses = Counter((p.measure.level or "").casefold() for p in profiles)

    def subject(self, profile: Profile) -> str:
        """The column; or the level, with its column unless it speaks for itself."""
        label, level = self._labels[profile.measure.column], profile.measure.level
        if level is None:
            return label
        speaks = (
            len(level) > 3
            and level[0].isalpha()
            and level.casefold() not in VAGUE_LEVELS
            and self._level_uses[level.casefold()] == 1
        )
        level = level if len(level) <= 2 * LABEL_LENGTH else level[: 2 * LABEL_LENGTH] + "…"
        return level if speaks else f"{label} {level}"

    def trait(self, profile: Profile, group: int, direction: int, *, very: bool = False) -> str:
        """That the group is above (1), below (-1) or amid (0) the other rows."""
        subject = self.subject(profile)
        if profile.measure.is_share:
            return _frequency(profile, group, direction) + subject
        low, *_, high = profile.quantiles[group]
        if direction < 0 and low == high == 0 and profile.measure.kind != "date":
            return f"no {subject}" if not profile.measure.steps else self.value(profile, group, 3)
        dated = profile.measure.kind == "date"
        word = (("mid", "late", "early") if dated else ("mid", "high", "low"))[direction]
        return f"{'very ' if very else ''}{word} {subject}"

    def value(self, profile: Profile, group: int, digits: int) -> str:
        """The group's typical value, for where high and low no longer tell groups apart."""
        measure, subject = profile.measure, self.subject(profile)
        if measure.is_share:
            return f"{measure.show(profile.means[group])} {subject}"
        typical = profile.medians[group]
        if measure.kind != "date":
            typical = float(f"{typical:.{digits}g}")
        return f"{subject} near {measure.show(typical, digits)}"


def _frequency(profile: Profile, group: int, direction: int) -> str:
    share, is_level = profile.means[group], profile.measure.kind == "level"
    if direction > 0:
        if share >= NEARLY_ALL:
            return ""
        return ("mostly " if is_level else "usually ") if share >= MOST else "more often "
    if share <= 1 - NEARLY_ALL:
        return "not " if is_level else "no "
    return "rarely " if share <= FEW else "less often "
