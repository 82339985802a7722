"""Errors of the network that the user receives, on rules that no training saw, refined until they settle."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import torch
from torch import Tensor

from ridgelab_numerics.export import UserNetwork
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.quadrature.panels import merge_edges, panel_rule
from ridgelab_numerics.quadrature.rule import Quadrature
from ridgelab_numerics.quadrature.scattered import scattered_rule
from ridgelab_numerics.survey.definedness import require_isolated
from ridgelab_schemas.events import JobError

_REPLICATES = 8
_FIRST_POINTS = 512
_MAX_POINTS, _MAX_COORDINATES = 2**20, 2**24
_POINTS_PER_NEURON = 128
_MAX_HALVINGS = 3
_WORST_POINTS = 32


class Estimate(NamedTuple):
    value: float
    uncertainty: float


class _Table(NamedTuple):
    """The target on a rule, over the survey's scale. Weights have shape (replicates, points of each)."""

    points: Tensor
    weights: Tensor
    values: Tensor
    gradients: Tensor | None
    noise: list[Tensor] | None
    """For a formula that loses digits: how far its values, and its gradients, can be off."""


@dataclass(frozen=True)
class Measurement:
    error: Estimate
    """In the job's norm."""
    by_order: list[Estimate]
    """L2, then H1 if it was asked for."""
    target_norm: float
    target_uncertainty: float
    """Relative."""
    points: int
    worst_points: Tensor


def require_finite(*numbers: float) -> None:
    if not all(map(math.isfinite, numbers)):
        raise JobError("overflow", "The target's norm or the network's weights overflow float64. Change the units.")


