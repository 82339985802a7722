"""The state of the whole server, for the admin."""

from collections import Counter, defaultdict

from sqlalchemy import Connection, case, func, select

from ridgelab_schemas.batch import Counts
from ridgelab_schemas.status import Status, Usage, WorkerStatus
from ridgelab_store.database import Now
from ridgelab_store.tables import jobs, scheduler, users, workers
from ridgelab_store.workers import ALIVE, largest_memory


def usage(connection: Connection) -> list[Usage]:
    counts: dict[int, dict[str, int]] = defaultdict(dict)
    groups = (jobs.c.state, jobs.c.user_id)
    for state, user_id, count in connection.execute(select(*groups, func.count()).group_by(*groups)):
        counts[user_id][state] = count
    return [
        Usage(
            name=user.name,
            admin=user.admin,
            revoked=user.token_hash is None,
            jobs=Counts(**counts[user.id]),
            device_seconds=user.device_seconds,
            stored_bytes=user.stored_bytes,
        )
        for user in connection.execute(select(users).order_by(users.c.name))
    ]


def running_count(connection: Connection) -> int:
    return connection.execute(select(func.count()).where(jobs.c.state == "running")).scalar_one()


def _workers(connection: Connection) -> list[WorkerStatus]:
    running = select(jobs.c.id).where(jobs.c.state == "running", jobs.c.worker == workers.c.name).limit(1)
    job = running.scalar_subquery()
    state = case((~ALIVE, "lost"), (job.is_not(None), "busy"), (workers.c.ready, "idle"), else_="starting")
    query = select(*workers.c["name", "device", "lane", "memory_bytes"], state.label("state"), job.label("job"))
    return [WorkerStatus(**row._asdict()) for row in connection.execute(query.order_by(workers.c.name))]


def status(connection: Connection, broker_reachable: bool) -> Status:
    everyone = usage(connection)
    queued = jobs.c.state == "queued"
    stranded = select(func.count()).where(queued, jobs.c.memory_bytes > (largest_memory(connection) or 0))
    oldest = select(Now() - jobs.c.created_at).where(queued).order_by(jobs.c.number).limit(1)
    return Status(
        draining=connection.execute(select(scheduler.c.draining)).scalar_one(),
        broker_reachable=broker_reachable,
        jobs=Counts(**sum((Counter(dict(user.jobs)) for user in everyone), Counter())),
        oldest_queued_seconds=connection.scalar(oldest),
        stranded=connection.execute(stranded).scalar_one(),
        workers=_workers(connection),
        users=everyone,
    )
