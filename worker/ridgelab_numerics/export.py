"""A fitted network in the user's own coordinates and units: what is measured, and what is handed over."""

from collections.abc import Iterator

import torch
from torch import Tensor

from ridgelab_numerics.device import block_rows
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.solver.projection import Shallow
from ridgelab_schemas.network import Layer, Network


class UserNetwork:
    def __init__(self, problem: Problem, network: Shallow) -> None:
        self.problem, self.reference = problem, network
        weights = network.neurons[:, :-1] / problem.domain.half_sides
        divisors, factors = problem.dictionary.rescale(weights)
        self.weights = weights / divisors[:, None]
        self.biases = network.neurons[:, -1] / divisors - self.weights @ problem.domain.center
        self.coefficients = network.coefficients * factors * problem.survey.scale

    def __len__(self) -> int:
        return len(self.biases)

    def __call__(self, points: Tensor) -> Tensor:
        return torch.cat([self.problem.dictionary.activate(t) @ self.coefficients for t in self._arguments(points)])

    def gradient(self, points: Tensor) -> Tensor:
        levers = self.coefficients[:, None] * self.weights
        return torch.cat([self.problem.dictionary.activate(t, 1) @ levers for t in self._arguments(points)])

    @property
    def l1(self) -> float:
        return float(self.coefficients.abs() @ self.problem.dictionary.cost(self.weights))

    def document(self) -> Network:
        spec = self.problem.request.dictionary
        hidden = Layer(weights=self.weights.tolist(), biases=self.biases.tolist(), activation=spec)
        return Network(layers=[hidden, Layer(weights=[self.coefficients.tolist()], biases=[0.0], activation=None)])

    def _arguments(self, points: Tensor) -> Iterator[Tensor]:
        for block in points.split(block_rows(points.device, len(self))):
            yield torch.addmm(self.biases, block, self.weights.T)
