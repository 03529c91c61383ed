"""Write a result wherever the options ask."""

import json
from pathlib import Path

from covey import progress
from covey.errors import CoveyError
from covey.jobs.options import Options
from covey.jobs.outputs import FOLDER_FILES, deliver_labels, require_replaceable
from covey.jobs.result import Result
from covey.table.names import split_list

_CHART_FORMATS = ("png", "svg")


def check_destinations(options: Options) -> None:
    """Refuse before the work what would be refused after it."""
    exports = split_list(options.export)
    if unknown := set(exports) - {*_CHART_FORMATS, "xlsx"}:
        raise CoveyError(f"--export cannot make {min(unknown)!r}. Choose from png, svg, xlsx.")
    if options.out is None:
        if exports:
            raise CoveyError("--export has nowhere to write. Add --out with a folder.")
        return
    folder = Path(options.out).expanduser()
    if folder.exists() and not folder.is_dir():
        raise CoveyError(f"{folder} is a file. Give --out a folder, or use --labels for one file.")
    names = [*FOLDER_FILES, "tables.xlsx"] if "xlsx" in exports else FOLDER_FILES
    require_replaceable([folder / name for name in names], [], options.overwrite)


def deliver(result: Result, options: Options) -> None:
    """Write the folder, its exports and the labels, and print the summary, as far as asked."""
    progress.advance("Writing the results")
    if options.out is not None:
        result.write(options.out, overwrite=options.overwrite)
    if options.out is not None and (exports := split_list(options.export)):
        folder = Path(options.out).expanduser()
        if "xlsx" in exports:
            result.save_tables(folder / "tables.xlsx", overwrite=options.overwrite)
        if formats := [each for each in exports if each in _CHART_FORMATS]:
            result.save_charts(folder / "charts", formats)
    if options.labels is not None:
        deliver_labels(result, options.labels, options.labels_table, options.overwrite)
    if options.json:
        print(json.dumps(result.summary(), indent=2))
