"""Turn a long table, with a line for each entity and item, into one row for each entity."""

import re
from dataclasses import dataclass, replace
from typing import Literal, cast

import numpy as np
import polars as pl

from covey.arrays import Floats, Ints
from covey.errors import CoveyError
from covey.table import hints
from covey.table.formats import CellFormat
from covey.table.names import matched_headers, select_columns, unique_names
from covey.table.options import Combine, ReadOptions
from covey.table.pivoting import Pivot, Valued
from covey.table.roles.where import matching_rows
from covey.table.table import Table
from covey.table.wording import all_quoted, counted, quoted

_MOST_COLUMNS = 5_000  # Relating the columns takes memory that grows as their square.
_MOST_CELLS = 400_000_000
_FEWEST_KNOWN = 3
_FEW = 0.05
_PROBE = 20_000
_AMOUNT = re.compile(
    r"\b(?:amounts?|quantity|qty|spend\w*|spent|sales|revenue|expenditures?|counts?|units|total"
    r"|grams?|g|kg|kcal|servings|consum\w+|intake|purchases|orders|visits|minutes|hours|volume)\b"
)
_RATE = re.compile(r"\b(?:price|rate|per|percent|pct|mean|average|avg|index|score|rating)\b")
_COMBINED = {"sum": "added up", "mean": "averaged"}


@dataclass(frozen=True)
class _Keys:
    """The distinct values of some columns, in order, and which of them each line has."""

    distinct: pl.DataFrame
    codes: Ints


def pivot_table(table: Table, options: ReadOptions, saved: Pivot | None = None) -> Table:
    """The table pivoted as a model's was, or as the options ask. Else the table as it is."""
    if saved is not None and not _is_long(saved, table.data.columns):
        saved = None
    if saved is None and not options.pivots:
        return table
    table = _chosen_lines(table, options.lines)
    table, pivot = (table, _plan(table, options)) if saved is None else _matched(table, saved)
    return _spread(_with_keys(table, pivot), pivot)


def with_saved_keys(options: ReadOptions, saved: Pivot | None, headers: list[str]) -> ReadOptions:
    """The options for typing the cells, which name the entities of a model's pivot too."""
    if saved is None or not _is_long(saved, headers):
        return options
    found = matched_headers(saved.sources, headers)
    return replace(options, rows=[found[name] for name in saved.rows if name in found])


def _is_long(saved: Pivot, headers: list[str]) -> bool:
    return set(saved.items) <= matched_headers(saved.sources, headers).keys()


def _matched(table: Table, saved: Pivot) -> tuple[Table, Pivot]:
    """Items and values take the model's names. Entities keep the table's, for the labels."""
    found = matched_headers(saved.sources, table.data.columns)
    if absent := [name for name in saved.sources if name not in found]:
        raise CoveyError(
            f"{table.name} lacks {all_quoted(absent)}, which the model needs to pivot it. "
            "Add or rename the column."
        )
    names = {header: name for name, header in found.items() if name not in saved.rows}
    table = replace(table, data=table.data.rename(names), original=table.original.rename(names))
    return table, replace(saved, rows=[found[name] for name in saved.rows])


def _chosen_lines(table: Table, condition: str | None) -> Table:
    if not condition:
        return table
    chosen = matching_rows(table.data, condition)
    if not chosen.any():
        raise CoveyError(f"--lines: no line meets {quoted(condition, 200)}. Loosen the condition.")
    note = f"{chosen.sum():,} of {counted(len(chosen), 'line')} meet {quoted(condition, 200)}."
    return replace(_filtered(table, chosen), notes=[*table.notes, note])


def _filtered(table: Table, chosen: pl.Series) -> Table:
    numbers = np.arange(1, len(chosen) + 1) if table.row_numbers is None else table.row_numbers
    data, original = table.data.filter(chosen), table.original.filter(chosen)
    return replace(table, data=data, original=original, row_numbers=numbers[chosen.to_numpy()])


def _plan(table: Table, options: ReadOptions) -> Pivot:
    rows, items, values = (
        select_columns(getattr(options, name), table.data.columns, f"--{name}")
        for name in ("rows", "items", "values")
    )
    if not rows or not items:
        raise CoveyError(
            "A long table needs both --rows, which names each entity, and --items, which names "
            f"what was measured. Choose from {all_quoted(table.data.columns, 12)}."
        )
    named = [*rows, *items, *values]
    if twice := [name for name in named if named.count(name) > 1]:
        raise CoveyError(
            f"Two of --rows, --items and --values name {quoted(twice[0])}. Take it out of one."
        )
    valued = [_valued(table.data[name], options) for name in values] or [Valued(None, "sum", True)]
    # The format of a column of names would list them, so it is worked out afresh each time.
    return Pivot(rows, items, valued, {name: table.formats[name] for name in [*items, *values]})


