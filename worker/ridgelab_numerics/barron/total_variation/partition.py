"""The measure d f^(k) / k! of a formula in one variable, cut into pieces whose variation is bounded from above."""

import heapq
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from flint import arb, arb_poly, arb_series, fmpq

from ridgelab_numerics.barron.budget import Meter
from ridgelab_numerics.barron.exact import between, power_of_two_below, total
from ridgelab_numerics.barron.reading.jets import Obstacle, jet
from ridgelab_numerics.barron.reading.tape import Tape
from ridgelab_numerics.barron.total_variation.germs import Unresolved
from ridgelab_numerics.barron.total_variation.junction import Divergence, examine
from ridgelab_numerics.barron.total_variation.singular_points import SingularPoint, SingularPoints
from ridgelab_schemas.barron import Resolution

_TAYLOR_ORDERS = 5
_NARROWEST = fmpq(1, 2**200)
_ATTEMPTS_AT_JUNCTION = 14
_PIECE_STEPS = 8
_ROUNDING = 1e-14
_UNBOUNDED = arb.pos_inf()


@dataclass(frozen=True)
class Piece:
    """An interval, or a point where f^(k) jumps."""

    low: fmpq
    high: fmpq
    start: arb_poly
    end: arb_poly
    """Taylor polynomials of degree k at the ends, in the variable itself. Their leading coefficients are f^(k)/k!."""
    mass: arb
    variation: arb
    """Its upper end bounds the variation. Not finite if nothing could be proved."""
    split: Callable[[], list["Piece"]] | None = None
    is_steep: bool = False
    """Whether much of its mass may lie very near an end."""

    @cached_property
    def slack(self) -> arb:
        gap = self.variation - abs(self.mass)
        return gap.upper() if gap.is_finite() else _UNBOUNDED


