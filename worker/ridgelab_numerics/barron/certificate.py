"""Turns points, weights and a bound on their supremum into a lower bound, with the target in ball arithmetic."""

import math
import operator
from collections.abc import Callable, Sequence
from functools import partial

from flint import arb

from ridgelab_numerics.barron.exact import above, below, intended, total
from ridgelab_numerics.barron.problem import Problem
from ridgelab_schemas.barron import Certificate, NormKind

_NEIGHBOURHOOD = 2.0**-280
_SHARPNESS = 2.0**-40
_SPARE_DIGITS = 20
_BLOCK_POINTS = 256


def enclose_values(problem: Problem, points: Sequence[Sequence[float]]) -> list[arb | None]:
    """Each ball holds the target's values on a tiny neighbourhood, so a point's own stray value cannot mislead.

    None where the target is undefined or jumps.
    """
    program = problem.target.program
    halos = [arb(0, arb(half) * _NEIGHBOURHOOD) for half in problem.shape.half_sides]
    values: list[arb] = []
    for first in range(0, len(points), _BLOCK_POINTS):
        block = points[first : first + _BLOCK_POINTS]
        variables: list[list[arb]] = [[]] * program.dim
        for axis in problem.axes:
            variables[axis] = [halos[axis] + point[axis] for point in block]
        results = program.run(variables, partial(_constant, len(block)), _apply)
        values += results[len(program.instructions) - 1]
    scale = max((abs(value.mid()) for value in values if value.is_finite()), default=arb(0))
    return [value if value.is_finite() and value.rad() <= _SHARPNESS * scale else None for value in values]


def certify(
    problem: Problem,
    kind: NormKind,
    order: float,
    points: Sequence[Sequence[float]],
    weights: Sequence[float],
    supremum: arb,
    values: Sequence[arb | None] | None = None,
    leak: float = 0.0,
) -> Certificate | None:
    """`order` is the power or the smoothness. The true weights may differ from these by `leak`, in the l1 norm."""
    known = [value for value in values or enclose_values(problem, points) if value is not None]
    if not known or len(known) < len(points):
        return None
    pairing = abs(total(value * weight for value, weight in zip(known, weights, strict=True)))
    pairing -= leak * max(value.abs_upper() for value in known)
    bound = above(supremum)
    lower = below(pairing / bound)
    if not 0 < lower < math.inf:
        return None
    cancelled = total(abs(value * weight) for value, weight in zip(known, weights, strict=True)) / pairing
    digits = _SPARE_DIGITS + int(float(cancelled.upper().log_base(10)))
    return Certificate(
        kind=kind,
        power=None if kind == "spectral" else int(order),
        smoothness=order if kind == "spectral" else None,
        center=[float(x) for x in problem.shape.center],
        bias_limit=float(2 * problem.shape.radius),
        points=[list(point) for point in points],
        weights=list(weights),
        values=[value.mid().str(digits, radius=False) for value in known],
        supremum=bound,
        lower=lower,
    )


def _constant(count: int, value: float) -> list[arb]:
    return [arb(intended(value))] * count


def _apply(operation: str, operands: list[list[arb]]) -> list[arb]:
    return list(map(_OPERATIONS.get(operation) or getattr(arb, operation), *operands))


def _step(a: arb, negative: arb, zero: arb, positive: arb) -> arb:
    if a.is_zero() or not a.is_finite():
        return zero if a.is_zero() else arb.nan()
    return negative if a < 0 else positive if a > 0 else negative.union(zero).union(positive)


def _pow(a: arb, b: arb) -> arb:
    """Arb's own power is undefined on a ball around 0, even for a whole exponent."""
    return arb(0, a.abs_upper() ** b) if a.contains(0) and b > 0 else a**b


_OPERATIONS: dict[str, Callable[..., arb]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "negative": operator.neg,
    "abs": operator.abs,
    "minimum": arb.min,
    "maximum": arb.max,
    "pow": _pow,
    "sqrt": lambda a: _pow(a, arb(0.5)),
    "sign": lambda a: _step(a, arb(-1), arb(0), arb(1)),
    "less": lambda a, b: _step(a - b, arb(1), arb(0), arb(0)),
    "less_equal": lambda a, b: _step(a - b, arb(1), arb(1), arb(0)),
    "where": lambda condition, a, b: _step(condition, a, b, a),
}
