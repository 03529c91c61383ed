"""`Preprocessor.encode` as SQL, applied to a row of the table called `source`."""

import math
import re
import unicodedata
from collections import defaultdict

import polars as pl

from covey.errors import CoveyError
from covey.model.sql.expressions import Layer, case, name, number, refer, text, total
from covey.model.sql.pattern import centred_ratings, with_scale_words
from covey.preprocessing.categorical import CategoryStep
from covey.preprocessing.circular import CircularStep
from covey.preprocessing.multi_select import MultiSelectStep
from covey.preprocessing.numeric import NumberStep
from covey.preprocessing.position import ANTIPODE, Position
from covey.preprocessing.preprocessor import Preprocessor
from covey.table.cell_format import MISSING_TEXT, CellFormat
from covey.table.infer_categories import ANSWERS
from covey.table.infer_numbers import parse_numbers
from covey.table.parse import apply_format
from covey.table.positions import LATITUDE, LIMITS, LONGITUDE
from covey.table.ticked_options import enclosed

Step = NumberStep | CategoryStep

_NOT_NUMBERS = (*filter(str.isascii, MISSING_TEXT), "inf", "-inf", "infinity", "-infinity")
_SPACES = {"\t": "CHR(9)", "\n": "CHR(10)", "\r": "CHR(13)", "\u00a0": text("\u00a0")}

_ANY_NUMBER = CellFormat("number")


def cell(step: Step, format: CellFormat) -> str:
    """SQL for a cell of `source`: its value, or its level's index (n_levels for any other)."""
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
    is_blank = _is_blank(words, format)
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


def _is_blank(words: str, format: CellFormat) -> str:
    blanks = ", ".join(text(_spaced(word)) for word in ["", *format.missing])
    return f"COALESCE({words}, '') IN ({blanks})"


def _position(step: CircularStep, format: CellFormat) -> str:
    """SQL for a cell's position on its circle."""
    if not (step.cycle.is_clock or step.cycle.words):
        return cell(step.numbers[0], format)
    words = _trimmed(f"source.{name(step.column)}")
    if step.cycle.is_clock:
        value = _hours(f"LOWER({words})")
    else:
        known = {each: at for word, at in step.cycle.words.items() for each in _lowered(word)}
        value = case(((text(w), number(at)) for w, at in known.items()), subject=f"LOWER({words})")
    return case([(_is_blank(words, format), "NULL")], value)


def _hours(clock: str) -> str:
    """SQL for a clock time as hours. Only digits are cast, since other text can be an error."""
    branches, any_digit = [], ", ".join(map(text, "0123456789"))
    for digits in (1, 2):
        hour = f"CAST(SUBSTRING({clock}, 1, {digits}) AS FLOAT8)"
        minute = f"CAST(SUBSTRING({clock}, {digits + 2}, 2) AS FLOAT8)"
        halves = [
            (f"{clock} LIKE '%pm' AND {hour} < 12", "12"),
            (f"{clock} LIKE '12%am'", "-12"),
        ]
        value = f"{hour} + {case(halves, '0')} + {minute} / 60.0"
        fits = (
            f"SUBSTRING({clock}, {at + 1}, 1) IN ({text(':') if at == digits else any_digit})"
            for at in range(digits + 3)
        )
        branches.append((" AND ".join(fits), value))
    return case(branches)


def _coordinates(step: CircularStep, position: str) -> list[str]:
    """SQL for a position as counted on from the cut or, without one, for its cosine and sine."""
    position, period = f"CAST({position} AS FLOAT8)", number(step.cycle.period)
    if step.cut is None:
        angle = f"{position} * {number(math.tau / step.cycle.period)}"
        return [f"COS({angle})", f"SIN({angle})"]
    turns = f"FLOOR(({position} - {number(step.cut)}) / {period})"
    # The FLOOR that SQLAlchemy gives SQLite fails on NULL.
    return [case([(f"{position} IS NOT NULL", f"{position} - {period} * {turns}")])]


