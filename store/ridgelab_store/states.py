"""The job's state machine. Every change of state goes through `move`."""

from typing import Any

from sqlalchemy import ColumnElement, Connection, update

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


def move(connection: Connection, which: ColumnElement[bool], state: State, **values: Any) -> int:
    """Move those of the chosen jobs that may go to `state`, and count them."""
    values["finished_at"] = None if state in UNFINISHED else Now()
    statement = update(jobs).where(which, jobs.c.state.in_(_SOURCES[state])).values(state=state, **values)
    return connection.execute(statement).rowcount


def fail(connection: Connection, job_number: int, code: str, detail: str) -> None:
    problem = Problem(title="The job failed", code=code, detail=detail)
    move(connection, jobs.c.number == job_number, "failed", problem=problem.model_dump_json())


def cut_short(result_json: str, stopped: Stopped, *warnings: JobWarning) -> str:
    result = Result.model_validate_json(result_json)
    return result.model_copy(update={"stopped": stopped, "warnings": [*result.warnings, *warnings]}).model_dump_json()
