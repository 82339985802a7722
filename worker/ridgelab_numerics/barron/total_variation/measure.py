"""A formula in one variable as a polynomial plus an integral of ReLU^k atoms."""

from dataclasses import dataclass, field
from typing import Self

from flint import arb, arb_poly, fmpq

from ridgelab_numerics.barron.budget import Meter
from ridgelab_numerics.barron.exact import total
from ridgelab_numerics.barron.reading.structure import Structure, Weights
from ridgelab_numerics.barron.reading.tape import Tape, extract
from ridgelab_numerics.barron.total_variation.partition import Partition, Piece
from ridgelab_numerics.barron.total_variation.singular_points import SingularPoints

_EDGE = fmpq(1, 10**14)


@dataclass
class LineMeasure:
    """Neurons are read off the formula, and the rest is partitioned by interval arithmetic."""

    partition: Partition
    neurons: list[Piece] = field(default_factory=list)
    polynomial: arb_poly = field(default_factory=arb_poly)
    """What the neurons add to the Taylor polynomial at the left end."""

    @classmethod
    def of(cls, tape: Tape, low: fmpq, high: fmpq, power: int, meter: Meter) -> Self:
        structure = Structure(tape, 1)
        rest: Weights = {}
        jumps: dict[fmpq, fmpq] = {}
        polynomial = arb_poly()
        for index, weight in structure.terms().items():
            hinge = structure.hinges[index]
            if hinge is None or hinge.degree != power or hinge.below == hinge.above:
                rest[index] = weight
                continue
            knot = -hinge.form[0]
            polynomial += _atom(knot, power) * arb(weight * (hinge.above if knot <= low else hinge.below))
            if low < knot < high:
                jumps[knot] = jumps.get(knot, fmpq(0)) + weight * (hinge.above - hinge.below)
        smooth, knots = extract(tape, rest), sorted(jumps)
        if any(map(SingularPoints(smooth, low, high, meter).is_singular, knots)):
            return cls(Partition(tape, low, high, power, meter))
        neurons = [
            Piece(knot, knot, arb_poly(), _atom(knot, power) * arb(jump), arb(jump), arb(abs(jump)))
            for knot, jump in jumps.items()
        ]
        return cls(Partition(smooth, low, high, power, meter, knots), neurons, polynomial)

    @property
    def pieces(self) -> list[Piece]:
        return sorted([*self.partition.pieces, *self.neurons], key=lambda piece: (piece.low, piece.high))

    @property
    def start(self) -> arb_poly:
        """The Taylor polynomial at the left end."""
        return self.partition.pieces[0].start + self.polynomial

    @property
    def variation(self) -> arb:
        """Its upper end bounds the seminorm."""
        return total(piece.variation for piece in self.pieces)

    @property
    def mass(self) -> arb:
        """The variation as far as it has been seen. A kink that only rounding put inside the interval is left out."""
        low, high = self.partition.low, self.partition.high
        edge = _EDGE * max(abs(low), abs(high))
        inside = (piece for piece in self.pieces if piece.low < piece.high or low + edge < piece.low < high - edge)
        return total(abs(piece.mass) for piece in inside if piece.mass != 0)

    @property
    def slack(self) -> arb:
        """How much variation the intervals may hide. Jumps are known even where continuity could not be proved."""
        return total(piece.slack for piece in self.partition.pieces if piece.low < piece.high)

    @property
    def has_jumps(self) -> bool:
        return any(piece.low == piece.high and piece.mass != 0 for piece in self.pieces)

    @property
    def is_atomic(self) -> bool:
        return all(piece.low == piece.high or piece.variation < 1e-60 * self.mass for piece in self.pieces)


def _atom(knot: fmpq, power: int) -> arb_poly:
    return arb_poly([-knot, 1]) ** power
