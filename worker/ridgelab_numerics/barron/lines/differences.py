"""The variation of f^(k) along a line as samples show it, on nested grids. It may miss what lies between them."""

import math
from typing import NamedTuple

import torch

from ridgelab_numerics.barron.exact import power_of_two_below
from ridgelab_numerics.barron.finding import Estimate
from ridgelab_numerics.barron.lines.line import Line
from ridgelab_numerics.barron.lines.stencils import Site
from ridgelab_numerics.barron.problem import Problem
from ridgelab_schemas.barron import Resolution

_COARSEST = 16
_ROUNDING = 2.0**-50
_NOISE_SHARE = 1e-3
_SETTLED = 0.02


class Ladder(NamedTuple):
    resolutions: list[Resolution]
    sites: list[Site]
    """Where the k-th differences of the finest grid turn."""

    @property
    def estimate(self) -> Estimate | None:
        """Once two halvings in a row have added little. The ends of the line lose a share like the spacing."""
        if len(self.resolutions) < 3:
            return None
        coarse, middle, fine = (resolution.value for resolution in self.resolutions[-3:])
        is_slowing = fine - middle <= 0.75 * (middle - coarse) + 1e-4 * fine
        if not (fine > 0 and fine - coarse <= _SETTLED * fine and is_slowing):
            return None
        return Estimate(fine, 2 * abs(fine - coarse) + _NOISE_SHARE * fine, "finite differences on nested grids")


def climb(problem: Problem, line: Line, power: int, samples: int) -> Ladder:
    """Halve the spacing until rounding in the values would matter."""
    step = max(line.quantum, 2 * power_of_two_below((line.high - line.low) / max(samples, 2 * _COARSEST)))
    # An odd offset keeps the grid off 0 and other round numbers, where isolated undefined points tend to be.
    start = (line.low / step).ceil() * step + (step / line.quantum / 3).floor() * line.quantum
    count = int(((line.high - start) / step).floor()) + 1
    steps = torch.arange(count, dtype=torch.float64, device=problem.domain.device)
    blocks = (float(start) + float(step) * steps).split(2**20 // problem.shape.dim)
    values = torch.cat([problem.target(line.points(problem, block)) for block in blocks])
    noise = _ROUNDING * 2**power * float(values.nan_to_num(0, 0, 0).abs().max())
    ladder = Ladder([], [])
    for level in range(int(math.log2(max(1, count / _COARSEST))), -1, -1):
        stride = 2**level
        rises = values[::stride].diff(n=power + 1).nan_to_num(0, 0, 0)
        (moving,) = (rises.abs() > noise).nonzero(as_tuple=True)
        variation = float(rises[moving].abs().sum())
        if ladder.resolutions and noise * int(rises.count_nonzero()) > _NOISE_SHARE * variation:
            break
        value = float(variation / (step * stride * line.speed) ** power / math.factorial(power))
        if not math.isfinite(value):
            break
        is_last = torch.cat([rises[moving].sign().diff() != 0, torch.ones_like(moving[:1], dtype=torch.bool)])
        turns = torch.cat([moving[:1], moving[is_last] + 1])[: problem.most_certified_points].tolist()
        resolution = Resolution(size=len(rises) + power + 1, value=value)
        ladder = Ladder(
            [*ladder.resolutions, resolution], [Site(start + turn * stride * step, stride * step) for turn in turns]
        )
    return ladder
