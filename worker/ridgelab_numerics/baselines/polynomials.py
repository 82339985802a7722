"""The best polynomial of each total degree."""

import math
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.baselines.ladder import MAX_COLUMNS, Skipped, allowance, best_coefficients, over_budget, tabulate
from ridgelab_numerics.baselines.legendre import LegendreBasis, degrees
from ridgelab_numerics.domain import Box
from ridgelab_numerics.measuring import Meter
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.quadrature.panels import merge_edges, panel_rule
from ridgelab_numerics.quadrature.rule import Quadrature
from ridgelab_numerics.quadrature.scattered import onto_boundary, scattered_rule
from ridgelab_numerics.solver.factoring import Precision
from ridgelab_schemas.baselines import BaselineRow
from ridgelab_schemas.norm import partial_axes
from ridgelab_schemas.simplices import EPSILON

# Heuristics. At r scattered points a coefficient, least squares misses the best error by a share of about 1/(2r).
_POINTS_PER_COEFFICIENT = (32, 16, 12)
_FEWEST_POINTS = 2**13
_GAUSS_EXCESS = {1: (6.0,), 2: (3.0, 1.5), 3: (1.5, 1.2)}
"""By dimension: points an axis, over those that the polynomials alone would need."""
_LARGEST_CANCELLATION = 1e-2


class Polynomial:
    def __init__(self, problem: Problem, basis: LegendreBasis, coefficients: Tensor) -> None:
        self.domain, self.basis, self.coefficients = problem.domain, basis, coefficients * problem.survey.scale

    def __len__(self) -> int:
        return math.isqrt(len(self.basis))

    def partials(self, points: Tensor, order: int) -> Tensor:
        return self.basis.values(self.coefficients, self.domain.from_user(points), partial_axes(self.domain.dim, order))

    def breakpoints(self) -> Tensor:
        return _chebyshev_edges(self.basis.degree, self.domain.center)


def polynomial_rows(problem: Problem, meter: Meter, parameters: int) -> Iterator[BaselineRow]:
    least = math.inf
    for degree, count in degrees(problem.domain.dim, parameters):
        fitted = _best_polynomial(problem, degree, count)
        error = meter.measure(fitted).error.value
        # Off the box the basis is not orthogonal. Where its terms cancel this far, rounding has shaped the fit.
        rounding = EPSILON * float(fitted.coefficients.abs().sum()) * problem.domain.volume ** (1 / problem.norm.p)
        if rounding > _LARGEST_CANCELLATION * error and fitted.coefficients.abs().max() > 1e6 * problem.survey.scale:
            raise Skipped(f"on this domain, degree {degree} is too ill-conditioned for float64.", count)
        least = min(least, error)  # A polynomial of lower degree is one of this degree too.
        yield BaselineRow(parameters=count, error=least, degree=degree)


def _best_polynomial(problem: Problem, degree: int, count: int) -> Polynomial:
    domain, p = problem.domain, problem.norm.p
    partials = [axes for order in range(problem.order + 1) for axes in partial_axes(domain.dim, order)]
    is_orthogonal = isinstance(domain, Box) and not problem.order
    precision, passes = (Precision.DOUBLE, 1) if is_orthogonal else (Precision.TWO_PASS, 3)
    affordable = allowance(problem.request, p) / (count**2 * len(partials) * passes)
    size = next((size for size in _rule_sizes(problem, degree, count) if size <= affordable), None)
    if size is None or count > MAX_COLUMNS:
        raise over_budget(problem.request, count)
    basis = LegendreBasis(degree, domain.half_sides)
    points, weights, values = tabulate(problem, _rule(problem, degree, max(_FEWEST_POINTS, size)))
    coefficients = best_coefficients(
        values,
        weights,
        p,
        lambda weights, values: basis.least_squares(points, weights, values, partials, precision),
        lambda coefficients: basis.values(coefficients, points, partials),
    )
    return Polynomial(problem, basis, coefficients)


def _has_gauss_rule(problem: Problem) -> bool:
    domain = problem.domain
    return domain.dim == 1 or (isinstance(domain, Box) and domain.dim in _GAUSS_EXCESS and not problem.survey.foci)


def _rule_sizes(problem: Problem, degree: int, count: int) -> list[int]:
    """From the best to the least that will do."""
    if _has_gauss_rule(problem):
        return [math.ceil(excess * (degree + 1)) ** problem.domain.dim for excess in _GAUSS_EXCESS[problem.domain.dim]]
    return [density * count for density in _POINTS_PER_COEFFICIENT]


def _rule(problem: Problem, degree: int, count: int) -> Quadrature:
    domain, dim = problem.domain, problem.domain.dim
    if problem.edges is not None:
        edges = merge_edges(domain, problem.edges, _chebyshev_edges(max(degree, 256), domain.center))
        rule = panel_rule(edges, 12)
    elif _has_gauss_rule(problem):
        nodes, weights = map(domain.center.new_tensor, np.polynomial.legendre.leggauss(round(count ** (1 / dim))))
        rule = Quadrature(torch.cartesian_prod(*[nodes] * dim), torch.cartesian_prod(*[weights / 2] * dim).prod(1))
    else:
        rule = scattered_rule(domain, problem.survey.foci, count, problem.random(degree + 1, 2))
    if problem.norm.p < math.inf:
        return rule
    # The largest error is often on the boundary, where a rule has no points.
    outer = rule.points[domain.gauge(rule.points).topk(len(rule.points) // 4).indices]
    rim = onto_boundary(domain, outer, problem.random(degree + 1, 3)) * (1 - 16 * domain.resolution)
    return Quadrature(torch.cat([rule.points, rim]), torch.cat([rule.weights, rule.weights.mean().expand(len(rim))]))


def _chebyshev_edges(degree: int, like: Tensor) -> Tensor:
    """Each panel holds about one wave of a polynomial of this degree."""
    return like.new_tensor(np.polynomial.chebyshev.chebpts2(degree // 2 + 2))
