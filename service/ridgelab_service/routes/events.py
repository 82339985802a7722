"""A job's progress as server-sent events."""

from collections.abc import AsyncIterator, Iterator
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse, ServerSentEvent
from pydantic_core import to_json

from ridgelab_schemas.job import UNFINISHED, JobProgress
from ridgelab_schemas.problem import Refusal
from ridgelab_service.backend import Caller, Shared
from ridgelab_service.routes.jobs import read_job
from ridgelab_store.database import OUTAGES
from ridgelab_store.jobs import Document

router = APIRouter(prefix="/v1/jobs/{job_id}", tags=["jobs"])

_NEAR_THE_FRONT = 3


def _first_look(backend: Shared, user: Caller, job_id: str) -> Document:
    """A dependency, since a 404 must come before the stream starts."""
    return read_job(backend, user, job_id)


def _events(job: Document) -> Iterator[tuple[str, bytes]]:
    final = job["state"] not in UNFINISHED
    if not final:
        yield "progress", to_json({name: job[name] for name in JobProgress.model_fields})
    for row in (job["result"] or {}).get("history", []):
        # Between powers of two, the last row is only the best so far.
        if final or row["width"].bit_count() == 1:
            yield "width", to_json(row)
    if final:
        yield "end", to_json(job)


@router.get("/events", response_class=EventSourceResponse)
async def stream_events(
    backend: Shared, user: Caller, job: Annotated[Document, Depends(_first_look)]
) -> AsyncIterator[ServerSentEvent]:
    """`progress` when it changes, `width` for each row of the history, and `end` with the final job.

    A stream that stops before `end` can be opened again, and repeats the finished widths.
    """
    sent: list[tuple[str, bytes]] = []
    with backend.watcher.watch(job["id"]) as ended, suppress(Refusal, *OUTAGES):
        while not backend.watcher.closed:
            events = list(_events(job))
            for name, data in events:
                if (name, data) not in sent:
                    yield ServerSentEvent(event=name, raw_data=data.decode())
            if job["state"] not in UNFINISHED:
                return
            sent = events
            await backend.watcher.pause(ended, 2 if (job["position"] or 0) > _NEAR_THE_FRONT else 0.25)
            job = await run_in_threadpool(read_job, backend, user, job["id"])
