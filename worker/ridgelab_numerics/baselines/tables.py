"""Baselines on a data set: fitted to the rows that the network saw, and measured on those that measured it."""

import math
from collections.abc import Iterator

import torch
from torch import Tensor

from ridgelab_numerics.baselines.ladder import MAX_COLUMNS, Skipped, allowance, best_coefficients, climb, over_budget
from ridgelab_numerics.baselines.legendre import LegendreBasis, degrees
from ridgelab_numerics.data.assessment import Assessor, row_norm
from ridgelab_numerics.data.learning import Course, Learner
from ridgelab_numerics.data.scaling import Scaling
from ridgelab_numerics.data.splitting import Split
from ridgelab_numerics.ladder import is_power_of_two
from ridgelab_numerics.solver.factoring import Precision
from ridgelab_schemas.baselines import BaselineRow, Baselines
from ridgelab_schemas.request import JobRequest
from ridgelab_schemas.result import JobWarning

_AT_FLOOR = 1e-12
# Heuristics: the rows that a coefficient needs, where the table has them, and the fits that choosing a penalty takes.
_ROWS_PER_COEFFICIENT = 12
_FITS_PER_WIDTH = 16


@torch.inference_mode()
def table_baselines(request: JobRequest, assessor: Assessor, parameters: int) -> tuple[Baselines, list[JobWarning]]:
    ladders = {"polynomial": _polynomial_rows, "random_features": _feature_rows}
    series: dict[str, Iterator[BaselineRow]] = {
        name: rows(request, assessor, parameters) for name, rows in ladders.items() if name in (request.baselines or [])
    }
    return climb(series, _AT_FLOOR * row_norm(assessor.actual, assessor.p))


def _polynomial_rows(request: JobRequest, assessor: Assessor, parameters: int) -> Iterator[BaselineRow]:
    """With no penalty, so a high degree may overfit, and its row shows that."""
    scalings = [Scaling(assessor.table, split.seen) for split in assessor.splits]
    outputs, rows = assessor.actual.shape[1], min(len(split.seen) for split in assessor.splits)
    for degree, count in degrees(scalings[0].dim, math.ceil(parameters / outputs)):
        affordable = int(allowance(request, assessor.p) / (count**2 * len(scalings)))
        if count > rows:
            raise Skipped(f"degree {degree} has more coefficients than the {rows:,} rows that train.", count * outputs)
        if count > MAX_COLUMNS or affordable < min(rows, _ROWS_PER_COEFFICIENT * count):
            raise over_budget(request, count * outputs)
        basis = LegendreBasis(degree, scalings[0].half_sides)
        folds = zip(scalings, assessor.splits, strict=True)
        predicted = torch.cat([_polynomial_predictions(basis, assessor.p, affordable, *fold) for fold in folds])
        yield BaselineRow(parameters=count * outputs, error=assessor.error(predicted), degree=degree)


def _polynomial_predictions(basis: LegendreBasis, p: float, most_rows: int, scaling: Scaling, split: Split) -> Tensor:
    points, values = scaling.points(split.seen[:most_rows]), scaling.values(split.seen[:most_rows])
    coefficients = best_coefficients(
        values,
        points.new_full((len(points),), 1 / len(points)),
        p,
        lambda weights, values: basis.least_squares(points, weights, values, [()], Precision.DOUBLE),
        lambda coefficients: basis.values(coefficients, points, [()]),
    )
    return basis.values(coefficients, scaling.points(split.held_out), [()]) * scaling.spread + scaling.mean


def _feature_rows(request: JobRequest, assessor: Assessor, parameters: int) -> Iterator[BaselineRow]:
    """The method of that name, with its validated penalty. Each output has a free bias too."""
    table, outputs = assessor.table, assessor.actual.shape[1]
    widest, rows = max(1, math.ceil(parameters / outputs) - 1), max(len(split.seen) for split in assessor.splits)
    unset = dict.fromkeys(("layers", "l1_bound", "tolerance", "relative_tolerance"))
    own = request.model_copy(update={**unset, "method": "random_features", "width": widest})
    learners = [Learner(own, table, split, Course()) for split in assessor.splits]
    width = 0
    while width < widest:
        ahead = min(widest, 1 << width.bit_length())
        if ahead > rows:
            raise Skipped(f"there would be more features than the {rows:,} rows that train.", (ahead + 1) * outputs)
        if ahead > MAX_COLUMNS or _FITS_PER_WIDTH * rows * ahead**2 * len(learners) > allowance(request, assessor.p):
            raise over_budget(request, (ahead + 1) * outputs)
        for learner in learners:
            learner.advance()
        width = learners[0].course.stages[-1].width
        if is_power_of_two(width) or width == widest:
            predicted = assessor.predictions(learner.course.stages[-1].network for learner in learners)
            yield BaselineRow(parameters=(width + 1) * outputs, error=assessor.error(predicted))
