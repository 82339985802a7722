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
_FAR = 0.4
# Plain points miss a bump below this share, unless it is wide, or is a cusp or a pole, whose flanks they do see.
_MISSED_SHARE, _WIDE, _CUSP = 2e-4, 0.02, 1e-11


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
    """A point that no rule here reaches: on a thin ridge that is slanted or curved, or on one peak too many."""


def gather_peaks(target: Target, domain: Domain, points: Tensor, crossing: Tensor, widths: Tensor) -> Peaks:
    found: list[tuple[Focus, bool]] = []
    share = _NARROW_SHARE if domain.dim > 1 else _NARROW_SHARE_1D
    codimensions = torch.full((len(points),), domain.dim)
    for index in widths.argsort(stable=True)[: int((widths**domain.dim < share).sum())]:
        point, width = points[index], float(widths[index])
        axes = _confining_axes(target, domain, point, width)
        codimensions[index] = axes.sum()
        # A peak on a surface may be dropped below, so it cannot stand in for one that is not.
        rivals = (focus for focus, crosses in found if crossing[index] or not crosses)
        if width ** int(axes.sum()) < share and not any(_covers(focus, point, axes, width) for focus in rivals):
            found.append((Focus(point, axes, width / 8), bool(crossing[index])))
    if domain.dim == 1 or len(found) <= _MAX_FOCI:
        return Peaks([focus for focus, _ in found], codimensions, None)
    # So many peaks on surfaces are samples of a ridge, and points around each would not cover it.
    apart, on_ridges = ([focus for focus, crosses in found if crosses == wanted] for wanted in (False, True))
    if len(on_ridges) > _MAX_FOCI:
        apart = [focus for focus in apart if 8 * focus.finest > _CUSP]  # The others climbed onto the ridge.
    left_out = [*((focus, 1) for focus in on_ridges), *((focus, int(focus.axes.sum())) for focus in apart[_MAX_FOCI:])]
    missed = (focus.center for focus, codimension in left_out if _is_missed(8 * focus.finest, codimension))
    return Peaks(apart[:_MAX_FOCI], torch.where(crossing, 1, codimensions), next(missed, None))


def _is_missed(width: float, codimension: int) -> bool:
    return _CUSP < width < _WIDE and width**codimension < _MISSED_SHARE


def _covers(focus: Focus, point: Tensor, axes: Tensor, width: float) -> bool:
    is_close = (point - focus.center)[focus.axes].abs().max() < 4 * width + (1e-6 if len(point) > 1 else 0)
    return bool(is_close and (focus.axes <= axes).all())


def _confining_axes(target: Target, domain: Domain, point: Tensor, width: float) -> Tensor:
    """A peak is a ridge along an axis only if it changes little over its own width, and is still there far away."""
    if domain.dim == 1:
        return torch.ones(1, dtype=torch.bool)
    width = max(width, 1e-9)

    def change(starts: Tensor, ends: Tensor) -> Tensor:
        values, gradients = target.with_gradient(domain.to_user(torch.cat([starts, ends])))
        slopes = (gradients * domain.half_sides).unflatten(0, (2, -1)).diff(dim=0)[0].norm(dim=1)
        return torch.add(values.view(2, -1).diff(dim=0)[0].abs(), slopes, alpha=width)

    anchor, axes = beside(domain, point, width / 64), torch.eye(domain.dim, dtype=torch.float64)
    nearby = change(anchor.expand(domain.dim, -1), domain.reflect(anchor + width * axes))
    places = domain.reflect(anchor + torch.cat([0 * axes[:1], _FAR * axes, -_FAR * axes]))
    flanks = torch.cat([beside(domain, places, side * 4 * width) for side in (1, -1)])
    heights = change(places.repeat(2, 1), flanks).view(2, -1).amax(0)
    persists = heights[1:].view(2, -1).amax(0) > 0.1 * heights[0]
    is_free = persists & (nearby < 0.02 * nearby.max().maximum(heights[0] / domain.dim**2))
    return torch.logical_or(~is_free, is_free.all())
