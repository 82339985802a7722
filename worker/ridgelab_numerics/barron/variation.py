"""The seminorm and the gauge norm of ReLU^k, in any dimension."""

import math

import torch
from torch import Tensor

from ridgelab_numerics.barron.finding import Finding
from ridgelab_numerics.barron.fitting.estimates import PLANE, TIGHT, estimate_gauge, estimate_seminorm
from ridgelab_numerics.barron.fitting.fits import Fits
from ridgelab_numerics.barron.fitting.relu_fit import certify_on_plane
from ridgelab_numerics.barron.lines.creases import find_uneven_crease
from ridgelab_numerics.barron.lines.line import Line
from ridgelab_numerics.barron.lines.search import find_divergence, liveliest_lines
from ridgelab_numerics.barron.lines.study import describe, gauge_on_interval, sample_line, study_line, the_interval
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.reading.smoothness import ANALYTIC
from ridgelab_numerics.barron.single_point import SINGLE_POINT, certify_by_one_point
from ridgelab_numerics.barron.upper.representation import Representation, represent
from ridgelab_schemas.network import Network

_LINE_TOLERANCE = 1e-3


def variation_norms(problem: Problem, power: int, network: Network | None) -> tuple[Finding, Finding]:
    if line := the_interval(problem):
        study = study_line(problem, line, power, problem.budget.tolerance, problem.meter())
        seminorm, gauge = study.finding, gauge_on_interval(problem, line, study, power)
        if seminorm.verdict == "undecided" and problem.is_analytic:
            seminorm.decide("finite", ANALYTIC)
    else:
        seminorm, gauge = _in_space(problem, power, network)
    if seminorm.certificate and seminorm.lower_method:
        gauge.offer_lower(seminorm.certificate.model_copy(update={"kind": "variation_norm"}), seminorm.lower_method)
    if not gauge.is_within(TIGHT):
        gauge.offer_lower(certify_by_one_point(problem, "variation_norm", power), SINGLE_POINT)
    gauge.decide(seminorm.verdict, seminorm.verdict_method)
    if seminorm.verdict != "finite":
        gauge.resolutions = seminorm.resolutions
    return seminorm, gauge


def _in_space(problem: Problem, power: int, network: Network | None) -> tuple[Finding, Finding]:
    seminorm, gauge = Finding(), Finding()
    representation = represent(problem, power)
    seminorm.offer_upper(representation.seminorm, representation.method)
    gauge.offer_upper(representation.gauge, representation.method)
    if representation.is_rest_analytic(problem):
        if len(representation.rough_spheres) == 1:
            seminorm.decide("diverging", representation.rough_spheres[0])
        elif not representation.rough_spheres:
            seminorm.decide("finite", "proved: each term is analytic on the domain or has a finite representation")
    if seminorm.verdict == "undecided" and (found := find_divergence(problem, power, math.inf)):
        seminorm.decide("diverging", describe(problem, *found))
        if line := Line.through(problem.shape, found[0].origin, found[0].direction):
            sample_line(problem, line, power, seminorm)
        return seminorm, gauge
    if seminorm.verdict == "undecided" and (proof := find_uneven_crease(problem, representation.rest or [], power)):
        seminorm.decide("diverging", proof)
    if seminorm.upper != 0:
        _bound_on_lines(problem, power, representation, seminorm)
    fits = Fits(problem, power, _hints(problem, representation, network))
    if power:  # A step's supremum over lines would hang on the order of points that are collinear to rounding.
        _bound_on_planes(fits, seminorm)
    estimate_seminorm(fits, representation, seminorm)
    if seminorm.verdict != "diverging":
        estimate_gauge(fits, seminorm, gauge)
    return seminorm, gauge


def _bound_on_lines(problem: Problem, power: int, representation: Representation, seminorm: Finding) -> None:
    probes = [part.probe for part in sorted(representation.parts, key=lambda part: -part.estimate) if part.probe]
    for line in liveliest_lines(problem, power, probes):
        found = study_line(problem, line, power, _LINE_TOLERANCE, problem.meter(0.3 / problem.budget.lines)).finding
        seminorm.offer_lower(found.certificate, found.lower_method or "")
        if found.verdict == "diverging":
            seminorm.decide(found.verdict, found.verdict_method)


def _bound_on_planes(fits: Fits, seminorm: Finding) -> None:
    if seminorm.is_within(TIGHT):
        return
    for fit in fits.on_planes():
        if fit and fit.value > seminorm.lower:
            seminorm.offer_lower(certify_on_plane(fits.problem, fit), PLANE)
        if seminorm.is_within(TIGHT):
            break


def _hints(problem: Problem, representation: Representation, network: Network | None) -> Tensor:
    rows = problem.tensor([row for part in representation.parts for row in part.hyperplanes])
    rows = rows.reshape(-1, problem.shape.dim + 1)
    if network is None or len(problem.axes) <= 3:
        return rows
    hidden = network.layers[0]
    slopes, biases = problem.tensor(hidden.weights).reshape(-1, problem.shape.dim), problem.tensor(hidden.biases)
    return torch.cat([rows, torch.cat([slopes, (biases + slopes @ problem.domain.center)[:, None]], 1)])
