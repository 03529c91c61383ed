"""What the detectors of a table's shape are given, and what they return."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import polars as pl

from covey.advice import Advice
from covey.table import hints
from covey.table.command import Request
from covey.table.roles.kinds import Role
from covey.table.table import Table

PERIOD = r"^\D{0,2}(?:19|20)\d\d(?:$|[^\d.]|[01]\d$)"
"""A year, or a period that begins with one: 2020, Y2020, 2020-Q1, 202003."""
FEWEST_BUYERS = 20

_MOST_KEYS = 10
_MOST_CANDIDATES = 40
_FEWEST_ENTITIES = 8
_NEARLY_ALL = 0.98
# Keys that tell the rows apart by chance leave nearly all of their combinations unused.
_FILLED = 0.3
_LABELS = ("category", "identifier", "name", "date")
_PLACE_OR_BUYER = re.compile(
    r"\b(?:geo|area|zone|pays|pa[ií]s|paese|land|kunden?\w*|klant\w*|cliente?|hogar|ménage|hhid)\b"
)


class Shape(NamedTuple):
    """What a table's rows are, and the options that suit it."""

    text: str
    """It follows "This table looks", and leads up to the options."""
    options: list[str]
    entity: str | None = None
    """The key that names the things to cluster, if each has rows for several measures."""
    job: str = "cluster"
    value: str | None = None
    """The column of values, if the command pivots one."""
    alternative: "Shape | None" = None
    """A second way to read the table. Its text stands alone."""

    def advice(self, table: Table, request: Request) -> list[Advice]:
        """The advice, and any alternative. Each ends with its command."""
        sources = list(map(str, table.paths)) or [table.name]
        ways = self._replace(text=f"This table looks {self.text}"), self.alternative
        return [
            Advice(
                f"{way.text}: ", request.setting(way.job, sources, way.options), is_on_shape=True
            )
            for way in filter(None, ways)
        ]


