"""Options as fields of dataclasses: how they are declared, spelled and checked."""

import dataclasses
import difflib
import numbers
from collections.abc import Mapping, Sequence
from dataclasses import field
from typing import Any, TypeVar

from covey.errors import CoveyError

AnyOptions = TypeVar("AnyOptions")


def option(help: str, default: Any = None, **metadata: Any) -> Any:
    """A field with its help text.

    `methods` names the only methods that take it, and `least` makes it a whole number from there.
    """
    return field(default=default, metadata={"help": help, **metadata})


def build(kind: type[AnyOptions], given: Mapping[str, Any]) -> AnyOptions:
    """Options from keywords, with the nearest match for a mistyped one."""
    known = [each.name for each in dataclasses.fields(kind)]  # type: ignore[arg-type]
    for name in given:
        require_one_of("option", name, known)
    return kind(**given)


def flag(name: str) -> str:
    """How an option is spelled on the command line."""
    return "-k" if name == "k" else "--" + name.replace("_", "-")


def require_one_of(what: str, value: Any, known: Sequence[str]) -> None:
    """Refuse any other value, and name the nearest."""
    if value not in known:
        near = difflib.get_close_matches(str(value), known, n=1)
        remedy = f"Did you mean {near[0]}?" if near else f"Choose from {', '.join(known)}."
        raise CoveyError(f"There is no {what} {value!r}. {remedy}")


def require_whole(name: str, value: Any, least: int) -> None:
    """Refuse all but a whole number from `least`."""
    if not isinstance(value, numbers.Integral) or int(value) < least:
        raise CoveyError(f"{name} cannot be {value!r}. Give a whole number from {least}.")
