"""Upper bounds on the spectral norm, from extensions whose Fourier transforms are known.

The norm of a product is at most the product of the norms, since 1 + |a + b| <= (1 + |a|) (1 + |b|).
"""

import math
from functools import lru_cache

from flint import acb, arb, fmpq, fmpq_poly

from ridgelab_numerics.barron.exact import above, intended, total
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.reading.radials import mean_stretch
from ridgelab_numerics.barron.reading.structure import Radial, Structure
from ridgelab_numerics.barron.reading.tape import slopes_of
from ridgelab_numerics.barron.reading.waves import Wave, plane_waves
from ridgelab_numerics.barron.shape import Shape, length

_MOST_WAVES = 1024
_HARMONICS = 99
_MOST_RAMPS = 200
_INFINITE = arb.pos_inf()


def spectral_upper(problem: Problem, smoothness: float) -> arb:
    """Not finite if some term is not made of waves, Gaussians and polynomials."""
    structure, exponent = problem.structure, arb(intended(smoothness))
    bounds = _StepBounds(structure, problem.shape, smoothness).bounds
    waves: list[Wave] = []
    cost, room = arb(0), _MOST_WAVES
    for index, weight in structure.terms().items():
        expanded = plane_waves(structure.tape, index, room) if room > 0 else None
        room -= len(expanded or [None])
        if expanded is None:
            cost += bounds[index] * abs(weight)
        else:
            waves += [wave._replace(amplitude=wave.amplitude * weight) for wave in expanded]
    amplitudes: dict[str, tuple[fmpq_poly, acb]] = {}
    for form, is_sine, amplitude in waves:
        sign = -1 if form.degree() > 0 and form[form.degree()] < 0 else 1
        slopes = form.right_shift(1) * sign
        phasor = acb(0, sign * form[0]).exp() * (acb(0, -sign) if is_sine else 1) * arb(amplitude)
        amplitudes[str(slopes)] = slopes, phasor + amplitudes.get(str(slopes), (slopes, acb(0)))[1]
    sizes = (
        abs(phasor) * _wave(slopes.coeffs(), exponent) if slopes else abs(phasor.real)
        for slopes, phasor in amplitudes.values()
    )
    return cost + total(sizes)


def _wave(slopes: list[fmpq], exponent: arb) -> arb:
    return (1 + length(slopes) / (2 * arb.pi())) ** exponent


class _StepBounds:
    def __init__(self, structure: Structure, shape: Shape, smoothness: float) -> None:
        self.structure, self.shape, self.smoothness = structure, shape, smoothness
        self.bounds: list[arb] = []
        self._ramps = 0
        for index in range(len(structure.tape)):
            self.bounds.append(self._bound(index))

    def _bound(self, index: int) -> arb:
        operation, operands, number, form = self.structure.tape[index]
        parts = [self.bounds[operand] for operand in operands]
        if operation == "affine":
            return self._affine(form)
        if operation in ("add", "multiply", "scale"):
            return total(parts) if operation == "add" else parts[0] * (parts[1] if parts[1:] else abs(number))
        if operation == "power" and number.q == 1 and number > 0:
            return parts[0] ** arb(number)
        argument = self.structure.tape[operands[0]]
        if operation in ("sin", "cos") and argument.operation == "affine":
            return _wave(argument.form.coeffs()[1:], arb(intended(self.smoothness)))
        return self._gaussian(operands[0]) if operation == "exp" else _INFINITE

    def _affine(self, form: fmpq_poly) -> arb:
        if form.degree() < 1:
            return arb(abs(form[0]))
        self._ramps += 1
        if self._ramps > _MOST_RAMPS:
            return _INFINITE
        slopes = slopes_of(form, self.shape.dim)
        (low, high), speed = self.shape.shadow(slopes), length(slopes)
        return abs(form[0] + (low + high) / 2) + speed * _ramp(above((high - low) / 2 / speed), self.smoothness)

    def _gaussian(self, index: int) -> arb:
        """exp(c - sum b x^2) on the whole space: e^c times the mean of (1 + |frequency|)^s under a normal law."""
        radial, quadratic = self.structure.symmetries[index], self.structure.polynomials[index]
        if quadratic is None or quadratic.total_degree() != 2:
            return _INFINITE
        radial = radial if isinstance(radial, Radial) else self.structure.radial(quadratic)
        if radial is None:
            return _INFINITE
        metric = [entry for entry in radial.metric if entry]
        axis = radial.metric.index(metric[0])
        rate = -quadratic.derivative(axis).derivative(axis).leading_coefficient() / 2
        if rate <= 0:
            return _INFINITE
        spread = arb(rate).sqrt() / arb.pi()
        whole = math.floor(self.smoothness)
        moments = [spread**j * arb(len(metric) / 2).rising(j / 2) * mean_stretch(metric, j) for j in range(whole + 2)]
        means = [total(math.comb(n, j) * moments[j] for j in range(n + 1)) for n in (whole, whole + 1)]
        share = arb(intended(self.smoothness) - whole)  # Hoelder's inequality reaches the exponents between.
        return arb(quadratic(*radial.center)).exp() * means[0] ** (1 - share) * means[1] ** share


@lru_cache(maxsize=256)
def _ramp(half: float, smoothness: float) -> arb:
    """Of t on [-half, half]: a triangle wave whose corners are rounded by convolving it with boxes."""
    if smoothness == 0:
        return arb(half)
    boxes, exponent = math.floor(smoothness) + 1, arb(intended(smoothness))
    options = []
    for margin in (half / 4, half, half + smoothness / 4):
        peak = arb(half) + margin
        angle = arb.pi() * margin / (2 * boxes * peak)
        terms = (
            (1 + n / (4 * peak)) ** exponent * abs((n * angle).sinc()) ** boxes / n**2
            for n in range(1, _HARMONICS + 1, 2)
        )
        decay = boxes + 1 - exponent
        tail = (fmpq(1, _HARMONICS) + 1 / (4 * peak)) ** exponent / angle**boxes / _HARMONICS**decay / decay
        options.append((8 * peak / arb.pi() ** 2 * (total(terms) + tail)).upper())
    return min(options)
