"""The survey of a target, made once before any fitting."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.descent import approach_zero
from ridgelab_numerics.domain import Domain
from ridgelab_numerics.quadrature.sobol import sobol
from ridgelab_numerics.survey.landmarks import Landmarks, find_landmarks
from ridgelab_numerics.survey.profiles import Profile, profiles
from ridgelab_numerics.target import Target
from ridgelab_schemas.events import JobError

_SAMPLE_POINTS = 2048
_PEAK_STARTS = 4
_ISOLATED = 1e-6
# Heuristics: a peak needs points of its own below this share of the domain, and is out of reach below this width.
_NARROW_SHARE = 2e-3
_OUT_OF_REACH = 2e-4
_MAX_FOCI = 8


class Focus(NamedTuple):
    """A place that needs points of its own, down to a distance of `finest` along `axes`."""

    center: Tensor
    axes: Tensor
    finest: float


class Flaw(NamedTuple):
    """A place where the target, or its gradient, may not be square-integrable."""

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
    unresolved_at: str | None
    """A narrow feature along a slanted or curved surface, which no rule here follows."""


def survey_target(target: Target, domain: Domain) -> Survey:
    """Raises a JobError if the target is undefined on a region. `domain` is on the CPU."""
    sample = _first_sample(domain)
    values = target(domain.to_user(sample))
    require_isolated(target, domain, sample[~values.isfinite()])
    marks = _with_peaks(find_landmarks(target, domain, sample), target, domain, sample, values)
    require_isolated(target, domain, marks.points)
    sizes = values.abs().nan_to_num(0.0, 0.0)
    scale = float(sizes.topk(4).values[-1]) or float(
        target(domain.to_user(marks.points)).abs().nan_to_num(0.0, 0.0).max()
    )
    # A peak that the sample only grazes would overflow the squares of a scale taken from the sample.
    scale = max(
        scale,
        1e-6 * float(target(domain.to_user(domain.reflect(marks.points + _ISOLATED))).abs().nan_to_num(0.0, 0.0).max()),
    )
    scale = scale or 1.0
    heights, slopes = profiles(target, domain, marks.points, scale)

    widths = torch.minimum(heights.peak_width(dips_too=True), slopes.peak_width(dips_too=False))
    foci, codimension, unresolved_at = _foci(target, domain, marks.points, widths)
    codimension = torch.where(marks.crossing & (unresolved_at is not None), 1, codimension)
    jumps = marks.points[heights.jumps() & marks.crossing]
    poles = marks.points[heights.growth()[1]]
    jump = Flaw(f"it jumps at {describe(domain, jumps[0])}", certain=True) if len(jumps) else None
    value_flaw = _flaw("it", heights, marks.points, codimension, domain)
    gradient_flaw = jump or _flaw("its gradient", slopes, marks.points, codimension, domain)
    unbounded_at = describe(domain, poles[0]) if len(poles) else None
    return Survey(scale, marks.points, marks.creases, foci, value_flaw, gradient_flaw, unbounded_at, unresolved_at)


def describe(domain: Domain, point: Tensor) -> str:
    coordinates = domain.to_user(point.to(domain.device))
    coordinates = torch.where(coordinates.abs() < 1e-12 * domain.half_sides, 0, coordinates)
    text = ", ".join(f"{coordinate:.9g}" for coordinate in coordinates.tolist())
    return f"x = {text}" if domain.dim == 1 else f"({text})"


def require_isolated(target: Target, domain: Domain, points: Tensor) -> None:
    """Fail unless the target is finite just beside each point."""
    points = points[:1024]
    nudge = _ISOLATED * torch.arange(2, domain.dim + 2, device=domain.device).sqrt()
    beside = domain.reflect(torch.cat([points + nudge, points - nudge]))
    undefined = (
        ~target(domain.to_user(beside)).isfinite()
        & ~target(domain.to_user(domain.reflect(beside + nudge / 3))).isfinite()
    )
    if undefined.any():
        raise JobError(
            "target_not_finite",
            f"The target is not finite at {describe(domain, beside[undefined][0])} and around it. Shrink the domain, "
            "or guard the formula, as in where(x > 0, sqrt(x), 0); values beyond 1e308 overflow.",
        )


def _first_sample(domain: Domain) -> Tensor:
    if domain.dim == 1:
        return torch.linspace(-1, 1, 2 * _SAMPLE_POINTS, dtype=torch.float64)[:, None]
    return domain.from_cube(sobol(_SAMPLE_POINTS, domain.cube_dim, np.random.default_rng(0), domain.device))


def _with_peaks(marks: Landmarks, target: Target, domain: Domain, sample: Tensor, values: Tensor) -> Landmarks:
    """Add the tops of the highest hills: in many dimensions nearly all of an integral can lie around one."""
    peaks = sample[values.abs().nan_to_num(0.0).topk(_PEAK_STARTS if domain.dim > 1 else 1).indices]
    if domain.dim > 1:

        def reciprocal(points: Tensor) -> Tensor:
            return 1 / target(domain.to_user(points.flatten(0, 1))).view(points.shape[:2])

        peaks, _ = approach_zero(reciprocal, domain, peaks, step=0.1, finest=1e-4, iterations=16)
    crossing = torch.nn.functional.pad(marks.crossing, (0, len(peaks)))
    return Landmarks(torch.cat([marks.points, peaks]), crossing, marks.creases)


def _foci(target: Target, domain: Domain, points: Tensor, widths: Tensor) -> tuple[list[Focus], Tensor, str | None]:
    """The distinct narrow features, how many axes confine each point's, and one that is left unresolved."""
    foci: list[Focus] = []
    codimension = torch.full((len(points),), domain.dim)
    for index in widths.argsort(stable=True)[: int((widths < 1).sum())]:
        point, width = points[index], float(widths[index])
        axes = _confining_axes(target, domain, point, width)
        codimension[index] = axes.sum()
        is_known = any(
            (f.axes <= axes).all() and (point - f.center)[f.axes].abs().max() < 4 * width + 1e-6 for f in foci
        )
        if not is_known and width ** int(axes.sum()) < (1 if domain.dim == 1 else _NARROW_SHARE):
            foci.append(Focus(point, axes, width / 8))
    if domain.dim == 1 or len(foci) <= _MAX_FOCI:
        return foci, codimension, None
    left_out = foci[_MAX_FOCI]
    return (
        foci[:_MAX_FOCI],
        codimension,
        describe(domain, left_out.center) if 8 * left_out.finest < _OUT_OF_REACH else None,
    )


