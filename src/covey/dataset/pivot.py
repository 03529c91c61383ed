"""Turn a long table, with a line for each entity and item, into one row for each entity."""

from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import cast

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats, Ints
from covey.dataset.base import Dataset, RowSubset
from covey.dataset.in_memory import InMemoryDataset, for_caller
from covey.dataset.meaning import without_codes
from covey.dataset.row_filter import filter_where, has_values, sample_subset, with_weight
from covey.dataset.survey_lines import line_weight, thin_rows
from covey.errors import CoveyError
from covey.table import hints
from covey.table.cell_format import CellFormat
from covey.table.column_names import (
    matched_headers,
    present_columns,
    select_columns,
    unique_names,
)
from covey.table.detectors.amounts import Additivity, judge_additivity
from covey.table.messages import all_quoted, counted, option_text, quoted
from covey.table.read_options import Combine, ReadOptions
from covey.table.roles.kinds import as_floats
from covey.table.table import Decision, Pivot, Table, Valued

_MOST_COLUMNS = 20_000
_MOST_CELLS = 400_000_000
_FEWEST_KNOWN = 3
_FEW = 0.05
_PROBE = 20_000
_JUDGED = 50_000
_COMBINED = {"sum": "added up", "mean": "averaged"}


def pivoted(dataset: Dataset, options: ReadOptions, saved: Pivot | None = None) -> Dataset:
    """The dataset pivoted as a model's was, or as the options ask. Else the dataset as it is.

    The lines are read chunk by chunk. The result, with a row for each entity, is held in memory.
    """
    table = dataset.schema_sample
    if saved is not None and not saved.applies_to(table.data.columns):
        saved = None
    if saved is None and not options.pivots:
        return dataset
    lines, notes = filter_where(dataset.all_rows(), options.lines, "--lines", "line")
    if saved is None and not getattr(options, "keep_codes", False):
        values = select_columns(options.values, table.data.columns, "--values")
        lines, codes = without_codes(lines, sample_subset(lines).table, values)
        table = replace(lines.dataset.schema_sample, decisions=[*table.decisions, *codes])
    pivot, reasons = _plan(lines, options) if saved is None else (saved, {})
    headers = matched_headers(pivot.sources, table.data.columns)
    if absent := [name for name in pivot.sources if name not in headers]:
        raise CoveyError(
            f"{table.name} lacks {all_quoted(absent)}, which the model needs to pivot it. "
            "Add or rename the column."
        )
    rows, items = ([headers[name] for name in names] for names in (pivot.rows, pivot.items))
    keyed, caveats = lines.filter(_has_keys, rows, items), list(table.caveats)
    if not keyed.height:
        raise CoveyError(f"No line of {table.name} has both a row and an item. Check the columns.")
    if lost := lines.height - keyed.height:
        caveats.append(f"Left out for lack of a row or an item: {counted(lost, 'line')}.")
    if pivot.weight:
        every, keyed = keyed, with_weight(keyed, headers[pivot.weight])
        if lost := every.height - keyed.height:
            caveats.append(f"Left out, with a weight of 0 or none: {counted(lost, 'line')}.")
    table = replace(table, notes=[*table.notes, *notes], caveats=caveats)
    table, index = _spread(keyed, table, pivot, headers, reasons), dataset.pandas_index
    dataset.executor.close()
    if index is not None:
        index = for_caller(table.data[rows], dataset).set_index(rows).index
    return InMemoryDataset.of(table, dataset.engine, index)


def _plan(lines: RowSubset, options: ReadOptions) -> tuple[Pivot, dict[str, str]]:
    """The pivot, and the reason for each column of values that the options leave open."""
    table = lines.dataset.schema_sample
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
    weight = line_weight(lines, rows, _weight_column(table, options, named))
    if weight in named:
        raise CoveyError(f"--weight: {quoted(weight)} makes the items. Choose another column.")
    first = lines.take(np.arange(min(lines.height, _JUDGED)))
    judged = {name: _additivity(first, rows, items, name, options) for name in values}
    valued = [_valued(lines, name, judged[name].is_amount, options) for name in values]
    # The format of a column of names would list them, so it is worked out afresh each time.
    formats = {name: table.formats[name] for name in [*items, *values, weight] if name}
    reasons = {name: each.reason for name, each in judged.items() if not options.combine}
    valued = valued or [Valued(None, "sum", True)]
    return Pivot(rows, items, valued, formats, weight=weight), reasons


