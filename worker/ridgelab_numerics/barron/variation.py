"""The seminorm and the gauge norm of ReLU^k, in any dimension."""

import math

import torch
from torch import Tensor

from ridgelab_numerics.barron.finding import Estimate, Finding, extrapolate
from ridgelab_numerics.barron.line import Line
from ridgelab_numerics.barron.line_search import find_divergence, liveliest_lines
from ridgelab_numerics.barron.on_line import describe, gauge_on_interval, sample_line, study_line, the_interval
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.representation import Representation, represent
from ridgelab_numerics.barron.section import Section, liveliest_plane
from ridgelab_numerics.barron.single_point import SINGLE_POINT, certify_by_one_point
from ridgelab_numerics.barron.smoothness import ANALYTIC, is_analytic
from ridgelab_numerics.barron.variation_fit import Fit, Samples, certify_on_plane, fit_moments
from ridgelab_schemas.barron import Resolution
from ridgelab_schemas.network import Network

_PLANE = "the dual of an l1 fit on a plane, with a sweep over all lines"
_TIGHT = 0.99
_MOST_UNEXPLAINED = 0.15
_LINE_TOLERANCE = 1e-3
_FIT_DOUBT = 0.01
_WIDEST_COST_RANGE = 1e4


def variation_norms(problem: Problem, power: int, network: Network | None) -> tuple[Finding, Finding]:
    if line := the_interval(problem) if problem.shape.dim == 1 else None:
        study = study_line(problem, line, power, problem.budget.tolerance, problem.meter())
        seminorm, gauge = study.finding, gauge_on_interval(problem, line, study, power)
        if seminorm.verdict == "undecided" and problem.is_analytic:
            seminorm.decide("finite", ANALYTIC)
    else:
        seminorm, gauge = _in_space(problem, power, network)
    if seminorm.certificate and seminorm.lower_method:
        gauge.offer_lower(seminorm.certificate.model_copy(update={"kind": "variation_norm"}), seminorm.lower_method)
    if gauge.upper is None or gauge.lower < _TIGHT * gauge.upper:
        gauge.offer_lower(certify_by_one_point(problem, "variation_norm", power), SINGLE_POINT)
    gauge.decide(seminorm.verdict, seminorm.verdict_method)
    gauge.resolutions = gauge.resolutions or seminorm.resolutions * (seminorm.verdict != "finite")
    return seminorm, gauge


def _in_space(problem: Problem, power: int, network: Network | None) -> tuple[Finding, Finding]:
    seminorm, gauge = Finding(), Finding()
    representation = represent(problem, power)
    seminorm.offer_upper(representation.seminorm, representation.method)
    gauge.offer_upper(representation.gauge, representation.method)
    if representation.rest is None or is_analytic(representation.rest, problem.shape, problem.meter(0.1)):
        seminorm.decide("finite", "proved: each term is analytic on the domain or has a finite representation")
    elif found := find_divergence(problem, power, math.inf):
        seminorm.decide("diverging", describe(problem, *found))
        if line := Line.through(problem.shape, found[0].origin, found[0].direction):
            sample_line(problem, line, power, seminorm)
        return seminorm, gauge
    if seminorm.upper != 0:
        _bound_on_lines(problem, power, representation, seminorm)
    if seminorm.verdict != "diverging":
        _Fitting(problem, power, representation, _hints(problem, representation, network)).complete(seminorm, gauge)
    return seminorm, gauge


def _bound_on_lines(problem: Problem, power: int, representation: Representation, seminorm: Finding) -> None:
    probes = [part.probe for part in sorted(representation.parts, key=lambda part: -part.estimate) if part.probe]
    for line in liveliest_lines(problem, power, probes):
        found = study_line(problem, line, power, _LINE_TOLERANCE, problem.meter(0.3 / problem.budget.lines)).finding
        seminorm.offer_lower(found.certificate, found.lower_method or "")
        if found.verdict == "diverging":
            seminorm.decide(found.verdict, found.verdict_method)
            seminorm.resolutions = found.resolutions


def _hints(problem: Problem, representation: Representation, network: Network | None) -> Tensor:
    rows = problem.tensor([row for part in representation.parts for row in part.hyperplanes])
    rows = rows.reshape(-1, problem.shape.dim + 1)
    if network is None or len(problem.axes) <= 3:
        return rows
    slopes, biases = problem.tensor(network.layers[0].weights), problem.tensor(network.layers[0].biases)
    return torch.cat([rows, torch.cat([slopes, (biases + slopes @ problem.domain.center)[:, None]], 1)])


