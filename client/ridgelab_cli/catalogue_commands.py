"""What can be asked for."""

from typing import TYPE_CHECKING, Annotated, Literal

import typer
from typer import Argument, Option

from ridgelab_cli.options import AsJson

if TYPE_CHECKING:
    from ridgelab_schemas.catalogue import Catalogue

commands = typer.Typer()

Part = Literal["targets", "dictionaries", "norms", "methods", "baselines", "theorems", "rates"]
_OVERVIEW: tuple[Part, ...] = ("targets", "dictionaries", "norms", "methods", "baselines")


@commands.command()
def catalogue(
    part: Annotated[Part | None, Argument(help="By default, all but the theorems and the rates.")] = None,
    dim: Annotated[int, Option(help="The dimension that the rates are for.")] = 2,
    as_json: AsJson = False,
) -> None:
    """List the gallery, dictionaries, norms and methods, or the proven rates of those that go together."""
    from ridgelab import Client
    from ridgelab_cli.tables import print_json, print_table, say

    found = Client().catalogue(dim)
    if as_json:
        whole = found.model_dump()
        print_json(whole["combinations" if part == "rates" else part] if part else whole)
        return
    for shown in [part] if part else _OVERVIEW:
        match shown:
            case "targets":
                _show_targets(found)
            case "theorems":
                _show_theorems(found)
            case "rates":
                _show_rates(found)
            case _:
                print_table([shown, ""], getattr(found, shown).items(), left=[shown, ""])
        say()


def _show_targets(found: "Catalogue") -> None:
    from ridgelab_cli.tables import print_table

    rows = [
        [name, f"{entry.domain.dim}{' or any' * entry.any_dimension}", entry.description]
        for name, entry in found.targets.items()
    ]
    headers = ["targets", "dimension", ""]
    print_table(headers, rows, left=headers)


def _show_theorems(found: "Catalogue") -> None:
    from ridgelab_cli.tables import say

    for theorem in found.theorems.values():
        say(f"{theorem.subject}: {theorem.exponent}", "bold")
        for line in filter(None, [theorem.hypothesis, theorem.source]):
            say(f"  {line}")


def _show_rates(found: "Catalogue") -> None:
    from ridgelab_cli.tables import print_table, say
    from ridgelab_schemas.naming import dictionary_name

    cells: dict[tuple[str, str], dict[str, str]] = {}
    for entry in found.combinations:
        method = entry.method + ", l1_bound" * entry.with_l1_bound
        row = cells.setdefault((dictionary_name(entry.model_dump()), method), {})
        row[entry.norm] = "-" if entry.rate is None else f"{entry.rate:.3g}"
    say(f"Exponents a of n^-a in {found.dim}-D. A dash has no theorem; a blank is refused.")
    rows = [[*names, *(row.get(norm, "") for norm in found.norms)] for names, row in cells.items()]
    print_table(["dictionary", "method", *found.norms], rows, left=["dictionary", "method"])
