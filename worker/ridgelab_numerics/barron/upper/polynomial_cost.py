"""Upper bounds on what polynomials cost in ReLU^k atoms."""

import math
from collections.abc import Sequence
from functools import cache
from typing import SupportsInt

from flint import arb, arb_poly, fmpq, fmpq_mat, fmpq_mpoly

from ridgelab_numerics.barron.exact import total
from ridgelab_numerics.barron.shape import Shape

_KNOTS = [fmpq(quarters, 4) for quarters in (8, -8, 4, -4, 6, -6, 5)]


@cache
def _power_costs(power: int) -> list[fmpq]:
    """Of t^j for each j <= k on [-1, 1], written in k + 1 atoms whose knots lie outside."""
    rows = [[math.comb(power, j) * knot ** (power - j) for knot in _KNOTS[: power + 1]] for j in range(power + 1)]
    inverse = fmpq_mat(rows).inv()
    return [sum((abs(inverse[atom, j]) for atom in range(power + 1)), fmpq(0)) for j in range(power + 1)]


def ridge_polynomial_cost(polynomial: arb_poly, power: int, radius: arb) -> arb:
    """Of a polynomial of degree <= k in w.(x - center), for a unit w, on a domain of the given radius."""
    return total(abs(polynomial[j]) * cost / radius ** (power - j) for j, cost in enumerate(_power_costs(power)))


def low_degree_cost(centered: fmpq_mpoly, power: int, radius: arb) -> arb:
    """Of the part of degree <= k of a polynomial in x - center. Polarisation writes monomials as means of ridges."""
    sizes = [arb(0)] * (power + 1)
    slope = arb(0)
    for exponents, coefficient in centered.terms():
        degree = int(sum(exponents))
        if degree == 1 <= power:
            slope += coefficient**2
        elif degree <= power:
            sizes[degree] += abs(coefficient) * _polarisation(exponents, degree)
    if power == 1:  # The atoms w.x + 2R and -w.x + 2R pay for slope and constant at once.
        return slope.sqrt().max(sizes[0] / (2 * radius))
    if power:
        sizes[1] = slope.sqrt()
    return ridge_polynomial_cost(arb_poly(sizes), power, radius)


def high_degree_cost(centered: fmpq_mpoly, power: int, shape: Shape) -> arb:
    """Of the part of degree > k. Each ridge t^m is made of atoms that face away from the centre, with no polynomial."""
    cost = arb(0)
    for exponents, coefficient in centered.terms():
        degree = int(sum(exponents))
        if degree > power:
            factors = [(int(count), half) for count, half in zip(exponents, shape.half_sides, strict=True) if count]
            length = arb(sum(count**2 for count, _ in factors)).sqrt()
            extent = shape.radius if shape.is_ball else total(arb(count * half) for count, half in factors) / length
            ridge = 2 * math.comb(degree, power) * extent ** (degree - power)
            cost += abs(coefficient) * _polarisation(exponents, degree) * ridge
    return cost


def _polarisation(exponents: Sequence[SupportsInt], degree: int) -> arb:
    """x^alpha is a mean of +-(v.x)^m / m! over vectors v with |v_l| <= alpha_l."""
    counts = [int(count) for count in exponents if count]
    if len(counts) < 2:
        return arb(1)
    return arb(sum(count**2 for count in counts)).sqrt() ** degree / math.factorial(degree)
