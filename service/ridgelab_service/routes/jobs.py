"""Submitting, reading and changing jobs."""

import json
from functools import partial

from fastapi import APIRouter, Response

from ridgelab_schemas.batch import Plan
from ridgelab_schemas.job import UNFINISHED, Continuation, Job, JobPage
from ridgelab_schemas.request import JobRequest
from ridgelab_service import examples, submission
from ridgelab_service.backend import Backend, Caller, Shared
from ridgelab_service.bodies import JsonBody, documented
from ridgelab_service.intake import Intake
from ridgelab_service.queries import JobFilterQuery, SubmissionQuery, WaitQuery
from ridgelab_service.replies import json_reply
from ridgelab_store import changes, jobs, tables
from ridgelab_store.users import User

router = APIRouter(prefix="/v1/jobs", tags=["jobs"])


def read_job(backend: Backend, user: User, job_id: str) -> jobs.Document:
    with backend.database.read() as connection:
        [job] = jobs.documents(connection, [jobs.find(connection, user, job_id)])
    return job


def _created(backend: Backend, user: User, job_id: str) -> Response:
    return json_reply(read_job(backend, user, job_id), 201, f"/v1/jobs/{job_id}")


@router.post(
    "",
    status_code=201,
    response_model=Job,
    responses={200: {"model": Plan, "description": "A dry run"}},
    openapi_extra=documented(JobRequest, examples.JOBS),
)
def submit_job(backend: Shared, user: Caller, query: SubmissionQuery, body: JsonBody) -> Response:
    """Once this answers 201, the job is on disk and will reach a final state."""
    if query.dry_run:
        return json_reply(Intake(backend, user).check_job(body.value).plan())
    return _created(backend, user, submission.submit_job(backend, user, body))


@router.get("", response_model=JobPage)
def list_jobs(backend: Shared, user: Caller, query: JobFilterQuery) -> Response:
    with backend.database.read() as connection:
        page = jobs.page(connection, user, query.limit, query.cursor, query.state, query.batch, query.label)
        items = ",".join(jobs.as_json(connection, page.rows))
    return Response(f'{{"items":[{items}],"next":{json.dumps(page.next)}}}', media_type="application/json")


@router.get("/{job_id}", response_model=Job)
async def get_job(backend: Shared, user: Caller, job_id: str, query: WaitQuery) -> Response:
    read = partial(read_job, backend, user, job_id)
    return json_reply(await backend.when_final(job_id, read, lambda job: job["state"] not in UNFINISHED, query.seconds))


@router.post("/{job_id}/cancel", response_model=Job)
def cancel_job(backend: Shared, user: Caller, job_id: str) -> Response:
    """The job keeps its finished widths and best network. A job that is already final stays as it is."""
    with backend.database.write() as connection:
        changes.cancel(connection, tables.jobs.c.number == jobs.find(connection, user, job_id).number)
    backend.watcher.announce([job_id])
    return json_reply(read_job(backend, user, job_id))


@router.post("/{job_id}/retry", response_model=Job)
def retry_job(backend: Shared, user: Caller, job_id: str) -> Response:
    """Queue a failed or cancelled job again, from its last finished stage. Any other job stays as it is."""
    with backend.database.write() as connection:
        row = jobs.find(connection, user, job_id)
        this = tables.jobs.c.number == row.number
        changes.retry(connection, backend.settings, row.user_id, this, ["failed", "cancelled"])
    backend.dispatcher.poke()
    return json_reply(read_job(backend, user, job_id))


@router.post(
    "/{job_id}/continue",
    status_code=201,
    response_model=Job,
    openapi_extra=documented(Continuation, examples.CONTINUATIONS),
)
def continue_job(backend: Shared, user: Caller, job_id: str, body: JsonBody) -> Response:
    """A new job that goes on from this one's last stage to a larger width."""
    return _created(backend, user, submission.continue_job(backend, user, body, job_id))


@router.delete("/{job_id}", status_code=204)
def delete_job(backend: Shared, user: Caller, job_id: str) -> None:
    """Only a final job can be deleted."""
    with backend.database.read() as connection:
        this = tables.jobs.c.number == jobs.find(connection, user, job_id).number
        changes.require_final(connection, this)
    changes.delete_final(backend.database, this)
