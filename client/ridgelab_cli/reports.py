"""What the commands print about jobs, batches and plans, and the exit status that goes with it."""

from collections.abc import Sequence
from datetime import datetime

import typer

from ridgelab import Batch, Job
from ridgelab_cli.job_view import print_job
from ridgelab_cli.tables import print_json, print_table, say
from ridgelab_cli.text import note, size
from ridgelab_schemas.batch import Plan
from ridgelab_schemas.naming import duration, number, settings, shortened, target_name, varying
from ridgelab_schemas.request import JobRequest

_ROWS_SHOWN = 50
_CELL = 32
_OUTCOME = ("state", "width", "error", "rate", "warnings")


def follow(pending: Job | Batch, as_json: bool, detach: bool = False) -> None:
    if detach:
        print(pending.model_dump_json(indent=2) if as_json else pending.id)
        return
    try:
        pending.wait()
    except KeyboardInterrupt:
        note(f"It goes on running: `ridgelab watch {pending.id}` follows it, and `ridgelab cancel` stops it.")
        raise
    conclude(pending, as_json)


def conclude(found: Job | Batch, as_json: bool) -> None:
    if as_json:
        print_json(found)
    elif isinstance(found, Job):
        print_job(found)
    else:
        _print_batch(found)
    if _has_gone_wrong(found):
        raise typer.Exit(1)


def _has_gone_wrong(found: Job | Batch) -> bool:
    if isinstance(found, Job):
        return found.state in ("failed", "cancelled")
    return bool(found.counts.failed or found.counts.cancelled)


def _print_batch(batch: Batch) -> None:
    say(f"{batch.id}: {batch.counts}", "bold")
    jobs = batch.jobs() if batch.counts.total <= _ROWS_SHOWN else batch.jobs("failed")[:_ROWS_SHOWN]
    if jobs:
        headers, values = _differences([job.request for job in jobs])
        rows = [[job.index, job.id, *own, *_outcome(job)] for job, own in zip(jobs, values, strict=True)]
        print_table(["#", "job", *headers, *_OUTCOME], rows, left=["job", "target", "domain", "state"])
    for job in jobs:
        if job.problem:
            say(f"#{job.index} {job.problem.code}: {job.problem.detail}", "red")
    say(f"The whole table: ridgelab download {batch.id} -o table.csv")
    say(f"Tables and figures for a paper: ridgelab paper {batch.id}")


def _outcome(job: Job) -> list[object]:
    state = f"queued ({job.position})" if job.position else job.state
    if job.result is None:
        return [state, None, None, None, None]
    result = job.result
    return [
        state,
        result.width,
        number(result.error),
        number(result.rate.observed, ".2f"),
        len(result.warnings) or None,
    ]


def _differences(requests: Sequence[JobRequest]) -> tuple[list[str], list[list[object]]]:
    """The settings that are not the same in all, and each request's values of them."""
    choices = [settings(request.model_dump()) for request in requests]
    names = varying(choices)
    return names, [[shortened(own.get(name, "-"), _CELL) for name in names] for own in choices]


def _target(job: Job) -> str:
    return shortened(target_name(job.request.model_dump()), _CELL)


def _when(moment: datetime) -> str:
    return f"{moment.astimezone():%Y-%m-%d %H:%M}"


def show_jobs(jobs: Sequence[Job], as_json: bool) -> None:
    if as_json:
        print_json(jobs)
        return
    rows = [[job.id, job.user, _when(job.created_at), _target(job), *_outcome(job)] for job in jobs]
    headers = ["job", "user", "submitted", "target", *_OUTCOME]
    print_table(headers, rows, left=headers[:5])


def show_batches(batches: Sequence[Batch], as_json: bool) -> None:
    if as_json:
        print_json(batches)
        return
    headers = ["batch", "user", "submitted", "jobs"]
    print_table(headers, [[b.id, b.user, _when(b.created_at), b.counts] for b in batches], left=headers)


def show_plan(plan: Plan, as_json: bool) -> None:
    if as_json:
        print_json(plan)
        return
    headers, values = _differences([job.request for job in plan.jobs])
    shared = settings(plan.jobs[0].request.model_dump()).items()
    say(", ".join(f"{name} {shortened(value, _CELL)}" for name, value in shared if name not in headers))
    rows = [
        [index, *own, duration(job.cost.cpu_seconds), size(job.cost.memory_bytes)]
        for index, (job, own) in enumerate(zip(plan.jobs[:_ROWS_SHOWN], values, strict=False))
    ]
    print_table(["#", *headers, "time", "memory"], rows, left=["target", "domain"])
    cost = f"roughly {duration(plan.cost.cpu_seconds)} on two CPU cores, within {size(plan.cost.memory_bytes)}"
    say(f"{len(plan.jobs):,} job(s), {cost}. Nothing was queued.", "bold")