class _Fitting:
    """The l1 fits, each of which is left out when the formula's structure has already answered its question."""

    def __init__(self, problem: Problem, power: int, representation: Representation, hints: Tensor) -> None:
        self.problem, self.power, self.representation, self.hints = problem, power, representation, hints
        spare = [axis for axis in range(problem.shape.dim) if axis not in problem.axes]
        self.section = Section.of(problem, sorted([*problem.axes, *spare[: max(0, 2 - len(problem.axes))]]))
        self.dim = len(self.section.axes)
        inner = problem.inner_points(problem.budget.moments[-1])[:, self.section.axes]
        # Uniform points of many dimensions all lie near the boundary, so spread them along their rays.
        self._scattered = inner / problem.domain.gauge(inner)[:, None] * problem.uniform(len(inner), 1).sqrt()
        self._fits: dict[tuple[int, bool], Fit | None] = {}

    def complete(self, seminorm: Finding, gauge: Finding) -> None:
        floor = 0.0
        if seminorm.upper is None or seminorm.lower < _TIGHT * seminorm.upper:
            plane = self._fit(2, False) if self.dim == 2 else self._fit_slice()
            if plane:
                seminorm.offer_lower(certify_on_plane(self.problem, plane), _PLANE)
                floor = plane.value / plane.solution.overshoot
        seminorm.estimate = self._estimate(seminorm, floor)
        gauge.estimate = self._gauge_estimate(seminorm, gauge)

    def _estimate(self, seminorm: Finding, floor: float) -> Estimate | None:
        representation, upper = self.representation, seminorm.upper
        if upper is not None and representation.is_cheapest:
            doubt = abs(upper - representation.estimate)
            return Estimate(representation.estimate, doubt, f"{representation.method}, for which the norm is known")
        least = max(seminorm.lower, representation.least)
        if upper is None or (self.dim <= 3 and least < _TIGHT * upper):
            fits = [fit for level in range(3) if (fit := self._fit(level, False))]
            seminorm.resolutions = [Resolution(size=fit.samples.basis.shape[1], value=fit.value) for fit in fits]
            if self.dim > 3 and (value := max(least, floor, *(fit.value for fit in fits))):
                return Estimate(value, None, "the largest of an l1 fit to samples and the norms of slices")
            if self.dim <= 3 and (estimate := self._extrapolated(fits, max(least, floor))):
                top = math.inf if upper is None else representation.estimate
                return estimate._replace(value=min(max(estimate.value, least), top))
        if upper is None:
            return None
        doubt = max(0.0, representation.estimate - max(least, floor))
        return Estimate(representation.estimate, doubt, f"{representation.method}, which may not be cheapest")

    def _extrapolated(self, fits: list[Fit], least: float) -> Estimate | None:
        """None if the moments do not resolve the target, or the atoms do not resolve a very long box."""
        stretch = float(self.section.half_sides.max() / self.section.half_sides.min())
        if (
            len(fits) < 2
            or fits[-1].samples.unexplained > _MOST_UNEXPLAINED
            or stretch**self.power > _WIDEST_COST_RANGE
        ):
            return None
        spacings = [1 / (fit.samples.resolution + 1) for fit in fits]
        value, doubt, method = extrapolate(
            spacings, [fit.value for fit in fits], "l1 fits to ever more moments, extrapolated"
        )
        doubt = (doubt or 0) + value * (_FIT_DOUBT + 1 - 1 / fits[-1].solution.overshoot)
        return Estimate(value, doubt, method) if value + doubt >= least else None

    def _gauge_estimate(self, seminorm: Finding, gauge: Finding) -> Estimate | None:
        """The gauge norm is the seminorm plus what the polynomial part costs, which converges sooner."""
        if seminorm.estimate is None:
            return None
        value, doubt, _ = seminorm.estimate
        low = max(value, gauge.lower)
        high = math.inf if gauge.upper is None or seminorm.upper is None else value + gauge.upper - seminorm.upper
        method = "the seminorm, and a bound on the polynomial part"
        level = self.problem.budget.gauge_level
        if low < _TIGHT * high and (fit := self._fit(level, True)):
            if self.problem.shape.dim == 2:
                gauge.offer_lower(certify_on_plane(self.problem, fit), _PLANE)
            gauge.resolutions = [Resolution(size=fit.samples.basis.shape[1], value=fit.value)]
            free = self._fit(level, False) if value else None
            low = min(high, max(low, gauge.lower, fit.value * (1 - _FIT_DOUBT) / fit.solution.overshoot))
            high = max(low, min(high, fit.value * (1 + _FIT_DOUBT) + max(0.0, value - (free.value if free else 0))))
            method = "the seminorm, and l1 fits with and without a free polynomial"
        if high == math.inf:
            return Estimate(low, None, "the seminorm")
        return Estimate((low + high) / 2, None if doubt is None else doubt + abs(high - low) / 2, method)

    def _fit(self, level: int, is_gauge: bool) -> Fit | None:
        if (level, is_gauge) not in self._fits:
            problem, most = self.problem, self.problem.budget.moments[level]
            if self.dim > 3:
                samples = Samples.scattered(problem, self.section, self._scattered[:most], self.power)
            else:
                samples = Samples.by_moments(problem, self.section, most, self.power)
            is_certifying = self.dim == 2 and (level == 2 or is_gauge)
            fit = samples and fit_moments(problem, samples, self.power, is_gauge, self.hints, is_certifying)
            self._fits[level, is_gauge] = fit if fit and math.isfinite(fit.value) else None
        return self._fits[level, is_gauge]

    def _fit_slice(self) -> Fit | None:
        plane = liveliest_plane(self.problem, self.power + 1)
        samples = Samples.by_moments(self.problem, plane, self.problem.budget.slice_moments, self.power)
        return samples and fit_moments(self.problem, samples, self.power, False, self.hints, True)
