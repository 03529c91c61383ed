"""The files that the page offers for a result."""

import io
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from covey.errors import CoveyError

if TYPE_CHECKING:
    from covey import Result


def _write_main_files(result: "Result", folder: Path) -> None:
    from covey.io.write import mark_for_excel

    result.write(folder)
    for file in folder.glob("*.csv"):
        mark_for_excel(file)


def _write_workbook(result: "Result", folder: Path) -> None:
    result.save_tables(folder / "tables.xlsx")


def _write_charts(result: "Result", folder: Path) -> None:
    result.save_charts(folder / "charts", ("png", "svg"))


class Download(NamedTuple):
    """A downloadable file. One whose name ends in .zip holds all that its writers wrote."""

    label: str
    help: str
    writers: tuple[Callable[["Result", Path], None], ...] = (_write_main_files,)


DOWNLOADS = {
    "everything.zip": Download(
        "Everything", "All the files below", (_write_main_files, _write_workbook, _write_charts)
    ),
    "report.html": Download("Report", "One file to send, opens offline"),
    "labels.csv": Download("Your rows", "Each with its group"),
    "tables.xlsx": Download("Tables", "The report's figures, for Excel", (_write_workbook,)),
    "charts.zip": Download("Charts", "As PNG and SVG pictures", (_write_charts,)),
    "model.covey": Download("Model", "Places new rows in these groups"),
    "summary.json": Download("Summary", "For other programs"),
}


def make_download(result: "Result", name: str) -> bytes:
    """The contents of one of `DOWNLOADS`. Nothing stays on disk."""
    if name not in DOWNLOADS:
        raise CoveyError(f"There is no such download. Choose from {', '.join(DOWNLOADS)}.")
    with tempfile.TemporaryDirectory(prefix="covey-") as temporary:
        folder = Path(temporary)
        for write in DOWNLOADS[name].writers:
            write(result, folder)
        return _zipped(folder) if name.endswith(".zip") else (folder / name).read_bytes()


def _zipped(folder: Path) -> bytes:
    contents = io.BytesIO()
    with zipfile.ZipFile(contents, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for file in sorted(filter(Path.is_file, folder.rglob("*"))):
            archive.write(file, file.relative_to(folder))
    return contents.getvalue()
