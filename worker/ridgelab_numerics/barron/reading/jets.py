"""Enclosures of a tape's Taylor coefficients over an interval on which it is provably analytic."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from flint import arb, arb_series, fmpq

from ridgelab_numerics.barron.budget import Meter
from ridgelab_numerics.barron.reading.tape import Step, Tape

LARGEST_MULTIPLIED_POWER = 64


class Obstacle(NamedTuple):
    """The formula may not be analytic here, because this step may take this level."""

    step: int
    level: int = 0


Jet = arb_series | Obstacle


def _tanh(a: arb_series) -> arb_series:
    sign = 1 if a[0].mid() > 0 else -1  # The exponential that decays keeps a wide ball away from the pole.
    return sign * (2 / (1 + (-2 * sign * a).exp()) - 1)


ANALYTIC: dict[str, Callable[[arb_series], arb_series]] = {
    "exp": arb_series.exp,
    "sin": arb_series.sin,
    "cos": arb_series.cos,
    "atan": arb_series.atan,
    "erf": arb_series.erf,
    "tanh": _tanh,
}


def run_jets(tape: Tape, leaves: Callable[[Step], arb_series]) -> Jet:
    """An obstacle is a value and not an exception, since it does no harm in a branch that is not taken."""
    values: list[Jet] = []
    for step in tape:
        values.append(leaves(step) if step.operation == "affine" else _apply(step, values))
    return values[-1]


def jet(tape: Tape, where: arb, length: int, meter: Meter) -> Jet:
    """For a tape in one variable: the first `length` Taylor coefficients, at every point of `where`."""
    meter.spend((len(tape) + 4) * (1 + length // 16))
    return run_jets(tape, lambda step: arb_series([step.form[0] + step.form[1] * where, step.form[1]], prec=length))


def _apply(step: Step, values: Sequence[Jet]) -> Jet:
    operation, index = step.operation, step.operands[0]
    a = values[index]
    if isinstance(a, Obstacle):
        return a
    if operation in ("add", "multiply"):
        b = values[step.operands[1]]
        return b if isinstance(b, Obstacle) else a + b if operation == "add" else a * b
    if operation == "scale":
        return a * arb(step.number)
    if operation == "select":
        branch = 1 if a[0] < 0 else 3 if a[0] > 0 else 2 if a.length() == 0 else None
        return Obstacle(index) if branch is None else values[step.operands[branch]]
    if operation == "floor":
        return _floor(a, index)
    if operation == "power":
        return _power(a, step.number, index)
    if operation == "log":
        return a.log() if a[0] > 0 else Obstacle(index)
    try:
        return ANALYTIC[operation](a)
    except ValueError:  # A ball so wide that a denominator inside the function may vanish.
        return arb_series([arb.nan()] * a.prec, prec=a.prec)


def _floor(a: arb_series, index: int) -> Jet:
    if not abs(a[0]) < 2.0**200:
        return Obstacle(index)
    if a[0].contains_integer() and not (a[0].is_exact() and a.length() <= 1):
        return Obstacle(index, int((a[0].mid() + 0.5).floor().mid().fmpq()))
    return arb_series([a[0].floor()], prec=a.prec)


def _power(a: arb_series, exponent: fmpq, index: int) -> Jet:
    if exponent.q == 1 and 0 < exponent <= LARGEST_MULTIPLIED_POWER:
        return _multiplied(a, int(exponent.p))
    if a.length() == 0 and exponent > 0:
        return a
    if exponent == -1 and a[0] != 0:
        return 1 / a
    if a[0] > 0:
        return a ** arb(exponent)
    return (-a) ** arb(exponent) * (-1 if exponent.p % 2 else 1) if exponent.q == 1 and a[0] < 0 else Obstacle(index)


def _multiplied(a: arb_series, exponent: int) -> arb_series:
    if exponent == 1:
        return a
    half = _multiplied(a, exponent // 2)
    # As a plain product the square of a wide ball would reach below zero.
    size = (half[0].abs_lower() ** 2).union(half[0].abs_upper() ** 2).nonnegative_part()
    square = arb_series([size, *(half * half).coeffs()[1:]], prec=a.prec)
    return square * a if exponent % 2 else square
