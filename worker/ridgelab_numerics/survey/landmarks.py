"""Points where a formula can misbehave: where a denominator, an exponent or a comparison comes nearest to zero."""

import math
from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from ridgelab_numerics.descent import approach_zero
from ridgelab_numerics.domain import Domain
from ridgelab_numerics.target import Target, gradient_of
from ridgelab_schemas.formula import Program

# Heuristic budgets: operations for one pass of the search, and the starts that it may follow.
_PASS_OPERATIONS = 4e7
_MAX_STARTS = 1024
_MAX_WATCHED = 256
_STARTS_EACH = 12

_SWITCHES = {"abs", "sign", "floor", "where", "less", "less_equal", "minimum", "maximum"}
_SIGNALS: dict[str, Callable[..., Tensor]] = {
    **dict.fromkeys(("abs", "sign", "sqrt", "log", "exp", "expm1", "pow", "where", "atan2"), lambda a, *_: a),
    **dict.fromkeys(("tanh", "atan", "erf", "cosh", "sinh", "asinh"), lambda a: a),
    **dict.fromkeys(("less", "less_equal", "minimum", "maximum"), lambda a, b: a - b),
    **dict.fromkeys(("asin", "acos", "atanh", "acosh"), lambda a: a.abs() - 1),
    "divide": lambda a, b: b,
    "log1p": lambda a: a + 1,
    "tan": torch.cos,
    "floor": lambda a: torch.sin(math.pi * a),
}


class Landmarks(NamedTuple):
    points: Tensor
    crossing: Tensor
    """Whether the watched value changes sign there, so that the point lies on a whole surface of its kind."""
    creases: Tensor
    """Rows (w, b) with |w| = 1: the tangent planes of the surfaces on which the formula changes branch."""


def find_landmarks(target: Target, domain: Domain, sample: Tensor) -> Landmarks:
    """Search from the best points of `sample`, which in one dimension is sorted."""
    steps = target.program.instructions
    affordable = max(8, min(_MAX_STARTS, int(_PASS_OPERATIONS / len(steps) / (2 * domain.dim + 4))))
    watched = [index for index in range(len(steps)) if _can_misbehave(target.program, index)]
    watched = watched[:: max(1, math.ceil(len(watched) / min(_MAX_WATCHED, affordable)))]
    if not watched:
        return Landmarks(sample[:0], torch.zeros(0, dtype=torch.bool), sample.new_zeros(0, domain.dim + 1))
    operands = sorted({operand for index in watched for operand in steps[index].operands})

    def signals(points: Tensor) -> Tensor:
        values = dict(zip(operands, target.trace(domain.to_user(points), operands), strict=True))
        return torch.stack([_SIGNALS[steps[i].operation](*(values[j] for j in steps[i].operands)) for i in watched])

    owners, starts = _starts(signals(sample), affordable // len(watched), domain.dim)

    def own_signal(points: Tensor) -> Tensor:
        blocks = zip(points.split(64), owners.split(64), strict=True)
        return torch.cat(
            [signals(p.flatten(0, 1)).view(-1, *p.shape[:2])[own, torch.arange(len(p))] for p, own in blocks]
        )

    first_step = 1 / len(sample) if domain.dim == 1 else 0.05
    points, _ = approach_zero(own_signal, domain, sample[starts], first_step, domain.resolution, iterations=40)
    nudge = 1e3 * domain.resolution * torch.arange(2, domain.dim + 2).sqrt()
    crossing = own_signal(torch.stack([points + nudge, points - nudge], 1)).sign().prod(1) < 0
    is_switch = torch.tensor([steps[index].operation in _SWITCHES for index in watched])[owners] & crossing
    leaf = points.clone().requires_grad_()
    normals = gradient_of(own_signal(leaf[:, None]), leaf) if is_switch.any() else points
    normals = normals * torch.tensor([_live_side(target.program, index) for index in watched])[owners, None]
    return Landmarks(points, crossing, _distinct_planes(normals[is_switch], points[is_switch]))


def _live_side(program: Program, index: int) -> int:
    """The sign of the signal where a switch is on, as for t > 0 in max(0, t): the way that its neuron should face."""
    operation, operands, _ = program.instructions[index]
    if operation in ("minimum", "maximum"):
        first_is_constant = program.instructions[operands[0]].operation == "constant"
        return -1 if first_is_constant == (operation == "maximum") else 1
    return -1 if operation in ("less", "less_equal") else 1


def _distinct_planes(normals: Tensor, points: Tensor) -> Tensor:
    normals = normals / normals.norm(dim=1, keepdim=True)
    planes = torch.cat([normals, -(normals * points).sum(1, keepdim=True)], 1)
    planes = planes[planes.isfinite().all(1)]
    is_repeat = (torch.cdist(planes, planes, p=torch.inf) < 1e-13 * points.shape[1] ** 1.5).tril(-1).any(1)
    return planes[~is_repeat]


def _can_misbehave(program: Program, index: int) -> bool:
    operation, operands, _ = program.instructions[index]
    if operation not in ("divide", "pow"):
        return operation in _SIGNALS
    second = program.instructions[operands[1]]
    if second.operation != "constant":
        return True
    return operation == "pow" and not (second.value.is_integer() and 0 <= second.value < 64)


def _starts(signals: Tensor, each: int, dim: int) -> tuple[Tensor, Tensor]:
    """For each start, the signal that it follows and its row in the sample."""
    sizes = signals.abs().nan_to_num(torch.inf)
    if dim == 1:
        padded = torch.nn.functional.pad(sizes, (1, 1), value=torch.inf)
        sizes = torch.where((sizes < padded[:, :-2]) & (sizes <= padded[:, 2:]), sizes, torch.inf)
    least, rows = sizes.topk(min(each, sizes.shape[1] if dim == 1 else _STARTS_EACH), largest=False)
    usable = least.isfinite()
    usable[:, 0] = True
    return usable.nonzero()[:, 0], rows[usable]
