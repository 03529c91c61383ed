"""Recognise a log of purchases or a diary, in which an entity may have an item many times."""

import re

import polars as pl

from covey.table import hints
from covey.table.detectors.amounts import judge_additivity
from covey.table.detectors.layout import FEWEST_BUYERS, Advice, Layout, condition, names_entity
from covey.table.detectors.long_table import pivot_advice
from covey.table.messages import quoted

_MOST_VALUES = 4
_FEWEST_ITEMS = 4
_MOST_ITEMS = 1_000
_COMMONEST = 30
_RATE = re.compile(r"pri[cx]|preis|prijs|pre[cçz]|\b(?:rate|discount)\b")


def find_purchase_log(layout: Layout) -> Advice | None:
    """Advise a pivot to one row for each buyer."""
    for buyer in _buyers(layout)[:2]:
        values = [n for n in layout.values_within(buyer, _MOST_VALUES) if n in layout.numbers]
        if values and (item := _item(layout, buyer)):
            value = min(values, key=lambda name: bool(_RATE.search(hints.words_of(name))))
            is_amount = judge_additivity(layout.frame, [buyer], [item], value).is_amount
            if not (is_amount or hints.suggests_item(item)):
                continue
            advice = pivot_advice(layout, buyer, [item], value)
            tests = _line_tests(layout, item, value)
            lines = ["--lines", " and ".join(tests)] if tests else []
            scope = f" on the commonest {quoted(item)}" if " in (" in "".join(tests) else ""
            return Advice(advice.text + scope, [*advice.options, *lines])
    return None


def _buyers(layout: Layout) -> list[str]:
    """The identifiers that have several lines each."""
    has_invoices = any(map(layout.is_invoice, layout.entities))
    return [
        name
        for at, name in enumerate(layout.entities)
        if FEWEST_BUYERS <= layout.distinct(name) <= len(layout.frame) / 3
        if (has_invoices and not at)
        or names_entity(name)
        or layout.roles[name].kind == "identifier"
        or layout.is_in_runs(name)
    ]


def _item(layout: Layout, buyer: str) -> str | None:
    """The key that says what was bought, if anything shows that the rows are events."""
    keys = [
        name
        for name in layout.dimensions(buyer)
        if layout.distinct(name) >= _FEWEST_ITEMS and layout.varies(buyer, name)
        if layout.frame[name].null_count() < 0.2 * len(layout.frame)
    ]
    named = [name for name in keys if hints.suggests_item(name)]
    is_dated = any(column.dtype.is_temporal() for column in layout.table.data)
    are_named = any(r.kind == "name" and n not in layout.keys for n, r in layout.roles.items())
    is_diary = layout.is_in_runs(buyer) and not are_named
    keys = named or (keys if is_dated or is_diary else [])
    coarse = [name for name in keys if layout.table.data[name].n_unique() <= _MOST_ITEMS]
    return next(iter(coarse or sorted(keys, key=lambda n: not hints.suggests_code(n))), None)


def _line_tests(layout: Layout, item: str, value: str) -> list[str]:
    """Leave out returns, void lines and, of too many items for columns, all but the commonest."""
    data = layout.table.data
    tests = [condition(value, ">", 0)] if (data[value] <= 0).any() else []
    if data[item].n_unique() > _MOST_ITEMS and not layout.roles[item].is_private:
        counts = data[item].drop_nulls().cast(pl.String).rename("item").value_counts()
        plain = counts.filter(~pl.col("item").str.contains(r"[,()\"'`]"))
        common = plain.sort("count", "item", descending=True)["item"].head(_COMMONEST)
        tests.append(f"{item} in ({', '.join(common)})")
    return tests
