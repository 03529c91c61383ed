"""The HTTP API of the page: uploads, plans, runs, the report and downloads.

Modules that load a numeric library are imported when first needed, so that the page opens at once.
"""

from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, Depends, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import HTMLResponse, Response

from covey.errors import CoveyError
from covey.web.downloads import DOWNLOADS, make_download
from covey.web.form_fields import JOBS, Filled, Job, controls, job_named
from covey.web.guard import MEGABYTE, too_large
from covey.web.runs import Run
from covey.web.starting import Action, revise, start_job
from covey.web.uploads import Upload, Uploads
from covey.web.wording import plain

UPLOAD_PATHS = r"/api/tables(?:/[^/]+/attachments)?"
"""The pattern of the paths that take a file."""
_TABLE = "/api/tables/{table_key}"
_RUN = _TABLE + "/runs/{number}"
_MOST_COMPARED = 60
_EXAMPLE = "generated_households.csv"
# The report shows the user's text beside scripts, so it gets an origin that can reach nothing.
_REPORT_POLICY = "sandbox allow-scripts allow-downloads allow-modals; frame-ancestors 'self'"

router = APIRouter()
Reply = dict[str, Any]
Options = Annotated[Filled, Body()]


def _uploads(request: Request) -> Uploads:
    return request.app.state.uploads


Held = Annotated[Uploads, Depends(_uploads)]


def _upload(uploads: Held, table_key: str) -> Upload:
    return uploads.use(table_key)


NamedUpload = Annotated[Upload, Depends(_upload)]


def _run(upload: NamedUpload, number: int) -> Run:
    return upload.runs.get(number)


NamedRun = Annotated[Run, Depends(_run)]


@router.get("/api/setup")
def describe_page(request: Request) -> Reply:
    """The jobs with their controls, the downloads, and the limit on uploads."""
    max_upload = request.app.state.max_upload
    return {
        "jobs": [
            {"name": name, "label": job.label, "controls": _controls(job)}
            for name, job in JOBS.items()
        ],
        "downloads": [
            {"name": name, "label": file.label, "help": file.help}
            for name, file in DOWNLOADS.items()
        ],
        "limit": {"bytes": max_upload * MEGABYTE, "message": plain(too_large(max_upload))},
    }


@router.post("/api/tables", status_code=201)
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


@router.get(_TABLE)
def list_runs(upload: NamedUpload) -> Reply:
    """The state of every run on the table."""
    return {"runs": [run.status() for run in upload.runs.listed()]}


@router.post(_TABLE + "/attachments", status_code=201)
async def attach_file(request: Request, upload: NamedUpload, name: str = "") -> Reply:
    """Hold the file that is the request's body, for a field that takes one."""
    return {"label": await run_in_threadpool(upload.attach, name, await request.body())}


@router.post(_TABLE + "/plan")
def plan_run(upload: NamedUpload, filled: Options, job: str = "cluster") -> Reply:
    """The table as the job would read it, and what it would do with each column."""
    from covey.web.planning import describe_table

    return describe_table(upload, job_named(job).options, filled)


@router.post(_TABLE + "/runs", status_code=201)
def start_run(
    upload: NamedUpload, filled: Options, job: str = "cluster", after: int | None = None
) -> Reply:
    """Start a job on the table, unless a run has these very settings."""
    return start_job(upload, job, filled, after).status()


@router.post(_RUN + "/revisions", status_code=201)
def revise_run(
    upload: NamedUpload, run: NamedRun, action: Action, groups: Annotated[list[int], Body()]
) -> Reply:
    """Start a run that derives from this one's result."""
    return revise(upload, run, action, groups).status()


@router.get(_RUN)
def watch_run(run: NamedRun) -> Reply:
    """The run's progress, error or clusters."""
    return run.status()


@router.post(_RUN + "/cancel")
def cancel_run(run: NamedRun) -> Reply:
    """Cancel the run, unless it has ended."""
    run.cancel()
    return run.status()


@router.delete(_RUN, status_code=204)
def remove_run(upload: NamedUpload, number: int) -> None:
    """Drop a run and its result."""
    upload.runs.remove(number)


@router.patch(_RUN + "/names")
def rename_groups(run: NamedRun, names: Annotated[dict[int, str], Body()]) -> Reply:
    """Rename some clusters, in the report and in every download."""
    run.rename(names)
    return run.status()


@router.get(_RUN + "/comparison/{other}")
def compare_runs(upload: NamedUpload, run: NamedRun, other: int) -> Reply:
    """How many rows each of the run's clusters shares with each of another's."""
    import numpy as np

    from covey.metrics import adjusted_rand_score

    labels, others = run.found.labels, (compared := upload.runs.get(other)).found.labels
    if not run.has_rows_of(compared) or not (both := (labels >= 0) & (others >= 0)).any():
        raise CoveyError("These runs grouped different rows. Open each to read its report.")
    edges = [np.arange(min(each.found.k, _MOST_COMPARED) + 1) - 0.5 for each in (run, compared)]
    return {
        "shared": np.histogram2d(labels, others, edges)[0].astype(int).tolist(),
        "agreement": adjusted_rand_score(labels[both], others[both]),
    }


@router.get(_RUN + "/report")
def show_report(run: NamedRun) -> Response:
    """The report, to be shown."""
    from covey.web.framed_report import framed_report

    headers = {"Content-Security-Policy": _REPORT_POLICY}
    return HTMLResponse(framed_report(run.result), headers=headers)


@router.get(_RUN + "/files/{name}")
def download(run: NamedRun, name: str) -> Response:
    """One of the result's files, to be saved."""
    contents = make_download(run.result, name)
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(contents, media_type="application/octet-stream", headers=headers)


def _controls(job: Job) -> list[Reply]:
    return [each | {"help": plain(each["help"])} for each in controls(job.options)]


def _hold(uploads: Uploads, upload: Upload) -> Reply:
    return {"key": uploads.add(upload), "name": upload.name}
