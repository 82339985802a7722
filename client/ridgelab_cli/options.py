"""Options that several commands share."""

import csv
from typing import Annotated

from typer import Argument, BadParameter, Option

Id = Annotated[str, Argument(metavar="ID", help="Of a job or a batch.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Detach = Annotated[bool, Option("--detach", help="Print the id and do not wait.")]
DryRun = Annotated[bool, Option("--dry-run", help="Check, and show the requests and their cost. Queue nothing.")]
Width = Annotated[int | None, Option(help="The network of this row of the history.")]
Labels = Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="May be repeated.")]


def listed(names: str | None) -> list[str] | None:
    """From one line of CSV, so that a name with a comma can be quoted."""
    return [name.strip() for name in next(csv.reader([names], skipinitialspace=True))] if names else None


def label_pairs(labels: list[str] | None) -> dict[str, str]:
    if not all("=" in label for label in labels or []):
        raise BadParameter("Write NAME=VALUE.", param_hint="--label")
    return dict(label.split("=", 1) for label in labels or [])
