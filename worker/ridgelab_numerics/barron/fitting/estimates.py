"""Estimates of the variation norms in several variables, from the formula's structure and from l1 fits."""

import math

from ridgelab_numerics.barron.finding import Estimate, Finding, extrapolate
from ridgelab_numerics.barron.fitting.fits import FINEST, Fits
from ridgelab_numerics.barron.fitting.relu_fit import Fit, certify_on_plane
from ridgelab_numerics.barron.upper.representation import Representation
from ridgelab_schemas.barron import Resolution

PLANE = "the dual of an l1 fit on a plane, with a sweep over all lines"
TIGHT = 0.99
_MOST_UNEXPLAINED = 0.15
_MOST_NOISE = 0.1
_UNFINISHED = 1.5
_SETTLED = 1.03
_FIT_DOUBT = 0.01
_WIDEST_COST_RANGE = 1e4
_GAUGE_LEVEL = 1


def estimate_seminorm(fits: Fits, representation: Representation, seminorm: Finding) -> None:
    upper, cost = seminorm.upper, math.inf if seminorm.upper is None else representation.estimate
    seminorm.resolutions = [_resolution(fit) for fit in fits.made]
    if upper is not None and representation.is_cheapest:
        seminorm.estimate = Estimate(cost, abs(upper - cost), f"{representation.method}, for which the norm is known")
        return
    least = max(seminorm.lower, representation.least if seminorm.verdict == "finite" else 0)
    if cost < math.inf:
        seminorm.estimate = Estimate(cost, abs(cost - least), f"{representation.method}, which may not be cheapest")
        if fits.dim > 3 or least >= TIGHT * cost:
            return
    ladder = [fit for level in range(FINEST + 1) if (fit := fits.at(level))]
    seminorm.resolutions = [_resolution(fit) for fit in ladder]
    if fits.dim > 3 and _has_settled(ladder) and (value := _sampled_value(ladder)) * _SETTLED >= least:
        seminorm.estimate = Estimate(value, None, "l1 fits to ever more samples, which agree")
    elif fits.dim <= 3 and _resolves(fits, ladder):
        spacings = [1 / (fit.samples.resolution + 1) for fit in ladder]
        value, doubt = extrapolate(spacings, [fit.value for fit in ladder])
        doubt += value * _FIT_DOUBT + ladder[-1].value - ladder[-1].floor + ladder[-1].noise
        if value + doubt >= least:
            low, high = max(value - doubt, least), min(value + doubt, cost)
            value = min(max(value, least), cost)
            doubt = max(value - low, high - value, _FIT_DOUBT * value)
            seminorm.estimate = Estimate(value, doubt, "l1 fits to ever more moments, extrapolated")


def _has_settled(ladder: list[Fit]) -> bool:
    """Samples of many dimensions cannot be extrapolated: while the value grows, it may be several times too low."""
    return len(ladder) > 1 and 0 < ladder[-1].value <= _SETTLED * min(fit.value for fit in ladder)


def _sampled_value(ladder: list[Fit]) -> float:
    """While the search still finds far better atoms, the finest fit's own cost may be much too high."""
    trusted = ladder if ladder[-1].solution.overshoot > _UNFINISHED else ladder[-1:]
    return max(ladder[-1].floor, min(fit.value - fit.noise for fit in trusted))


def _resolves(fits: Fits, ladder: list[Fit]) -> bool:
    """Whether the moments resolve the target, the atoms a long box, and float64 the target's variation."""
    stretch = float(fits.section.half_sides.max() / fits.section.half_sides.min())
    is_round = stretch**fits.power <= _WIDEST_COST_RANGE
    if not is_round or len(ladder) < 2 or ladder[-1].solution.is_truncated:
        return False
    return ladder[-1].samples.unexplained <= _MOST_UNEXPLAINED and ladder[-1].noise <= _MOST_NOISE * ladder[-1].value


def estimate_gauge(fits: Fits, seminorm: Finding, gauge: Finding) -> None:
    """The gauge norm is the seminorm plus what the polynomial part costs, which converges sooner."""
    if seminorm.estimate is None:
        return
    value, doubt, _ = seminorm.estimate
    low = max(value, gauge.lower)
    high = math.inf if gauge.upper is None or seminorm.upper is None else value + gauge.upper - seminorm.upper
    method = "the seminorm, and a bound on the polynomial part"
    middle = (low + high) / 2
    if low < TIGHT * high and (fit := fits.at(_GAUGE_LEVEL, is_gauge=True)):
        if fits.problem.shape.dim == 2 and fit.value > seminorm.lower:
            gauge.offer_lower(certify_on_plane(fits.problem, fit), PLANE)
        gauge.resolutions = [_resolution(fit)]
        free = fits.at(_GAUGE_LEVEL) if value else None
        # What the fit misses of the seminorm, it misses of the gauge norm at most.
        missed = max(0.0, value - (free.value if free else 0))
        low = min(high, max(low, gauge.lower, fit.floor * (1 - _FIT_DOUBT)))
        high = max(low, min(high, fit.value * (1 + _FIT_DOUBT) + missed))
        is_free = free is not None and fit.value <= free.value * (1 + _FIT_DOUBT)
        middle = low if is_free else (low + high) / 2
        method = "the seminorm, and l1 fits with and without a free polynomial"
    if high == math.inf:
        gauge.estimate = Estimate(low, None, "the seminorm")
    else:
        gauge.estimate = Estimate(middle, None if doubt is None else doubt + abs(high - middle), method)


def _resolution(fit: Fit) -> Resolution:
    return Resolution(size=fit.samples.basis.shape[1], value=fit.value)
