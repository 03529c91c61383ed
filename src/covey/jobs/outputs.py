"""Where results may be written: never over an input, nor over a file that Covey did not write."""

import json
import os
import re
import zipfile
from collections.abc import Iterable
from pathlib import Path
from typing import Protocol

import numpy as np
import polars as pl

from covey.arrays import Bools, Floats, Ints
from covey.errors import CoveyError
from covey.table.atomic import SIGNATURES
from covey.table.sources.urls import is_url
from covey.table.table import Table
from covey.table.write import check_name

FOLDER_FILES = ("labels.csv", "report.html", "model.covey", "summary.json")
# The columns by which Covey knows its tables: labels, and tracking's paths, shares and moves.
_OWN_COLUMNS = (
    {"cluster", "cluster_name", "confidence", "outlier"},
    {"moves", "last_cluster_name"},
    {"period", "cluster", "cluster_name", "size", "share"},
    {"from_cluster", "from_cluster_name", "to_cluster", "to_cluster_name"},
)


def added_columns(
    labels: Ints, names: list[str], confidence: Floats, outlier: Bools
) -> pl.DataFrame:
    """The columns that follow the user's own. They are empty for a row set aside."""
    added = pl.DataFrame(
        {
            "cluster": labels.astype(np.int64),
            "cluster_name": pl.Series(names).gather(np.maximum(labels, 0)),
            "confidence": np.round(confidence, 4),
            "outlier": outlier,
        }
    )
    return added.select(pl.when(pl.col("cluster") >= 0).then(pl.all()))


class Labels(Protocol):
    """Rows with their groups."""

    @property
    def table(self) -> Table: ...

    def write_labels(
        self, target: str | Path, database_table: str | None, overwrite: bool
    ) -> None: ...


def check_labels_target(target: str | Path, name: str | None, overwrite: bool) -> None:
    """Refuse before the work what `deliver_labels` would refuse after it."""
    check_name(target, name)
    if not is_url(target):
        require_replaceable([Path(target).expanduser()], [], overwrite)


def deliver_labels(labels: Labels, target: str | Path, name: str | None, overwrite: bool) -> None:
    """Write the rows and their groups to a file, or to the table `name` of a database."""
    if not is_url(target):
        require_replaceable([Path(target).expanduser()], labels.table.paths, overwrite)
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
            return _is_own_table(set(re.split(r"[,\t\r\n]", file.readline(2**22).decode())))
    except (KeyError, OSError, TypeError, ValueError, pl.exceptions.PolarsError):
        return False
