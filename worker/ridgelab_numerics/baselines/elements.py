"""The best finite element functions on uniform meshes, and on meshes refined where the error is largest."""

import math
from collections.abc import Iterator
from itertools import count
from typing import Any

import numpy as np
import skfem

from ridgelab_numerics.baselines.ladder import Skipped, over_budget
from ridgelab_numerics.baselines.lagrange import ELEMENTS, LagrangeFunction
from ridgelab_numerics.domain import Ball
from ridgelab_numerics.measuring import Meter
from ridgelab_numerics.problem import Problem
from ridgelab_schemas.baselines import BaselineRow
from ridgelab_schemas.dictionary import ReluSpec
from ridgelab_schemas.sparse import Array

_BOX_MESHES = {1: skfem.MeshLine1, 2: skfem.MeshTri1, 3: skfem.MeshTet1}
_MOST_CELLS = {"quick": 2**13, "standard": 2**15, "thorough": 2**17}
# Heuristics: cells with this share of the largest squared error are refined, and always at least this share of all.
_MARKED_ERROR, _FEWEST_MARKED = 0.25, 0.03
_ROW_GROWTH = 1.7
_SMALLEST_CELL = 1e3
_ROUND_CELLS = 64


def uniform_rows(problem: Problem, meter: Meter, parameters: int) -> Iterator[BaselineRow]:
    """Of the ReLU's degree, as far as scikit-fem has it; linear beside other dictionaries."""
    dim, spec = problem.domain.dim, problem.request.dictionary
    degree = spec.power if isinstance(spec, ReluSpec) else 1
    _require_applicable(problem, degree)
    for mesh in _uniform_meshes(problem):
        function = _fitted(problem, mesh, min(degree, len(ELEMENTS[dim]) - 1))[0]
        yield _row(function, meter)
        if len(function.coefficients) >= parameters:
            return


def adaptive_rows(problem: Problem, meter: Meter, parameters: int) -> Iterator[BaselineRow]:
    _require_applicable(problem, 1)
    # A mesh around a ball must be round before it is refined, since new vertices stay on its straight sides.
    fewest_cells = _ROUND_CELLS if isinstance(problem.domain, Ball) else 1
    mesh, shown = next(mesh for mesh in _uniform_meshes(problem) if mesh.t.shape[1] >= fewest_cells), 0
    while True:
        function, shares = _fitted(problem, mesh, 1)
        size = len(function.coefficients)
        shares *= function.shapes.volumes ** (1 / problem.domain.dim) > _SMALLEST_CELL * problem.domain.resolution
        is_last = size >= parameters or not shares.any()
        if is_last or size >= _ROW_GROWTH * shown:
            yield _row(function, meter)
            shown = size
        if is_last:
            return
        threshold = min(_MARKED_ERROR * shares.max(), np.quantile(shares, 1 - _FEWEST_MARKED))
        mesh = mesh.refined(np.flatnonzero((shares >= threshold) & (shares > 0)))


def _require_applicable(problem: Problem, degree: int) -> None:
    domain = problem.domain
    if domain.dim not in ELEMENTS:
        reason = f"that is for two cells a side in {domain.dim}-D, and meshes are built only up to 3-D."
        raise Skipped(reason, (2 * degree + 1) ** domain.dim if degree else 2**domain.dim)
    if problem.order > 1:
        raise Skipped(f"Lagrange elements have kinks, so they are not in {problem.request.norm}.")
    if not isinstance(domain, Ball) and not math.isclose(domain.volume, float((2 * domain.half_sides).prod())):
        raise Skipped(
            "the mesh does not fill its box, so there are no uniform meshes of it. On itself, the error is 0."
        )


def _uniform_meshes(problem: Problem) -> Iterator[Any]:
    """Of 1, 2, 4, ... cells a side, and in 3-D of 3, 6, 12, ... too. A ball's mesh just encloses it."""
    dim = problem.domain.dim
    for level in count():
        if isinstance(problem.domain, Ball):
            mesh = skfem.MeshTri1.init_circle(level) if dim == 2 else skfem.MeshTet1.init_ball(level)
            corners = mesh.p.T[mesh.facets[:, mesh.boundary_facets()].T]
            normals = np.linalg.solve(corners, np.ones((len(corners), dim, 1)))
            yield type(mesh)(mesh.p * np.linalg.norm(normals, axis=1).max() * (1 + 1e-12), mesh.t)
        else:
            for side in (2**level, 3 * 2**level // 2) if dim == 3 and level else (2**level,):
                yield _BOX_MESHES[dim].init_tensor(*[np.linspace(-1, 1, side + 1)] * dim)


def _fitted(problem: Problem, mesh: Any, degree: int) -> tuple[LagrangeFunction, Array]:
    function = LagrangeFunction(problem, mesh, degree)
    if mesh.t.shape[1] > _MOST_CELLS[problem.request.effort] // (1 if problem.norm.is_hilbert else 4):
        raise over_budget(problem.request, len(function.coefficients))
    return function, function.fit()


def _row(function: LagrangeFunction, meter: Meter) -> BaselineRow:
    error, cells = meter.measure(function).error.value, len(function.shapes.cells)
    return BaselineRow(parameters=len(function.coefficients), error=error, degree=function.degree, cells=cells)
