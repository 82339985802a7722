"""Wakes idle workers when there is work for them, and takes jobs back from workers that stopped answering."""

import logging
import time
from threading import Event

from ridgelab_store import attempts, fair_share, workers
from ridgelab_store.broker import Broker
from ridgelab_store.database import Database

_ROUND_SECONDS = 0.25

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, database: Database, broker: Broker, lease_seconds: float) -> None:
        self.database, self.broker, self.lease_seconds = database, broker, lease_seconds
        self._poked = Event()
        self._writable_since = self._last_write = time.monotonic()

    def poke(self) -> None:
        """Start a round now. A submission never waits for the broker."""
        self._poked.set()

    def run(self, stop: Event) -> None:
        failing = False
        while not stop.is_set():
            self._poked.wait(_ROUND_SECONDS)
            self._poked.clear()
            try:
                self.wake_workers()
                if time.monotonic() - self._last_write > self.lease_seconds / 10:
                    self.recover_jobs()
                failing = False
            except Exception as error:
                if not failing:
                    log.warning("cannot dispatch; trying again", extra={"cause": str(error)})
                failing = True

    def wake_workers(self) -> None:
        with self.database.read() as connection:
            wanted = [worker for worker in workers.idle(connection) if fair_share.has_work(connection, worker)]
        for worker in wanted:
            self.broker.wake(worker.lane)

    def recover_jobs(self) -> None:
        """While the database was away no worker could renew, so each gets a whole lease after a stall or our start."""
        with self.database.write() as connection:
            now = time.monotonic()
            if now - self._last_write > self.lease_seconds / 2:
                self._writable_since = now
            if now - self._writable_since > self.lease_seconds:
                attempts.recover_expired(connection)
                workers.forget_lost(connection)
        self._last_write = now
