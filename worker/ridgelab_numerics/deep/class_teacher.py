"""A table with a label as a teacher, and how its classifier does on the held-out rows."""

import numpy as np
from scipy.stats import binomtest
from torch import Tensor

from ridgelab_numerics.data.assessment import NO_RATE_ON_TABLE
from ridgelab_numerics.data.table import Table
from ridgelab_numerics.deep.export import DeepNetwork
from ridgelab_numerics.deep.losses import Batch, CrossEntropy, Task, outputs_of
from ridgelab_numerics.deep.stack import Stack
from ridgelab_numerics.deep.stratifying import class_warnings, stratified_split
from ridgelab_numerics.deep.table_teacher import TableTeacher
from ridgelab_numerics.deep.teacher import Score
from ridgelab_numerics.deep.training import State
from ridgelab_numerics.measuring import require_finite
from ridgelab_schemas.deep import Classification
from ridgelab_schemas.deep_rules import hidden_layers, parameter_count, size_fault
from ridgelab_schemas.events import JobError
from ridgelab_schemas.request import JobRequest
from ridgelab_schemas.result import Errors, HistoryRow, JobWarning, Rate, Result, Stopped
from ridgelab_schemas.sparse import Indices

# Heuristics: the decay for each training row at a penalty of 1, and the loss by which L-BFGS's scaling is damped.
_DECAY, _LEVEL = 0.1, 0.1


class ClassTeacher(TableTeacher):
    rewards_precision = False

    def __init__(self, request: JobRequest, table: Table) -> None:
        self._labels = table.outputs[:, 0].long().cpu().numpy()
        split, count = stratified_split(table, self._labels, request.seed), len(table.classes)
        if fault := size_fault(parameter_count(table.inputs.shape[1], hidden_layers(request), count)):
            raise JobError("too_large", f"There are {count} classes. {fault}")
        super().__init__(request, table, split, count)
        self._commonest = np.bincount(self._labels[split.seen]).argmax()
        self._goal = request.goal(float((self._labels[split.validation] != self._commonest).mean()))

    def goals(self, rows: Indices) -> Tensor:
        return self.table.outputs[rows]

    def last_layer(self, weights: Tensor, biases: Tensor) -> tuple[Tensor, Tensor]:
        return weights, biases

    def task(self, stack: Stack, batches: list[Batch], p: float, penalty: float) -> Task:
        return Task(CrossEntropy(), batches, penalty * _DECAY / len(self.split.training), _LEVEL)

    def score(self, stack: Stack) -> Score:
        logits, rows = outputs_of(stack, self.checks), len(self.checks)
        wrong = int((logits.argmax(0) != self.checks.goals[0]).sum())
        is_enough = self._goal and _wilson(wrong, rows)[1] <= self._goal
        return Score(float(CrossEntropy().terms(logits, self.checks)[0]), "tolerance" if is_enough else None)

    def result(self, network: DeepNetwork, state: State, stopped: Stopped) -> Result:
        rows, table = self.split.held_out, self.table
        logs, actual = network(table.inputs[rows]).log_softmax(1).cpu().numpy(), self._labels[rows]
        confusion = np.zeros((self.outputs, self.outputs), int)
        np.add.at(confusion, (actual, logs.argmax(1)), 1)
        is_wrong, counts = logs.argmax(1) != actual, confusion.sum(1)
        error, guessing = float(is_wrong.mean()), float((actual != self._commonest).mean())
        # Copies of a row are not independent trials. This many independent rows would vary as much (Kish).
        trials = round(len(rows) ** 2 / np.square(np.bincount(table.groups[rows])).sum())
        low, high = _wilson(round(error * trials), trials)
        entropy = float(-logs[np.arange(len(rows)), actual].mean())
        require_finite(entropy, network.l1)
        classification = Classification(
            classes=table.classes,
            accuracy=1 - error,
            accuracy_interval=(1 - max(high, error), 1 - min(low, error)),
            balanced_accuracy=float((confusion.diagonal()[counts > 0] / counts[counts > 0]).mean()),
            majority_accuracy=1 - guessing,
            cross_entropy=entropy,
            confusion=confusion.tolist(),
            held_out_rows=len(rows),
            weight_decay=state.decay,
        )
        notes = {
            "no_norms": "A classifier has no L2, H1 or Linf error: `error` is the share of rows that it gets wrong.",
            "no_rate": NO_RATE_ON_TABLE,
        }
        if not guessing:
            notes["zero_target"] = "The held-out rows are all of the commonest class, so there is no relative error."
        elif high >= guessing:
            notes["no_better_than_guessing"] = (
                f"On {len(rows):,} held-out rows it is not clearly better than always answering "
                f"{table.classes[self._commonest]!r}, which gets {1 - guessing:.1%} right."
            )
        errors = Errors(L2=None, H1=None, Linf=None)
        last = HistoryRow(width=len(network), error=error, errors=errors, network_l1=network.l1, seconds=state.seconds)
        own = [JobWarning(code=code, message=message) for code, message in notes.items()]
        return Result(
            width=last.width,
            stopped=stopped,
            error=error,
            relative_error=error / guessing if guessing else None,
            error_uncertainty=(high - low) / (2 * 1.96),
            target_norm=guessing,
            errors=errors,
            history=[*(row for row in state.history if row.width < last.width), last],
            rate=Rate(observed=None, widths=[], theory=None, hypothesis=None),
            network_l1=last.network_l1,
            data=self.assessor.report(None),
            classification=classification,
            warnings=[*table.warnings, *class_warnings(table, counts), *own],
            provenance=self.assessor.provenance(),
        )


def _wilson(successes: int, trials: int) -> tuple[float, float]:
    low, high = binomtest(successes, trials).proportion_ci(method="wilson")
    return float(low), float(high)
