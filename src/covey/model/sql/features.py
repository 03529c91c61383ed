"""A space's preparation as SQL: what `Space.encode` does, to a row called `source`."""

from covey.model.sql.cells import Step, cell
from covey.model.sql.terms import Layer, case, number, refer, total
from covey.space.space import Space
from covey.space.steps import CategoryStep, NumberStep
from covey.table.formats import CellFormat

_ANY_NUMBER = CellFormat("number")


def feature_layers(space: Space, formats: dict[str, CellFormat]) -> list[Layer]:
    """Layers whose last holds the features. Each starts with 1, or NULL for a row of blanks."""
    steps: list[Step] = [*space.numbers, *space.categories]
    cells = [cell(step, formats.get(step.column, _ANY_NUMBER)) for step in steps]
    values = refer(0, len(cells))
    filled = case((f"{value} IS NOT NULL", "1") for value in values)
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
