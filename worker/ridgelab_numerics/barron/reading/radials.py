"""A radial term's profile, and where it sits in the domain."""

from flint import arb, fmpq, fmpq_poly

from ridgelab_numerics.barron.exact import root_above
from ridgelab_numerics.barron.reading.structure import Radial, Structure, Weights
from ridgelab_numerics.barron.reading.tape import Recorder, Tape, along, extract
from ridgelab_numerics.barron.shape import Shape, Vector, dot, first_axis


def radial_center(radial: Radial, shape: Shape) -> Vector:
    return [x if entry else middle for x, entry, middle in zip(radial.center, radial.metric, shape.center, strict=True)]


def offsets_of(radial: Radial, shape: Shape) -> Vector:
    """Along each axis, the distance between its centre and the domain's."""
    return [abs(x - middle) for x, middle in zip(radial_center(radial, shape), shape.center, strict=True)]


def radial_profile(tape: Tape, radial: Radial, terms: Weights) -> Tape:
    return _along_ray(extract(tape, terms, along(radial.center, first_axis(radial.metric))))


def farthest(radial: Radial, shape: Shape) -> fmpq:
    """At least the distance from the centre to any point of the domain, in the function's own metric."""
    offsets = offsets_of(radial, shape)
    if shape.is_ball:
        return root_above(max(radial.metric)) * (shape.half_sides[0] + root_above(dot(offsets, offsets)))
    return root_above(dot(radial.metric, [(a + b) ** 2 for a, b in zip(offsets, shape.half_sides, strict=True)]))


def nearest(radial: Radial, shape: Shape) -> float:
    """At most about the distance from the centre to the boundary, in the function's own metric; 0 from outside."""
    offsets = offsets_of(radial, shape)
    rooms = [
        half - (root_above(dot(offsets, offsets)) if shape.is_ball else x)
        for half, x in zip(shape.half_sides, offsets, strict=True)
    ]
    distances = (float(room * arb(entry).sqrt()) for room, entry in zip(rooms, radial.metric, strict=True) if entry)
    return max(0.0, min(distances))


def mean_stretch(metric: Vector, power: int) -> arb:
    """Bounds the mean of sum(metric * w^2)^(power / 2) over unit w."""
    mean = arb(sum(metric, fmpq(0)) / len(metric))
    return mean.sqrt() ** power if power <= 2 else mean * arb(max(metric)).sqrt() ** (power - 2)


def _along_ray(profile: Tape) -> Tape:
    """For t >= 0 a root of c t^m is a power of t again, which makes cones and the like analytic."""
    polynomials, recorder = Structure(profile, 1).polynomials, Recorder()
    moved: list[int] = []
    for step in profile:
        base = polynomials[step.operands[0]] if step.operation == "power" else None
        if step.operation == "affine":
            moved.append(recorder.affine(step.form))
        elif base is not None and len(base) == 1 and base.leading_coefficient() > 0:
            size = base.leading_coefficient()
            factor = recorder.constant(1) if size == 1 else recorder.power(recorder.constant(size), step.number)
            power = recorder.power(recorder.affine(fmpq_poly([0, 1])), step.number * base.total_degree())
            moved.append(recorder.multiply(factor, power))
        else:
            moved.append(recorder.replay(step, [moved[index] for index in step.operands]))
    return recorder.finish(moved[-1])
