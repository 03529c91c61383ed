"""Write results where the options ask: never over an input, nor over someone else's file."""

import json
import os
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from covey import progress
from covey.errors import CoveyError
from covey.io.atomic import SIGNATURES, all_or_none
from covey.io.sources.connection import is_url
from covey.io.write import check_name
from covey.pipeline.labels import Labelled
from covey.pipeline.options import Options
from covey.table.column_names import split_list

if TYPE_CHECKING:
    from covey.pipeline.result import Result

_CHART_FORMATS = ("png", "svg")
FOLDER_FILES = ("labels.csv", "report.html", "model.covey", "summary.json")
# The columns by which Covey knows its tables: labels, and tracking's paths, shares and moves.
_OWN_COLUMNS = (
    {"cluster", "cluster_name", "confidence", "outlier"},
    {"moves", "last_cluster_name"},
    {"period", "cluster", "cluster_name", "size", "share"},
    {"from_cluster", "from_cluster_name", "to_cluster", "to_cluster_name"},
)


def check_labels_target(target: str | Path, name: str | None, overwrite: bool) -> None:
    """Refuse before the work what `deliver_labels` would refuse after it."""
    check_name(target, name)
    if not is_url(target):
        require_replaceable([Path(target).expanduser()], [], overwrite)


def deliver_labels(labels: Labelled, target: str | Path, name: str | None, overwrite: bool) -> None:
    """Write the rows and their groups to a file, or to the table `name` of a database."""
    if not is_url(target):
        require_replaceable(
            [Path(target).expanduser()], labels.labelled.rows.dataset.schema_sample.paths, overwrite
        )
    labels.write_labels(target, name, overwrite)


def require_replaceable(targets: Iterable[Path], inputs: Iterable[Path], overwrite: bool) -> None:
    """Refuse a target that is one of the inputs or, unless `overwrite`, is someone else's file."""
    inputs = [path for path in inputs if path.exists()]
    for target in filter(os.path.isfile, targets):
        if any(target.samefile(path) for path in inputs):
            raise CoveyError(f"{target} is an input, so it is not replaced. Choose another --out.")
        if not overwrite and not _written_by_covey(target):
            raise CoveyError(
                f"{target} exists, and Covey did not write it. "
                "Choose another --out, or add --overwrite."
            )


def _is_own_table(columns: set[str]) -> bool:
    return any(own <= columns for own in _OWN_COLUMNS)


def _written_by_covey(path: Path) -> bool:
    try:
        if path.stat().st_size == 0:
            return True
        if zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as archive:
                if "model.json" in archive.namelist():
                    return b'"covey_format"' in archive.open("model.json").read(100)
                return b"Covey" in archive.open("docProps/core.xml").read(4096)
        if path.suffix == ".json":
            return {"verdict", "clusters", "engine"} <= set(json.loads(path.read_bytes()))
        if path.suffix == ".parquet":
            return _is_own_table(set(pl.read_parquet_schema(path)))
        with path.open("rb") as file:
            if path.suffix in SIGNATURES:
                return SIGNATURES[path.suffix] in file.read(4096)
            header = file.readline(2**22).decode("utf-8-sig")
            return _is_own_table(set(re.split(r"[,\t\r\n]", header)))
    except (KeyError, OSError, TypeError, ValueError, pl.exceptions.PolarsError):
        return False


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


def deliver(result: "Result", options: Options) -> None:
    """Write the folder, its exports and the labels, and print the summary, as far as asked."""
    progress.advance("Writing the results")
    if options.out is not None:
        _write_folder(result, Path(options.out).expanduser(), options)
    if options.labels is not None:
        deliver_labels(result, options.labels, options.labels_table, options.overwrite)
    if options.json:
        print(json.dumps(result.summary(), indent=2))


def _write_folder(result: "Result", folder: Path, options: Options) -> None:
    """Write the four files and the exports. None is replaced until all are ready."""
    exports, overwrite = split_list(options.export), options.overwrite
    with all_or_none():
        if formats := [each for each in exports if each in _CHART_FORMATS]:
            result.save_charts(folder / "charts", formats, overwrite=overwrite)
        if "xlsx" in exports:
            result.save_tables(folder / "tables.xlsx", overwrite=overwrite)
        result.write(folder, overwrite=overwrite)