def _on_the_globe(position: Position, longitude: str, latitude: str) -> list[str]:
    """SQL for `Position.coordinates`."""
    (north, east), radian = position.centre, number(math.pi / 180)
    has_north, has_east = (
        f"{value} BETWEEN {number(LIMITS[kind][0])} AND {number(LIMITS[kind][1])}"
        for value, kind in ((latitude, LATITUDE), (longitude, LONGITUDE))
    )
    rise = f"{case([(has_north, latitude)], number(north))} * {radian}"
    turn = f"({case([(has_east, longitude)], number(east))} - {number(east)}) * {radian}"
    x, y, z = f"COS({rise}) * COS({turn})", f"COS({rise}) * SIN({turn})", f"SIN({rise})"
    sine, cosine = (number(of(math.radians(north))) for of in (math.sin, math.cos))
    turned = [y, f"({cosine} * {z} - {sine} * {x})", f"({sine} * {z} + {cosine} * {x})"]
    if len(position.numbers) == 2:
        turned = [f"{v} * SQRT(2.0 / ({number(1 + ANTIPODE)} + {turned[2]}))" for v in turned[:2]]
    known = has_east, has_north, f"{has_east} AND {has_north}"
    return [case([pair]) for pair in zip(known, turned, strict=False)]


def _ticks(step: MultiSelectStep, format: CellFormat) -> list[str]:
    """SQL for each option: 1 if the cell lists it, else 0."""
    words, mark = _trimmed(f"source.{name(step.column)}"), step.separator
    listed = f"{text(mark)} || LOWER(REPLACE({words}, ' ', '')) || {text(mark)}"

    def ticked(option: str) -> str:
        spellings = (text(enclosed(each, mark)) for each in _lowered(option))
        found = ((f"STRPOS({listed}, {each}) > 0", "1") for each in spellings)
        return case([(_is_blank(words, format), "NULL"), *found], "0")

    return list(map(ticked, step.options))


def _number(step: Step, format: CellFormat, column: str) -> str:
    """SQL for a numeric cell. Missing codes also match as numbers, since -999 may print -999.0."""
    blanks = dict.fromkeys(text(word.lower()) for word in [*_NOT_NUMBERS, *format.missing])
    value = f"CAST({column} AS FLOAT8)"
    missing = [(f"LOWER(TRIM(CAST({column} AS TEXT))) IN ({', '.join(blanks)})", "NULL")]
    if zeros := ", ".join(map(text, format.zeros)):
        is_zero = f"TRIM(CAST({column} AS TEXT)) IN ({zeros})"
        missing = [(f"NOT {is_zero} AND {missing[0][0]}", "NULL")]
        value = case([(is_zero, "0")], value)
    codes = parse_numbers(pl.Series(format.missing, dtype=pl.String), format.decimal, {})
    if listed := ", ".join(map(number, codes.drop_nulls())):
        missing.append((f"{value} IN ({listed})", "NULL"))
    if isinstance(step, NumberStep):
        return case(missing, value)
    levels = [(number(float(level)), str(at)) for at, level in enumerate(step.levels)]
    return case([(f"{column} IS NULL", "NULL"), *missing], case(levels, _other(step), value))


def _level(step: Step, format: CellFormat, words: str) -> str:
    """SQL for a level's index, matched exactly or, if the format allows, in another case."""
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


