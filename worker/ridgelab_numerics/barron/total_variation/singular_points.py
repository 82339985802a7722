"""Locates a point where a formula in one variable is not analytic."""

from bisect import bisect_left, bisect_right
from fractions import Fraction
from typing import NamedTuple

from flint import arb, arb_series, fmpq

from ridgelab_numerics.barron.budget import Meter
from ridgelab_numerics.barron.exact import between
from ridgelab_numerics.barron.reading.jets import Obstacle, jet
from ridgelab_numerics.barron.reading.tape import Tape

_POINT_RADIUS = fmpq(1, 2**260)
_ROOT_RADIUS = fmpq(1, 2**160)
_NEWTON_STEPS = 30
_SIMPLE_DENOMINATOR = 10_000


class SingularPoint(NamedTuple):
    middle: fmpq
    error: fmpq = fmpq(0)
    root: Obstacle | None = None
    """For an irrational point: the step that provably takes its level within `error` of `middle`."""

    @property
    def value(self) -> fmpq | arb:
        return between(self.middle - self.error, self.middle + self.error) if self.root else self.middle


class SingularPoints:
    def __init__(self, tape: Tape, low: fmpq, high: fmpq, meter: Meter) -> None:
        self.tape, self.meter, self._length = tape, meter, high - low
        roots = (-step.form[0] / step.form[1] for step in tape if step.form.degree() == 1)
        self._suspects = sorted([low, high, *roots])
        self._known: dict[tuple[object, object], bool] = {}

    def is_singular(self, point: fmpq) -> bool:
        key = point.p, point.q
        if key not in self._known:
            radius = _POINT_RADIUS * self._length
            self._known[key] = isinstance(
                jet(self.tape, between(point - radius, point + radius), 2, self.meter), Obstacle
            )
        return self._known[key]

    def find(self, low: fmpq, high: fmpq, obstacle: Obstacle) -> SingularPoint | None:
        """None promises that the middle of the cell is a regular point."""
        middle = (low + high) / 2
        suspects = self._suspects[bisect_left(self._suspects, low) : bisect_right(self._suspects, high)]
        for point in [middle, *sorted(suspects, key=lambda point: abs(point - middle))]:
            if self.is_singular(point):
                return SingularPoint(point)
            if self.meter.empty:
                return None
        return self._root(low, high, obstacle)

    def _root(self, low: fmpq, high: fmpq, obstacle: Obstacle) -> SingularPoint | None:
        switch, error = self.tape[: obstacle.step + 1], _ROOT_RADIUS * (high - low)
        x = arb((low + high) / 2)
        for _ in range(_NEWTON_STEPS):
            local = jet(switch, x, 2, self.meter)
            if isinstance(local, Obstacle):
                return None
            step = (local[0] - obstacle.level) / local[1]
            x = (x - step).mid()
            if not low + 2**20 * error < x < high - 2**20 * error:
                return None
            if abs(step) < error:
                break
        root = x.fmpq()
        fraction = Fraction(int(root.p), int(root.q)).limit_denominator(_SIMPLE_DENOMINATOR)
        simple = fmpq(fraction.numerator, fraction.denominator)
        if low < simple < high and abs(simple - root) < (high - low) / 10**6 and self.is_singular(simple):
            return SingularPoint(simple)
        places = (arb(root - error), arb(root + error), between(root - error, root + error))
        before, after, across = (jet(switch, place, 1, self.meter) for place in places)
        if isinstance(before, arb_series) and isinstance(after, arb_series) and isinstance(across, arb_series):
            crosses = (before[0] - obstacle.level) * (after[0] - obstacle.level) < 0
            return SingularPoint(root, error, obstacle) if crosses else None
        return None
