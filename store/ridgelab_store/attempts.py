"""A worker's hold on a job. Its writes count only while the job is running under the same attempt number."""

import logging
from dataclasses import dataclass, field

from sqlalchemy import ColumnElement, Connection, bindparam, func, select, update

from ridgelab_schemas.result import JobWarning
from ridgelab_store import artifacts, datasets, fair_share, states, users
from ridgelab_store.artifact_names import CHECKPOINT, MESH
from ridgelab_store.database import Now
from ridgelab_store.datasets import DatasetRow
from ridgelab_store.states import THIS_JOB
from ridgelab_store.tables import jobs
from ridgelab_store.workers import Worker

MAX_LOST_ATTEMPTS = 3

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Claim:
    number: int
    id: str
    user_id: int
    batch_id: str | None
    attempt: int
    time_limit: float
    device_seconds: float
    request: str
    checkpoint: str | None
    mesh: str | None
    dataset: DatasetRow | None


@dataclass
class Report:
    """What a worker has learnt since its last write."""

    device_seconds: float = 0.0
    """The job's total, so that a repeated write charges nothing twice."""
    progress: str | None = None
    result: str | None = None
    artifacts: dict[str, str] = field(default_factory=dict)
    keep: list[str] = field(default_factory=list)
    """The artifacts that belong to `result`."""


_CLAIM = (
    states.transition("running")
    .where(THIS_JOB)
    .values(
        attempt=jobs.c.attempt + 1,
        lease_until=Now() + bindparam("lease"),
        started_at=func.coalesce(jobs.c.started_at, Now()),
    )
    .returning(*jobs.c["number", "id", "user_id", "batch_id", "attempt", "time_limit", "device_seconds", "request"])
)
_HELD = select(jobs.c.device_seconds, jobs.c.stored_bytes).where(
    THIS_JOB, jobs.c.attempt == bindparam("held"), jobs.c.state == "running"
)
_RENEW = update(jobs).where(THIS_JOB).values(lease_until=Now() + bindparam("lease"))


def claim(connection: Connection, worker: Worker, lease_seconds: float) -> Claim | None:
    number = fair_share.take_turn(connection, worker)
    if number is None:
        return None
    row = connection.execute(_CLAIM, {"job": number, "worker": worker.name, "lease": lease_seconds}).one()
    checkpoint, mesh = (artifacts.read(connection, number, name) for name in (CHECKPOINT, MESH))
    return Claim(**row._asdict(), checkpoint=checkpoint, mesh=mesh, dataset=datasets.of_job(connection, number))


def record(connection: Connection, held: Claim, report: Report, lease_seconds: float) -> bool:
    """Store the report and renew the lease. False, with nothing written, if the job is no longer this attempt's.

    The endings below follow a `record` that returned True, in the same transaction.
    """
    before = connection.execute(_HELD, {"job": held.number, "held": held.attempt}).first()
    if before is None:
        return False
    values = {"device_seconds": report.device_seconds, "stored_bytes": before.stored_bytes}
    if report.progress:
        values["progress"] = report.progress
    if report.result:
        size = artifacts.replace(connection, held.number, report.artifacts, report.keep)
        values |= {"result": report.result, "stored_bytes": size + len(held.request) + len(report.result)}
    connection.execute(_RENEW, {"job": held.number, "lease": lease_seconds, **values})
    seconds, growth = report.device_seconds - before.device_seconds, values["stored_bytes"] - before.stored_bytes
    users.charge(connection, held.user_id, seconds, growth)
    return True


def succeed(connection: Connection, held: Claim) -> None:
    states.move(connection, held.number, "succeeded")


def fail(connection: Connection, held: Claim, code: str, detail: str) -> None:
    states.fail(connection, held.number, code, detail)


def time_out(connection: Connection, held: Claim) -> None:
    result = connection.scalar(select(jobs.c.result).where(jobs.c.number == held.number))
    reached = f"The job reached its time limit of {held.time_limit:g} s"
    if result is None:
        fail(connection, held, "time_limit", f"{reached} before it had a result. Raise `time_limit`.")
        return
    warning = JobWarning(code="time_limit", message=f"{reached}. This is its best so far.")
    result = states.cut_short(result, "time_limit", warning)
    states.move(connection, held.number, "succeeded", result=result)


def release(connection: Connection, held: Claim) -> None:
    """Put the job back at no cost to its attempts. It goes on from its checkpoint."""
    states.move(connection, held.number, "queued")


def leave_short_lane(connection: Connection, held: Claim) -> None:
    states.move(connection, held.number, "queued", short=False)


def lose(connection: Connection, which: ColumnElement[bool], cause: str) -> None:
    """Count a lost attempt against the chosen running jobs, and put them back or give up on them."""
    lost = update(jobs).where(jobs.c.state == "running", which).values(lost_attempts=jobs.c.lost_attempts + 1)
    for number, job_id, count in connection.execute(lost.returning(*jobs.c["number", "id", "lost_attempts"])).all():
        log.warning("attempt lost", extra={"job": job_id, "cause": cause, "lost_attempts": count})
        if count < MAX_LOST_ATTEMPTS:
            states.move(connection, number, "queued")
        else:
            remedy = "Try a smaller width, or ask the admin to look for this job in the log."
            states.fail(connection, number, "attempts_exhausted", f"{count} attempts were lost. Last, {cause} {remedy}")


def crash(connection: Connection, held: Claim, cause: str) -> None:
    # The short lane has little memory, so the next attempt is made elsewhere.
    connection.execute(update(jobs).where(THIS_JOB), {"job": held.number, "short": False})
    lose(connection, jobs.c.number == held.number, cause)


def recover_from(connection: Connection, worker: Worker) -> None:
    """For a worker that restarts: its old job need not wait for the lease."""
    lose(connection, jobs.c.worker == worker.name, "its worker died.")


def recover_expired(connection: Connection) -> None:
    lose(connection, jobs.c.lease_until < Now(), "its worker stopped answering.")
