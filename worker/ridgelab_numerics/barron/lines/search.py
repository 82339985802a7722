"""Lines through a domain of several dimensions: for lower bounds, and for proofs that a norm is infinite."""

from collections.abc import Iterable, Iterator, Sequence

import torch
from flint import fmpq
from torch import Tensor

from ridgelab_numerics.barron.budget import Meter
from ridgelab_numerics.barron.exact import binary
from ridgelab_numerics.barron.lines.differences import climb
from ridgelab_numerics.barron.lines.line import Line
from ridgelab_numerics.barron.lines.study import measure_on
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.reading.radials import radial_center
from ridgelab_numerics.barron.reading.structure import Radial
from ridgelab_numerics.barron.shape import Probe, first_axis
from ridgelab_numerics.barron.total_variation.junction import Divergence
from ridgelab_numerics.barron.total_variation.measure import LineMeasure

_EACH_KIND = 3
_FEATURE_TOLERANCE = 0.01
_MOSTLY_UNSEEN = 1.5
_SCREENING_SAMPLES = 128
_GRADIENT_SAMPLES = 64
_SCREENING_STEPS = 100


def liveliest_lines(problem: Problem, power: int, probes: Sequence[Probe]) -> list[Line]:
    """The first probes as they are, since samples can miss what the formula shows, then the best of a screening."""
    count = problem.budget.lines
    candidates = [*probes[count : count + _EACH_KIND], *_general_probes(problem)]
    lines = _lines(problem, candidates[: problem.most_certified_points // _SCREENING_STEPS + 1])
    ladders = (climb(problem, line, power, _SCREENING_SAMPLES).resolutions for line in lines)
    scores = [resolutions[-1].value if resolutions else 0 for resolutions in ladders]
    ranked = [line for _, line in sorted(zip(scores, lines, strict=True), key=lambda pair: -pair[0])]
    chosen = _lines(problem, probes[: count // 2])
    return chosen + [line for line in ranked if line not in chosen][: count - len(chosen)]


def find_divergence(problem: Problem, power: int, exponent: float) -> tuple[Line, Divergence] | None:
    """A singularity no smoother than |t|^exponent."""
    for line, found in _measures(problem, power, 1.0, problem.meter(0.3)):
        if isinstance(found, Divergence) and found.exponent <= exponent:
            return line, found
    return None


def find_narrow_feature(problem: Problem, power: int, samples: int) -> tuple[Tensor, float] | None:
    """Where interval arithmetic finds much more variation than so many samples do: a point, and a length."""
    for line, found in _measures(problem, power, _FEATURE_TOLERANCE, problem.meter(0.2)):
        if isinstance(found, LineMeasure) and (seen := climb(problem, line, power, samples).resolutions):
            if not found.mass > _MOSTLY_UNSEEN * seen[-1].value * line.speed**power + found.partition.negligible:
                continue
            piece = max((piece for piece in found.pieces if piece.mass != 0), key=lambda piece: abs(piece.mass).mid())
            middle = problem.tensor([float((piece.low + piece.high) / 2)])
            return line.points(problem, middle)[0], float((piece.high - piece.low) * line.speed)
    return None


def _measures(
    problem: Problem, power: int, tolerance: float, meter: Meter
) -> Iterator[tuple[Line, LineMeasure | Divergence | None]]:
    """On lines through the centres of radial terms, and on general ones."""
    shape = problem.shape
    radials = {str(found): found for found in problem.structure.symmetries if isinstance(found, Radial)}
    centers = [(radial_center(radial, shape), first_axis(radial.metric)) for radial in radials.values()]
    probes = [*centers[-_EACH_KIND:], *_general_probes(problem)] if shape.dim > 1 else [([fmpq(0)], [fmpq(1)])]
    for origin, direction in probes:
        if not meter.empty and (line := Line.through(shape, origin, direction, rounded=False)):
            yield line, measure_on(problem, line, power, tolerance, meter)
        meter.spend(10 * len(problem.tape))


def _general_probes(problem: Problem) -> list[Probe]:
    """Steepest ascents, diagonals and axes."""
    domain, axes = problem.domain, problem.axes or [0]
    points = domain.to_user(problem.inner_points(_GRADIENT_SAMPLES))
    gradients = problem.target.with_gradient(points)[1].nan_to_num(0, 0, 0)
    steepest = gradients.abs().sum(1).argsort(descending=True, stable=True)[:_EACH_KIND]
    signs = domain.center.new_zeros(_EACH_KIND, domain.dim)
    signs[:, axes] = (problem.uniform(_EACH_KIND, len(axes)) - 0.5).sign()
    signs[:2, axes] = 1
    signs[1, axes[1::2]] = -1
    chosen = [axes[index] for index in problem.uniform(len(axes)).argsort()[:_EACH_KIND].tolist()]
    units = torch.eye(domain.dim, dtype=points.dtype, device=points.device)[chosen]
    central = [(problem.shape.center, _exact(row)) for row in (*signs * domain.half_sides, *units)]
    ascents = [(_exact(points[index]), _exact(gradients[index])) for index in steepest]
    return [*ascents[:1], *central, *ascents[1:]]


def _exact(vector: Tensor) -> list[fmpq]:
    return [binary(entry) for entry in vector.tolist()]


def _lines(problem: Problem, probes: Iterable[Probe]) -> list[Line]:
    lines: list[Line] = []
    for probe in probes:
        if (line := Line.through(problem.shape, *probe)) and line not in lines:
            lines.append(line)
    return lines
