"""Options as fields of dataclasses: how they are declared, checked and documented."""

import dataclasses
import difflib
import inspect
import numbers
import re
import textwrap
from collections.abc import Callable, Mapping, Sequence
from typing import Any, TypeVar

from covey.errors import CoveyError

AnyOptions = TypeVar("AnyOptions")
Function = TypeVar("Function", bound=Callable[..., Any])


def option(help: str, default: Any = None, **metadata: Any) -> Any:
    """Declare an option: a dataclass field with its help text.

    In `metadata`, `methods` names the only methods that take the option, and `least` requires an
    integer of at least that value.
    """
    return dataclasses.field(default=default, metadata={"help": help, **metadata})


def build(kind: type[AnyOptions], given: Mapping[str, Any]) -> AnyOptions:
    """Build options from keywords. For a mistyped keyword, the error suggests the nearest."""
    known = [each.name for each in dataclasses.fields(kind)]  # type: ignore[arg-type]
    for name in given:
        require_one_of("option", name, known)
    return kind(**given)


def flag(name: str) -> str:
    """Return the option's spelling on the command line."""
    return "-k" if name == "k" else "--" + name.replace("_", "-")


def require_one_of(what: str, value: Any, known: Sequence[str]) -> None:
    """Raise `CoveyError` unless `value` is in `known`, and suggest the nearest match."""
    if value not in known:
        near = difflib.get_close_matches(str(value), known, n=1)
        remedy = f"Did you mean {near[0]}?" if near else f"Choose from {', '.join(known)}."
        raise CoveyError(f"There is no {what} {value!r}. {remedy}")


def require_whole(name: str, value: Any, least: int) -> None:
    """Raise `CoveyError` unless `value` is an integer of at least `least`."""
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise CoveyError(f"{name} cannot be {value!r}. Give a whole number from {least}.")


def with_headings(options: type) -> list[tuple[dataclasses.Field[Any], str]]:
    """Return each field with its heading, in the order in which help lists them.

    The fields named in `options.common` come first. Each of the others comes under the `heading`
    of the class that declares it, subclasses before their bases.
    """
    headings = dict.fromkeys(getattr(options, "common", ()), "Common options")
    for base in options.__mro__:
        for name in inspect.get_annotations(base):
            headings.setdefault(name, vars(base).get("heading", "Options"))
    fields = {field.name: field for field in dataclasses.fields(options)}
    return [(fields[name], heading) for name, heading in headings.items() if name in fields]


def document_options(options: type) -> Callable[[Function], Function]:
    """Add an entry for each option to the numpydoc Parameters of the decorated function."""

    def decorate(function: Function) -> Function:
        entries = ""
        for field, _ in with_headings(options):
            kind = re.sub(r"[\w.]+\.", "", inspect.formatannotation(field.type))
            text = textwrap.indent(textwrap.fill(field.metadata["help"], 88), "    ")
            entries += f"{field.name} : {kind}, default={field.default!r}\n{text}\n"
        written = inspect.getdoc(function) or ""  # There is none under python -OO.
        function.__doc__ = written.replace("\nReturns\n", entries + "\nReturns\n", 1)
        return function

    return decorate
