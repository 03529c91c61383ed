"""From the page's form to a job's keywords, and to what the page shows of a table before a run."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import polars as pl

from covey import api
from covey.advice import split_caveats
from covey.errors import CoveyError
from covey.explain.wording import clip
from covey.option_fields import build
from covey.pipeline.plan import WISHES, Plan, plan, with_wishes
from covey.table.command import PIVOT_OPTIONS
from covey.web.form_fields import Attached, Filled, keywords, require_known, shapes_plan
from covey.web.uploads import Upload
from covey.web.wording import plain, undoing, worded

_ROWS = 5
_MOST_PREVIEWED = 200


def run_keywords(upload: Upload, options: type, filled: Filled) -> dict[str, Any]:
    """The keywords with which a job does what the form shows. `options` is its dataclass."""
    chosen = keywords(options, filled)
    chosen |= {n: upload.attached(v.label) for n, v in chosen.items() if isinstance(v, Attached)}
    wishes = {name: chosen.pop(name) for name in WISHES if isinstance(chosen.get(name), list)}
    return chosen | with_wishes(upload.open, build(options, chosen), wishes)


def describe_table(upload: Upload, options: type, filled: Filled) -> dict[str, Any]:
    """The table's first rows, each column's role, and Covey's remarks.

    If a setting is refused, the reply has the `fault`, and shows the table under fewer settings.
    Only a table that cannot be read at all raises.
    """
    require_known(filled)
    filled = {name: value for name, value in filled.items() if shapes_plan(name)}
    try:
        return _described(upload, filled, _plan(upload, options, filled)) | {"fault": []}
    except CoveyError as error:
        fault = worded(error.message)
    *others, barest = _fewer_settings(filled)
    for fewer in others:
        with suppress(CoveyError):
            found = _plan(upload, api.InspectOptions, fewer)
            return _described(upload, fewer, found) | {"fault": fault}
    return _described(upload, barest, _plan(upload, api.InspectOptions, barest)) | {"fault": fault}


def _plan(upload: Upload, options: type, filled: Filled) -> Plan:
    return plan(upload.open(), build(options, run_keywords(upload, options, filled)))


def _fewer_settings(filled: Filled) -> Iterator[Filled]:
    """What to try in turn: without the job's own settings, then the roles', then the pivot's."""
    tried = []
    for left_out in ((), PIVOT_OPTIONS):
        reading = _reading(filled, left_out)
        wishes = {name: filled[name] for name in WISHES if name in filled}
        roles = {n: v for n, v in keywords(api.InspectOptions, filled).items() if n not in left_out}
        for fewer in (roles, reading | wishes, reading):
            if fewer not in tried:
                tried.append(fewer)
                yield fewer


def _reading(filled: Filled, left_out: tuple[str, ...]) -> dict[str, Any]:
    return {n: v for n, v in keywords(api.ReadOptions, filled).items() if n not in left_out}


def _described(upload: Upload, filled: Filled, found: Plan) -> dict[str, Any]:
    inspection = found.inspection
    on_shape, caveats = split_caveats(inspection["caveats"])
    is_pivoted = any(filled.get(name) for name in PIVOT_OPTIONS)
    source = (
        api.read(upload.open(), **_reading(filled, PIVOT_OPTIONS)) if is_pivoted else found.frame
    )
    return {
        **{key: inspection[key] for key in ("source", "rows", "rows_clustered", "name_column")},
        "preview": _preview(found.frame),
        "source_columns": source.columns,
        "columns": [each | {"reason": plain(each["reason"])} for each in inspection["columns"]],
        "parts": found.parts,
        "advice": list(map(worded, on_shape)),
        "caveats": list(map(worded, caveats)),
        "decisions": [
            [*worded(each["decision"]), " To undo: ", *undoing(each)]
            for each in inspection["decisions"]
        ],
        "notes": list(map(worded, inspection["notes"])),
    }


def _preview(frame: pl.DataFrame) -> list[dict[str, Any]]:
    """The first columns' first cells as text. A blank is None."""
    return [
        {"name": cells.name, "numeric": cells.dtype.is_numeric(), "cells": list(map(_text, cells))}
        for cells in frame[:_ROWS, :_MOST_PREVIEWED]
    ]


def _text(cell: Any) -> str | None:
    if cell is None:
        return None
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    return clip(f"{cell:.12g}" if isinstance(cell, float) else str(cell))
