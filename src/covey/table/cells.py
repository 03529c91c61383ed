"""What a reader hands on: named columns whose text has not been typed yet."""

import datetime as dt
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

import polars as pl

from covey.arrays import Ints
from covey.table.relation import Relation


@dataclass
class Cells:
    """The data rows of a source, and what the reader learnt on the way."""

    frame: pl.DataFrame
    name: str = "table"
    notes: list[str] = field(default_factory=list)
    caveats: list[str] = field(default_factory=list)
    titles: dict[str, str] = field(default_factory=dict)
    declared: dict[str, str] = field(default_factory=dict)
    row_numbers: Ints | None = None
    paths: tuple[Path, ...] = ()
    continental: bool = False
    """The source has semicolons between cells, as is usual where the decimal mark is a comma."""
    relations: frozenset[Relation] = frozenset()
    missing: dict[str, list[str]] = field(default_factory=dict)
    """For some columns, the cells that the source itself says stand for no answer."""


def series_of(name: str, values: Sequence[Any]) -> pl.Series:
    """A column from Python objects: typed if all are of one kind, else their text."""
    kinds = {type(value) for value in values} - {type(None)}
    if dt.datetime in kinds and kinds <= {dt.date, dt.datetime}:
        return _moments(name, values)
    if kinds == {int} and all(value is None or abs(value) < 2**63 for value in values):
        return pl.Series(name, values, pl.Int64)
    if kinds & {float, Decimal} and kinds <= {int, float, Decimal}:
        with suppress(OverflowError):
            return pl.Series(name, [None if v is None else float(v) for v in values], pl.Float64)
    if len(kinds) == 1 and kinds <= {bool, dt.date, dt.timedelta}:
        return pl.Series(name, values, strict=False)
    texts = [text_of(value) for value in values]
    if float in kinds and any(isinstance(v, str) and re.search(r"\d,\d", v) for v in values):
        # Beside text such as "1,5", a real 1.234 must not look like a thousand and more.
        texts = [
            f"{text}0" if isinstance(value, float) and re.search(r"\.\d{3}$", str(text)) else text
            for value, text in zip(values, texts, strict=True)
        ]
    return pl.Series(name, texts, pl.String)


def _moments(name: str, values: Sequence[Any]) -> pl.Series:
    """A day counts as its midnight. Where only some have a time zone, the rest are in UTC."""
    values = [dt.datetime(v.year, v.month, v.day) if type(v) is dt.date else v for v in values]
    if len({value.tzinfo is None for value in values if value}) > 1:
        values = [v and (v if v.tzinfo else v.replace(tzinfo=dt.UTC)) for v in values]
    return pl.Series(name, values, strict=False)


def text_of(value: Any) -> str | None:
    """A value as a cell of text would hold it."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, dict | list | tuple):
        return json.dumps(value, ensure_ascii=False, default=str)
    if isinstance(value, bytes | memoryview):
        return value.hex()
    return str(value)
