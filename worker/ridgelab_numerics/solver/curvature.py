"""Damped Gauss-Newton matrices, from a part of the sample, as preconditioners for the refinement."""

from collections.abc import Callable, Iterator

import torch
from torch import Tensor

from ridgelab_numerics.rows import Rows
from ridgelab_numerics.solver.factoring import Precision, gram_in_shards, shifted_cholesky
from ridgelab_numerics.solver.projection import Fit

Preconditioner = Callable[[Tensor], Tensor]
Curvature = Callable[[float], Preconditioner]
"""From a damping to the map from a gradient to a step."""

# Heuristics. A preconditioner needs few points, and past these sizes the dense one costs more than it saves.
_POINTS_PER_PARAMETER = 7
_DENSE_ANY_DIM, _DENSE_LOW_DIM, _DENSE_VERY_LOW_DIM = 600, 5000, 16384
_LOW_DIM, _VERY_LOW_DIM = 15, 3


def is_dense(width: int, dim: int) -> bool:
    limit = _DENSE_VERY_LOW_DIM if dim <= _VERY_LOW_DIM else _DENSE_LOW_DIM if dim <= _LOW_DIM else _DENSE_ANY_DIM
    return width * (dim + 1) <= limit


def curvature(fit: Fit, blur: float) -> Curvature:
    width, parameters = fit.neurons.shape
    return (_dense if is_dense(width, parameters - 1) else _kronecker)(fit, blur)


def _stiffness(fit: Fit) -> tuple[Tensor, Tensor]:
    """Unknowns are steps times coefficients. Returns the inverse coefficients, and the damping of each unknown."""
    inverse = fit.coefficients / (fit.coefficients.square() + 1e-16 * fit.coefficient_size + 1e-200)
    importance = (fit.term_sizes / fit.term_sizes.mean().clamp_min(1e-200)) ** 1.5 + 0.05
    return inverse[:, None], (fit.error * importance * inverse.square()).clamp(1e-30, 1e20)


def _dense(fit: Fit, blur: float) -> Curvature:
    """The matrix of inner and outer weights together: leaving the outer ones undamped projects them out."""
    sample, dictionary = fit.sample, fit.sample.dictionary
    width, parameters = fit.neurons.shape
    precision = Precision.SINGLE if fit.depth * width > 30 * Precision.SINGLE.value else Precision.DOUBLE
    neurons = fit.neurons.to(precision.dtype)
    # By Euler's identity a homogeneous atom is its own derivative along its row, and needs no column.
    implicit = dictionary.homogeneous and dictionary.differentiability >= len(sample.groups)
    unknowns = parameters + (not implicit)
    share = sample.share_of(max(512, _POINTS_PER_PARAMETER * width * parameters))

    def jacobian(blocks: list[Rows]) -> Iterator[Tensor]:
        for rows in blocks:
            atoms, [(slope, lever), *others] = dictionary.linearise(rows, neurons, blur)
            block = atoms.new_empty(len(atoms), unknowns, width)
            torch.mul(lever[:, :, None], slope[:, None], out=block[:, :parameters])
            for slope, lever in others:
                block[:, :parameters].addcmul_(lever[:, :, None], slope[:, None])
            if not implicit:
                block[:, -1] = atoms
            yield block.flatten(1)

    matrix = gram_in_shards(jacobian, sample.shards(width * unknowns, precision.dtype, share)).div_(share)
    if (kinship := fit.kinship) is not None:
        matrix.view(unknowns, width, unknowns, width).mul_(kinship[:, None].to(matrix))
    own_blocks = matrix.view(unknowns, width, unknowns, width).diagonal(dim1=1, dim2=3).permute(2, 0, 1)
    undamped = own_blocks.clone()
    identity = torch.eye(unknowns, dtype=torch.float64, device=matrix.device)
    outer = torch.nn.functional.normalize(fit.neurons) if implicit else identity[-1].expand(width, -1)
    inverse, stiffness = _stiffness(fit)
    springs = (identity - outer[:, :, None] * outer[:, None]) * stiffness[:, None, None]
    walls = fit.ridge * identity.expand(width, -1, -1).clone()
    if (barriers := dictionary.barriers(fit.neurons)) is not None:
        barriers = barriers * ((barriers * fit.gradient).sum(1, keepdim=True) < 0)
        firmness = undamped.diagonal(dim1=1, dim2=2).amax(1)[:, None, None]
        walls[:, :parameters, :parameters] += firmness * barriers[:, :, None] * barriers[:, None]

    def damp(damping: float) -> Preconditioner:
        own_blocks.copy_(undamped + damping * springs + walls)
        factor = shifted_cholesky(matrix, precision.value / 4)

        def solve(gradient: Tensor) -> Tensor:
            pull = torch.nn.functional.pad(gradient * inverse, (0, unknowns - parameters))
            step = _cholesky_solve(factor, pull.T.reshape(-1, 1)).view(unknowns, width).T.double()
            return (step - outer * (outer * step).sum(1, keepdim=True))[:, :parameters] * inverse

        return solve

    return damp


def _kronecker(fit: Fit, blur: float) -> Curvature:
    """Treats a neuron's slope as independent of the point, which is nearly so in many dimensions."""
    sample, (width, parameters) = fit.sample, fit.neurons.shape
    share = sample.share_of(max(2048, 16 * width))
    neurons = fit.neurons.to(fit.precision.dtype)

    def slopes(blocks: list[Rows]) -> Iterator[Tensor]:
        for rows in blocks:
            for slope, lever in sample.dictionary.linearise(rows, neurons, blur).slopes:
                yield slope * lever.norm(dim=1, keepdim=True)

    matrix = gram_in_shards(slopes, sample.shards(width, neurons.dtype, share)).double() / share
    if (kinship := fit.kinship) is not None:
        matrix *= kinship
    spread = sample.groups[0].points[:1024].square().mean(0)
    spread = spread / spread.sum()
    inverse, stiffness = _stiffness(fit)

    def damp(damping: float) -> Preconditioner:
        factor = shifted_cholesky(matrix + (damping * parameters * stiffness).diag(), fit.precision.value + 1e-14)
        return lambda gradient: _cholesky_solve(factor, gradient * inverse) * inverse / spread

    return damp


def _cholesky_solve(factor: Tensor, right: Tensor) -> Tensor:
    """torch.cholesky_solve copies the factor at every call."""
    halfway = torch.linalg.solve_triangular(factor, right.to(factor.dtype), upper=False)
    solution: Tensor = torch.linalg.solve_triangular(factor.T, halfway, upper=True)
    return solution
