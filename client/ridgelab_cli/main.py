"""The command tree, and the one place where errors become messages."""

import sys

import typer

from ridgelab.errors import RidgelabError
from ridgelab_cli import (
    admin_commands,
    catalogue_commands,
    dataset_commands,
    figure_commands,
    job_commands,
    network_commands,
    server_commands,
    submit_commands,
)
from ridgelab_cli.startup import skip_needless_work
from ridgelab_schemas.naming import printable

_SERVER_MODULES = {"alembic", "celery", "psutil", "psycopg", "pydantic_settings", "pythonjsonlogger", "sqlalchemy"}

commands = typer.Typer(
    help="Fit shallow networks to functions on a shared server: true errors, convergence rates and Barron norms.",
    callback=skip_needless_work,
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for group in (
    submit_commands,
    job_commands,
    dataset_commands,
    network_commands,
    figure_commands,
    catalogue_commands,
    server_commands,
    admin_commands,
):
    commands.add_typer(group.commands)


def app() -> None:
    """Exit with 0 for success, 1 if a job failed or was cancelled, and 2 if the command could not be carried out."""
    try:
        commands(prog_name="ridgelab")
    except ModuleNotFoundError as error:
        if error.name not in _SERVER_MODULES:
            raise
        _stop('This command needs the server. In the ridgelab checkout, run: pip install ".[server]"')
    except (RidgelabError, OSError) as error:
        _stop(str(error))


def _stop(message: str) -> None:
    print(*map(printable, f"Error: {message}".splitlines()), sep="\n", file=sys.stderr)
    sys.exit(2)
