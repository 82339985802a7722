"""Climbs a ladder of shapes. Each step depends on the state and the seed alone, so a job can resume after any."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field

from ridgelab_numerics.deep.descent import descend, gauss_newton, kronecker, wander
from ridgelab_numerics.deep.losses import Batch, Task
from ridgelab_numerics.deep.reshaping import fresh, resized
from ridgelab_numerics.deep.stack import Stack
from ridgelab_numerics.deep.teacher import Phase, Teacher
from ridgelab_numerics.solver.first_order import one_cycle
from ridgelab_schemas.deep import Optimiser, Shape
from ridgelab_schemas.deep_rules import hidden_layers, optimiser_for, parameter_count, shape_ladder
from ridgelab_schemas.events import JobError
from ridgelab_schemas.model import Model
from ridgelab_schemas.result import HistoryRow, Stopped

Matrices = list[list[list[float]]]


class Effort(NamedTuple):
    """Heuristic budgets of work for one shape."""

    adam_steps: int
    reshapings: int
    """Rounds of growing past the shape and pruning back."""
    prunings: int
    descents: int
    """At the end, each with new rows and a new curvature."""
    steps: int
    """Of L-BFGS, in each descent."""
    rows: int
    """For each parameter."""


_EFFORTS = {
    "quick": Effort(500, 0, 1, 2, 25, 6),
    "standard": Effort(1000, 2, 2, 3, 50, 8),
    "thorough": Effort(4000, 8, 3, 16, 50, 16),
}
# Heuristics.
_SURPLUS, _HALFWAY = 1.25, 0.7
_FEWEST_ROWS, _MOST_PARAMETERS_SERVED = 2048, 4096
_ADAM_RATE = 0.02
_FIRST_POWER, _LAST_POWER = 2.0, 64.0
_PENALTY_STEP = 6.0
# Layers of a steep activation can overflow at a point that they have not seen. Such a step is dropped.
_OVERFLOWS = FloatingPointError, torch.linalg.LinAlgError  # type: ignore[attr-defined]


class State(Model):
    """All that later steps depend on. JSON keeps every bit of a float64."""

    layers: list[int] = Field(default_factory=list)
    steps: int = 0
    """Taken at this shape."""
    latest: Matrices = Field(default_factory=list)
    best: Matrices = Field(default_factory=list)
    """By validation."""
    refitted: Matrices = Field(default_factory=list)
    """The best, trained on with the validation rows."""
    score: float = 0.0
    penalty: float = 1.0
    decay: float = 0.0
    """The one that led to the best."""
    rows: int = 0
    history: list[HistoryRow] = Field(default_factory=list)
    shapes: list[Shape] = Field(default_factory=list)
    seconds: float = 0.0


class Training:
    def __init__(self, teacher: Teacher, checkpoint: str | None) -> None:
        self.teacher, self.effort = teacher, _EFFORTS[teacher.request.effort]
        self.state = state = State.model_validate_json(checkpoint) if checkpoint else State()
        self.ladder = shape_ladder(hidden_layers(teacher.request))
        self.latest, self.best, self.refitted = (
            Stack(teacher.neuron, [teacher.neuron.dictionary.domain.center.new_tensor(matrix) for matrix in matrices])
            for matrices in (state.latest, state.best, state.refitted)
        )
        # A continued job may have another tolerance than the one that ended its checkpoint.
        self._enough = teacher.score(self.best).stopped if state.best else None
        self._random = np.random.default_rng(0)
        self._decay = 0.0

    @property
    def network(self) -> Stack:
        return self.refitted if self.refitted.matrices else self.best

    @property
    def shape(self) -> Shape:
        layers = self.state.layers
        return Shape(width=sum(layers), layers=layers, parameters=self._parameters(layers))

    @property
    def optimiser(self) -> Optimiser:
        return optimiser_for(self.teacher.request, self.shape.parameters)

    @property
    def is_shape_done(self) -> bool:
        return not self.state.layers or bool(self._enough) or self.state.steps == len(self._plan())

    @property
    def stopped(self) -> Stopped | None:
        is_last = sum(self.state.layers) >= sum(self.ladder[-1])
        return self._enough or ("width" if is_last and self.is_shape_done else None)

    @property
    def fraction(self) -> float:
        """Of the work, which grows about as the parameters do."""
        sizes, size = [self._parameters(layers) for layers in self.ladder], self.shape.parameters
        done = sum(other for other in sizes if other < size) + size * self.state.steps / len(self._plan())
        return done / sum(sizes)

    @torch.inference_mode()
    def advance(self) -> None:
        state = self.state
        if self.is_shape_done:
            state.layers, state.steps = next(shape for shape in self.ladder if sum(shape) > sum(state.layers)), 0
            self.refitted = Stack(self.teacher.neuron, [])
        self._random = np.random.default_rng([self.teacher.request.seed, sum(state.layers), state.steps])
        try:
            self._plan()[state.steps]()
        except _OVERFLOWS:
            if self.best.layers != state.layers:
                raise JobError("overflow", "The layers overflow. Use fewer, or a gentler activation.") from None
            self.latest = self.best
        state.steps += 1

    def checkpoint(self) -> str:
        state, stacks = self.state, (self.latest, self.best, self.refitted)
        state.latest, state.best, state.refitted = ([m.tolist() for m in stack.matrices] for stack in stacks)
        return state.model_dump_json()

    def _plan(self) -> list[Callable[[], None]]:
        effort = self.effort
        if not self.teacher.rewards_precision:
            return [self._start, *[self._tune] * effort.prunings, self._refit]
        # Growing and pruning takes several Gauss-Newton matrices, and larger ones.
        may_reshape = optimiser_for(self.teacher.request, 2 * self.shape.parameters) == "gauss_newton"
        search = [self._reshape if may_reshape else self._search] * effort.reshapings
        descents = [partial(self._finish, (index + 1) / effort.descents) for index in range(effort.descents)]
        if not self.teacher.is_noisy:
            return [self._start, *search, *descents]
        tuned_search = [*search, self._tune] if search else []
        return [self._start, self._tune, *tuned_search, *descents, self._refit]

    def _start(self) -> None:
        """From the narrower network, or afresh, whichever validates better: a narrow layer can mislead."""
        teacher, layers = self.teacher, self.state.layers
        batches = teacher.batches(self._rows(self.shape.parameters), self._random, "search")
        new = fresh(teacher.neuron, layers, teacher.outputs, batches[0].points, self._random)
        starts = [partial(self._wandered, new, batches)]
        if not self.best.matrices:
            self._adopt(new)
        else:
            # On a function of few variables, growth serves two layers as well as a new start does, at less cost.
            may_mislead = teacher.is_noisy or len(layers) > 2 or teacher.inputs > 3 or self.optimiser != "gauss_newton"
            growth = partial(self._grown, self.best if teacher.is_noisy else self.latest)
            starts = [*starts, growth] if may_mislead else [growth]
            # Idle neurons make the narrower network one of this shape, so that no row of the history validates worse.
            self.best = self.latest = self._resized(self.best, layers)
        rivals = []
        for start in starts:
            with suppress(*_OVERFLOWS):
                stack = start()
                rivals.append((self._adopt(stack), stack))
        self.latest = min(rivals, key=lambda rival: rival[0])[1] if rivals else self.best

    def _wandered(self, stack: Stack, batches: list[Batch]) -> Stack:
        rate = _ADAM_RATE * min(1.0, 32 / max(stack.layers)) ** 0.5
        rate /= 2 ** len(stack.layers) if stack.neuron.is_steep else 1
        task = self.teacher.task(stack, batches, min(self.teacher.p, _FIRST_POWER), penalty=0.0)
        return self._descended(wander(stack, task, one_cycle(rate, self.effort.adam_steps)))

    def _grown(self, stack: Stack) -> Stack:
        layers = self.state.layers
        if self.optimiser == "gauss_newton" and self.effort.reshapings:
            halfway = [max(width, round(_HALFWAY * goal)) for width, goal in zip(stack.layers, layers, strict=True)]
            stack = self._reshaped(stack, halfway)
        return self._descended(self._resized(stack, layers))

    def _reshape(self) -> None:
        self._adopt(self._reshaped(self.latest, self.state.layers))

    def _search(self) -> None:
        self._adopt(self._descended(self.latest))

    def _finish(self, share: float) -> None:
        """A high power, or a maximum, is approached through growing p."""
        power = _FIRST_POWER * max(1.0, min(self.teacher.p, _LAST_POWER) / _FIRST_POWER) ** min(1.0, 1.5 * share)
        self._adopt(self._descended(self.latest, power, "finish"))

    def _tune(self) -> None:
        """Walks the penalty up for as long as validation gains; failing that, down."""
        state, start = self.state, self.latest
        least, first = self._adopt(self._descended(start)), state.penalty
        for factor in (_PENALTY_STEP, 1 / _PENALTY_STEP):
            for _ in range(3):
                state.penalty *= factor
                trial = self._descended(start)
                if not (score := self.teacher.score(trial).value) < least:
                    state.penalty /= factor
                    break
                self._adopt(trial)
                least = score
            if not math.isclose(state.penalty, first):
                return

    def _refit(self) -> None:
        teacher = self.teacher
        batches = teacher.batches(self._rows(self.best.size), self._random, "refit")
        task = teacher.task(self.best, batches, min(teacher.p, _LAST_POWER), 0.0)._replace(decay=self.state.decay)
        self.refitted = self._lowered(self.best, task)

    def _reshaped(self, stack: Stack, layers: list[int]) -> Stack:
        """Greedy choice is a poor judge of a neuron that has not moved yet. Pruning after descent is a good one."""
        prunings = self.effort.prunings
        for share in range(prunings, -1, -1):
            sizes = [width + math.ceil((_SURPLUS - 1) * width * share / prunings) for width in layers]
            stack = self._descended(self._resized(stack, sizes))
        return stack

    def _resized(self, stack: Stack, layers: list[int]) -> Stack:
        return resized(stack, layers, self._task(stack, 2 * _FEWEST_ROWS, _FIRST_POWER, "search"), self._random)

    def _descended(self, stack: Stack, p: float = _FIRST_POWER, phase: Phase = "search") -> Stack:
        task = self._task(stack, self._rows(stack.size), p, phase)
        self._decay, self.state.rows = task.decay, sum(map(len, task.batches))
        return self._lowered(stack, task)

    def _lowered(self, stack: Stack, task: Task) -> Stack:
        is_dense = self.optimiser == "gauss_newton"
        steps = self.effort.steps * (1 if is_dense else 2)
        return descend(stack, task, gauss_newton if is_dense else kronecker, steps, self._random)

    def _task(self, stack: Stack, rows: int, p: float, phase: Phase) -> Task:
        teacher = self.teacher
        return teacher.task(stack, teacher.batches(rows, self._random, phase), min(teacher.p, p), self.state.penalty)

    def _adopt(self, stack: Stack) -> float:
        """Returns its score."""
        score, state = self.teacher.score(stack), self.state
        if not math.isfinite(score.value):
            raise FloatingPointError("The network overflows.")
        self.latest = stack
        if not self.best.matrices or score.value < state.score:
            self.best, state.score, self._enough, state.decay = stack, score.value, score.stopped, self._decay
        return score.value

    def _rows(self, parameters: int) -> int:
        # Beyond two dimensions, points leave wider gaps to overfit in.
        wanted = parameters * (2 if self.teacher.inputs > 2 else 1)
        return max(_FEWEST_ROWS, self.effort.rows * min(_MOST_PARAMETERS_SERVED, wanted))

    def _parameters(self, layers: list[int]) -> int:
        return parameter_count(self.teacher.inputs, layers, self.teacher.outputs)
