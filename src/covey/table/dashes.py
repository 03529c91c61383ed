"""Dashes among numbers: zero where the table's legend says so, and otherwise missing."""

import re
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from covey.table.cell_format import CellFormat, FormatGuess, sample_cells, trimmed
from covey.table.infer_numbers import parse_numbers
from covey.table.messages import all_quoted
from covey.table.table import Cells, Decision

DASHES = ("-", "–", "—", "−")
_ZERO = (
    r"zero|zéro|cero|nil|nul|noll|nolla|nula|nihil|none|néant|genau null|nichts vorhanden"
    r"|(?:ноль|нуль)|явление отсутствует|zjawisko nie wystąpiło|0(?![.,]?\d)"
)
_LINK = (
    "means?|indicates?|denotes?|represents?|stands for|is|equals?|to|a|of|or|absolute|magnitude"
    "|real|true|exactly|rounded|value|quantity|amount|bedeutet|wert|signifie|valeur|résultat"
    "|rigoureusement|significa|valor|dat[oa]|dado|numérico|igual"
)
"""The words that may stand between a sign and its meaning. "Below" and "not" may not."""
# The dash opens an entry of the legend, or is quoted. Between two words, it is punctuation.
_LEGEND = re.compile(
    rf"(?im)(?:(?:^|[:;,.] |\bdash )[-–—−](?![-\d])|[\"'“„«(\[] ?[-–—−] ?[\"'”“»)\]])"
    rf"[\s=:]*(?:(?:{_LINK})[,:]? ){{0,5}}\(?(?:{_ZERO})\b"
)


def says_dash_is_zero(lines: Iterable[str]) -> bool:
    """Whether some line of the notes around a table explains a dash as zero."""
    return any(_LEGEND.search(line[:1_000]) for line in lines)


def settle_dashes(cells: Cells, guesses: dict[str, FormatGuess], missing: list[str]) -> None:
    """Read dashes as 0 if the legend says so. Else warn where they may stand for it.

    `missing` has the user's own spellings of a missing value.
    """
    if set(missing) & set(DASHES):
        return
    numeric = {
        name: guess
        for name, guess in guesses.items()
        if guess.format.type in ("number", "integer") and cells.frame[name].dtype == pl.String
    }
    dashed = [name for name in numeric if _has_dash(cells.frame[name])]
    if cells.dash_is_zero:
        for guess in numeric.values():
            guess.format = replace(
                guess.format, units=guess.format.units | dict.fromkeys(DASHES, 0.0)
            )
        if dashed:
            text = f"A dash counts as 0 in {all_quoted(dashed, 3)}, as the table's legend says."
            cells.decisions = [*cells.decisions, Decision(text, "--missing=-", tuple(dashed))]
    elif doubtful := [n for n in dashed if _lacks_zero(cells.frame[n], numeric[n].format)]:
        numeric[doubtful[0]].caveats.append(
            f"A dash counts as missing in {all_quoted(doubtful)}, where no cell is 0. If it stands "
            'for zero, add the line "- = zero" below the table, after an empty one.'
        )


def _has_dash(column: pl.Series) -> bool:
    # Polars would take longer to start a search than Python takes to finish it.
    return not set(DASHES).isdisjoint(map(str.strip, sample_cells(column).to_list()))


def _lacks_zero(column: pl.Series, format: CellFormat) -> bool:
    """Whether the numbers come close to 0 and never reach it, as if it were written otherwise."""
    sample = trimmed(sample_cells(column))
    values = parse_numbers(sample, format.decimal, format.units).drop_nulls().to_numpy()
    return len(values) > 0 and 0 < values.min() <= values.max() / 4
