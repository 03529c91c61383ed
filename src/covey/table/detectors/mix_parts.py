"""Tell the parts of a wide table's mix from its other numbers, which are facts about the row."""

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats

_FEWEST_ROWS = 20
_DWARFS = 20
_POISSON_LIKE, _OVERDISPERSED = 5, 50  # Of the variance over the mean.
_EVEN, _SKEWED = 0.4, 0.8


def find_non_parts(frame: pl.DataFrame) -> dict[str, str]:
    """The numeric columns that are no share of the others' total, each with the reason."""
    found: dict[str, str] = {}
    tests = (
        (_are_totals, "is the total of the others"),
        (_are_years, "holds years"),
        (_dwarf_the_rest, "dwarfs all the others together"),
        (_are_unrelated, "is evenly spread and unrelated to the amounts"),
        (_are_small_counts, "is a small count among amounts"),
        (_are_totals, "is the total of the others"),
    )
    for test, reason in tests:
        parts = frame.drop(found)
        values = parts.fill_null(0).to_numpy().astype(float)
        if parts.width < 3 or _is_closed(values):
            break
        if len(parts) < _FEWEST_ROWS and test is not _are_totals:
            continue
        with np.errstate(invalid="ignore", divide="ignore"):
            is_out = test(values)
        if np.count_nonzero(~is_out) >= 2:
            found |= dict.fromkeys(np.compress(is_out, parts.columns).tolist(), reason)
    return found


def _is_closed(values: Floats) -> bool:
    """Whether every row adds up to the same, as percentages do, and no column is that total."""
    totals = values.sum(axis=1)
    is_constant = totals.std() < 0.1 * values.std(axis=0).max()
    return bool(is_constant and not _are_totals(values).any())


def _are_totals(values: Floats) -> Bools:
    totals = values.sum(axis=1, keepdims=True)
    return np.asarray(np.isclose(2 * values, totals, rtol=0.01).all(axis=0))


def _are_whole(values: Floats) -> Bools:
    return np.asarray((values == np.round(values)).all(axis=0))


def _are_years(values: Floats) -> Bools:
    in_range = ((values >= 1850) & (values <= 2100)) | (values == 0)
    return np.asarray(_are_whole(values) & in_range.all(axis=0) & (np.median(values, axis=0) > 0))


def _dwarf_the_rest(values: Floats) -> Bools:
    """The one or two columns, such as income, beside which the others would have no share."""
    means = values.mean(axis=0)
    ordered = np.sort(means)[::-1]
    for count in (2, 1):
        if len(means) - count >= 3 and ordered[count - 1] > _DWARFS * ordered[count:].sum():
            return np.asarray(means >= ordered[count - 1])
    return np.zeros(len(means), bool)


def _are_unrelated(values: Floats) -> Bools:
    """The symmetric columns among skewed ones that rise or fall with none of those."""
    skews = (((values - values.mean(axis=0)) / values.std(axis=0)) ** 3).mean(axis=0)
    is_even, is_skewed = skews < _EVEN, skews > _SKEWED
    if is_even.any() and np.count_nonzero(is_skewed) >= max(2, len(skews) / 2):
        ranks = pl.DataFrame(values, orient="row").select(pl.all().rank()).to_numpy()
        ranks = (ranks - ranks.mean(axis=0)) / ranks.std(axis=0)
        spearman = ranks[:, is_even].T @ ranks[:, is_skewed] / len(ranks)
        is_even[is_even] = np.abs(spearman).max(axis=1) < max(0.2, 3.5 / np.sqrt(len(ranks)))
        return np.asarray(is_even)
    return np.zeros(len(skews), bool)


def _are_small_counts(values: Floats) -> Bools:
    """Counts of children or visits. A rare item, which is nearly always zero, is not one."""
    means = values.mean(axis=0)
    dispersion = np.nan_to_num(values.var(axis=0) / means)
    is_count = _are_whole(values) & (dispersion < _POISSON_LIKE) & ((values > 0).mean(axis=0) > 0.2)
    are_amounts = dispersion @ means > _OVERDISPERSED * means.sum()
    return np.asarray(is_count & (means < 0.02 * means.sum()) & are_amounts)
