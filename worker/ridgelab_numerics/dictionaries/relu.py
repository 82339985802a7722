"""ReLU^k: max(0, w.x + b)^k with |w| = 1 and |b| at most twice the domain's radius."""

import math
from functools import reduce

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.dictionaries.base import Clues, Dictionary
from ridgelab_numerics.dictionaries.planes import propose_planes
from ridgelab_numerics.domain import Domain

# A heuristic: the share of a pool that is polynomial on the whole domain.
_POLYNOMIAL = 0.06


class Relu(Dictionary):
    homogeneous = True

    def __init__(self, power: int, domain: Domain) -> None:
        super().__init__(domain)
        self.power = self.differentiability = power

    def activate(self, arguments: Tensor, order: int = 0, blur: float = 0.0) -> Tensor:
        power = self.power - order
        if power < 0:
            values = arguments.abs().mul_(-1 / blur**2).add_(1 / blur).relu_()
        elif power == 0:
            values = torch.gt(arguments.detach(), 0, out=torch.empty_like(arguments))
        else:
            values = _raise(arguments.relu(), power)
        return _times(values, math.perm(self.power, min(order, self.power)))

    def with_slope(self, arguments: Tensor, order: int, blur: float) -> tuple[Tensor, Tensor]:
        if (power := self.power - order) < 1:
            return super().with_slope(arguments, order, blur)
        ramps = arguments.relu_()
        if power == 1:
            values, slopes = ramps, ramps.sign()
        elif power == 2:
            values, slopes = ramps.square(), ramps
        else:
            slopes = reduce(Tensor.mul_, [ramps] * (power - 3), ramps.square())
            values = ramps.mul_(slopes)
        factor = math.perm(self.power, order)
        return _times(values, factor), _times(slopes, factor * power)

    def normalise(self, neurons: Tensor) -> Tensor:
        neurons = neurons / neurons[:, :-1].norm(dim=1, keepdim=True)
        neurons[:, -1].clamp_(max=self._bias_limit(neurons))
        return neurons

    def barriers(self, neurons: Tensor) -> Tensor:
        weights, biases = neurons[:, :-1], neurons[:, -1:]
        outward = torch.cat([-biases * weights, torch.ones_like(biases)], 1) / (1 + biases**2).sqrt()
        return outward * (biases >= 0.999 * self._bias_limit(neurons)[:, None])

    def candidates(self, clues: Clues, random: np.random.Generator) -> Tensor:
        count, tensor = len(clues.anchors), clues.anchors.new_tensor
        weights, _ = propose_planes(self.domain, clues, random)
        outside = weights[count - math.ceil(count * _POLYNOMIAL) :]
        outside[:, -1] = self.domain.support(outside[:, :-1]) * tensor(random.uniform(1, 2, len(outside)))
        creases = clues.creases[random.permutation(len(clues.creases))[: count // 2]]
        return self.normalise(torch.cat([creases, -creases, weights]))

    def rescale(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        lengths = weights.norm(dim=1)
        return lengths, lengths**self.power

    def breakpoints(self, neurons: Tensor) -> Tensor:
        return -neurons[:, 1] / neurons[:, 0]

    def _bias_limit(self, neurons: Tensor) -> Tensor:
        in_user_units = 2 * self.domain.radius * (neurons[:, :-1] / self.domain.half_sides).norm(dim=1)
        return torch.clamp_max(in_user_units, 2 * math.sqrt(self.domain.dim))


def _times(values: Tensor, factor: int) -> Tensor:
    return values if factor == 1 else values.mul_(factor)


def _raise(values: Tensor, power: int) -> Tensor:
    """In place. torch's general `pow` is some ten times slower than its squares and cubes."""
    if power == 1:
        return values
    if power == 5:
        return values.mul_(values.square().square_())
    return values.pow_(power) if power <= 3 else values.pow_(power // 2).square_()
