"""Reading uploaded tables. Each column is float64, in chunks; text is an index into the column's `classes`."""

from collections.abc import Collection, Sequence

from pydantic_core import from_json
from sqlalchemy import ColumnElement, Connection, bindparam, exists, select

from ridgelab_schemas.dataset import Dataset
from ridgelab_schemas.problem import Refusal
from ridgelab_store.jobs import timestamp
from ridgelab_store.lookup import AnyRow, Page, newest_first, own_row
from ridgelab_store.tables import chunks, dataset_uses, datasets, jobs, users
from ridgelab_store.users import User

DatasetRow = AnyRow

CHUNK_ROWS = 2**17

_IS_WHOLE = datasets.c.partial_until.is_(None)
_WHOLE = select(datasets, users.c.name.label("user")).join(users).where(_IS_WHOLE)
_BY_ID = _WHOLE.where(datasets.c.id == bindparam("id"))
_OF_JOB = _WHOLE.join(dataset_uses, dataset_uses.c.dataset_id == datasets.c.id).where(
    dataset_uses.c.job_number == bindparam("job")
)
_CHUNK = select(chunks.c.content).where(
    chunks.c.dataset_number == bindparam("dataset"),
    chunks.c.column_index == bindparam("column"),
    chunks.c.part == bindparam("part"),
)


def of_job(connection: Connection, job_number: int) -> DatasetRow | None:
    return connection.execute(_OF_JOB, {"job": job_number}).first()


def find(connection: Connection, user: User, dataset_id: str) -> DatasetRow:
    return own_row(connection, user, _BY_ID, dataset_id, "data set", "/v1/datasets")


def page(connection: Connection, user: User, limit: int, cursor: int | None = None) -> Page:
    return newest_first(connection, _WHOLE.where(user.reaches(datasets)), datasets.c.number, limit, cursor)


def document(row: DatasetRow) -> Dataset:
    own = {name: getattr(row, name) for name in ("id", "name", "user", "stored_bytes")}
    return Dataset(**own, created_at=timestamp(row.created_at), **from_json(row.summary))


def chunk_starts(rows: int) -> range:
    return range(0, rows, CHUNK_ROWS)


def read_chunk(connection: Connection, dataset_number: int, column: int, part: int) -> bytes | None:
    content: bytes | None = connection.scalar(_CHUNK, {"dataset": dataset_number, "column": column, "part": part})
    return content


def require_whole(connection: Connection, ids: Collection[str]) -> None:
    """In the transaction that queues jobs on them: from then on they cannot be deleted."""
    for dataset_id in ids:
        if not connection.scalar(select(exists().where(datasets.c.id == dataset_id, _IS_WHOLE))):
            remedy = "Upload it again, and submit a new job."
            raise Refusal("not_available", f"The data set {dataset_id} has been deleted. {remedy}")


def used_by(connection: Connection, which: ColumnElement[bool]) -> Sequence[str]:
    """The ids of the chosen jobs' data sets."""
    return connection.scalars(select(dataset_uses.c.dataset_id).join(jobs).where(which).distinct()).all()
