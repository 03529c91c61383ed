"""The intervals and tests of the columns that only describe, for the page and the summary."""

from typing import Any, NamedTuple

from covey.explain.inference import LEVEL, Comparison, compare_clusters
from covey.explain.wording import BLANK
from covey.model.outcome import Outcome

_MOST_IN_SUMMARY = 500


def comparisons(outcome: Outcome) -> list[Comparison]:
    """Those of the described columns for which a test is valid."""
    untested = set(outcome.model.provenance.untested)
    described = outcome.explanation.described
    return compare_clusters([each for each in described if each.measure.column not in untested])


class Tested(NamedTuple):
    """One measure's comparison as text."""

    intervals: list[str]
    p_value: str
    differs: bool


def tested(compared: list[Comparison]) -> dict[str, Tested]:
    """The comparisons, by the label of their measure."""
    return {
        each.profile.measure.label: Tested(
            _intervals(each),
            "<0.001"
            if each.adjusted < 0.001
            else f"{each.adjusted:.{3 if each.adjusted < 0.1 else 2}f}",
            each.adjusted < LEVEL,
        )
        for each in compared
    }


def _intervals(comparison: Comparison) -> list[str]:
    show = comparison.profile.show
    ends = zip(map(show, comparison.low.tolist()), map(show, comparison.high.tolist()), strict=True)
    return [
        "" if low == BLANK else low if low == high else f"{low} to {high}" for low, high in ends
    ]


def tests_summary(compared: list[Comparison]) -> list[dict[str, Any]]:
    """The comparisons as plain data, the clearest differences first."""
    ranked = sorted(compared, key=lambda each: each.p_value)[:_MOST_IN_SUMMARY]
    return [
        {
            "column": profile.measure.column,
            "level": profile.measure.level,
            "p_value": p_value,
            "p_adjusted": adjusted,
            "means": list(map(profile.measure.plain, profile.means)),
            "low": list(map(profile.measure.plain, low)),
            "high": list(map(profile.measure.plain, high)),
        }
        for profile, low, high, p_value, adjusted in ranked
    ]
