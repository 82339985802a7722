"""Climbs the ladder of widths on one split. Its validation rows choose the penalty and the width."""

import math
from typing import NamedTuple, cast

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from ridgelab_numerics.data.assessment import row_norm, validation_goal
from ridgelab_numerics.data.growth import grow, grow_greedily, prune
from ridgelab_numerics.data.regression import ROUNDING, Regression, ScaledNetwork, regress, table_sample
from ridgelab_numerics.data.scaling import Scaling
from ridgelab_numerics.data.splitting import Split
from ridgelab_numerics.data.table import Table
from ridgelab_numerics.dictionaries import make_dictionary
from ridgelab_numerics.ladder import next_width
from ridgelab_numerics.solver.refinement import Refiner
from ridgelab_numerics.solver.reweighting import minimise_in_lp
from ridgelab_numerics.solver.sample import Sample
from ridgelab_schemas.dictionary import ReluSpec
from ridgelab_schemas.model import Model
from ridgelab_schemas.network import Layer, Network
from ridgelab_schemas.norm import Norm
from ridgelab_schemas.request import JobRequest
from ridgelab_schemas.result import Stopped
from ridgelab_schemas.sparse import Indices


class Effort(NamedTuple):
    """Heuristic budgets of work for one stage."""

    surplus: float
    """Extra neurons, as a share of the width."""
    choice: int
    """Candidates for each neuron added."""
    prunings: int
    search_steps: int
    final_steps: int
    rounds: int
    """Of growing and pruning, once the validation rows have joined."""
    rows: int
    """For each parameter, to move the neurons on. The outer coefficients take every row."""


_EFFORTS = {
    "quick": Effort(0.25, 3, 1, 4, 4, 1, 24),
    "standard": Effort(0.5, 5, 3, 8, 16, 1, 64),
    "thorough": Effort(0.5, 10, 5, 24, 64, 4, 256),
}
# Heuristics.
_FEWEST_ROWS, _MOST_ROWS = 8192, 2**18
_FIRST_PENALTY, _LEAST_PENALTY = 0.01, 1e-26
_PENALTY_STEP, _MOST_PENALTIES = 8.0, 10
_STRONGER_MUST_GAIN, _WEAKER_MUST_GAIN, _WIDER_MUST_GAIN = 0.998, 0.98, 0.999
_PATIENT_UP_TO, _PATIENCE = 64, 4
_LOST = 0.7
_REWEIGHTINGS = 6


class Stage(Model):
    width: int
    penalty: float
    score: float
    """The validation error of the scaled outputs, which makes them count alike."""
    validation_error: float
    network: Network
    """Refitted with the validation rows."""
    l1: float


class Course(Model):
    """All that later stages depend on. JSON keeps every bit of a float64."""

    neurons: list[list[float]] = Field(default_factory=list)
    """The last stage's, which no validation row has moved."""
    stages: list[Stage] = Field(default_factory=list)

    @property
    def best(self) -> Stage:
        best = self.stages[0]
        for stage in self.stages:
            best = stage if stage.score < _WIDER_MUST_GAIN * best.score else best
        return best


