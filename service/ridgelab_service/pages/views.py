"""The HTML that the script fetches for each address. Figures and tables for papers come from the API's own routes."""

import math
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from pydantic import BaseModel, Field

from ridgelab_schemas import naming
from ridgelab_schemas.batch import MAX_JOBS
from ridgelab_schemas.figures import NORM_KINDS, figures_of, input_count, is_piecewise_linear
from ridgelab_schemas.gallery import GalleryTarget
from ridgelab_schemas.job import State
from ridgelab_schemas.problem import Refusal
from ridgelab_schemas.result import Result
from ridgelab_service.backend import Caller, Shared, require_admin
from ridgelab_service.pages import repeat
from ridgelab_service.pages.rendering import render
from ridgelab_service.routes.server import VERSION, get_status
from ridgelab_service.submission import continuation_refusal
from ridgelab_store import artifacts, batches, datasets, jobs, members
from ridgelab_store.artifact_names import certificate_name

router = APIRouter(prefix="/view")

_ROWS = 50
_EXPORTS = {"network.onnx": "ONNX", "network.py": "Python", "network.torch.py": "PyTorch", "network.c": "C"}


class _Place(BaseModel):
    """Unlike the API, a page ignores unknown parameters: mail and chat programs add their own to links."""

    state: State | None = None
    cursor: Annotated[int, Field(ge=0, lt=2**63)] | None = None
    page: Annotated[int, Field(ge=1, le=MAX_JOBS)] = 1


Place = Annotated[_Place, Query()]


@router.get("/")
def view_jobs(backend: Shared, user: Caller, query: Place) -> Response:
    with backend.database.read() as connection:
        page = jobs.page(connection, user, _ROWS, query.cursor, query.state)
        shown = jobs.documents(connection, page.rows)
    return render("jobs", user=user, query=query, jobs=shown, next=page.next)


@router.get("/jobs/{job_id}")
def view_job(backend: Shared, user: Caller, job_id: str) -> Response:
    with backend.database.read() as connection:
        row = jobs.find(connection, user, job_id)
        [job] = jobs.documents(connection, [row])
        stored = artifacts.sizes(connection, row.number)
    request = job["request"]
    inputs = input_count(request)
    return render(
        "job",
        job=job,
        result=job["result"] and Result.model_validate(job["result"]),
        inputs=inputs,
        gallery_formula=(name := request["target"].get("gallery")) and GalleryTarget(gallery=name).formula_in(inputs),
        figures=[name for name in figures_of(job) if name != "parameters" or request.get("baselines")],
        certificates=[kind for kind in NORM_KINDS if certificate_name(kind) in stored],
        exports=_EXPORTS,
        has_nodes=is_piecewise_linear(request, 1),
        continuable=continuation_refusal(job, stored) is None,
        repeat=repeat.commands(job["id"], request),
    )


@router.get("/batches")
def view_batches(backend: Shared, user: Caller, query: Place) -> Response:
    with backend.database.read() as connection:
        page = batches.page(connection, user, _ROWS, query.cursor)
        shown = [
            (batches.describe(connection, row), ends[0], naming.varying([naming.settings(end) for end in ends]))
            for row in page.rows
            if (ends := members.outermost_requests(connection, row))
        ]
    return render("batches", user=user, query=query, batches=shown, next=page.next)


@router.get("/batches/{batch_id}")
def view_batch(backend: Shared, user: Caller, batch_id: str, query: Place) -> Response:
    """It reads one page of jobs, so it opens at once whatever the batch's size. The comparison follows by itself."""
    with backend.database.read() as connection:
        row = batches.find(connection, user, batch_id)
        if not (ends := members.outermost_requests(connection, row)):
            raise Refusal("not_found", "This batch has just been deleted.")
        batch = batches.describe(connection, row)
        rows = members.page(connection, row, query.state, (query.page - 1) * _ROWS, _ROWS)
        shown = jobs.documents(connection, rows)
    settings = {job["id"]: naming.settings(job["request"]) for job in shown}
    return render(
        "batch",
        query=query,
        batch=batch,
        request=ends[0],
        jobs=shown,
        settings=settings,
        varied=naming.varying([*map(naming.settings, ends), *settings.values()]),
        pages=math.ceil(getattr(batch.counts, query.state or "total") / _ROWS),
    )


@router.get("/datasets")
def view_datasets(backend: Shared, user: Caller, query: Place) -> Response:
    with backend.database.read() as connection:
        page = datasets.page(connection, user, _ROWS, query.cursor)
    shown = [datasets.document(row) for row in page.rows]
    return render("datasets", user=user, query=query, datasets=shown, next=page.next)


@router.get("/datasets/{dataset_id}")
def view_dataset(backend: Shared, user: Caller, dataset_id: str) -> Response:
    with backend.database.read() as connection:
        return render("dataset", dataset=datasets.document(datasets.find(connection, user, dataset_id)))


@router.get("/admin", dependencies=[Depends(require_admin)])
def view_server(backend: Shared) -> Response:
    return render("admin", status=get_status(backend), version=VERSION)
