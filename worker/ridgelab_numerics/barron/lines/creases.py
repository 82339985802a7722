"""A network's k-th derivative jumps by the same amount all over a hyperplane. If the target's does not, its norm is
infinite: that is so for max(x, y, 0), |x| y and pyramids.
"""

from flint import arb, fmpq, fmpq_poly

from ridgelab_numerics.barron.budget import Meter
from ridgelab_numerics.barron.exact import binary
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.reading.structure import normalised
from ridgelab_numerics.barron.reading.tape import Tape, along, extract, slopes_of, whole
from ridgelab_numerics.barron.shape import Vector, dot, first_axis
from ridgelab_numerics.barron.total_variation.germs import Unresolved
from ridgelab_numerics.barron.total_variation.junction import Divergence, examine
from ridgelab_numerics.barron.total_variation.singular_points import SingularPoint

_HYPERPLANES = 6
_POINTS = 8
_REACH = fmpq(1, 2**20)
_BEYOND_ROUNDING = 1e-9


def find_uneven_crease(problem: Problem, suspect: Tape, power: int) -> str | None:
    """Compares the jumps at random points of the hyperplanes on which `suspect` has affine forms vanish."""
    forms = (normalised(step.form)[0] for step in suspect if step.form.degree() > 0)
    meter = problem.meter(0.2)
    for form in list({str(form): form for form in forms}.values())[:_HYPERPLANES]:
        across = first_axis(slopes_of(form, problem.shape.dim))
        jumps: list[arb] = []
        for point in _points_on(problem, form):
            if (jump := _jump(problem, point, across, power, meter)) is None:
                continue
            if any(abs(jump - other) > _BEYOND_ROUNDING * (abs(jump) + abs(other)) for other in jumps):
                return f"proved: the jump in the derivative of order {power} varies along a hyperplane"
            jumps.append(jump)
    return None


def _points_on(problem: Problem, form: fmpq_poly) -> list[Vector]:
    """Random points at various distances from the centre, each moved straight onto the hyperplane."""
    shape, slopes = problem.shape, slopes_of(form, problem.shape.dim)
    normal = [slope * half**2 for slope, half in zip(slopes, shape.half_sides, strict=True)]
    points = []
    for row in problem.domain.to_user(problem.inner_points(_POINTS) * problem.uniform(_POINTS, 1).sqrt()).tolist():
        start = [binary(x) for x in row]
        distance = (form[0] + dot(slopes, start)) / dot(slopes, normal)
        points.append([x - distance * step for x, step in zip(start, normal, strict=True)])
    return [
        point
        for point in points
        if shape.contains([c + (x - c) * (1 + _REACH) for x, c in zip(point, shape.center, strict=True)])
    ]


def _jump(problem: Problem, point: Vector, across: Vector, power: int, meter: Meter) -> arb | None:
    meter.spend(4 * len(problem.tape))
    if meter.empty:
        return None
    line = extract(problem.tape, whole(problem.tape), along(point, across))
    reach = _REACH * dot(across, problem.shape.half_sides)
    try:
        junction = examine(line, SingularPoint(fmpq(0)), (-1, 1), reach, power, meter)
    except (Unresolved, Divergence):
        return None
    return junction.sides[1].taylor[power] - junction.sides[-1].taylor[power] if junction.is_sound else None
