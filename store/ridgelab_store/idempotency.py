"""Idempotency keys: a user's key makes one job, batch or data set, however often it is sent."""

from dataclasses import dataclass

from sqlalchemy import Connection, Table, bindparam, select

from ridgelab_schemas.model import FieldError
from ridgelab_schemas.problem import invalid
from ridgelab_store.tables import batches, datasets, jobs

_MADE = {
    table: select(*table.c["id", "fingerprint"]).where(
        table.c.key == bindparam("key"), table.c.user_id == bindparam("user")
    )
    for table in (jobs, batches, datasets)
}


@dataclass(frozen=True)
class Key:
    """An idempotency key, and a digest of the body that came with it."""

    key: str | None = None
    fingerprint: str | None = None


def earlier(connection: Connection, table: Table, user_id: int, key: Key) -> str | None:
    """The id of the job, batch or data set that this key has already made."""
    if key.key is None:
        return None
    row = connection.execute(_MADE[table], {"key": key.key, "user": user_id}).first()
    if row and row.fingerprint != key.fingerprint:
        message = f"This key made {row.id} from another body. Send that body again, or use a new key."
        raise invalid([FieldError(field="Idempotency-Key", message=message)], "key_reused")
    return row.id if row else None