def _weight_column(table: Table, options: ReadOptions, taken: list[str]) -> str | None:
    """The column of --weight or else, as for rows, the one by which an SPSS file is weighted."""
    if (given := getattr(options, "weight", None)) is not None:
        return str(given)
    unwanted = [*taken, *present_columns(getattr(options, "ignore", None), table.data.columns)]
    declared = (name for name, kind in table.declared.items() if kind == "weight")
    return next((name for name in declared if name not in unwanted), None)


def _is_mix(options: ReadOptions) -> bool:
    return getattr(options, "by", None) == "mix"


def _additivity(
    lines: pl.DataFrame, rows: list[str], items: list[str], name: str, options: ReadOptions
) -> Additivity:
    values = lines[name]
    if not (values.dtype.is_numeric() or values.dtype in (pl.Boolean, pl.Enum)):
        raise CoveyError(
            f"--values: {quoted(values.name)} holds no numbers. Read it with --as-number, or add "
            "it to --items to count its answers."
        )
    if _is_mix(options):
        return Additivity(True, "a mix is made of totals")
    return judge_additivity(lines, rows, items, name)


def _valued(lines: RowSubset, column: str, is_amount: bool, options: ReadOptions) -> Valued:
    """How a column's lines combine. Amounts are summed, with zero for a pair without a line."""
    combine = cast(Combine, options.combine or ("sum" if is_amount else "mean"))
    if options.absent is not None or _is_mix(options):
        return Valued(column, combine, options.absent != "unknown")
    # A stray zero among many entries does not show that zeros are written out.
    writes_zeros = sum(lines.map(_count_zeros, columns=[column])) > 0.01 * lines.height
    return Valued(column, combine, combine == "sum" and not writes_zeros)


def _count_zeros(frame: pl.DataFrame) -> int:
    return int(np.count_nonzero(as_floats(frame.to_series().to_physical()) == 0))


def _has_keys(frame: pl.DataFrame, rows: list[str], items: list[str]) -> Bools:
    return np.all([has_values(frame, names) for names in (items, *map(list, zip(rows)))], axis=0)


def _numbered(keys: pl.DataFrame) -> pl.DataFrame:
    """The keys with numbers for column names, which cannot clash with those added here."""
    return keys.rename({name: str(at) for at, name in enumerate(keys.columns)})


def _first_lines(keys: pl.DataFrame, start: int) -> pl.DataFrame:
    """The distinct keys in order of appearance, each with the index of its first line."""
    keys = _numbered(keys)
    return keys.with_row_index("line", start).unique(
        keys.columns, keep="first", maintain_order=True
    )


def _distinct(lines: RowSubset, columns: list[str]) -> pl.DataFrame:
    """As `_first_lines`, over all chunks."""
    parts = lines.map(_first_lines, lines.starts, columns=columns)
    return reduce(
        lambda seen, more: pl.concat([seen, more]).unique(
            seen.columns[1:], keep="first", maintain_order=True
        ),
        parts,
    )


def _codes(keys: pl.DataFrame, distinct: pl.DataFrame) -> Ints:
    """Which row of `distinct` each line's keys are."""
    keys, numbered = _numbered(keys), distinct.with_row_index("code")
    found = keys.join(numbered, keys.columns, "left", nulls_equal=True, maintain_order="left")
    return found["code"].to_numpy().astype(np.intp)


def _locate(
    frame: pl.DataFrame, firsts: pl.DataFrame, items: pl.DataFrame, names: list[list[str]]
) -> tuple[Ints, list[Floats], set[str]]:
    """Each line's cell and values, and the other columns that vary within an entity.

    `firsts` has each entity's first line, and `names` the columns of rows, items and values. Any
    weight comes as the last of the values.
    """
    entities = _codes(frame[names[0]], _numbered(firsts[names[0]]))
    cells = _codes(frame[names[1]], items) * len(firsts) + entities

    def holds(name: str, lines: int) -> bool:
        return bool(frame[name].head(lines).eq_missing(firsts[name].gather(entities[:lines])).all())

    others = set(frame.columns).difference(*names)
    varying = {name for name in others if not (holds(name, _PROBE) and holds(name, len(frame)))}
    return cells, [as_floats(frame[name].to_physical()) for name in names[2]], varying


