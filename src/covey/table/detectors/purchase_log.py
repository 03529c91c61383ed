"""Recognise a log of purchases or a diary, in which an entity may have an item many times."""

import re

import polars as pl

from covey.table import hints
from covey.table.detectors.amounts import judge_additivity
from covey.table.detectors.layout import FEWEST_BUYERS, Layout, Shape, condition, names_entity
from covey.table.detectors.long_table import pivot_advice
from covey.table.messages import quoted

_MOST_VALUES = 4
_FEWEST_ITEMS = 4
_MOST_ITEMS = 1_000
_COMMONEST = 30
_LABELS = ("identifier", "name", "category")
_RECURRING = 0.8
_PANEL = 0.5  # Where this share of all pairs of customer and date occurs, the dates are periods.
_NO_SALE = re.compile(r"\b(?:tax|vat|discount|shipping|freight|refund|unit|id)\b")
_RATE = re.compile(r"pri[cx]|preis|prijs|pre[cçz]|\b(?:rate|discount)\b")
_PRICE = re.compile(r"pri[cx]|preis|prijs|pre[cçz]|\bunit cost\b")
_UNITS = re.compile(r"quantit|\b(?:qty|units|menge|anzahl|aantal|cantidad|quantidade)\b")
_MONEY = re.compile(
    r"\b(?:amount|total|spend|spent|spending|sales|revenue|paid|payment|value|subtotal|gmv|usd|eur"
    r"|gbp|umsatz|betrag|montant|importe|valor|bedrag)\b"
)
_CUSTOMER = re.compile(
    r"\b(?:cust(?:omer)?(?:id)?|client\w*|buyer|shopper|user(?:id)?|member|donor|guest|kunden?\w*"
    r"|klant\w*)\b"
)
_ORDER = re.compile(
    r"\b(?:invoice|order|receipt|transaction|basket|bill|booking|rechnung|facture|factura)"
    r" ?(?:id|no|nr|num|number|nummer)?$"
)


def find_sales_log(layout: Layout) -> Shape | None:
    """Advise a roll-up, where customers have lines of money on dates of their own."""
    frame = layout.frame
    dates = [column.name for column in frame if column.dtype in (pl.Date, pl.Datetime)]
    dates += [name for name in layout.numbers if layout.roles[name].kind == "date"]
    if not dates:
        return None
    buyers = [name for name in frame.columns if _CUSTOMER.search(hints.words_of(name))]
    buyers = [name for name in buyers if layout.roles[name].kind in _LABELS or name in layout.keys]
    buyers = [name for name in buyers if layout.distinct(name) <= _RECURRING * len(frame)]
    buyers += [name for name in layout.entities[:1] if any(map(layout.is_invoice, layout.entities))]
    buyer = max(buyers, key=layout.distinct, default=None)
    if buyer is None or layout.distinct(buyer) < FEWEST_BUYERS:
        return None
    time = next((name for name in dates if layout.varies(name, buyer)), None)
    if time is None or not (value := _line_value(layout, buyer)):
        return None
    if layout.distinct(buyer, time) > _PANEL * layout.distinct(buyer) * layout.distinct(time):
        return None
    options = ["--rows", buyer, "--time", time, "--values", value]
    named = (name for name in frame.columns if _ORDER.search(hints.words_of(name)))
    for order in [*named, *filter(layout.is_invoice, layout.entities)]:
        if order not in (buyer, time) and layout.distinct(order) > layout.distinct(buyer):
            options += ["--event", order]
            break
    return Shape(
        f"like a purchase log: each {quoted(buyer)} has several lines, so a line is not one "
        f"{quoted(buyer)}. To group each by recency, frequency and value",
        options,
    )


def _line_value(layout: Layout, buyer: str) -> str | None:
    """A line's money: a column named so, or else the quantity times the price, or the price."""
    names = [name for name in layout.numbers if name != buyer and layout.varies(name, buyer)]

    def named(pattern: re.Pattern[str]) -> list[str]:
        return [name for name in names if pattern.search(hints.words_of(name))]

    units, prices = named(_UNITS), named(_PRICE)
    money = [n for n in named(_MONEY) if n not in units and not _NO_SALE.search(hints.words_of(n))]
    if money or not prices:
        return next(iter(money), None)
    return "*".join([*units[:1], prices[0]])


def find_purchase_log(layout: Layout) -> Shape | None:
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
            return Shape(advice.text + scope, [*advice.options, *lines])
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
