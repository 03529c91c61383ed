"""Write a result wherever the options ask."""

import json
from pathlib import Path

from covey import progress
from covey.errors import CoveyError
from covey.jobs.options import Options
from covey.jobs.outputs import (
    FOLDER_FILES,
    check_labels_target,
    deliver_labels,
    require_replaceable,
)
from covey.jobs.result import Result
from covey.table.atomic import all_or_none
from covey.table.names import split_list
from covey.table.sources.urls import is_url

_CHART_FORMATS = ("png", "svg")


def check_destinations(options: Options) -> None:
    """Refuse before the work what would be refused after it."""
    exports = split_list(options.export)
    if unknown := set(exports) - {*_CHART_FORMATS, "xlsx"}:
        raise CoveyError(f"--export cannot make {min(unknown)!r}. Choose from png, svg, xlsx.")
    if options.labels is not None:
        check_labels_target(options.labels, options.labels_table, options.overwrite)
    if options.out is None:
        if exports:
            raise CoveyError("--export has nowhere to write. Add --out with a folder.")
        return
    if is_url(options.out):
        raise CoveyError("--out takes a folder. To write to a database, use --labels.")
    folder = Path(options.out).expanduser()
    for place in (
        folder / "charts" if set(exports) - {"xlsx"} else folder,
        folder,
        *folder.parents,
    ):
        if place.exists() and not place.is_dir():
            raise CoveyError(
                f"{place} is a file. Give --out a folder, or use --labels for one file."
            )
    names = [*FOLDER_FILES, "tables.xlsx"] if "xlsx" in exports else FOLDER_FILES
    require_replaceable([folder / name for name in names], [], options.overwrite)


def deliver(result: Result, options: Options) -> None:
    """Write the folder, its exports and the labels, and print the summary, as far as asked."""
    progress.advance("Writing the results")
    if options.out is not None:
        _write_folder(result, Path(options.out).expanduser(), options)
    if options.labels is not None:
        deliver_labels(result, options.labels, options.labels_table, options.overwrite)
    if options.json:
        print(json.dumps(result.summary(), indent=2))


def _write_folder(result: Result, folder: Path, options: Options) -> None:
    """No file is replaced until all are ready, so a failure never leaves two runs mixed."""
    exports, overwrite = split_list(options.export), options.overwrite
    with all_or_none():
        if formats := [each for each in exports if each in _CHART_FORMATS]:
            result.save_charts(folder / "charts", formats, overwrite=overwrite)
        if "xlsx" in exports:
            result.save_tables(folder / "tables.xlsx", overwrite=overwrite)
        result.write(folder, overwrite=overwrite)
