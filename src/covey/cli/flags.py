"""Command-line flags made from a dataclass of options, so that the two cannot drift apart."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from covey.option_fields import flag
from covey.table.read_options import Columns

_PARSED_AS: dict[Any, Any] = {
    bool: bool,
    int: int,
    int | None: int,
    float | None: float,
    Columns: list[str],
}

Command = Callable[..., None]


def flags_from(options: type) -> Callable[[Command], Command]:
    """Give a command a flag for each field. It receives those that were used, as keywords."""
    # Dataclasses list inherited fields first, and those are the least often wanted.
    owners = [inspect.get_annotations(base) for base in options.__mro__]
    by_name = {field.name: field for field in dataclasses.fields(options)}
    fields = [by_name[name] for names in owners for name in names if name in by_name]

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            for field in fields:
                if given[field.name] in (field.default, []):
                    del given[field.name]
                elif isinstance(given[field.name], list):  # The flag may be repeated.
                    given[field.name] = ",".join(given[field.name])
            command(**given)

        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        parameters = [*own, *map(_parameter, fields)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def _parameter(field: dataclasses.Field[Any]) -> inspect.Parameter:
    kind = _PARSED_AS.get(field.type, str)
    metavar = "LIST" if field.type == Columns else None
    option = typer.Option(flag(field.name), help=field.metadata["help"], metavar=metavar)
    return inspect.Parameter(
        field.name,
        inspect.Parameter.KEYWORD_ONLY,
        default=field.default,
        annotation=Annotated[kind, option],
    )
