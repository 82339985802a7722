"""From predictions on rows that chose nothing to a result."""

import math
from collections.abc import Iterable, Sequence

import numpy as np
import torch
from torch import Tensor

from ridgelab_numerics.data.scaling import Scaling
from ridgelab_numerics.data.splitting import Split
from ridgelab_numerics.data.table import Table
from ridgelab_numerics.device import block_rows
from ridgelab_numerics.quadrature.rule import power_mean
from ridgelab_numerics.report import provenance
from ridgelab_numerics.solver.factoring import gram
from ridgelab_schemas.dataset import Accuracy, DataReport, OutputReport, Prediction
from ridgelab_schemas.events import JobError
from ridgelab_schemas.network import Network
from ridgelab_schemas.norm import Norm
from ridgelab_schemas.request import JobRequest
from ridgelab_schemas.result import Errors, HistoryRow, JobWarning, Provenance, Rate, Result, Stopped

NO_RATE_ON_TABLE = "No rate is given: on a table, the rows limit the error as well as the width."
_WORST_ROWS = 5
_PARITY_POINTS, _FEWEST_PARITY_POINTS = 300, 30
_UNSETTLED = 0.25


def row_norm(errors: Tensor, p: float) -> float:
    """The p-th root of the mean p-th power, over rows, of the outputs' Euclidean length."""
    return float(power_mean(errors.norm(dim=1), 1 / len(errors), p))


def validation_goal(request: JobRequest, table: Table, split: Split) -> float | None:
    """Below the tolerance, since the validation error is uncertain, and too low for having been chosen."""
    goal = request.goal(row_norm(table.outputs[split.validation], Norm.named(request.norm).p))
    return goal and goal / (1.02 + 3 / math.sqrt(len(split.validation)))


