"""The centring of each row's ratings, for `--by pattern`, as SQL."""

from dataclasses import replace

from covey.model.sql.expressions import Layer, case, number, refer, total
from covey.preprocessing.numeric import NumberStep
from covey.preprocessing.preprocessor import Preprocessor
from covey.table.cell_format import CellFormat


def with_scale_words(step: NumberStep, format: CellFormat) -> NumberStep:
    """A centred rating's step sees only numbers, so its words come from the column's format."""
    is_worded = format.type == "ordered" and not step.levels
    return replace(step, levels=format.levels) if is_worded else step


def centred_ratings(layers: list[Layer], preprocessor: Preprocessor) -> tuple[list[str], list[str]]:
    """The values of the one layer so far, with the ratings centred, and those a row needs one of.

    If there are ratings, a layer is appended that also holds each row's level.
    """
    cells = refer(0, len(layers[0]))
    if not preprocessor.shapes:
        return cells, cells
    places = {step.column: at for at, step in enumerate(preprocessor.numbers)}
    levels = []
    for shape in preprocessor.shapes:
        own = [f"CAST({cells[places[name]]} AS FLOAT8)" for name in shape.columns]
        pairs = zip(own, shape.typical, strict=True)
        excess = total([f"COALESCE({value} - {number(mean)}, 0.0)" for value, mean in pairs])
        answers = total([case([(f"{value} IS NULL", "0")], "1") for value in own])
        level = f"({excess}) / ({answers}) + {number(shape.typical.mean())}"
        levels.append(case([(f"{answers} > 1", level)]))
    layers.append([*cells, *levels])
    references = refer(1, len(layers[1]))
    values, levels = references[: len(cells)], references[len(cells) :]
    for shape, level in zip(preprocessor.shapes, levels, strict=True):
        for at in map(places.__getitem__, shape.columns):
            values[at] = f"({values[at]} - {level})"
    return values, levels
