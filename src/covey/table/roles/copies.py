"""Find columns that repeat another: the same, rescaled, logged, or with labels for codes."""

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.table.hints import words_of
from covey.table.roles.kinds import as_floats, sample_rows

_MIN_ROWS = 10
_FEW = 50
_BLOCK = 200
_TRANSFORMS = {np.log: "a logarithm", np.log1p: "a logarithm", np.square: "a square"}


def find_copies(frame: pl.DataFrame) -> dict[str, tuple[str, str]]:
    """For each copy, the earlier column that it repeats, and how."""
    if len(frame) < _MIN_ROWS:
        return {}
    sample = sample_rows(frame, 300)
    copies: dict[str, tuple[str, str]] = {}
    for name, earlier in _alike_in_rank(sample):
        if earlier not in copies and (how := _relation(frame[earlier], frame[name])):
            copies[name] = earlier, how
    for name, earlier in _alike_in_pattern(sample.drop(copies)):
        if _is_relabelled(frame[earlier], frame[name]):
            copies[name] = earlier, "with other labels"
    return copies


def _alike_in_rank(sample: pl.DataFrame) -> list[tuple[str, str]]:
    """Pairs of a numeric column and an earlier one with a rank correlation near 1 or -1.

    Such columns lie close together in a random projection, so only neighbours there are compared.
    """
    columns = [column for column in sample if column.dtype.is_numeric()]
    if len(columns) < 2:
        return []
    starts = range(0, len(columns), _BLOCK)
    ranks = np.vstack([_centred_ranks(columns[start : start + _BLOCK]) for start in starts])
    direction = np.random.default_rng(0).standard_normal(len(sample), np.float32)
    keys = np.abs(np.einsum("ij,j->i", ranks, direction))
    order = np.argsort(keys, kind="stable")
    first_alike = order[np.searchsorted(keys[order], keys)]
    pairs = []
    for start in starts:
        block = order[start : start + _BLOCK]
        near = np.union1d(order[max(start - _BLOCK, 0) : start + 2 * _BLOCK], first_alike[block])
        close = (np.abs(ranks[block] @ ranks[near].T) > 0.9995) & (near < block[:, None])
        for at in np.flatnonzero(close.any(axis=1)):
            pairs += [(block[at], earlier) for earlier in near[close[at]][:3]]
    return [(columns[later].name, columns[earlier].name) for later, earlier in sorted(pairs)]


def _centred_ranks(columns: list[pl.Series]) -> Floats:
    """For each column, a row of its dense ranks with mean 0 and length 1. A blank has 0."""
    values = np.array([as_floats(column) for column in columns])
    order, ordered = np.argsort(values), np.sort(values)
    filled = ~np.isnan(ordered)
    dense = np.zeros(values.shape, np.float32)
    np.cumsum(ordered[:, 1:] > ordered[:, :-1], axis=1, out=dense[:, 1:])
    dense -= ((dense * filled).sum(axis=1) / filled.sum(axis=1).clip(1))[:, None]
    dense *= filled
    ranks = np.empty_like(dense)
    np.put_along_axis(ranks, order, dense, axis=1)
    return ranks / np.linalg.norm(ranks, axis=1, keepdims=True).clip(1e-30)


def _relation(first: pl.Series, second: pl.Series) -> str | None:
    """How one column follows from the other in every row, if it does."""
    if (first.is_null() & second.is_not_null()).any() or second.count() < _MIN_ROWS:
        return None
    if (first == second).all():
        return "exactly"
    x, y = (as_floats(column.filter(second.is_not_null())) for column in (first, second))
    steps = np.diff(y[np.lexsort((y if _correlation(x, y) > 0 else -y, x))])
    if steps.min() < 0 < steps.max():
        return None
    if abs(_correlation(x, y)) > 0.99999:
        return "on another scale"
    # Any two sorted columns rise together, so only the usual transforms count.
    if len(np.unique(x)) >= _MIN_ROWS:
        with np.errstate(all="ignore"):
            for f, how in _TRANSFORMS.items():
                if max(abs(_correlation(f(x), y)), abs(_correlation(x, f(y)))) > 0.99999:
                    return f"through {how}"
    return None


def _correlation(x: Floats, y: Floats) -> float:
    if not (np.isfinite(x).all() and np.isfinite(y).all()):
        return 0.0
    x, y = (v / (np.abs(v).max() or 1.0) for v in (x, y))
    x, y = x - x.mean(), y - y.mean()
    return float(x @ y / (np.sqrt((x @ x) * (y @ y)) or 1.0))


def _alike_in_pattern(sample: pl.DataFrame) -> list[tuple[str, str]]:
    """Each column with the first earlier one that splits the rows into the same few sets."""
    if all(dtype.is_numeric() for dtype in sample.dtypes):
        return []
    first_with: dict[bytes, str] = {}
    pairs = []
    for column in sample:
        seen: dict[object, int] = {}
        pattern = [seen.setdefault(value, len(seen)) for value in column.to_list()]
        if 2 <= len(seen) <= min(_FEW, len(column) / 5):
            earlier = first_with.setdefault(bytes(pattern), column.name)
            pairs += [(column.name, earlier)] * (earlier != column.name)
    return pairs


def _is_relabelled(first: pl.Series, second: pl.Series) -> bool:
    """Whether one column is the other with different labels.

    The names must agree too, because distinct variables can coincide where clusters are clear.
    """
    if not pl.DataFrame([first, second]).n_unique() == first.n_unique() == second.n_unique():
        return False
    one, other = (words_of(column.name) for column in (first, second))
    is_namesake = one in other or other in one or bool({"code", "id"} & {*f"{one} {other}".split()})
    is_same = first.dtype == second.dtype == pl.String and first.equals(second)
    return is_namesake or (is_same and first.n_unique() > 2)
