"""Find columns that repeat another: the same, rescaled, logged, or with labels for codes."""

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.table.hints import words_of
from covey.table.roles.kinds import as_floats, sample_rows

_MIN_ROWS = 10
_FEW = 50
_BLOCK = 1_000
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
    """Pairs of a numeric column and an earlier one with a rank correlation near 1 or -1."""
    names = [column.name for column in sample if column.dtype.is_numeric()]
    if len(names) < 2:
        return []
    ranks = np.array([_centred_ranks(as_floats(sample[name])) for name in names], np.float32)
    pairs = []
    for start in range(0, len(names), _BLOCK):
        close = np.abs(ranks[start : start + _BLOCK] @ ranks[: start + _BLOCK].T) > 0.9995
        for j, row in enumerate(close, start):
            pairs += [(names[j], names[i]) for i in np.flatnonzero(row[:j])[:3]]
    return pairs


def _centred_ranks(values: Floats) -> Floats:
    filled = ~np.isnan(values)
    ranks = np.zeros(len(values))
    if filled.any():
        ranks[filled] = np.unique(values[filled], return_inverse=True)[1]
        ranks[filled] -= ranks[filled].mean()
    return ranks / (np.linalg.norm(ranks) or 1.0)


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
