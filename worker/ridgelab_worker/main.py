"""A worker process: `python -m ridgelab_worker.main SLOT`, as `ridgelab serve` and `ridgelab worker` start it."""

import sys
import warnings
from threading import Thread

from celery import signals
from celery.exceptions import SecurityWarning
from pydantic import TypeAdapter

from ridgelab_store import attempts
from ridgelab_store.broker import WORK_TASK, Broker, queue_name
from ridgelab_store.database import Database
from ridgelab_store.logs import configure_logging
from ridgelab_store.settings import Settings
from ridgelab_worker.shift import Shift
from ridgelab_worker.slots import Slot


def main(slot: Slot, settings: Settings) -> None:
    configure_logging(slot.worker.name)
    # Celery warns root about pickles, which this app refuses.
    warnings.simplefilter("ignore", SecurityWarning)
    database, broker = Database(settings.database_url), Broker(settings.broker)
    with database.write() as connection:
        attempts.recover_from(connection, slot.worker)
    shift = Shift(slot, settings, database, broker)

    @broker.app.task(name=WORK_TASK)  # type: ignore[untyped-decorator]
    def work() -> None:
        shift.work()

    # A receiver of `setup_logging` keeps Celery from replacing our handlers.
    signals.setup_logging.connect(lambda **_: None, weak=False)
    signals.worker_shutting_down.connect(lambda **_: shift.stopping.set(), weak=False)
    for duty in (shift.stay_present, shift.tend_runner):
        Thread(target=duty, daemon=True).start()
    try:
        # The runner is already a process apart, so Celery needs no pool, and the task sees SIGTERM at once.
        broker.app.Worker(
            hostname=f"ridgelab@{slot.worker.name}",
            queues=[queue_name(slot.worker.lane)],
            pool_cls="solo",
            concurrency=1,
            quiet=True,
            redirect_stdouts=False,
            without_gossip=True,
            without_heartbeat=True,
            without_mingle=True,
        ).start()
    finally:
        shift.end()


if __name__ == "__main__":
    main(TypeAdapter(Slot).validate_json(sys.argv[1]), Settings())
