"""Find columns that go round: times of day, weekdays, months, bearings and longitudes."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from covey.arrays import Floats, all_whole
from covey.table import hints
from covey.table.cycles import PERIODS, cycle_of, worded_kind
from covey.table.detectors.base import Columns, Detection
from covey.table.detectors.reinterpretable import reinterpretable
from covey.table.messages import all_quoted, option_text
from covey.table.roles.kinds import Role, as_floats, sample_rows
from covey.table.table import Decision

_NAMES = {
    "time of day": r"hour|hr|time of day|tod|stunde|uhrzeit|heure|hora|ora|uur|godzina|час|bedtime",
    "weekday": r"weekday|wday|dow|day ?of ?(?:the )?week|week day|wochentag|weekdag|veckodag"
    r"|(?:jour|d[ií]a|giorno)(?: \w+){0,2} (?:semaine|semana|settimana)|день недели",
    "month": r"month|mnth|monat|mois|m[eê]s|mese|maand|månad|miesiąc|месяц",
    "angle": r"lon|long|lng|longitude?|longitudine|längengrad|долгота|bearing|heading|azimuth?"
    r"|\w*dir|wd|direction|direcci[oó]n|direzione|direção|\w*richtung|\w*richting|aspect|hue|rumbo",
}
_AMOUNT = re.compile(
    r"\b(?:per|pro|par|por|al|a|an|each|every|last|past|this|since|until|in|worked|employed|spent"
    r"|sleep|slept|ago|ratio|speed|tenure|term|old)\b"
)
_REASONS = {
    "time of day": "midnight joins its ends",
    "weekday": "a week's last day is next to its first",
    "month": "December is next to January",
    "angle": "360° make a full turn",
}
_SECTORS = 12
_MIN_ROWS = 60


def find_circular(columns: Columns) -> Iterator[Detection]:
    """Give each circular column the kind of its scale."""
    sample = sample_rows(columns.table.data)
    has_dates = any(role.kind == "date" for role in columns.roles.values())
    compares_amounts = getattr(columns.options, "by", "amount") == "amount"
    found: dict[tuple[str, str], dict[str, Role]] = defaultdict(dict)
    for name, use in reinterpretable(columns).items():
        cells, role = sample[name], columns.roles[name]
        is_number, takes_part = cells.dtype.is_numeric(), role.use == "cluster" or use == "describe"
        if is_number and takes_part and compares_amounts and role.kind in ("quantity", "ordered"):
            kind = _numeric_kind(cells)
        elif cells.dtype in (pl.String, pl.Enum) and role.kind not in ("constant", "copy", "date"):
            kind = worded_kind(cells)
        else:
            continue
        if kind and (takes_part or (kind == "time of day" and _is_trait(cells, has_dates))):
            undo = f"--{role.kind}" if is_number else "--category" if takes_part else "--ignore"
            found[kind, undo][name] = Role(kind, use, f"goes round: {_REASONS[kind]}")
    for (kind, undo), roles in found.items():
        verb = "go" if len(roles) > 1 else "goes"
        text = f"{all_quoted(roles, 3)} {verb} round: {_REASONS[kind]}."
        yield Detection(Decision(text, option_text(undo, list(roles)), tuple(roles)), roles)


def _is_trait(times: pl.Series, has_dates: bool) -> bool:
    """Whether clock times, which are too varied for a category, should form clusters.

    Beside a date, or in rising order, they only say when each row was recorded.
    """
    hours = cycle_of(times, "time of day").positions(times.drop_nulls())
    falls = int((np.diff(hours) < 0).sum())
    return not has_dates and len(hours) > len(times) / 5 and falls > len(hours) / 10


def _numeric_kind(cells: pl.Series) -> str | None:
    """The circular kind of numbers that fit one turn, if their name or their shape shows it."""
    low, high = (float(end or 0) for end in (cells.min(), cells.max()))  # type: ignore[arg-type]
    # Only angles may be negative.
    if not (3.5 if low >= 0 else 180) < (span := high - low) <= 360:
        return None
    values = as_floats(cells.drop_nulls())
    words, is_whole = hints.words_of(cells.name), all_whole(values)
    if _AMOUNT.search(words) or hints.suggests_measure(cells.name):
        return None
    for kind, period in PERIODS.items():
        is_counted = kind in ("weekday", "month")
        start = -180.0 if kind == "angle" and low < 0 else 0.0
        if not (start <= low and high <= start + period and span > period / 2):
            continue
        if is_counted and not (is_whole and span < period):
            continue
        if re.search(rf"\b(?:{_NAMES[kind]})\b", words):
            return kind
        # Scales from 1 to 7 or 12 are mostly ratings and counts, which may pile up at both ends.
        if not is_counted and _peak_spans_ends(values - start, period):
            return kind
    return None


def _peak_spans_ends(values: Floats, period: float) -> bool:
    """Whether one peak runs smoothly off the top of the range and on at its bottom.

    The values then reach both ends, about equally densely, and thin out elsewhere. A capped amount
    piles up on the ends themselves instead, and a measurement thins out before them.
    """
    if len(values) < _MIN_ROWS or len(distinct := np.unique(values)) < _SECTORS:
        return False
    step, width = np.diff(distinct).min(), period / _SECTORS
    counts = np.histogram(values % period, _SECTORS, (0, period))[0]
    fewer, more = sorted(counts[[0, -1]])
    if fewer < max(10, more / 3, 3 * counts.min()):
        return False
    seam = distinct[0] + period - distinct[-1]
    reaches_both_ends = seam <= 1.01 * step + 4 * width / fewer * (step < width / 4)
    ends = np.isin(values, distinct[[0, -1]]).sum() if seam > 0 else (values % period == 0).sum()
    expected = (fewer + more) * step / width * (1 if seam > 0 else 0.5)
    return bool(reaches_both_ends and ends <= 1.4 * expected + 3 * np.sqrt(expected) + 2)
