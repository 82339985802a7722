"""Points where a formula can misbehave: where one of its signals, or all in one product, come nearest to zero."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ridgelab_numerics.descent import Objective, approach_zero
from ridgelab_numerics.domain import Domain
from ridgelab_numerics.survey.definedness import general_direction
from ridgelab_numerics.survey.signals import Signals
from ridgelab_numerics.target import Target, gradient_of

# Heuristic budgets: operations for one pass of the search, and the starts that it may follow.
_PASS_OPERATIONS = 4e7
_MAX_STARTS = 1024
_MAX_WATCHED = 256
_STARTS_EACH = 12
_CREASES_WALKED, _POINTS_A_CREASE = 64, 256


class Landmarks(NamedTuple):
    points: Tensor
    crossing: Tensor
    """Whether a signal changes sign there, so that the point lies on a whole surface of its kind."""
    creases: Tensor
    """Rows (w, b) with |w| = 1: the tangent planes of the surfaces on which the formula changes branch."""


def find_landmarks(target: Target, domain: Domain, sample: Tensor) -> Landmarks:
    """Search from the best points of `sample`, which in one dimension is sorted."""
    cost = len(target.program.instructions) * (2 * domain.dim + 4)
    affordable = max(8, min(_MAX_STARTS, int(_PASS_OPERATIONS / cost)))
    signals = Signals(target, domain, min(_MAX_WATCHED, affordable))
    if not len(signals):
        return Landmarks(sample[:0], torch.zeros(0, dtype=torch.bool), sample.new_zeros(0, domain.dim + 1))
    on_sample = signals(sample)
    owners, starts = _starts(on_sample, affordable // len(signals), domain.dim)
    own_signal = _each_its_own(signals, owners)
    first_step = 1 / len(sample) if domain.dim == 1 else 0.05
    points, _ = approach_zero(own_signal, domain, sample[starts], first_step, domain.resolution, iterations=40)

    # Not `beside`: its reflection would hide a change of sign on the boundary of a ball.
    nudge = 1e3 * domain.resolution * math.sqrt(domain.dim + 1) * general_direction(domain)
    crossing = own_signal(torch.stack([points + nudge, points - nudge], 1)).sign().prod(1) < 0
    is_switch = signals.is_switch[owners] & crossing
    leaf = points.clone().requires_grad_()
    normals = gradient_of(own_signal(leaf[:, None]), leaf) if is_switch.any() else points
    creases = _distinct_planes((normals * signals.live_side[owners, None])[is_switch], points[is_switch])
    if domain.dim == 1:
        return Landmarks(points, crossing, creases)
    joints = _joints(signals, domain, sample, on_sample)
    gaps = _widest_gaps(target, domain, creases, torch.cat([joints, sample]))
    crossing = torch.cat([crossing, crossing.new_ones(len(gaps)), crossing.new_zeros(len(joints))])
    return Landmarks(torch.cat([points, gaps, joints]), crossing, creases)


def _each_its_own(functions: Callable[[Tensor], Tensor], owners: Tensor) -> Objective:
    """Start i follows row owners[i] of `functions`."""

    def objective(points: Tensor) -> Tensor:
        blocks = zip(points.split(64), owners.split(64), strict=True)
        return torch.cat(
            [functions(p.flatten(0, 1)).view(-1, *p.shape[:2])[own, torch.arange(len(p))] for p, own in blocks]
        )

    return objective


def _joints(signals: Signals, domain: Domain, sample: Tensor, on_sample: Tensor) -> Tensor:
    """A product of factors, each narrow along one axis, lives only where they meet.

    For each product: where its smooth signals are all least, and where its switches are all furthest on.
    """
    factors = signals.factors()
    smooth, switches = factors & ~signals.is_switch, factors & signals.is_switch
    groups = torch.cat([smooth[smooth.sum(1) > 1], switches[switches.any(1)]]).double().unique(dim=0)
    if not len(groups):
        return sample[:0]
    # Smooth signals keep their units, so that the sharpest factor prevails over a gentle one.
    spreads = on_sample.nan_to_num(0.0, 0.0, 0.0).std(1).clamp_min(1e-300)
    units = torch.where(signals.is_switch, spreads * signals.live_side, 1)[:, None]

    def misfits(points: Tensor) -> Tensor:
        values = signals(points) / units
        each = torch.where(signals.is_one_sided[:, None], (-values).exp(), values.square())
        return torch.matmul(groups, each.nan_to_num(1e300, 1e300))

    objective = _each_its_own(misfits, torch.arange(len(groups)))
    return approach_zero(objective, domain, sample[misfits(sample).argmin(1)], 0.05, 1e-10, iterations=40)[0]


def _widest_gaps(target: Target, domain: Domain, creases: Tensor, sample: Tensor) -> Tensor:
    """On each crease, where its two sides differ most: a jump may take up only a part of it."""
    if not len(creases):
        return sample[:0]
    normals, offsets = creases[:_CREASES_WALKED, None, :-1], creases[:_CREASES_WALKED, None, -1:]
    points = sample[:_POINTS_A_CREASE]
    feet = domain.project(points - normals * ((normals * points).sum(2, keepdim=True) + offsets))
    sides = (feet + side * 1e4 * domain.resolution * normals for side in (1, -1))
    ahead, behind = (target(domain.to_user(domain.project(side).flatten(0, 1))) for side in sides)
    gaps = (ahead - behind).abs().nan_to_num(0.0, 0.0).view(len(feet), -1)
    return torch.take_along_dim(feet, gaps.argmax(1)[:, None, None], 1)[:, 0]


def _distinct_planes(normals: Tensor, points: Tensor) -> Tensor:
    normals = normals / normals.norm(dim=1, keepdim=True)
    planes = torch.cat([normals, -(normals * points).sum(1, keepdim=True)], 1)
    planes = planes[planes.isfinite().all(1)]
    is_repeat = (torch.cdist(planes, planes, p=torch.inf) < 1e-13 * points.shape[1] ** 1.5).tril(-1).any(1)
    return planes[~is_repeat]


def _starts(signals: Tensor, each: int, dim: int) -> tuple[Tensor, Tensor]:
    """For each start, the signal that it follows and its row in the sample."""
    sizes = signals.abs().nan_to_num(torch.inf)
    if dim == 1:
        padded = torch.nn.functional.pad(sizes, (1, 1), value=torch.inf)
        sizes = torch.where((sizes < padded[:, :-2]) & (sizes <= padded[:, 2:]), sizes, torch.inf)
    least, rows = sizes.topk(min(each, sizes.shape[1] if dim == 1 else _STARTS_EACH), largest=False)
    usable = least.isfinite()
    usable[:, 0] = True
    return usable.nonzero()[:, 0], rows[usable]
