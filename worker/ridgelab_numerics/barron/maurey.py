"""Maurey's lemma: some network of width n is within norm * (size of an atom) / sqrt(n) of the target."""

import math

from flint import arb, fmpq

from ridgelab_numerics.barron.exact import above, total
from ridgelab_numerics.barron.shape import Shape
from ridgelab_schemas.barron import BarronNorm, Maurey, MaureyRow, NormKind
from ridgelab_schemas.dictionary import ReluSpec
from ridgelab_schemas.request import JobRequest


def maurey_bound(
    request: JobRequest, shape: Shape, source: NormKind, norm: BarronNorm, widths: list[int]
) -> Maurey | None:
    size = norm.estimate if norm.upper is None else norm.upper
    constant = math.inf if size is None else above(size * atom_size(request, shape))
    if constant == math.inf:
        return None
    rows = [MaureyRow(width=width, error=above(constant / arb(width).sqrt())) for width in widths if width > 0]
    return Maurey(status="estimate" if norm.upper is None else "bound", source=source, constant=constant, rows=rows)


def atom_size(request: JobRequest, shape: Shape) -> arb:
    """Bounds the job's norm of every atom of unit cost. Not finite for cosines of smoothness below 1 in H1."""
    dictionary, has_gradient = request.dictionary, request.norm == "H1"
    if isinstance(dictionary, ReluSpec):
        power = dictionary.power
        mean_square = _mean_power(shape, 2 * power) + (
            power**2 * _mean_power(shape, 2 * power - 2) if has_gradient else 0
        )
    elif not has_gradient:
        mean_square = arb(1)
    elif dictionary.smoothness < 1:
        return arb.pos_inf()
    else:  # The largest value of 2 pi f / (1 + f)^s over frequencies f.
        s = arb(dictionary.smoothness)
        mean_square = (2 * arb.pi() * ((s - 1) ** (s - 1) if s > 1 else 1) / s**s).max(arb(1)) ** 2
    return (_volume(shape) * mean_square).sqrt()


def _mean_power(shape: Shape, exponent: int) -> arb:
    """Of w.x + 2R. Odd moments of w.x vanish, and even ones are at most its variance times powers of R."""
    radius = shape.radius
    variance = max(shape.half_sides) ** 2 / (shape.dim + 2 if shape.is_ball else 3)
    terms = (
        math.comb(exponent, j) * (2 * radius) ** (exponent - j) * radius ** (j - 2) for j in range(2, exponent + 1, 2)
    )
    return (2 * radius) ** exponent + variance * total(terms)


def _volume(shape: Shape) -> arb:
    if shape.is_ball:
        return (shape.radius * arb.pi().sqrt()) ** shape.dim / arb(fmpq(shape.dim + 2, 2)).gamma()
    return math.prod((arb(2 * half) for half in shape.half_sides), start=arb(1))
