"""A server of one's own, for a demonstration, a benchmark or a test. It needs the `server` extra."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Self

from ridgelab.client import Client
from ridgelab.errors import ServerUnreachable

_START_SECONDS = 120


class LocalServer:
    """`ridgelab serve` on a free port, with its state and log under `folder`, until the block ends.

    `settings` are named as the variables are, such as `threads=1`. Those of the environment are ignored.
    """

    def __init__(self, folder: Path, workers: int | None = None, **settings: object) -> None:
        self.home, self.log = folder / "home", folder / "server.log"
        self.command = [sys.executable, "-P", "-m", "ridgelab_cli", "serve", "--port=0"]
        if workers is not None:
            self.command.append(f"--workers={workers}")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("RIDGELAB_")}
        self.environment |= {f"RIDGELAB_{name.upper()}": str(value) for name, value in settings.items()}
        self.environment["RIDGELAB_HOME"] = str(self.home)

    def __enter__(self) -> Self:
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def client(self, token: str | None = None, patience: float = 60) -> Client:
        return Client(token=token, patience=patience, home=self.home)

    def start(self) -> None:
        """Return once every worker is warm."""
        with self.log.open("a") as log:
            self.process = subprocess.Popen(self.command, env=self.environment, stdout=log, stderr=log)
        try:
            self._await_workers()
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()

    def _await_workers(self) -> None:
        deadline = time.monotonic() + _START_SECONDS
        with self.client(patience=0) as client:
            while self.process.poll() is None and time.monotonic() < deadline:
                with suppress(ServerUnreachable):
                    if all(worker.state != "starting" for worker in client.status().workers):
                        return
                time.sleep(0.1)
        raise ServerUnreachable(f"The server did not start. Its log ends:\n{self.log.read_text()[-3000:]}")


@contextmanager
def temporary_server(workers: int | None = None, **settings: object) -> Iterator[Client]:
    """The admin's client of a warm server on a temporary home. Everything is gone when the block ends."""
    with (
        tempfile.TemporaryDirectory(prefix="ridgelab-") as folder,
        LocalServer(Path(folder), workers, **settings) as server,
        server.client() as client,
    ):
        yield client