def _confining_axes(target: Target, domain: Domain, point: Tensor, width: float) -> Tensor:
    if domain.dim == 1:
        return torch.ones(1, dtype=torch.bool)
    anchor = domain.reflect(point + max(width, 1e-9) / 64 * torch.arange(2, domain.dim + 2).sqrt() / domain.dim**0.5)
    probes = domain.reflect(anchor + max(width, 1e-9) * torch.cat([torch.zeros(1, domain.dim), torch.eye(domain.dim)]))
    values, gradients = target.with_gradient(domain.to_user(probes))
    changes = (values[1:] - values[0]).abs() + width * ((gradients[1:] - gradients[0]) * domain.half_sides).norm(dim=1)
    return ~(changes < 0.02 * changes.max())


def _flaw(subject: str, profile: Profile, points: Tensor, codimension: Tensor, domain: Domain) -> Flaw | None:
    """distance^-p is square-integrable across c dimensions only if 2p < c, and too slowly to measure just below."""
    exponent, _ = profile.growth()
    excess, worst = (2 * exponent - codimension).max(0)
    if excess < -0.3:
        return None
    description = f"{subject} grows like distance^-{exponent[worst]:.2g} near {describe(domain, points[worst])}"
    return Flaw(description, certain=bool(excess > -0.01))
