"""A radial function as a mean of ridges: f(x) = mean over unit w of G(w.x), with G even.

For f = r^j, G = t^j / mean |w_1|^j. Raising the dimension by two applies 1 + (t / d) d/dt to G, and in the plane
G(t) is the integral of (r f)'(t sin a) sin a over a right angle.
"""

import math
from typing import NamedTuple

import numpy as np
from flint import arb, arb_poly, arb_series, fmpq, fmpq_poly
from numpy.polynomial.polynomial import polyder, polyval
from scipy.signal import fftconvolve
from scipy.special import beta, betainc

from ridgelab_numerics.barron.budget import Meter
from ridgelab_numerics.barron.reading.jets import jet
from ridgelab_numerics.barron.reading.structure import Structure
from ridgelab_numerics.barron.reading.tape import Tape
from ridgelab_numerics.barron.total_variation.junction import Divergence
from ridgelab_numerics.barron.total_variation.partition import Partition
from ridgelab_schemas.sparse import Array

_LOG_STEP = 2.0**-10
_CELLS = 20 * 2**10
_TAYLOR_ORDERS = 10
_REMAINDER_SHARE = 1e-6
_ROUNDING = 1e-9


class RadialVariation(NamedTuple):
    upper: arb
    """On the variation of G^(k) / k! over (-radius, radius)."""
    estimate: float
    inner: float
    """The estimate for the smaller radius that was asked for."""
    taylor: arb_poly
    """What is left of G once its atoms face away from the centre."""


def radial_variation(
    profile: Tape, dim: int, radius: fmpq, inner: float, power: int, meter: Meter
) -> RadialVariation | None:
    """None unless the profile is provably analytic on [0, radius], and G^(k) has no worse than a jump at 0."""
    if closed_form := _pure_power(profile, dim, radius, inner, power):
        return closed_form
    origin = jet(profile, arb(0), power + 1, meter)
    if not isinstance(origin, arb_series) or not all(origin[j].is_zero() for j in range(1, power, 2)):
        return None
    taylor = [origin[j] / _mean_power(j, dim) for j in range(power + 1)]
    density = _Density(profile, dim, radius, power, meter)
    if not density.enclose():
        return None
    middle, spread = density.middle, density.spread
    if dim % 2 == 0:
        middle, spread = _averaged(middle, spread, power)
    estimate = 2 * _LOG_STEP * float(np.abs(middle).sum())
    upper = 2 * (_LOG_STEP * (np.abs(middle) + spread).sum() + math.pi / 2 * density.innermost)
    upper += _ROUNDING * _LOG_STEP * (np.abs(density.middle) + density.spread).sum()
    jump = 2 * abs(taylor.pop()) if power % 2 else arb(0)
    unit = arb(radius) ** -power
    within = 2 * _LOG_STEP * float(np.abs(middle[density.edges[1:] <= inner / float(radius)]).sum())
    inner_estimate = float(within * unit + jump) if inner > 0 else 0.0
    bound = arb(float(upper)) * unit + jump
    return RadialVariation(bound, float(estimate * unit + jump), inner_estimate, arb_poly(taylor))


def _pure_power(profile: Tape, dim: int, radius: fmpq, inner: float, power: int) -> RadialVariation | None:
    """c r^p with p > k, which need not be analytic at 0."""
    structure = Structure(profile, 1)
    (index, factor), *others = structure.terms().items() or [(0, fmpq(0))]
    step = profile[index]
    is_power_of_radius = step.operation == "power" and profile[step.operands[0]].form == fmpq_poly([0, 1])
    if others or not is_power_of_radius or step.number <= power:
        return None
    size = 2 * abs(factor) * arb(step.number).bin(power) / _mean_power(step.number, dim)
    whole, within = (size * arb(extent) ** arb(step.number - power) for extent in (radius, inner))
    return RadialVariation(whole, float(whole), float(within), arb_poly())


