"""A purchase log's columns: which to read, which to type line by line, and those it becomes."""

import re
from collections.abc import Iterable

import polars as pl

from covey.table.column_names import present_columns
from covey.table.hints import words_of
from covey.table.read_options import ReadOptions

PROBE_LINES = 20_000
STEADY = 0.95
"""The share of customers for whom a column must not change, if it is to describe them."""
_MEASURE = re.compile(
    r"(?:(?P<recency>recency)|(?P<tenure>tenure))(?: (?:in )?days)?|(?P<frequency>frequency)"
    r"|(?P<value>monetary(?: value)?|value)"
)


def customer_measures(columns: Iterable[str]) -> dict[str, str]:
    """The column of each measure, if these are recency, frequency and at most value and tenure."""
    matches = {name: _MEASURE.fullmatch(words_of(name)) for name in columns}
    found = {str(match.lastgroup): name for name, match in matches.items() if match}
    return found if len(found) == len(matches) and {"recency", "frequency"} <= found.keys() else {}


def texts_to_leave(frame: pl.DataFrame, options: ReadOptions) -> list[str]:
    """A log's columns of text that are only compared, or are typed once it is rolled up."""
    if not (parsed := _parsed(frame.columns, options)):
        return []
    return [c.name for c in frame if c.dtype == pl.String and c.name not in parsed]


def columns_to_read(scan: pl.LazyFrame, options: ReadOptions) -> pl.LazyFrame:
    """A log without the texts that soon change within a customer. Any other table is whole."""
    names = scan.collect_schema().names()
    parsed, event = _parsed(names, options), present_columns(options.event, names)
    if not parsed or (options.event and not event):  # The error will suggest a column.
        return scan
    retyped = present_columns(options.as_text, names) + present_columns(options.as_number, names)
    keys, first = present_columns(options.rows, names), scan.head(PROBE_LINES).collect()
    first, needed = first.drop_nulls(keys), {*parsed, *keys, *event, *retyped}
    most = first.n_unique(keys) / STEADY
    texts = (c.name for c in first if c.dtype == pl.String and c.name not in needed)
    return scan.drop(pl.selectors.by_name([n for n in texts if first.n_unique([*keys, n]) > most]))


def _parsed(names: list[str], options: ReadOptions) -> set[str]:
    """A log's column of times, and any that --values or --lines might mention."""
    if not options.rolls_up:
        return set()
    keys, time = (present_columns(given, names) for given in (options.rows, options.time))
    said = f"{options.values or ''} {options.lines or ''}".casefold()
    mentioned = (name for name in names if name.strip().casefold() in said)
    return {*time, *mentioned} if keys and time else set()
