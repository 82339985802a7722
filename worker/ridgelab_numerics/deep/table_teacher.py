"""A table as a teacher: its rows are few and may be noisy, so some of them choose the weight decay."""

from abc import abstractmethod

import numpy as np
from torch import Tensor

from ridgelab_numerics.data.assessment import Assessor, row_norm, validation_goal
from ridgelab_numerics.data.scaling import Scaling
from ridgelab_numerics.data.splitting import Split, hold_out
from ridgelab_numerics.data.table import Table
from ridgelab_numerics.deep.export import DeepNetwork, with_ends
from ridgelab_numerics.deep.losses import Batch, Task, outputs_of, regression_task
from ridgelab_numerics.deep.stack import Stack
from ridgelab_numerics.deep.teacher import Phase, Score, Teacher
from ridgelab_numerics.deep.training import State
from ridgelab_schemas.request import JobRequest
from ridgelab_schemas.result import Result, Stopped
from ridgelab_schemas.sparse import Indices

_AT_FLOOR = 1e-13
_MORE_FINAL_ROWS = 4


class TableTeacher(Teacher):
    is_noisy = True

    def __init__(self, request: JobRequest, table: Table, split: Split, outputs: int) -> None:
        self.table, self.split, self.scaling = table, split, Scaling(table, split.seen)
        super().__init__(request, self.scaling.domain, outputs)
        self.assessor = Assessor(table, [split], self.p)
        self.checks = self._batch(split.validation)

    def batches(self, count: int, random: np.random.Generator, phase: Phase) -> list[Batch]:
        rows = self.split.seen if phase == "refit" else self.split.training
        count *= 1 if phase == "search" else _MORE_FINAL_ROWS
        return [self._batch(random.choice(rows, min(count, len(rows)), replace=False))]

    def export(self, stack: Stack) -> DeepNetwork:
        first, last = stack.matrices[0], stack.matrices[-1]
        ends = self.scaling.first_layer(first[:, :-1], first[:, -1]), self.last_layer(last[:, :-1], last[:, -1])
        return DeepNetwork(with_ends(stack, *ends), (self.table.low + self.table.high) / 2)

    @abstractmethod
    def goals(self, rows: Indices) -> Tensor:
        """A row for each of the table's."""

    @abstractmethod
    def last_layer(self, weights: Tensor, biases: Tensor) -> tuple[Tensor, Tensor]:
        """In the user's units."""

    @abstractmethod
    def result(self, network: DeepNetwork, state: State, stopped: Stopped) -> Result:
        """From the held-out rows."""

    def _batch(self, rows: Indices) -> Batch:
        points = self.scaling.points(rows).T.contiguous()
        return Batch(points, [], points.new_full((len(rows),), 1 / len(rows)), self.goals(rows).T.contiguous())


class ValueTeacher(TableTeacher):
    def __init__(self, request: JobRequest, table: Table) -> None:
        split = hold_out(table, request.seed)
        super().__init__(request, table, split, table.outputs.shape[1])
        self._goal = validation_goal(request, table, split)

    def goals(self, rows: Indices) -> Tensor:
        return self.scaling.values(rows)

    def last_layer(self, weights: Tensor, biases: Tensor) -> tuple[Tensor, Tensor]:
        return self.scaling.last_layer(weights, biases)

    def task(self, stack: Stack, batches: list[Batch], p: float, penalty: float) -> Task:
        """As for a Gaussian prior on the weights, and noise as large as the validation error."""
        noise = regression_task(stack, [self.checks], min(p, 2)).level
        return regression_task(stack, batches, p)._replace(decay=penalty * noise / len(self.split.training))

    def score(self, stack: Stack) -> Score:
        """Of the scaled outputs, which makes them count alike."""
        errors = (outputs_of(stack, self.checks) - self.checks.goals).T * (self.scaling.spread > 0)
        value = row_norm(errors, self.p)
        if value <= _AT_FLOOR * self.scaling.coarseness:
            return Score(value, "rounding_floor")
        is_enough = self._goal and row_norm(errors * self.scaling.spread, self.p) <= self._goal
        return Score(value, "tolerance" if is_enough else None)

    def result(self, network: DeepNetwork, state: State, stopped: Stopped) -> Result:
        predicted = network(self.table.inputs[self.assessor.rows])
        row = self.assessor.history_row(predicted, len(network), network.l1, state.seconds)
        return self.assessor.result(predicted, [*(r for r in state.history if r.width < row.width), row], stopped)
