"""What rows say of the Barron norms of any function through them: a lower bound, and an estimate.

For any weights g at the rows, norm >= |g . values| / sup over atoms of |g . atom|. Only the weights differ below.
"""

import math
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
import torch
from flint import arb, fmpq, fmpq_mat
from scipy.spatial import KDTree

from ridgelab_numerics.barron.budget import BUDGETS
from ridgelab_numerics.barron.exact import below, binary, high_precision, total
from ridgelab_numerics.barron.fitting.least_l1 import least_l1
from ridgelab_numerics.barron.fitting.moments import monomials
from ridgelab_numerics.barron.fitting.relu_fit import leak_of, safe_supremum
from ridgelab_numerics.barron.fitting.ridge_atoms import RidgeAtoms
from ridgelab_numerics.data.scaling import Scaling
from ridgelab_numerics.data.table import Table
from ridgelab_schemas.barron import Barron, BarronNorm, Methods
from ridgelab_schemas.dictionary import ReluSpec
from ridgelab_schemas.request import JobRequest
from ridgelab_schemas.result import JobWarning
from ridgelab_schemas.simplices import EPSILON
from ridgelab_schemas.sparse import Array, Indices

# Heuristic budgets of work.
_INTERPOLATED_ROWS = {"standard": (16, 200), "thorough": (16, 50, 200, 800)}
_STENCILS = {"standard": 256, "thorough": 4096}
_SEARCHED_ROWS = (6, 12, 30, 100, 1000, 20_000)
_MOST_TERMS = 70
_GAPS = (0.2, 0.1, 0.1, 0.05, 0.03, 0.02, 0.01, 0.003, 0.001)


class _Value(NamedTuple):
    number: float
    method: str


def interpolant_norms(request: JobRequest, table: Table) -> tuple[Barron | None, list[JobWarning]]:
    dictionary = request.dictionary
    if table.outputs.shape[1] > 1:
        return _not_available("they are of functions with one output; fit each on its own")
    if table.conflicts:
        return _not_available("no function passes through conflicting rows")
    if not isinstance(dictionary, ReluSpec):
        return _not_available("on a table, only the variation norms of `relu` are computed")
    rows = np.random.default_rng(request.seed).permutation(np.unique(table.groups, return_index=True)[1])
    scaling, power = Scaling(table, rows), dictionary.power
    # Among few rows the stencils are wide, which suits smooth values; among many they find kinks.
    sizes = {min(len(rows), size) for size in _SEARCHED_ROWS}
    bounds = (_stencil_bound(scaling, rows[:size], power, _STENCILS[request.barron]) for size in sizes)
    lower = max(filter(None, bounds), default=None)
    norms, estimate = [], None
    # The norm is at least the seminorm, and more rows never lower either.
    for is_gauge in (False, True):
        counts = sorted({min(len(rows), count) for count in _INTERPOLATED_ROWS[request.barron]})
        fits = [_least_interpolant(request, scaling, rows[:count], power, is_gauge) for count in counts]
        lower = max(filter(None, [lower, *(dual for _, dual in fits)]), default=None)
        estimate = max(filter(None, [estimate, *(value for value, _ in fits)]), default=None)
        if estimate and lower and lower.number > estimate.number:
            estimate = _Value(lower.number, "the lower bound")
        methods = Methods(lower=lower and lower.method, estimate=estimate and estimate.method)
        numbers = {"lower": lower.number if lower else 0.0, "estimate": estimate and estimate.number}
        norms.append(BarronNorm(**numbers, uncertainty=None, upper=None, verdict="undecided", methods=methods))
    message = (
        "The Barron entries are of functions through the rows, so they have no upper bound, uncertainty or verdict. "
        "Noise raises them. The estimate needs more rows than a polynomial fits, and with few rows or many inputs "
        "it lies far below the norm of the function behind them."
    )
    barron = Barron(variation_seminorm=norms[0], variation_norm=norms[1])
    return barron, [JobWarning(code="barron_from_rows", message=message)]


def _not_available(reason: str) -> tuple[None, list[JobWarning]]:
    return None, [JobWarning(code="barron_not_available", message=f"There are no Barron norms: {reason}.")]


