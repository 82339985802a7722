"""What happens at a point where a formula in one variable is not analytic: a kink, a jump, a root or a 0/0."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from flint import arb, fmpq

from ridgelab_numerics.barron.budget import Meter
from ridgelab_numerics.barron.germs import (
    Coefficient,
    Exponent,
    Germ,
    GermArithmetic,
    Unresolved,
    ball,
    constant,
    is_zero,
)
from ridgelab_numerics.barron.jets import ANALYTIC, LARGEST_MULTIPLIED_POWER, Obstacle
from ridgelab_numerics.barron.tape import Step, Tape

_SPARE_ORDERS = 5
_ROUNDING_JUMP = 1e-12


class Divergence(Exception):
    """A proof that the derivative of the given order is not of bounded variation."""

    def __init__(self, position: float, exponent: Exponent, cause: str) -> None:
        super().__init__(cause)
        self.position, self.exponent, self.cause = position, exponent, cause


class Side(NamedTuple):
    taylor: list[arb]
    """The one-sided Taylor coefficients up to `power`."""
    spread: arb
    """The density f^(power+1) / power! lies in this ball times a positive function whose integral is 1."""


class Junction(NamedTuple):
    sides: dict[int, Side]
    """By direction: -1 and 1."""
    is_matched: bool
    """Whether the derivatives below `power` are provably continuous."""


class _Value(NamedTuple):
    germs: tuple[Germ, ...]
    agreement: Exponent
    """Below this exponent, both sides are one and the same Laurent polynomial."""

    @property
    def valuation(self) -> Exponent:
        return min(germ.valuation for germ in self.germs)


def examine(
    tape: Tape, point: Coefficient, root: Obstacle | None, sides: Sequence[int], reach: fmpq, power: int, meter: Meter
) -> Junction:
    """Expand within `reach` of a point. An irrational point is a ball, in which step `root` takes its level."""
    arithmetic = GermArithmetic(power + 2, power + _SPARE_ORDERS, meter)
    values: list[_Value | None] = []
    for index, step in enumerate(tape):
        try:
            if step.operation == "affine":
                start = constant(step.form[0] + step.form[1] * point if step.form[1] else step.form[0])
                slopes = (Germ({(1, 0): side * reach * step.form[1]}) for side in sides)
                value = _Value(tuple(arithmetic.add(start, slope) for slope in slopes), math.inf)
            else:
                value = _apply(arithmetic, step, [values[operand] for operand in step.operands])
        except Unresolved:
            values.append(None)  # Harmless in a branch that is not taken.
            continue
        if root and index == root.index:
            value = value._replace(germs=tuple(_pinned(germ, root.level) for germ in value.germs))
        values.append(_with_visible_agreement(value))
    result = _known(values[-1])
    position = float(arb(point))
    found = {
        side: _side(arithmetic, germ, side * reach, power, position)
        for side, germ in zip(sides, result.germs, strict=True)
    }
    is_matched = len(sides) == 1 or result.agreement > power - 1
    if not is_matched:
        _look_for_jump(found[-1].taylor, found[1].taylor, abs(position) + float(reach), position)
    return Junction(found, is_matched)


def _known(value: _Value | None) -> _Value:
    if value is None:
        raise Unresolved
    return value


def _pinned(germ: Germ, level: int) -> Germ:
    terms = {key: coefficient for key, coefficient in germ.terms.items() if key != (0, 0)}
    return Germ(terms | constant(fmpq(level)).terms, germ.order, germ.rest)


def _apply(arithmetic: GermArithmetic, step: Step, operands: list[_Value | None]) -> _Value:
    operation, a = step.operation, _known(operands[0])
    if operation == "add":
        b = _known(operands[1])
        return _Value(tuple(map(arithmetic.add, a.germs, b.germs)), min(a.agreement, b.agreement))
    if operation == "multiply":
        return _product(arithmetic, a, _known(operands[1]))
    if operation == "scale":
        return _Value(tuple(arithmetic.multiply(constant(step.number), germ) for germ in a.germs), a.agreement)
    if operation == "select":
        branches = [_known(operands[2 + arithmetic.sign(germ)]) for germ in a.germs]
        agreement = branches[0].agreement if branches[0] is branches[-1] else -math.inf
        return _Value(tuple(branch.germs[side] for side, branch in enumerate(branches)), agreement)
    if operation == "floor":
        return _Value(tuple(_floor(arithmetic, germ) for germ in a.germs), -math.inf)
    if operation == "power":
        return _power(arithmetic, a, step.number)
    if operation == "log":
        germs = tuple(map(arithmetic.log, a.germs))
        return _Value(germs, a.agreement if a.valuation == 0 < a.agreement else -math.inf)
    if operation == "exp":
        return _Value(tuple(map(arithmetic.exp, a.germs)), a.agreement if a.valuation >= 0 else -math.inf)
    return _Value(tuple(arithmetic.analytic(ANALYTIC[operation], germ) for germ in a.germs), a.agreement)


def _product(arithmetic: GermArithmetic, a: _Value, b: _Value) -> _Value:
    agreement = min(a.agreement + b.valuation, b.agreement + a.valuation)
    return _Value(tuple(map(arithmetic.multiply, a.germs, b.germs)), agreement)


def _power(arithmetic: GermArithmetic, a: _Value, exponent: fmpq) -> _Value:
    if exponent.q == 1 and 0 < exponent <= LARGEST_MULTIPLIED_POWER:
        half = a if exponent < 4 else _power(arithmetic, a, fmpq(exponent.p // 2))
        square = _product(arithmetic, half, half)
        return _product(arithmetic, square, a) if exponent.p % 2 else square
    germs = tuple(arithmetic.power(germ, exponent) for germ in a.germs)
    if a.agreement > a.valuation and (a.valuation == 0 or exponent.q == 1):
        return _Value(germs, a.agreement + (int(exponent.floor()) - 1) * a.valuation)
    return _Value(germs, -math.inf)


def _floor(arithmetic: GermArithmetic, germ: Germ) -> Germ:
    if germ.valuation < 0 or not abs(span := arithmetic.enclose(germ, 0)[0]) < 2.0**200:
        raise Unresolved
    nearest = fmpq(span.mid().fmpq().round())
    if not abs(span - nearest) < 1:
        raise Unresolved
    return constant(nearest - (arithmetic.sign(arithmetic.add(germ, constant(-nearest))) < 0))


def _with_visible_agreement(value: _Value) -> _Value:
    """Raise the agreement past coefficients that are exact and equal."""
    left, right = value.germs[0], value.germs[-1]
    if value.agreement == math.inf:
        return value
    limit = min(left.order, right.order)
    for a, j in left.terms.keys() | right.terms.keys():
        if value.agreement <= a < limit:
            one, other = left.terms.get((a, j), fmpq(0)), right.terms.get((a, j), fmpq(0))
            if j or a != int(a) or not is_zero(one + other if a % 2 else one - other):
                limit = a
    return value._replace(agreement=max(value.agreement, limit))


def _side(arithmetic: GermArithmetic, germ: Germ, step: fmpq, power: int, position: float) -> Side:
    singular = sorted(key for key in germ.terms if key[0] <= power and (key[1] or key[0] not in range(power + 1)))
    for a, j in singular:
        if arb(germ.terms[a, j]) != 0:
            cause = f"has a term in |t|^{float(a):.6g}{' log|t|' if j else ''}, with t the distance from there"
            raise Divergence(position, a, cause)
    tail = Germ({key: value for key, value in germ.terms.items() if key[0] > power}, germ.order, germ.rest)
    if singular or tail.valuation <= power:
        raise Unresolved
    taylor = [arb(germ.terms.get((order, 0), fmpq(0))) / step**order for order in range(power + 1)]
    if tail.valuation == math.inf:
        return Side(taylor, arb(0))
    density = (power + 1) * arithmetic.enclose(tail, tail.valuation)[power + 1]
    return Side(taylor, density / ball(tail.valuation - power) / abs(step) ** power)


def _look_for_jump(left: list[arb], right: list[arb], length: float, position: float) -> None:
    """A jump as small as the rounding of the formula's constants is not held against it."""
    size = sum((abs(a) + abs(b)) * arb(length) ** order for order, (a, b) in enumerate(zip(left, right, strict=True)))
    for order in range(len(left) - 1):
        if abs(right[order] - left[order]) * arb(length) ** order > _ROUNDING_JUMP * size:
            raise Divergence(position, order, f"has a jump in its derivative of order {order}" if order else "jumps")
