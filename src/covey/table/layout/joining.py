"""Make one name for each column from a header of one or more rows."""

import unicodedata


def column_names(header: list[list[str]]) -> tuple[list[str], list[str]]:
    """Each column's name, and the rest of what the header says about it.

    One row supplies the names if it tells all columns apart. Otherwise the rows are joined.
    """
    rows = [[_tidy(cell) for cell in row] for row in header]
    stacks = [list(dict.fromkeys(filter(None, s))) for s in zip(*_spanned(rows), strict=True)]
    for row in rows:
        named = [name for name, stack in zip(row, stacks, strict=True) if stack]
        if len(rows) == 1 or (all(named) and len(set(named)) == len(named)):
            rests = [
                " ".join(part for part in stack if part != name and not _is_machinery(part))
                for name, stack in zip(row, stacks, strict=True)
            ]
            return row, rests
    return [" ".join(stack) for stack in stacks], [""] * len(stacks)


def _is_machinery(cell: str) -> bool:
    """Whether a header cell is a survey tool's JSON, or the rule under a Markdown header."""
    return cell.startswith(("{", "---", ":--"))


def _tidy(name: str) -> str:
    """A name on one line, without padding."""
    return " ".join(unicodedata.normalize("NFC", name).split())


def _spanned(rows: list[list[str]]) -> list[list[str]]:
    """Repeat each group's name over the columns to its right, as a merged cell would show it."""
    spanned = [list(row) for row in rows]
    for level, row in enumerate(spanned[:-1]):
        for column in range(1, len(row)):
            opens_group = any(upper[column] for upper in rows[: level + 1])
            has_members = all(
                any(low[j] for low in rows[level + 1 :]) for j in (column - 1, column)
            )
            if not opens_group and has_members:
                row[column] = row[column - 1]
    return spanned
