"""Reading jobs. Every read is on behalf of a user, and another user's job is simply not found."""

import hashlib
from collections import defaultdict
from collections.abc import Collection, Sequence
from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, bindparam, exists, select

from ridgelab_schemas.job import UNFINISHED, State
from ridgelab_store import fair_share
from ridgelab_store.lookup import AnyRow, Page, newest_first, own_row
from ridgelab_store.tables import batches, jobs, labels, users
from ridgelab_store.users import User

JobRow = AnyRow
Document = dict[str, Any]

_COLUMNS = {
    "id": "id",
    "state": "state",
    "user": "user",
    "batch": "batch_id",
    "index": "batch_index",
    "continues": "continues",
    "device_seconds": "device_seconds",
    "attempts": "attempt",
}
_JOBS = select(jobs, select(users.c.name).where(users.c.id == jobs.c.user_id).scalar_subquery().label("user"))
_BY_ID = _JOBS.where(jobs.c.id == bindparam("id"))
_IDS = bindparam("ids", type_=jobs.c.id.type, expanding=True)
# The states are tested here and not in SQL, where the planner might scan the whole queue for them.
_STATES = select(jobs.c.id, jobs.c.state).where(jobs.c.id.in_(_IDS))
_OPEN_BATCHES = select(batches.c.id).where(
    batches.c.id.in_(_IDS), exists().where(jobs.c.batch_id == batches.c.id, jobs.c.state.in_(UNFINISHED))
)


def label_digest(pair: str) -> str:
    """`key=value` may be longer than PostgreSQL can index."""
    return hashlib.blake2b(pair.encode(), digest_size=12).hexdigest()


def timestamp(seconds: float | None) -> datetime | None:
    return None if seconds is None else datetime.fromtimestamp(round(seconds, 3), UTC)


def find(connection: Connection, user: User, job_id: str) -> JobRow:
    return own_row(connection, user, _BY_ID, job_id, "job", "/v1/jobs")


def page(
    connection: Connection,
    user: User,
    limit: int,
    cursor: int | None = None,
    state: State | None = None,
    batch: str | None = None,
    label: Sequence[str] = (),
) -> Page:
    # With a batch, its owner is tested and not each job's, or SQLite would search all of the user's jobs.
    in_batch = (jobs.c.batch_id == batch) & exists().where(batches.c.id == batch, user.reaches(batches))
    query, number = _JOBS.where(in_batch if batch else user.reaches(jobs)), jobs.c.number
    for digest in map(label_digest, label):
        match = labels.alias()
        query = query.join(match, (match.c.job_number == jobs.c.number) & (match.c.digest == digest))
        number = match.c.job_number
    if state:
        query = query.where(jobs.c.state == state)
    return newest_first(connection, query, number, limit, cursor)


def _as_json(row: JobRow, position: int | None) -> str:
    """The schema `Job`. The stored parts were checked when they were written, and are spliced in unread."""
    columns = row._asdict()
    own = {
        **{name: columns[column] for name, column in _COLUMNS.items()},
        **{name: timestamp(columns[name]) for name in ("created_at", "started_at", "finished_at")},
        "position": position,
    }
    if row.state == "failed":
        # Its numbers are not to be trusted. They stay stored only so that a retry can resume.
        columns["result"] = None
    stored = "".join(f',"{name}":{columns[name] or "null"}' for name in ("request", "progress", "problem", "result"))
    return f"{to_json(own).decode()[:-1]}{stored}}}"


def document(row: JobRow) -> Document:
    """The job, without its place in line."""
    parsed: Document = from_json(_as_json(row, None))
    return parsed


def as_json(connection: Connection, rows: Sequence[JobRow]) -> list[str]:
    """With each queued job's place in line."""
    queued = defaultdict(list)
    for row in rows:
        if row.state == "queued":
            queued[row.user_id].append(row.number)
    positions: dict[int, int] = {}
    for user_id, numbers in queued.items():
        positions |= fair_share.positions(connection, user_id, numbers)
    return [_as_json(row, positions.get(row.number)) for row in rows]


def documents(connection: Connection, rows: Sequence[JobRow]) -> list[Document]:
    """With each queued job's place in line."""
    return [from_json(text) for text in as_json(connection, rows)]


def unfinished(connection: Connection, ids: Collection[str]) -> set[str]:
    """Those of these jobs and batches that are not final."""
    found: set[str] = set()
    if job_ids := [name for name in ids if name.startswith("job_")]:
        found.update(name for name, state in connection.execute(_STATES, {"ids": job_ids}) if state in UNFINISHED)
    if batch_ids := [name for name in ids if name.startswith("batch_")]:
        found.update(connection.scalars(_OPEN_BATCHES, {"ids": batch_ids}))
    return found
