"""From a request's body to queued jobs."""

import logging
from collections.abc import Container

from sqlalchemy import Table

from ridgelab_schemas.batch import BatchRequest
from ridgelab_schemas.job import UNFINISHED, Continuation
from ridgelab_schemas.model import FieldError
from ridgelab_schemas.problem import Refusal, invalid
from ridgelab_service.backend import Backend
from ridgelab_service.bodies import Body
from ridgelab_service.intake import Intake
from ridgelab_store import artifacts, idempotency, jobs, submission, tables
from ridgelab_store.artifact_names import CHECKPOINT
from ridgelab_store.users import User

log = logging.getLogger(__name__)


def _repeated(backend: Backend, table: Table, user: User, body: Body) -> str | None:
    """A repeat is not checked again: it must get its job even if the server's limits have changed since."""
    if body.idempotency_key is None:
        return None
    with backend.database.read() as connection:
        return idempotency.earlier(connection, table, user.id, body.key)


def submit_job(backend: Backend, user: User, body: Body) -> str:
    return _repeated(backend, tables.jobs, user, body) or _queue_job(backend, user, body, body.value)


def continue_job(backend: Backend, user: User, body: Body, job_id: str) -> str:
    if repeat := _repeated(backend, tables.jobs, user, body):
        return repeat
    with backend.database.read() as connection:
        row = jobs.find(connection, user, job_id)
        stored = artifacts.sizes(connection, row.number)
    changes, old = body.parse(Continuation), jobs.document(row)
    if refusal := continuation_refusal(old, stored):
        raise refusal
    if changes.width <= (reached := old["result"]["width"]):
        raise invalid([FieldError(field="width", message=f"The job reached width {reached}. Ask for more.")])
    return _queue_job(backend, user, body, old["request"] | changes.model_dump(), continues=row.id)


def continuation_refusal(job: jobs.Document, artifact_names: Container[str]) -> Refusal | None:
    if job["state"] in UNFINISHED:
        return Refusal("not_final", f"The job is {job['state']}. Wait for its end, or cancel it.")
    if job["request"].get("layers"):
        return Refusal("not_available", "A job with `layers` cannot be continued. Submit a new one with wider layers.")
    if job["request"]["method"] == "exact":
        return Refusal("not_available", "An exact network has no error left to lower, so it cannot be continued.")
    if not (job["result"] and job["result"]["width"] and CHECKPOINT in artifact_names):
        return Refusal("not_available", "The job has no network to go on from. Submit a new one.")
    return None


def _queue_job(backend: Backend, user: User, body: Body, value: object, continues: str | None = None) -> str:
    [entry] = Intake(backend, user).check_job(value, continues is not None).entries
    with backend.database.write() as connection:
        job_id = submission.add_job(connection, backend.settings, user.id, entry, body.key, continues)
    backend.dispatcher.poke()
    log.info("job accepted", extra={"job": job_id, "user": user.name})
    return job_id


def submit_batch(backend: Backend, user: User, body: Body) -> str:
    if repeat := _repeated(backend, tables.batches, user, body):
        return repeat
    entries = Intake(backend, user).check_batch(body.parse(BatchRequest)).entries
    with backend.database.write() as connection:
        batch_id = submission.add_batch(connection, backend.settings, user.id, entries, body.key)
    backend.dispatcher.poke()
    log.info("batch accepted", extra={"batch": batch_id, "jobs": len(entries), "user": user.name})
    return batch_id
