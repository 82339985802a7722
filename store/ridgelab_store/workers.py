"""Which workers exist, and whether they still answer."""

from dataclasses import asdict, dataclass

from sqlalchemy import Connection, delete, exists, func, insert, select, update

from ridgelab_schemas.status import Lane
from ridgelab_store.database import Now
from ridgelab_store.tables import jobs, workers

_FORGET_AFTER_SECONDS = 3600

ALIVE = workers.c.alive_until > Now()
IDLE = ALIVE & workers.c.ready & ~exists().where(jobs.c.state == "running", jobs.c.worker == workers.c.name)
_IDLE_WORKERS = select(workers.c.name, workers.c.device, workers.c.lane, workers.c.memory_bytes).where(IDLE)
_LARGEST = select(func.max(workers.c.memory_bytes)).where(ALIVE, workers.c.lane == "general")


@dataclass(frozen=True)
class Worker:
    name: str
    device: str
    lane: Lane
    memory_bytes: int


def report(connection: Connection, worker: Worker, ready: bool, lease_seconds: float) -> None:
    values = {**asdict(worker), "ready": ready, "alive_until": Now() + lease_seconds}
    if not connection.execute(update(workers).where(workers.c.name == worker.name).values(values)).rowcount:
        connection.execute(insert(workers).values(values))


def leave(connection: Connection, name: str) -> None:
    connection.execute(delete(workers).where(workers.c.name == name))


def forget_lost(connection: Connection) -> None:
    connection.execute(delete(workers).where(workers.c.alive_until < Now() - _FORGET_AFTER_SECONDS))


def idle(connection: Connection) -> list[Worker]:
    return [Worker(*row) for row in connection.execute(_IDLE_WORKERS)]


def largest_memory(connection: Connection) -> int | None:
    """None while no worker is alive."""
    largest: int | None = connection.scalar(_LARGEST)
    return largest


def any_alive(connection: Connection, prefix: str) -> bool:
    named = workers.c.name.startswith(prefix, autoescape=True)
    return bool(connection.scalar(select(exists().where(ALIVE, workers.c.ready, named))))
