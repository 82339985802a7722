"""Expansions on one side of a singular point, in powers and logarithms of the scaled distance 0 < t <= 1."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field
from fractions import Fraction

from flint import arb, arb_series, fmpq

from ridgelab_numerics.barron.budget import Meter

Exponent = int | Fraction | float  # The only float is infinity.
Coefficient = fmpq | arb  # Fractions stay exact, so that cancellation and continuity can be proved.
Terms = dict[tuple[Exponent, int], Coefficient]
_LOG_ALLOWANCE = Fraction(1, 16)
_MOST_TERMS = 40
_MOST_TAYLOR_TERMS = 14
_UNIT = arb(0.5, 0.5).nonnegative_part()


class Unresolved(Exception):
    """No expansion was found. Over a shorter distance there may be one."""


@dataclass(frozen=True)
class Germ:
    """The sum of terms[a, j] t^a log(t)^j and a remainder r, with r(t (1 + e)) in t^order * rest(e) as series in e."""

    terms: Terms = field(default_factory=dict)
    order: Exponent = math.inf
    rest: arb_series = field(default_factory=arb_series)

    @property
    def valuation(self) -> Exponent:
        """The germ is O(t^valuation)."""
        return min([self.order, *(a - _LOG_ALLOWANCE if j else a for a, j in self.terms)])


def is_zero(value: Coefficient) -> bool:
    """A ball that holds zero is neither equal nor unequal to it, and fmpq(0).is_zero() is false in python-flint 0.9."""
    return value == 0


def constant(value: Coefficient) -> Germ:
    if isinstance(value, arb) and value.is_exact() and (value == 0 or 1e-300 < abs(value) < 1e300):
        value = value.fmpq()
    return Germ({} if is_zero(value) else {(0, 0): value})


def ball(exponent: Exponent) -> arb:
    return arb(fmpq(*exponent.as_integer_ratio()))


class GermArithmetic:
    """Keeps terms below t^cap, and `length` derivatives of each remainder."""

    def __init__(self, length: int, cap: int, meter: Meter) -> None:
        self.length, self.cap, self.meter = length, cap, meter
        self._log = arb_series([1, 1], prec=length).log()
        self._stretches: dict[Exponent, arb_series] = {}

    def enclose(self, germ: Germ, order: Exponent) -> arb_series:
        """All of a germ as a remainder of the given order, which is at most its valuation."""
        found = arb_series([], prec=self.length)
        if germ.order < math.inf:
            found += germ.rest if germ.order == order else germ.rest * _UNIT
        for (a, j), coefficient in germ.terms.items():
            if a not in self._stretches:
                self._stretches[a] = (self._log * ball(a)).exp()
            term = self._stretches[a] * (arb(coefficient) if a == order else _UNIT * coefficient)
            if j:  # t^x |log t|^i <= (j / x)^i for i <= j.
                term *= math.prod([self._log + arb(0, (j / ball(a - order)).upper())] * j)
            found += term
        self.meter.spend(len(germ.terms))
        return found

    def add(self, *germs: Germ) -> Germ:
        terms: Terms = {}
        for germ in germs:
            for key, coefficient in germ.terms.items():
                terms[key] = terms[key] + coefficient if key in terms else coefficient
        terms = {key: coefficient for key, coefficient in terms.items() if not is_zero(coefficient)}
        order = min(germ.order for germ in germs)
        exponents = sorted(a for a, _ in terms)
        if exponents and exponents[-1] >= self.cap:
            order = min(order, self.cap)
        if len(exponents) > _MOST_TERMS:
            order = min(order, exponents[_MOST_TERMS])
        self.meter.spend(2 + len(terms) // 2)
        if order == math.inf:
            return Germ(terms)
        high = {(a, j): terms.pop((a, j)) for a, j in list(terms) if a > order or (a == order and not j)}
        rests = (self.enclose(Germ({}, germ.order, germ.rest), order) for germ in germs if germ.order < math.inf)
        return Germ(terms, order, sum(rests, self.enclose(Germ(high), order)))

    def multiply(self, a: Germ, b: Germ) -> Germ:
        if self.meter.empty:
            raise Unresolved
        self.meter.spend(len(a.terms) * len(b.terms) // 4)
        parts = [Germ({(x + y, i + j): c * d for (y, j), d in b.terms.items()}) for (x, i), c in a.terms.items()]
        for one, other in ((a, b), (b, Germ(a.terms))):
            if (order := one.order + other.valuation) < math.inf:
                parts.append(Germ({}, order, one.rest * self.enclose(other, other.valuation)))
        return self.add(Germ(), *parts)

    def analytic(self, function: Callable[[arb_series], arb_series], germ: Germ) -> Germ:
        center, small = _split_constant(germ)
        count = self._taylor_terms(small)
        taylor = function(arb_series([center, 1], prec=count + 1))
        return self._compose(function, arb(center), small, [taylor[index] for index in range(count)])

    def exp(self, germ: Germ) -> Germ:
        if germ.valuation >= 0:
            return self.analytic(arb_series.exp, germ)
        # exp(y A(e)) with y = t^valuation >= 1 and A(0) <= -rate is flat: it beats every power of y.
        scaled = self.enclose(germ, germ.valuation)
        rate, drift = -scaled[0].upper(), arb_series([0, *scaled.coeffs()[1:]], prec=self.length)
        if not rate > 0:
            raise Unresolved
        rest, term = arb_series([], prec=self.length), arb_series([1], prec=self.length)
        for index in range(self.length):
            power = index + self.cap / ball(-germ.valuation)
            peak = (power / rate).max(arb(1))
            rest += term * (_UNIT * peak**power * (-rate * peak).exp())
            term = term * drift / (index + 1)
        return Germ({}, self.cap, rest)

    def factor(self, germ: Germ) -> tuple[Coefficient, Exponent, Germ]:
        """c, a and v such that the germ is c t^a (1 + v), with 1 + v positive throughout."""
        a = germ.valuation
        lead = germ.terms.get((a, 0))
        if lead is None or arb(lead).contains(0):
            raise Unresolved
        terms = {(x - a, j): c / lead for (x, j), c in germ.terms.items() if (x, j) != (a, 0)}
        small = Germ(terms, germ.order - a, germ.rest / arb(lead))
        if small.valuation <= 0 or not self.enclose(small, 0)[0] > -1:
            raise Unresolved
        return lead, a, small

    def sign(self, germ: Germ) -> int:
        return 0 if germ.valuation == math.inf else 1 if self.factor(germ)[0] > 0 else -1

    def power(self, germ: Germ, exponent: fmpq) -> Germ:
        if germ.valuation == math.inf and exponent > 0:
            return germ
        lead, a, small = self.factor(germ)
        if exponent.q != 1 and not lead > 0:
            raise Unresolved
        binomials = [fmpq(1)]
        for index in range(1, self._taylor_terms(small)):
            binomials.append(binomials[-1] * (exponent - index + 1) / index)
        unit = self._compose(lambda series: series ** arb(exponent), arb(1), small, list(binomials))
        is_exact = exponent.q == 1 and abs(exponent) < 100
        size = constant(lead ** int(exponent.p) if is_exact else arb(lead) ** arb(exponent)).terms[0, 0]
        shift = a * Fraction(int(exponent.p), int(exponent.q))
        return self.multiply(Germ({(int(shift) if shift == int(shift) else shift, 0): size}), unit)

    def log(self, germ: Germ) -> Germ:
        lead, a, small = self.factor(germ)
        if not lead > 0:
            raise Unresolved
        unit = self.analytic(arb_series.log, self.add(constant(fmpq(1)), small))
        return self.add(constant(arb(lead).log()), Germ({(0, 1): fmpq(*a.as_integer_ratio())}), unit)

    def _taylor_terms(self, small: Germ) -> int:
        if small.valuation <= 0:
            raise Unresolved
        return max(1, min(_MOST_TAYLOR_TERMS, math.ceil(self.cap / small.valuation)))

    def _compose(
        self, function: Callable[[arb_series], arb_series], center: arb, small: Germ, taylor: list[Coefficient]
    ) -> Germ:
        """Taylor's formula by Horner's rule. Its remainder's coefficients are the function's own, shifted down."""
        spread = self.enclose(small, 0)
        try:
            wide = function(arb_series([center.union(center + spread[0]), 1], prec=len(taylor) + self.length))
        except ValueError as error:
            raise Unresolved from error
        drift = arb_series([0, *spread.coeffs()[1:]], prec=self.length)
        shifted = [wide[len(taylor) + index] for index in range(self.length)]
        rest = arb_series(shifted, prec=self.length)(drift) if drift else arb_series(shifted[:1], prec=self.length)
        result = Germ({}, 0, rest)
        for coefficient in reversed(taylor):
            result = self.add(self.multiply(result, small), constant(coefficient))
        return result


def _split_constant(germ: Germ) -> tuple[Coefficient, Germ]:
    terms = dict(germ.terms)
    return terms.pop((0, 0), fmpq(0)), Germ(terms, germ.order, germ.rest)
