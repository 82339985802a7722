"""Keeps child processes running until told to stop. They die with it, even if it is killed."""

import logging
import signal
import subprocess
import time
from collections.abc import Sequence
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
        self._started_at = self._moving_at = time.monotonic()
        log.info("process started", extra={"child": self.name, "pid": self.process.pid})

    def tend(self, frozen_seconds: float) -> None:
        now = time.monotonic()
        if self.process.poll() is not None:
            if now - self._started_at > _LEAST_LIFE_SECONDS:
                log.warning("process ended", extra={"child": self.name, "status": self.process.returncode})
                self.start()
        elif psutil.Process(self.process.pid).status() != psutil.STATUS_STOPPED:
            self._moving_at = now
        elif now - self._moving_at > frozen_seconds:
            # It may hold SQLite's lock, which only its death releases.
            log.warning("process frozen; killing it", extra={"child": self.name})
            self.process.kill()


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
    while not received:
        for child in children:
            child.tend(frozen_seconds)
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