class _Combiner:
    """Combines one column's values into cells, a chunk at a time.

    Weights count in a sum, a mean and a median.
    """

    def __init__(self, valued: Valued, size: int, is_weighted: bool) -> None:
        self._valued, self._blanks = valued, np.zeros(size, np.intp)
        self._result = np.full(size, 0.0 if valued.combine in ("sum", "mean") else np.nan)
        self._all: list[pl.DataFrame] = []
        self._weights = np.zeros(size) if is_weighted and valued.combine == "mean" else None

    def add(self, cells: Ints, values: Floats, weights: Floats | None) -> None:
        if (blank := np.isnan(values)).any():
            np.add.at(self._blanks, cells[blank], 1)
            cells, values = cells[~blank], values[~blank]
            weights = None if weights is None else weights[~blank]
        if (how := self._valued.combine) == "median":
            self._all.append(pl.DataFrame({"cell": cells, "value": values, "weight": weights}))
        elif how == "last":
            np.put(self._result, cells, values)
        elif how in ("min", "max"):
            (np.fmin if how == "min" else np.fmax).at(self._result, cells, values)
        else:
            np.add.at(self._result, cells, values if weights is None else values * weights)
            if self._weights is not None and weights is not None:
                np.add.at(self._weights, cells, weights)

    def finish(self, lines: Ints) -> Floats:
        """Each cell's value. One whose lines are all blank is unknown, whatever absence means."""
        result, counts = self._result, lines - self._blanks
        if self._valued.combine == "mean":
            result /= np.where(counts, counts if self._weights is None else self._weights, 1)
        elif self._all:
            found = _medians(pl.concat(self._all))
            result[found["cell"].to_numpy()] = found["value"].to_numpy()
        result[counts == 0] = np.nan
        if self._valued.absent_is_zero:
            result[lines == 0] = 0.0
        return result


def _medians(lines: pl.DataFrame) -> pl.DataFrame:
    """Each cell's median value. Where half the weight ends between two values, it is their mean."""
    value, weight = pl.col("value"), pl.col("weight")
    if lines["weight"].dtype == pl.Null:
        return lines.group_by("cell").agg(value.median())
    past_half = weight.cum_sum() / weight.sum() - 0.5
    lower, upper = (value.filter(past_half > slack).first() for slack in (-1e-12, 1e-12))
    return lines.sort("value").group_by("cell").agg((lower + upper) / 2)


def _check_size(columns: int, rows: int) -> None:
    if columns > _MOST_COLUMNS or columns * rows > _MOST_CELLS:
        raise CoveyError(
            f"{rows:,} rows by {columns:,} columns is too large a table: the limits are "
            f"{_MOST_COLUMNS:,} columns and {_MOST_CELLS:,} cells. Give --items a coarser column, "
            "or choose fewer lines with --lines."
        )


