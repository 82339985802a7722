"""One job from request to result, as a stream of events."""

import time
from collections.abc import Iterator

import torch

from ridgelab_numerics.barron import barron_norms
from ridgelab_numerics.device import default_device
from ridgelab_numerics.export import UserNetwork
from ridgelab_numerics.ladder import is_power_of_two
from ridgelab_numerics.problem import Problem, pose
from ridgelab_numerics.report import Reporter
from ridgelab_numerics.training import Training
from ridgelab_schemas.events import Progress, Snapshot
from ridgelab_schemas.request import JobRequest
from ridgelab_schemas.result import JobWarning

_SNAPSHOT_SECONDS = 2.0


def fit(request: JobRequest, device: torch.device | None = None) -> Snapshot:
    """Run a job to its end, in this process."""
    return next(event for event in run_job(request, device) if isinstance(event, Snapshot) and event.final)


def run_job(
    request: JobRequest, device: torch.device | None = None, checkpoint: str | None = None
) -> Iterator[Progress | Snapshot]:
    """Raises a JobError for a job that cannot succeed. A snapshot's `checkpoint` resumes or continues a job."""
    started = time.perf_counter()
    yield Progress(phase="checking", width=0, error=None, fraction=0.0)
    problem = pose(request, device or default_device())
    reporter, training = Reporter(problem), Training(problem, checkpoint)
    started -= training.state.seconds
    last_snapshot = time.perf_counter()
    while training.stopped is None:
        training.advance()
        width, error = training.state.trail[-1]
        yield Progress(phase="fitting", width=width, error=error, fraction=0.95 * (width / request.width) ** 2)
        is_due = is_power_of_two(width) or time.perf_counter() - last_snapshot > _SNAPSHOT_SECONDS
        if is_due and training.stopped is None:
            yield _snapshot(problem, reporter, training, started)
            last_snapshot = time.perf_counter()
    snapshot = _snapshot(problem, reporter, training, started)
    result = snapshot.result
    if training.goal is not None and result.error > training.goal and request.width:
        message = (
            f"The error {result.error:.3g} misses the tolerance {training.goal:.3g}. Raise the width, power or effort."
        )
        result.warnings.append(JobWarning(code="tolerance_missed", message=message))
    if request.barron != "off":
        yield snapshot.model_copy(deep=True)
        yield Progress(phase="barron", width=result.width, error=result.error, fraction=0.95)
        widths = [row.width for row in result.history]
        result.barron, warnings, snapshot.certificates = barron_norms(
            request, problem.target, problem.domain, snapshot.network, widths
        )
        result.warnings += warnings
    snapshot.final = True
    yield snapshot


def _snapshot(problem: Problem, reporter: Reporter, training: Training, started: float) -> Snapshot:
    state = training.state
    network = UserNetwork(problem, training.network) if training.network else None
    state.seconds = time.perf_counter() - started
    result = reporter.result(network, state.history, training.stopped or "width", state.seconds, state.points)
    state.history = [row for row in result.history if is_power_of_two(row.width)]
    return Snapshot(result=result, network=network.document() if network else None, checkpoint=training.checkpoint())


def warm_up(device: torch.device) -> None:
    """Load the libraries and kernels that a first job would otherwise wait for."""
    for dim in (1, 2):
        domain = {"cube": {"dim": dim}}
        request = {"target": {"formula": "exp(-sum(xi^2))"}, "domain": domain, "width": 4, "barron": "off"}
        fit(JobRequest.model_validate(request), device)
