"""Uploaded tables."""

from itertools import islice
from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, Option

from ridgelab_cli.options import AsJson
from ridgelab_cli.text import size
from ridgelab_schemas.naming import number

commands = typer.Typer()
datasets = typer.Typer(help="Upload, list and delete tables.", no_args_is_help=True)
commands.add_typer(datasets, name="datasets")

DatasetId = Annotated[str, Argument(metavar="ID")]


@datasets.command()
def upload(
    file: Annotated[Path, Argument(exists=True, dir_okay=False, help="CSV, TSV, blank-separated text, xlsx or npz.")],
    name: Annotated[str | None, Option(help="By default, the file's.")] = None,
    decimal: Annotated[Literal["point", "comma"] | None, Option(help="Where the cells do not settle it.")] = None,
    as_json: AsJson = False,
) -> None:
    """Upload a table, and print its id and columns."""
    from ridgelab import Client

    show(Client().upload(file, name=name, decimal=decimal).id, as_json)


@datasets.command()
def show(dataset_id: DatasetId, as_json: AsJson = False) -> None:
    """Print a table's columns, their ranges and their bad cells."""
    from ridgelab import Client
    from ridgelab_cli.tables import print_json, print_table, say

    dataset = Client().dataset(dataset_id)
    if as_json:
        print_json(dataset)
        return
    say(f"{dataset.id}: {dataset.name or 'a table'}, {dataset.rows:,} rows")
    rows = [[c.name, c.kind, number(c.min, ".6g"), number(c.max, ".6g"), c.bad_cells] for c in dataset.columns]
    print_table(["column", "kind", "min", "max", "bad cells"], rows, left=["column", "kind"])
    for cell in dataset.bad_cells:
        say(f"Bad cell in {cell.column}: {cell}")
    for note in dataset.notes:
        say(note)


@datasets.command("list")
def list_datasets(limit: Annotated[int, Option(min=1, max=10**9)] = 20, as_json: AsJson = False) -> None:
    """List your tables, newest first."""
    from ridgelab import Client
    from ridgelab_cli.tables import print_json, print_table

    found = list(islice(Client().datasets(), limit))
    if as_json:
        print_json(found)
        return
    rows = [[one.id, one.name, f"{one.rows:,}", len(one.columns), size(one.stored_bytes)] for one in found]
    print_table(["id", "name", "rows", "columns", "size"], rows, left=["id", "name"])


@datasets.command()
def delete(dataset_id: DatasetId) -> None:
    """Delete a table. Its final jobs keep their results and networks."""
    from ridgelab import Client

    Client().delete_dataset(dataset_id)
