"""Real PostgreSQL and Redis servers, on loopback, for the length of a block."""

import glob
import os
import shutil
import socket
import subprocess
import tempfile
import time
import uuid

import pytest


def lacking(what):
    if os.environ.get("CI") == "true":
        pytest.fail(f"CI lacks {what}")
    pytest.skip(f"needs {what}")


def program(name):
    debian = sorted(glob.glob(f"/usr/lib/postgresql/*/bin/{name}"))
    return (debian[-1] if debian else shutil.which(name)) or lacking(name)


def until(condition, seconds=90):
    """The first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never held"
        time.sleep(0.05)
    return value


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


class Postgres:
    def __enter__(self):
        initdb, self.port = program("initdb"), free_port()
        # PostgreSQL refuses to run as root, and its own account cannot enter pytest's folders.
        self.user = "postgres" if os.geteuid() == 0 else None
        self.folder = tempfile.mkdtemp(prefix="ridgelab-postgres-")
        if self.user:
            shutil.chown(self.folder, self.user)
        self._run(initdb, "--username=lab", "--auth=trust", "--encoding=UTF8", "--no-sync")
        self.start()
        return self

    def __exit__(self, *_):
        self.crash()
        shutil.rmtree(self.folder)

    def start(self):
        options = f"-p {self.port} -h 127.0.0.1 -k {self.folder}"
        self._run(program("pg_ctl"), "start", "--wait", f"--log={self.folder}/log", f"--options={options}")

    def crash(self):
        self._run(program("pg_ctl"), "stop", "--wait", "--mode=immediate")

    def new_database(self):
        import psycopg

        name, address = f"test_{uuid.uuid4().hex}", f"postgresql://lab@127.0.0.1:{self.port}"
        with psycopg.connect(f"{address}/postgres", autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return f"{address}/{name}"

    def _run(self, *command):
        command = [*command, f"--pgdata={self.folder}"]
        subprocess.run(command, user=self.user, cwd=self.folder, check=True, stdout=subprocess.DEVNULL)
