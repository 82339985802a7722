"""Reaching the database from the command line, with its failures as messages."""

from collections.abc import Iterator
from contextlib import contextmanager

from alembic.util import CommandError
from pydantic import ValidationError
from sqlalchemy.exc import ArgumentError, SQLAlchemyError

from ridgelab.errors import RidgelabError
from ridgelab_schemas.home import Home
from ridgelab_schemas.model import field_errors
from ridgelab_schemas.problem import Refusal
from ridgelab_store.database import Database
from ridgelab_store.settings import Settings


def load_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        lines = [f"RIDGELAB_{fault.field.upper()}: {fault.message}" for fault in field_errors(error.errors())]
        raise RidgelabError("\n".join(lines)) from None


@contextmanager
def open_database(settings: Settings, create: bool = False) -> Iterator[Database]:
    """Brought up to date. Only with `create` is a new SQLite file made, so that a wrong home is noticed."""
    if settings.database_url is None:
        if create:
            Home().create()
        elif not Home().database_file.exists():
            raise RidgelabError(f"{Home().path} has no database. Set RIDGELAB_HOME or RIDGELAB_DATABASE_URL.")
    try:
        database = Database(settings.database_url)
    except (ArgumentError, ValueError):
        raise RidgelabError("RIDGELAB_DATABASE_URL should look like postgresql://USER:PASSWORD@HOST/NAME.") from None
    try:
        database.migrate()
        yield database
    except Refusal as error:
        raise RidgelabError(str(error)) from None
    except CommandError as error:
        raise RidgelabError(f"The database {database} is from a newer ridgelab. Upgrade this one. ({error})") from None
    except SQLAlchemyError as error:
        raise RidgelabError(f"The database {database} failed: {getattr(error, 'orig', error)}") from None
    finally:
        database.engine.dispose()
