"""Every job is checked before any is queued, and every bad one is named."""

import time
from itertools import islice
from typing import Self

from pydantic import ByteSize, ValidationError

from ridgelab_schemas.batch import BatchRequest, Plan, PlannedJob
from ridgelab_schemas.cost import Cost
from ridgelab_schemas.dataset import Dataset, DatasetTarget
from ridgelab_schemas.dataset_rules import column_faults
from ridgelab_schemas.mesh import SUMMARY_REFUSED, MeshSummary, MeshTarget
from ridgelab_schemas.model import FieldError, field_errors
from ridgelab_schemas.problem import Refusal, invalid
from ridgelab_schemas.request import JobRequest
from ridgelab_service.backend import Backend
from ridgelab_service.bodies import MAX_JSON_MEGABYTES
from ridgelab_store import datasets, workers
from ridgelab_store.submission import Entry
from ridgelab_store.users import User

# A small grid can stand for gigabytes of requests, hours of parsing, or a table with a million columns.
_MAX_CHECK_SECONDS = 20
_MAX_LABEL_NAMES = 64
_ERRORS_PER_JOB = 5


class Intake:
    """Checks requests against the schema and against what this server can run."""

    def __init__(self, backend: Backend, user: User) -> None:
        self.settings, self.database, self.user = backend.settings, backend.database, user
        self._datasets: dict[str, Dataset] = {}
        with backend.database.read() as connection:
            self.memory = workers.largest_memory(connection)
        self.requests: list[JobRequest] = []
        self.entries: list[Entry] = []
        self._errors: list[FieldError] = []

    def check_job(self, value: object, is_continued: bool = False) -> Self:
        self._add(value, None, is_continued)
        return self._unless_invalid()

    def check_batch(self, batch: BatchRequest) -> Self:
        deadline, size = time.monotonic() + _MAX_CHECK_SECONDS, 0
        for index, value in enumerate(batch.items()):
            size += self._add(value, index)
            if size > MAX_JSON_MEGABYTES * 10**6:
                raise Refusal("too_large", f"Written out, the jobs take over {MAX_JSON_MEGABYTES} MB. Split the batch.")
            if time.monotonic() > deadline:
                raise Refusal("too_large", f"The jobs take over {_MAX_CHECK_SECONDS} s to check. Split the batch.")
        if len({name for request in self.requests for name in request.labels}) > _MAX_LABEL_NAMES:
            message = f"A batch may use {_MAX_LABEL_NAMES} label names in all. Put what varies in the values."
            self._errors.append(FieldError(field="labels", message=message))
        return self._unless_invalid()

    def plan(self) -> Plan:
        planned = [PlannedJob(request=r, cost=entry.cost) for r, entry in zip(self.requests, self.entries, strict=True)]
        seconds, memory = sum(job.cost.cpu_seconds for job in planned), max(job.cost.memory_bytes for job in planned)
        return Plan(jobs=planned, cost=Cost(cpu_seconds=seconds, memory_bytes=memory))

    def _add(self, value: object, index: int | None, is_continued: bool = False) -> int:
        try:
            request = JobRequest.model_validate(value)
        except ValidationError as error:
            faults = field_errors(error.errors(include_input=False, include_url=False), index)
            self._errors += faults if index is None else faults[:_ERRORS_PER_JOB]
            return 0
        # A continued job gets the mesh with the other parts of the job that it goes on from.
        if isinstance(request.target, MeshTarget) and isinstance(request.target.mesh, MeshSummary) and not is_continued:
            self._errors.append(FieldError(field="target.mesh", message=SUMMARY_REFUSED, index=index))
            return 0
        rows = self._check_columns(request.target, index) if isinstance(request.target, DatasetTarget) else 0
        if rows is None:
            return 0
        request.time_limit = request.time_limit or self.settings.time_limit
        entry = Entry.of(request, self.settings, rows)
        if request.time_limit > self.settings.time_limit:
            message = f"This server's limit is {self.settings.time_limit:g} s. Ask for less; continue it if shallow."
            self._errors.append(FieldError(field="time_limit", message=message, index=index))
        if self.memory and entry.cost.memory_bytes > self.memory:
            need, have = (ByteSize(n).human_readable(decimal=True) for n in (entry.cost.memory_bytes, self.memory))
            message = f"The job needs about {need}, and the largest worker has {have}. Lower the width or dimension."
            self._errors.append(FieldError(field="width", message=message, index=index))
        self.requests.append(request)
        self.entries.append(entry)
        return entry.size

    def _check_columns(self, target: DatasetTarget, index: int | None) -> int | None:
        """Fills in the default inputs. Returns the data set's rows, or None if it cannot be fitted so."""
        if target.dataset not in self._datasets:
            try:
                with self.database.read() as connection:
                    row = datasets.find(connection, self.user, target.dataset)
            except Refusal as refusal:
                self._errors.append(FieldError(field="target.dataset", message=str(refusal), index=index))
                return None
            self._datasets[target.dataset] = datasets.document(row)
        dataset = self._datasets[target.dataset]
        target.inputs = target.inputs or [c.name for c in dataset.columns if c.name not in target.predicted]
        faults = list(islice(column_faults(target, dataset), _ERRORS_PER_JOB))
        self._errors += [FieldError(field=f"target.{field}", message=text, index=index) for field, text in faults]
        return None if faults else dataset.rows

    def _unless_invalid(self) -> Self:
        if self._errors:
            raise invalid(self._errors)
        return self
