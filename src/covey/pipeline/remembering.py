"""The options that a model remembers of its run, and their recall by `covey revise`."""

import hashlib
import re
from dataclasses import replace
from pathlib import Path
from typing import Any

from covey.io.sources.connection import hide_password
from covey.model.provenance import Provenance, Setting
from covey.pipeline.clustering import Clustering
from covey.pipeline.constraints import limit_columns
from covey.pipeline.options import Options
from covey.table.column_names import select_columns, split_code
from covey.table.roles.uses import Roles

# Not --query, which may quote personal values. A pivot is in the model itself.
_READING = (
    *("sheet", "table", "encoding", "delimiter", "header", "transpose", "keep_rows", "decimal"),
    *("date_order", "missing", "as_text", "as_number", "keep_codes"),
)
_SIZE_LIMITS = ("min_size", "max_size", "equal_size", "balance")


def provenance_of(
    source: Any, options: Options, roles: Roles, clustering: Clustering, is_panel: bool
) -> Provenance:
    """The provenance of a run. The rows of a panel are not independent, so nothing is tested."""
    encoded = {step.column for step in clustering.preprocessor.steps}
    usable = {name: role.kind for name, role in roles.columns.items() if role.use != "ignore"}
    pivot = clustering.labelled.rows.dataset.schema_sample.pivot
    naming = [n for n, role in roles.columns.items() if role.kind in ("identifier", "name", "text")]
    naming += pivot.rows if pivot else []

    def impersonal(condition: str | None) -> str | None:
        patterns = (
            rf"(?i)(?<!\w){re.escape(part)}(?!\w)" for n in naming for part in split_code(n)
        )
        return None if any(re.search(each, condition or "") for each in patterns) else condition

    reading, limits = _given(options, _READING), _given(options, _SIZE_LIMITS)
    balance, _ = limit_columns(options, list(roles.columns))
    return Provenance(
        method=options.method,
        algorithm=clustering.search_result.method,
        seed=int(options.seed),
        where=impersonal(options.where),
        lines=impersonal(options.lines),
        as_of=str(options.as_of) if options.as_of else None,
        described={name: kind for name, kind in usable.items() if name not in encoded},
        name_column=roles.name_column,
        value=list(select_columns(options.value, list(roles.columns), "--value")),
        untested=list(usable) if is_panel else [],
        reading=reading,
        source=_name_digest(source) if reading else "",
        limits=limits | ({"balance": balance} if balance else {}),
    )


def recalled(options: Options, earlier: Provenance, source: Any) -> Options:
    """The options, completed by the earlier run's. Those for reading suit only its own file."""
    known: dict[str, Any] = {"where": earlier.where, "lines": earlier.lines, "as_of": earlier.as_of}
    known |= {name: earlier.limits.get(name) for name in _SIZE_LIMITS}
    if earlier.source == _name_digest(source):
        known |= {name: earlier.reading.get(name) for name in _READING}
    unset = {name: value for name, value in known.items() if value and not getattr(options, name)}
    return replace(options, seed=earlier.seed, **unset)


def _given(options: Options, names: tuple[str, ...]) -> dict[str, Setting]:
    """Those of the named options that were given, as a model saves them."""

    def saved(value: Any) -> Setting:
        if isinstance(value, list | tuple):
            return list(map(str, value))
        return value if value is True else str(value)

    return {name: saved(value) for name in names if (value := getattr(options, name))}


def _name_digest(source: Any) -> str:
    """Stands for the source's name, without its folder. All tables in memory have the same."""
    given = source if isinstance(source, list | tuple) else [source]
    names = [Path(hide_password(str(each))).name for each in given if isinstance(each, str | Path)]
    return hashlib.sha256(ascii(names).encode()).hexdigest()[:8]
