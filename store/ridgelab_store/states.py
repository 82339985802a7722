"""The job's state machine. Every change of state is a `transition`."""

from sqlalchemy import Connection, Update, bindparam, or_, update

from ridgelab_schemas.job import UNFINISHED, State
from ridgelab_schemas.problem import Problem
from ridgelab_schemas.result import JobWarning, Result, Stopped
from ridgelab_store.database import Now
from ridgelab_store.tables import jobs

# Each state, and the states that lead to it. Only a user's retry takes a job out of `failed` or `cancelled`.
_SOURCES: dict[State, tuple[State, ...]] = {
    "queued": ("running", "failed", "cancelled"),
    "running": ("queued",),
    "succeeded": ("running",),
    "failed": ("running",),
    "cancelled": ("queued", "running"),
}


THIS_JOB = jobs.c.number == bindparam("job")


def transition(state: State) -> Update:
    """An update that moves only jobs that may go to `state`. Narrow it with `where`."""
    finished_at = None if state in UNFINISHED else Now()
    # Not `IN`, which SQLAlchemy renders anew on every call.
    allowed = or_(*(jobs.c.state == source for source in _SOURCES[state]))
    return update(jobs).where(allowed).values(state=state, finished_at=finished_at)


_MOVES = {state: transition(state).where(THIS_JOB) for state in _SOURCES}


def move(connection: Connection, job_number: int, state: State, **values: object) -> None:
    connection.execute(_MOVES[state], {"job": job_number, **values})


def fail(connection: Connection, job_number: int, code: str, detail: str) -> None:
    problem = Problem(title="The job failed", code=code, detail=detail)
    move(connection, job_number, "failed", problem=problem.model_dump_json())


def cut_short(result_json: str, stopped: Stopped, *warnings: JobWarning) -> str:
    result = Result.model_validate_json(result_json)
    # A continued job starts from a result that may itself have been cut short.
    kept = [warning for warning in result.warnings if warning.code != "time_limit"]
    return result.model_copy(update={"stopped": stopped, "warnings": [*kept, *warnings]}).model_dump_json()
