"""Messages in the page's words: each flag becomes the control that it stands for.

Messages are written once, for the terminal. A new one needs nothing here, as long as its options
are in `FORM_FIELDS` and it puts the user's own text in quotes.
"""

import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, TypedDict

from covey.advice import Advice, Setting, Values, curled
from covey.web.form_fields import FORM_FIELDS, JOBS, choices_of, option_field

_OTHER_COMMANDS = {"inspect": "The list of columns", "predict": "the downloaded model"}
_OTHER_OPTIONS = {"export": "“Download”"}
_TOKEN = re.compile(
    r"""(?<![^\s(])(?:".*?"|'.*?')(?!\w) | “.*?”  # The user's text.
    | `covey\ (?P<command>\w+)[^`]*`
    | (?<![\w-])(?:--(?P<flag>[a-z]+(?:-[a-z]+)*)|-?(?P<k>k))(?![\w'’-]|\.\w|\ ?=\ )""",
    re.VERBOSE,
)
_VALUE = re.compile(
    r"""=(?P<joined>\S+)|\ "(?P<quoted>[^"]*)"|\ (?P<word>\w+(?:[-.]+\w+)*%?)""", re.X
)
# What one does to a flag, and what one does to a control.
_VERBS = {"pass": "set", "add": "set", "omit": "clear", "give it to": "set it to"}
_VERB = re.compile(rf"(?i)\b(?:{'|'.join(_VERBS)})(?= $)")


class Control(TypedDict):
    """A link or a button in a message."""

    text: str
    field: str | None
    """The option whose field it leads to. Without one, it is a button."""
    settings: dict[str, Any]
    """The values that it fills in."""
    job: str | None


Part = str | Control


def worded(message: str) -> list[Part]:
    """A message as text and controls."""
    parts: list[Part] = []
    for piece in message.parts if isinstance(message, Advice) else [message]:
        for part in [_setting(piece)] if isinstance(piece, Setting) else _scan(piece):
            if parts and isinstance(parts[-1], str) and not isinstance(part, str):
                parts[-1] = _VERB.sub(_page_verb, parts[-1])
            parts.append(part)
    return [curled(part) if isinstance(part, str) else part for part in parts if part]


def plain(message: str) -> str:
    """A message where there is no room for a control."""
    return "".join(p if isinstance(p, str) else f"“{p['text']}”" for p in worded(message))


def undoing(decision: Mapping[str, Any]) -> list[Part]:
    """The control that undoes a decision, as a summary or an inspection lists it."""
    from covey.table.column_names import present_columns

    try:
        values = Setting.of(words := shlex.split(decision["undo"])).values
    except ValueError:
        return worded(decision["undo"])
    is_flags = len(words) == 2 * len(values) and all(w.startswith("--") for w in words[::2])
    if not (is_flags and decision["columns"] and all(map(_takes_columns, values))):
        parts = worded(re.sub(r" [A-Z]{3,}$", "", decision["undo"]))  # Less a placeholder, as NAME.
        return [" and " if part == " " else part for part in parts]
    named = {name: present_columns(str(v), decision["columns"]) for name, v in values.items()}
    if {"quantity", "ordered", "category"} & named.keys():  # On the page, a kind sets no role.
        named["use"] = [column for columns in named.values() for column in columns]
    first = "use" if "use" in named else next(iter(named))
    text = f"set to “{FORM_FIELDS[first].label}”"
    return [Control(text=text, field=first, settings=named, job=None)]


def _scan(text: str) -> Iterator[Part]:
    """Split plain text at each flag and command."""
    done = 0
    for token in _TOKEN.finditer(text):
        if token.lastgroup is None or token.start() < done:
            continue
        yield text[done : token.start()]
        done = token.end()
        if command := token["command"]:
            yield _command(command)
            continue
        name = token[token.lastgroup].replace("-", "_")
        after = _VALUE.match(text, done)
        if after and (value := _value(name, after)) is not None:
            done = after.end()
            yield _option(name, value)
        else:
            yield _option(name, True if _is_switch(name) else None)
    yield text[done:]


def _value(name: str, after: re.Match[str]) -> str | None:
    """The option's value, if that is what follows its flag, rather than the rest of a sentence."""
    if (word := after["word"]) is None:
        return None if _is_switch(name) else after["joined"] or after["quoted"]
    if name not in FORM_FIELDS:
        return word if word in ("xlsx", "png", "svg") else None
    is_value = word in choices_of(name) or word[0].isdecimal() or word == "none"
    return word if is_value and not _is_switch(name) else None


def _option(name: str, value: str | bool | None) -> Part:
    if name not in FORM_FIELDS:
        return _OTHER_OPTIONS.get(name) or f"“{name.replace('_', '-')}” (on the command line)"
    text = FORM_FIELDS[name].label
    if isinstance(value, str):
        text += ": " + choices_of(name).get(value, value).partition(":")[0]
    settings = {} if value is None else _filled({name: value})
    return Control(text=text, field=name, settings=settings, job=None)


def _command(name: str) -> Part:
    if name in JOBS:
        return Control(text=JOBS[name].label, field="job", settings={}, job=name)
    return _OTHER_COMMANDS.get(name, f"“{name}” (on the command line)")


def _setting(setting: Setting) -> Part:
    if setting.job is None and len(setting.values) == 1:
        return _option(*next(iter(setting.values.items())))
    text = JOBS["track"].label if setting.job == "track" else "Set this up"
    return Control(text=text, field=None, settings=_filled(setting.values), job=setting.job)


def _filled(values: Values) -> dict[str, Sequence[str] | bool | None]:
    """The values as the page's fields hold them."""
    return {
        name: [value] if isinstance(value, str) and _takes_columns(name) else value
        for name, value in values.items()
        if name in FORM_FIELDS
    }


def _takes_columns(name: str) -> bool:
    return name in FORM_FIELDS and FORM_FIELDS[name].choices == "columns"


def _is_switch(name: str) -> bool:
    return name in FORM_FIELDS and option_field(name).type is bool


def _page_verb(verb: re.Match[str]) -> str:
    changed = _VERBS[verb[0].lower()]
    return changed.capitalize() if verb[0][0].isupper() else changed