def feature_layers(preprocessor: Preprocessor, formats: dict[str, CellFormat]) -> list[Layer]:
    """The layers that parse, scale, soft-clip and impute. The last holds the features.

    Each of the last three starts with a flag: 1, or NULL for a row with no value.
    """
    steps, cells = zip(*_cells(preprocessor, formats), strict=True)
    layers = [list(cells)]
    values, needed = centred_ratings(layers, preprocessor)
    filled = case((f"{value} IS NOT NULL", "1") for value in needed)
    at = len(preprocessor.numbers)
    for circular in preprocessor.circular:
        values[at : at + len(circular.numbers)] = _coordinates(circular, values[at])
        at += len(circular.numbers)
    at += sum(len(step.numbers) for step in preprocessor.multi_select)
    for position in preprocessor.positions:
        values[at : at + len(position.numbers)] = _on_the_globe(position, *values[at : at + 2])
        at += len(position.numbers)
    scaled = [
        feature
        for step, value in zip(steps, values, strict=True)
        for feature in (
            [_scaled(step, value)] if isinstance(step, NumberStep) else _levels(step, value)
        )
    ]
    reaches = [step.reach for step in steps if isinstance(step, NumberStep)]
    flag, *features = refer(len(layers), len(scaled) + 1)
    clipped = [flag, *map(_soft_clipped, features, reaches), *features[len(reaches) :]]
    flag, *features = refer(len(layers) + 1, len(clipped))
    return [*layers, [filled, *scaled], clipped, [flag, *_imputed(preprocessor, features)]]


def _cells(preprocessor: Preprocessor, formats: dict[str, CellFormat]) -> list[tuple[Step, str]]:
    """SQL for each value that is read from a row, with the step that scales it, in order."""
    read_as = defaultdict(lambda: _ANY_NUMBER, formats)
    cells: list[tuple[Step, str]] = [
        (s, cell(with_scale_words(s, read_as[s.column]), read_as[s.column]))
        for s in preprocessor.numbers
    ]
    cells += [
        (n, _position(s, read_as[s.column])) for s in preprocessor.circular for n in s.numbers
    ]
    for step in preprocessor.multi_select:
        cells += zip(step.numbers, _ticks(step, read_as[step.column]), strict=True)
    cells += [(n, cell(n, read_as[n.column])) for p in preprocessor.positions for n in p.numbers]
    return cells + [(s, cell(s, read_as[s.column])) for s in preprocessor.categories]


def _scaled(step: NumberStep, value: str) -> str:
    value = f"CAST({value} AS FLOAT8)"
    if step.bend is not None:
        x = f"({value} / {number(step.bend)})"
        value = f"SIGN({x}) * LN(ABS({x}) + SQRT({x} * {x} + 1.0))"
    return f"({value} - {number(step.centre)}) / {number(step.scale)}"


def _levels(step: CategoryStep, position: str) -> list[str]:
    known = f"{position} < {len(step.shares)}"
    indicators = [
        case([(f"{position} = {at}", number(1.0 - share)), (known, number(-share))])
        for at, share in enumerate(step.shares)
    ]
    return [f"CAST({indicator} AS FLOAT8)" for indicator in indicators]


def _soft_clipped(z: str, reach: float | None) -> str:
    if reach is None:
        return z
    far = f"SIGN({z}) * ({number(reach)} + LN(1.0 + ABS({z}) - {number(reach)}))"
    return case([(f"ABS({z}) > {number(reach)}", far)], z)


def _imputed(preprocessor: Preprocessor, features: list[str]) -> list[str]:
    blanks = [blank for step in preprocessor.steps for blank in step.blanks]
    filled = []
    for at, (feature, blank) in enumerate(zip(features, blanks, strict=True)):
        guesses = [feature, number(blank)]
        if (imputer := preprocessor.imputer) is not None and imputer.trust[at].any():
            trusted = [
                (features[index], slope, trust)
                for index, slope, trust in zip(
                    imputer.index[at], imputer.slope[at], imputer.trust[at], strict=True
                )
                if trust
            ]
            estimates = [
                f"COALESCE({number(t * s)} * {predictor}, 0.0)" for predictor, s, t in trusted
            ]
            trusts = [
                case([(f"{predictor} IS NULL", "0.0")], number(t)) for predictor, _, t in trusted
            ]
            guesses.insert(1, f"{total(estimates)} / NULLIF({total(trusts)}, 0.0)")
        filled.append(f"COALESCE({', '.join(guesses)})")
    return filled
