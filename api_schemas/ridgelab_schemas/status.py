"""The server as its admin sees it."""

from typing import Literal

from ridgelab_schemas.batch import Counts
from ridgelab_schemas.model import Model

Lane = Literal["general", "short"]
WorkerState = Literal["starting", "idle", "busy", "lost"]


class Health(Model):
    status: Literal["ok"] = "ok"
    version: str


class WorkerStatus(Model):
    name: str
    device: str
    lane: Lane
    memory_bytes: int
    state: WorkerState
    job: str | None


class Usage(Model):
    name: str
    admin: bool
    revoked: bool
    jobs: Counts
    device_seconds: float
    stored_bytes: int


class Status(Model):
    draining: bool
    broker_reachable: bool
    jobs: Counts
    oldest_queued_seconds: float | None
    stranded: int
    """Queued jobs that need more memory than any live worker has."""
    workers: list[WorkerStatus]
    users: list[Usage]
