"""Narrow features that need points of their own."""

from typing import NamedTuple

import torch
from torch import Tensor

from ridgelab_numerics.domain import Domain
from ridgelab_numerics.survey.definedness import beside
from ridgelab_numerics.target import Target

# Heuristics. A peak needs points of its own below this share of the domain.
_NARROW_SHARE, _NARROW_SHARE_1D = 2e-3, 0.05
_MAX_FOCI = 8
# Between these widths plain points miss a bump. Narrower ones are cusps and poles, whose flanks they do see.
_OUT_OF_REACH = (1e-11, 2e-4)


class Focus(NamedTuple):
    """A place that needs points of its own, down to a distance of `finest` along `axes`."""

    center: Tensor
    axes: Tensor
    finest: float


class Peaks(NamedTuple):
    foci: list[Focus]
    codimensions: Tensor
    """For each landmark, across how many dimensions its feature is narrow."""
    out_of_reach: Tensor | None
    """A point of a thin ridge that is slanted or curved, which no rule here follows."""


def gather_peaks(target: Target, domain: Domain, points: Tensor, crossing: Tensor, widths: Tensor) -> Peaks:
    foci: list[Focus] = []
    share = _NARROW_SHARE if domain.dim > 1 else _NARROW_SHARE_1D
    codimensions = torch.full((len(points),), domain.dim)
    for index in widths.argsort(stable=True)[: int((widths**domain.dim < share).sum())]:
        point, width = points[index], float(widths[index])
        axes = _confining_axes(target, domain, point, width)
        codimensions[index] = axes.sum()
        if width ** int(axes.sum()) < share and not any(_covers(focus, point, axes, width) for focus in foci):
            foci.append(Focus(point, axes, width / 8))
    if domain.dim == 1 or len(foci) <= _MAX_FOCI:
        return Peaks(foci, codimensions, None)
    # So many distinct peaks are samples of a ridge.
    missed = (f.center for f in foci[_MAX_FOCI:] if _OUT_OF_REACH[0] < 8 * f.finest < _OUT_OF_REACH[1])
    return Peaks(foci[:_MAX_FOCI], torch.where(crossing, 1, codimensions), next(missed, None))


def _covers(focus: Focus, point: Tensor, axes: Tensor, width: float) -> bool:
    is_close = (point - focus.center)[focus.axes].abs().max() < 4 * width + (1e-6 if len(point) > 1 else 0)
    return bool(is_close and (focus.axes <= axes).all())


def _confining_axes(target: Target, domain: Domain, point: Tensor, width: float) -> Tensor:
    if domain.dim == 1:
        return torch.ones(1, dtype=torch.bool)
    width = max(width, 1e-9)
    steps = torch.cat([torch.zeros(1, domain.dim), torch.eye(domain.dim)]).double()
    probes = domain.reflect(beside(domain, point, width / 64) + width * steps)
    values, gradients = target.with_gradient(domain.to_user(probes))
    changes = (values[1:] - values[0]).abs() + width * ((gradients[1:] - gradients[0]) * domain.half_sides).norm(dim=1)
    return torch.logical_not(changes < 0.02 * changes.max())
