"""The variation norm for a finite dictionary: the least l1 norm of coefficients that give the target."""

from dataclasses import replace

import numpy as np
import torch
from flint import arb
from scipy import linalg
from scipy.optimize import linprog

from ridgelab_numerics.barron.certificate import certify, enclose_values
from ridgelab_numerics.barron.exact import total
from ridgelab_numerics.barron.finding import Estimate, Finding
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.reading.span import exact_combination
from ridgelab_numerics.dictionaries import Finite
from ridgelab_numerics.problem import Problem as Fitting
from ridgelab_numerics.solver.sample import draw_sample
from ridgelab_schemas.barron import Certificate
from ridgelab_schemas.sparse import Array

# Heuristics, as shares of the target's size or of the largest singular value.
_IN_SPAN, _OUT_OF_SPAN, _DEPENDENT, _INDEPENDENT = 1e-11, 1e-6, 1e-13, 1e-8
_POINTS_PER_ATOM = 4
_MOST_ATOMS = {"standard": 512, "thorough": 4096}


def listed_norm(problem: Problem, fitting: Fitting) -> Finding:
    """Infinite unless the target lies in the atoms' span."""
    dictionary, finding = fitting.dictionary, Finding()
    assert isinstance(dictionary, Finite)
    order = np.arange(len(dictionary.atoms))
    if len(order) <= _MOST_ATOMS[fitting.request.barron]:
        order = np.argsort(-np.abs(_from_values(problem, fitting, dictionary, finding)), kind="stable")
    exact = exact_combination(problem.target.program, [dictionary.atoms[index].program for index in order])
    if exact is not None:
        finding.verdict = "undecided"
        finding.offer_upper(total(abs(arb(factor)) for factor in exact), "the formula, as a combination of the atoms")
    return finding


def _from_values(problem: Problem, fitting: Fitting, dictionary: Finite, finding: Finding) -> Array:
    """Adds the estimate and the lower bound to `finding`, and gives the coefficients."""
    atoms, in_l2 = dictionary.every_atom(), replace(fitting, request=fitting.request.model_copy(update={"norm": "L2"}))
    [rows] = draw_sample(in_l2, max(2048, _POINTS_PER_ATOM * len(atoms)), atoms, fitting.random(0, 3)).groups
    matrix, values = dictionary.on_rows(rows, atoms).cpu().numpy(), rows.values.cpu().numpy() * fitting.survey.scale
    lengths = np.linalg.norm(matrix, axis=0) + 1e-300
    left, singular, right = linalg.svd(matrix / lengths, full_matrices=False)
    lengths *= dictionary.heights.cpu().numpy()
    rank, size = int((singular > _DEPENDENT * singular[0]).sum()), float(np.linalg.norm(values))
    left, singular, right = left[:, :rank], singular[:rank], right[:rank]
    components = left.T @ values
    distance = float(np.linalg.norm(values - left @ components)) / (size or 1.0)
    coefficients, pairing = _least_l1(right * lengths, components / singular)
    value = float(np.abs(coefficients).sum())
    if distance > _OUT_OF_SPAN and (not rank or singular[-1] > _INDEPENDENT * singular[0]):
        finding.decide("diverging", f"the target is outside the atoms' span, by {distance:.2g} of its L2 norm")
    elif distance < _IN_SPAN:
        blur = size * max(distance, 1e-15) * float(np.abs(right.T / lengths[:, None] / singular).sum())
        finding.estimate = Estimate(value, blur, "the least l1 norm of coefficients that fit it to rounding")
    if value:
        points = fitting.domain.to_user(rows.points[:, :-1])
        roots = rows.weights.cpu().numpy()
        finding.offer_lower(_certificate(problem, dictionary, points, left, roots, pairing / singular), "duality")
    return coefficients


def _least_l1(system: Array, wanted: Array) -> tuple[Array, Array]:
    """The least |a|_1 with system @ a = wanted, and multipliers y with |y @ system| <= 1."""
    if len(system) == system.shape[1]:
        coefficients = linalg.solve(system, wanted, assume_a="general")
        is_used = np.abs(coefficients) > 1e-12 * np.abs(coefficients).max()
        return coefficients, linalg.solve(system.T, np.sign(coefficients) * is_used, assume_a="general")
    size, unit = np.abs(wanted).max(initial=0), np.abs(system).max(initial=0)
    if not size:
        return np.zeros(system.shape[1]), wanted
    solution = linprog(np.ones(2 * system.shape[1]), A_eq=np.hstack([system, -system]) / unit, b_eq=wanted / size)
    if not solution.success or solution.x is None:
        return linalg.lstsq(system, wanted)[0], 0 * wanted
    return np.subtract(*np.split(solution.x, 2)) * size / unit, solution.eqlin.marginals / unit


def _certificate(
    problem: Problem, dictionary: Finite, points: torch.Tensor, basis: Array, roots: Array, pairing: Array
) -> Certificate | None:
    """Moves the multipliers to as few points as the span has dimensions, and pairs them with every atom in balls."""
    rank = basis.shape[1]
    if rank * sum(len(atom.program.instructions) for atom in dictionary.atoms) > problem.budget.point_steps:
        return None
    chosen = linalg.qr(basis.T, mode="r", pivoting=True)[1][:rank]
    weights, where = (roots[chosen] * linalg.solve(basis[chosen].T, pairing)).tolist(), points[chosen].tolist()
    supremum = arb(0)
    for atom in dictionary.atoms:
        values = [value for value in enclose_values(replace(problem, target=atom), where) if value is not None]
        if len(values) < rank:
            return None
        supremum = supremum.max(abs(total(value * weight for value, weight in zip(values, weights, strict=True))))
    certificate = certify(problem, "variation_norm", 0, where, weights, supremum)
    return certificate and certificate.model_copy(update={"power": None})
