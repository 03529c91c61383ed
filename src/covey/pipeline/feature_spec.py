"""Turn --by, --adjust-for, --free-text and --embedding into roles and a `FeatureSpec`."""

import re
from dataclasses import replace
from typing import cast

import numpy as np
import polars as pl

from covey.dataset.base import RowSubset
from covey.errors import CoveyError
from covey.pipeline.options import Options
from covey.preprocessing.composition import By
from covey.preprocessing.encoder import choose_encoder
from covey.preprocessing.fitting import FeatureSpec
from covey.table.column_names import named_outright, select_columns
from covey.table.detectors.mix_parts import find_non_parts
from covey.table.detectors.ratings import find_other_scales
from covey.table.hints import words_of
from covey.table.long_format import SHAPE_ROWS, require_one_unit
from covey.table.messages import all_quoted, option_text, quoted
from covey.table.roles.kinds import Role, sample_rows
from covey.table.roles.uses import Roles
from covey.table.table import Decision, Table

_FEWEST_PARTS = {"mix": 2, "trend": 3, "pattern": 3}
_ROWS_CHECKED = 2000
_PERIOD = re.compile(r"\d|\b(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)")
_NO_PART = re.compile(r"\b(?:age|total|bmi|height|income|population|latitude|longitude|size)\b")


def choose_features(
    rows: RowSubset, roles: Roles, table: Table, options: Options
) -> tuple[RowSubset, Roles, FeatureSpec]:
    """The rows and roles under these options, and the spec to fit. `table` samples the rows."""
    adjusters, texts, embedding = (
        select_columns(getattr(options, name), table.data.columns, "--" + name.replace("_", "-"))
        for name in ("adjust_for", "free_text", "embedding")
    )
    vectors = [name for name in embedding if not table.data[name].dtype.is_numeric()]
    embedding = [name for name in embedding if name not in vectors]
    columns = dict(roles.columns)
    columns |= dict.fromkeys(vectors, Role("text", "cluster", "named by --embedding"))
    columns |= dict.fromkeys(texts, Role("text", "cluster", "named by --free-text"))
    columns |= dict.fromkeys(embedding, Role("quantity", "cluster", "named by --embedding"))
    kinds = {name: _adjuster_kind(table.data[name], columns[name]) for name in adjusters}
    columns |= {
        name: Role(kind, "describe", "named by --adjust-for") for name, kind in kinds.items()
    }
    roles = replace(roles, columns=columns)
    first = np.arange(min(rows.height, SHAPE_ROWS))
    require_one_unit(table, roles, lambda: rows.take(first), rows.dataset.request)
    shapes: list[tuple[By, list[str]]] = [("embedding", embedding)] if embedding else []
    if options.by != "amount":
        if options.rolls_up:
            raise CoveyError(f"Recency, frequency and value have no {options.by}. Leave --by out.")
        by = cast(By, options.by)
        if table.pivot is None and not options.use:
            roles = _without_facts(table, roles, options, embedding)
        series = _series(table, roles, by, options, embedding)
        shapes += [(by, names) for names in series]
        parts = [name for names in series for name in names]
        roles = _only(roles, {*parts, *texts, *embedding, *vectors}, options)
        rows = _with_a_shape(rows, by, parts)
    has_text = any(kind == "text" and n not in vectors for n, kind in roles.clustered_kinds.items())
    encoder, caveats = choose_encoder(options.text_model) if has_text else (None, [])
    roles = replace(roles, caveats=[*caveats, *roles.caveats])
    return rows, roles, FeatureSpec(shapes, kinds, vectors, encoder)


def _adjuster_kind(column: pl.Series, role: Role) -> str:
    if role.kind in ("empty", "constant", "text"):
        raise CoveyError(f"--adjust-for: {quoted(column.name)} {role.reason}. Leave it out.")
    if role.kind in ("quantity", "ordered", "yes/no", "category", "date"):
        return role.kind
    return "quantity" if column.dtype.is_numeric() else "category"


def _series(
    table: Table, roles: Roles, by: By, options: Options, taken: list[str]
) -> list[list[str]]:
    """The runs of columns that each make one mix, trend or pattern."""
    numeric = _numeric(table, roles, by, taken)
    if (pivot := table.pivot) is None:
        runs = [numeric]
    elif by != "trend":
        places = range(len(pivot.values))
        runs = [[name for name in numeric if pivot.columns.get(name) == at] for at in places]
    else:
        chosen = set(numeric)
        runs = [[name for name in run if name in chosen] for run in pivot.series]
    if not (runs := [run for run in runs if len(run) >= _FEWEST_PARTS[by]]):
        raise CoveyError(
            f"--by {by} needs {_FEWEST_PARTS[by]} or more columns of numbers in one unit. Choose "
            "them with --use, or pivot a long table with --rows, --items and --values."
        )
    return runs


