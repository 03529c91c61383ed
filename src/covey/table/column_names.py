"""Column names: making them unique, and finding those that an option names."""

import fnmatch
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from covey.errors import CoveyError
from covey.table.messages import quoted, suggestion
from covey.table.read_options import Columns

QUESTION_CODE = r"[^\W\d]+[.#-]?\d[\w.#-]*|Q[A-Z_][\w.#-]*"
"""The pattern of a survey's code for a question: Q1, Q2.3_1, V12, trust_4."""
ANSWER_LABEL = r"(?:Open-Ended )?Response"
"""The pattern of what a survey tool writes under a question that has no parts."""
_CODED = re.compile(rf"(?s)(.+) \[({QUESTION_CODE})\]")


def with_code(question: str, code: str) -> str:
    """The name of a survey's column. Options and models find it by either part."""
    return f"{question} [{code}]"


def split_code(name: str) -> tuple[str, str]:
    """The question and the code in a name that `with_code` made. Any other name is both."""
    match = _CODED.fullmatch(name) if name.endswith("]") else None
    return (match[1], match[2]) if match else (name, name)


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
    """The header for each wanted name that has one.

    That is the same name, or the only one in another case, or the same question of a survey.
    """
    own, others = set(wanted), set(headers)
    found = {name: name for name in own & others}
    for key in (_folded, _question_key) if len(found) < len(own) else ():
        alike: dict[str, tuple[list[str], list[str]]] = defaultdict(lambda: ([], []))
        for side, names in enumerate((own - found.keys(), others - set(found.values()))):
            for name in names:
                alike[key(name)][side].append(name)
        pairs = [(a[0], b[0]) for a, b in alike.values() if len(a) == len(b) == 1]
        # Two surveys may use one code for different questions, so one name must be the bare key.
        found |= {a: b for a, b in pairs if key is _folded or key(a) in (a, b)}
    return found


def _folded(name: str) -> str:
    return name.strip().casefold()


def _question_key(name: str) -> str:
    """A question's code or, if it has none, its text without a survey tool's label."""
    return re.sub(f" {ANSWER_LABEL}$", "", split_code(name)[1])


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
    folded = _folded(wanted)
    matches = [name for name in names if _folded(name) == folded] or [
        name for name in names if name.endswith("]") and folded in map(_folded, split_code(name))
    ]
    return matches[0] if len(matches) == 1 else None


def _glob(pattern: str, names: Sequence[str]) -> list[str]:
    for fold in (str, str.lower):
        wanted = fold(pattern.strip())
        if matches := [
            name
            for name in names
            if any(fnmatch.fnmatchcase(fold(form), wanted) for form in {name, *split_code(name)})
        ]:
            return matches
    return []