def radial_regularity(profile: Tape, dim: int, radius: fmpq, power: int, meter: Meter) -> bool | Divergence:
    """Whether a profile with kinks is provably smooth enough: G^(k) takes up to dim // 2 more of its derivatives.

    A divergence is given only if it carries over to G, which is rougher by (dim - 1) / 2 derivatives off the centre.
    """
    try:
        partition = Partition(profile, fmpq(0), radius, power + dim // 2, meter)
        partition.refine(1.0)
    except Divergence as divergence:
        return divergence if divergence.position > 0 and divergence.exponent < power + (dim - 1) / 2 else False
    is_even = all(partition.pieces[0].start[j].is_zero() for j in range(1, power, 2))
    return is_even and all(piece.variation.is_finite() for piece in partition.pieces)


def _mean_power(exponent: int | fmpq, dim: int) -> arb:
    """Of |w_1| over the unit sphere."""
    return (arb(exponent + 1) / 2).rising(-0.5 + 0.5 * dim) ** -1 * arb(0.5).rising(-0.5 + 0.5 * dim)


class _Density:
    """r H^(k+1)(r) / k! on a geometric grid over (0, 1], where H is the profile after all the derivative steps."""

    def __init__(self, profile: Tape, dim: int, radius: fmpq, power: int, meter: Meter) -> None:
        self.profile, self.radius, self.power, self.meter = profile, radius, power, meter
        self.divisors = [*range(2 - dim % 2, dim - 1, 2), *([] if dim % 2 else [1])]
        self.orders = _TAYLOR_ORDERS + len(self.divisors) // 2  # Each derivative step cancels more digits.
        self.edges = np.exp(_LOG_STEP * np.arange(-_CELLS, 1))
        self.middle, self.spread, self.innermost = np.zeros(_CELLS), np.zeros(_CELLS), 0.0

    def enclose(self) -> bool:
        """By Taylor models on ranges of cells, halved until their remainders are small."""
        ranges, largest = [(0, _CELLS)], 0.0
        for first, last in ranges:
            if self.meter.empty:
                return False
            low, high = (self.edges[first] * (1 - _ROUNDING) if first else 0.0), self.edges[last] * (1 + _ROUNDING)
            center, half = (low + high) / 2, (high - low) / 2 * (1 + _ROUNDING)
            coefficients, remainder = self._model(center, half)
            largest = max(largest, abs(coefficients[0]) * half)
            if remainder * half <= _REMAINDER_SHARE * largest or (last - first == 1 and math.isfinite(remainder)):
                self._fill(first, last, center, half, coefficients, remainder)
            elif last - first == 1:
                return False
            else:
                split = min(max(int(np.searchsorted(self.edges, center)), first + 1), last - 1)
                ranges += [(first, split), (split, last)]
        return bool(np.isfinite(self.middle + self.spread).all())

    def _model(self, center: float, half: float) -> tuple[Array, float]:
        """H^(k+1) / k! as a polynomial in (r - center) / half, and a bound on the rest."""
        narrow, wide = self._jet(arb(center)), self._jet(arb(center, half))
        order = self.power + 1
        terms = [(wide if j == self.orders else narrow)[order + j] * arb(half) ** j for j in range(self.orders + 1)]
        terms = [order * math.comb(order + j, j) * term for j, term in enumerate(terms)]
        coefficients = np.array([float(term) for term in terms[:-1]])
        remainder = float(terms[-1].abs_upper()) + sum(float(term.rad()) for term in terms[:-1])
        if not (np.isfinite(coefficients).all() and math.isfinite(remainder)):
            return np.zeros(1), math.inf
        return coefficients, remainder

    def _jet(self, where: arb) -> arb_series:
        length = self.power + 2 + self.orders + len(self.divisors)
        found = jet(self.profile, where * self.radius, length, self.meter)
        if not isinstance(found, arb_series):
            return arb_series([arb.nan()] * length, prec=length)
        series = found(arb_series([0, self.radius], prec=length))
        self.meter.spend(len(self.divisors) * (1 + length // 64))
        for divisor in self.divisors:
            series += series.derivative() * arb_series([where / divisor, fmpq(1, divisor)], prec=length)
        return series

    def _fill(self, first: int, last: int, center: float, half: float, coefficients: Array, remainder: float) -> None:
        low, high = self.edges[first:last], self.edges[first + 1 : last + 1]
        radii = np.sqrt(low * high)
        where, reach = (radii - center) / half, (high - radii) / half
        values, size = polyval(where, coefficients), float(np.abs(coefficients).sum())
        curvature = float(np.abs(polyder(coefficients, 2)).sum())
        drift = np.abs(polyval(where, polyder(coefficients))) * reach + curvature * reach**2 / 2
        self.middle[first:last] = radii * values
        self.spread[first:last] = (high - radii) * np.abs(values) + high * (drift + remainder + _ROUNDING * size)
        if first == 0:
            self.innermost = float(self.edges[0]) * (size + remainder)


def _averaged(middle: Array, spread: Array, power: int) -> tuple[Array, Array]:
    """In log r the integral over the angle is a convolution. A shift within one bin reaches either of two cells."""
    below = betainc(power / 2 + 1, 0.5, np.exp(-2 * _LOG_STEP * np.arange(_CELLS + 1)))
    kernel = -np.diff(below) * beta(power / 2 + 1, 0.5) / 2
    previous, previous_spread = (np.concatenate([[0.0], values[:-1]]) for values in (middle, spread))
    hull = np.abs(middle - previous) / 2 + np.maximum(spread, previous_spread)
    return fftconvolve((middle + previous) / 2, kernel)[:_CELLS], np.abs(fftconvolve(hull, kernel)[:_CELLS])
