"""Lowers a loss in all weights at once.

A Gauss-Newton matrix from some of the rows, damped in proportion to the loss, gives a Levenberg-Marquardt step. It
costs as much as tens of gradients, so L-BFGS goes on in the coordinates that it whitens. Where that matrix is too
large, a Kronecker product for each layer sets L-BFGS's coordinates.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import cycle
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.deep.losses import Task
from ridgelab_numerics.deep.stack import Stack, Trace, with_ones
from ridgelab_numerics.device import block_rows
from ridgelab_numerics.solver.factoring import Precision, gram, shifted_cholesky
from ridgelab_numerics.solver.first_order import adam, lbfgs

# Heuristics. Dampings are multiples of the loss: for every weight, and for moving a neuron's argument by its spread.
_DAMPING, _KRONECKER_DAMPING = 0.02, 0.1
_SHIFT_DAMPING_AT_KINKS, _SHIFT_DAMPING = 0.15, 0.02
_ROWS_PER_WEIGHT, _FEWEST_ROWS = 2, 1024
_FACTOR_ROWS = 2048
_MINIBATCH = 256
# float32 serves the gradient, and the curvature, while the loss is above these.
_SINGLE_ABOVE, _GRAM_SINGLE_ABOVE = 1e-9, 1e-7


class Whitening(NamedTuple):
    """A matrix R, with R R^T near the inverse of the curvature, and its transpose."""

    step: Callable[[Tensor], Tensor]
    gradient: Callable[[Tensor], Tensor]


Whitener = Callable[[Stack, Task, np.random.Generator], Whitening]


def descend(stack: Stack, task: Task, whitener: Whitener, steps: int, random: np.random.Generator) -> Stack:
    working = stack.to(torch.float32 if task.level > _SINGLE_ABOVE else torch.float64)
    whitening = whitener(stack, task, random)
    start, objective = working.flat(), task.loss.objective(working, task.batches, task.decay)

    def whitened(position: Tensor) -> tuple[float, Tensor]:
        value, gradient = objective(start + whitening.step(position).to(start))
        return value, whitening.gradient(gradient).to(start)

    return stack.at(stack.flat() + whitening.step(lbfgs(whitened, torch.zeros_like(start), steps, is_whitened=True)))


def wander(stack: Stack, task: Task, sizes: Sequence[float]) -> Stack:
    """Adam on minibatches, whose noise finds better arrangements of the neurons than descent alone does."""
    working, count = stack.to(torch.float32), max(1, min(map(len, task.batches)) // _MINIBATCH)
    totals = [float(batch.weights.sum()) for batch in task.batches]
    objectives = []
    for index in range(min(count, len(sizes))):
        parts = (
            batch.part(slice(len(batch) * index // count, len(batch) * (index + 1) // count)) for batch in task.batches
        )
        minibatch = [part.weighing(total) for part, total in zip(parts, totals, strict=True)]
        objectives.append(task.loss.objective(working, minibatch, task.decay))
    return stack.at(adam(zip(cycle(objectives), sizes), working.flat()).double())


def gauss_newton(stack: Stack, task: Task, random: np.random.Generator) -> Whitening:
    precision = Precision.SINGLE if task.level > _GRAM_SINGLE_ABOVE else Precision.DOUBLE
    working = stack.to(precision.dtype)
    count = max(_FEWEST_ROWS, _ROWS_PER_WEIGHT * stack.size)
    traces = _traces(working, task, count, block_rows(stack.matrices[0].device, stack.size), random)
    matrix = gram(working.jacobian(trace, seeds).T for trace, seeds in traces)
    matrix.diagonal().add_(_DAMPING * task.level + task.decay)
    start = 0
    for weights, (moments, stiffness) in zip(stack.matrices, _shift_damping(working, task, random), strict=False):
        block = matrix[start : start + weights.numel(), start : start + weights.numel()]
        block.view(*weights.shape, *weights.shape).diagonal(dim1=0, dim2=2).addcmul_(moments[..., None], stiffness)
        start += weights.numel()
    factor = shifted_cholesky(matrix, precision.value / 10)

    def solve(triangle: Tensor, vector: Tensor, upper: bool) -> Tensor:
        solution: Tensor = torch.linalg.solve_triangular(triangle, vector[:, None].to(triangle), upper=upper)
        return solution[:, 0]

    return Whitening(lambda step: solve(factor.T, step, True), lambda gradient: solve(factor, gradient, False))


def kronecker(stack: Stack, task: Task, random: np.random.Generator) -> Whitening:
    """Takes each layer's sensitivities for independent of its signals."""
    working = stack.to(torch.float32 if task.level > _GRAM_SINGLE_ABOVE else torch.float64)
    lefts = [matrix.new_zeros(len(matrix), len(matrix)) for matrix in working.matrices]
    rights = [matrix.new_zeros(matrix.shape[1], matrix.shape[1]) for matrix in working.matrices]
    rows = 0
    for trace, seeds in _traces(working, task, _FACTOR_ROWS, _FACTOR_ROWS, random):
        rows += seeds.shape[1]
        for left, jet in zip(lefts, working.sensitivities(trace, seeds), strict=True):
            for entry in jet:
                left.addmm_(entry, entry.T)
        for right, (values, *derivatives) in zip(rights, trace.signals, strict=True):
            right.addmm_(with_ones(values), with_ones(values).T)
            for entry in derivatives:
                right[:-1, :-1].addmm_(entry, entry.T)
    layers = []
    for left, right in zip(lefts, rights, strict=True):
        (outer, out_axes), (inner, in_axes) = torch.linalg.eigh(left.double()), torch.linalg.eigh(right.double() / rows)
        curvatures = outer.clamp_min(0)[:, None] * inner.clamp_min(0) * len(lefts)
        floor = _KRONECKER_DAMPING * task.level + task.decay + torch.finfo(left.dtype).eps * curvatures.max()
        layers.append((out_axes.to(left), (curvatures + floor).rsqrt().to(left), in_axes.to(left)))

    def step(vector: Tensor) -> Tensor:
        parts = zip(stack.shaped(vector.to(lefts[0])), layers, strict=True)
        return torch.cat([(left @ (part * scales) @ right.T).flatten() for part, (left, scales, right) in parts])

    def gradient(vector: Tensor) -> Tensor:
        parts = zip(stack.shaped(vector.to(lefts[0])), layers, strict=True)
        return torch.cat([(left.T @ part @ right * scales).flatten() for part, (left, scales, right) in parts])

    return Whitening(step, gradient)