def _numeric(table: Table, roles: Roles, by: str, taken: list[str]) -> list[str]:
    """The columns that could be parts of a mix, a trend or a pattern."""
    # Neighbouring periods, or two items, can be so alike that one passes for a copy.
    kinds = ("quantity", "ordered", *["copy"] * (by == "trend" or table.pivot is not None))
    return [
        name
        for name, role in roles.columns.items()
        if table.data[name].dtype.is_numeric() or (by == "pattern" and role.kind == "ordered")
        if name not in taken and role.kind in kinds
        if role.use == "cluster" or role.kind == "copy"
    ]


def _without_facts(table: Table, roles: Roles, options: Options, taken: list[str]) -> Roles:
    """Roles in which a wide table's totals, and facts about the entity itself, only describe."""
    frame = sample_rows(table.data[_numeric(table, roles, options.by, taken)], _ROWS_CHECKED)
    insisted = select_columns(options.quantity, list(roles.columns), "--quantity")
    facts = {n: why for n, why in _facts(frame, options.by).items() if n not in insisted}
    reason = f"is no part of the {options.by}"
    columns = {name: Role(roles.columns[name].kind, "describe", reason) for name in facts}
    decisions = [
        Decision(
            f"Left out of the {options.by}: {all_quoted(names, 3)}. "
            f"{'Each' if names[1:] else 'It'} {reason}.",
            option_text("--quantity", names),
            tuple(names),
        )
        for reason in dict.fromkeys(facts.values())
        for names in [[name for name in facts if facts[name] == reason]]
    ]
    return replace(roles, columns=roles.columns | columns, decisions=[*roles.decisions, *decisions])


def _facts(frame: pl.DataFrame, by: str) -> dict[str, str]:
    """The columns that are no part of the mix, trend or pattern, each with the reason."""
    if by == "pattern":
        return dict.fromkeys(find_other_scales(frame), "is not on the scale of the other ratings")
    undated = [name for name in frame.columns if not _PERIOD.search(words_of(name))]
    if by == "trend" and len(undated) < frame.width / 2:
        return dict.fromkeys(undated, "names no period")
    named = [name for name in frame.columns if _NO_PART.search(words_of(name))]
    return dict.fromkeys(named, "is named like a total or a fact about the row") | find_non_parts(
        frame.drop(named)
    )


def _only(roles: Roles, compared: set[str], options: Options) -> Roles:
    """Roles in which only `compared` and the columns that --use names form the clusters."""
    insisted = named_outright(options.use, list(roles.columns))
    columns, others = dict(roles.columns), []
    for name, role in roles.columns.items():
        if name in compared and role.kind != "text":
            kind = role.kind if options.by == "pattern" and role.kind == "ordered" else "quantity"
            columns[name] = Role(kind, "cluster", f"is part of the {options.by}")
        elif role.use == "cluster" and name not in compared | insisted:
            columns[name] = Role(role.kind, "describe", f"is no part of the {options.by}")
            others.append(name)
    if not others:
        return replace(roles, columns=columns)
    parts = [name for name in columns if name in compared | insisted]
    text = f"Only the {options.by} formed the groups, and not {all_quoted(others, 3)}."
    decision = Decision(text, option_text("--use", [*parts, *others]), tuple(others))
    return replace(roles, columns=columns, decisions=[*roles.decisions, decision])


def _with_a_shape(rows: RowSubset, by: By, parts: list[str]) -> RowSubset:
    """Set aside the rows that have no mix, trend or pattern."""
    if by != "mix":
        few = "periods" if by == "trend" else "ratings"
        return rows.filter(_has_two_values, parts, reason=f"has too few {few}")
    for negative in filter(None, rows.map(_first_negative, columns=parts)):
        raise CoveyError(
            f"--by mix: {quoted(negative)} has negative values, which are no share of "
            "anything. Leave it out with --ignore, or those rows with --where."
        )
    return rows.filter(_has_mix, parts, reason="has a total of zero, and so no mix")


def _first_negative(frame: pl.DataFrame) -> str | None:
    return next((column.name for column in frame if (column < 0).any()), None)


def _has_mix(frame: pl.DataFrame, parts: list[str]) -> pl.Series:
    return frame[parts].sum_horizontal() > 0


def _has_two_values(frame: pl.DataFrame, parts: list[str]) -> pl.Series:
    return frame[parts].select(pl.all().is_not_null()).sum_horizontal() > 1