def _spread(
    keyed: RowSubset, table: Table, pivot: Pivot, headers: dict[str, str], reasons: dict[str, str]
) -> Table:
    """The wide table. `headers` has the table's own name for each column that `pivot` reads."""
    dataset, sources = keyed.dataset, set(headers.values())
    values = [each.column for each in pivot.values if each.column]
    values += [pivot.weight] if pivot.weight else []
    read = [[headers[name] for name in names] for names in (pivot.rows, pivot.items, values)]
    first = keyed.positions(_distinct(keyed, read[0])["line"].to_numpy().astype(np.intp))
    items = _distinct(keyed, read[1]).drop("line").sort(pl.all(), nulls_last=True)
    shape = len(items), len(first)
    _check_size(shape[0] * len(pivot.values), shape[1])
    firsts, lines, varying = dataset.take(first), np.zeros(shape[0] * shape[1], np.intp), set()
    summed = [each for each in pivot.values if each.column or pivot.weight]
    combiners = [_Combiner(each, len(lines), bool(pivot.weight)) for each in summed]
    for cells, parts, own_varying in keyed.map(_locate, firsts, items, read):
        np.add.at(lines, cells, 1)
        varying |= own_varying
        weights = parts.pop() if pivot.weight else None
        for combiner, part in zip(combiners, parts or [np.ones(len(cells))], strict=False):
            combiner.add(cells, part, weights)
    combined = [each.finish(lines) for each in combiners] or [lines.astype(np.float64)]
    blocks, pivot = [each.reshape(shape) for each in combined], replace(pivot, rows=read[0])
    keys = [(each, item) for each in pivot.values for item in items.iter_rows()]
    names = unique_names([*pivot.rows, *(_label(pivot, *key) for key in keys)])[len(pivot.rows) :]
    columns = zip(names, (row for block in blocks for row in block), strict=True)
    wide = pl.DataFrame([pl.Series(name, values, nan_to_null=True) for name, values in columns])
    depths = lines.reshape(shape).max(axis=0)
    caveats = [*thin_rows(keyed, pivot, firsts[pivot.rows], depths), *table.caveats]
    if pivot.columns:
        if fresh := [name for name in names if name not in pivot.columns]:
            caveats.append(f"The model does not know the items {all_quoted(fresh)}.")
        wide = _with_saved_items(wide, pivot)
    else:
        pivot = _with_columns(pivot, names, keys, table.data)

    # A declared weight that the user turned down stays, since --ignore names it.
    varying = {name for name in varying if table.declared.get(name) != "weight"}
    carried = [n for n in firsts.columns if n not in sources | varying and n not in wide.columns]
    dropped = [n for n in firsts.columns if n not in sources and n not in carried]
    own = [*pivot.rows, *carried]
    return replace(
        table,
        data=firsts[own].hstack(wide),
        original=dataset.take_original(first)[own].hstack(wide),
        formats={name: table.formats[name] for name in own}
        | dict.fromkeys(wide.columns, CellFormat("number")),
        notes=[*table.notes, *_notes(pivot, lines, shape, dropped)],
        caveats=caveats,
        decisions=[*table.decisions, *_decisions(table, pivot, lines, reasons)],
        declared=dict.fromkeys(pivot.rows, "row")
        | {
            name: "weight" if table.declared.get(name) == "weight" else "carried"
            for name in carried
        }
        | _item_kinds(wide, caveats),
        row_numbers=np.array(dataset.row_numbers(first)),
        pivot=pivot,
    )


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
    """The declared kind of each item's column.

    Items that most rows lack would cluster rows by what they reported, so they only describe.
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


def _decisions(
    table: Table, pivot: Pivot, lines: Ints, reasons: dict[str, str]
) -> Iterator[Decision]:
    """How weights, and each column's repeats and absent pairs, were treated."""
    if pivot.weight:
        text = f"{quoted(pivot.weight)} varies within a row, so it weighs the lines."
        is_declared = table.declared.get(pivot.weight) == "weight"
        undo = option_text("--ignore", [pivot.weight]) if is_declared else "omit --weight"
        yield Decision(f"{text} Each row then counts once.", undo)
    for each in pivot.values:
        choices = {}
        if each.column in reasons and (lines > 1).any():
            other = "mean" if each.combine == "sum" else "sum"
            choices[f"repeats were {_COMBINED[each.combine]}"] = f"--combine {other}"
        if each.column in reasons and (lines == 0).any():
            taken, other = ("zero", "unknown") if each.absent_is_zero else ("unknown", "zero")
            choices[f"a pair without a line is {taken}"] = f"--absent {other}"
        if choices:
            text = (
                f"In {quoted(each.column)}, {' and '.join(choices)}: {reasons[str(each.column)]}."
            )
            yield Decision(text, " ".join(choices.values()))


def _notes(pivot: Pivot, lines: Ints, shape: tuple[int, int], dropped: list[str]) -> list[str]:
    notes = [
        f"{counted(int(lines.sum()), 'line')} became {counted(shape[1], 'row')}, one for each "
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
    if dropped:
        notes.append(f"Left out, because they vary within a row: {all_quoted(dropped)}.")
    return notes
