"""Variation norms along one line, and with it everything for a target in one variable."""

from dataclasses import dataclass

from flint import fmpq

from ridgelab_numerics.barron.budget import Meter
from ridgelab_numerics.barron.certificate import enclose_values
from ridgelab_numerics.barron.differences import Ladder, climb
from ridgelab_numerics.barron.finding import Estimate, Finding
from ridgelab_numerics.barron.junction import Divergence
from ridgelab_numerics.barron.line import Line
from ridgelab_numerics.barron.line_gauge import cheapest_polynomial_part
from ridgelab_numerics.barron.line_measure import LineMeasure
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.stencils import certify_on_line, sites_of

STENCILS = "finite differences on a line, with an exact sweep over the bias"
_RESOLVED = 1e-3
_GAUGE_GAP = 300
_ROUNDING = 1e-13


@dataclass
class LineStudy:
    finding: Finding
    """Of the seminorm on the line, in the parameter's own units except for the lower bound."""
    measure: LineMeasure | None


def the_interval(problem: Problem, axis: int = 0) -> Line | None:
    """The line through the centre along one axis, with that coordinate as its parameter."""
    shape = problem.shape
    origin = [fmpq(0) if index == axis else x for index, x in enumerate(shape.center)]
    return Line.through(shape, origin, [fmpq(index == axis) for index in range(shape.dim)])


def measure_on(
    problem: Problem, line: Line, power: int, tolerance: float, meter: Meter
) -> LineMeasure | Divergence | None:
    """None where a proof of divergence rests on a line along which the target itself jumps."""
    try:
        measure = LineMeasure.of(line.restrict(problem.tape), line.low, line.high, power, meter)
        measure.partition.refine(tolerance)
    except Divergence as divergence:
        nearby = divergence.position + float(line.high - line.low) * problem.tensor([-1e-6, 1e-6])
        points = line.points(problem, nearby.clamp(float(line.low), float(line.high))).tolist()
        is_sound = problem.shape.dim == 1 or any(value is not None for value in enclose_values(problem, points))
        return divergence if is_sound else None
    return measure


def describe(problem: Problem, line: Line, divergence: Divergence) -> str:
    point = line.points(problem, problem.tensor([divergence.position]))[0].tolist()
    coordinates = ", ".join(f"{x:.9g}" for x in point[:4]) + (", ..." if len(point) > 4 else "")
    return f"proved: at x = {coordinates if len(point) == 1 else f'({coordinates})'} the target {divergence.cause}"


def study_line(problem: Problem, line: Line, power: int, tolerance: float, meter: Meter) -> LineStudy:
    finding = Finding()
    measure = measure_on(problem, line, power, tolerance, meter)
    if not isinstance(measure, LineMeasure):
        if measure:
            finding.decide("diverging", describe(problem, line, measure))
        sample_line(problem, line, power, finding)
        return LineStudy(finding, None)
    finding.offer_upper(measure.variation, "total variation, by interval arithmetic on the formula")
    finding.offer_lower(certify_on_line(problem, line, sites_of(measure.pieces, line, power, True), power), STENCILS)
    finding.resolutions = [entry for entry in measure.partition.resolutions if entry.value < float("inf")]
    mass, slack = float(measure.mass), float(measure.slack)
    if measure.slack <= _RESOLVED * measure.mass or (
        measure.slack.is_finite() and not measure.mass > 0 and not meter.empty
    ):
        method = "total variation, between the points of an adaptive partition"
        finding.estimate = Estimate(mass if measure.mass > 0 else 0.0, slack + _ROUNDING * mass, method)
        finding.decide("finite", "every jump in a lower derivative is as small as the rounding of the constants")
    else:
        finding.estimate = sample_line(problem, line, power, finding).estimate
        if finding.estimate and finding.estimate.value < (1 - _RESOLVED) * mass:
            finding.estimate = None
    return LineStudy(finding, measure)


def sample_line(problem: Problem, line: Line, power: int, finding: Finding) -> Ladder:
    ladder = climb(problem, line, power, min(problem.budget.line_samples, problem.most_samples))
    finding.offer_lower(certify_on_line(problem, line, ladder.sites, power), STENCILS)
    finding.resolutions = ladder.resolutions
    return ladder


def gauge_on_interval(problem: Problem, line: Line, study: LineStudy, power: int) -> Finding:
    """Finer pieces can face different ways, so refine while the two bounds are apart."""
    gauge, measure, seminorm = Finding(), study.measure, study.finding
    if measure is None:
        return gauge
    for fineness in (1, 64, 256, 1024):
        try:
            measure.partition.refine(problem.budget.tolerance, fineness)
        except Divergence:
            break
        part = cheapest_polynomial_part(measure, line.high - line.low)
        if part is None:
            break
        gauge.offer_upper(measure.variation + part.cost, "total variation plus the cheapest polynomial part")
        value = (
            float(measure.mass + part.cost) if seminorm.estimate is None else seminorm.estimate.value + float(part.cost)
        )
        allowed = _GAUGE_GAP * problem.budget.tolerance * value
        if value - seminorm.lower > allowed:
            sites = sites_of(measure.pieces, line, power, False)
            gauge.offer_lower(certify_on_line(problem, line, sites, power, part.functional), STENCILS)
        if seminorm.estimate:
            # Turning whole pieces is exact to second order, and the certificate to first order only.
            gap = min(float(part.cost), max(0.0, value - max(gauge.lower, seminorm.lower)))
            gauge.estimate = Estimate(
                value, (seminorm.estimate.uncertainty or 0) + gap, "the seminorm plus the cheapest polynomial part"
            )
        if (
            value - max(gauge.lower, seminorm.lower) <= allowed
            or measure.partition.meter.empty
            or not seminorm.estimate
        ):
            break
    return gauge
