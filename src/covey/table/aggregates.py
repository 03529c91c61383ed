"""Find aggregates that are no exact sums: rows whose name and size both say that they hold others.

Examples are England among boroughs and the EU among countries. Size alone is never enough, since
China among countries and London among cities are real rows. A name is enough only for a bloc among
countries, whose size says nothing in a table of rates.
"""

from dataclasses import dataclass

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats, Ints
from covey.table.area_names import BLOC, COUNTRY_HEADER, MENTIONS_BLOC, NATION, REGION, WORLD
from covey.table.infer_categories import TOTAL

_LEAST_MEMBERS = 5
_LEAST_LEVELS = 21
"""A column whose values repeat names things, as in a panel, if it has this many."""
_SEVERAL = 3
_FAR = 3
"""How many times the median a value must be to count as large."""
_NEGLIGIBLE = 0.001
_COUNTRY_CODE = r"^[a-z]{2}$"
_BARE_TOTAL = r"^(?:\S+|(?:grand|overall|all) \S+)$"


@dataclass(frozen=True)
class _Names:
    """The distinct names in a column, and what each says. Arrays have an entry for each name."""

    index: Ints
    """For each row, the index of its name."""
    is_filled: Bools
    is_total: Bools
    is_bare_total: Bools
    """It is a word such as "Total" alone, unlike "Total Recall"."""
    is_bloc: Bools
    """It can only be a group of countries, and stands among countries. Rates need no more."""
    is_region: Bools
    is_suspect: Bools
    """It is a region, or mentions a group of countries."""
    is_nation: Bools
    """It is a country, in a column of other things."""
    lists_countries: bool

    def of_rows(self, rows: Bools) -> Bools:
        """Which names occur in these rows."""
        return np.bincount(self.index[rows], minlength=len(self.is_filled)) > 0

    def means(self, values: Floats) -> Floats:
        """Each name's mean in each column, leaving out zeros, which stand for blanks."""
        return np.column_stack(
            [
                np.bincount(self.index, column) / np.bincount(self.index, column != 0).clip(1)
                for column in values.T
            ]
        )


def find_aggregates(labels: list[pl.Series], values: Floats, totals: Bools) -> tuple[Bools, Bools]:
    """The rows that are aggregates, and the rows that are named like groups of countries.

    `values` has the measures, with 0 for a blank, and `totals` marks the proven totals.
    """
    found, regions = np.zeros((2, len(values)), bool)
    # Rates of growth that are stacked with amounts bring a few small negative values.
    amounts = values[:, -values.min(axis=0) <= _NEGLIGIBLE * values.max(axis=0)].clip(0)
    for cells in labels:
        if (names := _read_names(cells, bool(totals.any()))) is None:
            continue
        regions |= names.is_suspect[names.index]
        found |= names.is_bloc[names.index]
        if amounts.size:
            found |= _aggregate_names(names, names.means(amounts), totals, labels)[names.index]
    return found & ~totals, regions


def _read_names(cells: pl.Series, has_totals: bool) -> _Names | None:
    """What a column's names say, unless it does not name the rows or can hold no aggregate."""
    distinct = cells.unique(maintain_order=True)
    if len(distinct) <= _LEAST_MEMBERS or len(distinct) < min(_LEAST_LEVELS, 0.8 * len(cells)):
        return None
    counts = cells.drop_nulls().unique_counts().to_numpy()
    if (counts == 1).mean() > 0.2 and counts.max() > max(20, len(cells) / 5):
        return None  # An answer that many rows share and few others repeat names no rows.
    text = distinct.str.to_lowercase().str.replace_all(r"[\s_]+", " ").str.strip_chars(" .*:")

    def says(pattern: str) -> Bools:
        return text.str.contains(pattern).fill_null(False).to_numpy()

    total, bloc, nation, region, mention = map(says, (TOTAL, BLOC, NATION, REGION, MENTIONS_BLOC))
    region = region & ~nation
    if not (has_totals or (total | mention | nation | region).any()):
        return None
    has_countries = bool(nation.sum() > _SEVERAL and nation.mean() > 0.15)
    lists_countries = bool(
        has_countries
        or pl.Series([cells.name]).str.contains(COUNTRY_HEADER).item()
        or ((bloc | region).sum() >= _SEVERAL and (bloc | region).mean() > 0.05)
    )
    has_countries |= bool(says(_COUNTRY_CODE).mean() > 0.7)
    region = bloc | (region & lists_countries)
    lists_countries |= bool((bloc | says(WORLD)).any())
    return _Names(
        index=cells.replace_strict(distinct, np.arange(len(distinct))).to_numpy().astype(np.intp),
        is_filled=distinct.is_not_null().to_numpy(),
        is_total=total & (total.mean() <= 0.5),
        is_bare_total=total & says(_BARE_TOTAL),
        is_bloc=bloc & has_countries,
        is_region=region & (region.mean() < 0.3),
        is_suspect=(region | mention) & ((region | mention).mean() < 0.3),
        is_nation=nation & (not lists_countries and nation.sum() <= _SEVERAL + 1),
        lists_countries=lists_countries,
    )


