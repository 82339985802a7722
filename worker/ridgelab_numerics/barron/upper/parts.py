"""What neurons, a ridge, a radial function and a polynomial cost in ReLU^k atoms."""

import math
from dataclasses import dataclass, field

import numpy as np
from flint import arb, arb_mat, arb_poly, fmpq, fmpq_mpoly

from ridgelab_numerics.barron.budget import Meter
from ridgelab_numerics.barron.exact import binary, total
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.reading.radials import (
    farthest,
    mean_stretch,
    nearest,
    offsets_of,
    radial_center,
    radial_profile,
)
from ridgelab_numerics.barron.reading.structure import Radial, Ridge, Structure, Weights
from ridgelab_numerics.barron.reading.tape import Tape, along, extract
from ridgelab_numerics.barron.shape import Probe, Shape, Vector, dot, first_axis, length
from ridgelab_numerics.barron.total_variation.gauge import cheapest_polynomial_part
from ridgelab_numerics.barron.total_variation.junction import Divergence
from ridgelab_numerics.barron.total_variation.measure import LineMeasure
from ridgelab_numerics.barron.upper.polynomial_cost import high_degree_cost, low_degree_cost, ridge_polynomial_cost
from ridgelab_numerics.barron.upper.radial import radial_variation

_GENEROUS_STEPS = 5000
_FRUGAL_TOLERANCE = 1e-3
_SHARP = 0.02
_LARGEST_POLYNOMIAL = 1_000_000


@dataclass
class Part:
    kind: str
    seminorm: arb
    gauge: arb
    """The upper ends of both balls are bounds."""
    estimate: float
    """Of what these atoms cost, without the slack of the bound. Infinite if that slack is too large to tell."""
    is_cheapest: bool
    """Whether a theorem says that no other atoms would cost less."""
    is_atomic: bool = False
    probe: Probe | None = None
    """Along which the part varies most."""
    hyperplanes: list[list[float]] = field(default_factory=list)
    """Rows (w, b) for w.(x - center) + b, where the part has a kink."""
    least: float = 0.0
    """An estimate of its seminorm on a ball within the domain."""


def neuron_part(problem: Problem, structure: Structure, ridge: Ridge, terms: Weights, power: int) -> Part | None:
    """None unless every term is a neuron."""
    shape, direction = problem.shape, _direction(ridge, problem.shape)
    middle, (low, high) = dot(direction, shape.center), shape.shadow(direction)
    sides: dict[fmpq, tuple[fmpq, fmpq]] = {}
    for index, weight in terms.items():
        hinge = structure.hinges[index]
        if hinge is None or hinge.degree != power:
            return None
        below, above = sides.get(-hinge.form[0], (fmpq(0), fmpq(0)))
        sides[-hinge.form[0]] = below + weight * hinge.below, above + weight * hinge.above
    speed = length(direction)
    cutting = {knot: sizes for knot, sizes in sides.items() if low < knot < high}
    seminorm = total(arb(abs(above - below)) for below, above in cutting.values()) * speed**power
    gauge = total(arb(abs(above) + abs(below)) for below, above in cutting.values()) * speed**power
    for knot, (below, above) in sides.items():
        if knot not in cutting:
            size = abs(above if knot <= low else below)
            polynomial = arb_poly([middle - knot, speed]) ** power * arb(size)
            is_atom = abs(middle - knot) <= 2 * shape.radius * speed
            gauge += size * speed**power if is_atom else ridge_polynomial_cost(polynomial, power, shape.radius)
    hyperplanes = [[*map(float, direction), float(middle - knot)] for knot in cutting]
    return Part("neurons", seminorm, gauge, float(seminorm), True, True, (shape.center, direction), hyperplanes)


def ridge_part(problem: Problem, tape: Tape, ridge: Ridge, terms: Weights, power: int, meter: Meter) -> Part | None:
    """`meter` is this ridge's share. A small one buys a coarser partition, and no choice of which way atoms face."""
    is_frugal = meter.left < _GENEROUS_STEPS
    if meter.empty:
        return None
    shape, direction = problem.shape, _direction(ridge, problem.shape)
    profile = extract(tape, terms, along([fmpq(0)] * shape.dim, first_axis(direction)))
    (low, high), speed = shape.shadow(direction), length(direction)
    try:
        measure = LineMeasure.of(profile, low, high, power, meter)
        measure.partition.refine(_FRUGAL_TOLERANCE if is_frugal else problem.budget.tolerance)
    except Divergence:
        return None
    middle, reach = (low + high) / 2, max(high - low, (2 * shape.radius * speed).lower().fmpq())
    polynomial = ridge_polynomial_cost(measure.start(arb_poly([middle, speed])), power, shape.radius)
    if not is_frugal and (cheapest := cheapest_polynomial_part(measure, reach)):
        polynomial = cheapest.cost * speed**power
    seminorm, estimate = measure.variation * speed**power, measure.mass * speed**power
    is_settled = bool(measure.slack <= _SHARP * measure.mass) or not meter.empty
    kinks = [[*map(float, direction), float(middle - piece.low)] for piece in measure.pieces if piece.low == piece.high]
    return Part(
        "ridges",
        seminorm,
        seminorm + polynomial,
        float(estimate) if is_settled else math.inf,
        is_settled and shape.has_spanning_chord(direction),
        measure.is_atomic,
        (shape.center, direction),
        kinks,
    )


