"""Networks to take away, and their values."""

from pathlib import Path
from typing import Annotated, Literal

import typer
from typer import Argument, BadParameter, Option

from ridgelab_cli.options import AsJson, Width
from ridgelab_cli.text import note
from ridgelab_schemas.naming import printable

commands = typer.Typer()

JobId = Annotated[str, Argument(metavar="ID", help="Of a job.")]


@commands.command()
def export(
    name: JobId,
    file: Annotated[Path, Argument(help="Ending in .json, .onnx, .py, _torch.py or .c.")],
    form: Annotated[
        Literal["json", "onnx", "py", "torch.py", "c"] | None, Option(help="Whatever the file's name ends in.")
    ] = None,
    width: Width = None,
) -> None:
    """Save a network as JSON, ONNX, NumPy source, a torch module or C source."""
    from ridgelab import Client

    note(f"Wrote {Client().job(name).export(file, form, width)}.")


@commands.command(context_settings={"ignore_unknown_options": True})
def evaluate(
    name: JobId,
    points: Annotated[list[str], Argument(help="Each with commas between its coordinates, such as -0.5,1.")],
    gradient: Annotated[bool, Option("--gradient", help="Print the gradient too.")] = False,
    width: Width = None,
    as_json: AsJson = False,
) -> None:
    """Print a network's values at points, and flag those outside its domain."""
    from ridgelab import Client

    found = Client().job(name).evaluate([_point(text) for text in points], gradient, width)
    for warning in found.warnings:
        note(printable(f"Warning: {warning.message}"))
    if as_json:
        print(found.model_dump_json())
        return
    names = found.outputs or found.classes
    for index, (text, value) in enumerate(zip(points, found.probabilities or found.values, strict=True)):
        parts = [text, *([found.labels[index]] if found.labels else [])]
        numbers = value if isinstance(value, list) else [value]
        prefixes = [f"{output}=" for output in names] if names else [""] * len(numbers)
        parts += [f"{prefix}{number}" for prefix, number in zip(prefixes, numbers, strict=True)]
        parts += [f"gradient={found.gradients[index]}"] if found.gradients else []
        parts += ["outside"] if found.outside[index] else []
        print(*(printable(str(part)) for part in parts), sep="\t")


@commands.command()
def nodes(name: JobId, width: Width = None) -> None:
    """Print a 1-D ReLU network as a finite element function: its nodes and values, as CSV."""
    from ridgelab import Client

    places, values = Client().job(name).nodes(width)
    rows = values.reshape(len(places), -1).tolist()
    print("node", *(["value"] if values.ndim == 1 else [f"value{n + 1}" for n in range(len(rows[0]))]), sep=",")
    for place, row in zip(places.tolist(), rows, strict=True):
        print(place, *row, sep=",")


def _point(text: str) -> list[float]:
    try:
        return [float(coordinate) for coordinate in text.split(",")]
    except ValueError:
        raise BadParameter(f"{text!r} is neither an option nor a point such as -0.5,1.") from None
