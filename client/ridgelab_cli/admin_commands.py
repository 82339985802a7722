"""Commands for the admin. All but `status` act on the database itself, so they run on the server's machine."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Option

from ridgelab_cli.options import AsJson
from ridgelab_cli.text import note, size

if TYPE_CHECKING:
    from ridgelab_store.database import Database

commands = typer.Typer()
user_commands = typer.Typer(help="Add, list and revoke users.", no_args_is_help=True)
commands.add_typer(user_commands, name="users")


@contextmanager
def _database(create: bool = False) -> Iterator["Database"]:
    from ridgelab_cli.server.store import load_settings, open_database

    with open_database(load_settings(), create) as database:
        yield database


@user_commands.command("add")
def add_user(name: str, admin: Annotated[bool, Option("--admin", help="May reach every job.")] = False) -> None:
    """Print a new user's token. It is not stored, so pass it on now."""
    from ridgelab_store import users

    with _database(create=True) as database, database.write() as connection:
        token = users.add(connection, name, admin)
    note(f"Added {name} to {database}. They set RIDGELAB_URL, and RIDGELAB_TOKEN to:")
    print(token)


@user_commands.command("list")
def list_users(as_json: AsJson = False) -> None:
    """List users and their use."""
    from ridgelab_cli.status_view import show_usage
    from ridgelab_store import status

    with _database() as database, database.read() as connection:
        show_usage(status.usage(connection), as_json)


@user_commands.command("revoke")
def revoke_user(name: str) -> None:
    """Make a user's token useless at once. Their jobs stay."""
    from ridgelab_store import users

    with _database() as database, database.write() as connection:
        users.revoke(connection, name)
    note(f"Revoked {name}. `ridgelab users add {name}` would give them a new token, and their jobs back.")


@commands.command()
def status(as_json: AsJson = False) -> None:
    """Show workers, devices, the queue and each user's use."""
    from ridgelab import Client
    from ridgelab_cli.status_view import show_status

    show_status(Client().status(), as_json)


@commands.command()
def drain(wait: Annotated[bool, Option(help="Return only once nothing runs.")] = True) -> None:
    """Let running jobs end, and start no more until `resume`."""
    from ridgelab_store import fair_share, status

    with _database() as database:
        with database.write() as connection:
            fair_share.set_draining(connection, True)
        note("Draining: jobs are still accepted, and none starts until `ridgelab resume`.")
        while wait:
            with database.read() as connection:
                if not status.running_count(connection):
                    note("Nothing is running.")
                    return
            time.sleep(0.5)


@commands.command()
def resume() -> None:
    """Start jobs again after `drain`."""
    from ridgelab_store import fair_share

    with _database() as database, database.write() as connection:
        fair_share.set_draining(connection, False)
    note("Workers take jobs again.")


@commands.command()
def backup(file: Path) -> None:
    """Copy the whole database to a new file, while the server runs."""
    from ridgelab_store import upkeep

    with _database() as database:
        upkeep.backup(database, file)
    note(f"Wrote {file}, {size(file.stat().st_size)}.")


@commands.command()
def prune(
    older_than: Annotated[float, Option(min=0, metavar="DAYS", help="Jobs that ended at least this long ago.")],
    user: Annotated[str | None, Option(help="Only this user's.")] = None,
    state: Annotated[Literal["succeeded", "failed", "cancelled"] | None, Option(help="Only these.")] = None,
    yes: Annotated[bool, Option("--yes", help="Delete them. Without it, this is a preview.")] = False,
) -> None:
    """Preview old jobs, and with --yes delete them."""
    from ridgelab_cli.tables import print_table
    from ridgelab_store import changes, upkeep

    with _database() as database:
        with database.read() as connection:
            which = upkeep.old_jobs(connection, older_than * 86_400, user, state)
            groups = upkeep.preview(connection, which)
        rows = [[group.user, group.state, f"{group.jobs:,}", size(group.stored_bytes)] for group in groups]
        print_table(["user", "state", "jobs", "stored"], rows, left=["user", "state"])
        if yes:
            changes.delete_final(database, which)
    total = f"{sum(group.jobs for group in groups):,} job(s)"
    print(f"Deleted {total}." if yes else f"Nothing was deleted. Add --yes to delete {total}.")
