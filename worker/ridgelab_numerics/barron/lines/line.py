"""A segment of the domain. Restricting the target to one never raises a Barron norm."""

import math
from dataclasses import dataclass
from typing import Self

import torch
from flint import arb, fmpq
from torch import Tensor

from ridgelab_numerics.barron.exact import binary, power_of_two_below, root_above
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.reading.tape import Tape, along, extract, whole
from ridgelab_numerics.barron.shape import Shape, Vector, dot, length

_DIRECTION_BITS = 9


@dataclass(frozen=True)
class Line:
    """origin + t * direction for low <= t <= high."""

    origin: Vector
    direction: Vector
    low: fmpq
    high: fmpq
    quantum: fmpq
    """If the origin was rounded, every multiple of this t is a point with exact float64 coordinates."""

    @classmethod
    def through(cls, shape: Shape, origin: Vector, direction: Vector, rounded: bool = True) -> Self | None:
        """None if the line misses the domain or floats cannot resolve it. Directions keep a few bits only."""
        ulps = [
            binary(2 * math.ulp(float(abs(x) + half))) for x, half in zip(shape.center, shape.half_sides, strict=True)
        ]
        pace = max(abs(slope) / half for slope, half in zip(direction, shape.half_sides, strict=True))
        if not pace:
            return None
        unit = max(
            slope for slope, half in zip(map(abs, direction), shape.half_sides, strict=True) if slope / half == pace
        )
        grains = [power_of_two_below(half * pace / unit) / 2**_DIRECTION_BITS for half in shape.half_sides]
        slopes = [round(slope / unit / grain) * grain for slope, grain in zip(direction, grains, strict=True)]
        quantum = max(ulp / _lowest_bit(slope) for ulp, slope in zip(ulps, slopes, strict=True) if slope)
        start = [round(x / ulp) * ulp for x, ulp in zip(origin, ulps, strict=True)] if rounded else origin
        low, high = _chord(shape, start, slopes)
        return cls(start, slopes, low, high, quantum) if high - low > 64 * quantum else None

    @property
    def speed(self) -> arb:
        return length(self.direction)

    def restrict(self, tape: Tape) -> Tape:
        return extract(tape, whole(tape), along(self.origin, self.direction))

    def points(self, problem: Problem, parameters: Tensor) -> Tensor:
        """Exact at multiples of `quantum`, since the products and the sums are floats."""
        origin, direction = (problem.tensor([float(x) for x in vector]) for vector in (self.origin, self.direction))
        return torch.addcmul(origin, parameters[:, None], direction)


def _lowest_bit(dyadic: fmpq) -> fmpq:
    numerator = int(dyadic.p)
    return fmpq(numerator & -numerator, dyadic.q)


def _chord(shape: Shape, origin: Vector, direction: Vector) -> tuple[fmpq, fmpq]:
    offsets = [middle - x for middle, x in zip(shape.center, origin, strict=True)]
    if shape.is_ball:
        square = dot(direction, direction)
        nearest = dot(offsets, direction) / square
        room = nearest**2 + (shape.half_sides[0] ** 2 - dot(offsets, offsets)) / square
        half = room / root_above(room) if room > 0 else fmpq(0)
        return nearest - half, nearest + half
    sides = list(zip(offsets, shape.half_sides, direction, strict=True))
    if any(abs(offset) > half for offset, half, slope in sides if not slope):
        return fmpq(0), fmpq(0)
    spans = [(offset / slope, half / abs(slope)) for offset, half, slope in sides if slope]
    return max(middle - half for middle, half in spans), min(middle + half for middle, half in spans)
