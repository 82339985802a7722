"""A rule, and the means taken on it."""

import math
from typing import NamedTuple

from torch import Tensor


class Quadrature(NamedTuple):
    """Reference points, with weights that approximate the mean over the domain."""

    points: Tensor
    weights: Tensor


class Estimate(NamedTuple):
    value: float
    uncertainty: float

    def is_within(self, goal: float | None) -> bool:
        """With a margin that keeps an independent estimate, which is the one reported, within `goal` too."""
        return goal is not None and 1.01 * self.value + 3 * self.uncertainty <= goal


def power_mean(values: Tensor, weights: Tensor | float, p: float) -> Tensor:
    """(sum of weights |values|^p)^(1/p) along the last axis, with no overflow for a large p."""
    sizes = values.abs() * (weights > 0)
    peak = sizes.amax(-1, keepdim=True)
    if p == math.inf:
        return peak[..., 0]
    return peak[..., 0] * ((sizes / peak.clamp_min(1e-300)).pow(p) * weights).sum(-1).pow(1 / p)
