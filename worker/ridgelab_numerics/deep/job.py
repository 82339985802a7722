"""A deep network or a classifier, from request to result, as a stream of events."""

import time
from collections.abc import Callable, Generator, Iterator

import torch

from ridgelab_numerics.closing import close_job
from ridgelab_numerics.data.closing import close_data_job
from ridgelab_numerics.data.table import Table
from ridgelab_numerics.deep.class_teacher import ClassTeacher
from ridgelab_numerics.deep.export import DeepNetwork
from ridgelab_numerics.deep.function_teacher import FunctionTeacher
from ridgelab_numerics.deep.table_teacher import ValueTeacher
from ridgelab_numerics.deep.training import Training
from ridgelab_numerics.problem import Problem
from ridgelab_numerics.report import Reporter
from ridgelab_schemas.dataset import Columns, DatasetTarget
from ridgelab_schemas.deep import DeepReport
from ridgelab_schemas.events import Progress, Snapshot
from ridgelab_schemas.network import Network
from ridgelab_schemas.request import JobRequest
from ridgelab_schemas.result import JobWarning, Result

_SNAPSHOT_SECONDS = 2.0

Assess = Callable[[DeepNetwork], tuple[Result, Network]]


def run_deep_job(problem: Problem, checkpoint: str | None, started: float) -> Iterator[Progress | Snapshot]:
    reporter, teacher = Reporter(problem), FunctionTeacher(problem)
    training = Training(teacher, checkpoint)

    def assess(network: DeepNetwork) -> tuple[Result, Network]:
        state = training.state
        result = reporter.result(network, state.history, training.stopped or "width", state.seconds, state.rows)
        return result, Network(layers=network.layers(problem.request.dictionary))

    snapshot = yield from _train(training, assess, started)
    yield from close_job(problem, snapshot, teacher.goal)


def run_deep_data_job(
    request: JobRequest, columns: Columns, device: torch.device, checkpoint: str | None
) -> Iterator[Progress | Snapshot]:
    target, started = request.target, time.perf_counter()
    assert isinstance(target, DatasetTarget)
    table = Table(target, columns, device)
    teacher = (ClassTeacher if target.label else ValueTeacher)(request, table)
    training = Training(teacher, checkpoint)

    def assess(network: DeepNetwork) -> tuple[Result, Network]:
        result = teacher.result(network, training.state, training.stopped or "width")
        if result.data and not training.refitted.matrices:
            result.data.training_rows = result.provenance.training_points = len(teacher.split.training)
        return result, table.network(network.layers(request.dictionary))

    snapshot = yield from _train(training, assess, started)
    if target.label and request.barron != "off":
        message = "There are no Barron norms: a label is not a function of the inputs."
        snapshot.result.warnings.append(JobWarning(code="no_barron", message=message))
        request = request.model_copy(update={"barron": "off"})
    yield from close_data_job(request, teacher.assessor, snapshot)


def _train(training: Training, assess: Assess, started: float) -> Generator[Progress | Snapshot, None, Snapshot]:
    """Returns the last snapshot, which is the caller's to close."""
    started -= training.state.seconds
    last_snapshot, error = time.perf_counter(), None
    while training.stopped is None:
        training.advance()
        is_due = training.is_shape_done or time.perf_counter() - last_snapshot > _SNAPSHOT_SECONDS
        if is_due and training.stopped is None:
            snapshot = _snapshot(training, assess, started)
            yield snapshot
            last_snapshot, error = time.perf_counter(), snapshot.result.error
        yield Progress(phase="fitting", width=training.shape.width, error=error, fraction=0.9 * training.fraction)
    return _snapshot(training, assess, started)


def _snapshot(training: Training, assess: Assess, started: float) -> Snapshot:
    state, shape = training.state, training.shape
    state.seconds = time.perf_counter() - started
    result, document = assess(training.teacher.export(training.network))
    state.history = list(result.history)
    state.shapes = [*(other for other in state.shapes if other.width < shape.width), shape]
    result.deep = DeepReport(
        layers=shape.layers,
        parameters=shape.parameters,
        path_norm=result.network_l1,
        optimiser=training.optimiser,
        shapes=state.shapes,
    )
    return Snapshot(result=result, network=document, checkpoint=training.checkpoint())