class Learner:
    def __init__(self, request: JobRequest, table: Table, split: Split, course: Course) -> None:
        self.request, self.table, self.split, self.course = request, table, split, course
        self.scaling, self.effort = Scaling(table, split.seen), _EFFORTS[request.effort]
        self.dictionary, self.p = make_dictionary(request.dictionary, self.scaling.domain), Norm.named(request.norm).p
        self._checks = self.scaling.points(split.validation), self.scaling.values(split.validation)
        self._goal = validation_goal(request, table, split)
        spread = float(self.scaling.spread[0])
        # Less what rounding may add on the way back to the user's units.
        self._budget = request.l1_bound / spread * (1 - ROUNDING) if request.l1_bound and spread else None

    @property
    def stopped(self) -> Stopped | None:
        if not self.course.stages:
            return None
        best, width = self.course.best, self.course.stages[-1].width
        if best.score <= 10 * ROUNDING * self.scaling.coarseness:
            return "rounding_floor"
        if self._goal and best.validation_error <= self._goal:
            return "tolerance"
        is_hopeless = width >= min(max(_PATIENT_UP_TO, _PATIENCE * best.width + 1), 2 * len(self.split.training))
        return "width" if width >= self.request.neurons or is_hopeless else None

    @torch.inference_mode()
    def advance(self) -> None:
        course, request = self.course, self.request
        trail = [(stage.width, stage.validation_error) for stage in course.stages]
        width = next_width(trail, request.neurons, self._goal, request.effort != "quick")
        random = np.random.default_rng([request.seed, width])
        refiner = Refiner.at_width(width, self.scaling.dim)
        count = min(_MOST_ROWS, max(_FEWEST_ROWS, self.effort.rows * width * (self.scaling.dim + 1)))
        training, seen = self.split.training[:count], self.split.seen
        start = self._search(training[: max(_FEWEST_ROWS, count // 2)], width, refiner, random)
        fit = refitted = self._choose_penalty(training, start, refiner)
        if request.method == "auto" and self.p == 2 and len(seen) <= count:
            # The validation rows may show something that no neuron has been placed for.
            refitted = _refined(refiner, regress(self._sample(seen), fit.neurons, fit.penalty), 1)
            for _ in range(self.effort.rounds):
                rival = _refined(refiner, self._overshoot(refitted, width, refiner, random), 1)
                refitted = min(refitted, rival, key=lambda either: either.loss(fit.penalty))
        refitted = self._settle(seen[: 2 * count], refitted.neurons, fit.penalty, refiner)
        if len(seen) > 2 * count:
            refitted = self._settle(seen, refitted.neurons, fit.penalty, None)
        errors = self._errors(fit)
        course.neurons = fit.neurons.tolist()
        stage = Stage(
            width=width,
            penalty=fit.penalty,
            score=row_norm(errors, self.p),
            validation_error=row_norm(errors * self.scaling.spread, self.p),
            network=self._export(self._straightened(refitted)),
            l1=float(self.dictionary.unit_costs(refitted.neurons) @ refitted.scaled.outer.abs() @ self.scaling.spread),
        )
        course.stages.append(stage)

    def _sample(self, rows: Indices) -> Sample:
        return table_sample(self.dictionary, self.scaling.points(rows), self.scaling.values(rows), self._budget)

    def _errors(self, fit: Regression) -> Tensor:
        points, values = self._checks
        return fit.scaled.at(self.dictionary, points) - values

    def _score(self, fit: Regression) -> float:
        return row_norm(self._errors(fit), self.p)

    def _search(self, rows: Indices, width: int, refiner: Refiner, random: np.random.Generator) -> Regression:
        sample, stages = self._sample(rows), self.course.stages
        penalty = stages[-1].penalty if stages else _FIRST_PENALTY
        if stages and stages[-1].score > _LOST:
            # While no network explains much, validation rewards any penalty, and under a strong one none ever would.
            penalty = min(penalty, _FIRST_PENALTY)
        elif len(stages) > 1:
            # The best penalty falls with the squared error, and that is likely to fall as it last did.
            penalty *= min(1.0, max(0.1, (stages[-1].score / stages[-2].score) ** 2))
        if self.request.method == "random_features":
            draws = self.dictionary.at_random(width, random)
            return min((regress(sample, neurons, penalty) for neurons in draws), key=self._score)
        fit = regress(sample, sample.values.new_tensor(self.course.neurons).view(-1, self.scaling.dim + 1), penalty)
        if self.request.method == "oga":
            return grow_greedily(fit, width - len(fit.neurons), random)
        return self._overshoot(fit, width, refiner, random)

    def _overshoot(self, fit: Regression, width: int, refiner: Refiner, random: np.random.Generator) -> Regression:
        """Grow past the width, refine every neuron, and prune back in steps."""
        effort = self.effort
        extra = math.ceil(effort.surplus * width)
        fit = grow(fit, width + extra - len(fit.neurons), effort.choice, random)
        sizes = np.unique(np.linspace(width, width + extra, effort.prunings + 1).astype(int))
        for size in reversed(sizes[:-1]):
            fit = prune(_refined(refiner, fit, effort.search_steps), int(size))
        return fit

    def _choose_penalty(self, rows: Indices, start: Regression, refiner: Refiner) -> Regression:
        """Walks towards stronger penalties for as long as validation gains; failing that, towards weaker ones."""
        best = first = self._settle(rows, start.neurons, start.penalty, refiner)
        least = self._score(best)
        for step, gain in ((_PENALTY_STEP, _STRONGER_MUST_GAIN), (1 / _PENALTY_STEP, _WEAKER_MUST_GAIN)):
            stride = step
            for _ in range(_MOST_PENALTIES):
                trial = self._settle(rows, best.neurons, max(_LEAST_PENALTY, best.penalty * stride), refiner)
                if not (score := self._score(trial)) < gain * least:
                    break
                # Where the error falls in step with the penalty, an exact fit is near.
                stride = stride**2 if step < 1 and score < least / 3 else step
                best, least = trial, score
            if best is not first:
                break
        return best

    def _settle(self, rows: Indices, neurons: Tensor, penalty: float, refiner: Refiner | None) -> Regression:
        """Lowers the job's norm on these rows. Only `auto`, and only with a refiner, moves the neurons."""

        def solve(sample: Sample, neurons: Tensor, steps: int) -> Regression:
            fit = regress(sample, neurons, penalty)
            if refiner and self.request.method == "auto":
                fit = _refined(refiner, fit, steps)
            return fit.moved(fit.neurons, penalty) if fit.precision.value < ROUNDING else fit

        sample = self._sample(rows)
        if self.p == 2:
            return solve(sample, neurons, self.effort.final_steps)
        points, values = sample.groups[0].points[:, :-1], sample.values

        def residual_of(fit: Regression) -> Tensor:
            return values - fit.scaled.at(self.dictionary, points)

        def reweigh(fit: Regression, weights: Tensor, change: Tensor) -> Regression:
            residual = residual_of(fit)
            goals = values - residual + change[:, None] * torch.nn.functional.normalize(residual, eps=1e-300)
            return solve(
                table_sample(self.dictionary, points, goals, self._budget, weights * len(rows)), fit.neurons, 1
            )

        even = points.new_full((len(rows),), 1 / len(rows))
        start = regress(sample, neurons, penalty)
        return minimise_in_lp(start, lambda fit: residual_of(fit).norm(dim=1), reweigh, even, self.p, _REWEIGHTINGS)

    def _straightened(self, fit: Regression) -> ScaledNetwork:
        """A ReLU that is active on every row goes on straight through the box's empty corners, with no other change."""
        neurons, outer, bias = fit.scaled
        if self.request.dictionary != ReluSpec(power=1):
            return fit.scaled
        lowest = torch.stack([(rows.points @ neurons.T).amin(0) for rows in fit.sample.blocks(len(neurons))]).amin(0)
        rise = (self.dictionary.domain.support(neurons[:, :-1]) - neurons[:, -1]).relu() * (lowest >= 0)
        return ScaledNetwork(
            torch.cat([neurons[:, :-1], (neurons[:, -1] + rise)[:, None]], 1), outer, bias - rise @ outer
        )

    def _export(self, scaled: ScaledNetwork) -> Network:
        weights, biases = self.scaling.first_layer(scaled.neurons[:, :-1], scaled.neurons[:, -1])
        divisors, factors = self.dictionary.rescale(weights)
        outer, bias = self.scaling.last_layer(scaled.outer.T * factors, scaled.bias)
        weights, biases = weights / divisors[:, None], biases / divisors
        layers = [
            Layer(weights=weights.tolist(), biases=biases.tolist(), activation=self.request.dictionary),
            Layer(weights=outer.tolist(), biases=bias.tolist(), activation=None),
        ]
        return self.table.network(layers)


def _refined(refiner: Refiner, fit: Regression, steps: int) -> Regression:
    return cast(Regression, refiner.refine(fit, steps))
