"""A shallow network for a table: the ladder of widths, as a stream of events.

A large table gives up some rows to measure the delivered network. A small one cannot spare them: its network takes
every row, and the whole procedure, choices included, is repeated for each fold of a cross-validation.
"""

import time
from collections.abc import Callable, Iterator

import torch
from pydantic import Field
from torch import Tensor

from ridgelab_numerics.data.assessment import Assessor
from ridgelab_numerics.data.closing import close_data_job
from ridgelab_numerics.data.learning import Course, Learner, Stage
from ridgelab_numerics.data.splitting import cross_splits, hold_out
from ridgelab_numerics.data.table import Table
from ridgelab_numerics.ladder import is_power_of_two
from ridgelab_schemas.dataset import Columns, DatasetTarget, Trial
from ridgelab_schemas.dataset_rules import CROSS_VALIDATED_UP_TO, FOLDS
from ridgelab_schemas.events import Progress, Snapshot
from ridgelab_schemas.model import Model
from ridgelab_schemas.norm import Norm
from ridgelab_schemas.request import JobRequest
from ridgelab_schemas.result import HistoryRow, JobWarning


class State(Model):
    courses: list[Course]
    """The delivered network's, and then each fold's."""
    seconds: dict[int, float] = Field(default_factory=dict)
    """When each width was reached."""


def run_data_job(
    request: JobRequest, columns: Columns, device: torch.device, checkpoint: str | None
) -> Iterator[Progress | Snapshot]:
    assert isinstance(request.target, DatasetTarget)
    started = time.perf_counter()
    study = _Study(request, Table(request.target, columns, device), checkpoint)
    main, state = study.learners[0], study.state
    started -= max(state.seconds.values(), default=0.0)
    while waiting := [learner for learner in study.learners if learner.stopped is None]:
        shown = main.course.best.width if main.course.stages else 0
        for learner in waiting:
            learner.advance()
        best, width = main.course.best, main.course.stages[-1].width
        state.seconds[width] = time.perf_counter() - started
        # A snapshot stores one network, so widths that lost on their own get theirs once a wider one wins.
        for stage in main.course.stages:
            if shown < stage.width < best.width and is_power_of_two(stage.width):
                yield study.snapshot(stage).model_copy(update={"checkpoint": None})
        snapshot = study.snapshot(best)
        fraction = 0.95 * (width / request.neurons) ** 1.5
        yield Progress(phase="fitting", width=width, error=snapshot.result.error, fraction=fraction)
        yield snapshot
    yield from close_data_job(request, study.assessor, study.snapshot(main.course.best))


class _Study:
    def __init__(self, request: JobRequest, table: Table, checkpoint: str | None) -> None:
        is_small = table.distinct <= CROSS_VALIDATED_UP_TO
        splits = (
            cross_splits(table, request.seed, FOLDS[request.effort]) if is_small else [hold_out(table, request.seed)]
        )
        self.state = State.model_validate_json(checkpoint) if checkpoint else State(courses=[Course() for _ in splits])
        self.learners = [Learner(request, table, *pair) for pair in zip(splits, self.state.courses, strict=True)]
        self.request, self.table, self.assessor = request, table, Assessor(table, splits, Norm.named(request.norm).p)
        self._rows: dict[int, HistoryRow] = {}

    def snapshot(self, stage: Stage) -> Snapshot:
        main = self.learners[0]
        is_best, stages = stage is main.course.best, main.course.stages
        predicted = self._predict(lambda course: course.best) if is_best else self._predict_at(stage.width)
        earlier = [self._row(other) for other in stages if other.width < stage.width and is_power_of_two(other.width)]
        last = self.assessor.history_row(predicted, stage.width, stage.l1, self.state.seconds[stage.width])
        result = self.assessor.result(predicted, [*earlier, last], main.stopped or "width")
        assert result.data is not None
        result.data.trials = [
            Trial(width=s.width, penalty=s.penalty, validation_error=s.validation_error) for s in stages
        ]
        if is_best and main.stopped == "width" and stage.width < self.request.neurons:
            cause = f"Validation chose width {stage.width}: these rows do not support a wider network."
            result.warnings.append(JobWarning(code="narrower_network", message=f"{cause} See `data.trials`."))
        return Snapshot(result=result, network=stage.network, checkpoint=self.state.model_dump_json())

    def _row(self, stage: Stage) -> HistoryRow:
        if stage.width not in self._rows:
            predicted, seconds = self._predict_at(stage.width), self.state.seconds[stage.width]
            self._rows[stage.width] = self.assessor.history_row(predicted, stage.width, stage.l1, seconds)
        return self._rows[stage.width]

    def _predict_at(self, width: int) -> Tensor:
        return self._predict(lambda course: [stage for stage in course.stages if stage.width <= width][-1])

    def _predict(self, choose: Callable[[Course], Stage]) -> Tensor:
        measured = (learner.course for learner in self.learners if len(learner.split.held_out))
        return self.assessor.predictions(choose(course).network for course in measured)
