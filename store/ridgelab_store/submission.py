"""Putting jobs in the queue: all or none, once per idempotency key, within the user's limits."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from sqlalchemy import Connection, bindparam, insert, select, update

from ridgelab_schemas.cost import Cost, estimate_cost
from ridgelab_schemas.dataset import DatasetTarget
from ridgelab_schemas.mesh import Mesh, MeshTarget
from ridgelab_schemas.problem import Refusal
from ridgelab_schemas.request import JobRequest
from ridgelab_store import artifacts, datasets
from ridgelab_store.artifact_names import MESH
from ridgelab_store.database import Now
from ridgelab_store.idempotency import Key, earlier
from ridgelab_store.jobs import label_digest
from ridgelab_store.quotas import admit
from ridgelab_store.settings import Settings
from ridgelab_store.tables import batches, dataset_uses, jobs, labels, scheduler

_RESERVE = (
    update(scheduler)
    .values(last_number=scheduler.c.last_number + bindparam("count"))
    .returning(scheduler.c.last_number)
)
_INSERT_JOB = insert(jobs).values(state="queued", created_at=Now())


@dataclass(frozen=True)
class Entry:
    """A job's row, prepared before the write lock is taken."""

    id: str
    request: str
    time_limit: float
    cost: Cost
    short: bool
    labels: list[str]
    dataset: str | None
    mesh: str | None
    """A large one, which is stored apart: `request` holds its summary."""

    @classmethod
    def of(cls, request: JobRequest, settings: Settings, rows: int = 0) -> Self:
        """`rows` are those of its data set."""
        cost, time_limit = estimate_cost(request, rows), request.time_limit or settings.time_limit
        mesh = None
        if isinstance(target := request.target, MeshTarget) and isinstance(target.mesh, Mesh) and target.mesh.is_large:
            mesh = target.mesh.model_dump_json()
            request = request.model_copy(update={"target": MeshTarget(mesh=target.mesh.summary)})
        return cls(
            id=f"job_{secrets.token_hex(8)}",
            request=request.model_dump_json(),
            time_limit=time_limit,
            cost=cost,
            short=min(cost.cpu_seconds, time_limit) <= settings.short_job_seconds,
            labels=[label_digest(f"{key}={value}") for key, value in request.labels.items()],
            dataset=request.target.dataset if isinstance(request.target, DatasetTarget) else None,
            mesh=mesh,
        )

    @property
    def size(self) -> int:
        return len(self.request) + len(self.mesh or "")

    def row(self, **columns: object) -> dict[str, object]:
        own = {name: getattr(self, name) for name in ("id", "request", "time_limit", "short")}
        return {**own, "memory_bytes": self.cost.memory_bytes, "stored_bytes": self.size, **columns}


def add_job(
    connection: Connection, settings: Settings, user_id: int, entry: Entry, key: Key, continues: str | None = None
) -> str:
    """Queue a job; one that `continues` another starts with a copy of its result, checkpoint and networks."""
    if repeat := earlier(connection, jobs, user_id, key):
        return repeat
    size, result, source = entry.size, None, None
    if continues:
        source = connection.execute(select(jobs.c.number, jobs.c.result).where(jobs.c.id == continues)).first()
        if source is None:
            raise Refusal("not_found", "The job to continue has just been deleted.")
        result = source.result
        size += len(result) + sum(artifacts.sizes(connection, source.number).values())
    admit(connection, settings, user_id, 1, size)
    number = reserve_numbers(connection, 1)
    row = entry.row(number=number, user_id=user_id, continues=continues, result=result, stored_bytes=size, **vars(key))
    _insert(connection, [row], [entry], number)
    if source:
        artifacts.copy(connection, source.number, number)
    return entry.id


def add_batch(connection: Connection, settings: Settings, user_id: int, entries: Sequence[Entry], key: Key) -> str:
    if repeat := earlier(connection, batches, user_id, key):
        return repeat
    admit(connection, settings, user_id, len(entries), sum(entry.size for entry in entries))
    first, batch_id = reserve_numbers(connection, len(entries)), f"batch_{secrets.token_hex(8)}"
    connection.execute(
        insert(batches).values(number=first, id=batch_id, user_id=user_id, created_at=Now(), **vars(key))
    )
    rows = [
        entry.row(number=first + index, user_id=user_id, batch_id=batch_id, batch_index=index)
        for index, entry in enumerate(entries)
    ]
    _insert(connection, rows, entries, first)
    return batch_id


def reserve_numbers(connection: Connection, count: int) -> int:
    # Numbers are never reused, so a worker that wakes up late cannot mistake a new job for its deleted one.
    return int(connection.execute(_RESERVE, {"count": count}).scalar_one()) - count + 1


def _insert(connection: Connection, rows: list[dict[str, object]], entries: Sequence[Entry], first: int) -> None:
    datasets.require_whole(connection, {entry.dataset for entry in entries if entry.dataset})
    connection.execute(_INSERT_JOB, rows)
    numbered = list(enumerate(entries, first))
    if pairs := [{"digest": digest, "job_number": number} for number, entry in numbered for digest in entry.labels]:
        connection.execute(insert(labels), pairs)
    if uses := [{"dataset_id": entry.dataset, "job_number": number} for number, entry in numbered if entry.dataset]:
        connection.execute(insert(dataset_uses), uses)
    for number, entry in numbered:
        if entry.mesh:
            artifacts.replace(connection, number, {MESH: entry.mesh}, [MESH])
