"""The tables and arrays that a result gives to a notebook."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats
from covey.dataset.in_memory import for_caller
from covey.engines.chunked_rows import Points
from covey.errors import CoveyError
from covey.explain.profiles import Profile
from covey.model.model import FlaggedAssignment, Model
from covey.model.outcome import Outcome
from covey.option_fields import require_one_of
from covey.pipeline.fitted import Fit, running
from covey.report.significance import comparisons
from covey.table.column_names import unique_names


class Tabulated:
    """The tables of a `Result`. They are pandas for a pandas source, and Polars otherwise."""

    outcome: Outcome
    fit: Fit

    @cached_property
    def probabilities(self) -> Floats:
        """Each row's probability for each cluster, which sum to 1. NaN for a row set aside."""
        with running(self.fit.options):
            encoded, model = self.fit.encoded, self.outcome.model
            rows, (open_chunk, arguments) = encoded.rows, encoded.points
            own = self.fit.clustering.labelled.assigned, rows.masks, open_chunk, *arguments
            parts = rows.executor.map(_probabilities, model, *own)
            return np.concatenate(list(parts))

    def profile(self, statistic: str = "mean") -> Any:
        """Tabulate the clusters by the columns that formed or describe them.

        Parameters
        ----------
        statistic : {"mean", "median", "effect"}, default="mean"
            An effect is the mean's distance from that of all rows, in standard deviations.

        Returns
        -------
        pandas.DataFrame or polars.DataFrame
            A row for each cluster: `cluster`, `cluster_name`, `size` and `share`, then the columns
            in their own units. A category gives the share of each main level, as "sex: female".
        """
        return for_caller(_profile_table(self.outcome, statistic), self.fit.dataset)

    def tests(self) -> Any:
        """Test whether the clusters differ in the columns that took no part in forming them.

        Returns
        -------
        pandas.DataFrame or polars.DataFrame
            A row for each `column`, `level` and `cluster`: the `mean`, its 95% interval from `low`
            to `high`, and the `effective_rows` under the weights. `p_value` is that of all the
            clusters together, and `p_adjusted` has Holm's correction for the number of tests.
        """
        return for_caller(_tests_table(self.outcome), self.fit.dataset)

    def accuracy(self) -> Any:
        """Tabulate the cross-validated accuracy of a result of `shorten`.

        Returns
        -------
        pandas.DataFrame or polars.DataFrame
            A row for each `n`: the `column` added, the `accuracy` over all rows, and from
            `cluster_0` on the share of each cluster that is placed in it.
        """
        return for_caller(_accuracy_table(self.outcome), self.fit.dataset)


def _probabilities(
    model: Model,
    assigned: FlaggedAssignment,
    mask: Bools,
    open_chunk: Callable[..., Points],
    *arguments: Any,
) -> Floats:
    """A row that the fit kept from its nearest cluster is on the border of that and its own."""
    found = model.probabilities(open_chunk(*arguments).points)
    labels = model.numbers[assigned.labels]
    moved = np.flatnonzero(found.argmax(axis=1) != labels)
    found[moved, labels[moved]] = found[moved].max(axis=1) * (1 + 1e-9)
    found[moved] /= found[moved].sum(axis=1, keepdims=True)
    whole = np.full((len(mask), model.k), np.nan)
    whole[mask] = found
    return whole


def _profile_table(outcome: Outcome, statistic: str) -> pl.DataFrame:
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


def _tests_table(outcome: Outcome) -> pl.DataFrame:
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


def _accuracy_table(outcome: Outcome) -> pl.DataFrame:
    """A row for each number of columns of a short model."""
    if (shortening := outcome.shortening) is None:
        raise CoveyError("Only a shortened result has an accuracy. Call shorten(n) first.")
    counts = range(1, len(shortening.order) + 1)
    table = {"n": counts, "column": shortening.order, "accuracy": shortening.accuracy}
    return pl.DataFrame(
        table | {f"cluster_{at}": own for at, own in enumerate(shortening.recall.T)}
    )
