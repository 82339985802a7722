"""What the solver needs of a family of neurons. A neuron is a row (w, b) that acts on reference points."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import reduce
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.device import block_rows
from ridgelab_numerics.domain import Domain
from ridgelab_numerics.rows import Rows
from ridgelab_numerics.shards import in_shards, shard_count


class Clues(NamedTuple):
    """What is known when new neurons are proposed."""

    neurons: Tensor
    anchors: Tensor
    """One point for each candidate wanted, drawn where the residual is large."""
    residual: Callable[[Tensor], Tensor]
    gradient: Callable[[Tensor], Tensor]
    """Of the residual."""
    creases: Tensor
    """Planes (w, b) along which the target may bend or jump."""


class Linearised(NamedTuple):
    atoms: Tensor
    slopes: list[tuple[Tensor, Tensor]]
    """Pairs (S, X): atom i's row r has the derivative sum(S[r, i] * X[r]) in that neuron's parameters."""


class Dictionary(ABC):
    differentiability: float = math.inf
    """How many derivatives of the activation are functions."""
    homogeneous = False
    """Whether scaling a neuron's row only scales its values."""
    is_bounded = True
    """Whether atoms of unit cost are bounded on the domain."""
    size: int | None = None
    """How many atoms a finite dictionary lists. They have no parameters to move."""

    def __init__(self, domain: Domain) -> None:
        self.domain = domain

    @abstractmethod
    def activate(self, arguments: Tensor, order: int = 0, blur: float = 0.0) -> Tensor:
        """A derivative of the activation. A delta function is spread over a width of `blur`."""

    @abstractmethod
    def candidates(self, clues: Clues, random: np.random.Generator) -> Tensor:
        """Neurons that might lower the error."""

    def with_slope(self, arguments: Tensor, order: int, blur: float) -> tuple[Tensor, Tensor]:
        """A derivative of the activation, and the next. An override may share their work, and overwrite `arguments`."""
        return self.activate(arguments, order), self.activate(arguments, order + 1, blur)

    def on_rows(self, rows: Rows, neurons: Tensor) -> Tensor:
        """The atoms: a column for each neuron."""
        along = rows.along(neurons)
        return reduce(Tensor.mul_, along or [rows.weights[:, None]], self.activate(rows.points @ neurons.T, len(along)))

    def linearise(self, rows: Rows, neurons: Tensor, blur: float) -> Linearised:
        along, weights = rows.along(neurons), rows.weights[:, None]
        own, higher = self.with_slope(rows.points @ neurons.T, len(along), blur)
        if rows.directions is None:
            return Linearised(own.mul_(weights), [(higher, rows.points * weights)])
        turns = [(reduce(torch.mul, along[:i] + along[i + 1 :], own), rows.directions[:, i]) for i in range(len(along))]
        return Linearised(turns[0][0] * along[0], [(reduce(Tensor.mul_, along, higher), rows.points), *turns])

    def at_random(self, count: int, random: np.random.Generator) -> list[Tensor]:
        """Neurons that know nothing of the target: one draw for each steepness worth trying."""
        tensor = self.domain.center.new_tensor
        weights = torch.nn.functional.normalize(tensor(random.standard_normal((count, self.domain.dim))))
        # In many dimensions a plane near a corner cuts off nothing.
        biases = self.domain.support(weights).clamp_max(1.5) * tensor(random.uniform(-1, 1, count))
        return [torch.cat([weights, biases[:, None]], 1)]

    def normalise(self, neurons: Tensor) -> Tensor:
        """The nearest neurons that the dictionary holds, in its own scaling."""
        return neurons

    def barriers(self, neurons: Tensor) -> Tensor | None:
        """For neurons at the dictionary's edge, the unit direction that leads out of it; zero for the others."""
        return None

    def rescale(self, weights: Tensor) -> tuple[Tensor, Tensor]:
        """For weights in the user's units: what to divide each neuron by, and then multiply its coefficient by."""
        ones = weights.new_ones(len(weights))
        return ones, ones

    def cost(self, weights: Tensor) -> Tensor:
        """What a unit coefficient adds to the coefficient sum, for rescaled weights in the user's units."""
        return weights.new_ones(len(weights))

    def unit_costs(self, neurons: Tensor) -> Tensor:
        """The same for the solver's own neurons and coefficients, but for the target's scale."""
        weights = neurons[:, :-1] / self.domain.half_sides.clone()  # Autograd cannot keep an inference tensor.
        divisors, factors = self.rescale(weights)
        return factors * self.cost(weights / divisors[:, None])

    def breakpoints(self, neurons: Tensor) -> Tensor:
        """In one dimension: edges between which Gauss rules integrate these neurons well."""
        return neurons.new_empty(0)


def ridge_sum(
    dictionary: Dictionary, weights: Tensor, biases: Tensor, levers: Tensor, points: Tensor, order: int, blur: float = 0
) -> Tensor:
    """A derivative of the activation at each point and neuron, times the matrix `levers`."""

    def on_block(block: Tensor) -> Tensor:
        return dictionary.activate(torch.addmm(biases, block, weights.T), order, blur) @ levers

    step = block_rows(points.device, len(biases) + 1)
    if len(points) <= step:
        return on_block(points)
    # Written in place: small results kept between large temporaries fragment the heap, by gigabytes.
    sums = points.new_empty(len(points), *levers.shape[1:])

    def fill(shard: tuple[Tensor, Tensor]) -> None:
        for block, out in zip(shard[0].split(step), shard[1].split(step), strict=True):
            out.copy_(on_block(block))

    count = shard_count(points.device, len(points) * len(biases), 1)
    in_shards(fill, list(zip(points.tensor_split(count), sums.tensor_split(count), strict=True)))
    return sums
