"""Takes a least-squares network to the best one nearby in Lp or Linf, with the same solver on reweighted rows."""

import math

import torch
from torch import Tensor

from ridgelab_numerics.export import user_network
from ridgelab_numerics.maximum import error_peaks
from ridgelab_numerics.methods.effort import EFFORTS
from ridgelab_numerics.methods.stage import point_count
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.quadrature.rule import Quadrature
from ridgelab_numerics.quadrature.scattered import onto_boundary
from ridgelab_numerics.rows import Rows
from ridgelab_numerics.solver.projection import Fit, Shallow, project_roughly
from ridgelab_numerics.solver.refinement import Refiner
from ridgelab_numerics.solver.reweighting import minimise_in_lp, newton_model
from ridgelab_numerics.solver.sample import Sample, draw_sample, rows_on
from ridgelab_numerics.solver.selection import grow

# Heuristics. From this power on, the error's peaks decide, and it takes more points to see them.
_PEAKED_POWER = 8
_POINTS_FOR_PEAKS = 8
_POINTS_PER_NEURON_1D = 128
_BOUNDARY_SHARE = 8
_STEPS_PER_MODEL = 4
_EXCHANGES, _EXCHANGE_POWER, _PEAK_STARTS = 2, 128.0, 512


def polish(problem: Problem, network: Shallow, moving: bool = True) -> Shallow:
    """Unless `moving`, the coefficients alone change."""
    polisher = _Polisher(problem, network, len(network.neurons), moving)
    network = polisher.minimise(network)
    if problem.norm.p == math.inf:
        # As in Remez's exchange: the true peaks lie between the points, so add them and level again.
        for _ in range(_EXCHANGES):
            polisher.add_peaks(network)
            network = polisher.minimise(network, _EXCHANGE_POWER)
    return network


def grow_in_norm(problem: Problem, network: Shallow, width: int) -> Shallow:
    """Adds neurons where the job's own norm needs them. Least squares would crowd them all around a pole."""
    polisher = _Polisher(problem, network, width, moving=True)
    weights, change = newton_model(polisher.residual_of(network), polisher.weights, min(problem.norm.p, 8), 0.1)
    fit = polisher.model(network, weights, change)
    fit = grow(problem, fit.sample, fit, width - len(network.neurons), polisher.effort.choice, polisher.random)
    return polisher.refiner.refine(fit, polisher.effort.final_steps).network


class _Polisher:
    def __init__(self, problem: Problem, network: Shallow, width: int, moving: bool) -> None:
        self.problem, self.moving, self.effort = problem, moving, EFFORTS[problem.request.effort]
        self.random, self.refiner = problem.random(width, 1), Refiner.at_width(width, problem.domain.dim)
        self.count = point_count(problem, self.effort.final_points * width * (problem.domain.dim + 1))
        wanted = _POINTS_PER_NEURON_1D * min(width, 64) if problem.domain.dim == 1 else self.count
        wanted *= _POINTS_FOR_PEAKS if problem.norm.p >= _PEAKED_POWER else 1
        self.pool = draw_sample(problem, point_count(problem, wanted), network.neurons, self.random)
        self._thresholds = self.pool.values.new_tensor(self.random.random(len(self.pool)))
        if problem.norm.p == math.inf:
            self._add(self._boundary_points())

    @property
    def weights(self) -> Tensor:
        return self.pool.groups[0].weights.square()

    def minimise(self, network: Shallow, first_power: float = 4.0) -> Shallow:
        def solve(trial: Shallow, weights: Tensor, change: Tensor) -> Shallow:
            fit = self.model(trial, weights, change)
            return (self.refiner.descend(fit, _STEPS_PER_MODEL) if self.moving else fit).network

        p, steps = self.problem.norm.p, self.effort.models
        return minimise_in_lp(network, self.residual_of, solve, self.weights, p, steps, first_power)

    def residual_of(self, network: Shallow) -> Tensor:
        return (self.pool.values - self.pool.values_of(*network)) / self.pool.groups[0].weights.clamp_min(1e-150)

    def model(self, network: Shallow, weights: Tensor, change: Tensor) -> Fit:
        # Most weights are negligible. Keep the heavy rows, and a few light ones to stand for the rest.
        odds = (self.count * weights).clamp_max(1) if len(self.pool) > 2 * self.count else (weights > 0).double()
        kept = self._thresholds < odds
        points, roots = self.pool.groups[0].points[kept], (weights / odds)[kept].sqrt()
        values = self._sample(Rows(points, roots, roots, None)).values_of(*network) + roots * change[kept]
        return project_roughly(self._sample(Rows(points, roots, values, None)), network.neurons)

    def add_peaks(self, network: Shallow) -> None:
        worst = self.residual_of(network).abs().topk(min(_PEAK_STARTS, len(self.pool))).indices
        starts = self.problem.domain.to_user(self.pool.groups[0].points[worst, :-1])
        self._add(error_peaks(self.problem, user_network(self.problem, network), starts)[0])

    def _boundary_points(self) -> Tensor:
        domain, inner = self.problem.domain, self.pool.groups[0].points[:, :-1]
        starts = inner[: len(inner) // _BOUNDARY_SHARE] if domain.dim > 1 else inner[[0, -1]]
        return onto_boundary(domain, starts, self.random)

    def _add(self, points: Tensor) -> None:
        [old] = self.pool.groups
        weights = torch.full_like(points[:, 0], 1 / len(self.pool))
        rule = Quadrature(points * (1 - 16 * self.problem.domain.resolution), weights)
        new = rows_on(self.problem, rule, 0, 1.0, self.random)
        parts = ((old.points, new.points), (old.weights, new.weights), (old.values, new.values))
        points, roots, values = map(torch.cat, parts)
        self.pool = self._sample(Rows(points, roots, values, None))
        self._thresholds = torch.cat([self._thresholds, points.new_tensor(self.random.random(len(weights)))])

    def _sample(self, rows: Rows) -> Sample:
        return Sample(self.pool.dictionary, [rows], False, self.pool.rounding, self.pool.budget)
