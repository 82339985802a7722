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
# A layer must keep this share of its height at these places, which are uneven so that no wave meets them all.
_LAYER_FADING, _LAYER_PLACES = 1e-3, (-0.99, -0.71, -0.47, -0.13, 0.19, 0.53, 0.79, 0.98)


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
    if domain.dim == 1:
        return torch.ones(1, dtype=torch.bool)
    width = max(width, 1e-9)
    anchor = beside(domain, point, width / 64)
    is_free = _ridge_axes(target, domain, anchor, width)
    if width < _WIDE:
        is_free |= _layer_axes(target, domain, anchor, width)
    return torch.logical_or(~is_free, is_free.all())


def _ridge_axes(target: Target, domain: Domain, anchor: Tensor, width: float) -> Tensor:
    """Those along which a peak changes little over its own width, and is still there far away."""

    def change(starts: Tensor, ends: Tensor) -> Tensor:
        return _difference(target, domain, torch.stack([starts, ends]), width)

    axes = torch.eye(domain.dim, dtype=torch.float64)
    nearby = change(anchor.expand(domain.dim, -1), domain.reflect(anchor + width * axes))
    places = domain.reflect(anchor + torch.cat([0 * axes[:1], _FAR * axes, -_FAR * axes]))
    flanks = torch.cat([beside(domain, places, side * 4 * width) for side in (1, -1)])
    heights = change(places.repeat(2, 1), flanks).view(2, -1).amax(0)
    persists = heights[1:].view(2, -1).amax(0) > 0.1 * heights[0]
    return persists & (nearby < 0.02 * nearby.max().maximum(heights[0] / domain.dim**2))


def _layer_axes(target: Target, domain: Domain, anchor: Tensor, width: float) -> Tensor:
    """The same for a low layer on a sloping target, which changes along every axis. Third differences see the layer
    alone. Since they also miss a slight slant, the layer must be found from one end of the axis to the other.
    """

    def roughness(starts: Tensor, directions: Tensor) -> Tensor:
        steps = width * directions.copysign(-starts)  # Inwards, since the boundary would put a kink in the path.
        return _difference(target, domain, domain.project(starts + torch.arange(4)[:, None, None] * steps), width)

    axes = torch.eye(domain.dim, dtype=torch.float64)
    nearby = roughness(anchor.expand_as(axes), axes)
    is_free = nearby < 0.02 * nearby.max()
    if is_free.any():
        places = torch.where(axes[is_free, None] > 0, anchor.new_tensor(_LAYER_PLACES)[:, None], anchor).flatten(0, 1)
        heights = roughness(places, axes[nearby.argmax()].expand_as(places)).view(-1, len(_LAYER_PLACES))
        is_free[is_free.clone()] = heights.amin(1) > _LAYER_FADING * nearby.max()
    return is_free


def _difference(target: Target, domain: Domain, points: Tensor, width: float) -> Tensor:
    """The highest one along the first axis of `points`, of the values and of the rise over `width` together."""
    values, gradients = target.with_gradient(domain.to_user(points.flatten(0, 1)))
    order = len(points) - 1
    slopes = (gradients * domain.half_sides).view(points.shape).diff(n=order, dim=0)[0].norm(dim=1)
    return torch.add(values.view(len(points), -1).diff(n=order, dim=0)[0].abs(), slopes, alpha=width)
