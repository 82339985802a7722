"""One job on the terminal: what was asked, the history, the rate, the baselines, the Barron norms and the warnings."""

from collections.abc import Iterable
from decimal import ROUND_CEILING, ROUND_FLOOR
from typing import Any

from ridgelab_cli.data_view import print_classification, print_data
from ridgelab_cli.tables import print_table, say
from ridgelab_schemas.barron import Barron
from ridgelab_schemas.baselines import SERIES_TITLES, Baselines
from ridgelab_schemas.figures import NORM_KINDS
from ridgelab_schemas.job import Job
from ridgelab_schemas.naming import Document, duration, error_name, format_bound, number, title
from ridgelab_schemas.result import Result
from ridgelab_schemas.table import order, orders, parameter_counts

_STOPPED = {
    "width": "",
    "tolerance": " Stopped at the tolerance.",
    "rounding_floor": " Stopped at the rounding floor.",
    "time_limit": " Stopped at the time limit.",
    "cancelled": " Cancelled.",
}
_OPTIMISERS = {"gauss_newton": "Gauss-Newton", "adam_lbfgs": "Adam and L-BFGS"}


def print_job(job: Job) -> None:
    request = job.request.model_dump()
    say(title(request), "bold")
    place = f", number {job.position} in line" if job.position else f", {duration(job.device_seconds)}"
    device = f" on {job.result.provenance.device}" if job.result and not job.position else ""
    say(f"{job.id}: {job.state}{place}{device}")
    if job.problem:
        say(f"{job.problem.code}: {job.problem.detail}", "red")
    if job.result:
        _print_result(job.result, request)


def _print_result(result: Result, request: Document) -> None:
    say()
    if result.width:
        _print_history(result, request)
    else:
        say(f"The target's {request['norm']} norm is {result.target_norm:.6g}.{_STOPPED[result.stopped]}")
    if deep := result.deep:
        size = f"Layers {' x '.join(map(str, deep.layers))}, {deep.parameters:,} parameters"
        say(f"{size}, by {_OPTIMISERS[deep.optimiser]}. The path norm of this network is {deep.path_norm:.4g}.")
    if exact := result.conversion:
        size = f"{exact.depth} hidden layer(s), {exact.neurons:,} neurons and {exact.parameters:,} parameters"
        say(f"The mesh of {exact.vertices:,} vertices and {exact.cells:,} cells takes {size}.")
    if result.data:
        print_data(result.data)
    if result.classification:
        print_classification(result.classification)
    if result.baselines and any(result.baselines.values()):
        say()
        _print_baselines(result.baselines)
    if result.barron:
        say()
        _print_barron(result.barron)
    for warning in result.warnings:
        say(f"Warning ({warning.code}): {warning.message}", "yellow")


def _print_history(result: Result, request: Document) -> None:
    history = [row.model_dump() for row in result.history]
    norms = [name for name in type(result.errors).model_fields if name != request["norm"]]
    shows_size = result.deep or result.baselines
    columns: dict[str, list[Any]] = {
        "width": [row["width"] for row in history],
        "layers": [" x ".join(map(str, shape.layers)) for shape in result.deep.shapes] if result.deep else [],
        "parameters": parameter_counts(request, result.model_dump()) if shows_size else [],
        error_name(request): _numbers(row["error"] for row in history),
        "order": _numbers(orders(history), "z.2f"),
        "bound": _numbers(row.get("bound") for row in history),
        **{f"{name} error": _numbers(row["errors"][name] for row in history) for name in norms},
        "path norm" if result.deep else "network l1": _numbers((row["network_l1"] for row in history), ".4g"),
        "seconds": _numbers((row["seconds"] for row in history), ".2f"),
    }
    columns = {name: cells for name, cells in columns.items() if cells}
    print_table(list(columns), zip(*columns.values(), strict=True))
    say()
    error = f"Error {result.error:.3e} +/- {result.error_uncertainty:.0e}"
    say(f"{error}, relative {number(result.relative_error)}.{_STOPPED[result.stopped]}")
    rate = result.rate
    span = f" over widths {rate.widths[0]} to {rate.widths[-1]}" if rate.observed is not None and rate.widths else ""
    if rate.observed is not None or rate.theory is not None:
        say(f"Rate: observed {number(rate.observed, '.2f')}{span}; theory {number(rate.theory, '.2f')}.")
    if rate.source:
        say(f"The theorem: {rate.source}.")


def _numbers(values: Iterable[float | None], form: str = ".3e") -> list[str]:
    """No cells for a column that has no number."""
    values = list(values)
    return [number(value, form) for value in values] if any(value is not None for value in values) else []


def _print_baselines(baselines: Baselines) -> None:
    rows = [
        [
            SERIES_TITLES[series] if before is None else "",
            row.degree,
            row.parameters,
            number(row.error),
            number(order((before.parameters, before.error), (row.parameters, row.error)) if before else None, "z.2f"),
        ]
        for series, ladder in baselines.items()
        for before, row in zip([None, *ladder], ladder, strict=False)
    ]
    print_table(["baseline", "degree", "parameters", "error", "order"], rows, left=["baseline"])


def _print_barron(barron: Barron) -> None:
    rows = [
        [
            name,
            format_bound(entry.lower, ROUND_FLOOR),
            number(entry.estimate, ".6g"),
            number(entry.uncertainty, ".1g"),
            format_bound(entry.upper, ROUND_CEILING),
            entry.verdict,
        ]
        for name in NORM_KINDS
        if (entry := getattr(barron, name))
    ]
    print_table(["Barron norm", "lower", "estimate", "+/-", "upper", "verdict"], rows, left=["Barron norm", "verdict"])
    if barron.spectral and barron.spectral.smoothness is not None:
        say(f"The spectral norm is at smoothness {barron.spectral.smoothness:g}.")
    if maurey := barron.maurey:
        constant = format_bound(maurey.constant, ROUND_CEILING)
        say(f"Maurey {maurey.status}: some network of width n has an error of at most {constant} / sqrt(n).")
