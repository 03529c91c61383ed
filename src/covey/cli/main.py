"""The `covey` command: each subcommand calls `covey.api` and prints the result."""

import gc
import json
import sys
from collections.abc import Callable
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import covey
from covey import api
from covey.cli.flags import CommandWithHeadings, flags_from
from covey.cli.waiting import waiting
from covey.engines.scratch import unwind_on_termination
from covey.errors import CoveyError

app = typer.Typer(
    help="Give it a table and it finds the groups in it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

Sources = Annotated[
    list[str],
    typer.Argument(
        metavar="SOURCE...", help="Files, a glob, a database URL, or - for standard input."
    ),
]
ModelFile = Annotated[Path, typer.Argument(metavar="MODEL", help="A saved model.covey.")]
AsJson = Annotated[bool, typer.Option("--json", help="Print the result as JSON.")]


def _edit(metavar: str, help: str) -> Any:
    return typer.Option(metavar=metavar, help=help, rich_help_panel="Edits")


def _one_source(sources: list[str]) -> str | list[str]:
    return sources[0] if len(sources) == 1 else sources


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"covey {covey.__version__}")
        raise typer.Exit


@app.callback()
def _common(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    pass


@app.command(cls=CommandWithHeadings)
@flags_from(api.Options)
def cluster(sources: Sources, **options: Any) -> None:
    """Find the groups in a table, name them, and say whether they are real."""
    from covey.cli.printing import print_result

    _fit_and_print(api.cluster, print_result, sources, options)


@app.command(cls=CommandWithHeadings)
@flags_from(api.ReviseOptions)
def revise(
    model: ModelFile,
    sources: Sources,
    merge: Annotated[list[str] | None, _edit("A,B", "Join these groups. May be repeated.")] = None,
    split: Annotated[list[str] | None, _edit("A", "Divide this group in two.")] = None,
    shorten: Annotated[int | None, _edit("N", "Keep the N columns that best place a row.")] = None,
    **options: Any,
) -> None:
    """Merge or split a saved model's groups, or shorten it to fewer columns."""
    from covey.cli.printing import print_result

    edits = {"merge": merge, "split": split, "shorten": shorten}
    _fit_and_print(partial(api.revise, model), print_result, sources, options | edits)


@app.command(cls=CommandWithHeadings)
@flags_from(api.TrackOptions)
def track(sources: Sources, **options: Any) -> None:
    """Follow each --id through --time, in one set of groups for all periods."""
    from covey.report.tracking_page import print_tracking

    _fit_and_print(api.track, print_tracking, sources, options)


def _fit_and_print(
    job: Callable[..., Any],
    show: Callable[[Any], None],
    sources: list[str],
    options: dict[str, Any],
) -> None:
    as_json = options.pop("json", False)
    with waiting():
        result = job(_one_source(sources), **options)
    _print_summary(_print_json if as_json else show, result.summary(), options.get("labels"))
    if "out" in options:
        print(f"The report is {Path(options['out'], 'report.html')}", file=sys.stderr)


@app.command(cls=CommandWithHeadings)
@flags_from(api.PredictOptions)
def predict(model: ModelFile, sources: Sources, as_json: AsJson = False, **options: Any) -> None:
    """Place new rows in a saved model's groups."""
    from covey.cli.printing import print_prediction

    with waiting():
        prediction = api.predict(model, _one_source(sources), **options)
    _print_summary(
        _print_json if as_json else print_prediction, prediction.summary(), options.get("out")
    )


@app.command(cls=CommandWithHeadings)
@flags_from(api.UpdateOptions)
def update(model: ModelFile, sources: Sources, **options: Any) -> None:
    """Fold new rows into a saved model's centres, and write a new model."""
    out = options.setdefault("out", model.parent / f"{model.stem}-updated.covey")
    with waiting():
        updated = api.update(model, _one_source(sources), **options)
    for number, (name, share) in enumerate(zip(updated.names, updated.shares, strict=True)):
        print(f"{number}  {share:4.0%}  {name}")
    print(f"The new model is {out}", file=sys.stderr)


@app.command(cls=CommandWithHeadings)
@flags_from(api.InspectOptions)
def inspect(sources: Sources, as_json: AsJson = False, **options: Any) -> None:
    """Show how a table is read, and each column's role."""
    from covey.cli.printing import print_inspection

    with waiting():
        inspection = api.inspect(_one_source(sources), **options)
    (_print_json if as_json else print_inspection)(inspection)


@app.command(cls=CommandWithHeadings)
@flags_from(api.CompareOptions)
def compare(sources: Sources, as_json: AsJson = False, **options: Any) -> None:
    """Set Covey's methods beside scikit-learn's, all scored in one space."""
    from covey.report.comparison import PAGE, print_comparison

    with waiting():
        comparison = api.compare(_one_source(sources), **options)
    (_print_json if as_json else print_comparison)(comparison.summary())
    if "out" in options:
        print(f"The table and its charts are in {Path(options['out'], PAGE)}", file=sys.stderr)


@app.command()
def sql(
    model: ModelFile,
    dialect: Annotated[str, typer.Option(metavar="NAME", help="Dialect of SQL.")] = "postgres",
    table: Annotated[str, typer.Option(metavar="NAME", help="Table that holds the rows.")] = "data",
) -> None:
    """Print a query that places rows in a saved model's groups."""
    print(api.sql(model, dialect, table))


@app.command()
def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="Port on this computer.")] = 8765,
    max_upload: Annotated[int, typer.Option(min=1, metavar="MB", help="Largest file.")] = 200,
    open_browser: Annotated[bool, typer.Option("--open/--no-open", help="Open a browser.")] = True,
) -> None:
    """Do the same job in a browser."""
    from covey.web.app import serve

    serve(port, max_upload, open_browser)


def _print_summary(show: Callable[[Any], None], summary: Any, labels: str | None) -> None:
    """Print the summary, on standard error if the labels went to standard output."""
    with redirect_stdout(sys.stderr if labels == "-" else sys.stdout):
        show(summary)


def _print_json(result: Any) -> None:
    print(json.dumps(result, indent=2, allow_nan=False))


def main() -> None:
    """Run the command. An error that the user can mend prints one line, and exits with 2."""
    # A console may lack a letter, but a query or a name sent to a file or a pipe must keep it.
    for stream in (sys.stdout, sys.stderr):
        encoding = None if stream.isatty() else "utf-8"
        stream.reconfigure(encoding=encoding, errors="replace")  # type: ignore[union-attr]
    # Most objects here belong to libraries and never die, so searching them for cycles is wasted.
    gc.set_threshold(200_000)
    unwind_on_termination()
    try:
        app(prog_name="covey")
    except CoveyError as error:
        _fail(str(error))
    except MemoryError:
        _fail("The table does not fit in memory. Add --engine disk, or use fewer columns.")
    finally:
        gc.freeze()


def _fail(message: str) -> None:
    print(f"covey: {message}", file=sys.stderr)
    sys.exit(2)
