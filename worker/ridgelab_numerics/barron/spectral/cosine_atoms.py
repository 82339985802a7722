"""Cosines on a lattice, where every pairing is periodic in the frequency, so that its supremum can be bounded."""

import math
from dataclasses import dataclass
from functools import cached_property

import torch
from torch import Tensor
from torch.nn.functional import max_pool2d

from ridgelab_schemas.simplices import EPSILON

_PHASES = 4
_START_OVERSAMPLING = {1: 4, 2: 2}
_SEARCH_OVERSAMPLING = {1: 48, 2: 10}
_BOUND_TICKS = {1: 2**13, 2: 2**9}
_BLOCK_TICKS = 256


@dataclass
class CosineAtoms:
    """An atom is a row (frequency, phase), for cos(2 pi frequency.x + phase) / (1 + |frequency|)^smoothness."""

    ticks: list[Tensor]
    """Evenly spaced offsets from the lattice's middle, along each of one or two axes."""
    kept: Tensor
    """Which points of the lattice are measured, in row-major order."""
    smoothness: float

    @cached_property
    def points(self) -> Tensor:
        return torch.cartesian_prod(*self.ticks).reshape(len(self.kept), -1)[self.kept]

    def grid(self) -> Tensor:
        frequencies = _combined(self._frequencies(_START_OVERSAMPLING[len(self.ticks)]))
        phases = torch.arange(_PHASES, dtype=frequencies.dtype, device=frequencies.device) * math.pi / _PHASES
        return torch.cat([frequencies.repeat_interleave(_PHASES, 0), phases.repeat(len(frequencies))[:, None]], 1)

    def measure(self, atoms: Tensor) -> Tensor:
        return self.values(atoms, self.points)

    def values(self, atoms: Tensor, points: Tensor) -> Tensor:
        frequencies, phases = atoms[:, :-1], atoms[:, -1:]
        return (2 * math.pi * frequencies @ points.T + phases).cos() / self._cost(frequencies.norm(dim=1, keepdim=True))

    def peaks(self, dual: Tensor, atoms: Tensor, coefficients: Tensor) -> tuple[Tensor, Tensor]:
        """The best frequency of each small patch, with its best phase."""
        dim = len(self.ticks)
        axes = self._frequencies(_SEARCH_OVERSAMPLING[dim])
        transform, frequencies = self._transform(dual, axes), _combined(axes)
        heights = transform.abs() / self._cost(frequencies.norm(dim=1)).reshape(transform.shape)
        patch = _SEARCH_OVERSAMPLING[dim] // _START_OVERSAMPLING[dim]
        best, where = max_pool2d(heights[None], (patch, patch if dim == 2 else 1), ceil_mode=True, return_indices=True)
        where = where.flatten()
        return torch.cat([frequencies[where], -transform.flatten()[where, None].angle()], 1), best.flatten()

    def supremum(self, weights: Tensor) -> float:
        """On a cell the transform T exceeds its corners by at most sum(side^2 |T''| / 8), and Bernstein's inequality
        bounds T'' by (2 pi radius)^2 sup |T|. Beyond the lattice's highest frequency T repeats at a higher cost.
        """
        count = _BOUND_TICKS[len(self.ticks)]
        axes = self._frequencies(max(16, count // len(self.ticks[0])), count if self.smoothness else 0)
        sizes = torch.cat([self._transform(weights, [part, *axes[1:]]).abs() for part in axes[0].split(_BLOCK_TICKS)])
        corners = max_pool2d(sizes[None], (2, len(axes)), stride=1)[0]
        bends = [
            (2 * math.pi * ticks.abs().max() * axis.diff()) ** 2 / 8
            for ticks, axis in zip(self.ticks, axes, strict=True)
        ]
        nearest = [torch.minimum(axis[1:].abs(), axis[:-1].abs()) for axis in axes]
        bend, distance = (_combined(parts).reshape(*corners.shape, -1) for parts in (bends, nearest))
        rounding = (len(weights) + 32 * len(self.ticks[0])) * EPSILON * weights.abs().sum()
        largest = (sizes.max() + rounding) / (1 - bend.sum(2).max())
        bounds = (corners + rounding + bend.sum(2) * largest) / self._cost(distance.norm(dim=2))
        return float(bounds.max()) * (1 + 1e-9)

    def _cost(self, frequency: Tensor) -> Tensor:
        return (1 + frequency) ** self.smoothness

    def _frequencies(self, oversampling: int, graded: int | None = None) -> list[Tensor]:
        """Even, as the pairing needs, and graded near 0 where the cost changes faster than that. One sign will do
        for the first axis, since the weights are real.
        """
        axes: list[Tensor] = []
        for ticks in self.ticks:
            highest = 0.5 / float(ticks[1] - ticks[0]) * (1 + 1e-9)
            even = torch.linspace(
                0, highest, oversampling * len(ticks) // 2 + 1, dtype=ticks.dtype, device=ticks.device
            )
            if graded is None:
                end = float(even[oversampling])
                count = min(4 * oversampling, round(oversampling * self.smoothness * math.log1p(end) / 4))
            else:
                end, count = highest, graded
            fine = torch.linspace(0, math.log1p(end), count + 1, dtype=ticks.dtype, device=ticks.device).expm1()
            axis = torch.cat([even, fine[1:-1]]).sort().values
            axes.append(torch.cat([-axis[1:].flip(0), axis]) if axes else axis)
        return axes

    def _transform(self, weights: Tensor, axes: list[Tensor]) -> Tensor:
        table = weights.new_zeros(len(self.kept))
        table[self.kept] = weights
        angles = [2 * math.pi * axis[:, None] * ticks for axis, ticks in zip(axes, self.ticks, strict=True)]
        table = table.reshape(len(self.ticks[0]), -1)
        transform = torch.complex(angles[0].cos() @ table, angles[0].sin() @ table)
        return transform @ torch.complex(angles[1].cos(), angles[1].sin()).T if len(axes) == 2 else transform


def _combined(axes: list[Tensor]) -> Tensor:
    return torch.cartesian_prod(*axes).reshape(-1, len(axes))
