"""Options that several commands share."""

from typing import Annotated

from typer import Argument, BadParameter, Option

Id = Annotated[str, Argument(metavar="ID", help="Of a job or a batch.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]
Detach = Annotated[bool, Option("--detach", help="Print the id and do not wait.")]
DryRun = Annotated[bool, Option("--dry-run", help="Check, and show the requests and their cost. Queue nothing.")]
Labels = Annotated[list[str] | None, Option(metavar="NAME=VALUE", help="May be repeated.")]


def label_pairs(labels: list[str] | None) -> dict[str, str]:
    if not all("=" in label for label in labels or []):
        raise BadParameter("Write NAME=VALUE.", param_hint="--label")
    return dict(label.split("=", 1) for label in labels or [])
