"""Reading batches. As with jobs, another user's is not found."""

from sqlalchemy import Connection, bindparam, func, select

from ridgelab_schemas.batch import Batch
from ridgelab_store.jobs import timestamp
from ridgelab_store.lookup import AnyRow, Page, newest_first, own_row
from ridgelab_store.tables import batches, jobs, users
from ridgelab_store.users import User

BatchRow = AnyRow

_BATCHES = select(batches, users.c.name.label("user")).join(users)
_BY_ID = _BATCHES.where(batches.c.id == bindparam("id"))


def find(connection: Connection, user: User, batch_id: str) -> BatchRow:
    return own_row(connection, user, _BY_ID, batch_id, "batch", "/v1/batches")


def page(connection: Connection, user: User, limit: int, cursor: int | None = None) -> Page:
    return newest_first(connection, _BATCHES.where(user.reaches(batches)), batches.c.number, limit, cursor)


def describe(connection: Connection, row: BatchRow) -> Batch:
    by_state = select(jobs.c.state, func.count()).where(jobs.c.batch_id == row.id).group_by(jobs.c.state)
    counts = dict(connection.execute(by_state).all())
    return Batch(id=row.id, user=row.user, created_at=timestamp(row.created_at), counts=counts)
