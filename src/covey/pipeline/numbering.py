"""The user's say in the clusters' numbers and names: --align and --names."""

import csv
import json
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.errors import CoveyError
from covey.model.model import FlaggedAssignment, Model
from covey.pipeline.labels import LabelledRows


def align(labelled: LabelledRows, older: Model | None) -> tuple[LabelledRows, dict[int, str]]:
    """Renumber to agree with an older model, and give its names by new number.

    A cluster with no older counterpart, or whose counterpart's number is past the last, takes a
    spare number.
    """
    if older is None:
        return labelled, {}
    from scipy.optimize import linear_sum_assignment

    k, older = len(labelled.numbers), replace(older, keep_totals=True, skip_aggregates=False)
    shared = np.sum(list(labelled.rows.map(_contingency, labelled.assigned, k, older)), axis=0)
    pairs = zip(*linear_sum_assignment(shared, maximize=True), strict=True)
    counterpart = {cluster: int(old) for cluster, old in pairs if shared[cluster, old]}
    spare = iter(sorted(set(range(k)) - set(counterpart.values())))
    numbers = np.empty_like(labelled.numbers)
    for cluster in np.argsort(labelled.numbers):
        numbers[cluster] = counterpart[cluster] if counterpart.get(cluster, k) < k else next(spare)
    names = {int(numbers[cluster]): older.names[old] for cluster, old in counterpart.items()}
    return replace(labelled, numbers=numbers), names


def _contingency(frame: pl.DataFrame, assigned: FlaggedAssignment, k: int, older: Model) -> Floats:
    shared = np.zeros((k, older.k + 1))  # The last column takes the rows that `older` sets aside.
    if len(frame):
        np.add.at(shared, (assigned.labels, older.predict(frame)), 1.0)
    return shared[:, :-1]


def inherit_names(names: list[str], older: dict[int, str]) -> list[str]:
    """Older names where there are any. A new cluster may happen to have earned one of them too."""
    fresh = [f"{name} (new)" if name in older.values() else name for name in names]
    return [older.get(number, name) for number, name in enumerate(fresh)]


def with_names(names: list[str], wanted: Any) -> list[str]:
    """`names`, changed as a list, a mapping from numbers or old names, or a file of either asks."""
    if wanted is None:
        return names
    if isinstance(wanted, str | Path):
        wanted = _read_names(Path(wanted).expanduser(), names)
    if not isinstance(wanted, Mapping):
        return [str(name) for name in wanted]
    renamed, numbers = list(names), _numbers(names)
    for key, name in wanted.items():
        if str(key) not in numbers:
            raise CoveyError(f"There is no group {key!r} to rename. Use 0 to {len(names) - 1}.")
        renamed[numbers[str(key)]] = str(name)
    return renamed


def _numbers(names: list[str]) -> dict[str, int]:
    return {key: number for number, name in enumerate(names) for key in (name, str(number))}


def _read_names(path: Path, names: list[str]) -> Sequence[str] | Mapping[str, str]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        if path.suffix.lower() == ".json":
            return content if isinstance(content := json.loads(text), dict) else list(content)
    except (OSError, TypeError, ValueError) as error:
        raise CoveyError(f"Cannot read names from {path}: {error}. Give a UTF-8 file.") from error
    lines = [line.strip() for line in text.splitlines() if line.strip()]
    for delimiter in ",;\t":
        rows = [row for row in csv.reader(lines, delimiter=delimiter) if len(row) > 1]
        keyed = [row[0].strip().isdecimal() or row[0].strip() in names for row in rows]
        if len(rows) == len(lines) and any(keyed) and all(keyed[1:]):  # The first may be a header.
            return {row[0].strip(): delimiter.join(row[1:]) for row in rows[not keyed[0] :]}
    return lines
