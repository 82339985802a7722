"""Seeing one claimed job to its end: store what the runner finds, keep the lease, and stop when it is time."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import product
from threading import Event

from pydantic_core import from_json
from sqlalchemy import Connection

from ridgelab_schemas.dataset import DatasetTarget
from ridgelab_store import attempts, datasets, fair_share, jobs
from ridgelab_store.attempts import Claim, Report
from ridgelab_store.database import OUTAGES, Database
from ridgelab_store.settings import Settings
from ridgelab_store.workers import Worker
from ridgelab_worker.messages import Failure, Fault, Order, Shipment, Stage, Step
from ridgelab_worker.runner import Runner

# News is written this often, so a short job is written once, and a cancelled one stops this soon.
_TICK_SECONDS = 0.25
# A job may overrun its estimate by this factor before it loses its place in the short lane.
_SHORT_LANE_PATIENCE = 3

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ending:
    name: str
    write: Callable[[Connection, Claim], None] | None
    kills_runner: bool = True


_SUCCEEDED = Ending("succeeded", attempts.succeed, kills_runner=False)
_TIMED_OUT = Ending("reached its time limit", attempts.time_out)
_SHUT_DOWN = Ending("put back for a shutdown", attempts.release)
_YIELDED = Ending("put back for another user's turn", attempts.release)
_OVERRAN = Ending("put back as too long for the short lane", attempts.leave_short_lane)
_UNREAD = Ending("put back until its data set can be read", attempts.release)
_TAKEN_AWAY = Ending("cancelled or reassigned", None)


@dataclass
class Attempt:
    claim: Claim
    worker: Worker
    runner: Runner
    database: Database
    settings: Settings
    stopping: Event

    def __post_init__(self) -> None:
        self._report = Report()
        self._began = time.monotonic()
        self._next_tick = _TICK_SECONDS
        self._warned = False

    @property
    def _elapsed(self) -> float:
        return time.monotonic() - self._began

    def run(self) -> list[str]:
        """Return the ids of the job and its batch, as far as this made them final."""
        ending = self._hand_over() or self._follow()
        self._report.device_seconds = self.claim.device_seconds + self._elapsed
        if ending.kills_runner:
            self.runner.kill()
        return self._conclude(ending)

    def _hand_over(self) -> Ending | None:
        """The order, and then the columns that it needs of a data set. That may take longer than a lease."""
        order = Order(request=self.claim.request, checkpoint=self.claim.checkpoint, mesh=self.claim.mesh)
        stored = self.claim.dataset
        if stored is None:
            self.runner.send(order)
            return None
        dataset, names = datasets.document(stored), DatasetTarget(**from_json(order.request)["target"]).columns
        used = {index: column for index, column in enumerate(dataset.columns) if column.name in names}
        order.shipment = Shipment(rows=dataset.rows, columns=list(used.values()))
        self.runner.send(order)
        for index, part in product(used, range(len(datasets.chunk_starts(dataset.rows)))):
            try:
                with self.database.read() as connection:
                    content = datasets.read_chunk(connection, stored.number, index, part)
            except OUTAGES:
                return _UNREAD
            if content is None:
                # Only a data set without unfinished jobs can be deleted.
                return _TAKEN_AWAY
            self.runner.send_bytes(content)
            if ending := self._tick():
                return ending
        return None

    def _follow(self) -> Ending:
        deadline = self.claim.time_limit - self.claim.device_seconds
        while True:
            if ending := self._listen(min(self._next_tick, deadline) - self._elapsed):
                return ending
            if self._elapsed >= deadline:
                return _TIMED_OUT
            if self.stopping.is_set():
                return _SHUT_DOWN
            if self.worker.lane == "short" and self._elapsed > _SHORT_LANE_PATIENCE * self.settings.short_job_seconds:
                return _OVERRAN
            if ending := self._tick():
                return ending

    def _listen(self, timeout: float) -> Ending | None:
        match self.runner.receive(timeout):
            case Step(progress=progress):
                self._report.progress = progress
            case Stage() as stage:
                self._report.result, self._report.keep = stage.result, stage.keep
                self._report.artifacts |= stage.artifacts
                if stage.final:
                    return _SUCCEEDED
            case Failure(code=code, detail=detail, trace=trace):
                if trace:
                    log.error("a bug failed the job", extra={"job": self.claim.id, "trace": trace})
                return Ending(f"failed: {code}", partial(attempts.fail, code=code, detail=detail), kills_runner=False)
            case Fault() if self.stopping.is_set():
                # A shutdown ends the thread that made the runner, and the runner with it. That is not the job's doing.
                return _SHUT_DOWN
            case Fault(cause=cause):
                return Ending("lost", partial(attempts.crash, cause=cause))
        return None

    def _tick(self) -> Ending | None:
        """Store the news and renew the lease, if that is due."""
        if self._elapsed < self._next_tick:
            return None
        # Only just after a stage does putting the job back waste next to nothing.
        may_yield = self._report.result and self._elapsed > self.settings.turn_seconds
        self._report.device_seconds = self.claim.device_seconds + self._elapsed
        try:
            with self.database.write() as connection:
                if not self._record(connection, self._report):
                    return _TAKEN_AWAY
                if may_yield and fair_share.is_turn_over(connection, self.worker, self.claim.user_id):
                    return _YIELDED
            self._report = Report()
        except OUTAGES as error:
            self._ride_out(error)
        self._next_tick = self._elapsed + _TICK_SECONDS
        return None

    def _conclude(self, ending: Ending) -> list[str]:
        """Try until it is written. In a shutdown give up: the lease then brings the job back."""
        while True:
            try:
                with self.database.write() as connection:
                    if ending.write and self._record(connection, self._report):
                        ending.write(connection, self.claim)
                    else:
                        ending = _TAKEN_AWAY
                    ids = {self.claim.id, self.claim.batch_id or self.claim.id}
                    final = ids - jobs.unfinished(connection, ids)
            except OUTAGES as error:
                self._ride_out(error)
                if self.stopping.wait(_TICK_SECONDS):
                    return []
            else:
                log.info("job %s", ending.name, extra={"job": self.claim.id, "seconds": round(self._elapsed, 3)})
                return list(final)

    def _ride_out(self, error: Exception) -> None:
        """A nearly full disk may refuse a network and still take a renewal of the lease."""
        if not self._warned:
            log.warning("cannot store the job; trying again", extra={"job": self.claim.id, "cause": str(error)})
        self._warned = True
        with suppress(*OUTAGES), self.database.write() as connection:
            self._record(connection, Report(self._report.device_seconds))

    def _record(self, connection: Connection, report: Report) -> bool:
        return attempts.record(connection, self.claim, report, self.settings.lease_seconds)
