"""A local search from many starts at once, on values alone, so that kinks and poles do not mislead it."""

from collections.abc import Callable

import torch
from torch import Tensor

from ridgelab_numerics.domain import Domain

Objective = Callable[[Tensor], Tensor]
"""From points of shape (starts, trials, dim) to values of shape (starts, trials)."""


def approach_zero(
    objective: Objective, domain: Domain, starts: Tensor, step: float, finest: float, iterations: int
) -> tuple[Tensor, Tensor]:
    """Move each start to where |objective| is locally least. Returns the points and that least value."""
    points, steps = starts, starts.new_full((len(starts), 1), step)
    axes = torch.eye(domain.dim, dtype=starts.dtype, device=starts.device)
    stencil, every = torch.cat([axes, -axes]), torch.arange(len(starts), device=starts.device)
    values = objective(points[:, None])
    for _ in range(iterations):
        neighbours = domain.project(points[:, None] + steps[..., None] * stencil)
        around = objective(neighbours)
        leaps = domain.project(points[:, None] + _leaps(values, around, neighbours - points[:, None], steps))
        trials = torch.cat([points[:, None], leaps, neighbours], 1)
        outcomes = torch.cat([values, objective(leaps), around], 1)
        best = outcomes.abs().nan_to_num(torch.inf).argmin(1)
        moved = (trials[every, best] - points).abs().amax(1, keepdim=True)
        points, values = trials[every, best], outcomes[every, best, None]
        # After a leap the error is well below its length; after a plain step there is further to go.
        steps = torch.where(best[:, None] > leaps.shape[1], 2 * steps, (moved / 4).clamp(steps / 16, steps))
        steps = torch.where(values == 0, 0, steps)
        if steps.max() < finest:
            break
    return points, values[:, 0].abs()


def _leaps(values: Tensor, around: Tensor, offsets: Tensor, steps: Tensor) -> Tensor:
    """Newton's step to a zero, each axis's step to the bottom of its parabola, and two strides downhill."""
    ahead, behind = around.chunk(2, 1)
    forward, backward = (half.diagonal(dim1=1, dim2=2) for half in offsets.chunk(2, 1))
    gradient = ((ahead - behind) / (forward - backward)).nan_to_num(0.0, 0.0, 0.0)
    to_zero = -values * gradient / gradient.square().sum(1, keepdim=True)
    downhill = -(values.sign() * gradient).sign() * steps
    bend = values.sign() * (ahead + behind - 2 * values)
    is_bowl = (bend > 0) & (forward * backward < -0.9 * steps**2)
    to_bottom = torch.where(is_bowl, -steps * values.sign() * (ahead - behind) / (2 * bend), downhill)
    return torch.stack([to_zero, to_bottom, downhill, 8 * downhill], 1).nan_to_num(0.0, 0.0, 0.0).clamp(-2, 2)
