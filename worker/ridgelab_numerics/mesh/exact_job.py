"""`method: exact`: convert a mesh, and measure the network that the user receives against it."""

import math
import time
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from ridgelab_numerics.closing import close_job
from ridgelab_numerics.measuring import Meter, require_finite
from ridgelab_numerics.mesh.conformity import ElementFunction
from ridgelab_numerics.mesh.conversion import active_corners, exact_network
from ridgelab_numerics.mesh.domain import MeshDomain
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.quadrature.rule import Estimate, power_mean
from ridgelab_numerics.report import provenance
from ridgelab_schemas.events import Progress, Snapshot
from ridgelab_schemas.mesh import Conversion
from ridgelab_schemas.network import Network
from ridgelab_schemas.result import Errors, HistoryRow, JobWarning, Rate, Result
from ridgelab_schemas.simplices import Simplices
from ridgelab_schemas.sparse import Array, Indices

_POINTS = 8192
_MAX_DENSE_WORK = 2**28
_NORM_ACCURACY = 1e-3
_ROUNDING = 1e-10


class _Measured(NamedTuple):
    error: Estimate
    errors: Errors
    points: int


def run_exact_job(problem: Problem, started: float) -> Iterator[Progress | Snapshot]:
    assert isinstance(problem.domain, MeshDomain)
    request, function = problem.request, problem.domain.function
    network = exact_network(function)
    yield Progress(phase="fitting", width=network.width, error=None, fraction=0.3)
    (error, errors, points), size = _measure(problem, function, network), _target_norm(problem, function)
    l1 = float(np.abs(network.layers[-1].matrix.T @ np.ones((1, 1))).sum())
    require_finite(error.value, size, l1, errors.H1 or 0.0)
    seconds = time.perf_counter() - started
    result = Result(
        width=network.width,
        stopped="rounding_floor",
        error=error.value,
        relative_error=error.value / size if size else None,
        error_uncertainty=error.uncertainty,
        target_norm=size,
        errors=errors,
        history=[HistoryRow(width=network.width, error=error.value, errors=errors, network_l1=l1, seconds=seconds)],
        rate=Rate(observed=None, widths=[], theory=None, hypothesis=None),
        network_l1=l1,
        conversion=_conversion(function, network),
        warnings=list(_warnings(function, errors, size)),
        provenance=provenance(problem.domain.device, 0, points),
    )
    # Only the last snapshot: storing the network twice would take longer than all that is left to do.
    *_, last = close_job(problem, Snapshot(result=result, network=network, checkpoint=None), request.goal(size))
    yield last


def _measure(problem: Problem, function: ElementFunction, network: Network) -> _Measured:
    """At random points of cells, and at the vertices of the steepest hats."""
    shapes, random = function.shapes, problem.random(0)
    # A shallow network costs its whole width at each point.
    count = min(_POINTS, _MAX_DENSE_WORK // network.width) if shapes.dim == 1 else _POINTS
    cells, volumes = _measured_cells(shapes, count, random)
    vertices = np.argsort(-function.steepness, kind="stable")[: min(count // 4, len(function.used_vertices))]
    points = shapes.inside(cells, random.uniform(1e-3, 1 - 1e-3, (len(cells), shapes.dim)))
    values, gradients = shapes.interpolate(function.values, points, cells)
    found, slopes = network.propagator().with_gradients(np.vstack([points, shapes.points[vertices]]))
    differences = torch.tensor(found[:, 0] - np.append(values, function.values[vertices]))
    misses, at_vertices = differences.split([len(cells), len(vertices)])
    with_slopes = torch.tensor(np.column_stack([misses, slopes[: len(cells), 0] - gradients]) / function.scale)
    weights = torch.tensor(volumes * (problem.domain.volume / volumes.sum()))

    def integral(sizes: torch.Tensor, p: float) -> Estimate:
        halves = [float(power_mean(sizes[start::2], 2 * weights[start::2], p)) for start in (0, 1)]
        return Estimate(float(power_mean(sizes, weights, p)), abs(halves[0] - halves[1]) / 2)

    largest = integral(misses, math.inf)
    norms = {
        problem.request.norm: integral(misses, problem.norm.p),
        "L2": integral(misses, 2),
        "H1": integral(with_slopes.norm(dim=1) * function.scale, 2),
        "Linf": Estimate(max(largest.value, float(at_vertices.abs().max())), largest.uncertainty),
    }
    errors = Errors(L2=norms["L2"].value, H1=norms["H1"].value, Linf=norms["Linf"].value)
    return _Measured(norms[problem.request.norm], errors, len(cells) + len(vertices))


def _measured_cells(shapes: Simplices, count: int, random: np.random.Generator) -> tuple[Indices, Array]:
    """Cells, and the volumes that they stand for: all, or the thinnest, where rounding is worst, and a sample."""
    if len(shapes.cells) <= count:
        cells = np.arange(len(shapes.cells)).repeat(max(1, count // 2 // len(shapes.cells)))
        return cells, shapes.volumes[cells]
    thinnest, others = np.split(np.argsort(-shapes.reach.max(1), kind="stable"), [count // 2])
    volume = shapes.volumes[others].sum()
    sample = random.choice(others, count // 2, p=shapes.volumes[others] / volume)
    return np.append(thinnest, sample), np.append(shapes.volumes[thinnest], np.full(len(sample), volume / len(sample)))


def _target_norm(problem: Problem, function: ElementFunction) -> float:
    """In closed form, where there is one."""
    if problem.norm.p == math.inf:
        return function.height
    if not problem.norm.is_hilbert:
        return Meter(problem, 1, False, _NORM_ACCURACY).measure(None).target_norm
    shapes, values = function.shapes, function.values / function.scale
    own = values[shapes.cells]
    means = (np.square(own).sum(1) + np.square(own.sum(1))) / ((shapes.dim + 1) * (shapes.dim + 2))
    means += problem.order * np.square(shapes.gradients(values)).sum(1)
    return function.scale * math.sqrt(means @ shapes.volumes)


def _conversion(function: ElementFunction, network: Network) -> Conversion:
    return Conversion(
        vertices=len(function.used_vertices),
        cells=len(function.shapes.cells),
        depth=len(network.hidden),
        layers=network.hidden,
        neurons=network.width,
        parameters=network.parameters,
        valence=int(np.bincount(function.shapes.cells[active_corners(function)]).max()),
    )


def _warnings(function: ElementFunction, errors: Errors, size: float) -> Iterator[JobWarning]:
    yield JobWarning(code="no_rate", message="No rate is given: the network is exact, and its error is rounding.")
    if not size:
        yield JobWarning(code="zero_target", message="The target is zero, so there is no relative error.")
    if function.merged:
        message = f"{function.merged:,} vertices repeat the place and value of another, and were merged with it."
        yield JobWarning(code="vertices_merged", message=message)
    if (share := (errors.Linf or 0.0) / function.scale) > _ROUNDING:
        cause = "Cells that are very thin for their distance from the origin magnify it"
        message = f"Rounding reaches {share:.1g} of the largest value. {cause}: mend those, or shift the coordinates."
        yield JobWarning(code="rounding_magnified", message=message)
