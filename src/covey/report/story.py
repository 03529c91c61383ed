"""The sentences on the first screen."""

import numpy as np

from covey.explain.wording import cell_text, counted, group_word, listing
from covey.model.outcome import Outcome

UNSTEADY = 0.6
"""Below this stability a group is not to be trusted (Hennig, 2007)."""
FEW_ROWS = 50

MEANING = {
    "distinct": "The groups are real: gaps lie between them, so nearly every row clearly belongs "
    "to one.",
    "overlapping": "The data has real structure, but the groups shade into each other. Rows near "
    "a border could go either way.",
    "continuum": "The rows spread out without gaps or clumps. The slices are a way to divide "
    "them, as age bands divide people, and their borders are a choice.",
}


def headline(outcome: Outcome) -> str:
    """The finding in one line."""
    k, verdict = len(outcome.explanation.names), outcome.judgement.verdict
    rows = counted(int(outcome.explanation.sizes.sum()), "row")
    if verdict == "continuum":
        return f"No natural groups: {rows} cut into {counted(k, 'slice')}"
    return f"{rows} form {counted(k, f'{verdict} group')}"


def what_a_row_is(outcome: Outcome) -> str:
    """What was grouped, and how much of the table that is."""
    roles, table = outcome.roles, outcome.table
    clustered, rows = int(outcome.explanation.sizes.sum()), len(outcome.labels)
    identifiers = (name for name, role in roles.columns.items() if role.kind == "identifier")
    text = "Each row is one record of the table; no column names it."
    if column := roles.name_column or next(identifiers, None):
        first = [members.typical[0] for members in outcome.explanation.members if members.typical]
        examples = dict.fromkeys(map(cell_text, table.data[column].gather(first[:2]).drop_nulls()))
        such_as = f", such as {' or '.join(examples)}" if examples else ""
        text = f"Each row is identified by “{column}”{such_as}."
    if clustered < rows:
        text += f" {rows - clustered:,} of the {rows:,} rows were set aside."
    if roles.weight_column:
        text += f" Shares and averages are weighted by “{roles.weight_column}”."
    return text


def what_was_compared(outcome: Outcome) -> str:
    """Which columns formed the groups, and which did most."""
    used = outcome.columns
    if len(used) <= 3:
        return f"Rows were compared on {listing([f'“{column}”' for column in used])}."
    text = f"Rows were compared on {len(used):,} of the {len(outcome.roles.columns):,} columns."
    if leading := [f"“{column}”" for column in list(outcome.explanation.strengths)[:3]]:
        text += f" They part most on {listing(leading)}."
    return text


def caveats(outcome: Outcome) -> list[str]:
    """The run's caveats, then those that its scores give rise to."""
    word, found = group_word(outcome.judgement.verdict), list(outcome.caveats)
    unsteady = [str(group) for group in np.flatnonzero(outcome.judgement.stability < UNSTEADY)]
    if unsteady:
        one = len(unsteady) == 1
        found.append(
            f"{word.capitalize()}{'' if one else 's'} {listing(unsteady, 6)} often broke up when "
            f"the rows were resampled. Other rows of the same kind may not show "
            f"{'it' if one else 'them'}."
        )
    rows = int(outcome.explanation.sizes.sum())
    if rows < FEW_ROWS:
        found.append(f"With only {rows} rows, a few of them can move the {word}s and the verdict.")
    return found


def main_caveat(outcome: Outcome) -> str:
    """The weightiest caveat, or else the one that holds for every clustering."""
    word = group_word(outcome.judgement.verdict)
    general = (
        f"The {word}s say which rows are alike on these columns, not why. "
        f"Other columns could give other {word}s."
    )
    return next(iter(caveats(outcome)), general)
