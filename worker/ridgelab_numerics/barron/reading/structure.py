"""Reads a formula as a sum of terms, and recognises polynomials, neurons, ridges and radial functions among them."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from flint import fmpq, fmpq_mpoly, fmpq_mpoly_ctx, fmpq_poly

from ridgelab_numerics.barron.reading.tape import Step, Tape

_HIGHEST_DEGREE = 8
_MOST_MONOMIALS = 12_000
_POLYNOMIAL_WORK = 2_000_000

Weights = dict[int, fmpq]
"""A linear combination of steps."""


class Ridge(NamedTuple):
    """A function of direction.x alone. The first slope that is not zero is 1."""

    slopes: fmpq_poly


class Radial(NamedTuple):
    """A function of sum(metric * (x - center)^2) alone. The first entry of `metric` that is not zero is 1."""

    center: tuple[fmpq, ...]
    metric: tuple[fmpq, ...]


class Constant(NamedTuple):
    pass


Symmetry = Ridge | Radial | Constant | None


class Hinge(NamedTuple):
    """s^degree times `below` or `above`, where the affine form s, whose first slope is 1, is negative or positive."""

    form: fmpq_poly
    degree: int
    below: fmpq
    above: fmpq


@dataclass
class Structure:
    """What is known of each step of a tape."""

    tape: Tape
    dim: int
    symmetries: list[Symmetry] = field(default_factory=list)
    polynomials: list[fmpq_mpoly | None] = field(default_factory=list)
    hinges: list[Hinge | None] = field(default_factory=list)

    def __post_init__(self) -> None:
        self.ring = fmpq_mpoly_ctx.get(("x", self.dim))
        self._monomials = [self.ring.constant(1), *self.ring.gens()]
        self._work = 0
        for step in self.tape:
            polynomial = self._polynomial(step)
            self.polynomials.append(polynomial)
            self.symmetries.append(self._symmetry(step, polynomial))
            self.hinges.append(self._hinge(step))

    def terms(self) -> Weights:
        """The result as a combination of steps that are neither sums nor multiples."""
        weights: Weights = {len(self.tape) - 1: fmpq(1)}
        for index in range(len(self.tape) - 1, -1, -1):
            step = self.tape[index]
            if index in weights and step.operation in ("add", "scale"):
                weight = weights.pop(index) * (step.number if step.operation == "scale" else 1)
                for operand in step.operands:
                    weights[operand] = weights.get(operand, fmpq(0)) + weight
        return {index: weight for index, weight in sorted(weights.items()) if weight}

    def polynomial_of(self, terms: Weights) -> fmpq_mpoly:
        """The sum of those terms that are polynomials."""
        summands = (p * weight for index, weight in terms.items() if (p := self.polynomials[index]) is not None)
        return sum(summands, self.ring.constant(0))

    def _expand(self, form: fmpq_poly) -> fmpq_mpoly:
        pairs = zip(form.coeffs(), self._monomials, strict=False)
        return sum((slope * monomial for slope, monomial in pairs if slope), self.ring.constant(0))

    def _polynomial(self, step: Step) -> fmpq_mpoly | None:
        if self._work > _POLYNOMIAL_WORK:
            return None
        if step.operation == "affine":
            self._work += 10 * len(step.form)
            return self._expand(step.form)
        parts = [part for index in step.operands if (part := self.polynomials[index]) is not None]
        if len(parts) < len(step.operands):
            return None
        if step.operation in ("add", "scale"):
            self._work += sum(map(len, parts)) // 10
            return parts[0] + parts[1] if step.operation == "add" else parts[0] * step.number
        if step.operation == "power" and step.number.q == 1 and 0 < step.number <= _HIGHEST_DEGREE:
            parts *= int(step.number.p)
        elif step.operation != "multiply":
            return None
        product = parts[0]
        for part in parts[1:]:
            size = len(product) * len(part)
            if size > _MOST_MONOMIALS or product.total_degree() + part.total_degree() > _HIGHEST_DEGREE:
                return None
            self._work += size
            product = product * part
        return product

    def _symmetry(self, step: Step, polynomial: fmpq_mpoly | None) -> Symmetry:
        if step.operation == "affine":
            return Constant() if step.form.degree() < 1 else Ridge(normalised(step.form)[0].right_shift(1))
        shared = _common(self.symmetries[index] for index in step.operands)
        if shared is None and polynomial is not None and polynomial.total_degree() == 2:
            return self.radial(polynomial)
        return shared

    def radial(self, quadratic: fmpq_mpoly) -> Radial | None:
        if len(quadratic) > 2 * self.dim + 1:
            return None
        self._work += 20 * len(quadratic)
        linear, square = [fmpq(0)] * self.dim, [fmpq(0)] * self.dim
        for axis, degree in enumerate(quadratic.degrees()):
            if degree > 0:
                slope = quadratic.derivative(axis)
                square[axis] = slope.derivative(axis).leading_coefficient() / 2
                offset = slope - 2 * square[axis] * self._monomials[axis + 1]
                if not (square[axis] and offset.is_constant()):
                    return None
                linear[axis] = offset.leading_coefficient()
        first = next(filter(None, square))
        if any(entry / first < 0 for entry in square):
            return None
        center = tuple(-b / (2 * a) if a else a for a, b in zip(square, linear, strict=True))
        return Radial(center, tuple(entry / first for entry in square))

    def _hinge(self, step: Step) -> Hinge | None:
        if step.operation == "affine":
            form, size = normalised(step.form) if step.form.degree() > 0 else (fmpq_poly(), step.form[0])
            return Hinge(form, int(step.form.degree() > 0), size, size)
        parts = [part for index in step.operands if (part := self.hinges[index]) is not None]
        forms = [part.form for part in parts if part.form]
        if len(parts) < len(step.operands) or not forms or any(form != forms[0] for form in forms):
            return None
        a, form = parts[0], forms[0]
        if step.operation == "scale":
            return Hinge(form, a.degree, a.below * step.number, a.above * step.number)
        if step.operation == "multiply":
            return Hinge(form, a.degree + parts[1].degree, a.below * parts[1].below, a.above * parts[1].above)
        if step.operation == "power" and step.number.q == 1 and 0 < a.degree * step.number <= _HIGHEST_DEGREE:
            exponent = int(step.number.p)
            return Hinge(form, a.degree * exponent, a.below**exponent, a.above**exponent) if exponent > 0 else None
        if step.operation == "select":
            left, right = (parts[2 + (size > 0) - (size < 0)] for size in (a.below * (-1) ** a.degree, a.above))
            degrees = {part.degree for part, size in ((left, left.below), (right, right.above)) if size}
            return Hinge(form, degrees.pop(), left.below, right.above) if len(degrees) == 1 else None
        return None


def normalised(form: fmpq_poly) -> tuple[fmpq_poly, fmpq]:
    """An affine form as a multiple of one whose first slope is 1."""
    first = next(filter(None, (form[index] for index in range(1, len(form)))))
    return form / first, first


def _common(symmetries: Iterable[Symmetry]) -> Symmetry:
    varying = [symmetry for symmetry in symmetries if not isinstance(symmetry, Constant)]
    if not varying:
        return Constant()
    return varying[0] if all(symmetry == varying[0] for symmetry in varying[1:]) else None
