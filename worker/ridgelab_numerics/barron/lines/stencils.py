"""Certificates on a line, made of finite differences whose points and weights are exact in float64."""

import itertools
import math
from collections.abc import Sequence
from typing import NamedTuple

from flint import arb, arb_poly, fmpq

from ridgelab_numerics.barron.certificate import certify, enclose_values
from ridgelab_numerics.barron.exact import binary, power_of_two_below, total
from ridgelab_numerics.barron.lines.line import Line
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.total_variation.gauge import Functional
from ridgelab_numerics.barron.total_variation.partition import Piece
from ridgelab_schemas.barron import Certificate

_CANCELLED_BITS = 30
_STEEP_BITS = 100
_WEIGHT_BITS = 30
_BIAS_NODES = 128


class Site(NamedTuple):
    """The points start + j * step for j <= k. Their k-th difference over step^k is about f^(k)."""

    start: fmpq
    step: fmpq


def sites_of(pieces: Sequence[Piece], line: Line, power: int, turning_only: bool) -> list[Site]:
    """Just inside the ends of the pieces; for a seminorm, only where f^(k) turns."""
    sites: list[Site] = []
    heights: list[arb] = []
    height = arb(0)
    for piece in pieces:
        before, height = height, (height + piece.mass).mid() if piece.mass.is_finite() else height
        room = (piece.high - piece.low) / (2 * power + 6)
        if room >= line.quantum:
            bits = _STEEP_BITS // max(power, 1) if piece.is_steep else _CANCELLED_BITS // (power + 1)
            step = max(line.quantum, power_of_two_below(room) / 2**bits)
            if not heights or before != heights[-1]:
                sites.append(Site(((piece.low / step).floor() + 2) * step, step))
                heights.append(before)
            sites.append(Site(((piece.high / step).ceil() - 2 - power) * step, step))
            heights.append(height)
    if not turning_only:
        return sites
    rises = [(index, b > a) for index, (a, b) in enumerate(itertools.pairwise(heights)) if a != b]
    runs = [list(run) for _, run in itertools.groupby(rises, key=lambda rise: rise[1])]
    return [sites[runs[0][0][0]], *(sites[run[-1][0] + 1] for run in runs)] if runs else []


def certify_on_line(
    problem: Problem, line: Line, sites: Sequence[Site], power: int, functional: Functional | None = None
) -> Certificate | None:
    """For the seminorm; or, in one dimension, for the gauge norm, given how to value polynomials."""
    most = min(problem.most_certified_points, problem.budget.line_samples // (2 * power + 2))
    sites = sites[: most // (power + 1)]
    knots = [site.start + j * site.step for site in sites for j in range(power + 1)]
    points = line.points(problem, problem.tensor([float(knot) for knot in knots])).tolist()
    values = enclose_values(problem, points)
    usable: list[tuple[Site, int]] = []
    derivatives: list[arb] = []
    for first, site in zip(range(0, len(knots), power + 1), sites, strict=True):
        known = [value for value in values[first : first + power + 1] if value is not None]
        if len(known) > power:
            usable.append((site, first))
            derivatives.append(total(value * c for value, c in zip(known, _difference(power, site.step), strict=True)))
    if len(usable) < 2:
        return None
    spans = itertools.pairwise(site.start for site, _ in usable)
    signs = (1 if b.mid() > a.mid() else -1 for a, b in itertools.pairwise(derivatives))
    levels = [0, *(_level(sign, *span, power, functional) for sign, span in zip(signs, spans, strict=True)), 0]
    stencils = [(*entry, power, a - b) for entry, (a, b) in zip(usable, itertools.pairwise(levels), strict=True)]
    if functional:
        site, first = usable[0]
        for order in range(power + 1):
            share = functional(arb_poly([-site.start, 1]) ** order) * math.factorial(power) / math.factorial(order)
            stencils.append((site, first, order, _shortened(share)))
    rows = [
        (first + j, float(c * binary(float(size))))
        for site, first, order, size in stencils
        if size
        for j, c in enumerate(_difference(order, site.step))
    ]
    reach = line.high - line.low + problem.shape.center_rounding if functional else None
    supremum = _supremum(
        [(knots[row], binary(weight)) for row, weight in rows], power, (line.low + line.high) / 2, reach
    )
    if supremum is None:
        return None
    return certify(
        problem,
        "variation_norm" if functional else "variation_seminorm",
        power,
        [points[row] for row, _ in rows],
        [weight for _, weight in rows],
        supremum * line.speed**power,
        [values[row] for row, _ in rows],
    )


def _difference(order: int, step: fmpq) -> list[fmpq]:
    return [(-1) ** (order - j) * math.comb(order, j) / step**order for j in range(order + 1)]


def _level(sign: int, low: fmpq, high: fmpq, power: int, functional: Functional | None) -> float:
    """The pairing with atoms whose knot lies between two sites: as large as it can be for both ways of facing."""
    if not functional:
        return sign
    knots = (low + (high - low) * fmpq(quarter, 4) for quarter in range(5))
    level = sign * min(1, 1 + min(sign * functional(arb_poly([-knot, 1]) ** power) for knot in knots))
    return math.ldexp(round(math.ldexp(level, _WEIGHT_BITS)), -_WEIGHT_BITS)


def _shortened(value: float) -> float:
    mantissa, exponent = math.frexp(value)
    return math.ldexp(round(math.ldexp(mantissa, 45)), exponent - 45)


def _supremum(masses: list[tuple[fmpq, fmpq]], power: int, center: fmpq, reach: fmpq | None) -> arb | None:
    """Over all atoms with knots within `reach` of the centre. Without a reach, polynomials must pair to exactly 0."""
    if reach is None:
        best, moments = _sweep(masses, power)
        return None if any(moments) else arb(best)
    nodes = [(center + reach * fmpq(node, _BIAS_NODES), fmpq(0)) for node in range(-_BIAS_NODES, _BIAS_NODES + 1)]
    return arb(max(_sweep([(side * knot, weight) for knot, weight in masses + nodes], power)[0] for side in (-1, 1)))


def _sweep(masses: list[tuple[fmpq, fmpq]], power: int) -> tuple[fmpq, list[fmpq]]:
    """Bounds |sum g (t - b)_+^k| as b falls, in exact arithmetic. Also gives the moments of all the masses.

    Moving the moments from one knot to the next passes through the Bernstein coefficients of that interval.
    """
    masses = sorted(masses, key=lambda mass: mass[0], reverse=True)
    best, moments = fmpq(0), [fmpq(0)] * (power + 1)
    for (previous, _), (knot, weight) in zip(masses[:1] + masses, masses, strict=False):
        if distance := previous - knot:
            row, moments = moments, []
            while row:
                best = max(best, abs(row[-1]))
                moments.append(row[0])
                row = [high + distance * low for low, high in itertools.pairwise(row)]
        moments[0] += weight
    return best, moments
