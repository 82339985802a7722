"""SQLite and PostgreSQL behind one rule: writers take turns."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Double, Engine, create_engine, event, exc, make_url
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.functions import FunctionElement

from ridgelab_schemas.home import Home

# What an outage looks like: worth trying again, unlike a bug in a query.
OUTAGES = (exc.OperationalError, exc.InterfaceError, exc.InternalError, exc.TimeoutError)

_LOCK_WAIT_SECONDS = 20
_WRITE_LOCK = 0x7269646765


class Now(FunctionElement[float]):
    """Unix time by the database's clock, so that leases need no agreement between machines."""

    type = Double()
    inherit_cache = True


@compiles(Now, "sqlite")
def _sqlite_now(*_: Any, **__: Any) -> str:
    return "((julianday('now') - 2440587.5) * 86400.0)"


@compiles(Now, "postgresql")
def _postgresql_now(*_: Any, **__: Any) -> str:
    return "date_part('epoch', statement_timestamp())"


def is_disk_full(error: BaseException) -> bool:
    cause = getattr(error, "orig", None)
    return getattr(cause, "sqlite_errorname", None) == "SQLITE_FULL" or getattr(cause, "sqlstate", None) == "53100"


class Database:
    def __init__(self, url: str | None = None) -> None:
        self.url = make_url(url) if url else URL.create("sqlite", database=str(Home().database_file))
        if self.url.get_backend_name() not in ("sqlite", "postgresql", "postgres"):
            raise ValueError("The database must be SQLite or PostgreSQL.")
        self.is_sqlite = self.url.get_backend_name() == "sqlite"
        self.engine = _sqlite_engine(self.url) if self.is_sqlite else _postgresql_engine(self.url)

    def __str__(self) -> str:
        return str(self.url.database) if self.is_sqlite else self.url.set(query={}).render_as_string()

    def read(self) -> Connection:
        return self.engine.connect()

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """A transaction that holds the only write lock: what it reads stays true until it commits. Keep it short."""
        with self.engine.begin() as connection:
            lock = "BEGIN IMMEDIATE" if self.is_sqlite else f"SELECT pg_advisory_xact_lock({_WRITE_LOCK})"
            connection.exec_driver_sql(lock)
            yield connection

    def migrate(self) -> None:
        from alembic import command, config

        alembic = config.Config()
        alembic.set_main_option("script_location", str(Path(__file__).with_name("migrations")).replace("%", "%%"))
        with self.write() as connection:
            alembic.attributes["connection"] = connection
            command.upgrade(alembic, "head")


def _sqlite_engine(url: URL) -> Engine:
    options = {"isolation_level": None, "timeout": _LOCK_WAIT_SECONDS}
    engine = create_engine(url, connect_args=options, pool_size=40, hide_parameters=True)

    @event.listens_for(engine, "connect")
    def configure(connection: sqlite3.Connection, _: object) -> None:
        # A rollback journal, since WAL is unsafe on NFS, where home folders often are.
        for pragma in ("journal_mode=PERSIST", "journal_size_limit=4194304", "synchronous=FULL", "foreign_keys=ON"):
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _postgresql_engine(url: URL) -> Engine:
    options = {
        "connect_timeout": 5,
        "tcp_user_timeout": 30_000,
        "keepalives_idle": 10,
        # A frozen worker must not keep the write lock.
        "options": f"-c idle_in_transaction_session_timeout=10s -c lock_timeout={_LOCK_WAIT_SECONDS}s",
    }
    url = url.set(drivername="postgresql+psycopg")
    return create_engine(url, connect_args=options, pool_size=10, pool_pre_ping=True, hide_parameters=True)
