"""Whose turn it is: start-time fair queueing on device-seconds.

Each user has a virtual time, which their running jobs advance. The turn goes to the user with the fewest
running jobs, then the least virtual time. Time spent idle earns no credit, and old use is not held against anyone.
"""

from bisect import bisect_left
from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import ColumnElement, Connection, Select, bindparam, exists, func, select, update

from ridgelab_store import workers
from ridgelab_store.tables import jobs, scheduler, users
from ridgelab_store.tables import workers as worker_table
from ridgelab_store.workers import Worker

_QUEUED = (jobs.c.state == "queued") & (jobs.c.user_id == users.c.id)
_RUNNING = (jobs.c.state == "running") & (jobs.c.user_id == users.c.id)
_RUNNING_COUNT = select(func.count()).where(_RUNNING).correlate(users).scalar_subquery()
_GLOBAL_TIME = select(scheduler.c.virtual_time).scalar_subquery()


class Turn(NamedTuple):
    """The least one is next."""

    running: int
    virtual_time: float
    job_number: int
    user_id: int


class _Standing(NamedTuple):
    rank: tuple[int, float]
    """Running jobs and virtual time, as in a `Turn`."""
    queued: int


def _turns(job_fits: ColumnElement[bool], *open_if: ColumnElement[bool]) -> Select[int, float, int, int]:
    oldest = select(jobs.c.number).where(_QUEUED, job_fits).order_by(jobs.c.number).limit(1).correlate(users)
    return select(_RUNNING_COUNT, users.c.virtual_time, oldest.scalar_subquery(), users.c.id).where(
        ~exists().where(scheduler.c.draining), *open_if
    )


_FITS = jobs.c.memory_bytes <= bindparam("memory")
_TURNS = {
    "general": _turns(_FITS),
    # The lane is for those whom a long job holds up. A sweep of short jobs that is under way must leave it free.
    "short": _turns(
        _FITS & jobs.c.short,
        ~exists().where(workers.IDLE, worker_table.c.lane == "general"),
        ~exists().where(_RUNNING, jobs.c.short).correlate(users),
    ),
}
_REJOIN = (
    update(users)
    .where(users.c.id == bindparam("user"), users.c.virtual_time < _GLOBAL_TIME, ~exists().where(_QUEUED))
    .values(virtual_time=_GLOBAL_TIME)
)
_ADVANCE = update(scheduler).where(scheduler.c.virtual_time < bindparam("time")).values(virtual_time=bindparam("time"))
_STANDINGS = select(
    users.c.id, _RUNNING_COUNT, users.c.virtual_time, select(func.count()).where(_QUEUED).scalar_subquery()
)
_OWN_QUEUE = (jobs.c.state == "queued") & (jobs.c.user_id == bindparam("user"))
_BEFORE = select(func.count()).where(_OWN_QUEUE, jobs.c.number < bindparam("first"))
_BETWEEN = select(jobs.c.number).where(_OWN_QUEUE, jobs.c.number.between(bindparam("first"), bindparam("last")))


def rejoin(connection: Connection, user_id: int) -> None:
    """Call before queueing a user's jobs."""
    connection.execute(_REJOIN, {"user": user_id})


def _waiting(connection: Connection, worker: Worker) -> list[Turn]:
    rows = connection.execute(_TURNS[worker.lane], {"memory": worker.memory_bytes})
    return [turn for turn in map(Turn._make, rows) if turn.job_number is not None]


def has_work(connection: Connection, worker: Worker) -> bool:
    return bool(_waiting(connection, worker))


def take_turn(connection: Connection, worker: Worker) -> int | None:
    """The number of the job that this worker should run next."""
    turn = min(_waiting(connection, worker), default=None)
    if turn is None:
        return None
    connection.execute(_ADVANCE, {"time": turn.virtual_time})
    return turn.job_number


def is_turn_over(connection: Connection, worker: Worker, user_id: int) -> bool:
    """Whether the worker would go to someone else if this user's running job were put back."""
    running, time = connection.execute(select(_RUNNING_COUNT, users.c.virtual_time).where(users.c.id == user_id)).one()
    others = (turn for turn in _waiting(connection, worker) if turn.user_id != user_id)
    return any((turn.running, turn.virtual_time) < (running - 1, time) for turn in others)


def positions(connection: Connection, user_id: int, numbers: Collection[int]) -> dict[int, int]:
    """The places in line of a user's queued jobs, if everyone's jobs took equally long."""
    rows = connection.execute(_STANDINGS)
    others = {user: _Standing((running, time), queued) for user, running, time, queued in rows}
    own = others.pop(user_id)
    span = {"user": user_id, "first": min(numbers), "last": max(numbers)}
    before = connection.execute(_BEFORE, span).scalar_one()
    between = sorted(connection.scalars(_BETWEEN, span) if len(numbers) > 1 else numbers)

    def position(own_ahead: int) -> int:
        # Users alternate, so each other user gets as many turns first, and one more if they rank first.
        others_ahead = sum(min(other.queued, own_ahead + (other.rank <= own.rank)) for other in others.values())
        return 1 + own_ahead + others_ahead

    return {number: position(before + bisect_left(between, number)) for number in numbers}


def set_draining(connection: Connection, draining: bool) -> None:
    connection.execute(update(scheduler).values(draining=draining))
