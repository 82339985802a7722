"""A job as the service reports it."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from ridgelab_schemas.events import Progress
from ridgelab_schemas.model import Integer, Model
from ridgelab_schemas.problem import Problem
from ridgelab_schemas.request import MAX_WIDTH, JobRequest, Positive
from ridgelab_schemas.result import Result

State = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED: tuple[State, ...] = ("queued", "running")
MAX_WAIT = 60


class Job(Model):
    id: str
    state: State
    user: str
    batch: str | None
    index: int | None
    """Its place in its batch, counting from 0."""
    continues: str | None
    """The job that this one goes on from."""
    request: JobRequest
    """With defaults filled in."""
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    device_seconds: float
    attempts: int
    """How often a worker has taken it up."""
    position: int | None
    """While queued: its place in line, from 1. An estimate, since turns depend on how long other jobs take."""
    progress: Progress | None
    problem: Problem | None
    result: Result | None
    """Until the job is final, the result if it ended now."""

    @property
    def final(self) -> bool:
        return self.state not in UNFINISHED


class JobPage(Model):
    items: list[Job]
    """Newest first."""
    next: str | None
    """The `cursor` of the next page."""


class JobProgress(Model):
    """The data of a `progress` event."""

    state: State
    position: int | None
    progress: Progress | None


class Continuation(Model):
    """What changes in a continued job. The old tolerances and time limit are dropped."""

    width: Annotated[Integer, Field(ge=1, le=MAX_WIDTH)]
    tolerance: Positive | None = None
    relative_tolerance: Positive | None = None
    time_limit: Positive | None = None
