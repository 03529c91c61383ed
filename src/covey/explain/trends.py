"""Name a group by the course of its average series."""

import numpy as np

from covey.arrays import Floats

# In units of each series' own spread.
_FLAT = 0.8
_TURN = 0.3
_EARLY, _LATE = 0.3, 0.7


def trend_name(course: Floats, periods: list[str]) -> str:
    """Words such as "rising, mostly late" or "peak at 2019"."""
    span = float(np.ptp(course))
    if span < _FLAT:
        return "flat"
    peak = course.max() - max(course[0], course[-1])
    dip = min(course[0], course[-1]) - course.min()
    top, bottom = periods[int(course.argmax())], periods[int(course.argmin())]
    if min(peak, dip) > _TURN * span:
        return f"peak at {top}, dip at {bottom}"
    if max(peak, dip) > _TURN * span:
        return f"peak at {top}" if peak > dip else f"dip at {bottom}"
    progress = (course - course[0]) / (course[-1] - course[0])
    when = 1 - progress.mean()
    pace = "mostly early" if when < _EARLY else "mostly late" if when > _LATE else "steadily"
    return f"{'rising' if course[-1] > course[0] else 'falling'} {pace}"
