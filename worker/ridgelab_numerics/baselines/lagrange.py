"""Lagrange elements on one mesh of the reference domain: scikit-fem's meshes, shape functions and numbering.

Its own point search and forms are not used: the first needs points x cells of memory, and Lp needs reweighting.
"""

import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np
import scipy.sparse
import scipy.sparse.linalg
import scipy.special
import skfem
import torch
from torch import Tensor

from ridgelab_numerics.baselines.ladder import best_coefficients, tabulate
from ridgelab_numerics.domain import Ball
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.quadrature.panels import merge_edges, panel_rule
from ridgelab_numerics.quadrature.rule import Quadrature
from ridgelab_schemas.simplices import Simplices
from ridgelab_schemas.sparse import Array, Indices

# By dimension, then degree. Each use makes its own, since ElementLinePp remembers the last points that it saw.
ELEMENTS: dict[int, list[Callable[[], Any]]] = {
    1: [skfem.ElementLineP0, skfem.ElementLineP1, skfem.ElementLineP2]
    + [partial(skfem.ElementLinePp, degree) for degree in range(3, 7)],
    2: [skfem.ElementTriP0, skfem.ElementTriP1, skfem.ElementTriP2, skfem.ElementTriP3, skfem.ElementTriP4],
    3: [skfem.ElementTetP0, skfem.ElementTetP1, skfem.ElementTetP2],
}
_FEWEST_POINTS = 2**15
_BLOCK_POINTS = 2**16
# Only for a shape function that hardly meets the domain.
_RIDGE = 1e-10


class LagrangeFunction:
    """Starts as zero."""

    def __init__(self, problem: Problem, mesh: Any, degree: int) -> None:
        self.problem, self.degree, self._element = problem, degree, ELEMENTS[problem.domain.dim][degree]
        self.shapes = Simplices(mesh.p.T, mesh.t.T)
        numbering = skfem.Dofs(mesh, self._element())
        self._dofs: Indices = numbering.element_dofs.T
        self.coefficients = np.zeros(numbering.N)
        """For the target over its scale."""

    def __len__(self) -> int:
        # Its error is much the same from cell to cell, so it needs fewer points than as many neurons would.
        return 1 + len(self.coefficients) // 8

    def partials(self, points: Tensor, order: int) -> Tensor:
        parts = []
        for block in self.problem.domain.from_user(points).clamp(-1, 1).split(_BLOCK_POINTS):
            places = block.cpu().numpy()
            cells = self.shapes.locate(places)
            parts.append(
                np.einsum("pcf,pf->pc", self._shape_values(places, cells, order), self.coefficients[self._dofs[cells]])
            )
        return torch.from_numpy(np.concatenate(parts)[:, order:] * self.problem.survey.scale).to(points)

    def breakpoints(self) -> Tensor:
        return torch.as_tensor(self.shapes.points[:, 0], device=self.problem.domain.device)

    def fit(self) -> Array:
        """Becomes the best approximation in the job's norm, and gives each cell's share of the error."""
        problem, p = self.problem, self.problem.norm.p
        rule, cells = self._rule()
        points, weights, values = (part.cpu() for part in tabulate(problem, rule))
        entries = self._shape_values(points.numpy(), cells, problem.order)
        columns = np.broadcast_to(self._dofs[cells, None], entries.shape)
        starts, shape = np.arange(0, entries.size + 1, entries.shape[2]), (values.numel(), len(self.coefficients))
        matrix = scipy.sparse.csr_array((entries.ravel(), columns.ravel(), starts), shape)

        def apply(coefficients: Tensor) -> Tensor:
            return torch.from_numpy(matrix @ coefficients.numpy()).view(values.shape)

        solve = partial(_least_squares, matrix)
        coefficients = best_coefficients(values, weights, p, solve, apply)
        self.coefficients = coefficients.numpy()
        errors = (values - apply(coefficients)).norm(dim=1).numpy() * (weights.numpy() > 0)
        shares = np.zeros(len(self.shapes.cells))
        if p == math.inf:
            np.maximum.at(shares, cells, errors**2)
            return shares
        np.add.at(shares, cells, weights.numpy() * (errors / (errors.max() or 1)) ** p)
        return shares ** (2 / p)

    def _shape_values(self, points: Array, cells: Indices, order: int) -> Array:
        """Of shape (point, value and then gradient if order is 1, shape function)."""
        local, element = self.shapes.barycentric(cells, points)[:, 1:].T, self._element()
        values, slopes = zip(*(element.lbasis(local, index) for index in range(self._dofs.shape[1])), strict=True)
        table = np.stack(values, 1)[:, None]
        if not order:
            return table
        stretch = self.shapes.slopes[cells, 1:] / self.problem.domain.half_sides.cpu().numpy()
        return np.concatenate([table, np.einsum("flp,pla->paf", np.array(slopes), stretch)], 1)

    def _rule(self) -> tuple[Quadrature, Indices]:
        """Gauss rules on the cells, richer on a coarse mesh; for a maximum, with the cells' own boundaries too."""
        domain, shapes, is_maximum = self.problem.domain, self.shapes, self.problem.norm.p == math.inf
        if self.problem.edges is not None:
            edges = merge_edges(domain, self.problem.edges, self.breakpoints())
            rule = panel_rule(edges, 12 if self.problem.norm.is_hilbert else 32)
            return rule, shapes.locate(rule.points.cpu().numpy())
        count = max(self.degree + 3, int((_FEWEST_POINTS / len(shapes.cells)) ** (1 / domain.dim)))
        nodes, weights = [], []
        for axis in range(domain.dim):
            roots, sizes = scipy.special.roots_sh_jacobi(count, axis + 1, axis + 1)
            ends = [1e-9, 1 - 1e-9] if is_maximum else []
            nodes.append(np.append(roots, ends) ** (axis + 1))
            weights.append(np.append(sizes, [sizes.mean()] * len(ends)))
        uniform = np.stack(np.meshgrid(*nodes, indexing="ij"), -1).reshape(-1, domain.dim)
        cells = np.repeat(np.arange(len(shapes.cells)), len(uniform))
        points = domain.center.new_tensor(shapes.inside(cells, np.tile(uniform, (len(shapes.cells), 1))))
        masses = points.new_tensor(np.outer(shapes.volumes, reduce(np.multiply.outer, weights)).ravel())
        if not isinstance(domain, Ball):
            return Quadrature(points, masses), cells
        if is_maximum:
            points = domain.project(points)
            return Quadrature(points, masses), shapes.locate(points.cpu().numpy())
        inside = domain.gauge(points) < 1
        return Quadrature(points[inside], masses[inside]), cells[inside.cpu().numpy()]


def _least_squares(matrix: scipy.sparse.csr_array, weights: Tensor, values: Tensor) -> Tensor:
    weighted = matrix.T.multiply(np.repeat(weights.numpy(), values.shape[1])).tocsr()
    gram = (weighted @ matrix).tocsc()
    ridge = scipy.sparse.diags_array(np.where(gram.diagonal() > 0, _RIDGE * gram.diagonal(), 1.0))
    factors = scipy.sparse.linalg.splu((gram + ridge).tocsc(), "MMD_AT_PLUS_A", 0.0, options={"SymmetricMode": True})
    coefficients, wanted = np.zeros(matrix.shape[1]), values.numpy().ravel()
    for _ in range(3):  # Wins back what the ridge and the squared condition number cost.
        coefficients += factors.solve(weighted @ (wanted - matrix @ coefficients))
    return torch.from_numpy(coefficients)
