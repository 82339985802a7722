"""What happens at a point where a formula in one variable is not analytic: a kink, a jump, a root or a 0/0."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from flint import arb, fmpq

from ridgelab_numerics.barron.budget import Meter
from ridgelab_numerics.barron.exact import total
from ridgelab_numerics.barron.reading.tape import Tape
from ridgelab_numerics.barron.total_variation.expansion import agreement, expand, known
from ridgelab_numerics.barron.total_variation.germs import Exponent, Germ, GermArithmetic, Unresolved, ball
from ridgelab_numerics.barron.total_variation.singular_points import SingularPoint

_SPARE_ORDERS = 5
_BEYOND_ROUNDING = 1e-10


class Divergence(Exception):
    """A proof that a derivative is not of bounded variation, because of a term like |t|^exponent."""

    def __init__(self, position: float, exponent: Exponent, cause: str, share: float) -> None:
        super().__init__(cause)
        self.position, self.exponent, self.cause = position, exponent, cause
        self.share = share
        """The term's size beside the target's. A rounded constant leaves a tiny one, as in sin(x)/(x-pi)."""


class Side(NamedTuple):
    taylor: list[arb]
    """The one-sided Taylor coefficients up to `power`."""
    spread: arb
    """The density f^(power+1) / power! lies in this ball times a positive function whose integral is 1."""
    is_steep: bool
    """Whether that density may be unbounded."""


class Junction(NamedTuple):
    sides: dict[int, Side]
    """By direction: -1 and 1."""
    is_sound: bool
    """Whether the derivatives below `power` are provably continuous, and that one provably bounded."""
    blemishes: list[Divergence]
    """Those that are too small to be raised. `sides` leaves them out."""


def examine(tape: Tape, point: SingularPoint, sides: Sequence[int], reach: fmpq, power: int, meter: Meter) -> Junction:
    """Raises `Unresolved` if there is no expansion that holds within `reach`."""
    arithmetic = GermArithmetic(power + 2, power + _SPARE_ORDERS, meter)
    expansions = [expand(arithmetic, tape, point.value, point.root, side * reach) for side in sides]
    germs = dict(zip(sides, (known(expansion[-1]) for expansion in expansions), strict=True))
    position, length = float(point.middle), arb(abs(point.middle) + reach)
    taylors = {
        side: [arb(germ.terms.get((j, 0), 0)) / (side * reach) ** j for j in range(power + 1)]
        for side, germ in germs.items()
    }
    size = total(abs(coefficient) * length**j for taylor in taylors.values() for j, coefficient in enumerate(taylor))
    defects = [defect for germ in germs.values() for defect in _singular_terms(germ, power, length / reach)]
    is_continuous = len(sides) == 1 or agreement(tape, *expansions) > power - 1
    for j in range(0 if is_continuous else power):
        cause = f"has a jump in its derivative of order {j}" if j else "jumps"
        defects.append((j, cause, (taylors[1][j] - taylors[-1][j]) * length**j))
    proofs = [
        Divergence(position, exponent, cause, float(abs(amount) / (size + abs(amount))))
        for exponent, cause, amount in sorted(defects, key=lambda defect: defect[0])
        if amount != 0
    ]
    for proof in proofs:
        if proof.share > _BEYOND_ROUNDING:
            raise proof
    found = {side: _side(arithmetic, germ, taylors[side], reach, power) for side, germ in germs.items()}
    return Junction(found, not defects, proofs)


def _singular_terms(germ: Germ, power: int, stretch: arb) -> Iterator[tuple[Exponent, str, arb]]:
    for (a, j), coefficient in germ.terms.items():
        if a <= power and (j or a not in range(power + 1)):
            factors = [f"|t|^{float(a):.6g}"] * bool(a) + ["log|t|"] * bool(j)
            yield a, f"behaves like {' '.join(factors)} at a distance t", coefficient * stretch ** ball(a)


def _side(arithmetic: GermArithmetic, germ: Germ, taylor: list[arb], reach: fmpq, power: int) -> Side:
    tail = Germ({key: value for key, value in germ.terms.items() if key[0] > power}, germ.order, germ.rest)
    if tail.valuation <= power:
        raise Unresolved
    if tail.valuation == math.inf:
        return Side(taylor, arb(0), False)
    density = (power + 1) * arithmetic.enclose(tail, tail.valuation)[power + 1]
    return Side(taylor, density / ball(tail.valuation - power) / reach**power, tail.valuation < power + 1)