def _aggregate_names(names: _Names, sizes: Floats, totals: Bools, labels: list[pl.Series]) -> Bools:
    """The names of aggregates. `sizes` has a row for each name."""
    is_proven = names.of_rows(totals)
    wider = _above_totals(sizes, is_proven) & (not names.lists_countries)
    is_named = names.is_total | names.is_region | names.is_nation
    is_member = names.is_filled & ~(is_proven | is_named | wider)
    if is_member.sum() < _LEAST_MEMBERS:
        return np.zeros(len(sizes), bool)
    members = sizes[is_member]
    encloses, is_large = _encloses(sizes, members), _is_large(sizes, members)
    is_largest = is_large & _mostly(sizes >= sizes.max(axis=0), sizes > _FAR * _typical(members))
    found = (names.is_total & encloses) | (names.is_bare_total & is_largest)
    found |= names.is_region & (is_large | encloses)
    if (found & names.is_region).sum() >= max(_SEVERAL, names.is_region.sum() / 2):
        found |= names.is_region | (names.is_total & is_large)  # Small regions are no countries.
    is_apart = _set_apart(~is_member[names.index], labels)
    wider &= (is_proven & encloses).any()  # Beyond a subtotal may lie a real row.
    return found | ((names.is_nation | wider) & encloses & names.of_rows(is_apart))


def _typical(members: Floats, quantile: float = 0.5) -> Floats:
    """A quantile of the positive values in each column; infinite for a column without any."""
    return np.array([np.quantile(c[c > 0], quantile) if c.any() else np.inf for c in members.T])


def _mostly(holds: Bools, counts: Bools) -> Bools:
    """The rows for which something holds in some column, and in half of the columns that count."""
    return holds.sum(axis=1) >= np.maximum(counts.sum(axis=1) / 2, 1)


def _is_large(sizes: Floats, members: Floats) -> Bools:
    """Among the top tenth and far above the median, in the columns that can tell sizes apart."""
    far, top = _FAR * _typical(members), _typical(members, 0.9)
    return _mostly(sizes > np.maximum(far, top), (sizes > 0) & (top > far))


def _encloses(sizes: Floats, members: Floats) -> Bools:
    """About as large as all members together, or larger. Rates, which do not add, do not count."""
    is_far = sizes > _FAR * _typical(members)
    return _mostly(is_far & (sizes >= 0.95 * members.sum(axis=0)), is_far)


def _above_totals(sizes: Floats, is_proven: Bools) -> Bools:
    """Larger than every proven total, and so part of none."""
    largest = sizes[is_proven].max(axis=0, initial=0)
    adds_up = largest > _FAR * _typical(sizes)
    return _mostly(adds_up & (sizes > largest), adds_up & (sizes > 0))


def _set_apart(candidates: Bools, labels: list[pl.Series]) -> Bools:
    """The candidates that come before or after all members, or lack a label that all those have."""
    members = np.flatnonzero(~candidates)
    is_apart = np.ones(len(candidates), bool)
    is_apart[members[0] : members[-1] + 1] = False
    for cells in labels:
        is_blank = cells.is_null().to_numpy()
        is_apart |= is_blank & (not is_blank[members].any())
    return is_apart & candidates
