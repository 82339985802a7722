"""Each user's limits on queued jobs and stored bytes."""

from pydantic import ByteSize
from sqlalchemy import Connection, bindparam, func, select

from ridgelab_schemas.problem import Refusal
from ridgelab_store import fair_share, users
from ridgelab_store.settings import Settings
from ridgelab_store.tables import jobs
from ridgelab_store.tables import users as user_table

_QUEUED_COUNT = select(func.count()).where(jobs.c.state == "queued", jobs.c.user_id == bindparam("user"))
_STORED = select(user_table.c.stored_bytes).where(user_table.c.id == bindparam("user"))


def admit(connection: Connection, settings: Settings, user_id: int, count: int, size: int) -> None:
    """Refuse `count` more jobs of `size` bytes in all, or let their owner into the line."""
    queued = connection.execute(_QUEUED_COUNT, {"user": user_id}).scalar_one()
    if queued + count > settings.max_queued_jobs:
        cause = f"You have {queued:,} jobs queued, and {count:,} more would pass the limit of"
        raise Refusal("queue_limit", f"{cause} {settings.max_queued_jobs:,}. Wait for some, or cancel some.")
    take_storage(connection, settings, user_id, size)
    fair_share.rejoin(connection, user_id)


def take_storage(connection: Connection, settings: Settings, user_id: int, size: int) -> None:
    stored = connection.execute(_STORED, {"user": user_id}).scalar_one()
    if stored + size > settings.max_stored_bytes:
        used, limit = (ByteSize(n).human_readable(decimal=True) for n in (stored + size, settings.max_stored_bytes))
        cause = f"Your jobs and data sets would take {used}, and the limit is {limit}."
        raise Refusal("storage_limit", f"{cause} Delete old ones.")
    users.charge(connection, user_id, stored_bytes=size)
