"""Climbs the ladder of widths, and decides when to stop on points that are used for nothing else."""

import math
from dataclasses import replace

import torch
from pydantic import Field

from ridgelab_numerics.export import user_network
from ridgelab_numerics.ladder import FUNCTIONS_DOUBLE_UP_TO, is_halfway, next_width
from ridgelab_numerics.measuring import Measurement, Meter
from ridgelab_numerics.methods import METHODS
from ridgelab_numerics.methods.auto import from_least_squares
from ridgelab_numerics.methods.greedy import orthogonal_greedy
from ridgelab_numerics.methods.stage import Stage
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.quadrature.rule import Estimate
from ridgelab_numerics.solver.projection import Shallow
from ridgelab_schemas.model import Model
from ridgelab_schemas.result import HistoryRow, Stopped

_VALIDATING_STREAM = 0
_VALIDATING_ACCURACY = 6e-3
# Heuristics, as multiples of the rounding of the target's values. At the first nothing is left to gain. Below the
# second, but never above a relative error of the third, a stage that stalls has met the neurons' own rounding.
_AT_FLOOR, _NEAR_FLOOR, _HIGHEST_FLOOR = 4, 1e4, 1e-6
_STALLED, _WORSE = 0.9, 1.02


class State(Model):
    """All that later stages depend on. JSON keeps every bit of a float64."""

    neurons: list[list[float]] = Field(default_factory=list)
    coefficients: list[float] = Field(default_factory=list)
    trail: list[tuple[int, float]] = Field(default_factory=list)
    """Each stage's width and validation error."""
    uncertainty: float = 0.0
    target_norm: float = 0.0
    at_floor: bool = False
    history: list[HistoryRow] = Field(default_factory=list)
    points: int = 0
    seconds: float = 0.0
    bound: float | None = None
    least_squares: str | None = None
    """In Lp and Linf: the checkpoint of the L2 job from which each stage starts."""


def validating_meter(problem: Problem) -> Meter:
    return Meter(problem, _VALIDATING_STREAM, False, _VALIDATING_ACCURACY)


class Training:
    def __init__(self, problem: Problem, checkpoint: str | None) -> None:
        self.problem = problem
        self.state = State.model_validate_json(checkpoint) if checkpoint else State()
        tensor = problem.domain.center.new_tensor
        self.network = (
            Shallow(tensor(self.state.neurons), tensor(self.state.coefficients)) if self.state.trail else None
        )
        self._meter = validating_meter(problem)
        self._least_squares: Training | None = None
        if problem.request.method == "auto" and not problem.norm.is_hilbert:
            twin = problem.request.model_copy(update={"norm": "L2", "tolerance": None, "relative_tolerance": None})
            self._least_squares = Training(replace(problem, request=twin), self.state.least_squares)

    @property
    def goal(self) -> float | None:
        """The absolute error at which to stop."""
        return self.problem.request.goal(self.state.target_norm)

    @property
    def stopped(self) -> Stopped | None:
        width, error = self.state.trail[-1] if self.state.trail else (0, math.inf)
        if self.state.at_floor:
            return "rounding_floor"
        if Estimate(error, self.state.uncertainty).is_within(self.goal) and not is_halfway(
            width, self.problem.max_width
        ):
            return "tolerance"
        return "width" if width >= self.problem.max_width else None

    @torch.inference_mode()
    def advance(self, limit: int | None = None) -> None:
        problem, state, request = self.problem, self.state, self.problem.request
        # A construction is shown as its theorem has it, even where a stage loses ground.
        never_worse = request.method in ("auto", "oga")
        is_wide = bool(state.trail) and state.trail[-1][0] >= FUNCTIONS_DOUBLE_UP_TO
        can_afford = request.effort == "thorough" or (request.effort == "standard" and is_wide)
        halfway_stages = can_afford and never_worse and problem.domain.dim > 1 and not self._least_squares
        width = next_width(state.trail, limit or problem.max_width, self.goal and self.goal / 1.02, halfway_stages)
        stage = self._stage(width)
        network, measured = self._best(stage.networks)
        floor = problem.survey.rounding * measured.target_norm
        if never_worse and self.network and measured.error.value > _STALLED * (before := state.trail[-1][1]):
            if before < min(_NEAR_FLOOR * floor, _HIGHEST_FLOOR * measured.target_norm):
                state.at_floor = True
                return
            if measured.error.value > _WORSE * before:
                # Overfitting or cancellation spoilt the stage. Greedy growth moves no neuron, so it is safe from both.
                is_worth_trying = request.method == "auto" and problem.domain.dim > 1 and problem.norm.is_hilbert
                greedy = orthogonal_greedy(problem, self.network, width).networks if is_worth_trying else []
                network, measured = self._best([network, self.network, *greedy])
        twin_at_floor = bool(self._least_squares and self._least_squares.state.at_floor)
        state.at_floor = measured.error.value <= _AT_FLOOR * floor or (
            twin_at_floor and measured.error.value <= _HIGHEST_FLOOR * measured.target_norm
        )
        self.network = network if state.at_floor else _padded(network, width)
        state.points, state.bound = stage.points, stage.bound
        state.trail.append((width, measured.error.value))
        state.uncertainty, state.target_norm = measured.error.uncertainty, measured.target_norm

    def checkpoint(self) -> str:
        if self.network:
            self.state.neurons, self.state.coefficients = (part.tolist() for part in self.network)
        self.state.least_squares = self._least_squares.checkpoint() if self._least_squares else None
        return self.state.model_dump_json()

    def _stage(self, width: int) -> Stage:
        if not (twin := self._least_squares):
            return METHODS[self.problem.request.method](self.problem, self.network, width)
        while not twin.state.at_floor and (not twin.network or len(twin.network.neurons) < width):
            twin.advance(width)
        assert twin.network
        return from_least_squares(self.problem, self.network, twin.network, twin.state.points)

    def _best(self, networks: list[Shallow]) -> tuple[Shallow, Measurement]:
        """Of those as good as rounding allows, the narrowest."""
        measured = [(network, self._meter.measure(user_network(self.problem, network))) for network in networks]
        return min(measured, key=lambda m: (max(m[1].error.value, 1e-14 * m[1].target_norm), len(m[0].neurons)))


def _padded(network: Shallow, width: int) -> Shallow:
    """With idle copies of neurons, so that a stage that gained nothing still shows as a row: a plateau."""
    copies = torch.arange(width, device=network.neurons.device) % len(network.neurons)
    idle = width - len(network.neurons)
    return Shallow(network.neurons[copies], torch.nn.functional.pad(network.coefficients, (0, idle)))
