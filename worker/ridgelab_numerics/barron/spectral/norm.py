"""The spectral norm: the least integral of (1 + |frequency|)^s |Fourier transform| over all extensions."""

import math
from dataclasses import replace

from ridgelab_numerics.barron.finding import Estimate, Finding, extrapolate
from ridgelab_numerics.barron.fitting.section import Section, liveliest_plane
from ridgelab_numerics.barron.lines.search import find_divergence, find_narrow_feature
from ridgelab_numerics.barron.lines.study import describe, measure_on, the_interval
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.reading.smoothness import ANALYTIC
from ridgelab_numerics.barron.single_point import SINGLE_POINT, certify_by_one_point
from ridgelab_numerics.barron.spectral.extensions import spectral_upper
from ridgelab_numerics.barron.spectral.lattice_fit import LatticeFit, fit_lattice
from ridgelab_numerics.barron.total_variation.junction import Divergence
from ridgelab_numerics.barron.total_variation.measure import LineMeasure
from ridgelab_numerics.barron.upper.representation import represent
from ridgelab_schemas.barron import Resolution

_EXTENSION = "the Fourier transform of one extension"
_LATTICE = "the dual of an l1 fit on a lattice, with a cover of all frequencies"
_SMOOTHER = "proved: the target's singularities are milder than the smoothness asked for"
_HIGHEST_POWER = 6
_HIGHEST_FEATURE_POWER = 3
_FEATURE_SAMPLES = 8
_FEATURE_LENGTHS = 16
_MOST_ZOOMS = 3
_FIT_DOUBT = {1: 1e-3, 2: 5e-3}
_WORTH_CERTIFYING = 1.005
_TIGHT = 0.997


def spectral_norm(problem: Problem, smoothness: float) -> Finding:
    finding = Finding()
    finding.offer_upper(spectral_upper(problem, smoothness), _EXTENSION)
    if finding.verdict == "undecided":
        _decide(problem, smoothness, finding)
    finding.offer_lower(certify_by_one_point(problem, "spectral", smoothness), SINGLE_POINT)
    fitted = _fit(problem, smoothness, finding) if problem.axes else None
    if finding.verdict == "diverging":
        return finding
    if fitted and fitted.uncertainty is not None and fitted.value + fitted.uncertainty >= finding.lower:
        finding.estimate = fitted
    elif finding.upper is not None:
        least = max(finding.lower, fitted.value if fitted else 0)
        finding.estimate = Estimate(finding.upper, max(0.0, finding.upper - least), _EXTENSION)
    elif fitted:
        finding.estimate = fitted._replace(uncertainty=None)
    return finding


def _fit(problem: Problem, smoothness: float, finding: Finding) -> Estimate | None:
    """Where a lattice cannot resolve the target, one on a small window still gives a lower bound."""
    axes = problem.axes
    section = Section.of(problem, axes) if len(axes) <= 2 else liveliest_plane(problem, math.ceil(smoothness))
    dim = len(section.axes)
    sides = [2 * round(problem.budget.lattice_sides[dim] // 2 * share ** (1 / dim)) + 1 for share in (0.25, 0.5, 1)]
    fits = _nested_fits(problem, section, sides, smoothness, finding)
    if len(fits) < 2 or finding.is_within(_TIGHT):
        return None
    if window := _unresolved_window(problem, fits[-1], smoothness):
        for _ in range(_MOST_ZOOMS):
            if window and (closer := fit_lattice(problem, window, sides[1], smoothness)):
                _certify(problem, closer, finding)
                window = closer.misfit_window(problem)
        return None
    if len(axes) > 2 or fits[-1].solution.is_truncated:
        return Estimate(fits[-1].value, None, "an l1 fit on a lattice, which sees part of the target only")
    spacings = [1 / (len(fit.atoms.ticks[0]) - 1) for fit in fits]
    value, doubt = extrapolate(spacings[-2:], [fit.value for fit in fits[-2:]])
    doubt += value * (_FIT_DOUBT[dim] + 1 - 1 / fits[-1].solution.overshoot)
    return Estimate(value, doubt, "l1 fits on ever finer lattices, extrapolated")


def _nested_fits(
    problem: Problem, section: Section, sides: list[int], smoothness: float, finding: Finding
) -> list[LatticeFit]:
    """Stops early once the bounds meet."""
    fits: list[LatticeFit] = []
    for side in sides:
        fit = None if finding.is_within(_TIGHT) else fit_lattice(problem, section, side, smoothness)
        if fit and math.isfinite(fit.value):
            fits.append(fit)
            finding.resolutions.append(Resolution(size=len(fit.points), value=fit.value))
            if finding.upper is not None and fit.value >= _TIGHT * finding.upper and side < sides[-1]:
                _certify(problem, fit, finding)
    for fit in reversed(fits):
        _certify(problem, fit, finding)
    return fits


def _unresolved_window(problem: Problem, fit: LatticeFit, smoothness: float) -> Section | None:
    """Samples between the lattice's points show a wave that it aliases, but only intervals show a spike."""
    section, power = fit.section, min(math.ceil(smoothness), _HIGHEST_FEATURE_POWER)
    feature = find_narrow_feature(problem, power, _FEATURE_SAMPLES * len(fit.atoms.ticks[0]))
    if feature is None:
        return fit.misfit_window(problem)
    base, length = feature
    half_sides = (section.half_sides / 2).clamp_max(_FEATURE_LENGTHS * length)
    low, high = (end[section.axes] for end in (problem.domain.low, problem.domain.high))
    base[section.axes] = base[section.axes].clamp(low + half_sides, high - half_sides)
    return replace(section, base=base, half_sides=half_sides)


def _certify(problem: Problem, fit: LatticeFit, finding: Finding) -> None:
    if fit.value > finding.lower * (_WORTH_CERTIFYING if finding.lower_method == _LATTICE else 1):
        finding.offer_lower(fit.certificate(problem), _LATTICE)


def _decide(problem: Problem, smoothness: float, finding: Finding) -> None:
    """Functions of finite norm are smoother than |t|^s, and a finite ReLU^k norm with k > s is enough."""
    power = math.floor(smoothness) + 1
    if problem.is_analytic:
        finding.decide("finite", ANALYTIC)
    elif line := the_interval(problem):
        found = measure_on(problem, line, power, 1.0, problem.meter(0.3))
        if isinstance(found, Divergence) and found.exponent > smoothness == power - 1:
            found = measure_on(problem, line, power - 1, 1.0, problem.meter(0.3))
            found = None if isinstance(found, LineMeasure) and found.has_jumps else found
        if isinstance(found, Divergence) and found.exponent <= smoothness:
            finding.decide("diverging", describe(problem, line, found))
        elif isinstance(found, LineMeasure) and found.variation.is_finite():
            finding.decide("finite", _SMOOTHER)
    elif proof := find_divergence(problem, power, smoothness):
        finding.decide("diverging", describe(problem, *proof))
    elif power <= _HIGHEST_POWER:
        terms = represent(problem, power)
        if terms.is_rest_analytic(problem) and not terms.rough_spheres:
            finding.decide("finite", _SMOOTHER)
