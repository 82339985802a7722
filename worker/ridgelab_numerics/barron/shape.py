"""The domain in exact arithmetic."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from flint import arb, fmpq

from ridgelab_numerics.barron.exact import binary, intended, root_above
from ridgelab_schemas.domain import DomainSpec

Vector = Sequence[fmpq]
Probe = tuple[Vector, Vector]
"""A point and a direction."""


def dot(left: Vector, right: Vector) -> fmpq:
    return sum((a * b for a, b in zip(left, right, strict=True)), fmpq(0))


def first_axis(vector: Vector) -> Vector:
    """The unit vector of the first axis along which this one is not zero."""
    first = next(axis for axis, entry in enumerate(vector) if entry)
    return [fmpq(axis == first) for axis in range(len(vector))]


def length(vector: Vector) -> arb:
    return arb(dot(vector, vector)).sqrt()


@dataclass(frozen=True)
class Shape:
    center: Vector
    half_sides: Vector
    is_ball: bool

    @classmethod
    def of(cls, spec: DomainSpec) -> Self:
        if spec.ball:
            center = [intended(middle) for middle in spec.ball.center or [0.0] * spec.dim]
            return cls(center, [intended(spec.ball.radius)] * spec.dim, spec.dim > 1)
        ends = [(intended(low), intended(high)) for low, high in spec.bounds]
        return cls([(low + high) / 2 for low, high in ends], [(high - low) / 2 for low, high in ends], False)

    @property
    def dim(self) -> int:
        return len(self.center)

    @property
    def radius(self) -> arb:
        return arb(self.half_sides[0]) if self.is_ball else length(self.half_sides)

    @property
    def center_rounding(self) -> fmpq:
        """Certificates name the centre in floats, so their suprema cover this much more bias."""
        return sum((abs(x - binary(float(x))) for x in self.center), fmpq(0))

    def shadow(self, direction: Vector) -> tuple[fmpq, fmpq]:
        """An interval that holds direction.x over the domain, with no more than rounding to spare."""
        middle = dot(direction, self.center)
        if self.is_ball:
            half = self.half_sides[0] * root_above(dot(direction, direction))
        else:
            half = dot([abs(slope) for slope in direction], self.half_sides)
        return middle - half, middle + half

    def has_spanning_chord(self, direction: Vector) -> bool:
        """Whether a chord along `direction` runs from one end of the shadow to the other."""
        lengths = [half / abs(slope) for half, slope in zip(self.half_sides, direction, strict=True) if slope]
        return self.is_ball or max(lengths) - min(lengths) <= min(lengths) / 10**12

    def contains(self, point: Vector) -> bool:
        offsets = [x - middle for x, middle in zip(point, self.center, strict=True)]
        if self.is_ball:
            return dot(offsets, offsets) <= self.half_sides[0] ** 2
        return all(abs(offset) <= half for offset, half in zip(offsets, self.half_sides, strict=True))
