"""A space's preparation as SQL: what `Space.encode` does, to a row called `source`."""

from covey.errors import CoveyError
from covey.model.sql.terms import Layer, case, name, number, refer, text, total
from covey.space.space import Space
from covey.space.steps import CategoryStep, NumberStep
from covey.table.formats import CellFormat
from covey.table.values.words import ANSWERS

_NOT_NUMBERS = ("", "na", "n/a", "nan", "null", "inf", "-inf", "infinity", "-infinity")
_ANY_NUMBER = CellFormat("number")


def feature_layers(space: Space, formats: dict[str, CellFormat]) -> list[Layer]:
    """Layers whose last holds the features. Each starts with 1, or NULL for a row of blanks."""
    steps: list[NumberStep | CategoryStep] = [*space.numbers, *space.categories]
    cells = [_cell(step, formats.get(step.column, _ANY_NUMBER)) for step in steps]
    values = refer(0, len(cells))
    filled = case([(" AND ".join(f"{value} IS NULL" for value in values), "NULL")], "1")
    scaled = [
        feature
        for step, value in zip(steps, values, strict=True)
        for feature in (
            [_scaled(step, value)] if isinstance(step, NumberStep) else _levels(step, value)
        )
    ]
    reaches = [getattr(step, "reach", None) for step in space.steps for _ in step.features]
    flag, *features = refer(1, len(scaled) + 1)
    tamed = [flag, *map(_tamed, features, reaches)]
    flag, *features = refer(2, len(tamed))
    return [cells, [filled, *scaled], tamed, [flag, *_without_blanks(space, features)]]


def _cell(step: NumberStep | CategoryStep, format: CellFormat) -> str:
    """A cell as a number: its value, or its level's position, other levels being one past."""
    column = f"source.{name(step.column)}"
    words = f"TRIM(CAST({column} AS TEXT))"
    if format.type == "date":
        return f"CAST(DATEDIFF(CAST({column} AS DATE), CAST('1970-01-01' AS DATE)) AS FLOAT8)"
    if format.type == "datetime":
        raise CoveyError(
            f'The times in "{step.column}" have no portable form in SQL. '
            "Fit without that column, or use `covey predict`."
        )
    if format.type == "yes/no":
        answers = {
            word: yes if isinstance(step, NumberStep) else _position(step, str(yes).lower())
            for word, yes in ANSWERS.items()
        }
        return _word_in(f"LOWER({words})", answers)
    if format.type in ("number", "integer"):
        blank = ", ".join(map(text, [*_NOT_NUMBERS, *map(str.lower, format.missing)]))
        value = case([(f"LOWER({words}) IN ({blank})", "NULL")], f"CAST({column} AS FLOAT8)")
        if isinstance(step, NumberStep):
            return value
        codes = [(number(float(level)), str(at)) for at, level in enumerate(step.levels)]
        return case([(f"{value} IS NULL", "NULL")], case(codes, str(len(codes)), value))
    other = "NULL" if isinstance(step, NumberStep) else str(len(step.levels))
    positions = {level: at for at, level in enumerate(step.levels)}
    folded = {level.lower(): at for level, at in reversed(positions.items())}
    found = (
        f"COALESCE({_word_in(words, positions)}, {_word_in(f'LOWER({words})', folded)}, {other})"
    )
    blank = ", ".join(map(text, ["", *format.missing]))
    return case([(f"{words} IS NULL OR {words} IN ({blank})", "NULL")], found)


def _position(step: CategoryStep, level: str) -> int:
    return step.levels.index(level) if level in step.levels else len(step.levels)


def _word_in(subject: str, meanings: dict[str, int]) -> str:
    return case(
        ((text(word), str(int(value))) for word, value in meanings.items()), subject=subject
    )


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


def _tamed(z: str, reach: float | None) -> str:
    if reach is None:
        return z
    far = f"SIGN({z}) * ({number(reach)} + LN(1.0 + ABS({z}) - {number(reach)}))"
    return case([(f"ABS({z}) > {number(reach)}", far)], z)


def _without_blanks(space: Space, features: list[str]) -> list[str]:
    blanks = [blank for step in space.steps for blank in step.blanks]
    filled = []
    for at, (feature, blank) in enumerate(zip(features, blanks, strict=True)):
        guesses = [feature, number(blank)]
        if (donors := space.donors) is not None and donors.trust[at].any():
            trusted = [
                (features[index], slope, trust)
                for index, slope, trust in zip(
                    donors.index[at], donors.slope[at], donors.trust[at], strict=True
                )
                if trust
            ]
            estimates = [f"COALESCE({number(t * s)} * {donor}, 0.0)" for donor, s, t in trusted]
            trusts = [case([(f"{donor} IS NULL", "0.0")], number(t)) for donor, _, t in trusted]
            guesses.insert(1, f"{total(estimates)} / NULLIF({total(trusts)}, 0.0)")
        filled.append(f"COALESCE({', '.join(guesses)})")
    return filled
