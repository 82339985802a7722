"""The folder that holds a server's state, through which clients on the same account find it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path


def _configured() -> Path:
    return Path(os.environ.get("RIDGELAB_HOME") or "~/.ridgelab").expanduser().absolute()


@dataclass(frozen=True)
class Home:
    path: Path = field(default_factory=_configured)

    @property
    def token_file(self) -> Path:
        return self.path / "token"

    @property
    def database_file(self) -> Path:
        return self.path / "ridgelab.db"

    @property
    def broker_file(self) -> Path:
        return self.path / "broker_url"

    def create(self) -> None:
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.path.chmod(0o700)

    @contextmanager
    def advertise(self, url: str) -> Iterator[None]:
        """Record the server's address, locked for as long as this process lives."""
        import fcntl  # Not at the top: a client on Windows has none, and needs none.

        draft = self.path / "url.new"
        with draft.open("w") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            print(url, file=file, flush=True)
            record = draft.replace(self.path / "url")
            try:
                yield
            finally:
                record.unlink(missing_ok=True)

    def server_url(self) -> str | None:
        """None unless the server still runs: after a crash, anyone may be listening on its port."""
        try:
            with (self.path / "url").open() as file:
                import fcntl

                url = file.read().strip()
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return url
        except FileNotFoundError:
            pass
        return None
