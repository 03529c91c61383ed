"""Each option is a keyword of a function in `api` and a command-line flag.

This package loads no numeric library, because `covey --help` reads it.
"""

from covey.jobs.options.cluster import METHODS, Options
from covey.jobs.options.commands import (
    COMPARED,
    CompareOptions,
    InspectOptions,
    NewRowOptions,
    PredictOptions,
    TrackOptions,
    UpdateOptions,
)
from covey.jobs.options.engine import EngineOptions
from covey.jobs.options.fields import build, flag, require_one_of

__all__ = [
    "COMPARED",
    "METHODS",
    "CompareOptions",
    "EngineOptions",
    "InspectOptions",
    "NewRowOptions",
    "Options",
    "PredictOptions",
    "TrackOptions",
    "UpdateOptions",
    "build",
    "flag",
    "require_one_of",
]
