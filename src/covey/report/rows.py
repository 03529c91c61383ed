"""Single rows of the table, as the report shows them."""

from covey.arrays import Ints
from covey.explain.wording import cell_text
from covey.model.outcome import Outcome


def cell_texts(outcome: Outcome, column: str, rows: Ints | list[int]) -> list[str]:
    """The cells of one column at these positions."""
    length = 280 if column == outcome.explanation.quoted else 40
    cells = outcome.table.data[column].gather(rows)
    measures = (p.measure for p in outcome.explanation.profiles if p.measure.column == column)
    if cells.dtype.is_integer() and any(m.kind == "quantity" and not m.years for m in measures):
        cells = cells.cast(float)  # Amounts take a thousands separator, unlike codes and years.
    return [cell_text(cell, length) for cell in cells.to_list()]


def row_titles(outcome: Outcome, rows: Ints | list[int]) -> list[str]:
    """Each row's name; or, if it has none, its number among the data rows, from 1."""
    numbers = [f"Row {outcome.table.ordinal(row):,}" for row in rows]
    column = outcome.roles.name_column
    if column is None:
        return numbers
    cells = outcome.table.data[column].gather(rows).to_list()
    prefix = f"{cell_text(column, 20)} " if outcome.table.data[column].dtype.is_numeric() else ""
    return [
        number if cell is None else prefix + cell_text(cell)
        for number, cell in zip(numbers, cells, strict=True)
    ]
