"""Randomised quasi-Monte Carlo rules for two or more dimensions, dense where errors gather."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.special import ndtr, ndtri

from ridgelab_numerics.domain import Box, Domain
from ridgelab_numerics.quadrature.rule import Quadrature
from ridgelab_numerics.quadrature.sobol import sobol
from ridgelab_numerics.survey.foci import Focus

_FOCUSED_SHARE = 0.5


def scattered_rule(
    domain: Domain, foci: Sequence[Focus], count: int, random: np.random.Generator, start: int = 0
) -> Quadrature:
    """An unbiased rule, of which every leading part is a rule too."""
    uniform = sobol(count, domain.cube_dim + bool(foci), random, domain.device, start)
    if foci:
        return _focused_rule(domain, foci, uniform)
    points = domain.from_cube(uniform)
    if not isinstance(domain, Box):
        return Quadrature(points, points.new_full((count,), 1 / count))
    # Neurons overfit where a corner holds few points, so crowd the faces; less so as weights multiply over axes.
    crowding = min(0.8, 2 / domain.dim)
    weights = points.new_full((count,), 1 / count)
    for block, block_weights in zip(points.split(8192), weights.split(8192), strict=True):
        squares = block.square()
        block_weights *= (1 + crowding / 2 - 1.5 * crowding * squares).prod(1)
        block *= 1 + crowding / 2 * (1 - squares)
    return Quadrature(points, weights)


def _focused_rule(domain: Domain, foci: Sequence[Focus], uniform: Tensor) -> Quadrature:
    """Mix uniform points with truncated Gaussians of every width between a focus's finest and the domain's."""
    choice, uniform = uniform[:, 0], uniform[:, 1:]
    points = domain.from_cube(uniform)
    kernels = [_Kernels(focus, domain) for focus in foci]
    place = choice / _FOCUSED_SHARE * len(foci)
    for index, kernel in enumerate(kernels):
        chosen = place.floor() == index
        points[chosen] = kernel.draw(place[chosen] - index, uniform[chosen, -domain.dim :])
    cube_share = domain.volume / float((2 * domain.half_sides).log().sum().exp())
    density = sum(kernel.density(points) for kernel in kernels) * (cube_share * _FOCUSED_SHARE / len(foci))
    weights = (domain.gauge(points) <= 1) / (1 - _FOCUSED_SHARE + density) / len(points)
    return Quadrature(domain.project(points), weights)


class _Kernels:
    def __init__(self, focus: Focus, domain: Domain) -> None:
        self.axes = focus.axes.to(domain.device)
        self.center = focus.center.to(domain.device)[self.axes]
        # A Gaussian in many dimensions is a thin shell, so its widths must lie closer together.
        per_octave = math.sqrt(len(self.center) / 2)
        finest = max(focus.finest, 10 ** (-250 / len(self.center)))
        count = math.ceil(-math.log2(finest) * per_octave) + 1
        self.widths = torch.logspace(0, math.log10(finest), count, dtype=torch.float64, device=domain.device)[:, None]
        self.below = ndtr((-1 - self.center) / self.widths)
        self.mass = ndtr((1 - self.center) / self.widths) - self.below

    def draw(self, choice: Tensor, uniform: Tensor) -> Tensor:
        level = (choice * len(self.widths)).long()
        points = 2 * uniform - 1
        normal = ndtri(self.below[level] + self.mass[level] * uniform[:, self.axes])
        points[:, self.axes] = (self.center + self.widths[level] * normal).clamp(-1, 1)
        return points

    def density(self, points: Tensor) -> Tensor:
        """Relative to the uniform density on the cube."""
        log_peaks = -(self.mass * self.widths * math.sqrt(math.pi / 2)).log().sum(1, keepdim=True)
        distances = ((block[:, self.axes] - self.center).square().sum(1) for block in points.split(8192))
        return torch.cat([(log_peaks - squares / (2 * self.widths**2)).exp().mean(0) for squares in distances])
