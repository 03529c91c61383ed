"""Find the pairs of columns that hold a latitude and a longitude."""

import re
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from covey.table import hints
from covey.table.detectors.base import Columns, Detection
from covey.table.detectors.reinterpretable import reinterpretable
from covey.table.messages import option_text, quoted
from covey.table.positions import KINDS, Pair, named_pairs
from covey.table.roles.kinds import Role, sample_rows
from covey.table.table import Decision

# Lateral and longitudinal measures, and errors or changes of a position, are named alike.
_NO_PLACE = re.compile(
    r"\b(?:acc\w*|force|g|speed|vel\w*|err\w*|sd|std|diff\w*|delta|dist\w*|offset|slip)\b"
)
_POSSIBLE = 0.98
_NEAR_ZERO, _NARROW = 3, 30


def find_positions(columns: Columns) -> Iterator[Detection]:
    """Give each position's columns their kinds. They keep their use."""
    for use, names in _candidates(columns).items():
        for pair in named_pairs(names):
            both = pair.latitude, pair.longitude
            if _are_places(sample_rows(columns.table.data[list(both)]), pair):
                reason = "is half of a position on the globe"
                roles = {n: Role(kind, use, reason) for n, kind in zip(both, KINDS, strict=True)}
                does = "" if use == "cluster" else ", which is mapped but forms no groups"
                text = f"{quoted(both[0])} and {quoted(both[1])} are a position on the globe{does}."
                yield Detection(Decision(text, option_text("--quantity", both), both), roles)


def _candidates(columns: Columns) -> dict[str, list[str]]:
    """The columns of numbers that may be read anew, by their use.

    What a detector has taken out, such as where a survey's respondents were, is not among them.
    """
    table = columns.table
    carried = {name for name, kind in table.declared.items() if kind == "carried"}
    declared = {name: kind for name, kind in table.declared.items() if name not in carried}
    asked = reinterpretable(replace(columns, table=replace(table, declared=declared)))
    found: dict[str, list[str]] = {"cluster": [], "describe": []}
    for name, use in asked.items():
        role = columns.roles[name]
        is_shown = role.use == use or (name in carried and not hints.suggests_survey_tool(name))
        is_number = role.kind in ("quantity", "ordered") and table.data[name].dtype.is_numeric()
        if is_shown and is_number and role.use in found:
            found[role.use].append(name)
    return found


def _are_places(frame: pl.DataFrame, pair: Pair) -> bool:
    """Whether the values are possible degrees, and no cloud round zero, where there is only sea."""
    filled = frame.drop_nulls()
    places = np.array(pair.read(filled))
    places = places[:, ~np.isnan(places).any(axis=0)]
    if _NO_PLACE.search(pair.subject) or places.shape[1] < max(_POSSIBLE * len(filled), 2):
        return False
    is_near_zero = abs(np.median(places, axis=1)).max() < _NEAR_ZERO
    return not (is_near_zero and np.ptp(places, axis=1).max() < _NARROW)
