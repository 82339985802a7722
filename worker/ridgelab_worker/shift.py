"""One worker's life: keep a warm runner, say that it is alive, and take jobs until there are none."""

import logging
import time
from contextlib import suppress
from threading import Event, Lock

from ridgelab_store import attempts, workers
from ridgelab_store.broker import Broker
from ridgelab_store.database import OUTAGES, Database
from ridgelab_store.settings import Settings
from ridgelab_worker.attempt import Attempt
from ridgelab_worker.messages import Fault, Ready
from ridgelab_worker.runner import Runner
from ridgelab_worker.slots import Slot

_RESTART_PAUSE_SECONDS = 5

log = logging.getLogger(__name__)


class Shift:
    def __init__(self, slot: Slot, settings: Settings, database: Database, broker: Broker) -> None:
        self.slot, self.settings, self.database, self.broker = slot, settings, database, broker
        self.stopping = Event()
        self._runner: Runner | None = None
        self._runner_lock = Lock()
        self._last_job_at: float | None = None

    def work(self) -> None:
        """The Celery task. An outage ends it, and the dispatcher sends another."""
        with self._runner_lock, suppress(*OUTAGES):
            while not self.stopping.is_set() and (runner := self._warm_runner()):
                with self.database.write() as connection:
                    claim = attempts.claim(connection, self.slot.worker, self.settings.lease_seconds)
                if claim is None:
                    return
                log.info("job started", extra={"job": claim.id, "attempt": claim.attempt})
                try:
                    final = Attempt(claim, self.slot.worker, runner, self.database, self.settings, self.stopping).run()
                except Exception:
                    # The runner may still be on this job, and its result must never pass for the next one's.
                    runner.kill()
                    raise
                self._last_job_at = time.monotonic()
                if final:
                    self.broker.announce(final)

    def stay_present(self) -> None:
        while not self.stopping.wait(self.settings.lease_seconds / 5):
            self._report_presence()

    def tend_runner(self) -> None:
        """Between jobs, replace a runner that died, or that holds memory from jobs long past."""
        while not self.stopping.is_set():
            with self._runner_lock:
                last = self._last_job_at
                if self._runner and last and time.monotonic() - last > self.settings.idle_seconds:
                    self._runner.kill()
                runner = self._warm_runner()
            self.stopping.wait(0.5 if runner else _RESTART_PAUSE_SECONDS)

    def end(self) -> None:
        self.stopping.set()
        with self._runner_lock:
            if self._runner:
                self._runner.kill()

    def _warm_runner(self) -> Runner | None:
        if self._runner and self._runner.alive:
            return self._runner
        self._runner = self._last_job_at = None
        self._report_presence()
        runner = Runner(self.slot, self.settings.threads)
        while not self.stopping.is_set():
            match runner.receive(timeout=0.1):
                case Ready(device=device):
                    if self.slot.gpu_uuid and device == "cpu":
                        log.warning("torch cannot use this GPU, so jobs run on the CPU; install a CUDA build of torch")
                    log.info("runner ready", extra={"device": device, "pid": runner.process.pid})
                    self._runner = runner
                    self._report_presence()
                    return runner
                case Fault(cause=cause):
                    log.error("the runner could not start", extra={"cause": cause})
                    return None
        runner.kill()
        return None

    def _report_presence(self) -> None:
        with suppress(*OUTAGES), self.database.write() as connection:
            workers.report(connection, self.slot.worker, self._runner is not None, self.settings.lease_seconds)
