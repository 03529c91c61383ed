"""Find columns whose cells list the options that were ticked, such as "Books; Toys"."""

import re
from collections import defaultdict
from collections.abc import Iterator

import polars as pl

from covey.table.detectors.base import Columns, Detection
from covey.table.detectors.reinterpretable import reinterpretable
from covey.table.messages import all_quoted, option_text
from covey.table.roles.kinds import SPARSE, Role, is_sparse, sample_rows
from covey.table.table import Decision
from covey.table.ticked_options import MULTI_SELECT, Answers, separator_of, split_answers

_FIRST_LOOK = 300
_MIN_OPTIONS = 3
_MIN_COVERAGE = 0.75
"""The share of all parts that must be options, and not write-ins."""
_MIN_FREE = 0.4
"""The share of the options that must have no fixed place in their cells."""
_NUMBER = re.compile(r"[-+\d.,:/ %]+")


def find_multi_select(columns: Columns) -> Iterator[Detection]:
    """Give each multi-select column the role in which every option is a yes/no."""
    roles = {}
    for name, use in reinterpretable(columns).items():
        cells, role = columns.table.data[name], columns.roles[name]
        if cells.dtype != pl.String or role.kind not in ("category", "name", "text", "identifier"):
            continue
        filled = cells.drop_nulls()
        if not separator_of(sample_rows(filled.to_frame(), _FIRST_LOOK).to_series()):
            continue
        if count := _count_options(split_answers(filled)):
            roles[name] = Role(MULTI_SELECT, use, f"lists some of {count} options in each cell")
            if use == "cluster" and is_sparse(cells) and name not in columns.fixed:
                roles[name] = Role(MULTI_SELECT, "describe", SPARSE)
    if roles:
        text = f"In {all_quoted(roles, 3)}, cells list options, so each option became a yes/no."
        yield Detection(Decision(text, option_text("--category", list(roles)), tuple(roles)), roles)


def _count_options(answers: Answers) -> int:
    """How many options the cells combine, or 0 if they are addresses, names, prose or numbers."""
    options, rows = set(answers.options()), list(answers.counts.elements())
    lists = [[part for part in parts if part in options] for parts in rows]
    ticked = sum(map(len, lists))
    is_multi_select = (
        len(options) >= _MIN_OPTIONS
        and ticked >= _MIN_COVERAGE * sum(map(len, rows))
        # A ranking lists every option, and a sequence of events repeats some.
        and ticked < 0.9 * len(options) * len(rows)
        and sum(len(set(parts)) < len(parts) for parts in lists) <= 0.05 * len(rows)
        # The paths of a hierarchy are no more than its nodes.
        and len(set(map(frozenset, lists))) > len(options)
        and _count_free(lists) >= _MIN_FREE * len(options)
        and not _are_numbers(options, lists)
    )
    return len(options) if is_multi_select else 0


def _count_free(lists: list[list[str]]) -> int:
    """How many options both start and end some cell, and occur with others too.

    A town, a surname or a country keeps to one place in its cell.
    """
    places = defaultdict(set)
    for parts in filter(None, lists):
        places[parts[0]].add("first")
        places[parts[-1]].add("last")
        for part in parts if len(parts) > 1 else ():
            places[part].add("with others")
    return sum(len(seen) == 3 for seen in places.values())


def _are_numbers(options: set[str], lists: list[list[str]]) -> bool:
    """Whether the parts are measurements. The codes of options are small, whole and in order."""
    if not all(map(_NUMBER.fullmatch, options)):
        return False
    are_codes = all(option.isdecimal() and len(option) <= 2 for option in options)
    return not are_codes or any(parts != sorted(parts, key=int) for parts in lists)
