"""Commands that run the server."""

from typing import Annotated

import typer
from typer import Option

commands = typer.Typer()

Workers = Annotated[int | None, Option(min=0, max=256, help="By default one for each GPU, or one on the CPU.")]


@commands.command()
def serve(
    host: Annotated[str, Option(help="Other machines should come through a TLS proxy.")] = "127.0.0.1",
    port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
    workers: Workers = None,
) -> None:
    """Run the API, the broker and workers until stopped."""
    from ridgelab_cli.server import launch

    launch.serve(host, port, workers)


@commands.command()
def worker(
    workers: Workers = None,
    check: Annotated[bool, Option("--check", help="Start nothing; fail unless this host has a live worker.")] = False,
) -> None:
    """Add this machine's devices to a running server.

    On another machine, set RIDGELAB_BROKER_URL and RIDGELAB_DATABASE_URL to the server's Redis and PostgreSQL.
    """
    from ridgelab_cli.server import launch

    if check:
        launch.check_workers()
    else:
        launch.join(workers)
