"""Upper bounds on sup |sum_j g_j max(0, w.x_j + b)^k| over unit w and |b| <= 2, for points x_j in the unit disc."""

import math
from itertools import pairwise

import torch
from torch import Tensor
from torch.nn.functional import pad

from ridgelab_schemas.simplices import EPSILON

_BLOCK_VALUES = 2**17


def plane_supremum(points: Tensor, weights: Tensor, power: int, is_gauge: bool, directions: int) -> float:
    """Unless `is_gauge`, only over lines that cut the unit disc, and for one of the two sides of each."""
    if power == 1:
        found = _rotating_lines(points, weights, is_gauge)
    else:
        found = _expanded_in_direction(points, weights, power, is_gauge, directions)
    # Each sum has len(points) terms. The factor is generous: it also covers points that rounding sorted wrongly.
    rounding = (len(points) + 64) * EPSILON * float(weights.abs().sum()) * 8 * math.pow(3 if is_gauge else 2, power)
    return found + rounding


def _rotating_lines(points: Tensor, weights: Tensor, is_gauge: bool) -> float:
    """For ReLU the pairing is linear in b between points, so some best line meets a point or has |b| = 2.

    About a point x_i it is w.v, where v sums g_j (x_j - x_i) over one side and changes only as the line meets x_j.
    """
    best = 2 * weights.sum().abs() + (weights @ points).norm() if is_gauge else weights.new_zeros(())
    x, y = points.T.contiguous()
    for pivots in points.tensor_split(max(1, len(points) ** 2 // _BLOCK_VALUES)):
        dx, dy = x - pivots[:, :1], y - pivots[:, 1:]
        # Each line through the pivot is (cos, sin) with an angle in [0, pi]. Ahead of it lie the points with up = 1.
        up = torch.ones_like(dy).copysign(dy)
        angles, order = torch.atan2(dy * up, dx * up).sort(dim=1, stable=True)
        cos, sin = angles.cos(), angles.sin()
        leaving = weights * up
        start = [((weights + leaving) / 2 * delta).sum(1, keepdim=True) for delta in (dx, dy)]
        vx, vy = (
            first - (leaving * delta).gather(1, order).cumsum(1) for first, delta in zip(start, (dx, dy), strict=True)
        )
        best = torch.maximum(best, _best_on_arcs(vx, vy, cos, sin))
        if is_gauge:
            best = torch.maximum(
                best, _best_on_arcs(vx - (dx @ weights)[:, None], vy - (dy @ weights)[:, None], cos, sin)
            )
    return float(best)


def _best_on_arcs(vx: Tensor, vy: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """v holds from its own angle to the next, and the last up to pi. The pivot itself supplies the angle 0."""
    next_cos = torch.cat([cos[:, 1:], -torch.ones_like(cos[:, :1])], 1)
    next_sin = torch.cat([sin[:, 1:], torch.zeros_like(sin[:, :1])], 1)
    turns = (vx * cos + vy * sin) * (vx * next_cos + vy * next_sin) <= 0
    is_open = (cos != next_cos) | (sin != next_sin)
    at_ends = torch.maximum((vy * cos - vx * sin).abs().max(), (vy[:, -1]).abs().max())
    return torch.maximum(at_ends, ((vx * vx + vy * vy) * (turns & is_open)).max().sqrt())


def _expanded_in_direction(points: Tensor, weights: Tensor, power: int, is_gauge: bool, directions: int) -> float:
    """Sweep b for each direction u of a fan, and reach w = u + s u' with |s| <= reach by Taylor's formula in s.

    The j-th derivative in s is again such a sum, of power k - j, with weights g (u'.x)^j. Since |w| >= 1, scaling it
    to unit length only shrinks the pairing, but the bias that is needed grows a little.
    """
    count = directions * (2 if is_gauge else 1)
    reach = math.tan(math.pi / (2 * directions)) * (1 + 1e-9)
    angles = torch.arange(count, dtype=points.dtype, device=points.device) * math.pi / directions
    limit = (2 if is_gauge else 1) * (1 + reach)
    nodes = torch.linspace(-limit, limit, 65, dtype=points.dtype, device=points.device)
    best = points.new_zeros(())
    for block in angles.tensor_split(max(1, count * len(points) // _BLOCK_VALUES)):
        cos, sin = block.cos()[:, None], block.sin()[:, None]
        along, across = cos * points[:, 0] + sin * points[:, 1], cos * points[:, 1] - sin * points[:, 0]
        knots, order = torch.cat([along, nodes.expand(len(block), -1)], 1).sort(dim=1, descending=True, stable=True)
        terms = torch.cat([weights.expand_as(along), along.new_zeros(len(block), len(nodes))], 1).gather(1, order)
        across = torch.cat([across, along.new_zeros(len(block), len(nodes))], 1).gather(1, order)
        bound = reach**power * _over_nearby_half_planes(knots, terms * across**power, reach)
        for j in range(power):
            bound = bound + math.comb(power, j) * reach**j * _between_knots(knots, terms * across**j, power - j)
        best = torch.maximum(best, bound.max())
    return float(best)


def _over_nearby_half_planes(knots: Tensor, weights: Tensor, reach: float) -> Tensor:
    """Taylor's remainder: the sum over one side, which can gain or lose any point within `reach` of the line."""
    rising, sizes = -knots, pad(weights.abs().cumsum(1), (1, 0))
    first = torch.searchsorted(rising, rising[:, :-1] - reach)
    last = torch.searchsorted(rising, rising[:, 1:] + reach, right=True)
    return weights.cumsum(1)[:, :-1].abs() + sizes.gather(1, last) - sizes.gather(1, first)


def _between_knots(knots: Tensor, weights: Tensor, power: int) -> Tensor:
    """On each interval of falling knots t, bounds |sum g (t - b)^power| over the earlier knots by Bernstein's hull."""
    sums = [weights.cumsum(1)[:, :-1]]
    for _ in range(power):
        weights = weights * knots
        sums.append(weights.cumsum(1)[:, :-1])
    bound = torch.zeros_like(sums[0])
    for _ in range(power + 1):
        blossom = sums
        while len(blossom) > 1:
            blossom = [high - knots[:, 1:] * low for low, high in pairwise(blossom)]
        bound = torch.maximum(bound, blossom[0].abs())
        sums = [high - knots[:, :-1] * low for low, high in pairwise(sums)]
    return bound
