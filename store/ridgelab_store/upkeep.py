"""Backup and pruning. Nothing here runs unless the admin asks."""

import os
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from sqlalchemy import URL, ColumnElement, Connection, func, select

from ridgelab_schemas.job import UNFINISHED
from ridgelab_schemas.problem import Refusal
from ridgelab_store.database import Database, Now
from ridgelab_store.tables import jobs, users
from ridgelab_store.users import id_of


class Prunable(NamedTuple):
    user: str
    state: str
    jobs: int
    stored_bytes: int


def backup(database: Database, path: Path) -> None:
    """A consistent copy of a live database. It takes its name only once it is whole."""
    if path.exists():
        raise Refusal("conflict", f"{path} exists. Choose a new name.")
    if not path.parent.is_dir():
        raise Refusal("not_found", f"There is no folder {path.parent}.")
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        draft = Path(folder, path.name)
        if database.is_sqlite:
            with database.read() as connection:
                connection.exec_driver_sql("VACUUM INTO ?", (str(draft),))
        else:
            _dump(database.url, draft)
        draft.chmod(0o600)
        with draft.open("rb") as file:
            os.fsync(file)
        draft.rename(path)


def _dump(url: URL, path: Path) -> None:
    # Other accounts can read a command line, so the password goes in the environment.
    password = {"PGPASSWORD": url.password} if url.password else {}
    address = URL.create("postgresql", url.username, None, url.host, url.port, url.database, url.query)
    command = ["pg_dump", "--format=custom", f"--file={path}", f"--dbname={address.render_as_string()}"]
    run = subprocess.run(command, env=os.environ | password, stderr=subprocess.PIPE, text=True)
    if run.returncode:
        remedy = "It must be as new as the server, and able to read the database."
        raise Refusal("backup_failed", f"pg_dump failed, and nothing was written. {remedy}\n{run.stderr.strip()}")


def old_jobs(connection: Connection, seconds: float, user: str | None, state: str | None) -> ColumnElement[bool]:
    """The jobs that ended over `seconds` ago. The moment is fixed now, so a deletion matches its preview."""
    cutoff = connection.execute(select(Now())).scalar_one() - seconds
    which = jobs.c.state.not_in(UNFINISHED) & (jobs.c.finished_at <= cutoff)
    if user is not None:
        which &= jobs.c.user_id == id_of(connection, user)
    return which & (jobs.c.state == state) if state else which


def preview(connection: Connection, which: ColumnElement[bool]) -> list[Prunable]:
    groups = (users.c.name, jobs.c.state)
    query = select(*groups, func.count(), func.sum(jobs.c.stored_bytes)).join_from(jobs, users).where(which)
    rows = connection.execute(query.group_by(*groups).order_by(*groups))
    return [Prunable(user, state, count, int(size)) for user, state, count, size in rows]
