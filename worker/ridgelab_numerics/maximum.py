"""The largest error, by a local search. It can only fall short of the true maximum."""

import torch
from torch import Tensor

from ridgelab_numerics.approximant import Approximant
from ridgelab_numerics.descent import approach_zero
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.quadrature.rule import Estimate
from ridgelab_numerics.survey.definedness import beside

# Heuristics: the starts and iterations of a search.
_SEARCH, _WIDE_SEARCH = (32, 10), (512, 24)
_ITERATIONS_ON_A_LINE = 3


def largest_error(problem: Problem, network: Approximant | None, worst_points: Tensor) -> Estimate:
    """The uncertainty is what the search would have missed without its best start."""
    highest, next_highest = error_peaks(problem, network, worst_points)[1].topk(2).values.tolist()
    return Estimate(highest, highest - next_highest)


def error_peaks(problem: Problem, network: Approximant | None, worst_points: Tensor) -> tuple[Tensor, Tensor]:
    """Reference points, and the errors there.

    Searches from the worst points measured, the corners beyond them, the landmarks and, in 1-D, the knots.
    """
    domain, scale = problem.domain, problem.survey.scale

    def errors(points: Tensor, check_rounding: bool = True) -> Tensor:
        # A value on the boundary alone, as of floor(x) on [0, 1], does not count.
        user = domain.to_user(points * (1 - 16 * domain.resolution))
        values = problem.target(user)
        sizes = (values - network.partials(user, 0)[:, 0] if network else values).abs().nan_to_num(0.0, 0.0)
        if not check_rounding:
            return sizes
        noise = (problem.target.perturbed()(user) - values).abs()
        return torch.where((noise <= 0.05 * sizes) | (noise <= 1e3 * domain.resolution * scale), sizes, 0)

    def reciprocal(points: Tensor) -> Tensor:
        return (scale / errors(points.flatten(0, 1), check_rounding=False)).clamp_max(1e300).view(points.shape[:2])

    count, iterations = _WIDE_SEARCH if problem.hides_its_maximum else _SEARCH
    worst, special = domain.from_user(worst_points[:count]), problem.survey.landmarks.to(domain.device)
    if domain.dim == 1 and network:
        knots = network.breakpoints()
        special = torch.cat([special, knots[:, None], knots.new_tensor([[-1], [1]])])
    nudge = 64 * domain.dim * domain.resolution
    points = domain.project(
        torch.cat([worst, 1e9 * worst, beside(domain, special, nudge), beside(domain, special, -nudge)])
    )
    starts = errors(points).topk(min(count, len(points)))
    spacing = 0.2 * (len(network) if network else 1) ** (-1 / min(domain.dim, 2))
    step, iterations = (spacing / 8, _ITERATIONS_ON_A_LINE) if domain.dim == 1 else (spacing, iterations)
    found, _ = approach_zero(reciprocal, domain, points[starts.indices], step, 1e-3 * spacing, iterations)
    return found, torch.maximum(starts.values, errors(found))
