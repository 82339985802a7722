"""The gauge norm in one variable: which way each piece should face, and what the remaining polynomial costs."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from flint import arb, arb_poly, fmpq
from scipy.optimize import linprog

from ridgelab_numerics.barron.exact import total
from ridgelab_numerics.barron.total_variation.measure import LineMeasure
from ridgelab_numerics.barron.upper.polynomial_cost import ridge_polynomial_cost

Functional = Callable[[arb_poly], float]
"""A linear functional on polynomials of degree k."""
_KNOTS = 32


class PolynomialPart(NamedTuple):
    cost: arb
    """The gauge norm is at most the variation plus this."""
    functional: Functional
    """The dual solution, from which a certificate is built."""


def cheapest_polynomial_part(measure: LineMeasure, reach: fmpq) -> PolynomialPart | None:
    """Knots may lie within `reach` of the middle of the interval, which is at least its length.

    Turning a share of a piece to face left is free, and adds that share of (end - start) to the polynomial. The atom
    (t - b)^k costs 1 if b is outside the interval, and 2 inside, as a pair. That is a linear program with k + 1 rows.
    """
    partition = measure.partition
    power, half = partition.power, (partition.high - partition.low) / 2
    centered = arb_poly([partition.low + half, half])
    turns = [(piece.end - piece.start)(centered) for piece in measure.pieces]
    start = measure.start(centered)
    table = np.array([[float(polynomial[j]) for j in range(power + 1)] for polynomial in (start, *turns)])
    scale = float(np.abs(table).max()) or 1.0
    if not math.isfinite(scale):
        return None
    limit = float(reach / half) * (1 - 1e-15)
    nodes = (1 - np.cos(np.linspace(0, np.pi, _KNOTS + 1))) / 2
    outer = np.minimum(limit, (limit - 1) * nodes + 1) if limit < 4 else np.geomspace(1, limit, _KNOTS + 1)
    knots = np.concatenate([outer, -outer, nodes, -nodes])
    costs = np.repeat([1.0, 2.0], 2 * len(nodes))
    sizes = np.maximum(1, np.abs(knots)) ** power
    atoms = np.array([math.comb(power, j) * (-knots) ** (power - j) / sizes for j in range(power + 1)])
    program = linprog(
        np.concatenate([costs / sizes, costs / sizes, np.zeros(len(turns))]),
        A_eq=np.hstack([atoms, -atoms, -table[1:].T / scale]),
        b_eq=table[0] / scale,
        bounds=[(0, None)] * (2 * len(knots)) + [(0, 1)] * len(turns),
        method="highs-ds",
        options={"presolve": False, "primal_feasibility_tolerance": 1e-10, "dual_feasibility_tolerance": 1e-10},
    )
    if program.x is None:
        return None
    positive, negative, shares = np.split(program.x, [len(knots), 2 * len(knots)])
    amounts = [
        (arb(amount) * scale, knot, cost)
        for amount, knot, cost in zip((positive - negative) / sizes, knots, costs, strict=True)
        if amount
    ]
    left = sum((turn * arb(share) for turn, share in zip(turns, shares.clip(0, 1), strict=True) if share), start)
    left = sum((-amount * arb_poly([-knot, 1]) ** power for amount, knot, _ in amounts), left)
    paid = total(abs(amount) * cost for amount, _, cost in amounts) + ridge_polynomial_cost(left, power, arb(1))
    prices = program.eqlin.marginals.tolist()

    def functional(polynomial: arb_poly) -> float:
        scaled = polynomial(centered)
        return float(total(scaled[j] * price for j, price in enumerate(prices)) / half**power)

    return PolynomialPart(paid / half**power, functional)
