"""Command-line flags made from a dataclass of options, and help that lists them by heading."""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

from covey.option_fields import flag, with_headings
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
    fields = with_headings(options)

    def decorate(command: Command) -> Command:
        @functools.wraps(command)
        def run(**given: Any) -> None:
            for field, _ in fields:
                if given[field.name] in (field.default, []):
                    del given[field.name]
                elif isinstance(given[field.name], list):  # The flag may be repeated.
                    given[field.name] = ",".join(given[field.name])
            command(**given)

        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        parameters = [*own, *(_parameter(field, heading) for field, heading in fields)]
        run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        run.__annotations__ = {each.name: each.annotation for each in parameters}
        return run

    return decorate


def _parameter(field: dataclasses.Field[Any], heading: str) -> inspect.Parameter:
    metavar = "LIST" if field.type == Columns else None
    option = typer.Option(
        flag(field.name), help=field.metadata["help"], metavar=metavar, rich_help_panel=heading
    )
    annotation: Any = Annotated[_PARSED_AS.get(field.type, str), option]
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(field.name, kind, default=field.default, annotation=annotation)


class CommandWithHeadings(TyperCommand):
    """Lists options under their headings in plain help. Typer's own panels need a slow import."""

    def format_options(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[Any]] = {}
        for each in self.get_params(ctx):
            heading = getattr(each, "rich_help_panel", None) or f"{each.param_type_name.title()}s"
            sections.setdefault(heading, []).append(each.get_help_record(ctx))
        for heading, records in sections.items():
            with formatter.section(heading):
                formatter.write_dl(records)
