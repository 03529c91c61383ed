"""A row's cells as numbers: what `apply_format` and a step's list of levels do, in SQL."""

import re
import unicodedata

import polars as pl

from covey.errors import CoveyError
from covey.model.sql.terms import case, name, number, text
from covey.space.steps import CategoryStep, NumberStep
from covey.table.formats import CellFormat, apply_format
from covey.table.values.missing import NO_WORD
from covey.table.values.numbers import parse_numbers
from covey.table.values.words import ANSWERS

Step = NumberStep | CategoryStep

_NOT_NUMBERS = (*filter(str.isascii, NO_WORD), "inf", "-inf", "infinity", "-infinity")
_SPACES = {"\t": "CHR(9)", "\n": "CHR(10)", "\r": "CHR(13)", "\u00a0": text("\u00a0")}


def cell(step: Step, format: CellFormat) -> str:
    """A cell of `source`: its value, or its level's position, other levels being one past."""
    column = f"source.{name(step.column)}"
    if format.type == "datetime":
        raise CoveyError(
            f'The times in "{step.column}" have no portable form in SQL. '
            "Fit without that column, or use `covey predict`."
        )
    if format.type in ("number", "integer"):
        return _number(step, format, column)
    if format.type == "verbatim":
        # SQL Server and MySQL ignore spaces at the end of a string, in any collation.
        ended = {f"{level}|": at for at, level in enumerate(step.levels)}
        found = _word_in(f"({_exact(column)} || '|')", ended, _other(step))
        return case([(f"{column} IS NULL", "NULL")], found)
    words = _trimmed(column)
    blanks = ", ".join(text(_spaced(word)) for word in ["", *format.missing])
    is_blank = f"COALESCE({words}, '') IN ({blanks})"
    if format.type == "tick":
        return case([(is_blank, str(_answer(step, False)))], str(_answer(step, True)))
    if format.type == "date":
        value = f"CAST(DATEDIFF(CAST({column} AS DATE), CAST('1970-01-01' AS DATE)) AS FLOAT8)"
    elif format.type == "yes/no":
        answers = {each: yes for word, yes in ANSWERS.items() for each in _lowered(word)}
        answers |= {"1.0": True, "0.0": False}
        value = _word_in(f"LOWER({words})", {w: _answer(step, yes) for w, yes in answers.items()})
    else:
        value = _level(step, format, words)
    return case([(is_blank, "NULL")], value)


def _number(step: Step, format: CellFormat, column: str) -> str:
    """Missing codes are compared as numbers too, because a float may print -999 as -999.0."""
    blanks = dict.fromkeys(text(word.lower()) for word in [*_NOT_NUMBERS, *format.missing])
    value = f"CAST({column} AS FLOAT8)"
    missing = [(f"LOWER(TRIM(CAST({column} AS TEXT))) IN ({', '.join(blanks)})", "NULL")]
    codes = parse_numbers(pl.Series(format.missing, dtype=pl.String), format.decimal, {})
    if listed := ", ".join(map(number, codes.drop_nulls())):
        missing.append((f"{value} IN ({listed})", "NULL"))
    if isinstance(step, NumberStep):
        return case(missing, value)
    levels = [(number(float(level)), str(at)) for at, level in enumerate(step.levels)]
    return case([(f"{column} IS NULL", "NULL"), *missing], case(levels, _other(step), value))


def _level(step: Step, format: CellFormat, words: str) -> str:
    """A level as it is spelt, or else in another case, where the format would respell it."""
    positions = {level: at for at, level in enumerate(step.levels)}
    others = sorted({each for level in step.levels for each in _lowered(level)})
    meant = apply_format(pl.Series(others, dtype=pl.String), format)
    folded = {w: positions[m] for w, m in zip(others, meant, strict=True) if m in positions}
    found = _word_in(f"LOWER({words})", folded, _other(step)) if format.levels else _other(step)
    return _word_in(words, {_spaced(level): at for level, at in positions.items()}, found)


def _lowered(word: str) -> list[str]:
    """What LOWER makes of a word's usual spellings. SQLite's changes only the letters A to Z."""
    word = _spaced(word)
    forms = (word, word.upper(), word.title(), word.capitalize())
    partly = (re.sub("[A-Z]", lambda letter: letter[0].lower(), form) for form in forms)
    lowered = {word.lower(), *partly, unicodedata.normalize("NFD", word.lower())}
    return sorted(lowered)


def _exact(column: str) -> str:
    """Text in which case and accents count. `dialects` names each database's collation for it."""
    return f"(CAST({column} AS TEXT) COLLATE exact)"


def _trimmed(column: str) -> str:
    words = _exact(column)
    for space in _SPACES.values():
        words = f"REPLACE({words}, {space}, ' ')"
    return f"TRIM({words})"


def _spaced(word: str) -> str:
    """A word as `_trimmed` leaves it."""
    return word.translate(dict.fromkeys(map(ord, _SPACES), " ")).strip(" ")


def _other(step: Step) -> str:
    return "NULL" if isinstance(step, NumberStep) else str(len(step.levels))


def _answer(step: Step, yes: bool) -> int:
    if isinstance(step, NumberStep):
        return int(yes)
    level = str(yes).lower()
    return step.levels.index(level) if level in step.levels else len(step.levels)


def _word_in(subject: str, meanings: dict[str, int], otherwise: str = "NULL") -> str:
    return case(((text(word), str(value)) for word, value in meanings.items()), otherwise, subject)