class Meter:
    """One independent family of rules. `stream` tells the validating family from the reporting one."""

    def __init__(self, problem: Problem, stream: int, with_gradients: bool, accuracy: float) -> None:
        self.problem, self.stream, self.with_gradients, self.accuracy = problem, stream, with_gradients, accuracy
        self._levels: list[_Table] = []

    def measure(self, network: UserNetwork | None) -> Measurement:
        """With no network, the error is the target's own norm."""
        return self._on_scattered_rules(network) if self.problem.edges is None else self._on_panels(network)

    def _on_scattered_rules(self, network: UserNetwork | None) -> Measurement:
        most = min(_MAX_POINTS, _MAX_COORDINATES // self.problem.domain.dim)
        fewest = _POINTS_PER_NEURON * (len(network) if network else 0)
        sums, level = torch.zeros(()), 0
        while True:
            table = self._level(level)
            squares, residual = self._integrate(table, network)
            # Each level has as many points as all before it.
            sums = (sums + squares) / 2 if level else squares
            count = _REPLICATES * _FIRST_POINTS << level
            means, spreads = sums.mean(-1), sums.std(-1) / math.sqrt(_REPLICATES)
            measurement = self._conclude(means, spreads, count, table, residual)
            if 2 * count > most or (count >= fewest and self._has_settled(measurement)):
                return measurement
            level += 1

    def _on_panels(self, network: UserNetwork | None) -> Measurement:
        problem = self.problem
        assert problem.edges is not None
        breakpoints = [problem.dictionary.breakpoints(network.reference.neurons)] if network else []
        edges = merge_edges(problem.domain, problem.edges, *breakpoints)
        coarse, _ = self._integrate(self._tabulate([panel_rule(edges, 9)]), network)
        for halvings in range(_MAX_HALVINGS + 1):
            table = self._tabulate([panel_rule(edges, 11 + 2 * self.stream)])
            fine, residual = self._integrate(table, network)
            measurement = self._conclude(fine[..., 0], (fine - coarse)[..., 0].abs(), len(residual), table, residual)
            if halvings == _MAX_HALVINGS or self._has_settled(measurement):
                break
            coarse, edges = fine, merge_edges(problem.domain, edges, edges[1:] - edges.diff() / 2)
        return measurement

    def _has_settled(self, measurement: Measurement) -> bool:
        if measurement.target_uncertainty > 2 * self.accuracy:
            return False
        if measurement.error.value <= 1e-13 * measurement.target_norm:
            return True
        others_settled = all(e.uncertainty <= 3 * self.accuracy * e.value for e in measurement.by_order)
        return others_settled and measurement.error.uncertainty <= self.accuracy * measurement.error.value

    def _level(self, level: int) -> _Table:
        if level == len(self._levels):
            problem, start = self.problem, (_FIRST_POINTS << level) // 2 * bool(level)
            randoms = (problem.random(0, self.stream, replicate + 1) for replicate in range(_REPLICATES))
            count = start or _FIRST_POINTS
            self._levels.append(
                self._tabulate([scattered_rule(problem.domain, problem.survey.foci, count, r, start) for r in randoms])
            )
        return self._levels[level]

    def _tabulate(self, rules: list[Quadrature]) -> _Table:
        target, domain, scale = self.problem.target, self.problem.domain, self.problem.survey.scale
        points = torch.cat([domain.to_user(rule.points) for rule in rules])
        values, gradients = target.with_gradient(points) if self.with_gradients else (target(points), None)
        defined = values.isfinite()
        if not defined.all():
            require_isolated(target, domain, domain.from_user(points[~defined]))
        if gradients is not None:
            defined &= gradients.isfinite().all(1)
            gradients = gradients.nan_to_num_(0.0, 0.0, 0.0).div_(scale)
        weights = torch.stack([rule.weights for rule in rules])
        weights *= defined.view(len(rules), -1) / (1 if self.problem.survey.foci else weights.sum(1, keepdim=True))
        values = values.nan_to_num(0.0, 0.0, 0.0) / scale
        noise = self._noise(points, values, gradients) if self.problem.survey.loses_digits else None
        return _Table(points, weights, values, gradients, noise)

    def _noise(self, points: Tensor, values: Tensor, gradients: Tensor | None) -> list[Tensor]:
        """Zero where rounding is no worse than in any formula."""
        domain, scale = self.problem.domain, self.problem.survey.scale
        other_values, other_gradients = self.problem.target.perturbed().with_gradient(points)
        noise = [((other_values / scale - values).abs(), 1.0)]
        if gradients is not None:
            noise.append(((other_gradients / scale - gradients).norm(dim=1), 1 / float(domain.half_sides.min())))
        return [
            torch.where(size <= 1e3 * domain.resolution * unit, 0, size.nan_to_num(torch.inf)) for size, unit in noise
        ]

    def _integrate(self, table: _Table, network: UserNetwork | None) -> tuple[Tensor, Tensor]:
        """Mean squares of shape (error or target, order, replicate), and the residual's size at each point."""
        scale = self.problem.survey.scale
        residual = table.values - network(table.points) / scale if network else table.values
        errors, sizes = [residual.abs()], [table.values]
        if table.gradients is not None:
            slopes = network.gradient(table.points).div_(scale).sub_(table.gradients) if network else table.gradients
            errors.append(slopes.norm(dim=1))
            sizes.append(table.gradients.norm(dim=1))
        if table.noise:
            errors = [error * (error > 3 * noise) for error, noise in zip(errors, table.noise, strict=True)]
        squares = torch.stack([*errors, *sizes]).square().view(2, -1, *table.weights.shape)
        return (squares * table.weights).sum(-1).cpu().cumsum(1), errors[0] * (table.weights.flatten() > 0)

    def _conclude(self, means: Tensor, spreads: Tensor, count: int, table: _Table, residual: Tensor) -> Measurement:
        unit = self.problem.survey.scale * math.sqrt(self.problem.domain.volume)
        by_order = [
            Estimate(unit * math.sqrt(mean), unit * (math.sqrt(mean + spread) - math.sqrt(mean)))
            for mean, spread in zip(means[0].tolist(), spreads[0].tolist(), strict=True)
        ]
        order = self.problem.order
        size = unit * math.sqrt(means[1, order])
        require_finite(size, *(estimate.value for estimate in by_order))
        worst = table.points[residual.topk(min(_WORST_POINTS, len(residual))).indices]
        return Measurement(
            by_order[order],
            by_order,
            size,
            float(spreads[1, order] / means[1, order].clamp_min(1e-300)) / 2,
            count,
            worst,
        )
