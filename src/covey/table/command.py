"""The source and options that the user gave, for a command that Covey suggests."""

import re
import shlex
from dataclasses import dataclass, field, fields
from itertools import zip_longest
from typing import Any

from covey.advice import Setting
from covey.option_fields import flag
from covey.table.read_options import ReadOptions

PIVOT_OPTIONS = ("rows", "items", "values", "combine", "absent", "lines", "time", "event", "as_of")
_READING = [each.name for each in fields(ReadOptions) if each.name not in PIVOT_OPTIONS]


@dataclass(frozen=True)
class Request:
    """How a table was asked for."""

    source: str | None = None
    """A path or a URL without its password. A data frame has none."""
    options: dict[str, Any] = field(default_factory=dict)

    def has(self, words: list[str]) -> bool:
        """Whether these flags and their values were all given."""
        given = {(flag(name), str(value)) for name, value in self.options.items()}
        return given.issuperset(zip_longest(words[::2], words[1::2], fillvalue="True"))

    def setting(self, job: str, fallback: list[str], added: list[str]) -> Setting:
        """These further options, typed as a whole command that reads the same rows."""
        sources = [self.source] if self.source else fallback
        reading = [word for name in _READING for word in _words(name, self.options.get(name))]
        added = self._with_condition(added)
        values = {**dict.fromkeys([*PIVOT_OPTIONS, "where"]), **Setting.of(added).values}
        return Setting(shlex.join(["covey", job, *sources, *reading, *added]), values, job)

    def _with_condition(self, added: list[str]) -> list[str]:
        """The options with the user's --where, which in a pivot chooses lines."""
        if not (where := self.options.get("where")):
            return added
        name = "--lines" if {"--rows", "--items"} & set(added) else "--where"
        if name not in added:
            return [name, where, *added] if len(added) % 2 else [*added, name, where]
        at = added.index(name) + 1
        # "and" binds more tightly than "or", so each alternative needs the test.
        alternatives = re.split(r"(?i)\s+or\s+(?=.+?(?:[<>=]|\s(?:in|is|contains)\b))", where)
        both = " or ".join(f"{each} and {added[at]}" for each in alternatives)
        return [*added[:at], both, *added[at + 1 :]]


def _words(name: str, value: Any) -> list[str]:
    if value is None or isinstance(value, bool):
        return [flag(name)] if value else []
    is_list = isinstance(value, list | tuple)
    return [flag(name), ",".join(map(str, value)) if is_list else str(value)]
