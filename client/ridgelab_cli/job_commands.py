"""Commands on jobs and batches that exist."""

import json
import sys
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, BadParameter, Option

from ridgelab_cli.lookup import find
from ridgelab_cli.options import AsJson, Detach, Id, Labels, Width, label_pairs
from ridgelab_cli.text import note

commands = typer.Typer()


@commands.command("list")
def list_jobs(
    state: Annotated[Literal["queued", "running", "succeeded", "failed", "cancelled"] | None, Option()] = None,
    batch: Annotated[str | None, Option(metavar="ID", help="Only the jobs of this batch.")] = None,
    label: Labels = None,
    batches: Annotated[bool, Option("--batches", help="List batches in place of jobs.")] = False,
    limit: Annotated[int, Option(min=1, max=10**9)] = 20,
    as_json: AsJson = False,
) -> None:
    """List your jobs, newest first."""
    from ridgelab import Client
    from ridgelab_cli import reports

    if batches and (state or batch or label):
        raise BadParameter("Filters are for jobs.", param_hint="--batches")
    if batches:
        reports.show_batches(list(islice(Client().batches(), limit)), as_json)
    else:
        reports.show_jobs(list(islice(Client().jobs(state, batch, label_pairs(label)), limit)), as_json)


@commands.command()
def show(name: Id, as_json: AsJson = False) -> None:
    """Print a job or a batch as it is now."""
    from ridgelab_cli import reports

    reports.conclude(find(name), as_json)


@commands.command()
def watch(name: Id, as_json: AsJson = False) -> None:
    """Show progress until the end, then print the table."""
    from ridgelab_cli import reports

    reports.follow(find(name), as_json)


@commands.command()
def cancel(name: Id, as_json: AsJson = False) -> None:
    """Stop a job or a batch. Finished widths are kept."""
    stopped = find(name).cancel()
    print(stopped.model_dump_json(indent=2) if as_json else stopped.headline)


@commands.command()
def retry(
    name: Id,
    cancelled: Annotated[bool, Option("--cancelled", help="In a batch, the cancelled jobs too.")] = False,
    detach: Detach = False,
    as_json: AsJson = False,
) -> None:
    """Queue a job, or a batch's failed jobs, again."""
    from ridgelab import Batch
    from ridgelab_cli import reports

    found = find(name)
    reports.follow(found.retry(cancelled) if isinstance(found, Batch) else found.retry(), as_json, detach)


@commands.command()
def delete(name: Id) -> None:
    """Delete a final job or batch, with its networks."""
    find(name).delete()
    note(f"Deleted {name}.")


@commands.command()
def download(
    name: Id,
    what: Annotated[
        Literal["network", "certificate", "mesh", "table.csv", "table.json"] | None,
        Argument(help="By default a job's network, or a batch's table.csv."),
    ] = None,
    width: Width = None,
    norm: Annotated[
        Literal["variation_seminorm", "variation_norm", "spectral"], Option(help="Which certificate.")
    ] = "variation_seminorm",
    history: Annotated[bool, Option(help="In a table: every width, or each job's last row alone.")] = True,
    output: Annotated[Path | None, Option("--output", "-o", help="By default, standard output.")] = None,
) -> None:
    """Fetch a network, a certificate, the mesh or the tidy table."""
    from ridgelab import Batch

    found = find(name)
    if what == "table.json":
        text = json.dumps(found.table(history))
    elif what == "table.csv" or (what is None and isinstance(found, Batch)):
        text = found.to_csv(history)
    elif isinstance(found, Batch):
        raise BadParameter(f"A batch has no {what} of its own. `ridgelab list --batch {name}` lists its jobs.")
    elif what == "mesh":
        text = found.mesh().model_dump_json()
    else:
        text = json.dumps(found.certificate(norm)) if what == "certificate" else found.network(width).model_dump_json()
    (output.write_bytes if output else sys.stdout.buffer.write)(text.encode())
