"""A formula or a mesh as a teacher: there are always new points, and its values are exact."""

import math

import numpy as np
import torch

from ridgelab_numerics.deep.export import DeepNetwork, with_ends
from ridgelab_numerics.deep.losses import Batch, Task, regression_task
from ridgelab_numerics.deep.stack import Stack
from ridgelab_numerics.deep.teacher import Phase, Score, Teacher
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.quadrature.rule import Quadrature
from ridgelab_numerics.quadrature.scattered import onto_boundary
from ridgelab_numerics.rows import Rows
from ridgelab_numerics.solver.sample import draw_sample, rows_on
from ridgelab_numerics.training import validating_meter
from ridgelab_schemas.events import JobError

_SCALING_POINTS = 4096
# Heuristics. A slight decay, in proportion to the loss, keeps weights from cancelling; its term is at most this share.
_DECAY, _MOST_PENALTY = 1e-4, 0.1
_BOUNDARY_MATTERS_ABOVE, _BOUNDARY_SHARE = 100, 8
"""A norm of a higher p is all but a maximum, so it takes a point on the boundary for so many inside."""
_AT_FLOOR = 64
"""A multiple of the rounding of the target's values."""


class FunctionTeacher(Teacher):
    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.request, problem.domain, 1)
        self.problem = problem
        self._meter = validating_meter(problem)
        self._size = self._meter.measure(None).target_norm
        self.goal = problem.request.goal(self._size)
        values = self._unscaled(_SCALING_POINTS, problem.random(0))[0]
        shares, gaps = values.weights / values.weights.sum(), values.goals[0] - values.goals[0, 0]
        self._mean = float(values.goals[0, 0] + shares @ gaps)
        self._spread = float(shares @ (gaps - shares @ gaps).square()) ** 0.5

    def batches(self, count: int, random: np.random.Generator, phase: Phase) -> list[Batch]:
        batches, spread = self._unscaled(count, random), self._spread or 1.0
        if phase == "search" and self.problem.order >= self.neuron.traits.differentiability:
            # The highest derivative is a step in the weights, and misleads a search that has far to go.
            del batches[-1]
        if phase == "finish" and self.p > _BOUNDARY_MATTERS_ABOVE:
            batches += self._on_boundary(batches[0], random)
        total = sum(batch.weights.sum() for batch in batches)
        return [
            Batch(points, directions, weights / total, (goals - (0 if directions else self._mean)) / spread)
            for points, directions, weights, goals in batches
        ]

    def task(self, stack: Stack, batches: list[Batch], p: float, penalty: float) -> Task:
        task = regression_task(stack, batches, p)
        share = min(_DECAY, _MOST_PENALTY / float(stack.flat().square().sum()))
        return task._replace(decay=penalty * share * task.level)

    def score(self, stack: Stack) -> Score:
        try:
            error = self._meter.measure(self.export(stack)).error
        except JobError as fault:
            if fault.code != "overflow":
                raise
            return Score(math.inf, None)
        if error.value <= _AT_FLOOR * self.problem.survey.rounding * self._size:
            return Score(error.value, "rounding_floor")
        return Score(error.value, "tolerance" if error.is_within(self.goal) else None)

    def export(self, stack: Stack) -> DeepNetwork:
        domain, scale = self.problem.domain, self.problem.survey.scale
        first, last = stack.matrices[0], stack.matrices[-1]
        weights, outer = first[:, :-1] / domain.half_sides, last * (scale * self._spread)
        ends = (weights, first[:, -1] - weights @ domain.center), (outer[:, :-1], outer[:, -1] + scale * self._mean)
        return DeepNetwork(with_ends(stack, *ends), domain.center)

    def _on_boundary(self, inner: Batch, random: np.random.Generator) -> list[Batch]:
        domain = self.problem.domain
        points = onto_boundary(domain, inner.points[:, : len(inner) // _BOUNDARY_SHARE].T, random)
        rule = Quadrature(points * (1 - 16 * domain.resolution), inner.weights.mean().expand(len(points)))
        batch = _batch_of(rows_on(self.problem, rule, 0, 1.0, random), None)
        return [batch] if len(batch) else []

    def _unscaled(self, count: int, random: np.random.Generator) -> list[Batch]:
        no_neurons = self.problem.domain.center.new_empty(0, self.inputs + 1)
        # In one dimension the count alone sets the points, so vary it.
        count = count // 256 * 256 + (self.inputs == 1) * int(random.integers(count // 4))
        sample = draw_sample(self.problem, count, no_neurons, random)
        return [_batch_of(rows, None if sample.scattered else random) for rows in sample.groups]


def _batch_of(rows: Rows, shuffling: np.random.Generator | None) -> Batch:
    """The solver folds a row's weight into its value and directions. This takes it out again."""
    directions = [] if rows.directions is None else list(rows.directions[..., :-1].unbind(1))
    lengths = [direction.norm(dim=1) for direction in directions]
    roots = torch.stack(lengths).prod(0) if directions else rows.weights
    used = (roots > 0).nonzero()[:, 0]
    used = used[shuffling.permutation(len(used))] if shuffling else used
    units = [(direction / length[:, None])[used].T for direction, length in zip(directions, lengths, strict=True)]
    return Batch(rows.points[used, :-1].T.contiguous(), units, roots[used].square(), (rows.values / roots)[None, used])
