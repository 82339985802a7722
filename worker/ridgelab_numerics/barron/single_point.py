"""The simplest certificate: one value of the target, against the largest value of an atom there."""

import torch

from ridgelab_numerics.barron.certificate import certify
from ridgelab_numerics.barron.exact import binary
from ridgelab_numerics.barron.problem import Problem
from ridgelab_numerics.barron.shape import length
from ridgelab_schemas.barron import Certificate, NormKind

SINGLE_POINT = "the target's value at one point"
_SAMPLES = 256


def certify_by_one_point(problem: Problem, kind: NormKind, order: float) -> Certificate | None:
    domain, shape = problem.domain, problem.shape
    power = 0 if kind == "spectral" else int(order)
    inner = problem.inner_points(_SAMPLES // 2)
    points = domain.to_user(torch.cat([0 * inner[:1], inner, inner / domain.gauge(inner)[:, None] * (1 - 1e-6)]))
    heights = (2 + (points - domain.center).norm(dim=1) / domain.radius) ** power
    point = points[(problem.target(points).nan_to_num(0, 0, 0).abs() / heights).argmax()].tolist()
    if not shape.contains([binary(x) for x in point]):
        return None
    offsets = [binary(x) - middle for x, middle in zip(point, shape.center, strict=True)]
    reach = 2 * shape.radius + shape.center_rounding + length(offsets)
    return certify(problem, kind, order, [point], [1.0], reach**power)
