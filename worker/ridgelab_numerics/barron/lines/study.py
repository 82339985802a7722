"""Variation norms along one line, and with it everything for a target in one variable."""

import math
from dataclasses import dataclass

from flint import fmpq

from ridgelab_numerics.barron.budget import Meter
from ridgelab_numerics.barron.certificate import enclose_values
from ridgelab_numerics.barron.finding import Estimate, Finding
from ridgelab_numerics.barron.lines.differences import Ladder, climb
from ridgelab_numerics.barron.lines.line import Line
from ridgelab_numerics.barron.lines.stencils import certify_on_line, sites_of
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.total_variation.gauge import PolynomialPart, cheapest_polynomial_part
from ridgelab_numerics.barron.total_variation.junction import Divergence
from ridgelab_numerics.barron.total_variation.measure import LineMeasure
from ridgelab_schemas.barron import Certificate

STENCILS = "finite differences on a line, with an exact sweep over the bias"
_RESOLVED = 1e-3
_SWEEP_STEPS = 10
_GAUGE_GAP = 400
_FINENESS = (1, 64, 192, 768)
_ROUNDING = 1e-14


@dataclass
class LineStudy:
    finding: Finding
    """Of the seminorm on the line, in the parameter's own units except for the lower bound."""
    measure: LineMeasure | None


def the_interval(problem: Problem) -> Line | None:
    """The domain itself, if it has one dimension."""
    return Line.through(problem.shape, [fmpq(0)], [fmpq(1)]) if problem.shape.dim == 1 else None


def measure_on(
    problem: Problem, line: Line, power: int, tolerance: float, meter: Meter
) -> LineMeasure | Divergence | None:
    """None where a proof of divergence rests on a line along which the target itself jumps."""
    try:
        measure = LineMeasure.of(line.restrict(problem.tape), line.low, line.high, power, meter)
        measure.partition.refine(tolerance)
        if measure.partition.blemishes and not problem.has_rounded_constants:
            raise measure.partition.blemishes[0]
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
    finding.resolutions = [entry for entry in measure.partition.resolutions if entry.value < math.inf]
    mass, slack = float(measure.mass), float(measure.slack)
    allowed = _RESOLVED * measure.mass if mass else measure.partition.negligible / _RESOLVED
    is_settled = bool(measure.slack <= allowed) or (slack < math.inf and not meter.empty)
    certificate = certify_on_line(problem, line, sites_of(measure.pieces, line, power, True), power)
    blemish = max((divergence.share for divergence in measure.partition.blemishes), default=0.0)
    finding.offer_lower(_unless_blemished(certificate, measure, float((mass + slack) / line.speed**power)), STENCILS)
    if is_settled:
        method = "total variation, between the points of an adaptive partition"
        finding.estimate = Estimate(mass, slack + _ROUNDING * mass, method)
        if blemish <= _ROUNDING:
            finding.decide("finite", "the target is smooth enough but for the rounding of its constants")
    if not is_settled or (mass and not finding.certificate):
        sampled = sample_line(problem, line, power, finding).estimate
        if not is_settled and sampled and sampled.value >= (1 - _RESOLVED) * mass:
            finding.estimate = sampled
    return LineStudy(finding, measure)


def _unless_blemished(certificate: Certificate | None, measure: LineMeasure, expected: float) -> Certificate | None:
    """Stencils close to a pole that rounding made would bound that pole, and not what the user meant."""
    return None if certificate and measure.partition.blemishes and certificate.lower > expected else certificate


def sample_line(problem: Problem, line: Line, power: int, finding: Finding) -> Ladder:
    ladder = climb(problem, line, power, min(problem.budget.line_samples, problem.most_samples) // problem.shape.dim)
    finding.offer_lower(certify_on_line(problem, line, ladder.sites, power), STENCILS)
    finding.resolutions = ladder.resolutions
    return ladder


def gauge_on_interval(problem: Problem, line: Line, study: LineStudy, power: int) -> Finding:
    """Finer pieces can face different ways, so refine while the two bounds are apart."""
    gauge, measure, seminorm = Finding(), study.measure, study.finding
    for fineness in _FINENESS:
        if measure is None or (part := _refined_polynomial_part(problem, measure, fineness)) is None:
            break
        gauge.offer_upper(measure.variation + part.cost, "total variation plus the cheapest polynomial part")
        if seminorm.estimate is None:
            break
        value = seminorm.estimate.value + float(part.cost)
        allowed = _GAUGE_GAP * problem.budget.tolerance * value
        if min(float(part.cost), value - seminorm.lower) > allowed / 2:
            sites = sites_of(measure.pieces, line, power, False)
            certificate = certify_on_line(problem, line, sites, power, part.functional)
            gauge.offer_lower(_unless_blemished(certificate, measure, value), STENCILS)
        gap = max(0.0, value - max(gauge.lower, seminorm.lower))
        doubt = (seminorm.estimate.uncertainty or 0) + min(float(part.cost), gap)
        gauge.estimate = Estimate(value, doubt, "the seminorm plus the cheapest polynomial part")
        measure.partition.meter.spend(_SWEEP_STEPS * fineness * (power + 1) ** 2)
        if min(float(part.cost), gap) <= allowed or measure.partition.meter.empty:
            break
    return gauge


def _refined_polynomial_part(problem: Problem, measure: LineMeasure, fineness: int) -> PolynomialPart | None:
    partition = measure.partition
    try:
        partition.refine(problem.budget.tolerance, fineness)
    except Divergence:
        return None
    return cheapest_polynomial_part(measure, partition.high - partition.low)
