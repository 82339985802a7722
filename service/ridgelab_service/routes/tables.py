"""The tidy table of a job or a batch, as CSV or JSON."""

import csv
import io
from typing import Any, Literal

from fastapi import APIRouter, Response

from ridgelab_schemas.table import Row, job_rows
from ridgelab_service.backend import Caller, Shared
from ridgelab_service.queries import RowsQuery
from ridgelab_service.replies import json_reply
from ridgelab_store import batches, jobs

router = APIRouter(prefix="/v1", tags=["results"])

Format = Literal["csv", "json"]
# Each page is a read of its own, so that a large batch does not hold up writers.
_PAGE = 250
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")
_REPLIES: dict[int | str, dict[str, Any]] = {200: {"content": {"text/csv": {}}}}


def _cell(value: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{value}" if isinstance(value, str) and value.lstrip(" ").startswith(_FORMULA_STARTS) else value


def _reply(rows: list[Row], form: Format) -> Response:
    names: Row = {}
    for row in rows:
        names |= row
    # A null group, such as `barron`, is no column if other rows fill in its parts.
    groups = {name[:end] for name in names for end, mark in enumerate(name) if mark == "." and name[:7] != "labels."}
    columns = [name for name in names if name not in groups]
    if form == "json":
        return json_reply([{name: row.get(name) for name in columns} for row in rows])
    text = io.StringIO()
    csv.writer(text).writerows([columns, *([_cell(row.get(name)) for name in columns] for row in rows)])
    return Response(text.getvalue(), media_type="text/csv")


@router.get("/jobs/{job_id}/table.{form}", response_model=list[Row], responses=_REPLIES)
def get_job_table(backend: Shared, user: Caller, job_id: str, form: Format, query: RowsQuery) -> Response:
    """A row for each width of the history."""
    with backend.database.read() as connection:
        job = jobs.document(jobs.find(connection, user, job_id))
    return _reply(job_rows(job, query.history), form)


@router.get("/batches/{batch_id}/table.{form}", response_model=list[Row], responses=_REPLIES)
def get_batch_table(backend: Shared, user: Caller, batch_id: str, form: Format, query: RowsQuery) -> Response:
    """A row for each job and width, in the order of the batch. A job with no result has one row."""
    members: list[jobs.JobRow] = []
    with backend.database.read() as connection:
        batch = batches.find(connection, user, batch_id)
        while page := jobs.page(connection, user, _PAGE, members[-1].number if members else None, batch=batch.id):
            members += page
    return _reply([row for job in reversed(members) for row in job_rows(jobs.document(job), query.history)], form)
