"""Triangular factors of tall matrices that are never stored, in the cheapest precision that is enough."""

import math
from collections.abc import Callable, Iterable, Sequence
from enum import Enum
from functools import reduce

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.shards import WIDEST_SHARD, Shard, in_shards, one_blas_thread, shard_count

# Heuristics: a CPU takes the root of (columns / _CPU_PANELS) panels, and a GPU takes panels of _GPU_PANEL columns.
_CPU_PANELS, _GPU_PANEL = 12, 1024
_MAX_PANELS = 8


class Precision(Enum):
    """Each value is the share of a column's squared length that rounding blurs."""

    SINGLE = 1e-6
    DOUBLE = 1e-14
    TWO_PASS = 1e-29

    @property
    def dtype(self) -> torch.dtype:
        return torch.float32 if self is Precision.SINGLE else torch.float64

    @classmethod
    def resolving(cls, share: float) -> "Precision":
        return next((precision for precision in cls if precision.value < share), cls.TWO_PASS)


def gram(blocks: Iterable[Tensor]) -> Tensor:
    """The sum of B^T B. Only its lower triangle is sure to be right."""
    total = None
    for block in blocks:
        total = _add_gram(total, block)
    assert total is not None
    return total


def _add_gram(total: Tensor | None, block: Tensor) -> Tensor:
    columns = block.shape[1]
    if block.is_cpu and columns <= WIDEST_SHARD and shard_count(block.device, *block.shape) == 1:
        # torch has no symmetric product. NumPy has, but its threads and torch's would fight for the cores.
        array = block.numpy()
        with one_blas_thread():
            product = torch.from_numpy(array.T @ array)
        return product if total is None else total.add_(product)
    total = block.new_zeros(columns, columns) if total is None else total
    panels = min(_MAX_PANELS, math.isqrt(columns // _CPU_PANELS) if block.is_cpu else columns // _GPU_PANEL) or 1
    step = -(-columns // (8 * panels)) * 8
    for start in range(0, columns, step):
        total[start : start + step, : start + step].addmm_(block[:, start : start + step].T, block[:, : start + step])
    return total


def gram_in_shards(blocks: Callable[[Shard], Iterable[Tensor]], shards: Sequence[Shard]) -> Tensor:
    return reduce(Tensor.add_, in_shards(lambda shard: gram(blocks(shard)), shards))


def shifted_cholesky(matrix: Tensor, blur: float) -> Tensor:
    """The lower factor, with the diagonal raised in place by a share `blur`, and by more while that fails."""
    diagonal = matrix.diagonal()
    lengths = diagonal.abs() + torch.finfo(matrix.dtype).tiny ** 0.5
    while blur < 1e3:
        diagonal.add_(lengths, alpha=blur)
        factor, failed = torch.linalg.cholesky_ex(matrix)
        if not failed:
            lower: Tensor = factor
            return lower
        blur *= 8
    raise FloatingPointError("A Gram matrix is not finite.")


def factor_columns(
    blocks: Callable[[Shard], Iterable[Tensor]], shards: Sequence[Shard], ridge: float, precision: Precision
) -> tuple[Tensor, Tensor]:
    """L with L L^T = A^T A + ridge I, and the squared lengths of A's columns.

    A Gram matrix squares the condition number. TWO_PASS wins the lost digits back (shifted CholeskyQR2).
    """
    matrix = gram_in_shards(blocks, shards).double()
    lengths = matrix.diagonal().clone()
    matrix.diagonal().add_(ridge)
    if precision is not Precision.TWO_PASS:
        return shifted_cholesky(matrix, precision.value), lengths
    first = shifted_cholesky(matrix, Precision.DOUBLE.value * len(matrix))
    penalty = (ridge + precision.value * lengths).sqrt().diag()

    def whiten(block: Tensor) -> Tensor:
        whitened: Tensor = torch.linalg.solve_triangular(first.T, block, upper=True, left=False)
        return whitened

    second = gram_in_shards(lambda shard: map(whiten, blocks(shard)), shards) + gram([whiten(penalty)])
    return first @ shifted_cholesky(second, 1e-15), lengths


def pivots(matrix: Tensor, vector: Tensor, count: int, floor: Tensor, largest: bool) -> Tensor:
    """A pivoted Cholesky that takes the largest, or least, vector[j]^2 / matrix[j, j] of what is left.

    `vector` may have a column for each of several outputs. The steps are many and small, so NumPy takes them.
    """
    entries, least = matrix.cpu().numpy(), floor.cpu().numpy()
    diagonal, pulls = entries.diagonal().copy(), vector.reshape(len(matrix), -1).T.cpu().numpy().copy()
    factor, chosen = np.zeros((count, len(entries))), np.zeros(count, np.int64)
    with one_blas_thread(), np.errstate(all="ignore"):
        for row in range(count):
            gains = np.square(pulls).sum(0) / np.maximum(diagonal, least, out=diagonal) * (1 if largest else -1)
            gains[chosen[:row]] = -np.inf
            chosen[row] = index = gains.argmax()
            root = np.sqrt(diagonal[index])
            factor[row] = column = (entries[index] - factor[:row, index] @ factor[:row]) / root
            diagonal -= column * column
            pulls -= pulls[:, index, None] / root * column
    return torch.as_tensor(chosen, device=matrix.device)
