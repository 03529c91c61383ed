"""Short phrases about rows, columns and values, for notes and messages."""

import difflib
import shlex
from collections.abc import Iterable, Sequence


def counted(count: int, noun: str) -> str:
    """A count with its noun: "1 row" or "2,000 rows"."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def quoted(value: object, width: int = 60) -> str:
    """A user's text in quotes, on one line, cut to `width`."""
    text = " ".join("".join(c if c.isprintable() else " " for c in str(value)[:500]).split())
    return f'"{text if len(text) <= width else text[: width - 1] + "…"}"'


def listed(items: Iterable[object], limit: int = 5, total: int | None = None) -> str:
    """The first few items, and how many more there are of `total`."""
    items = list(items)
    more = (len(items) if total is None else total) - min(limit, len(items))
    text = ", ".join(str(item) for item in items[:limit])
    return f"{text} and {more:,} more" if more else text


def all_quoted(values: Iterable[object], limit: int = 5) -> str:
    """The first few of a user's names or values."""
    return listed(map(quoted, values), limit)


def row_list(numbers: Sequence[int], limit: int = 8) -> str:
    """Ascending row numbers as a phrase: "row 3" or "rows 1-4, 9"."""
    runs: list[list[int]] = []
    for number in numbers:
        if runs and number == runs[-1][1] + 1:
            runs[-1][1] = number
        else:
            runs.append([number, number])
    spans = (str(first) if first == last else f"{first}-{last}" for first, last in runs)
    return f"{'row' if len(numbers) == 1 else 'rows'} {listed(spans, limit)}"


def suggestion(wanted: str, known: Sequence[str]) -> str:
    """The nearest match to a mistyped name or, failing one, what there is to choose from."""
    folded = {name.casefold(): name for name in known}
    close = difflib.get_close_matches(wanted.casefold(), folded, n=1)
    close = close or [name for name in folded if wanted.casefold() in name]
    if close:
        return f"Did you mean {quoted(folded[close[0]], 200)}?"
    return f"Choose from {all_quoted(known, 12)}." if known else "There are none."


def first_line(error: BaseException) -> str:
    """A library's reason for failing, short enough to quote."""
    lines = str(error).strip().splitlines()
    return lines[0][:200].rstrip(". ") if lines else type(error).__name__


def option_text(flag: str, values: Iterable[str]) -> str:
    """An option with a list of values, quoted for a shell."""
    return f"{flag} {shlex.quote(','.join(values))}"
