"""Adding and deleting data sets, in short transactions, so that the queue keeps moving."""

import secrets
import time
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import ColumnElement, Connection, delete, insert, select, tuple_, update

from ridgelab_schemas.dataset import CELL_TYPE, TableSummary
from ridgelab_schemas.job import UNFINISHED
from ridgelab_schemas.problem import Refusal
from ridgelab_store import idempotency, quotas, submission, users
from ridgelab_store.database import Database, Now
from ridgelab_store.datasets import CHUNK_ROWS, chunk_starts, find
from ridgelab_store.idempotency import Key
from ridgelab_store.settings import Settings
from ridgelab_store.tables import chunks, dataset_uses, datasets, jobs
from ridgelab_store.users import User

_ABANDONED_AFTER_SECONDS = 3600
_CELLS_PER_TRANSACTION = 2**19
_DELETED_PER_TRANSACTION = 16
# SQLite's waiting writers poll, and get the lock only if it is free for a while.
_PAUSE_SECONDS = 0.03


def add(
    database: Database,
    settings: Settings,
    user_id: int,
    name: str | None,
    summary: TableSummary,
    columns: Sequence[NDArray[np.float64]],
    key: Key,
) -> str:
    """Nobody sees the data set before it is whole. An earlier one with the same key wins."""
    _sweep(database)
    text, dataset_id = summary.model_dump_json(), f"data_{secrets.token_hex(8)}"
    size = len(text) + sum(column.nbytes for column in columns)
    with database.write() as connection:
        quotas.take_storage(connection, settings, user_id, size)
        number = submission.reserve_numbers(connection, 1)
        row = {"number": number, "id": dataset_id, "user_id": user_id, "name": name, "stored_bytes": size}
        times = {"created_at": Now(), "partial_until": Now() + _ABANDONED_AFTER_SECONDS}
        connection.execute(insert(datasets).values(**row, **times, summary=text))
    this, kept = datasets.c.number == number, None
    try:
        _write_chunks(database, number, columns)
        with database.write() as connection:
            repeat = idempotency.earlier(connection, datasets, user_id, key)
            if not repeat:
                connection.execute(update(datasets).where(this).values(partial_until=None, **vars(key)))
        kept = repeat or dataset_id
        return kept
    finally:
        if kept != dataset_id:
            with database.write() as connection:
                _abandon(connection, this)
            _sweep(database)


def remove(database: Database, user: User, dataset_id: str) -> None:
    """Final jobs keep their results and networks."""
    users_of_it = select(jobs.c.id).join(dataset_uses).where(dataset_uses.c.dataset_id == dataset_id)
    with database.write() as connection:
        number = find(connection, user, dataset_id).number
        if job_id := connection.scalar(users_of_it.where(jobs.c.state.in_(UNFINISHED)).limit(1)):
            raise Refusal("in_use", f"The job {job_id} needs this data set. Wait for its end, or cancel it.")
        _abandon(connection, datasets.c.number == number)
    _sweep(database)


def _write_chunks(database: Database, number: int, columns: Sequence[NDArray[np.float64]]) -> None:
    pieces = [
        (index, part, column[start : start + CHUNK_ROWS])
        for index, column in enumerate(columns)
        for part, start in enumerate(chunk_starts(len(column)))
    ]
    step = _CELLS_PER_TRANSACTION // len(pieces[0][2])
    for first in range(0, len(pieces), step):
        rows = [
            {"dataset_number": number, "column_index": i, "part": part, "content": cells.astype(CELL_TYPE).tobytes()}
            for i, part, cells in pieces[first : first + step]
        ]
        time.sleep(_PAUSE_SECONDS if first else 0)
        with database.write() as connection:
            connection.execute(insert(chunks), rows)


def _abandon(connection: Connection, which: ColumnElement[bool]) -> None:
    connection.execute(update(datasets).where(which).values(partial_until=0, key=None))


def _sweep(database: Database) -> None:
    """Clears away deleted data sets, and whatever a crash left of an upload."""
    abandoned = select(*datasets.c["number", "user_id", "stored_bytes"]).where(datasets.c.partial_until < Now())
    while True:
        with database.write() as connection:
            row = connection.execute(abandoned.limit(1)).first()
            if row is None:
                return
            some = select(*chunks.primary_key).where(chunks.c.dataset_number == row.number)
            chosen = tuple_(*chunks.primary_key).in_(some.limit(_DELETED_PER_TRANSACTION))
            if connection.execute(delete(chunks).where(chosen)).rowcount < _DELETED_PER_TRANSACTION:
                connection.execute(delete(datasets).where(datasets.c.number == row.number))
                users.charge(connection, row.user_id, stored_bytes=-row.stored_bytes)
        time.sleep(_PAUSE_SECONDS)