def _valued(column: pl.Series, options: ReadOptions) -> Valued:
    """Amounts add up, and are left out when there are none, unless zeros are written out."""
    if not (column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Enum)):
        raise CoveyError(
            f"--values: {quoted(column.name)} holds no numbers. Read it with --as-number, or add "
            "it to --items to count its answers."
        )
    name = hints.words_of(column.name)
    is_amount = bool(_AMOUNT.search(name)) and not _RATE.search(name)
    combine = cast(Combine, options.combine or ("sum" if is_amount else "mean"))
    if options.absent is not None:
        return Valued(column.name, combine, options.absent == "zero")
    # A stray zero among many entries does not show that zeros are written out.
    writes_zeros = (column.to_physical().cast(pl.Float64) == 0).sum() > 0.01 * len(column)
    return Valued(column.name, combine, combine == "sum" and not writes_zeros)


def _with_keys(table: Table, pivot: Pivot) -> Table:
    """Without the lines that name no entity or no item."""
    if not any(table.data[name].has_nulls() for name in [*pivot.rows, *pivot.items]):
        return table
    named = table.data.select(
        pl.all_horizontal(pl.col(pivot.rows).is_not_null())
        & pl.any_horizontal(pl.col(pivot.items).is_not_null())
    ).to_series()
    if not named.any():
        raise CoveyError(f"No line of {table.name} has both a row and an item. Check the columns.")
    if named.all():
        return table
    lost = f"Left out for lack of a row or an item: {counted(int((~named).sum()), 'line')}."
    return replace(_filtered(table, named), caveats=[*table.caveats, lost])


def _keys(frame: pl.DataFrame, order: Literal["sorted", "as they come"]) -> _Keys:
    frame = frame.rename({name: str(at) for at, name in enumerate(frame.columns)})
    distinct = frame.unique(maintain_order=order != "sorted")
    if order == "sorted":
        distinct = distinct.sort(frame.columns, nulls_last=True)
    numbered = distinct.with_row_index("code")
    found = frame.join(numbered, frame.columns, "left", nulls_equal=True, maintain_order="left")
    return _Keys(distinct, found["code"].to_numpy())


def _check_size(columns: int, rows: int) -> None:
    if columns > _MOST_COLUMNS or columns * rows > _MOST_CELLS:
        raise CoveyError(
            f"{rows:,} rows by {columns:,} columns is too large a table: the limits are "
            f"{_MOST_COLUMNS:,} columns and {_MOST_CELLS:,} cells. Give --items a coarser column, "
            "or choose fewer lines with --lines."
        )


def _spread(table: Table, pivot: Pivot) -> Table:
    rows = _keys(table.data[pivot.rows], "as they come")
    items = _keys(table.data[pivot.items], "sorted")
    shape = len(items.distinct), len(rows.distinct)
    _check_size(shape[0] * len(pivot.values), shape[1])
    cells = items.codes.astype(np.intp) * shape[1] + rows.codes
    lines = np.bincount(cells, minlength=shape[0] * shape[1])
    blocks = [_combined(table.data, each, cells, lines).reshape(shape) for each in pivot.values]
    keys = [(each, item) for each in pivot.values for item in items.distinct.iter_rows()]
    names = unique_names([*pivot.rows, *(_label(pivot, *key) for key in keys)])[len(pivot.rows) :]
    columns = zip(names, (row for block in blocks for row in block), strict=True)
    wide = pl.DataFrame([pl.Series(name, values, nan_to_null=True) for name, values in columns])
    caveats = list(table.caveats)
    if pivot.columns:
        if fresh := [name for name in names if name not in pivot.columns]:
            caveats.append(f"The model does not know the items {all_quoted(fresh)}.")
        wide = _with_saved_items(wide, pivot)
    else:
        pivot = _with_columns(pivot, names, keys, table.data)

    first = np.empty(shape[1], np.intp)
    first[rows.codes[::-1]] = np.arange(len(cells))[::-1]
    carried = [n for n in _constant(table.data, pivot, first, rows.codes) if n not in wide.columns]
    own = [*pivot.rows, *carried]
    return replace(
        table,
        data=table.data[own][first].hstack(wide),
        original=table.original[own][first].hstack(wide),
        formats={name: table.formats[name] for name in own}
        | dict.fromkeys(wide.columns, CellFormat("number")),
        notes=[*table.notes, *_notes(table, pivot, lines, shape, carried)],
        caveats=caveats,
        declared=dict.fromkeys(pivot.rows, "row")
        | dict.fromkeys(carried, "carried")
        | _item_kinds(wide, caveats),
        row_numbers=first + 1 if table.row_numbers is None else table.row_numbers[first],
        pivot=pivot,
    )


