"""Any activation given by a formula: sigmoid, tanh, softplus, GELU, the Gaussian and the user's own."""

import math
from collections.abc import Callable
from functools import cache, lru_cache

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.dictionaries.base import Clues, Dictionary
from ridgelab_numerics.dictionaries.planes import propose_planes
from ridgelab_numerics.domain import Domain
from ridgelab_numerics.quadrature.panels import even_edges
from ridgelab_schemas.activation_traits import traits_of
from ridgelab_schemas.formula import Program, derivative
from ridgelab_schemas.formula.operations import OPERATIONS

# Heuristics: the range of steepness of new neurons, in the activation's own lengths across the domain's radius.
_GENTLEST, _STEEPEST = 0.3, 8.0
_EVEN_PANELS = 64
_SHARED_STEPS = 16
_LENGTHS_OUT = (-16, -8, -4, -2, -1, 0, 1, 2, 4, 8, 16)

# An activation is finite everywhere, so these need not carry NaN through as a target's do.
_QUICK: dict[str, Callable[..., Tensor]] = {
    "less": lambda a, b: (a < b).to(a.dtype),
    "less_equal": lambda a, b: (a <= b).to(a.dtype),
    "sign": torch.sign,
    "where": lambda condition, a, b: torch.where(condition != 0, a, b),
    "pow": lambda a, b: a ** (float(b) if b.ndim == 0 and b.is_cpu else b),
}


class FormulaActivation(Dictionary):
    def __init__(self, program: Program, domain: Domain) -> None:
        super().__init__(domain)
        self.traits = traits_of(program)
        self.differentiability = self.traits.differentiability
        self.is_bounded = self.traits.is_bounded
        self._program = program
        self._may_be_undefined = any(
            step.operation in ("divide", "pow", "sqrt", "log") for step in program.instructions
        )

    def activate(self, arguments: Tensor, order: int = 0, blur: float = 0.0) -> Tensor:
        if order > self.differentiability and blur:
            ahead, behind = (self.activate(arguments + side * blur / 2, order - 1, blur) for side in (1, -1))
            return ahead.sub_(behind).div_(blur)
        return self._evaluate(arguments, order, lambda value: arguments.new_full((), value), _apply)

    def with_slope(self, arguments: Tensor, order: int, blur: float) -> tuple[Tensor, Tensor]:
        if order >= self.differentiability:
            return super().with_slope(arguments, order, blur)
        # A derivative repeats the costly steps of its function. Tensors are hashed by identity.
        constant, apply = cache(lambda value: arguments.new_full((), value)), lru_cache(_SHARED_STEPS)(_apply)
        own, higher = (self._evaluate(arguments, order + more, constant, apply) for more in (0, 1))
        return own, higher.clone() if higher is own else higher

    def _evaluate(
        self, arguments: Tensor, order: int, constant: Callable[[float], Tensor], apply: Callable[..., Tensor]
    ) -> Tensor:
        program = self._program
        for _ in range(order):
            program = derivative(program, (1.0,))
        values = program.run([arguments], constant, lambda operation, operands: apply(operation, *operands))
        result = values[len(program.instructions) - 1]
        if result is arguments or result.ndim == 0:
            return result.expand_as(arguments).clone()
        return result.nan_to_num(0.0, 0.0, 0.0) if self._may_be_undefined else result

    def normalise(self, neurons: Tensor) -> Tensor:
        farthest = self.domain.support(neurons[:, :-1]) + neurons[:, -1].abs()
        return neurons / (farthest / self.traits.reach).clamp_min(1)[:, None]

    def candidates(self, clues: Clues, random: np.random.Generator) -> Tensor:
        tensor, bends = clues.anchors.new_tensor, np.array(self.traits.bends)
        steepness = clues.neurons[:, :-1].norm(dim=1, keepdim=True).clamp_min(1e-9)
        unit_neurons = clues.neurons.clone()
        unit_neurons[:, -1] -= np.median(bends)
        planes, parents = propose_planes(self.domain, clues._replace(neurons=unit_neurons / steepness), random)
        creases = clues.creases[random.permutation(len(clues.creases))[: len(planes) // 4]]
        planes = torch.cat([planes, creases, -creases])
        planes = planes / planes[:, :-1].norm(dim=1, keepdim=True)
        steepest = _STEEPEST * (1 + len(clues.neurons)) ** (0.5 / self.domain.dim)
        # A narrow feature of the residual calls for neurons as steep as it is.
        slope, size = clues.gradient(clues.anchors).norm(), clues.residual(clues.anchors).norm()
        steepest = max(steepest, min(self.traits.reach, 3 * float(slope / size.clamp_min(1e-300))))
        logarithms = random.uniform(np.log(_GENTLEST), np.log(steepest), (len(planes), 1))
        scales = tensor(self.traits.length * np.exp(logarithms))
        scales[: len(parents)] = steepness[parents] * tensor(np.exp(random.normal(0, 0.4, (len(parents), 1))))
        planes *= scales
        planes[: len(parents), -1] += np.median(bends)
        planes[len(parents) :, -1] += tensor(random.choice(bends, len(planes) - len(parents)))
        return self.normalise(planes)

    def at_random(self, count: int, random: np.random.Generator) -> list[Tensor]:
        [planes] = super().at_random(count, random)
        shifts = torch.zeros_like(planes)
        shifts[:, -1] = planes.new_tensor(random.choice(self.traits.bends, count))
        return [self.normalise(planes * (self.traits.length * 2.0**octave) + shifts) for octave in range(-1, 6)]

    def breakpoints(self, neurons: Tensor) -> Tensor:
        traits, (weights, biases) = self.traits, neurons.T
        steepness = weights.abs() / traits.length

        def crossings(levels: list[float], chosen: Tensor) -> Tensor:
            return torch.flatten((neurons.new_tensor(levels)[:, None] - biases[chosen]) / weights[chosen])

        around = [traits.bends[len(traits.bends) // 2] + traits.length * step for step in _LENGTHS_OUT]
        even = even_edges(min(4 * _EVEN_PANELS, math.ceil(steepness.max())) if len(neurons) else 1, neurons.device)
        return torch.cat([even, crossings([*traits.breaks], weights != 0), crossings(around, steepness > _EVEN_PANELS)])


def _apply(operation: str, *operands: Tensor) -> Tensor:
    result: Tensor = _QUICK[operation](*operands) if operation in _QUICK else OPERATIONS[operation](torch, *operands)
    return result
