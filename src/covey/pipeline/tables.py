"""The tables and arrays that a result gives to a notebook."""

from collections.abc import Callable
from typing import Any

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats
from covey.engines.chunked_rows import Points
from covey.errors import CoveyError
from covey.explain.profiles import Profile
from covey.model.model import Model
from covey.model.outcome import Outcome
from covey.option_fields import require_one_of
from covey.pipeline.fitted import Fit, running
from covey.report.significance import comparisons
from covey.table.column_names import unique_names


def probabilities(fit: Fit, model: Model) -> Floats:
    """Rows of the source by clusters. NaN for a row set aside."""
    with running(fit.options):
        rows, (open_chunk, arguments) = fit.clustering.labelled.rows, fit.encoded.points
        parts = rows.executor.map(_probabilities, model, rows.masks, open_chunk, *arguments)
        return np.concatenate(list(parts))


def _probabilities(
    model: Model, mask: Bools, open_chunk: Callable[..., Points], *arguments: Any
) -> Floats:
    whole = np.full((len(mask), model.k), np.nan)
    whole[mask] = model.probabilities(open_chunk(*arguments).points)
    return whole


def profile_table(outcome: Outcome, statistic: str) -> pl.DataFrame:
    """A row for each cluster, and a column for each measure."""
    require_one_of("statistic", statistic, ("mean", "median", "effect"))
    explanation = outcome.explanation

    def cells(profile: Profile) -> list[Any]:
        if statistic == "effect":
            return profile.effects.tolist()
        is_mean = statistic == "mean" or profile.measure.is_share
        return list(map(profile.measure.plain, profile.means if is_mean else profile.medians))

    profiles = [*explanation.profiles, *explanation.described]
    names = ["cluster", "cluster_name", "size", "share", *(p.measure.label for p in profiles)]
    columns = [
        range(len(explanation.names)),
        explanation.names,
        explanation.sizes,
        explanation.shares,
    ]
    # The source's own columns keep their names.
    names = unique_names(names[4:] + names[:4])
    return pl.DataFrame(
        dict(zip(names[-4:] + names[:-4], [*columns, *map(cells, profiles)], strict=True))
    )


def tests_table(outcome: Outcome) -> pl.DataFrame:
    """A row for each tested measure and cluster."""
    schema = {"column": str, "level": str, "cluster": int}
    numbers = ["mean", "low", "high", "effective_rows", "p_value", "p_adjusted"]
    rows = [
        (profile.measure.column, profile.measure.level, cluster, *figures, p_value, adjusted)
        for profile, low, high, p_value, adjusted in comparisons(outcome)
        for cluster, figures in enumerate(
            zip(profile.means, low, high, profile.effective_rows, strict=True)
        )
    ]
    return pl.DataFrame(rows, schema | dict.fromkeys(numbers, float), orient="row").fill_nan(None)


def accuracy_table(outcome: Outcome) -> pl.DataFrame:
    """A row for each number of columns of a short model."""
    if (shortening := outcome.shortening) is None:
        raise CoveyError("Only a shortened result has an accuracy. Call shorten(n) first.")
    counts = range(1, len(shortening.order) + 1)
    table = {"n": counts, "column": shortening.order, "accuracy": shortening.accuracy}
    return pl.DataFrame(
        table | {f"cluster_{at}": own for at, own in enumerate(shortening.recall.T)}
    )
