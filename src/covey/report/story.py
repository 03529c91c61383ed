"""The sentences that open the report: headline, what was compared, and caveats."""

import re

import numpy as np

from covey.algorithms.constrained import Priced
from covey.explain.short_names import shorten_long
from covey.explain.wording import cluster_word, listing
from covey.model.outcome import Outcome
from covey.report.cards import row_titles
from covey.table.long_format import shape_first
from covey.table.messages import counted

UNSTABLE_BELOW = 0.6
"""The mean Jaccard stability below which a cluster is unreliable (Hennig, 2007)."""
FEW_ROWS = 50
_NAMING_SUFFIX = re.compile(
    r"(?i:(^|[\W_]+)(name|id|identifier|index|code|key|label|title|number|n[or]\.?))$|ID$|Id$|Name$"
    r"|^rownames$"
)
_SHAPES = {
    "mix": "Only their mix counted, so high and low are shares of a row’s own total.",
    "trend": "Only the shape over time counted, so high and low are against a row’s own average.",
    "pattern": "Only the pattern counted, so high and low are against a row’s own average rating.",
    "embedding": "Their embeddings were compared by direction.",
}

MEANING = {
    "distinct": "The groups are real: gaps lie between them, so nearly every row clearly belongs "
    "to one.",
    "overlapping": "The data has real structure, but the groups shade into each other. Rows near "
    "a border could go either way.",
    "continuum": "The rows spread out without gaps or clumps. The slices are a way to divide "
    "them, as age bands divide people, and their borders are a choice.",
}


def headline(outcome: Outcome) -> str:
    """The number of clusters and the verdict, in one line."""
    k, verdict = len(outcome.explanation.names), outcome.validation.verdict
    rows = counted(int(outcome.explanation.sizes.sum()), "row")
    if verdict == "continuum":
        return f"No natural groups: {rows} cut into {counted(k, 'slice')}"
    return f"{rows} form {counted(k, f'{verdict} group')}"


def who_chose_k(outcome: Outcome) -> str:
    """Sentences on a number of clusters that the user set, and on Covey's own. Else nothing."""
    if outcome.forced_k is None:
        return ""
    forced, word = outcome.forced_k, cluster_word(outcome.validation.verdict)
    low, high, own = forced.low, forced.high, forced.own
    asked = counted(low, word) if low == high else f"{low} to {high} {word}s"
    if own is None:
        return f"You asked for {asked}."
    too = " too" if own == len(outcome.explanation.names) else ""
    return f"You asked for {asked}. Left to itself, Covey chooses {own}{too}."


def what_a_row_is(outcome: Outcome) -> str:
    """Sentences on what a row stands for, how many were set aside, and their weights."""
    roles, text = outcome.roles, _identity(outcome)
    clustered, rows = int(outcome.explanation.sizes.sum()), outcome.table.height
    if clustered < rows:
        verb = "was" if rows - clustered == 1 else "were"
        text += f" {rows - clustered:,} of the {rows:,} rows {verb} set aside."
    if roles.weight_column:
        text += f" Shares and averages are weighted by “{roles.weight_column}”."
    return text


def _identity(outcome: Outcome) -> str:
    """What a row stands for, going by the column that names it: "state", "CustomerID"."""
    roles = outcome.roles
    identifiers = (
        name
        for name, role in roles.columns.items()
        if role.kind == "identifier" and not role.is_private
    )
    column = roles.name_column or next(identifiers, None)
    if column is None:
        return "Each row is one record, given by its number."
    cells = outcome.table.data[column]
    typical = [members.typical[0] for members in outcome.explanation.members if members.typical]
    named = [row for row in typical[:2] if roles.name_column and cells[row] is not None]
    examples = dict.fromkeys(row_titles(outcome, named))
    such_as = (
        f", such as {' or '.join(examples)}" if examples and not cells.dtype.is_numeric() else ""
    )
    noun, first = _NAMING_SUFFIX.sub("", column), cells.head(10_000)
    if outcome.time_column:
        return f"Each row is one “{column}” in one “{outcome.time_column}”{such_as}."
    if len(noun) > 4 and noun.isalpha() and first.n_unique() > 0.95 * len(first):
        return f"Each row is one {noun.lower()}{such_as}."
    return f"Each row is known by its “{column}”{such_as}."


def is_precomputed(outcome: Outcome) -> bool:
    """Whether the table is a matrix of distances."""
    return outcome.model.preprocessor.features[0].kind == "distance"


def what_was_compared(outcome: Outcome) -> str:
    """Sentences on which columns formed the clusters, and which separate them most."""
    used = outcome.columns
    if is_precomputed(outcome):
        return "Rows were compared by the table's distances. Names are those of the central rows."
    if len(used) <= 3:
        return f"Rows were compared on {_quoted(used, used)}.{_how(outcome)}"
    text = f"Rows were compared on {len(used):,} of the {len(outcome.roles.columns):,} columns."
    if leading := list(outcome.explanation.strengths)[:3]:
        text += f" They differ most on {_quoted(leading, used)}."
    return text + _how(outcome)


def _how(outcome: Outcome) -> str:
    """Sentences on any transformation of the reported figures, and on limits that moved rows."""
    preprocessor, levels = outcome.model.preprocessor, outcome.model.levels
    texts = [_SHAPES[by] for by in dict.fromkeys(shape.by for shape in preprocessor.shapes)]
    if preprocessor.texts:
        has_encoder = any(getattr(step, "encoder", None) for step in preprocessor.texts)
        texts.append(f"Texts were compared by {'meaning' if has_encoder else 'topic'}.")
    if levels is not None:
        texts.append(f"Amounts are in percent of what is typical in each “{levels.time}”.")
    if covariates := preprocessor.adjusters:
        texts.append(f"Figures are adjusted for {_quoted(covariates, covariates)}.")
    if isinstance(outcome.search_result.predictor, Priced):
        texts.append("Rows were placed to keep your limits, so some are not where they fit best.")
    return "".join(f" {sentence}" for sentence in texts)


def _quoted(columns: list[str], among: list[str]) -> str:
    return listing([f"“{name}”" for name in shorten_long(columns, among)])


def caveats(outcome: Outcome) -> list[str]:
    """The run's caveats, then those that its scores give rise to."""
    word, texts = cluster_word(outcome.validation.verdict), shape_first(outcome.caveats)
    unstable = list(map(str, np.flatnonzero(outcome.validation.stability < UNSTABLE_BELOW)))
    if unstable:
        one = len(unstable) == 1
        texts.append(
            f"{word.capitalize()}{'' if one else 's'} {listing(unstable, 6)} often broke up when "
            f"the rows were resampled. Other rows of the same kind may not show "
            f"{'it' if one else 'them'}."
        )
    rows = int(outcome.explanation.sizes.sum())
    if rows < FEW_ROWS:
        texts.append(f"With only {rows} rows, a few of them can move the {word}s and the verdict.")
    return texts


def main_caveat(outcome: Outcome) -> str:
    """The first caveat, or else the one that holds for every clustering."""
    word = cluster_word(outcome.validation.verdict)
    general = (
        f"The {word}s say which rows are alike on these columns, not why. "
        f"Other columns could give other {word}s."
    )
    return next(iter(caveats(outcome)), general)
