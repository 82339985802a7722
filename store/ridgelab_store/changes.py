"""What an owner can do to jobs once they are accepted: cancel, retry and delete."""

from collections.abc import Sequence

from sqlalchemy import ColumnElement, Connection, delete, exists, func, select, update

from ridgelab_schemas.job import UNFINISHED, State
from ridgelab_schemas.problem import Refusal
from ridgelab_store import datasets, quotas, states, users
from ridgelab_store.database import Database
from ridgelab_store.settings import Settings
from ridgelab_store.tables import batches, jobs

_DELETED_PER_TRANSACTION = 200
_FINAL = jobs.c.state.not_in(UNFINISHED)


def cancel(connection: Connection, which: ColumnElement[bool]) -> None:
    """Final at once. A worker learns of it when its next write is refused."""
    begun = select(jobs.c.number, jobs.c.result).where(which, ~_FINAL, jobs.c.result.is_not(None))
    for number, result in connection.execute(begun).all():
        states.move(connection, number, "cancelled", result=states.cut_short(result, "cancelled"))
    connection.execute(states.transition("cancelled").where(which))


def retry(
    connection: Connection, settings: Settings, user_id: int, which: ColumnElement[bool], ended: Sequence[State]
) -> None:
    """Queue again the chosen jobs that `ended` so. Each goes on from its checkpoint, with a fresh time limit."""
    which &= jobs.c.state.in_(ended)
    if count := connection.execute(select(func.count()).where(which)).scalar_one():
        datasets.require_whole(connection, datasets.used_by(connection, which))
        quotas.admit(connection, settings, user_id, count, 0)
        connection.execute(
            states.transition("queued").where(which).values(problem=None, lost_attempts=0, device_seconds=0)
        )


def delete_final(database: Database, which: ColumnElement[bool]) -> None:
    """In short transactions, so that the queue keeps moving. A batch goes with its last job."""
    chosen = select(*jobs.c["number", "user_id", "batch_id", "stored_bytes"]).where(which, _FINAL)
    while True:
        with database.write() as connection:
            rows = connection.execute(chosen.limit(_DELETED_PER_TRANSACTION)).all()
            connection.execute(delete(jobs).where(jobs.c.number.in_([row.number for row in rows])))
            for user_id in {row.user_id for row in rows}:
                freed = sum(row.stored_bytes for row in rows if row.user_id == user_id)
                users.charge(connection, user_id, stored_bytes=-freed)
            touched = batches.c.id.in_({row.batch_id for row in rows})
            # A rerun script must not attach to a batch that has lost jobs.
            connection.execute(update(batches).where(touched).values(key=None))
            connection.execute(delete(batches).where(touched, ~exists().where(jobs.c.batch_id == batches.c.id)))
        if len(rows) < _DELETED_PER_TRANSACTION:
            return


def require_final(connection: Connection, which: ColumnElement[bool]) -> None:
    if connection.scalar(select(exists().where(which, ~_FINAL))):
        raise Refusal("not_final", "Only final jobs can be deleted. Cancel first.")
