"""A proof that a formula is analytic on the closed domain, which makes all its Barron norms finite."""

from flint import arb_series, fmpq

from ridgelab_numerics.barron.budget import Meter
from ridgelab_numerics.barron.exact import between
from ridgelab_numerics.barron.reading.jets import Obstacle, run_jets
from ridgelab_numerics.barron.reading.tape import Step, Tape, slopes_of
from ridgelab_numerics.barron.shape import Shape, dot

ANALYTIC = "proved: the formula is analytic on the closed domain"


def is_analytic(tape: Tape, shape: Shape, meter: Meter) -> bool:
    """False means only that no proof was found."""
    if not any(map(_can_be_singular, tape)):
        return True
    cost = sum(1 + len(step.form) for step in tape)
    boxes = [shape if not shape.is_ball else Shape(shape.center, shape.half_sides, False)]
    while boxes and not meter.empty:
        box = boxes.pop()
        meter.spend(cost + shape.dim)
        if _meets(box, shape) and _has_obstacle(tape, box, shape):
            boxes += _halves(box, shape)
    return not boxes


def _can_be_singular(step: Step) -> bool:
    is_root_or_pole = step.operation == "power" and (step.number < 0 or step.number.q != 1)
    return is_root_or_pole or step.operation in ("select", "floor", "log")


def _has_obstacle(tape: Tape, box: Shape, shape: Shape) -> bool:
    def leaf(step: Step) -> arb_series:
        slopes = slopes_of(step.form, shape.dim) if step.form.degree() > 0 else None
        lows, highs = zip(box.shadow(slopes), shape.shadow(slopes), strict=True) if slopes else ([fmpq(0)], [fmpq(0)])
        low, high = (step.form[0] + end for end in (max(lows), min(highs)))
        return arb_series([between(low, high)], prec=1)

    return isinstance(run_jets(tape, leaf), Obstacle)


def _meets(box: Shape, shape: Shape) -> bool:
    sides = zip(box.center, box.half_sides, shape.center, strict=True)
    gaps = [max(abs(middle - center) - half, fmpq(0)) for middle, half, center in sides]
    return not shape.is_ball or dot(gaps, gaps) <= shape.half_sides[0] ** 2


def _halves(box: Shape, shape: Shape) -> list[Shape]:
    axis = max(range(shape.dim), key=lambda axis: box.half_sides[axis] / shape.half_sides[axis])
    halves = [half / 2 if index == axis else half for index, half in enumerate(box.half_sides)]
    return [
        Shape([x + side * halves[axis] if index == axis else x for index, x in enumerate(box.center)], halves, False)
        for side in (-1, 1)
    ]
