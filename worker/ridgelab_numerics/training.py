"""Climbs the ladder of widths, and decides when to stop on points that are used for nothing else."""

import math

import torch
from pydantic import Field

from ridgelab_numerics.export import UserNetwork
from ridgelab_numerics.ladder import next_width
from ridgelab_numerics.measuring import Measurement, Meter
from ridgelab_numerics.methods import METHODS
from ridgelab_numerics.methods.oga import orthogonal_greedy
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.quadrature.panels import even_edges, panel_rule
from ridgelab_numerics.quadrature.scattered import scattered_rule
from ridgelab_numerics.solver.projection import Shallow
from ridgelab_schemas.model import Model
from ridgelab_schemas.result import HistoryRow, Stopped

_VALIDATING_STREAM = 0
_VALIDATING_ACCURACY = 6e-3
# Heuristics, as multiples of the network's own rounding error: nothing is left to gain, and little is.
_AT_FLOOR, _NEAR_FLOOR = 16, 1e4
_STALLED = 0.9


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


class Training:
    def __init__(self, problem: Problem, checkpoint: str | None) -> None:
        self.problem = problem
        self.state = State.model_validate_json(checkpoint) if checkpoint else State()
        tensor = problem.domain.center.new_tensor
        self.network = (
            Shallow(tensor(self.state.neurons), tensor(self.state.coefficients)) if self.state.trail else None
        )
        self._meter = Meter(problem, _VALIDATING_STREAM, bool(problem.order), _VALIDATING_ACCURACY)

    @property
    def goal(self) -> float | None:
        """The absolute error at which to stop."""
        request = self.problem.request
        relative = request.relative_tolerance and request.relative_tolerance * self.state.target_norm
        return max((goal for goal in (request.tolerance, relative) if goal is not None), default=None)

    @property
    def stopped(self) -> Stopped | None:
        width, error = self.state.trail[-1] if self.state.trail else (0, math.inf)
        if self.state.at_floor:
            return "rounding_floor"
        # The margin keeps the independent error, which is the one reported, within the tolerance too.
        if self.goal is not None and 1.01 * error + 3 * self.state.uncertainty <= self.goal:
            return "tolerance"
        return "width" if width >= self.problem.request.width else None

    def advance(self) -> None:
        problem, state, request = self.problem, self.state, self.problem.request
        halfway_stages = problem.domain.dim > 1 and request.effort != "quick"
        width = next_width(state.trail, request.width, self.goal and self.goal / 1.02, halfway_stages)
        before = state.trail[-1][1] if state.trail else math.inf
        stage = METHODS[request.method](problem, self.network, width)
        network, measured = self._best(stage.networks)
        if self.network and measured.error.value > _STALLED * before:
            if before < _NEAR_FLOOR * self._rounding(self.network):
                state.at_floor = True
                return
            if measured.error.value > 1.05 * before and request.method == "auto" and problem.domain.dim > 1:
                # Refinement overfitted. Greedy growth moves no neuron, so it cannot lose what the last stage had.
                network, measured = self._best([network, *orthogonal_greedy(problem, self.network, width).networks])
        self.network, state.points = network, stage.points
        state.trail.append((width, measured.error.value))
        state.uncertainty, state.target_norm = measured.error.uncertainty, measured.target_norm
        state.at_floor = len(network.neurons) < width or measured.error.value <= _AT_FLOOR * self._rounding(network)

    def checkpoint(self) -> str:
        if self.network:
            self.state.neurons, self.state.coefficients = (part.tolist() for part in self.network)
        return self.state.model_dump_json()

    def _best(self, networks: list[Shallow]) -> tuple[Shallow, Measurement]:
        """Of those as good as rounding allows, the narrowest."""
        measured = [(network, self._meter.measure(UserNetwork(self.problem, network))) for network in networks]
        return min(measured, key=lambda m: (max(m[1].error.value, 1e-14 * m[1].target_norm), len(m[0].neurons)))

    def _rounding(self, network: Shallow) -> float:
        """Roughly the error, in the job's norm, of evaluating this network in float64 in the user's coordinates."""
        problem, domain = self.problem, self.problem.domain
        rule = (
            panel_rule(even_edges(16, domain.device), 4)
            if domain.dim == 1
            else scattered_rule(domain, [], 256, problem.random(0))
        )
        arguments = torch.addmm(network.neurons[:, -1], rule.points, network.neurons[:, :-1].T)
        lengths = network.neurons.norm(dim=1)
        # Each term's own rounding, and that of its argument.
        terms = problem.dictionary.activate(arguments, problem.order).abs() * lengths**problem.order
        if problem.dictionary.differentiability > problem.order:
            terms += problem.dictionary.activate(arguments, problem.order + 1).abs() * lengths ** (problem.order + 1)
        size = float(rule.weights @ (terms * network.coefficients).square().sum(1)) ** 0.5
        slope_units = max(1.0, 1 / float(domain.half_sides.min())) ** problem.order
        return domain.resolution / 4 * size * problem.survey.scale * math.sqrt(domain.volume) * slope_units
