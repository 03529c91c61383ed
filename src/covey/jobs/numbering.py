"""Which group gets which number and, where the user has a say, which name."""

import csv
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from covey.arrays import Floats, Ints
from covey.errors import CoveyError


def by_size(sizes: Floats, points: Floats, labels: Ints) -> Ints:
    """Each group's number: 0 for the largest, and by their centres among equals."""
    means = np.array([points[labels == group].mean(axis=0) for group in range(len(sizes))])
    order = np.lexsort((*np.round(means, 9).T[::-1], -np.round(sizes / sizes.sum(), 12)))
    return np.argsort(order)


def aligned(
    numbers: Ints, labels: Ints, older: Ints, names: list[str]
) -> tuple[Ints, dict[int, str]]:
    """Renumber to agree with an older model, which gives the same rows the labels `older`.

    Returns the numbers, and the older names by new number. A group with no older counterpart, or
    whose counterpart's number is past the last, takes a spare number.
    """
    from scipy.optimize import linear_sum_assignment

    k = len(numbers)
    shared = np.zeros((k, len(names)))
    np.add.at(shared, (labels[older >= 0], older[older >= 0]), 1.0)
    pairs = zip(*linear_sum_assignment(shared, maximize=True), strict=True)
    counterpart = {group: int(old) for group, old in pairs if shared[group, old]}
    spare = iter(sorted(set(range(k)) - set(counterpart.values())))
    renumbered = np.empty_like(numbers)
    for group in np.argsort(numbers):
        renumbered[group] = counterpart[group] if counterpart.get(group, k) < k else next(spare)
    return renumbered, {int(renumbered[group]): names[old] for group, old in counterpart.items()}


def with_names(names: list[str], wanted: Any) -> list[str]:
    """`names`, changed as a list, a mapping from numbers or old names, or a file of either asks."""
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
