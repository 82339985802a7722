"""The survey of a target, made once before any fitting."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.descent import approach_zero
from ridgelab_numerics.domain import Domain
from ridgelab_numerics.quadrature.sobol import sobol
from ridgelab_numerics.survey.definedness import beside, require_isolated
from ridgelab_numerics.survey.foci import Focus, Peaks, gather_peaks
from ridgelab_numerics.survey.landmarks import find_landmarks
from ridgelab_numerics.survey.profiles import Profile, profiles
from ridgelab_numerics.target import Target
from ridgelab_schemas.norm import Norm

_SAMPLE_POINTS = 2048
_HILLS = 4
LEAST_ROUNDING = 2e-14
# Heuristics. A thinner layer is a cusp, and plain points see both those and wider layers.
_THINNEST_LAYER, _WIDEST_LAYER = 1e-11, 2e-3


class Flaw(NamedTuple):
    """A reason why the integral of a power is infinite, if `certain`, or else cannot be trusted."""

    code: str
    description: str
    certain: bool


@dataclass(frozen=True)
class Survey:
    scale: float
    """The size of the target's typical large values; 1 for the zero function."""
    landmarks: Tensor
    creases: Tensor
    """Planes (w, b) along which the formula changes branch."""
    foci: list[Focus]
    value_flaw: Flaw | None
    gradient_flaw: Flaw | None
    unbounded_at: str | None
    loses_digits: bool
    rounding: float
    """The relative error below which a fit is as exact as the formula's own values."""
    norm_flaw: Flaw | None = None
    """What else keeps the target out of the job's space, if that is Lp, Linf, H2 or H3."""

    @property
    def kinks(self) -> Tensor:
        """In one dimension: where the creases are."""
        return -self.creases[:, 1] * self.creases[:, 0]


def survey_target(target: Target, domain: Domain, p: float = 2, subject: str = "it") -> Survey:
    """Raises a JobError if the target is undefined on a region. `domain` is on the CPU."""
    sample = _first_sample(domain)
    values = target(domain.to_user(sample))
    require_isolated(target, domain, sample[~values.isfinite()])
    marks = find_landmarks(target, domain, sample)
    points = torch.cat([marks.points, _hilltops(target, domain, sample, values)])
    crossing = torch.nn.functional.pad(marks.crossing, (0, len(points) - len(marks.points)))
    require_isolated(target, domain, points)

    # A peak that the sample only grazes would overflow the squares of a scale taken from the sample alone.
    highest = _finite_sizes(target(domain.to_user(beside(domain, points)))).max()
    scale = float(max(_finite_sizes(values).topk(4).values[-1], 1e-3 * highest)) or 1.0
    heights, slopes = profiles(target, domain, points, scale)
    widths, bumps = heights.peak_width(dips_too=True), heights.bump_width()
    # A hilltop is on no hidden bump, but is often beside a jump, which would pass for one.
    bumps[len(marks.points) :] = torch.inf
    widths = torch.where(_is_hidden_layer(bumps, widths), bumps, widths)
    peaks = gather_peaks(target, domain, points, crossing, widths)
    cliffs = gather_peaks(target, domain, points, crossing, _cliff_widths(target, domain, points, slopes, widths))

    gradient_flaw = _flaw(
        "its gradient" if subject == "it" else f"the gradient of {subject}", slopes, cliffs, points, domain, 2
    )
    # From three dimensions on, a jump at a single point does no harm.
    if len(jumps := points[heights.jumps() & (crossing | (domain.dim <= 2))]):
        gradient_flaw = Flaw("not_in_space", f"{subject} jumps at {domain.describe(jumps[0])}", certain=True)
    # Where the gradient cannot be integrated, points spent on it are wasted; in one dimension they are cheap.
    foci = peaks.foci + (cliffs.foci if domain.dim == 1 or gradient_flaw is None else [])
    poles = points[heights.growth()[1]]
    unbounded_at = domain.describe(poles[0]) if len(poles) else None
    value_flaw = _flaw(subject, heights, peaks, points, domain, 2)
    norm_flaw = None if p in (2, math.inf) else _flaw(subject, heights, peaks, points, domain, p)
    if p == math.inf and unbounded_at:
        norm_flaw = Flaw("not_in_space", f"{subject} is unbounded near {unbounded_at}", certain=True)
    noise = _finite_sizes(target.perturbed()(domain.to_user(sample)) - values).median()
    rounding = max(LEAST_ROUNDING, 3 * float(noise) / scale)
    loses_digits = heights.loses_digits or slopes.loses_digits
    return Survey(
        scale, points, marks.creases, foci, value_flaw, gradient_flaw, unbounded_at, loses_digits, rounding, norm_flaw
    )