def _combined(frame: pl.DataFrame, valued: Valued, cells: Ints, lines: Ints) -> Floats:
    """A value for each cell. One whose lines are all blank is unknown, whatever absence means."""
    if valued.column is None:
        return lines.astype(np.float64)
    column = frame[valued.column].to_physical().cast(pl.Float64)
    counts = lines
    if column.has_nulls():
        cells, column = cells[column.is_not_null().to_numpy()], column.drop_nulls()
        counts = np.bincount(cells, minlength=len(lines))
    result = np.bincount(cells, column.to_numpy(), len(lines)).astype(np.float64, copy=False)
    if valued.combine == "mean":
        result /= np.maximum(counts, 1)
    elif valued.combine != "sum":
        grouped = pl.DataFrame({"cell": cells, "value": column}).group_by("cell")
        found = grouped.agg(getattr(pl.col("value"), valued.combine)())
        result[found["cell"].to_numpy()] = found["value"].to_numpy()
    result[(counts == 0) & (lines > 0) if valued.absent_is_zero else counts == 0] = np.nan
    return result


def _label(pivot: Pivot, valued: Valued, item: tuple[object, ...]) -> str:
    parts = [valued.column, *item] if len(pivot.values) > 1 else item
    return " · ".join(
        f"{part:.15g}" if isinstance(part, float) else str(part)
        for part in parts
        if part is not None
    )


def _with_columns(
    pivot: Pivot,
    names: list[str],
    keys: list[tuple[Valued, tuple[object, ...]]],
    frame: pl.DataFrame,
) -> Pivot:
    """Record the new columns, and the series that they form along the item that tells time."""
    is_time = [hints.tells_time(frame[name]) for name in pivot.items]
    along = is_time.index(True) if any(is_time) else len(is_time) - 1
    series: dict[object, list[str]] = {}
    for name, (valued, item) in zip(names, keys, strict=True):
        series.setdefault((valued, item[:along], item[along + 1 :]), []).append(name)
    columns = {name: pivot.values.index(key[0]) for name, key in zip(names, keys, strict=True)}
    return replace(pivot, columns=columns, series=list(series.values()))


def _with_saved_items(wide: pl.DataFrame, pivot: Pivot) -> pl.DataFrame:
    present = set(wide.columns)
    return wide.with_columns(
        pl.lit(0.0 if pivot.values[at].absent_is_zero else None, pl.Float64).alias(name)
        for name, at in pivot.columns.items()
        if name not in present
    )


def _item_kinds(wide: pl.DataFrame, caveats: list[str]) -> dict[str, str]:
    """Items that most rows lack would group rows by what they reported, so they only describe.

    That is not done if it would leave many rows with nothing. A caveat is added instead.
    """
    known = {column.name for column in wide if column.count() >= len(wide) / 2}
    enough = len(known) >= max(_FEWEST_KNOWN, wide.width / 5)
    if enough and len(known) < wide.width:
        apart = wide.select(pl.all_horizontal(wide[name].is_null() for name in known).sum()).item()
        if apart > _FEW * len(wide):
            enough = False
            caveats.append(
                f"{counted(apart, 'row')} report none of the items that most others do, so the "
                "two sets cannot be compared directly. To group like with like, choose one set's "
                "lines with --lines."
            )
    return {name: "item" if name in known or not enough else "rare item" for name in wide.columns}


def _constant(frame: pl.DataFrame, pivot: Pivot, first: Ints, codes: Ints) -> list[str]:
    """The other columns that are the same on all the lines of each entity."""

    def holds(column: pl.Series, lines: int) -> bool:
        return bool(column.head(lines).eq_missing(column.gather(first[codes[:lines]])).all())

    others = (column for column in frame if column.name not in pivot.sources)
    return [each.name for each in others if holds(each, _PROBE) and holds(each, len(frame))]


def _notes(
    table: Table, pivot: Pivot, lines: Ints, shape: tuple[int, int], carried: list[str]
) -> list[str]:
    notes = [
        f"{counted(len(table.data), 'line')} became {counted(shape[1], 'row')}, one for each "
        f"{all_quoted(pivot.rows)}, by {counted(shape[0], 'item')} of {all_quoted(pivot.items)}."
    ]
    repeated, absent = np.count_nonzero(lines > 1), np.count_nonzero(lines == 0)
    for each in pivot.values:
        if each.column is None:
            notes.append("Each cell counts the lines of its row and item. See --values.")
            continue
        if repeated:
            how = _COMBINED.get(each.combine, f"reduced to their {each.combine}")
            notes.append(
                f"Repeats of {quoted(each.column)}, in {counted(int(repeated), 'cell')}, "
                f"were {how}. See --combine."
            )
        if absent:
            notes.append(
                f"{absent:,} of {len(lines):,} pairs of row and item have no line, and their "
                f"{quoted(each.column)} is {'zero' if each.absent_is_zero else 'unknown'}. "
                "See --absent."
            )
    if lost := [n for n in table.data.columns if n not in pivot.sources and n not in carried]:
        notes.append(f"Left out, because they vary within a row: {all_quoted(lost)}.")
    return notes