def random_signs(like: Tensor, random: np.random.Generator) -> Tensor:
    return like.new_tensor(random.integers(2, size=like.shape) * 2 - 1)


def _traces(
    stack: Stack, task: Task, count: int, size: int, random: np.random.Generator
) -> Iterator[tuple[Trace, Tensor]]:
    """About `count` rows of each batch, with seeds. Few rows with several outputs are taken again, with other signs."""
    for batch in task.batches:
        repeats = max(1, min(2 * len(stack.matrices[-1]) - 1, count // len(batch)))
        for block in batch.leading(count).to(stack.matrices[0].dtype).split(size):
            trace = stack.trace(block.points, block.directions)
            for _ in range(repeats):
                yield trace, task.loss.seeds(trace.outputs, block, random_signs(trace.outputs, random)) / repeats**0.5


def _shift_damping(stack: Stack, task: Task, random: np.random.Generator) -> Iterator[tuple[Tensor, Tensor]]:
    """For each hidden layer, the signals' moments and each neuron's stiffness.

    Gauss-Newton leaves out the residual times the neuron's own curvature. This is a term of that size.
    """
    points = task.batches[0].points[:, :_FEWEST_ROWS].to(stack.matrices[0])
    trace = stack.trace(points)
    damping = _SHIFT_DAMPING_AT_KINKS if stack.neuron.traits.differentiability == 1 else _SHIFT_DAMPING
    sensitivities = stack.sensitivities(trace, random_signs(trace.outputs, random))
    for layer in range(len(stack.layers)):
        signal = with_ones(trace.signals[layer][0])
        reach = (stack.matrices[layer + 1][:, :-1].T @ sensitivities[layer + 1][0]).abs().mean(1)
        spread = (stack.matrices[layer] @ signal).std(1).clamp_min(1e-6)
        yield signal @ signal.T / points.shape[1], damping * (2 * task.level) ** 0.5 * reach / spread
