"""Infer the formats of new rows, using a model's saved formats to resolve ambiguous cells."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from covey.table.cell_format import CellFormat, FormatGuess, sample_cells
from covey.table.infer_dates import infer_date_format
from covey.table.infer_numbers import disambiguated, infer_number_format, parse_numbers
from covey.table.messages import all_quoted
from covey.table.table import Cells

_NEAR = 10.0
"""The two readings of 1.234 are a factor of 1,000 apart, so at most one is this near a size."""
_FEWEST_CELLS = 3


@dataclass(frozen=True)
class FittedFormat(CellFormat):
    """A saved format, with what else the model knows of the column."""

    size: float = 0.0
    """The typical magnitude of its numbers."""


def reuse_format(column: pl.Series, format: CellFormat) -> FormatGuess:
    """The saved format, changed where the column's own cells prove another convention."""
    own = None
    if column.dtype == pl.String and format.type in ("number", "integer"):
        own = disambiguated(infer_number_format(sample_cells(column), forced=True), column)
        format = replace(format, decimal=own.proves) if own and own.proves else format
    elif column.dtype == pl.String and format.type in ("date", "datetime"):
        own = infer_date_format(column)
        format = replace(format, date_order=own.proves) if own and own.proves else format
    return FormatGuess(format, own.proves, own.ambiguous, own.mixed) if own else FormatGuess(format)


def resolve_saved_formats(
    cells: Cells, guesses: dict[str, FormatGuess], saved: dict[str, CellFormat], given: str | None
) -> None:
    """Resolve the ambiguous `saved` columns. `given` is the decimal mark of an option."""
    unresolved = {name: guesses[name] for name in saved if guesses[name].ambiguous}
    numbers = {n: r for n, r in unresolved.items() if r.format.type in ("number", "integer")}
    if order := _new_convention(guesses, saved, "date_order", {"dmy", "mdy"}):
        for name in unresolved.keys() - numbers.keys():
            guesses[name].format = replace(guesses[name].format, date_order=order)
    if not given:
        _settle_marks(cells, guesses, saved, numbers)
    for guess in unresolved.values():
        guess.ambiguous = None


def _settle_marks(
    cells: Cells,
    guesses: dict[str, FormatGuess],
    saved: dict[str, CellFormat],
    unresolved: dict[str, FormatGuess],
) -> None:
    sized = {name: _mark_by_size(cells.frame[name], saved[name]) for name in unresolved}
    is_proven = any(guess.proves in (".", ",") for guess in guesses.values())
    if is_proven:
        mark = _new_convention(guesses, saved, "decimal", {".", ","})
    else:
        mark = _likely_mark(cells, unresolved, sized)
    if mark is None:
        return
    changed = [name for name in unresolved if saved[name].decimal not in (mark, sized[name])]
    for name in changed:
        guesses[name].format = replace(guesses[name].format, decimal=mark)
    if changed and not is_proven:
        guesses[changed[0]].proves = mark
        other = "," if mark == "." else "."
        guesses[changed[0]].caveats.append(
            f'In {all_quoted(changed)}, "{mark}" was taken to set off decimals, unlike in the '
            f'model\'s table. If that is wrong, pass --decimal "{other}".'
        )


def _new_convention(
    guesses: dict[str, FormatGuess], saved: dict[str, CellFormat], field: str, choices: set[str]
) -> str | None:
    """The one convention that the table proves, unless the model expected it of each such column.

    The columns of the fitted table may have differed in theirs.
    """
    proofs = {name: each.proves for name, each in guesses.items() if each.proves in choices}
    if len(proven := set(proofs.values())) != 1:
        return None
    expected = all(name in saved and getattr(saved[name], field) in proven for name in proofs)
    return None if expected else proven.pop()


def _likely_mark(
    cells: Cells, unresolved: dict[str, FormatGuess], sized: dict[str, str | None]
) -> str | None:
    """The mark to which the sizes of the numbers and the file's delimiter all point."""
    usual = "," if cells.continental else "."
    votes = {name: sized[name] or _mark_by_form(each, usual) for name, each in unresolved.items()}
    if len(marks := set(votes.values()) - {None}) != 1:
        return None
    # One or two cells may just be extreme.
    count = sum(cells.frame[name].count() for name, mark in votes.items() if mark)
    return marks.pop() if count >= _FEWEST_CELLS or usual in sized.values() else None


def _mark_by_size(column: pl.Series, format: CellFormat) -> str | None:
    """The only mark with which the numbers are about as large as those of the fitted table."""
    if not isinstance(format, FittedFormat):
        return None
    sample, fitting = sample_cells(column), []
    for mark in ".,":
        values = parse_numbers(sample, mark, format.units).drop_nulls().abs().to_numpy()
        if len(values) and format.size / _NEAR <= np.median(values) <= format.size * _NEAR:
            fitting.append(mark)
    return fitting[0] if len(fitting) == 1 else None


def _mark_by_form(guess: FormatGuess, usual: str) -> str | None:
    """The mark that is `usual` with the delimiter, if integers stay whole and fractions do not."""
    sets_off_decimals = usual in str(guess.ambiguous)
    if guess.format.type == "integer":
        return None if sets_off_decimals else usual
    return usual if sets_off_decimals and not guess.mixed else None
