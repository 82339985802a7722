"""Polynomials of a total degree, as products of Legendre polynomials: a basis that is orthonormal on the box."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import combinations_with_replacement

import numpy as np
import torch
from numpy.polynomial import legendre
from torch import Tensor

from ridgelab_numerics.device import block_rows
from ridgelab_numerics.solver.factoring import Precision, factor_columns

Axes = tuple[int, ...]

_LEAST_GROWTH = 1.3


def degrees(dim: int, parameters: int) -> Iterator[tuple[int, int]]:
    """Degrees and their counts of coefficients, up to the first count that reaches `parameters`."""
    degree = last = 0
    while last < parameters:
        count = math.comb(dim + degree, dim)
        if count >= min(parameters, _LEAST_GROWTH * last):
            yield degree, count
            last = count
        degree += 1


class LegendreBasis:
    """Takes reference points. Derivatives are in the units in which the box has these half-sides."""

    def __init__(self, degree: int, half_sides: Tensor) -> None:
        self.degree, self.half_sides, dim = degree, half_sides, len(half_sides)
        # Axis `dim` takes up the unused degree. A product has few factors, however many axes there are.
        products = [Counter(axes) for axes in combinations_with_replacement(range(dim + 1), degree)]
        factors = [[axis * (degree + 1) + n for axis, n in product.items() if axis < dim] for product in products]
        slots, one = max(1, min(dim, degree)), dim * (degree + 1)
        self._factors = torch.tensor([own + [one] * (slots - len(own)) for own in factors], device=half_sides.device)
        self._lengths = np.sqrt(2 * np.arange(degree + 1) + 1)

    def __len__(self) -> int:
        return len(self._factors)

    def columns(self, points: Tensor, partials: list[Axes]) -> Iterator[Tensor]:
        """For each partial derivative: that of every basis function, with a row for each function."""
        plain = legendre.legvander(points.cpu().numpy().T, self.degree).transpose(0, 2, 1)
        table = torch.cat(
            [points.new_tensor(plain * self._lengths[:, None]).flatten(0, 1), torch.ones_like(points.T[:1])]
        )
        for axes in partials:
            own, involved = table.clone() if axes else table, torch.ones_like(self._factors[:, 0], dtype=torch.bool)
            for axis, order in Counter(axes).items():
                series = legendre.legder(np.diag(self._lengths), order, 1 / float(self.half_sides[axis]))
                rows = slice(axis * (self.degree + 1), (axis + 1) * (self.degree + 1))
                own[rows] = own.new_tensor(series.T @ plain[axis, : len(series)])
                involved &= (self._factors // (self.degree + 1) == axis).any(1)
            product = own.index_select(0, self._factors[:, 0])
            for slot in self._factors.T[1:]:
                product *= own.index_select(0, slot)
            yield product.mul_(involved[:, None]) if axes else product

    def values(self, coefficients: Tensor, points: Tensor, partials: list[Axes]) -> Tensor:
        """`coefficients` has a column for each output; the result has one for each partial derivative and output."""
        blocks = points.split(self._step(points))
        return torch.cat([torch.cat([c.T @ coefficients for c in self.columns(b, partials)], 1) for b in blocks])

    def least_squares(
        self, points: Tensor, weights: Tensor, values: Tensor, partials: list[Axes], precision: Precision
    ) -> Tensor:
        """The inverse of `values`."""

        def blocks(rows: tuple[Tensor, ...]) -> Iterator[Tensor]:
            parts = (whole.split(self._step(points)) for whole in rows)
            for block, roots, wanted in zip(*parts, strict=True):
                for columns, own in zip(self.columns(block, partials), wanted.chunk(len(partials), 1), strict=True):
                    yield torch.cat([columns, own.T]).mul_(roots).T

        size = len(self)
        factor, _ = factor_columns(blocks, [(points, weights.sqrt(), values)], 0.0, precision)
        return torch.linalg.solve_triangular(factor[:size, :size].T, factor[size:, :size].T, upper=True)  # type: ignore[no-any-return]

    def _step(self, points: Tensor) -> int:
        return block_rows(points.device, len(self))