@torch.inference_mode()
def _least_interpolant(
    request: JobRequest, scaling: Scaling, rows: Indices, power: int, is_gauge: bool
) -> tuple[_Value | None, _Value | None]:
    """The least coefficient sum through these rows; on a line or a plane, the bound that its dual certifies too."""
    dim, radius, values = scaling.dim, scaling.domain.radius, scaling.table.outputs[rows, 0]
    if not is_gauge and math.comb(dim + power, power) >= len(rows):
        return None, None
    reference = scaling.points(rows)
    points, tests = reference * (scaling.half_sides / radius), torch.eye(len(rows)).to(values)
    if not is_gauge:
        polynomials = monomials(reference, power)
        tests = torch.linalg.qr(polynomials, mode="complete").Q[:, polynomials.shape[1] :]
    resolution, generator = max(3, round(len(rows) ** (1 / max(dim, 2)))), torch.Generator().manual_seed(request.seed)
    atoms = RidgeAtoms(points, tests, scaling.half_sides / radius, False, power, is_gauge, resolution, generator)
    start = atoms.grid(*((1, len(rows)) if dim == 1 else (2 * len(rows) // resolution, 2 * resolution)))
    # Kinks at the rows themselves: on a line they are all that is needed, and elsewhere they tell close rows apart.
    slopes = start[torch.randint(len(start), (len(rows),), generator=generator).to(start.device), :-1]
    kinks = torch.cat([slopes, -(slopes * points).sum(1, keepdim=True)], 1)
    scale, budget = float(values.abs().max()) or 1.0, BUDGETS[request.barron]
    solution = least_l1(atoms, torch.cat([start, kinks]), values / scale @ tests, _GAPS, budget.repeats)
    unit, weights = scale / radius**power, tests @ solution.dual
    method = f"the least coefficient sum of a network through {len(rows):,} of the rows"
    is_sound = math.isfinite(solution.value * unit) and not solution.is_truncated
    estimate = _Value(solution.value * unit, method) if is_sound else None
    if not (power and dim <= 2 and weights.isfinite().all()):
        return estimate, None
    leak = 0.0 if is_gauge else leak_of(polynomials, weights)
    pairing = abs(float(weights @ values)) / scale - leak - 2 * len(rows) * EPSILON * float(weights.abs().sum())
    if not pairing > 0:
        return estimate, None
    on_plane = torch.nn.functional.pad(points, (0, 2 - dim))
    bound = pairing * unit / safe_supremum(on_plane, weights, power, is_gauge, budget.directions, leak)
    return estimate, _Value(bound, f"the dual of {method}, with every hyperplane checked")


def _stencil_bound(scaling: Scaling, rows: Indices, power: int, count: int) -> _Value | None:
    """In any dimension, from weights on neighbouring rows that annihilate polynomials of degree k.

    About any point c, an atom is within |x - c|^k / 2 of such a polynomial, which bounds the supremum.
    """
    terms = math.comb(scaling.dim + power, power)
    if terms > _MOST_TERMS or terms >= len(rows):
        return None
    inputs = scaling.table.inputs[rows][:, scaling.varies].cpu().numpy()
    values = scaling.table.outputs[rows, 0].cpu().numpy()
    stencils = np.asarray(KDTree(inputs).query(inputs[:count], terms + 1)[1])
    offsets = inputs[stencils] - inputs[stencils].mean(1, keepdims=True)
    scaled = torch.from_numpy(offsets / np.abs(offsets).max(1, keepdims=True).clip(1e-300)).flatten(0, 1)
    polynomials = monomials(scaled, power).view(len(stencils), terms + 1, terms)
    weights = torch.linalg.qr(polynomials, mode="complete").Q[..., -1].numpy()
    reaches = (np.abs(weights) * np.linalg.norm(offsets, axis=2) ** power).sum(1).clip(1e-250)
    chosen = stencils[np.argmax(np.abs((weights * values[stencils]).sum(1)) / reaches)]
    with high_precision():
        bound = _exact_stencil(inputs[chosen], values[chosen], power)
    numbers = ", ".join(map(str, sorted(scaling.table.numbers[rows[chosen]])))
    return _Value(bound, f"a divided difference of the rows {numbers}, in exact arithmetic") if bound > 0 else None


def _exact_stencil(inputs: Array, values: Array, power: int) -> float:
    """The best of a basis of the weights that annihilate polynomials."""
    center = [binary(x) for x in inputs.mean(0).tolist()]
    offsets = [[binary(x) - c for x, c in zip(point, center, strict=True)] for point in inputs.tolist()]
    exponents = list(combinations_with_replacement(range(len(center) + 1), power))
    moments = fmpq_mat(
        [
            [math.prod(([*point, fmpq(1)][axis] for axis in axes), start=fmpq(1)) for point in offsets]
            for axes in exponents
        ]
    )
    basis, nullity = moments.numer_denom()[0].nullspace()
    reaches = [arb(sum(x * x for x in point)).sqrt() ** power / 2 for point in offsets]
    # The rounding of the values is not the function's doing.
    balls = [arb(value, 8 * EPSILON * float(np.abs(values).max())) for value in values.tolist()]
    return max(
        below(
            abs(total(g * ball for g, ball in zip(weights, balls, strict=True)))
            / total(abs(g) * reach for g, reach in zip(weights, reaches, strict=True))
        )
        for weights in basis.transpose().tolist()[:nullity]
    )
