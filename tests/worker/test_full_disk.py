"""The home on a small file system of its own, which only this server's processes see."""

import errno
import fcntl
import shutil
import sqlite3
import subprocess
from pathlib import Path

import pytest
from support.lab import SINE, Lab, essence
from support.servers import lacking, until

from ridgelab import RequestRefused

UNSHARE = ["unshare", "--map-root-user", "--mount"]


class SmallDisk(Lab):
    def __init__(self, folder):
        super().__init__(folder, short_lane=False, lease_seconds=3)
        self.mount = self.home
        self.mount.mkdir()
        script = 'mount -t tmpfs -o size=4m tmpfs "$RIDGELAB_HOME" && exec "$@"'
        self.command = [*UNSHARE, "sh", "-c", script, "sh", *self.command]

    def client(self, *arguments, **options):
        self.home = Path(f"/proc/{self.process.pid}/root{self.mount}")
        return super().client(*arguments, **options)


def test_a_full_disk_gives_a_clear_error_and_corrupts_nothing(tmp_path, hold):
    if not shutil.which("unshare") or subprocess.run([*UNSHARE, "true"]).returncode:
        lacking("mount namespaces")
    with SmallDisk(tmp_path) as lab:
        client = lab.client()
        earlier = client.fit(SINE, width=256)
        running = client.submit(SINE, width=256, labels=hold)
        until(lambda: running.refresh().result and running.result.width == 4)
        with pytest.raises(OSError, match=str(errno.ENOSPC)):
            (lab.home / "ballast").write_bytes(bytes(5_000_000))

        with pytest.raises(RequestRefused, match="disk is full") as refusal:
            client.sweep(SINE, {"seed": range(100)})
        assert refusal.value.problem.status == 507
        hold.file.unlink()
        until(lambda: any(record["message"].startswith("cannot store") for record in lab.records()))
        assert earlier.refresh().network().width == 256

        (lab.home / "ballast").unlink()
        assert essence(running.wait(90)) == essence(earlier)
        assert [job.id for job in client.jobs()] == [running.id, earlier.id]
        # SQLite's writers respect this lock.
        with open(lab.home / "ridgelab.db", "rb") as file:
            fcntl.lockf(file, fcntl.LOCK_SH)
            (tmp_path / "copy.db").write_bytes(file.read())
    assert sqlite3.connect(tmp_path / "copy.db").execute("PRAGMA integrity_check").fetchall() == [("ok",)]
