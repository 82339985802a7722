"""Polynomial moments over a square, a disc, a cube or a solid ball, as weighted sums over points.

Matching moments, not point values, makes the dual weights smooth. The l1 value then converges at second order in the
degree, and little hides between the atoms of a grid.
"""

import itertools
import math
from functools import cache, reduce
from typing import NamedTuple

import torch
from torch import Tensor

from ridgelab_numerics.barron.fitting.ridge_atoms import sphere

_EVENNESS = 0.95


class Moments(NamedTuple):
    points: Tensor
    """In [-1, 1]^dim or the unit ball."""
    root_weights: Tensor
    polynomials: Tensor
    """Their values times `root_weights`, in columns of rising degree."""
    degree: int


def polynomial_moments(dim: int, is_ball: bool, most: int, density: float, device: torch.device) -> Moments:
    """At most `most` moments, on about `density` points per degree along a chord."""
    degree = next(n for n in itertools.count() if len(_exponents(dim, n + 1, is_ball)) > most)
    side = math.ceil(density * (degree + 1))
    if is_ball:
        points, weights = _ball_rule(dim, side, device)
        return Moments(points, weights.sqrt(), weights.sqrt()[:, None] * _ball_polynomials(points, degree), degree)
    angles = torch.cartesian_prod(*[_midpoints(side, device) * math.pi] * dim)
    exponents = torch.tensor(_exponents(dim, degree, False), device=device)
    orders = torch.arange(degree + 1, device=device)
    polynomials = reduce(torch.mul, ((angles[:, [axis]] * orders).cos()[:, exponents[:, axis]] for axis in range(dim)))
    return Moments(angles.cos(), torch.ones_like(angles[:, 0]), polynomials, degree)


def evened(moments: Moments, is_ball: bool, power: int) -> Moments:
    """Moves resolution from the boundary to the middle. The columns up to degree `power` stay true polynomials."""
    sizes = (moments.points.norm(dim=1, keepdim=True) if is_ball else moments.points.abs()).clamp_min(1e-30)
    points = moments.points * (_EVENNESS * sizes).asin() / (math.asin(_EVENNESS) * sizes)
    lowest = monomials(points, power) * moments.root_weights[:, None]
    return moments._replace(
        points=points, polynomials=torch.cat([lowest, moments.polynomials[:, lowest.shape[1] :]], 1)
    )


def monomials(points: Tensor, degree: int) -> Tensor:
    lifted = torch.cat([points, torch.ones_like(points[:, :1])], 1)
    factors = itertools.combinations_with_replacement(range(lifted.shape[1]), degree)
    return torch.stack([lifted[:, list(axes)].prod(1) for axes in factors], 1)


@cache
def _exponents(dim: int, degree: int, is_ball: bool) -> list[tuple[int, ...]]:
    """On a box the Euclidean degree resolves the diagonals as well as the axes."""
    candidates = itertools.product(range(degree + 1), repeat=dim)
    return sorted(
        (powers for powers in candidates if (sum(powers) if is_ball else math.hypot(*powers)) <= degree), key=sum
    )


def _midpoints(count: int, device: torch.device) -> Tensor:
    return (torch.arange(count, dtype=torch.float64, device=device) + 0.5) / count


def _ball_rule(dim: int, side: int, device: torch.device) -> tuple[Tensor, Tensor]:
    """Shells that crowd towards the boundary, for the weight 1 / sqrt(1 - r^2)."""
    points, weights = [], []
    for index, radius in enumerate((_midpoints(side // 2, device) * math.pi / 2).sin().tolist()):
        directions, shares = _sphere_rule(dim, side * (0.15 + 0.85 * radius), index, device)
        points.append(radius * directions)
        weights.append(radius ** (dim - 1) * shares)
    return torch.cat(points), torch.cat(weights)


def _sphere_rule(dim: int, side: float, twist: int, device: torch.device) -> tuple[Tensor, Tensor]:
    if dim == 2:
        count = max(4, math.ceil(2 * side))
        angles = 2 * math.pi * (_midpoints(count, device) + 0.618 * twist / count)
        return torch.stack([angles.cos(), angles.sin()], 1), torch.full_like(angles, 1 / count)
    points, weights = [], []
    latitudes = (_midpoints(math.ceil(0.75 * side), device) * math.pi).tolist()
    for index, latitude in enumerate(latitudes):
        ring, shares = _sphere_rule(2, 0.75 * side * math.sin(latitude), twist + index, device)
        points.append(torch.cat([ring * math.sin(latitude), torch.full_like(ring[:, :1], math.cos(latitude))], 1))
        weights.append(shares * math.sin(latitude) / len(latitudes))
    return torch.cat(points), torch.cat(weights)


def _ball_polynomials(points: Tensor, degree: int) -> Tensor:
    """Gegenbauer polynomials of one degree along enough directions span that degree's orthogonal polynomials."""
    dim, columns = points.shape[1], []
    for order in range(degree + 1):
        slopes = sphere(dim, math.comb(order + dim - 1, dim - 1), points, torch.Generator())
        t = points @ slopes.T
        previous, current = torch.zeros_like(t), torch.ones_like(t)
        for n in range(1, order + 1):
            previous, current = current, ((2 * n + dim - 2) * t * current - (n + dim - 2) * previous) / n
        columns.append(current)
    return torch.cat(columns, 1)