class Assessor:
    """Takes predictions for `rows`: the held-out rows of each split in turn, predicted by that split's network."""

    def __init__(self, table: Table, splits: Sequence[Split], p: float = 2.0) -> None:
        self.table, self.p = table, p
        self.splits = [split for split in splits if len(split.held_out)]
        self.rows = np.concatenate([split.held_out for split in self.splits])
        self.actual = table.outputs[self.rows]
        self._training_rows = max(len(split.training) + len(split.validation) for split in splits)
        self._linear = None if table.classes else torch.cat([_plane(table, split) for split in self.splits])

    def report(self, predicted: Tensor | None) -> DataReport:
        """A classifier gives no predictions here."""
        table = self.table
        return DataReport(
            rows=len(table),
            training_rows=self._training_rows,
            held_out_rows=len(self.rows),
            folds=len(self.splits),
            outputs=[] if predicted is None else [self._output(i, column) for i, column in enumerate(predicted.T)],
            conflicts=table.conflicts,
        )

    def provenance(self) -> Provenance:
        return provenance(self.actual.device, self._training_rows, len(self.rows))

    def predictions(self, networks: Iterable[Network]) -> Tensor:
        """Of a network for each of `splits`, run as its file would be, so that the figures are those of the file."""
        pairs = zip(networks, self.splits, strict=True)
        parts = [network(self.table.inputs[split.held_out].cpu().numpy()) for network, split in pairs]
        return self.actual.new_tensor(np.concatenate(parts)).view(self.actual.shape)

    def error(self, predicted: Tensor) -> float:
        return row_norm(predicted - self.actual, self.p)

    def history_row(self, predicted: Tensor, width: int, l1: float, seconds: float) -> HistoryRow:
        residuals = predicted - self.actual
        if not math.isfinite(row_norm(residuals, 2) + l1):
            raise JobError("overflow", "The network's values overflow on some rows. Change the columns' units.")
        errors = Errors(L2=row_norm(residuals, 2), H1=None, Linf=row_norm(residuals, math.inf))
        return HistoryRow(width=width, error=self.error(predicted), errors=errors, network_l1=l1, seconds=seconds)

    def result(self, predicted: Tensor, history: list[HistoryRow], stopped: Stopped) -> Result:
        """The last row of `history` is that of these predictions."""
        last, size, report = history[-1], row_norm(self.actual, self.p), self.report(predicted)
        uncertainty = self._uncertainty(predicted - self.actual, last.error)
        notes = {
            "no_h1_error": "There is no H1 error: a table holds no derivatives.",
            "no_rate": NO_RATE_ON_TABLE,
        }
        if not size:
            notes["zero_target"] = "The held-out values are all zero, so there is no relative error."
        if flat := [repr(output.name) for output in report.outputs if output.r2 is None]:
            notes["constant_output"] = f"There is no R^2 where the held-out values are all equal: {', '.join(flat)}."
        if last.error > 1e-9 * size and uncertainty > _UNSETTLED * last.error:
            cause = f"The error rests on a few of the {len(self.rows):,} held-out rows"
            notes["error_unsettled"] = f"{cause}: ±{uncertainty / last.error:.0%} or more. See `worst_rows`."
        if beaten := [repr(o.name) for o in report.outputs if o.r2 is not None and _is_beaten(o.r2, o.linear.r2)]:
            notes["linear_is_better"] = f"A linear fit does better on the held-out rows of {', '.join(beaten)}."
        return Result(
            width=last.width,
            stopped=stopped,
            error=last.error,
            relative_error=last.error / size if size else None,
            error_uncertainty=uncertainty,
            target_norm=size,
            errors=last.errors,
            history=history,
            rate=Rate(observed=None, widths=[], theory=None, hypothesis=None),
            network_l1=last.network_l1,
            data=report,
            warnings=[*self.table.warnings, *(JobWarning(code=code, message=text) for code, text in notes.items())],
            provenance=self.provenance(),
        )

    def _uncertainty(self, residuals: Tensor, error: float) -> float:
        """One standard error, with copies of a row counted as one draw. For a maximum, the gap to the next."""
        if not error:
            return 0.0
        lengths = (residuals.norm(dim=1) / error).cpu().numpy()
        groups = self.table.groups[self.rows]
        if self.p == math.inf:
            return error * float(1 - lengths[groups != groups[lengths.argmax()]].max())
        deviations = np.bincount(groups, lengths**self.p - 1)
        return error * float(np.linalg.norm(deviations)) / len(lengths) / self.p

    def _output(self, index: int, predicted: Tensor) -> OutputReport:
        assert self._linear is not None
        actual, names = self.actual[:, index], self.table.target.predicted
        worst = (predicted - actual).abs().topk(min(_WORST_ROWS, len(actual))).indices.tolist()
        pairs = torch.stack([actual, predicted], 1)
        stride = math.ceil(len(pairs) / max(_FEWEST_PARITY_POINTS, _PARITY_POINTS // len(names)))
        return OutputReport(
            name=names[index],
            **dict(_accuracy(actual, predicted)),
            linear=_accuracy(actual, self._linear[:, index]),
            worst_rows=[
                Prediction(row=self.table.numbers[self.rows[i]], actual=float(actual[i]), predicted=float(predicted[i]))
                for i in worst
            ],
            parity=pairs[::stride].tolist(),
        )


def _is_beaten(r2: float, linear: float | None) -> bool:
    """By more than a few percent of the error, and by more than rounding."""
    return linear is not None and 1 - r2 > 1.1 * (1 - linear) + 1e-14


def _accuracy(actual: Tensor, predicted: Tensor) -> Accuracy:
    errors, variance = predicted - actual, float((actual - actual[0]).var(correction=0))
    square = float(errors.square().mean())
    return Accuracy(
        rmse=square**0.5, max_error=float(errors.abs().max()), r2=1 - square / variance if variance else None
    )


def _plane(table: Table, split: Split) -> Tensor:
    """The held-out predictions of a least-squares plane; the one of least slope, where columns are dependent."""
    seen, pad = split.seen, torch.nn.functional.pad
    scaling = Scaling(table, seen)
    size, step = scaling.dim + 1, 16 * block_rows(table.inputs.device, scaling.dim + 1)
    blocks = (seen[start : start + step] for start in range(0, len(seen), step))
    lower = gram(torch.cat([pad(scaling.points(b), (0, 1), value=1.0), scaling.values(b)], 1) for b in blocks)
    slopes = lower[size:, :size] @ torch.linalg.pinv(lower[:size, :size], rtol=1e-13, hermitian=True)
    weights, biases = scaling.last_layer(slopes[:, :-1], slopes[:, -1])
    return torch.addmm(biases, scaling.points(split.held_out), weights.T)
