"""The HTTP API of the page: uploads, previews, runs, the report and downloads."""

import io
import tempfile
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from fastapi import APIRouter, Body, Depends, Request
from fastapi.responses import HTMLResponse, Response

from covey import api
from covey.errors import CoveyError
from covey.web.form_fields import JOBS, Filled, controls, keywords
from covey.web.guard import MEGABYTE, too_large
from covey.web.runs import Run
from covey.web.uploads import Upload, Uploads

if TYPE_CHECKING:
    import polars as pl

    from covey import Result

_ROWS = 5
_LONGEST_CELL = 80

UPLOAD_PATH = "/api/tables"
_TABLE = UPLOAD_PATH + "/{table_key}"
_RUN = _TABLE + "/runs/{run_key}"
_EXAMPLE = "generated_households.csv"
# The report shows the user's text beside scripts, so it gets an origin that can reach nothing.
_REPORT_POLICY = "sandbox allow-scripts allow-downloads allow-modals; frame-ancestors 'self'"

router = APIRouter()
Reply = dict[str, Any]
Options = Annotated[Filled, Body()]


def preview(frame: "pl.DataFrame") -> dict[str, Any]:
    """Each column's first cells as text. A blank is None."""
    columns = [
        {
            "name": column.name,
            "numeric": column.dtype.is_numeric(),
            "cells": [_text(cell) for cell in column],
        }
        for column in frame.head(_ROWS)
    ]
    return {"columns": columns}


def _text(cell: Any) -> str | None:
    if cell is None:
        return None
    if isinstance(cell, bool):
        return "yes" if cell else "no"
    text = f"{cell:.12g}" if isinstance(cell, float) else str(cell)
    return text if len(text) <= _LONGEST_CELL else text[:_LONGEST_CELL] + "…"


def _write_main_files(result: "Result", folder: Path) -> None:
    result.write(folder)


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


def _uploads(request: Request) -> Uploads:
    return request.app.state.uploads


Held = Annotated[Uploads, Depends(_uploads)]


def _upload(uploads: Held, table_key: str) -> Upload:
    return uploads.use(table_key)


NamedUpload = Annotated[Upload, Depends(_upload)]


def _run(upload: NamedUpload, run_key: str) -> Run:
    return upload.run(run_key)


NamedRun = Annotated[Run, Depends(_run)]


@router.get("/api/setup")
def describe_page(request: Request) -> Reply:
    """The jobs with their controls, the downloads, and the limit on uploads."""
    max_upload = request.app.state.max_upload
    return {
        "jobs": [
            {"name": name, "label": job.label, "controls": controls(job.options)}
            for name, job in JOBS.items()
        ],
        "downloads": [
            {"name": name, "label": file.label, "help": file.help}
            for name, file in DOWNLOADS.items()
        ],
        "limit": {"bytes": max_upload * MEGABYTE, "message": too_large(max_upload)},
    }


@router.post(UPLOAD_PATH, status_code=201)
async def add_table(request: Request, uploads: Held, name: str = "") -> Reply:
    """Hold the file that is the request's body."""
    return _hold(uploads, Upload(name, await request.body()))


@router.post("/api/example", status_code=201)
def add_example(uploads: Held) -> Reply:
    """Hold the example. A wheel has it in this package, and a clone in examples/."""
    package = Path(__file__).resolve().parent
    folder = package if (package / _EXAMPLE).exists() else package.parents[2] / "examples"
    return _hold(uploads, Upload(_EXAMPLE, (folder / _EXAMPLE).read_bytes()))


@router.delete(_TABLE, status_code=204)
def forget_table(uploads: Held, table_key: str) -> None:
    """Drop a table and its runs."""
    uploads.forget(table_key)


@router.post(_TABLE + "/preview")
def preview_table(upload: NamedUpload, filled: Options) -> Reply:
    """The table's first rows."""
    return preview(api.read(upload.open(), **keywords(api.ReadOptions, filled)))


@router.post(_TABLE + "/inspection")
def inspect_table(upload: NamedUpload, filled: Options) -> Reply:
    """What `covey inspect --json` prints."""
    return api.inspect(upload.open(), **keywords(api.InspectOptions, filled))


@router.post(_TABLE + "/runs", status_code=201)
def start_run(upload: NamedUpload, filled: Options, job: str = "cluster") -> Reply:
    """Start a job on the table."""
    if job not in JOBS:
        raise CoveyError(f"There is no such job. Choose from {', '.join(JOBS)}.")
    chosen = keywords(JOBS[job].options, filled)
    return {"key": upload.start(lambda: JOBS[job].function(upload.open(), **chosen))}


@router.get(_RUN)
def watch_run(run: NamedRun) -> Reply:
    """The run's progress, error or clusters."""
    return run.status()


@router.post(_RUN + "/cancel")
def cancel_run(run: NamedRun) -> Reply:
    """Cancel the run, unless it has ended."""
    run.cancel()
    return run.status()


@router.put(_RUN + "/names")
def rename_groups(run: NamedRun, names: Annotated[list[str], Body()]) -> Reply:
    """Rename the clusters, in the report and in every download."""
    run.rename(names)
    return run.status()


@router.get(_RUN + "/report")
def show_report(run: NamedRun) -> Response:
    """The report, to be shown."""
    return HTMLResponse(run.result.report(), headers={"Content-Security-Policy": _REPORT_POLICY})


@router.get(_RUN + "/files/{name}")
def download(run: NamedRun, name: str) -> Response:
    """One of the result's files, to be saved."""
    contents = make_download(run.result, name)
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(contents, media_type="application/octet-stream", headers=headers)


def _hold(uploads: Uploads, upload: Upload) -> Reply:
    return {"key": uploads.add(upload), "name": upload.name}
