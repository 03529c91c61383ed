"""`Advice`: a message that is also data, so that each front end can offer its remedy in its way.

A plain string that names a flag is advice too: the web page finds the flag in it. Build an `Advice`
where a remedy sets several options at once, changes the job, or holds the user's own text.
"""

import re
import shlex
from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

Values = Mapping[str, str | bool | None]
_QUOTED = re.compile(
    r"""`[^`]*` | “[^”]*” | (?<![\w-])--[a-z-]+[ =](?:"[^"]*"|'[^']*')  # These stay as they are.
    | (?<![^\s(])"(?P<text>.*?)"(?![\w"])""",
    re.VERBOSE,
)


class Setting(NamedTuple):
    """A change of options that a message suggests."""

    typed: str
    """How the terminal shows it: as flags, or as a whole command."""
    values: Values
    """The value of each option, by its name in Python. None clears an option."""
    job: str | None = None
    """The command that takes these options, if it matters."""

    @classmethod
    def of(cls, words: Sequence[str]) -> Self:
        """The setting that these flags make. Each is followed by its value, but a last switch."""
        names = [word.lstrip("-").replace("-", "_") for word in words[::2]]
        values: list[str | bool] = [*words[1::2], True]
        return cls(shlex.join(words), dict(zip(names, values, strict=False)))


class Advice(str):
    """A cause, and the settings that mend it. As a string, it is what the terminal prints.

    It can stand wherever a message does: among caveats and notes, or in a `CoveyError`. Joining it
    to other text gives a plain string, so pass its `parts` to a new `Advice` instead.
    """

    parts: tuple[str | Setting, ...]
    is_on_shape: bool
    """Whether it says that the table is not one row for each thing, which must be read first."""

    def __new__(cls, *parts: str | Setting, is_on_shape: bool = False) -> Self:
        text = "".join(part.typed if isinstance(part, Setting) else part for part in parts)
        advice = super().__new__(cls, text)
        advice.parts, advice.is_on_shape = parts, is_on_shape
        return advice


def is_on_shape(message: str) -> bool:
    """Whether a caveat is advice on the table's shape."""
    return isinstance(message, Advice) and message.is_on_shape


def split_caveats(caveats: Sequence[str]) -> tuple[list[str], list[str]]:
    """The caveats that are advice on the table's shape, and the others."""
    return list(filter(is_on_shape, caveats)), [each for each in caveats if not is_on_shape(each)]


def curled(message: str) -> str:
    """A message with a page's curly quotes, except in what is meant to be typed."""
    return _QUOTED.sub(lambda hit: hit[0] if hit["text"] is None else f"“{hit['text']}”", message)
