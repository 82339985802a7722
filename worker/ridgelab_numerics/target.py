"""A formula, run by torch, with its gradient."""

import itertools
from collections.abc import Callable, Collection
from functools import reduce

import torch
from torch import Tensor

from ridgelab_schemas.formula import Program, derivative
from ridgelab_schemas.formula.operations import OPERATIONS
from ridgelab_schemas.norm import partial_axes

_BLOCK_VALUES, _CACHED_ROWS = 2**24, 2**14
_ULP = 2.0**-52


class Target:
    """Points are in the user's coordinates, with shape (count, dim). Undefined values come back as NaN or infinite."""

    def __init__(self, program: Program, perturbed: bool = False) -> None:
        self.program = program
        self._perturbed = perturbed
        self._result = len(program.instructions) - 1
        self._block_rows = max(256, _BLOCK_VALUES // len(program.instructions))

    def __call__(self, points: Tensor) -> Tensor:
        return torch.cat([self.trace(block, [self._result])[0] for block in self._blocks(points)])

    @torch.inference_mode(False)
    def with_gradient(self, points: Tensor) -> tuple[Tensor, Tensor]:
        """Autograd sees neither jumps nor kinks: the survey looks for those."""
        values, gradients = [], []
        for block in self._blocks(points):
            leaf = block.detach().clone().requires_grad_()
            (value,) = self.trace(leaf, [self._result])
            values.append(value.detach())
            gradients.append(gradient_of(value, leaf))
        return torch.cat(values), torch.cat(gradients)

    def partials(self, points: Tensor, order: int) -> Tensor:
        """One column for each of `partial_axes(dim, order)`; at order 0, the values."""
        if order <= 1:
            return self.with_gradient(points)[1] if order else self(points)[:, None]
        units = [tuple(row) for row in torch.eye(points.shape[1]).tolist()]
        columns = [
            reduce(Target.along, (units[axis] for axis in axes), self).with_gradient(points)[1][:, axes[-1] :]
            for axes in partial_axes(points.shape[1], order - 1)
        ]
        return torch.cat(columns, 1)

    def partials_up_to(self, points: Tensor, order: int) -> list[Tensor]:
        if not order:
            return [self.partials(points, 0)]
        values, gradients = self.with_gradient(points)
        return [values[:, None], gradients, *(self.partials(points, higher) for higher in range(2, order + 1))]

    def along(self, direction: tuple[float, ...]) -> "Target":
        """The derivative along a direction."""
        return Target(derivative(self.program, direction), self._perturbed)

    def perturbed(self) -> "Target":
        """The same formula with a few ulps of error in every step. Where the two differ, rounding rules.

        (1 - cos(x))/x^2 evaluates to 0 at x = 1e-9, and that must not pass for a narrow dip.
        """
        return Target(self.program, perturbed=True)

    def trace(self, points: Tensor, instructions: Collection[int]) -> list[Tensor]:
        """The values of some of the program's instructions."""
        apply = _apply_with_errors() if self._perturbed else _apply
        variables = [axis.contiguous() for axis in (points * (1 + _ULP) if self._perturbed else points).unbind(1)]
        values = self.program.run(variables, lambda value: points.new_full((), value), apply, set(instructions))
        return [values[index].expand(len(points)) for index in instructions]

    def _blocks(self, points: Tensor) -> tuple[Tensor, ...]:
        return points.split(min(self._block_rows, _CACHED_ROWS) if points.is_cpu else self._block_rows)  # type: ignore[no-any-return]


def gradient_of(values: Tensor, points: Tensor) -> Tensor:
    if not values.requires_grad:
        return torch.zeros_like(points)
    return torch.autograd.grad(values.sum(), points, materialize_grads=True)[0]


_PASS_GRADIENTS_ON = {"add", "subtract", "negative", "where"}
_EXACT = {"negative", "where", "abs", "sign", "floor", "less", "less_equal", "minimum", "maximum"}


def _apply(operation: str, operands: list[Tensor]) -> Tensor:
    if operation not in _PASS_GRADIENTS_ON:
        operands = [_ignoring_dead_branches(operand) for operand in operands]
    if operation == "pow" and operands[1].ndim == 0 and operands[1].is_cpu:
        return operands[0] ** float(operands[1])  # A plain exponent takes torch's fast path for squares.
    result: Tensor = OPERATIONS[operation](torch, *operands)
    return result


def _apply_with_errors() -> Callable[[str, list[Tensor]], Tensor]:
    ulps = itertools.cycle((-2, 1, -1, 3, -3, 2, -4))

    def apply(operation: str, operands: list[Tensor]) -> Tensor:
        result = _apply(operation, operands)
        return result if operation in _EXACT else result * (1 + next(ulps) * _ULP)

    return apply


def _ignoring_dead_branches(operand: Tensor) -> Tensor:
    """Make 0 * inf and 0 * NaN count as 0, as in the untaken branch of where(x > 0, x^1.5, 0)."""
    if not operand.requires_grad:
        return operand
    use = operand.view_as(operand)
    use.register_hook(lambda gradient: gradient.nan_to_num(0.0, torch.inf, -torch.inf))
    return use
