"""The form: from option dataclasses to controls, and from what was filled in to keywords."""

import dataclasses
from collections.abc import Mapping
from typing import Any

from covey import api
from covey.errors import CoveyError
from covey.jobs.options import flag
from covey.web.offers import OFFERS

Filled = Mapping[str, bool | int | float | str | list[str] | None]

_NUMBERS: dict[Any, type] = {int: int, int | None: int, float: float, float | None: float}


def controls(options: type) -> list[dict[str, Any]]:
    """What the page needs to draw each offered field of a dataclass."""
    return [_control(field) for field in _offered_fields(options).values()]


def keywords(options: type, filled: Filled) -> dict[str, Any]:
    """The values that belong to this dataclass, typed. Blanks are left to their defaults."""
    if refused := [name for name in filled if name not in OFFERS]:
        raise CoveyError(f"The page has no option {refused[0]!r}. Use the command line for it.")
    return {
        name: _typed(field, filled[name])
        for name, field in _offered_fields(options).items()
        if filled.get(name) not in (None, "", [])
    }


def _offered_fields(options: type) -> dict[str, dataclasses.Field[Any]]:
    fields = {field.name: field for field in dataclasses.fields(options)}
    return {name: fields[name] for name in OFFERS if name in fields}


def _control(field: dataclasses.Field[Any]) -> dict[str, Any]:
    label, place, picks, method_picks = OFFERS[field.name]
    is_menu = isinstance(picks, Mapping)
    return {
        "name": field.name,
        "flag": flag(field.name),
        "label": label,
        "help": field.metadata["help"],
        "default": None if field.default is dataclasses.MISSING else field.default,
        "methods": field.metadata.get("methods"),
        "place": place,
        "kind": "choice" if is_menu else picks or ("switch" if field.type is bool else "text"),
        "choices": picks if is_menu else None,
        "method_choices": method_picks or {},
        "rereads": _rereads(field.name),
    }


def _rereads(name: str) -> str | None:
    """What the page must look at again when this option changes."""
    if name in _offered_fields(api.ReadOptions):
        return "table"
    return "roles" if name in _offered_fields(api.InspectOptions) else None


def _typed(field: dataclasses.Field[Any], value: Any) -> Any:
    offer = OFFERS[field.name]
    is_switch, is_list = isinstance(value, bool), isinstance(value, list)
    if is_switch != (field.type is bool) or (is_list and offer.picks != "columns"):
        raise CoveyError(f"{offer.label} cannot be {value!r}. {field.metadata['help']}")
    if is_switch or is_list:
        return value
    parse = _NUMBERS.get(field.type, str)
    try:
        return parse(str(value))
    except ValueError:
        wanted = "a whole number" if parse is int else "a number"
        raise CoveyError(f"{flag(field.name)} cannot be {value!r}. Give {wanted}.") from None
