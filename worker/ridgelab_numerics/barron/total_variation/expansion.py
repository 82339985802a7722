"""A formula's expansions on both sides of a point, and how far they provably agree."""

import math
from collections.abc import Sequence

from flint import fmpq

from ridgelab_numerics.barron.reading.jets import ANALYTIC, LARGEST_MULTIPLIED_POWER, Obstacle
from ridgelab_numerics.barron.reading.tape import Step, Tape
from ridgelab_numerics.barron.total_variation.germs import (
    Coefficient,
    Exponent,
    Germ,
    GermArithmetic,
    Unresolved,
    constant,
    is_zero,
)

Expansion = list[Germ | None]
"""One germ for each step. None where there is none, which is harmless in a branch that is not taken."""


def expand(arithmetic: GermArithmetic, tape: Tape, point: Coefficient, root: Obstacle | None, reach: fmpq) -> Expansion:
    """From `point` to `point + reach`. An irrational point is a ball, in which step `root` takes its level."""
    germs: Expansion = []
    for index, step in enumerate(tape):
        try:
            if step.operation == "affine":
                start = constant(step.form[0] + step.form[1] * point if step.form[1] else step.form[0])
                germ = arithmetic.add(start, Germ({(1, 0): reach * step.form[1]}))
            else:
                germ = _apply(arithmetic, step, [germs[operand] for operand in step.operands])
        except Unresolved:
            germs.append(None)
            continue
        if root and index == root.step:
            terms = {key: coefficient for key, coefficient in germ.terms.items() if key != (0, 0)}
            germ = Germ(terms | constant(fmpq(root.level)).terms, germ.order, germ.rest)
        germs.append(germ)
    return germs


def known(germ: Germ | None) -> Germ:
    if germ is None:
        raise Unresolved
    return germ


def _apply(arithmetic: GermArithmetic, step: Step, operands: Expansion) -> Germ:
    operation, a = step.operation, known(operands[0])
    if operation in ("add", "multiply"):
        return (arithmetic.add if operation == "add" else arithmetic.multiply)(a, known(operands[1]))
    if operation == "scale":
        return arithmetic.multiply(constant(step.number), a)
    if operation == "select":
        return known(operands[2 + arithmetic.sign(a)])
    if operation == "floor":
        return _floor(arithmetic, a)
    if operation == "power":
        is_product = step.number.q == 1 and 0 < step.number <= LARGEST_MULTIPLIED_POWER
        return _multiplied(arithmetic, a, int(step.number.p)) if is_product else arithmetic.power(a, step.number)
    if operation in ("exp", "log"):
        return arithmetic.exp(a) if operation == "exp" else arithmetic.log(a)
    return arithmetic.analytic(ANALYTIC[operation], a)


def _multiplied(arithmetic: GermArithmetic, a: Germ, exponent: int) -> Germ:
    if exponent == 1:
        return a
    half = _multiplied(arithmetic, a, exponent // 2)
    square = arithmetic.multiply(half, half)
    return arithmetic.multiply(square, a) if exponent % 2 else square


def _floor(arithmetic: GermArithmetic, germ: Germ) -> Germ:
    if germ.valuation < 0 or not abs(span := arithmetic.enclose(germ, 0)[0]) < 2.0**200:
        raise Unresolved
    nearest = fmpq(round(span.mid().fmpq()))
    if not abs(span - nearest) < 1:
        raise Unresolved
    return constant(nearest - int(arithmetic.sign(arithmetic.add(germ, constant(-nearest))) < 0))


def agreement(tape: Tape, left: Expansion, right: Expansion) -> Exponent:
    """Below this exponent both sides are one and the same Laurent polynomial.

    Balls never prove that two coefficients are equal, so this follows the formula: sin(x + 1) + |x| is continuous at 0
    because its terms are.
    """
    agreements: list[Exponent] = []
    valuations: list[Exponent] = []
    for step, one, other in zip(tape, left, right, strict=True):
        if one is None or other is None:
            agreements.append(-math.inf)
            valuations.append(0)
            continue
        if step.operation == "select":
            shared = [index for index in step.operands[1:] if left[index] is one and right[index] is other]
            inherited = agreements[shared[0]] if shared else -math.inf
        else:
            inherited = _inherited(step, [(agreements[index], valuations[index]) for index in step.operands])
        agreements.append(_past_equal_terms(inherited, one, other))
        valuations.append(min(one.valuation, other.valuation))
    return agreements[-1]


def _inherited(step: Step, operands: Sequence[tuple[Exponent, Exponent]]) -> Exponent:
    if step.operation in ("affine", "add", "scale"):
        return min((agreed for agreed, _ in operands), default=math.inf)
    agreed, valuation = operands[0]
    if step.operation == "multiply":
        return min(agreed + operands[1][1], operands[1][0] + valuation)
    if step.operation == "power" and step.number.q == 1 and agreed > valuation:
        return agreed + (int(step.number.p) - 1) * valuation
    if step.operation in ("power", "log"):
        return agreed if valuation == 0 < agreed else -math.inf
    return agreed if step.operation != "floor" and valuation >= 0 else -math.inf


def _past_equal_terms(agreed: Exponent, left: Germ, right: Germ) -> Exponent:
    limit = min(left.order, right.order)
    for a, j in left.terms.keys() | right.terms.keys():
        if agreed <= a < limit:
            one, other = left.terms.get((a, j), fmpq(0)), right.terms.get((a, j), fmpq(0))
            if j or a != int(a) or not is_zero(one + other if a % 2 else one - other):
                limit = a
    return max(agreed, limit)
