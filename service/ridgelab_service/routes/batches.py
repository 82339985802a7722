"""Submitting, reading and changing batches."""

from functools import partial

from fastapi import APIRouter, Response

from ridgelab_schemas.batch import Batch, BatchPage, BatchRequest, Plan
from ridgelab_schemas.job import State
from ridgelab_service import examples, submission
from ridgelab_service.backend import Backend, Caller, Shared
from ridgelab_service.bodies import JsonBody, documented
from ridgelab_service.intake import Intake
from ridgelab_service.queries import PageQuery, RetryQuery, SubmissionQuery, WaitQuery
from ridgelab_service.replies import json_reply
from ridgelab_store import batches, changes
from ridgelab_store.tables import jobs
from ridgelab_store.users import User

router = APIRouter(prefix="/v1/batches", tags=["batches"])


def _read(backend: Backend, user: User, batch_id: str) -> Batch:
    with backend.database.read() as connection:
        return batches.describe(connection, batches.find(connection, user, batch_id))


@router.post(
    "",
    status_code=201,
    response_model=Batch,
    responses={200: {"model": Plan, "description": "A dry run"}},
    openapi_extra=documented(BatchRequest, examples.BATCHES),
)
def submit_batch(backend: Shared, user: Caller, query: SubmissionQuery, body: JsonBody) -> Response:
    """All of the jobs are queued, or none. A refusal names every bad job by its `index`."""
    if query.dry_run:
        return json_reply(Intake(backend, user).check_batch(body.parse(BatchRequest)).plan())
    batch_id = submission.submit_batch(backend, user, body)
    return json_reply(_read(backend, user, batch_id), 201, f"/v1/batches/{batch_id}")


@router.get("")
def list_batches(backend: Shared, user: Caller, query: PageQuery) -> BatchPage:
    with backend.database.read() as connection:
        page = batches.page(connection, user, query.limit, query.cursor)
        return BatchPage(items=[batches.describe(connection, row) for row in page.rows], next=page.next)


@router.get("/{batch_id}")
async def get_batch(backend: Shared, user: Caller, batch_id: str, query: WaitQuery) -> Batch:
    read = partial(_read, backend, user, batch_id)
    return await backend.when_final(batch_id, read, lambda batch: batch.final, query.seconds)


@router.post("/{batch_id}/cancel")
def cancel_batch(backend: Shared, user: Caller, batch_id: str) -> Batch:
    with backend.database.write() as connection:
        changes.cancel(connection, jobs.c.batch_id == batches.find(connection, user, batch_id).id)
    backend.watcher.announce([batch_id])
    return _read(backend, user, batch_id)


@router.post("/{batch_id}/retry")
def retry_batch(backend: Shared, user: Caller, batch_id: str, query: RetryQuery) -> Batch:
    """Queue the failed jobs again."""
    ended: list[State] = ["failed", "cancelled"] if query.cancelled else ["failed"]
    with backend.database.write() as connection:
        row = batches.find(connection, user, batch_id)
        changes.retry(connection, backend.settings, row.user_id, jobs.c.batch_id == row.id, ended)
    backend.dispatcher.poke()
    return _read(backend, user, batch_id)


@router.delete("/{batch_id}", status_code=204)
def delete_batch(backend: Shared, user: Caller, batch_id: str) -> None:
    """Delete the batch with its jobs, which must all be final."""
    with backend.database.read() as connection:
        members = jobs.c.batch_id == batches.find(connection, user, batch_id).id
        changes.require_final(connection, members)
    changes.delete_final(backend.database, members)
