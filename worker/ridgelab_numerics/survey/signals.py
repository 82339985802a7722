"""The values inside a formula whose zeros are where it can misbehave: denominators, exponents, comparisons."""

import math
from collections.abc import Callable

import torch
from torch import Tensor

from ridgelab_numerics.domain import Domain
from ridgelab_numerics.target import Target
from ridgelab_schemas.formula import Program

_STEEP_POWER = 64
_MAX_PRODUCTS = 24
_ONE_SIDED = {"less", "less_equal", "minimum", "maximum"}
_SWITCHES = {"abs", "sign", "floor", "where", *_ONE_SIDED}
_PRODUCTS = {"multiply", "divide", "minimum", "where"}
_SIGNALS: dict[str, Callable[..., Tensor]] = {
    **dict.fromkeys(("abs", "sign", "sqrt", "log", "exp", "expm1", "where", "atan2"), lambda a, *_: a),
    **dict.fromkeys(("tanh", "atan", "erf", "cosh", "sinh", "asinh"), lambda a: a),
    **dict.fromkeys(_ONE_SIDED, lambda a, b: a - b),
    **dict.fromkeys(("asin", "acos", "atanh", "acosh"), lambda a: a.abs() - 1),
    # A steep power peaks where its base is largest.
    "pow": lambda a, b: torch.where(b >= _STEEP_POWER, 1 / a, a),
    "divide": lambda a, b: b,
    "log1p": lambda a: a + 1,
    "tan": torch.cos,
    "floor": lambda a: torch.sin(math.pi * a),
}


class Signals:
    """At most `limit` of them, spread evenly over the formula."""

    def __init__(self, target: Target, domain: Domain, limit: int) -> None:
        self._target, self._domain, self._steps = target, domain, target.program.instructions
        watched = [index for index in range(len(self._steps)) if _can_misbehave(target.program, index)]
        self._watched = watched[:: max(1, math.ceil(len(watched) / limit))]
        self._operands = sorted({operand for index in self._watched for operand in self._steps[index].operands})
        operations = [self._steps[index].operation for index in self._watched]
        self.is_switch = torch.tensor([operation in _SWITCHES for operation in operations], dtype=torch.bool)
        self.is_one_sided = torch.tensor([operation in _ONE_SIDED for operation in operations], dtype=torch.bool)
        self.live_side = torch.tensor([_live_side(target.program, index) for index in self._watched])

    def __len__(self) -> int:
        return len(self._watched)

    def __call__(self, points: Tensor) -> Tensor:
        """Of shape (signals, points)."""
        traced = self._target.trace(self._domain.to_user(points), self._operands)
        values = dict(zip(self._operands, traced, strict=True))
        steps = (self._steps[index] for index in self._watched)
        return torch.stack([_SIGNALS[step.operation](*(values[i] for i in step.operands)) for step in steps])

    def factors(self) -> Tensor:
        """For each product in the formula, last first, which signals lie inside it: shape (products, signals)."""
        own = {index: 1 << place for place, index in enumerate(self._watched)}
        inside: list[int] = []
        for index, step in enumerate(self._steps):
            inside.append(own.get(index, 0))
            for operand in step.operands:
                inside[index] |= inside[operand]
        is_product = [step.operation in _PRODUCTS | _ONE_SIDED for step in self._steps]
        masks = dict.fromkeys(mask for mask, wanted in zip(inside[::-1], is_product[::-1], strict=True) if wanted)
        rows = [[bool(mask >> place & 1) for place in range(len(self))] for mask in list(masks)[:_MAX_PRODUCTS]]
        return torch.tensor(rows, dtype=torch.bool).view(-1, len(self))


def _live_side(program: Program, index: int) -> int:
    """The sign of the signal where a switch is on, as for t > 0 in max(0, t): the way that its neuron should face."""
    operation, operands, _ = program.instructions[index]
    if operation in ("minimum", "maximum"):
        first_is_constant = program.instructions[operands[0]].operation == "constant"
        return -1 if first_is_constant == (operation == "maximum") else 1
    return -1 if operation in ("less", "less_equal") else 1


def _can_misbehave(program: Program, index: int) -> bool:
    operation, operands, _ = program.instructions[index]
    if operation not in ("divide", "pow"):
        return operation in _SIGNALS
    second = program.instructions[operands[1]]
    if second.operation != "constant":
        return True
    return operation == "pow" and not (second.value.is_integer() and 0 <= second.value < _STEEP_POWER)
