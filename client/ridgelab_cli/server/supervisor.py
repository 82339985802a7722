"""Keeps child processes running until told to stop. They die with it, even if it is killed."""

import logging
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial

import psutil
from celery.platforms import set_pdeathsig

_ROUND_SECONDS = 0.1
_LEAST_LIFE_SECONDS = 2
_STOP_SECONDS = 8

log = logging.getLogger(__name__)


@dataclass
class Child:
    name: str
    command: Sequence[str]
    descriptors: Sequence[int] = ()
    process: subprocess.Popen[bytes] = field(init=False)

    def start(self) -> None:
        # In a session of its own, Ctrl-C reaches only the supervisor, which stops things in order.
        self.process = subprocess.Popen(
            self.command,
            stdin=subprocess.DEVNULL,
            pass_fds=self.descriptors,
            start_new_session=True,
            preexec_fn=partial(set_pdeathsig, "SIGKILL"),
        )
        self._started_at = time.monotonic()
        log.info("process started", extra={"child": self.name, "pid": self.process.pid})

    def restart_if_ended(self) -> None:
        if self.process.poll() is not None and time.monotonic() - self._started_at > _LEAST_LIFE_SECONDS:
            log.warning("process ended", extra={"child": self.name, "status": self.process.returncode})
            self.start()


def _kill_frozen(since: dict[psutil.Process, float], limit: float) -> dict[psutil.Process, float]:
    """A stopped runner would keep its job, and a stopped worker SQLite's lock. Return since when each is stopped."""
    now, frozen = time.monotonic(), {}
    for process in psutil.Process().children(recursive=True):
        with suppress(psutil.NoSuchProcess):
            if process.status() == psutil.STATUS_STOPPED:
                frozen[process] = since.get(process, now)
                if now - frozen[process] > limit:
                    log.warning("process frozen; killing it", extra={"pid": process.pid})
                    process.kill()
    return frozen


def supervise(stages: Sequence[Sequence[Child]], frozen_seconds: float) -> None:
    """Start the stages in order, and on SIGTERM, SIGHUP or Ctrl-C stop them in reverse."""
    received: list[int] = []
    for number in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        # Under nohup, SIGHUP stays ignored.
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, lambda caught, _: received.append(caught))
    children = [child for stage in stages for child in stage]
    for child in children:
        child.start()
    frozen: dict[psutil.Process, float] = {}
    next_search = 0.0
    while not received:
        for child in children:
            child.restart_if_ended()
        if time.monotonic() > next_search:
            frozen, next_search = _kill_frozen(frozen, frozen_seconds), time.monotonic() + frozen_seconds / 5
        time.sleep(_ROUND_SECONDS)
    log.info("stopping; running jobs go back in the queue")
    for stage in reversed(stages):
        _stop([child.process for child in stage])


def _stop(processes: Sequence[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    deadline = time.monotonic() + _STOP_SECONDS
    for process in processes:
        try:
            process.wait(max(0, deadline - time.monotonic()))
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()
