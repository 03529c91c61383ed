"""Column names: making them unique, and finding those that an option names."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from covey.errors import CoveyError
from covey.table.messages import quoted, suggestion
from covey.table.read_options import Columns


def unique_names(names: Iterable[str]) -> list[str]:
    """Name unnamed columns by position, and number the repeats of a name from 2."""
    wanted = [name or f"column_{position}" for position, name in enumerate(names, 1)]
    # Polars would take such a name for a pattern wherever it selects the column.
    wanted = [f"({name})" if re.fullmatch(r"\*|\^.*\$", name) else name for name in wanted]
    taken, repeats, result = set(wanted), dict.fromkeys(wanted, 0), []
    for name in wanted:
        repeats[name] += 1
        if repeats[name] > 1:
            while f"{name}_{repeats[name]}" in taken:
                repeats[name] += 1
            name = f"{name}_{repeats[name]}"
            taken.add(name)
        result.append(name)
    return result


def split_list(given: Columns) -> list[str]:
    """The items of an option that takes a list or one comma-separated string."""
    if given is None:
        return []
    items = given.split(",") if isinstance(given, str) else given
    return [text for item in items if (text := str(item).strip())]


def find_column(wanted: str, names: Sequence[str], option: str) -> str:
    """The one column that an option names. Letter case and padding need not match."""
    if found := _same_name(str(wanted), names):
        return found
    raise CoveyError(
        f"{option}: there is no column {quoted(wanted)}. {suggestion(str(wanted), names)}"
    )


def select_columns(given: Columns, names: Sequence[str], option: str) -> list[str]:
    """The columns that names and globs select."""
    selected = []
    for item in _items(given, names):
        matches = [] if _same_name(item, names) else _glob(item, names)
        selected += matches or [find_column(item, names, option)]
    return list(dict.fromkeys(selected))


def present_columns(given: Columns, names: Sequence[str]) -> list[str]:
    """The columns that names and globs select. A name that matches none is passed over."""
    selected = []
    for item in _items(given, names):
        same = _same_name(item, names)
        selected += [same] if same else _glob(item, names)
    return selected


def matched_headers(wanted: Iterable[str], headers: Iterable[str]) -> dict[str, str]:
    """The header for each wanted name that has one: the same, or the only one in another case."""
    own, others = set(wanted), set(headers)
    alike: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
    for side, names in enumerate((own - others, others - own)):
        for name in names:
            alike[name.strip().casefold()][side].append(name)
    return {name: name for name in own & others} | {
        names[0]: found[0] for names, found in alike.values() if len(names) == len(found) == 1
    }


def named_outright(given: Columns, names: Sequence[str]) -> set[str]:
    """The columns that an option names in full, not through a glob."""
    return {name for item in _items(given, names) if (name := _same_name(item, names))}


def _items(given: Columns, names: Sequence[str]) -> list[str]:
    """Split at commas, except at those inside a column's own name."""
    items = []
    for text in [given] if isinstance(given, str) else [] if given is None else given:
        parts = str(text).split(",")
        while parts:
            lengths = range(min(len(parts), 8), 1, -1)
            length = next((n for n in lengths if _same_name(",".join(parts[:n]), names)), 1)
            items.append(",".join(parts[:length]))
            del parts[:length]
    return [item for item in items if item.strip()]


def _same_name(wanted: str, names: Sequence[str]) -> str | None:
    if wanted in names:
        return wanted
    folded = wanted.strip().casefold()
    matches = [name for name in names if name.strip().casefold() == folded]
    return matches[0] if len(matches) == 1 else None


def _glob(pattern: str, names: Sequence[str]) -> list[str]:
    pattern = pattern.strip()
    exact = [name for name in names if fnmatch.fnmatchcase(name, pattern)]
    return exact or [name for name in names if fnmatch.fnmatchcase(name.lower(), pattern.lower())]