def survey_in_norm(target: Target, domain: Domain, norm: Norm) -> Survey:
    """Autograd sees no jump, so each derivative below the norm's order is surveyed as a target of its own."""
    survey = survey_target(target, domain, norm.p)
    # Whatever any partial derivative does, the derivative along a direction in general position does too.
    direction = tuple((domain.half_sides * torch.arange(2, domain.dim + 2).log().sin().add(1.1) / domain.dim).tolist())
    for name in ("first", "second")[: max(0, norm.order - 1)]:
        if any(flaw and flaw.certain for flaw in (survey.value_flaw, survey.gradient_flaw, survey.norm_flaw)):
            break
        target = target.along(direction)
        higher = survey_target(target, domain, subject=f"a {name} derivative")
        survey = replace(
            survey,
            foci=max(survey.foci, higher.foci, key=len),
            loses_digits=survey.loses_digits or higher.loses_digits,
            norm_flaw=higher.gradient_flaw or survey.norm_flaw,
        )
    return survey


def _is_hidden_layer(widths: Tensor, peak_widths: Tensor) -> Tensor:
    """Whether a feature needs points of its own, and no peak of the values will get it any."""
    return (widths > _THINNEST_LAYER) & (widths < _WIDEST_LAYER) & (8 * widths < peak_widths)


def _cliff_widths(target: Target, domain: Domain, points: Tensor, slopes: Profile, peak_widths: Tensor) -> Tensor:
    """Of the slope's peaks, and of ledges: a layer that runs against the slope around it makes no peak of any kind."""
    widths, dips = slopes.peak_width(dips_too=False), slopes.peak_width(dips_too=True)
    for index in ((dips < widths) & _is_hidden_layer(dips, peak_widths)).nonzero()[:, 0]:
        places = torch.stack([beside(domain, points[index], side * float(dips[index])) for side in (0, 16, -16)])
        inside, ahead, behind = target.with_gradient(domain.to_user(places))[1] * domain.half_sides
        # The slope also dips at a rounded kink, but goes on in another direction, which plain points do see.
        if (ahead - behind).norm() < (ahead - inside).norm() / 2:
            widths[index] = dips[index]
    return widths


def _finite_sizes(values: Tensor) -> Tensor:
    return values.abs().nan_to_num(0.0, 0.0)


def _first_sample(domain: Domain) -> Tensor:
    if domain.dim == 1:
        return torch.linspace(-1, 1, 2 * _SAMPLE_POINTS, dtype=torch.float64)[:, None]
    return domain.from_cube(sobol(_SAMPLE_POINTS, domain.cube_dim, np.random.default_rng(0), domain.device))


def _hilltops(target: Target, domain: Domain, sample: Tensor, values: Tensor) -> Tensor:
    """In many dimensions nearly all of an integral can lie around one."""
    starts = sample[_finite_sizes(values).topk(_HILLS).indices]

    def reciprocal(points: Tensor) -> Tensor:
        return 1 / target(domain.to_user(points.flatten(0, 1))).view(points.shape[:2])

    return starts[:1] if domain.dim == 1 else approach_zero(reciprocal, domain, starts, 0.1, 1e-4, iterations=16)[0]


def _flaw(subject: str, profile: Profile, peaks: Peaks, points: Tensor, domain: Domain, p: float) -> Flaw | None:
    """distance^-a is in Lp across c dimensions only if pa < c, and too slowly to measure just below."""
    exponents, _ = profile.growth()
    excess, worst = (p * exponents - peaks.codimensions).max(0)
    if excess > -0.3:
        is_logarithm = bool(profile.is_logarithmic()[worst])
        law = "a logarithm" if is_logarithm else f"distance^-{exponents[worst]:.2g}"
        description = f"{subject} grows like {law} near {domain.describe(points[worst])}"
        is_certain = bool(excess > -0.01) and not is_logarithm
        return Flaw("not_in_space" if is_certain else "norm_may_diverge", description, is_certain)
    if peaks.out_of_reach is not None:
        description = (
            f"{subject} has features too thin, or too many, to integrate, as near {domain.describe(peaks.out_of_reach)}"
        )
        return Flaw("unresolved_feature", description, certain=False)
    return None
