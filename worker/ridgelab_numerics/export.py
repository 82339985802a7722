"""A fitted network in the user's own coordinates and units: what is measured, and what is handed over."""

from functools import reduce

import torch
from torch import Tensor

from ridgelab_numerics.dictionaries import Finite
from ridgelab_numerics.dictionaries.base import ridge_sum
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.solver.projection import Shallow
from ridgelab_schemas.dictionary import FiniteSpec
from ridgelab_schemas.network import Layer, Network
from ridgelab_schemas.norm import partial_axes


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

    def partials(self, points: Tensor, order: int) -> Tensor:
        levers = self.coefficients[:, None]
        if order:
            axes = torch.tensor(partial_axes(points.shape[1], order), device=points.device)
            levers = levers * self.weights[:, axes].prod(2)
        return ridge_sum(self.problem.dictionary, self.weights, self.biases, levers, points, order)

    def breakpoints(self) -> Tensor:
        return self.problem.dictionary.breakpoints(self.reference.neurons)

    @property
    def l1(self) -> float:
        return float(self.coefficients.abs() @ self.problem.dictionary.cost(self.weights))

    def document(self) -> Network:
        spec = self.problem.request.dictionary
        hidden = Layer(weights=self.weights.tolist(), biases=self.biases.tolist(), activation=spec)
        return Network(layers=[hidden, Layer(weights=[self.coefficients.tolist()], biases=[0.0], activation=None)])


class _AtomSum(UserNetwork):
    """Of a finite dictionary. Its first layer passes the point on to the chosen atoms."""

    def __init__(self, problem: Problem, network: Shallow) -> None:
        super().__init__(problem, network)
        self.coefficients = self.coefficients * problem.dictionary.unit_costs(network.neurons)

    def partials(self, points: Tensor, order: int) -> Tensor:
        dictionary = self.problem.dictionary
        assert isinstance(dictionary, Finite)
        terms = zip(self.reference.neurons[:, 0].tolist(), self.coefficients, strict=True)
        parts = (dictionary.partials(atom, points, order) * factor for atom, factor in terms)
        total: Tensor = reduce(Tensor.add_, parts)
        return total

    def document(self) -> Network:
        spec, dim = self.problem.request.dictionary, self.problem.domain.dim
        assert isinstance(spec, FiniteSpec)
        chosen = spec.model_copy(update={"atoms": [spec.atoms[int(i)] for i in self.reference.neurons[:, 0].tolist()]})
        first = Layer(weights=torch.eye(dim).tolist(), biases=[0.0] * dim, activation=chosen)
        return Network(layers=[first, Layer(weights=[self.coefficients.tolist()], biases=[0.0], activation=None)])


def user_network(problem: Problem, network: Shallow) -> UserNetwork:
    return (_AtomSum if isinstance(problem.dictionary, Finite) else UserNetwork)(problem, network)