class Partition:
    """Raises `Divergence` where it can prove that the variation is infinite."""

    def __init__(self, tape: Tape, low: fmpq, high: fmpq, power: int, meter: Meter, cuts: Sequence[fmpq] = ()) -> None:
        self.tape, self.low, self.high, self.power, self.meter = tape, low, high, power, meter
        self.resolutions: list[Resolution] = []
        self.blemishes: list[Divergence] = []
        self._narrowest = _NARROWEST * (high - low)
        self._singular = SingularPoints(tape, low, high, meter)
        self._polynomials: dict[tuple[object, object], arb_poly] = {}
        self.pieces = [self._cell(a, b) for a, b in itertools.pairwise([low, *cuts, high])]

    def refine(self, tolerance: float, fineness: int = 1) -> None:
        """Until the slack is a `tolerance` of the whole, and the mean piece, by variation, spans 1 / `fineness`."""
        for _ in range(64):
            mass = total(abs(piece.mass) for piece in self.pieces if piece.mass.is_finite())
            if not self.resolutions or len(self.pieces) > self.resolutions[-1].size:
                self.resolutions.append(Resolution.model_construct(size=len(self.pieces), value=float(mass)))
            breadth = tolerance * fineness / arb(self.high - self.low) if fineness > 1 else arb(0)
            faults = [
                (piece.slack + abs(piece.mass) * (piece.high - piece.low) * breadth).upper() if piece.split else arb(0)
                for piece in self.pieces
            ]
            faults = [fault if fault.is_finite() else _UNBOUNDED for fault in faults]
            allowed = (tolerance * mass).upper() if self._seen_any() else self.negligible
            if self.meter.empty or total(faults) <= allowed:
                return
            self._split_worst(faults, (allowed / len(faults)).upper())

    def _seen_any(self) -> bool:
        return any(piece.mass != 0 for piece in self.pieces)

    @property
    def negligible(self) -> arb:
        """Intervals never prove that sin(x)^2 + cos(x)^2 has no variation at all, so settle for rounding."""
        size = abs(self.pieces[0].end(self.pieces[0].high)) / arb(self.high - self.low) ** self.power
        return (size * _ROUNDING).upper() if size.is_finite() else arb(0)

    def _split_worst(self, faults: list[arb], harmless: arb) -> None:
        """Until the pieces have doubled. Among pieces without a bound, the widest goes first."""
        order = itertools.count()
        heap = [
            (-fault, piece.low - piece.high, next(order), piece)
            for fault, piece in zip(faults, self.pieces, strict=True)
        ]
        heapq.heapify(heap)
        done: list[Piece] = []
        for _ in range(max(8, len(heap))):
            if not heap or self.meter.empty or -heap[0][0] <= harmless:
                break
            piece = heapq.heappop(heap)[-1]
            parts = piece.split() if piece.split else [piece]
            if piece.variation.is_finite() and not all(part.split or part.variation.is_finite() for part in parts):
                parts = [replace(piece, split=None)]
            for part in parts:
                if part.split:
                    heapq.heappush(heap, (-part.slack, part.low - part.high, next(order), part))
                else:
                    done.append(part)
        self.pieces = sorted([*done, *(entry[-1] for entry in heap)], key=lambda piece: (piece.low, piece.high))

    def _cell(self, low: fmpq, high: fmpq) -> Piece:
        self.meter.spend(_PIECE_STEPS)
        length = self.power + 2 + _TAYLOR_ORDERS
        wide = jet(self.tape, between(low, high), length, self.meter)
        can_split = high - low > self._narrowest
        if isinstance(wide, Obstacle):
            split = partial(self._isolate, low, high, wide) if can_split else None
            return self._piece(low, high, self._taylor(low), self._taylor(high), arb.nan(), split)
        middle = (low + high) / 2
        density = (self.power + 1) * wide[self.power + 1]
        narrow = jet(self.tape, arb(middle), length - 1, self.meter)
        if isinstance(narrow, arb_series):
            self._polynomials[middle.p, middle.q] = self._expanded(narrow.coeffs(), arb(middle))
            density = _tightest(density, _taylor_form(narrow, wide, self.power + 1, arb(0, (high - low) / 2)))
        split = partial(self._halves, low, high) if can_split else None
        return self._piece(low, high, self._taylor(low), self._taylor(high), density * (high - low), split)

    def _piece(
        self,
        low: fmpq,
        high: fmpq,
        start: arb_poly,
        end: arb_poly,
        spread: arb,
        split: Callable[[], list[Piece]] | None,
    ) -> Piece:
        """`spread` is the range of the density times the length, which limits the part of either sign."""
        mass = end[self.power] - start[self.power]
        if spread.is_zero():
            return Piece(low, high, start, end, arb(0), arb(0))
        if not spread.is_finite():
            return Piece(low, high, start, end, mass, _UNBOUNDED, split)
        against = spread.upper().min(-spread.lower()).max(arb(0))
        return Piece(low, high, start, end, mass, _tightest_upper(abs(mass) + 2 * against, abs(spread)), split)

    def _halves(self, low: fmpq, high: fmpq) -> list[Piece]:
        return [self._cell(low, (low + high) / 2), self._cell((low + high) / 2, high)]

    def _isolate(self, low: fmpq, high: fmpq, obstacle: Obstacle) -> list[Piece]:
        point = self._singular.find(low, high, obstacle)
        return self._halves(low, high) if point is None else self._around(point, low, high)

    def _around(self, point: SingularPoint, low: fmpq, high: fmpq) -> list[Piece]:
        """The point's own neighbourhood, and what is left of the cell on both sides."""
        sides = [side for side, end in ((-1, low), (1, high)) if end != point.middle]
        room = min(abs(end - point.middle) for end in (low, high) if end != point.middle)
        reach = power_of_two_below(room) / 4
        junction = None
        for _ in range(_ATTEMPTS_AT_JUNCTION):
            try:
                junction = examine(self.tape, point, sides, reach + point.error, self.power, self.meter)
                break
            except Unresolved:
                if self.meter.empty or reach < 2**16 * point.error:
                    break
                reach /= 16
        left, right = max(low, point.middle - reach), min(high, point.middle + reach)
        outer = [self._cell(a, b) for a, b in ((low, left), (right, high)) if a < b]
        if junction is None:
            return [*outer, self._piece(left, right, self._taylor(left), self._taylor(right), arb.nan(), None)]
        limits = {side: self._expanded(found.taylor, arb(point.value)) for side, found in junction.sides.items()}
        for side, found in junction.sides.items():
            a, b = (left, point.middle) if side < 0 else (point.middle, right)
            start, end = (self._taylor(left), limits[side]) if side < 0 else (limits[side], self._taylor(right))
            closer = partial(self._around, point, a, b) if reach > self._narrowest + 2**16 * point.error else None
            outer.append(replace(self._piece(a, b, start, end, found.spread, closer), is_steep=found.is_steep))
        if len(sides) == 2 or not junction.is_sound:
            before, after = limits[sides[0]], limits[sides[-1]]
            jump = after[self.power] - before[self.power]
            size = abs(jump) if junction.is_sound else _UNBOUNDED
            outer.append(Piece(point.middle, point.middle, before, after, jump, size))
        self.blemishes += junction.blemishes
        return outer

    def _taylor(self, point: fmpq) -> arb_poly:
        key = point.p, point.q
        if key not in self._polynomials:
            found = jet(self.tape, arb(point), self.power + 1, self.meter)
            coefficients = found.coeffs() if isinstance(found, arb_series) else [arb.nan()] * (self.power + 1)
            self._polynomials[key] = self._expanded(coefficients, arb(point))
        return self._polynomials[key]

    def _expanded(self, taylor: list[arb], point: arb) -> arb_poly:
        return arb_poly(taylor[: self.power + 1])(arb_poly([-point, 1]))


def _taylor_form(narrow: arb_series, wide: arb_series, order: int, offsets: arb) -> arb:
    """f^(order) / (order - 1)! over a cell, from the jet at its middle and the last coefficient over all of it."""
    last = wide.prec - 1
    value = math.comb(last, order) * wide[last]
    for index in range(last - 1, order - 1, -1):
        value = value * offsets + math.comb(index, order) * narrow[index]
    return order * value


def _tightest(one: arb, other: arb) -> arb:
    return one.intersection(other) if one.is_finite() and other.is_finite() else one if one.is_finite() else other


def _tightest_upper(one: arb, other: arb) -> arb:
    return min((ball.upper() for ball in (one, other) if ball.is_finite()), default=_UNBOUNDED)
