"""A box or ball within the domain, along some of the axes. Restricting the target to one never raises a norm."""

import itertools
from dataclasses import dataclass
from typing import Self

import torch
from torch import Tensor

from ridgelab_numerics.barron.problem import Problem

_CANDIDATE_PLANES = 12
_SCREENING_SIDE = 7


@dataclass(frozen=True)
class Section:
    axes: list[int]
    base: Tensor
    """Its centre, in the user's coordinates."""
    half_sides: Tensor
    is_ball: bool

    @classmethod
    def of(cls, problem: Problem, axes: list[int], offset: Tensor | None = None) -> Self:
        """Through the centre, or through a point of the reference shape."""
        domain = problem.domain
        offset = torch.zeros_like(domain.center) if offset is None else offset.clone()
        offset[axes] = 0
        shrink = (1 - offset.square().sum()).sqrt() if problem.shape.is_ball else 1
        return cls(
            axes, domain.to_user(offset), domain.half_sides[axes] * shrink, problem.shape.is_ball and len(axes) > 1
        )

    @property
    def radius(self) -> float:
        return float(self.half_sides[0] if self.is_ball else self.half_sides.norm())

    def embed(self, reference: Tensor) -> Tensor:
        points = self.base.repeat(len(reference), 1)
        points[:, self.axes] += reference * self.half_sides
        return points

    def offsets(self, points: Tensor) -> Tensor:
        """From the centre, of the points as they were rounded."""
        return points[:, self.axes] - self.base[self.axes]


def liveliest_plane(problem: Problem, order: int) -> Section:
    """Among a few planes, the one on which differences of the given order are largest."""
    if len(problem.axes) == 2:
        return Section.of(problem, problem.axes)
    pairs = list(itertools.combinations(problem.axes, 2))
    chosen = problem.uniform(len(pairs)).argsort()[:_CANDIDATE_PLANES].tolist()
    offsets = 0.7 * problem.inner_points(_CANDIDATE_PLANES)
    planes = [
        Section.of(problem, list(pairs[pair]), offset)
        for number, pair in enumerate(chosen)
        for offset in (None, *offsets[number :: len(chosen)])
    ]
    side = _SCREENING_SIDE + order
    ticks = torch.linspace(-0.69, 0.7, side, dtype=torch.float64, device=problem.domain.device)
    grid = torch.cartesian_prod(ticks, ticks)
    values = problem.target(torch.cat([plane.embed(grid) for plane in planes])).reshape(-1, side, side)
    differences = (values.diff(n=n, dim=1).diff(n=order - n, dim=2) for n in range(order + 1))
    scores = torch.stack([part.nan_to_num(0, 0, 0).abs().mean((1, 2)) for part in differences]).sum(0)
    return planes[int(scores.argmax())]
