"""Between floats, fractions and balls, always rounding outwards."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache

from flint import arb, ctx, fmpq

_BITS = 320
_LONGEST_SERIES = 128
_SIMPLE_DENOMINATOR = 10_000


@contextmanager
def high_precision() -> Iterator[None]:
    """FLINT's settings are global, and it silently cuts every series to `cap` terms."""
    before = ctx.prec, ctx.cap
    ctx.prec, ctx.cap = _BITS, _LONGEST_SERIES
    try:
        yield
    finally:
        ctx.prec, ctx.cap = before


def binary(value: float) -> fmpq:
    return fmpq(*value.as_integer_ratio())


@lru_cache(maxsize=4096)
def intended(value: float) -> fmpq:
    """The short decimal or simple fraction that rounds to `value`, if there is one, else `value` itself.

    In binary, where(x < 0.3, x/0.3, (1-x)/0.7) jumps by 1e-16, which would make its norm infinite.
    """
    decimal = f"{value:.13g}"
    simple = Fraction(decimal) if float(decimal) == value else Fraction(value).limit_denominator(_SIMPLE_DENOMINATOR)
    return fmpq(simple.numerator, simple.denominator) if float(simple) == value else binary(value)


def is_rounded(value: float) -> bool:
    """Whether a constant is likely to stand for some other number, such as pi."""
    return intended(value) == binary(value) and float(f"{value:.13g}") != value


def above(ball: arb) -> float:
    """A float that no point of the ball exceeds; infinity if there is none."""
    if not ball.is_finite():
        return math.inf
    nearest = float(ball.upper())
    return nearest if arb(nearest) >= ball else math.nextafter(nearest, math.inf)


def below(ball: arb) -> float:
    return -above(-ball) + 0.0


def between(low: fmpq, high: fmpq) -> arb:
    return arb(low).union(arb(high))


def total(balls: Iterable[arb]) -> arb:
    return sum(balls, arb(0))


def root_above(square: fmpq) -> fmpq:
    """The square root, exactly if it is rational."""
    if square.p.is_square() and square.q.is_square():
        return fmpq(square.p.isqrt(), square.q.isqrt())
    return binary(above(arb(square).sqrt()))


def power_of_two_below(size: fmpq) -> fmpq:
    guess = fmpq(2) ** (size.p.bit_length() - size.q.bit_length())
    return guess if guess <= size else guess / 2
