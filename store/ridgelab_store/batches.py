"""Reading batches. As with jobs, another user's is not found."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Connection, Row, func, select

from ridgelab_schemas.batch import Batch
from ridgelab_schemas.problem import Refusal
from ridgelab_store.jobs import timestamp
from ridgelab_store.tables import batches, jobs, users
from ridgelab_store.users import User

BatchRow = Row[*tuple[Any, ...]]

_BATCHES = select(batches, users.c.name.label("user")).join(users)


def find(connection: Connection, user: User, batch_id: str) -> BatchRow:
    query = _BATCHES.where(batches.c.id == batch_id, user.reaches(batches))
    row = connection.execute(query).first() if batch_id.isprintable() else None
    if row is None:
        raise Refusal("not_found", "You have no batch with this id. `GET /v1/batches` lists yours.")
    return row


def page(connection: Connection, user: User, limit: int, before: int | None = None) -> Sequence[BatchRow]:
    query = _BATCHES.where(user.reaches(batches)).order_by(batches.c.number.desc()).limit(limit)
    return connection.execute(query if before is None else query.where(batches.c.number < before)).all()


def describe(connection: Connection, row: BatchRow) -> Batch:
    by_state = select(jobs.c.state, func.count()).where(jobs.c.batch_id == row.id).group_by(jobs.c.state)
    counts = dict(connection.execute(by_state).all())
    return Batch(id=row.id, user=row.user, created_at=timestamp(row.created_at), counts=counts)