@dataclass
class Layout:
    """A table's keys, which say what a row is about, and its values."""

    table: Table
    """The rows or, of a large table, a sample of them."""
    roles: dict[str, Role]
    first_rows: Callable[[], pl.DataFrame]
    """Consecutive rows, which show how keys repeat as a sample does not."""
    _counts: dict[frozenset[str], int] = field(default_factory=dict)

    @cached_property
    def frame(self) -> pl.DataFrame:
        """The first rows."""
        return self.first_rows()

    def distinct(self, *columns: str) -> int:
        """How many combinations of these columns occur in the first rows."""
        if (key := frozenset(columns)) not in self._counts:
            self._counts[key] = self.frame[sorted(key)].hash_rows().n_unique()
        return self._counts[key]

    def varies(self, column: str, within: str) -> bool:
        """Whether rows that share the value of `within` often differ in `column`."""
        return self.distinct(within, column) > 1.1 * self.distinct(within)

    def is_grid(self, entity: str, others: Sequence[str]) -> bool:
        """Whether the keys cross: hardly any pair occurs twice, and not by chance."""
        rows = len(self.frame)
        if (repeats := rows - self.distinct(entity, *others)) > (1 - _NEARLY_ALL) * rows:
            return False
        filled = rows / (self.distinct(entity) * self.distinct(*others))
        return filled >= _FILLED or rows * filled / 2 >= 10 * (repeats + 3)

    def is_in_runs(self, column: str) -> bool:
        """Whether the rows that share a value stand together."""
        return len(self.frame[column].rle()) <= 1.1 * self.distinct(column)

    @cached_property
    def numbers(self) -> list[str]:
        """The columns of numbers, whatever their role."""
        return [column.name for column in self.table.data if column.dtype.is_numeric()]

    @cached_property
    def _repeating(self) -> list[str]:
        """The columns of labels or codes whose values recur. Words come before codes."""
        data = self.table.data
        names = [c.name for c in data if not c.dtype.is_float() or self._is_label(c.name)]
        names = [n for n in names if self.roles[n].kind not in ("constant", "empty", "text")]
        names = names[:_MOST_CANDIDATES]
        names = [name for name in names if 1 < self.distinct(name) <= len(self.frame) / 2]
        words = [name for name in names if not data[name].dtype.is_numeric()]
        codes = [name for name in names if name not in words and self._is_code(name, words)]
        return sorted([*words, *codes], key=lambda n: (n in codes, hints.suggests_code(n)))

    def _is_label(self, name: str) -> bool:
        return self.roles[name].kind in _LABELS

    def _is_code(self, name: str, words: list[str]) -> bool:
        if self._is_label(name) or self.tells_time(name) or hints.suggests_serial(name):
            return True
        is_numbering = self.distinct(name) >= _FEWEST_ENTITIES and self.is_in_runs(name)
        return is_numbering or any(self._are_aliases(name, word) for word in words)

    def _are_aliases(self, one: str, other: str) -> bool:
        count = self.distinct(one)
        return count == self.distinct(other) and count == self.distinct(one, other)

    def tells_time(self, name: str) -> bool:
        """Whether the column holds dates or periods."""
        return hints.tells_time(self.frame[name]) or self.holds_periods(name)

    def holds_periods(self, name: str) -> bool:
        """Whether the values are years, or begin with one."""
        first = self.frame[name].drop_nulls().head(200)
        is_plain = first.dtype.is_integer() or first.dtype in (pl.String, pl.Enum)
        return is_plain and first.cast(pl.String).str.contains(PERIOD).all()

    @cached_property
    def keys(self) -> list[str]:
        """The repeating labels in the table's order, with one for each set of aliases."""
        kept: list[str] = []
        for name in self._repeating:
            if not any(self._are_aliases(name, other) for other in kept):
                kept.append(name)
        return [name for name in self.roles if name in kept][:_MOST_KEYS]

    def aliases(self, key: str) -> list[str]:
        """The key, and the columns that say the same in other words."""
        return [name for name in self._repeating if self._are_aliases(key, name)]

    @cached_property
    def times(self) -> list[str]:
        """The keys that tell time."""
        return [name for name in self.keys if self.tells_time(name)]

    @cached_property
    def values(self) -> list[str]:
        """The columns that hold measurements."""
        measured = (n for n, role in self.roles.items() if role.kind in ("quantity", "ordered"))
        return [name for name in measured if name not in self._repeating]

    @cached_property
    def entities(self) -> list[str]:
        """The keys that could name the things to cluster, the likeliest first."""
        names = [name for name in self.keys if name not in self.times]
        names = [name for name in names if self.distinct(name) >= _FEWEST_ENTITIES]
        named = [name for name in names if any(map(names_entity, self.aliases(name)))]
        others = sorted((name for name in names if name not in named), key=hints.suggests_item)
        names = sorted(named, key=lambda name: -self.distinct(name)) + others
        buyers = {
            buyer: invoice
            for invoice in names
            for buyer in (named if invoice in named else names)
            if self._is_invoice_of(invoice, buyer)
        }
        return sorted(names, key=lambda name: (name in buyers.values(), name not in buyers))

    def is_invoice(self, key: str) -> bool:
        """Whether the key numbers the purchases of the likeliest entity."""
        return self._is_invoice_of(key, self.entities[0])

    def _is_invoice_of(self, invoice: str, buyer: str) -> bool:
        """Whether each `invoice` has one date and one `buyer`, who has several."""
        if self.distinct(buyer) < FEWEST_BUYERS or all(self.varies(t, invoice) for t in self.times):
            return False
        return not self.varies(buyer, invoice) and self.varies(invoice, buyer)

    def dimensions(self, entity: str) -> list[str]:
        """The keys other than time that vary within an entity, those with most values first."""
        names = [n for n in self.keys if n not in self.times and self.varies(n, entity)]
        return sorted(names, key=lambda name: -self.distinct(name))

    def values_within(self, entity: str, most: int) -> list[str]:
        """The values that vary within an entity, or none if there are more than `most`."""
        names = [name for name in self.values[:_MOST_CANDIDATES] if self.varies(name, entity)]
        return names if len(names) <= most else []


def names_entity(name: str) -> bool:
    """Whether a column's name suggests a person, a firm or a place."""
    return hints.suggests_entity(name) or bool(_PLACE_OR_BUYER.search(hints.words_of(name)))


def condition(column: str, sign: str, value: object) -> str:
    """A test as --where and --lines take it."""
    text = str(value)
    if not re.fullmatch(r"[\w.-]+", text):
        mark = next((mark for mark in "\"'" if mark not in text), "`")
        text = f"{mark}{text}{mark}"
    return f"{column} {sign} {text}"
