"""A real `ridgelab serve`, and the ways in which tests reach into it."""

import json
import os
import subprocess
import sys
import uuid
from pathlib import Path

import httpx
import psutil

from ridgelab.local import LocalServer
from ridgelab_schemas.home import Home
from ridgelab_store import users
from ridgelab_store.database import Database

SINE = {"target": {"formula": "sin(pi*x)"}, "domain": {"box": [[-1, 1]]}, "width": 8, "barron": "off"}
UNDEFINED = SINE | {"target": {"formula": "sqrt(x)"}}


def essence(job):
    """All that must repeat, bit for bit: the result but for its times, and the networks."""
    assert job.state == "succeeded", job.problem
    result = job.result.model_dump(exclude={"history": {"__all__": {"seconds"}}})
    return result, [job.network(row.width) for row in job.result.history]


class Lab(LocalServer):
    def __init__(self, folder, workers=None, **settings):
        super().__init__(folder, workers, **{"threads": 1, "gpus": "none", **settings})
        paths = [str(Path(__file__).with_name("sabotage")), os.environ.get("PYTHONPATH")]
        self.environment["PYTHONPATH"] = os.pathsep.join(filter(None, paths))

    @property
    def url(self):
        return Home(self.home).server_url()

    @property
    def admin_token(self):
        return (self.home / "token").read_text().strip()

    def database(self):
        return Database(self.environment.get("RIDGELAB_DATABASE_URL", f"sqlite:///{self.home}/ridgelab.db"))

    def add_user(self, name=None):
        database = self.database()
        with database.write() as connection:
            token = users.add(connection, name or f"user-{uuid.uuid4().hex[:8]}")
        database.engine.dispose()
        return token

    def http(self, token=None):
        headers = {"Authorization": f"Bearer {token or self.add_user()}"}
        return httpx.Client(base_url=self.url, headers=headers, timeout=90, trust_env=False)

    def run(self, *arguments, **variables):
        """The `ridgelab` command, as the admin types it on the server's machine."""
        command = [sys.executable, "-m", "ridgelab_cli", *map(str, arguments)]
        return subprocess.run(command, env=self.environment | variables, capture_output=True, text=True, timeout=120)

    def processes(self, *words):
        """This server's own live processes whose command line has all these words."""
        found = []
        for process in psutil.Process(self.process.pid).children(recursive=True):
            command = " ".join(process.as_dict(["cmdline"])["cmdline"] or []) if process.is_running() else ""
            if command and all(word in command for word in words):
                found.append(process)
        return found

    def worker(self, index=0):
        [process] = self.processes("ridgelab_worker.main", f'/{index}"')
        return process

    def records(self):
        return [json.loads(line) for line in self.log.read_text().splitlines() if line.startswith("{")]