def radial_part(problem: Problem, tape: Tape, radial: Radial, terms: Weights, power: int, meter: Meter) -> Part | None:
    if meter.empty:
        return None
    shape = problem.shape
    metric = [entry for entry in radial.metric if entry]
    center = radial_center(radial, shape)
    distance = length(offsets_of(radial, shape))
    inner = nearest(radial, shape) if set(metric) == {1} else 0.0
    profile = radial_profile(tape, radial, terms)
    found = radial_variation(profile, len(metric), farthest(radial, shape), inner, power, meter)
    if found is None:
        return None
    stretch = mean_stretch(metric, power)
    seminorm = found.upper * stretch
    gauge = arb.pos_inf()
    if shape.contains(center):  # Then every outward atom that is not zero cuts the domain, so its bias is allowed.
        linear = arb_poly([distance, 1]) * arb(max(metric)).sqrt()
        majorant = arb_poly([abs(coefficient) for coefficient in found.taylor.coeffs()])(linear)
        gauge = seminorm + ridge_polynomial_cost(majorant, power, shape.radius)
    estimate = found.estimate * float(stretch)
    is_round = shape.is_ball and set(metric) == {1} and list(center) == list(shape.center)
    is_settled = bool(seminorm <= (1 + 5 * _SHARP) * estimate)
    estimate = estimate if is_settled else math.inf
    probe = center, first_axis(radial.metric)
    return Part("radial functions", seminorm, gauge, estimate, is_round and is_settled, probe=probe, least=found.inner)


def polynomial_part(problem: Problem, polynomial: fmpq_mpoly, power: int) -> Part | None:
    """None if it has too many terms once it is expanded about the centre."""
    shape, ring = problem.shape, polynomial.context()
    degree = polynomial.total_degree()
    growth = math.comb(degree + min(degree, shape.dim), degree) if any(shape.center) and degree > 2 else 1
    if len(polynomial) * growth * shape.dim > _LARGEST_POLYNOMIAL:
        return None
    centered = polynomial.compose(*(x + middle for x, middle in zip(ring.gens(), shape.center, strict=True)))
    if degree == 1 > power:
        slopes = [centered.derivative(axis).leading_coefficient() for axis in range(shape.dim)]
        low, high = shape.shadow(slopes)
        seminorm, is_cheapest = arb(high - low), shape.has_spanning_chord(slopes)
    elif degree == 2 and power == 1:
        seminorm, is_cheapest = _quadratic_cost(centered, shape)
    else:
        seminorm, is_cheapest = high_degree_cost(centered, power, shape), degree <= power
    gauge = seminorm + low_degree_cost(centered, power, shape.radius)
    return Part("a polynomial", seminorm, gauge, float(seminorm), is_cheapest, is_atomic=degree <= power)


def _quadratic_cost(quadratic: fmpq_mpoly, shape: Shape) -> tuple[arb, bool]:
    """As ridges along its eigenvectors, which on a ball is cheapest: 4 R times the nuclear norm."""
    axes = range(shape.dim)
    slopes = [quadratic.derivative(axis) for axis in axes]
    matrix = [[slope.derivative(axis).leading_coefficient() / 2 for axis in axes] for slope in slopes]
    scale = max(abs(entry) for row in matrix for entry in row)
    eigenvalues, vectors = np.linalg.eigh([[float(entry / scale) for entry in row] for row in matrix])
    stretched = arb_mat(vectors.tolist()) * arb_mat(np.diag(eigenvalues).tolist()) * scale
    residual = arb_mat(matrix) - stretched * arb_mat(vectors.T.tolist())
    cost = 8 * shape.radius * total(abs(entry) for entry in residual.entries())
    for eigenvalue, vector in zip(eigenvalues.tolist(), vectors.T.tolist(), strict=True):
        direction = [binary(entry) for entry in vector]
        low, high = shape.shadow(direction)
        cost += 2 * (high - low) * length(direction) * abs(eigenvalue) * scale
    is_diagonal = not any(matrix[row][column] for row in axes for column in range(row))
    sides = {half for axis, half in enumerate(shape.half_sides) if matrix[axis][axis]}
    return cost, shape.is_ball or (is_diagonal and len(sides) == 1)


def _direction(ridge: Ridge, shape: Shape) -> Vector:
    return [ridge.slopes[axis] for axis in range(shape.dim)]
