"""The entry point for scripts."""

import hashlib
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, Self, Unpack

from ridgelab.batch import Batch
from ridgelab.errors import JobFailed
from ridgelab.handle import Handle
from ridgelab.job import Job
from ridgelab.request import Fields, RequestLike, request_body
from ridgelab.transport import Transport, encode, parse
from ridgelab_schemas.batch import Plan
from ridgelab_schemas.home import Home
from ridgelab_schemas.job import State
from ridgelab_schemas.request import JobRequest
from ridgelab_schemas.status import Status

Grid = Mapping[str, Iterable[Any]]
Requests = RequestLike | Iterable[RequestLike]


class Client:
    """Talks to `url` with `token`; by default to RIDGELAB_URL with RIDGELAB_TOKEN, or else to this account's server.

    Once the server has answered, the client rides out an outage of up to `patience` seconds.
    `home` picks a local server by its folder, whatever the environment says.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, *, patience: float = 600, home: Path | None = None
    ) -> None:
        self.transport = Transport.configured(url, token, patience, Home(home) if home else None)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.transport.close()

    def fit(self, request: RequestLike, *, progress: bool | None = None, **fields: Unpack[Fields]) -> Job:
        """Submit a formula or a request, and return the job once it has succeeded. Otherwise raise JobFailed."""
        job = self.submit(request, **fields).wait(progress=progress)
        if job.state != "succeeded":
            raise JobFailed(job)
        return job

    def submit(self, request: RequestLike, *, key: str | None = None, **fields: Unpack[Fields]) -> Job:
        """Queue a job and return at once. The same `key` and request give the same job again."""
        return Job.received(self.transport, self.transport.post("/v1/jobs", request_body(request, fields), key))

    def sweep(
        self, requests: Requests, grid: Grid | None = None, *, fresh: bool = False, **fields: Unpack[Fields]
    ) -> Batch:
        """Queue a list of requests, or a base request at every point of `grid`, and return at once.

        The same sweep again attaches to the batch that it made before, unless `fresh`.
        """
        body = _batch_body(requests, grid, fields)
        key = None if fresh else f"sweep-{hashlib.sha256(encode(body)).hexdigest()}"
        return Batch.received(self.transport, self.transport.post("/v1/batches", body, key))

    def dry_run(self, requests: Requests, grid: Grid | None = None, **fields: Unpack[Fields]) -> Plan:
        """What `sweep` would queue, with defaults filled in and rough costs."""
        return parse(Plan, self.transport.post("/v1/batches", _batch_body(requests, grid, fields), dry_run=True))

    def wait(self, *pending: Handle, progress: bool | None = None) -> None:
        """Until all these jobs and batches are final."""
        for handle in pending:
            handle.wait(progress=progress)

    def job(self, job_id: str) -> Job:
        return Job.fetch(self.transport, job_id)

    def batch(self, batch_id: str) -> Batch:
        return Batch.fetch(self.transport, batch_id)

    def jobs(
        self, state: State | None = None, batch: str | None = None, labels: Mapping[str, str] | None = None
    ) -> Iterator[Job]:
        """Newest first."""
        pairs = [f"{name}={value}" for name, value in (labels or {}).items()]
        return Job.every(self.transport, state=state, batch=batch, label=pairs)

    def batches(self) -> Iterator[Batch]:
        """Newest first."""
        return Batch.every(self.transport)

    def status(self) -> Status:
        """For an admin."""
        return parse(Status, self.transport.get("/v1/status"))


def _batch_body(requests: Requests, grid: Grid | None, fields: Mapping[str, Any]) -> dict[str, Any]:
    if isinstance(requests, str | Mapping | JobRequest):
        axes = {
            "dictionary.power" if path == "power" else path: values if isinstance(values, str) else list(values)
            for path, values in (grid or {}).items()
        }
        return {"base": request_body(requests, fields), "grid": axes}
    if grid:
        raise ValueError("A grid takes one base request, not a list. To vary the formula, add `target.formula` to it.")
    return {"jobs": [request_body(request, fields) for request in requests]}
